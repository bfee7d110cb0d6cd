"""Gives a new pod its snapshots.

The pod's own marks say it all, so this reads nothing, and its reply can tell a caller nothing that
they did not send. The receipt shows later that the pod came through here.
"""

from foo_operator.domain import names
from foo_operator.domain.config.references import redirect
from foo_operator.domain.encoding import Json, pack, unpack
from foo_operator.domain.guard.marks import Marks


def pod_patch(pod: Json) -> list[Json]:
    """As a JSON patch. Raises MalformedMarksError."""
    marks = Marks.of(pod["metadata"])
    if not (snapshots := marks.snapshots()):
        return []
    spec = unpack(pack(pod["spec"]))
    # An injected sidecar may want keys that the template does not, and that were not copied.
    redirect(spec, snapshots, marks.only_keys())
    patch = [
        {"op": "replace", "path": f"/spec/{field}", "value": value}
        for field, value in spec.items()
        if value != pod["spec"][field]
    ]
    receipt = f"/metadata/annotations/{names.RECEIPT.replace('/', '~1')}"
    return [*patch, {"op": "add", "path": receipt, "value": "true"}]
