"""The writes for what surrounds the Deployment: the Service, the Ingress and the snapshots."""

from foo_operator.domain import messages, names, render, writes
from foo_operator.domain.encoding import Json
from foo_operator.domain.foo import Foo
from foo_operator.domain.objects import Applied, Deployment, Object
from foo_operator.domain.reasons import Finding
from foo_operator.domain.situation import Situation
from foo_operator.domain.writes import Patch, Write


def network_writes(
    at: Situation, serving: Deployment, *, repairs_only: bool
) -> tuple[list[Write], Finding | None]:
    """Also tells of a name that is taken.

    `repairs_only` holds back the Foo's edits: a new `targetPort` must not get ahead of its pods.
    """
    foo, observed = at.foo, at.observed
    service = render.service(foo, foo.spec.service, serving) if foo.spec.service else None
    ingress = render.ingress(foo, foo.spec.ingress) if foo.spec.ingress else None
    found, conflict = [], None
    for body, existing in ((service, observed.service), (ingress, observed.ingress)):
        if body and existing and not existing.open_to(foo):
            conflict = conflict or messages.name_taken(foo, existing)
        elif repairs_only and _is_edit(body, existing):
            continue
        elif write := _bring_in_line(foo, body, existing):
            found.append(write)
    return found, conflict


def snapshot_adoptions(at: Situation) -> list[Write]:
    foo = at.foo
    ownership = {
        "labels": {names.FOO_LABEL: foo.name},
        "ownerReferences": [render.owner_reference(foo)],
    }
    return [
        Patch(snapshot.kind, snapshot.name, {"metadata": ownership}, snapshot)
        for snapshots in at.revisions.snapshots.values()
        for snapshot in snapshots
        if not snapshot.owned_by(foo) or snapshot.label != foo.name
    ]


def _is_edit(body: Json | None, existing: Object | None) -> bool:
    wanted = body["metadata"]["annotations"][names.APPLIED_DIGEST] if body else None
    return isinstance(existing, Applied) and (body is None or existing.digest != wanted)


def _bring_in_line(foo: Foo, body: Json | None, existing: Object | None) -> Write | None:
    if existing is None:
        return writes.apply(foo, body, None) if body else None
    if existing.deleting or not isinstance(existing, Applied):
        return None
    if body is None:
        return writes.delete(existing) if existing.owned_by(foo) else None
    if writes.is_current(foo, body, existing):
        return None
    return writes.apply(foo, body, existing)
