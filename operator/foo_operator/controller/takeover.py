"""Makes the next apply replace a spec that others wrote, where it would merge into it."""

from collections.abc import Iterator
from copy import deepcopy
from functools import reduce
from operator import getitem

from foo_operator.domain import names
from foo_operator.domain.apply.managed_fields import Path, merged, taken_over
from foo_operator.domain.encoding import Json
from foo_operator.domain.foo.owned import DEPLOYMENT, INGRESS, SERVICE
from foo_operator.kube.client import JSON_PATCH, Client
from foo_operator.kube.resources import BY_KIND

_REPLACED: dict[str, list[tuple[str, ...]]] = {
    DEPLOYMENT: [("spec", "template", "spec"), ("spec", "strategy")],
    SERVICE: [("spec", "ports")],
    INGRESS: [("spec",)],
}
_POD_METADATA = ("spec", "template", "metadata")
_GUARD_ANNOTATIONS = (names.WORKLOAD, names.SNAPSHOTS, names.SNAPSHOT_KEYS)
# No one manages what a webhook adds, nor these defaults after another's apply. They would outlast
# what they came with.
_UNMANAGED: Json = {
    "f:spec": {
        "f:strategy": {"f:rollingUpdate": {".": {}, "f:maxSurge": {}, "f:maxUnavailable": {}}},
        "f:template": {
            "f:metadata": {
                "f:labels": {f"f:{names.GUARDED}": {}},
                "f:annotations": {f"f:{mark}": {} for mark in _GUARD_ANNOTATIONS},
            },
            "f:spec": {"f:serviceAccount": {}, "f:serviceAccountName": {}},
        },
    }
}


def whole_spec(wanted: Json) -> list[Path]:
    # `kubectl rollout undo` brings back the first, which a Foo without snapshots does not set.
    # The others are left on a Deployment that was guarded before the Foo adopted it.
    marks = (names.REVISION, *_GUARD_ANNOTATIONS)
    return [
        *_REPLACED[wanted["kind"]],
        *((*_POD_METADATA, "annotations", mark) for mark in marks),
        (*_POD_METADATA, "labels", names.GUARDED),
    ]


def own_parts(wanted: Json) -> list[Path]:
    """Less than the whole spec: spares the containers, variables and volumes that others add."""
    if wanted["kind"] != DEPLOYMENT:
        return whole_spec(wanted)
    pod_spec = wanted["spec"]["template"]["spec"]
    return [("spec", "strategy"), *_parts(pod_spec, ("spec", "template", "spec"))]


def _parts(parent: Json, path: Path) -> Iterator[Path]:
    for field, value in parent.items():
        if isinstance(value, dict):
            yield (*path, field)
        elif field in ("env", "volumes"):
            yield from ((*path, field, {"name": item["name"]}) for item in value)
        elif field in ("containers", "initContainers"):
            for container in value:
                yield from _parts(container, (*path, field, {"name": container["name"]}))


async def preview(client: Client, live: Json, wanted: Json) -> Json:
    """The object as it would be, with defaults filled in. Raises if it would be refused."""
    overlay = deepcopy(wanted)
    del overlay["metadata"]["ownerReferences"]
    candidate = merged(live, overlay)
    for *parents, field in _REPLACED[wanted["kind"]]:
        if field in (source := reduce(getitem, parents, overlay)):
            reduce(getitem, parents, candidate)[field] = source[field]
    patch = [
        {"op": "add", "path": f"/{part}", "value": candidate[part]} for part in ("metadata", "spec")
    ]
    return await client.patch(_path(live), patch, JSON_PATCH, dryRun="All")


async def take_fields(client: Client, live: Json, paths: list[Path]) -> Json:
    """Changes only who manages which field."""
    metadata = live["metadata"]
    if not metadata.get("managedFields"):  # The first apply makes the server attribute them all.
        guard = {
            field: metadata[field] for field in ("namespace", "name", "uid", "resourceVersion")
        }
        nothing = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": guard}
        metadata = (await client.apply(BY_KIND[live["kind"]], nothing))["metadata"]
    unmanaged = _UNMANAGED if live["kind"] == DEPLOYMENT else {}
    entries = taken_over(metadata.get("managedFields", []), unmanaged, paths, live["apiVersion"])
    patch = {"managedFields": entries, "resourceVersion": metadata["resourceVersion"]}
    return await client.patch(_path(live), {"metadata": patch})


def _path(live: Json) -> str:
    return BY_KIND[live["kind"]].path(live["metadata"]["namespace"], live["metadata"]["name"])
