"""The fourth promise, by comparison with a cluster that has had the same history and no operator.

There a change restarts nothing. So a pod that fails here on the content that its template gives is
no harm by itself: whether the template may give it is for `staging` to say.
"""

from tests.unit.model.controllers import pods_of
from tests.unit.model.objects import (
    has_crashed,
    image_of,
    is_foos,
    is_ready,
    marks_of,
    name_of,
    phase_of,
    ready_since,
    secrets_of,
    template_of,
    without_marks,
)

NOTICE_SECONDS = 10
"""Only a Deployment reports that its pods are refused. Of the others it takes time to tell."""
PATIENCE_SECONDS = 60
"""For a pod that bypassed the webhook, and is unready but has not crashed."""


def compare(memory, guarded, plain):
    for name, past in memory.pasts.items():
        here, there = guarded.cluster.workload(name), plain.cluster.workload(name)
        if not here or is_foos(here):
            continue
        assert _as_written(here) == _as_written(there), f"more than marks: {name} differs"
        could_start = plain.cluster.values(template_of(there)["spec"]) is not None
        pods = memory.pods(name)
        if could_start and not past.lost_snapshot:
            for pod in pods:
                _check_can_start(memory, pod)
        serving_there = sum(map(is_ready, plain.cluster.owned("Pod", name)))
        if here["kind"] != "CronJob" and sum(map(is_ready, pods)) < serving_there:
            _check_none_is_missing(memory, past, here, pods)
            for pod in pods:
                if phase_of(pod) == "Running" and not is_ready(pod):
                    _check_is_not_stuck(memory, guarded, here, pod)


def _check_can_start(memory, pod):
    if phase_of(pod) == "Pending":
        named = {*secrets_of(pod["spec"]).values()} & {*marks_of(pod).values()}
        named -= memory.deleted_by_hand
        absent = [snapshot for snapshot in named if not memory.cluster.get("Secret", snapshot)]
        assert not absent, f"cannot start: {name_of(pod)} waits for {absent}"


def _check_none_is_missing(memory, past, workload, pods):
    """Of the pods that are refused only because they name snapshots."""
    name, is_paused = name_of(workload), workload["spec"].get("paused")
    lacks_one = len(pods) < workload["spec"]["replicas"] and all(map(is_ready, pods))
    is_overdue = memory.cluster.now >= max(past.edited_at, past.since) + NOTICE_SECONDS
    is_behind = memory.present(name) != past.content
    if pods and is_behind and workload["kind"] == "StatefulSet":
        return  # Without the marks, the pods that are left would be ended for untried content.
    if lacks_one and is_overdue and memory.faults.refuses_pods == "snapshots" and not is_paused:
        assert not marks_of(template_of(workload)), f"cannot be created: {name} lacks a pod"


def _check_is_not_stuck(memory, guarded, workload, pod):
    """A pod may fail only if its replacement would too, or could not be made."""
    cluster, faults = memory.cluster, memory.faults
    template = guarded.controllers.next_template(workload, name_of(pod))
    if faults.webhook_blocked or faults.refuses_pods or workload["spec"].get("paused"):
        return
    if not marks_of(template) or template != template_of(workload):
        return
    if not marks_of(pod):
        return  # It was made while the workload was not guarded, and is not the operator's to end.
    if memory.deleted_by_hand & {*marks_of(template).values()}:
        return  # A new snapshot waits for its turn.
    is_due = has_crashed(pod) or cluster.now >= ready_since(pod) + PATIENCE_SECONDS
    if not (memory.is_protected(pod) or is_due):
        return
    new, _ = pods_of(cluster, workload)
    if any(other is not pod and not is_ready(other) for other in new):
        return  # Kubernetes may be waiting for that one.
    content, present = memory.content_of(template, workload), memory.present(name_of(workload))
    words = {*(present | content).values(), image_of(template["spec"])}
    fails = any(map(cluster.is_harmful, cluster.seen_by(pod).values()))
    would_work = present and not any(map(cluster.is_harmful, words))
    if fails and would_work and image_of(pod["spec"]) == image_of(template["spec"]):
        raise AssertionError(f"stuck: {name_of(pod)} fails on {cluster.seen_by(pod)}")


def _as_written(workload):
    template = without_marks(template_of(workload))
    container = template["spec"]["containers"][0] | {"image": image_of(template["spec"])}
    return template["metadata"], template["spec"] | {"containers": [container]}
