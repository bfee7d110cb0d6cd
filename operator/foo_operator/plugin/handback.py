"""What `release` must refuse, and the patches that turn a Foo's objects into plain ones."""

import copy
from collections.abc import Iterable

from foo_operator.domain import names
from foo_operator.domain.config.references import Source, Use, redirect, uses_of
from foo_operator.domain.config.snapshots import parse_snapshot_name, stem_of
from foo_operator.domain.foo.observed import ObservedFoo
from foo_operator.domain.foo.spec import Foo
from foo_operator.domain.rollout.messages import describe
from foo_operator.domain.workloads.downtime import why_a_deployment_is_down
from foo_operator.kube.resources import Json
from foo_operator.plugin.view import FooView


def snapshots_in(pod_spec: Json, foo_name: str, uses: Iterable[Use] = ()) -> dict[Source, str]:
    """The Foo's snapshots that a pod spec names, each with the name of its source."""
    sources = {use.source for use in uses}
    by_stem = {stem_of(source.name): source.name for source in sources}
    return {
        use.source: by_stem.get(parsed[0], parsed[0])
        for use in uses_of(pod_spec)
        if use.source not in sources and (parsed := parse_snapshot_name(foo_name, use.source.name))
    }


def unsnapshot_patch(seen: ObservedFoo, deployment: Json) -> Json | None:
    """None if the pod template names no snapshot: then it stays, and so do the pods."""
    foo, workload = seen.subject, seen.workload
    pod_spec = copy.deepcopy(deployment["spec"]["template"]["spec"])
    if not (snapshots := snapshots_in(pod_spec, foo.name, foo.spec.uses)):
        return None
    # A snapshot keeps its name when its source is renamed, and the old source may be gone.
    for slot, present in workload.sources.items():
        if snapshot := workload.snapshot(workload.state.current, slot):
            snapshots[snapshot.reference] = present.use.source.name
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


def obstacle(view: FooView) -> str | None:
    """Why a release cannot work."""
    seen, name = view.seen, view.seen.subject.spec.deployment_name
    if view.forbidden:
        return f"you may not read {' or '.join(f'{kind}s' for kind in sorted(view.forbidden))}"
    if seen.later_format:
        return "its rollout state was written by a later release; upgrade this plugin"
    if seen.subject.deleting:
        return "it is being deleted"
    if seen.replaced:
        return f"it is still moving from Deployment {seen.replaced[0].name} to {name}"
    if view.deployment_body is None or (seen.deployment and seen.deployment.deleting):
        return f"there is no Deployment {name} to leave behind; use `kubectl delete foo`"
    if seen.deployment is None:
        # A suspended Foo without its Deployment is what an interrupted release leaves.
        return None if seen.subject.controls.suspend else f"Deployment {name} is not its own"
    if unsnapshot_patch(seen, view.deployment_body):
        if seen.workload.missing:
            return f"new pods could not start without {', '.join(seen.workload.missing)}"
        if seen.deployment.progress.paused:
            return f"Deployment {name} is paused, so its pods cannot leave the snapshots"
    return None


def risks(view: FooView) -> list[str]:
    """Why replacing the pods could do harm."""
    seen, body = view.seen, view.deployment_body
    if not (seen.deployment and body and unsnapshot_patch(seen, body)):
        return []
    found, workload, state = [], seen.workload, seen.workload.state
    if rejection := next(iter(workload.rejected_here.values()), None):
        failure = state.revision(rejection.revision).failure or "it failed"
        found.append(
            f"the sources hold what was rejected as revision {rejection.revision} ({failure})"
        )
    elif view.pending:
        found.append(f"its pods have not run the change to {describe(view.pending)}")
    elif state.current and workload.is_edited:
        found.append("the last edit of its template has not been applied")
    elif workload.on_trial:
        found.append(f"revision {state.current} has not proved good yet")
    if stops_every_pod(body["spec"]):
        found.append("its strategy stops every pod before a new one is ready, which means downtime")
    return found


def stops_every_pod(deployment_spec: Json) -> bool:
    strategy, replicas = deployment_spec["strategy"], deployment_spec["replicas"]
    return why_a_deployment_is_down(strategy, replicas) is not None
