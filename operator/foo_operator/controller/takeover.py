"""Makes the next apply replace a spec that others wrote, where it would merge into it."""

from copy import deepcopy
from functools import reduce
from operator import getitem

from foo_operator.domain.encoding import Json
from foo_operator.domain.fields import Path, merged, taken_over
from foo_operator.domain.objects import DEPLOYMENT, INGRESS, SERVICE
from foo_operator.kube.client import JSON_PATCH, Client
from foo_operator.kube.resources import BY_KIND

_REPLACED: dict[str, list[Path]] = {
    DEPLOYMENT: [("spec", "template", "spec"), ("spec", "strategy")],
    SERVICE: [("spec", "ports")],
    INGRESS: [("spec",)],
}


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


async def take_fields(client: Client, live: Json) -> Json:
    """Changes only who manages which field."""
    metadata = live["metadata"]
    if not metadata.get("managedFields"):  # The first apply makes the server attribute them all.
        guard = {
            field: metadata[field] for field in ("namespace", "name", "uid", "resourceVersion")
        }
        nothing = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": guard}
        metadata = (await client.apply(BY_KIND[live["kind"]], nothing))["metadata"]
    entries = taken_over(
        metadata.get("managedFields", []), _REPLACED[live["kind"]], live["apiVersion"]
    )
    patch = {"managedFields": entries, "resourceVersion": metadata["resourceVersion"]}
    return await client.patch(_path(live), {"metadata": patch})


def _path(live: Json) -> str:
    return BY_KIND[live["kind"]].path(live["metadata"]["namespace"], live["metadata"]["name"])
