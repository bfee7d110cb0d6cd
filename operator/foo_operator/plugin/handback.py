"""What `release` must refuse, and the patches that turn a Foo's objects into plain ones."""

import copy
from collections.abc import Iterable

from foo_operator.domain import names
from foo_operator.domain.foo import Foo
from foo_operator.domain.messages import describe
from foo_operator.domain.record import Outcome
from foo_operator.domain.snapshots import parse_snapshot_name, stem_of
from foo_operator.domain.sources import Source, Use, redirect, uses_of
from foo_operator.kube.resources import Json
from foo_operator.plugin.view import View


def snapshots_in(pod_spec: Json, foo_name: str, uses: Iterable[Use] = ()) -> dict[Source, str]:
    """The Foo's snapshots that a pod spec names, each with the name of its source."""
    sources = {use.source for use in uses}
    by_stem = {stem_of(source.name): source.name for source in sources}
    return {
        use.source: by_stem.get(parsed[0], parsed[0])
        for use in uses_of(pod_spec)
        if use.source not in sources and (parsed := parse_snapshot_name(foo_name, use.source.name))
    }


def unsnapshot_patch(foo: Foo, deployment: Json) -> Json | None:
    """None if the pod template names no snapshot: then it stays, and so do the pods."""
    pod_spec = copy.deepcopy(deployment["spec"]["template"]["spec"])
    if not (snapshots := snapshots_in(pod_spec, foo.name, foo.spec.uses)):
        return None
    redirect(pod_spec, snapshots)
    # The pods keep the Foo's label, because selectors name it.
    annotations = dict.fromkeys((names.POD_STAMP, names.REVISION))
    return {
        "metadata": {"resourceVersion": deployment["metadata"]["resourceVersion"]},
        "spec": {"template": {"metadata": {"annotations": annotations}, "spec": pod_spec}},
    }


def disown_patch(foo: Foo, body: Json) -> Json:
    """Without the label too, or a Foo of that name would adopt the object again."""
    metadata = body["metadata"]
    owners = [owner for owner in metadata.get("ownerReferences", ()) if owner["uid"] != foo.uid]
    # The operator's claims on fields would conflict with the next owner's server-side apply.
    managers = [m for m in metadata.get("managedFields", ()) if m["manager"] != names.FIELD_MANAGER]
    bookkeeping = names.APPLIED_DIGEST, names.ROLLOUT_STATE, names.ADOPTED_TEMPLATE
    return {
        "metadata": {
            "resourceVersion": metadata["resourceVersion"],
            "ownerReferences": owners or None,
            "labels": {names.FOO_LABEL: None},
            "annotations": dict.fromkeys(bookkeeping),
            "managedFields": managers or [{}],  # An empty list would mean "no change".
        }
    }


def obstacle(view: View) -> str | None:
    """Why a release cannot work."""
    at, name = view.at, view.at.foo.spec.deployment_name
    if view.forbidden:
        return f"you may not read {' or '.join(f'{kind}s' for kind in sorted(view.forbidden))}"
    if at.foo.deleting:
        return "it is being deleted"
    if at.replaced:
        return f"it is still moving from Deployment {at.replaced[0].name} to {name}"
    if view.deployment_body is None or (at.deployment and at.deployment.deleting):
        return f"there is no Deployment {name} to leave behind; use `kubectl delete foo`"
    if at.deployment is None:
        # A suspended Foo without its Deployment is what an interrupted release leaves.
        return None if at.foo.spec.suspend else f"Deployment {name} is not its own"
    if unsnapshot_patch(at.foo, view.deployment_body):
        if at.revisions.missing:
            return f"new pods could not start without {', '.join(at.revisions.missing)}"
        if at.deployment.paused:
            return f"Deployment {name} is paused, so its pods cannot leave the snapshots"
    return None


def risks(view: View) -> list[str]:
    """Why replacing the pods could do harm."""
    at, body = view.at, view.deployment_body
    if not (at.deployment and body and unsnapshot_patch(at.foo, body)):
        return []
    found = []
    if record := at.record:
        present = at.revisions.number_for_present(record)
        if failure := record.entry(present).failure:
            found.append(f"the sources hold what was rejected as revision {present} ({failure})")
        elif view.pending:
            found.append(f"its pods have not run the change to {describe(view.pending)}")
        elif record.template != at.template:
            found.append("the last edit of its template has not been applied")
        elif record.last_good and record.entry(record.current).outcome is Outcome.PROGRESSING:
            found.append(f"revision {record.current} has not proved good yet")
    if stops_every_pod(body["spec"]):
        found.append("its strategy stops every pod before a new one is ready, which means downtime")
    return found


def stops_every_pod(deployment_spec: Json) -> bool:
    replicas: int = deployment_spec["replicas"]
    limits = deployment_spec["strategy"].get("rollingUpdate")
    if limits is None:
        return replicas > 0
    unavailable = limits["maxUnavailable"]
    if isinstance(unavailable, str):
        unavailable = replicas * int(unavailable.rstrip("%")) // 100
    if limits["maxSurge"] in (0, "0%"):
        unavailable = max(unavailable, 1)
    return bool(0 < replicas <= unavailable)
