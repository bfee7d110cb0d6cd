"""What pod statuses, as a kubelet writes them, say about a rollout."""

import math
from types import SimpleNamespace

import pytest
from foo_operator.domain.health import health_of
from foo_operator.domain.pods import parse_pod

from foo_operator.domain.encoding import format_time
from foo_operator.domain.names import POD_STAMP

BORN, DEADLINE = 1_800_000_000, 600
ROLLOUT = SimpleNamespace(progress_deadline_seconds=DEADLINE, soak_seconds=60)


def container(state, restarts=0, **more):
    return {"name": "app", "state": state, "restartCount": restarts} | more


def waiting(reason, restarts=0, **more):
    return container({"waiting": {"reason": reason}}, restarts, **more)


def running(restarts=0, after=0):
    return container({"running": {"startedAt": format_time(BORN + after)}}, restarts)


def pod(*containers, ready=False, init=(), phase="Running", stamp="new", **metadata):
    born = format_time(BORN)
    identity = {"namespace": "n", "name": "shop-1", "resourceVersion": "1"}
    metadata |= identity | {"creationTimestamp": born, "annotations": {POD_STAMP: stamp}}
    status = {
        "phase": phase,
        "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": born}],
        "initContainerStatuses": list(init),
        "containerStatuses": list(containers),
    }
    return parse_pod({"metadata": metadata, "status": status})


def health(*pods, after=0, rolled_back_at=math.inf, **changes):
    fields = {"pod_stamp": "new", "generation": 2, "observed_generation": 2, "wanted": 1}
    fields |= {"replicas": 2, "updated": 1, "available": 1}
    fields |= {"progress": None, "replica_failure": None}
    deployment = SimpleNamespace(**fields | changes)
    return health_of(deployment, pods, "new", ROLLOUT, BORN + after, 0, rolled_back_at)


CRASHING = waiting("CrashLoopBackOff", 3)


def test_the_third_restart_is_a_crash_loop():
    assert health(pod(waiting("CrashLoopBackOff", 2))).failure is None
    assert "pod shop-1 is in CrashLoopBackOff" in health(pod(CRASHING)).failure


def test_a_crash_loop_counts_between_two_crashes_until_it_is_lived_down():
    recovered = pod(running(3), ready=True)
    assert health(recovered, after=59).failure
    assert health(recovered, after=60).failure is None


def test_an_init_container_can_crash_loop():
    assert health(pod(waiting("PodInitializing"), init=[CRASHING], phase="Pending")).failure


def test_the_exit_is_named_but_not_the_containers_last_words():
    ended = {"exitCode": 137, "reason": "OOMKilled", "message": "password hunter2"}
    failure = health(pod(CRASHING | {"lastState": {"terminated": ended}})).failure
    assert "container app, exit code 137, OOMKilled" in failure
    assert "hunter2" not in failure


@pytest.mark.parametrize(
    "other", [{"stamp": "old"}, {"deletionTimestamp": "2027-01-15T08:00:00Z"}, {"phase": "Failed"}]
)
def test_old_terminating_and_evicted_pods_are_not_held_against_a_revision(other):
    assert health(pod(CRASHING, **other), after=DEADLINE).failure is None


def test_pulling_the_image_is_not_time_spent_unready():
    slow = pod(running(after=500))
    assert health(slow, after=499 + DEADLINE).failure is None
    assert "unready" in health(slow, after=500 + DEADLINE).failure


@pytest.mark.parametrize("reason", ["ImagePullBackOff", "CreateContainerConfigError"])
def test_a_pod_that_cannot_start_is_stuck_and_no_failure(reason):
    blocked = pod(running(), waiting(reason), phase="Pending")
    assert health(blocked, after=DEADLINE - 1).stuck is None
    assert health(blocked).changes_at == BORN + DEADLINE
    late = health(blocked, after=DEADLINE)
    assert reason in late.stuck
    assert not late.failure and not late.down


def test_a_quota_is_stuck_and_no_failure():
    refused = health(after=DEADLINE, replica_failure=(BORN, "exceeded quota"), updated=0)
    assert "exceeded quota" in refused.stuck
    assert refused.failure is None


def test_down_means_that_every_pod_crash_loops_or_has_been_unready_for_a_minute():
    assert not health(pod(CRASHING), pod(running()), after=59).down
    assert health(pod(CRASHING), pod(running()), after=60).down
    assert not health(pod(CRASHING), pod(running(), ready=True), after=60).down
    assert not health(after=60).down


def test_a_status_of_an_earlier_generation_says_nothing():
    assert health(replicas=1).rolled_out
    assert not health(replicas=1, observed_generation=1).rolled_out


def test_a_pod_that_a_rollback_made_anew_has_until_the_deadline_to_start():
    assert not health(pod(running()), after=DEADLINE - 1, rolled_back_at=BORN).down
    assert health(pod(running()), after=DEADLINE, rolled_back_at=BORN).down
    assert health(pod(running()), after=60, rolled_back_at=BORN + 1).down
    assert health(pod(CRASHING), rolled_back_at=BORN).down


@pytest.mark.parametrize(("lasted", "down"), [(599, True), (600, False)])
def test_one_crash_after_a_long_run_is_no_crash_loop(lasted, down):
    run = {
        "exitCode": 137,
        "startedAt": format_time(BORN - lasted),
        "finishedAt": format_time(BORN),
    }
    assert health(pod(container({"terminated": run}, restarts=7))).down is down


def test_content_that_the_runtime_cannot_take_is_blamed():
    choked = health(pod(waiting("CreateContainerError"), phase="Pending"), after=DEADLINE)
    assert choked.failure and not choked.stuck
