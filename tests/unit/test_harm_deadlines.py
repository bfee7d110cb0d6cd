"""Edits that never finish, pods that never start, and Jobs that hang."""

import pytest

from tests.unit.model.objects import JOB_DEADLINE_SECONDS
from tests.unit.model.stories import (
    DEADLINE,
    REJECTED,
    SETTLE,
    SOAK,
    SYNCED,
    fleet,
    holding,
    serving,
)

rolling = pytest.mark.parametrize("shape", ["rolling", "foo"])


@rolling
def test_a_change_after_a_stuck_edit_is_tried_in_one_place_and_rejected(shape):
    world = fleet(shape, replicas=2)
    for name in "abc":
        world.cluster.jams[name] = 1
        world.set_image(name, "app-2")
    world.wait(DEADLINE + 10)
    world.secret("db", x="crash")
    world.wait(100)
    assert [name for name in "abc" if len(world.snapshots(name)) > 1] == ["a"]
    assert (holding(world, "crash"), serving(world)) == ("", "abc")


@rolling
def test_a_failure_under_an_edit_that_never_ran_is_taken_back_but_holds_nobody(shape):
    world = fleet(shape)
    world.options("b", rollout={"wave": 1})
    world.options("c", rollout={"wave": 1})
    world.set_image("a", "unready")
    world.wait(10)
    world.secret("db", x="x2")
    world.wait(3 * DEADLINE)
    assert (holding(world, "x2"), serving(world)) == ("bc", "abc")


@pytest.mark.parametrize("shape", ["ordered", "parallel", "recreate", "foo-recreate"])
def test_a_stuck_trial_claims_no_second_victim(shape):
    world = fleet(shape)
    world.cluster.unschedulable.update("abc")
    world.secret("db", x="x2")
    world.wait(5 * DEADLINE)
    assert serving(world) == "bc"
    assert (world.reason("b"), world.reason("c")) == ("Waiting", "Waiting")

    world.cluster.unschedulable.clear()
    world.wait(5 * SOAK)
    assert (holding(world, "x2"), world.reasons()) == ("abc", SYNCED)


def test_a_workload_that_keeps_serving_may_try_what_got_stuck_elsewhere():
    world = fleet("ordered", names="ab")
    world.workload("c", "rolling", "db", wave=1)
    world.wait(10)
    world.cluster.unschedulable.add("a")
    world.secret("db", x="x2")
    world.wait(DEADLINE + 3 * SOAK)
    assert (holding(world, "x2"), serving(world)) == ("c", "bc")


@pytest.mark.parametrize("shape", ["rolling", "recreate", "ordered", "parallel", "daemon"])
def test_a_pod_that_never_gets_ready_is_replaced_at_the_deadline(shape):
    world = fleet(shape, replicas=2)
    world.secret("db", x="unready")
    world.wait(SETTLE + DEADLINE - 1)
    assert holding(world, "unready") == "a"
    world.wait(1)
    assert (world.reasons(), len(world.serving("a"))) == (REJECTED, 2)


@pytest.mark.parametrize("shape", ["ordered", "parallel"])
@pytest.mark.parametrize("value", ["unready", "crash"])
def test_a_stateful_set_that_was_created_on_bad_content_gets_the_correction(shape, value):
    world = fleet(shape, names="")
    world.secret("db", x=value)
    world.workload("a", shape, "db")
    world.wait(100)
    world.secret("db", x="x2")
    world.wait(2 * SOAK)
    assert (serving(world), holding(world, "x2")) == ("a", "a")


@rolling
def test_an_init_container_that_hangs_is_no_sidecar(shape):
    world = fleet(shape)
    world.edit_template(
        "a", lambda pod: pod["spec"]["initContainers"][0].update(restartPolicy="OnFailure")
    )
    world.wait(10)
    world.secret("db", x="unready")
    world.wait(SETTLE + DEADLINE)
    assert world.reasons() == REJECTED


def test_a_job_that_hangs_until_its_deadline_rejects_the_content():
    world = fleet("cron")
    world.secret("db", x="unready")
    world.wait(10)
    world.run_job("a")
    world.wait(JOB_DEADLINE_SECONDS - 1)
    assert world.reason("b") == "Waiting"
    world.wait(1)
    assert world.reasons() == REJECTED


@pytest.mark.parametrize("mishap", ["shutdown", "no node"])
def test_a_job_that_fails_for_want_of_a_node_gives_no_verdict(mishap):
    world = fleet("cron")
    world.secret("db", x="x2")
    world.wait(10)
    world.cluster.unschedulable.update("a" if mishap == "no node" else "")
    world.run_job("a")
    world.wait(1)
    world.shut_down_jobs("a")
    world.wait(DEADLINE)
    assert world.reasons() == {"a": "Synced", "b": "Waiting", "c": "Waiting"}

    world.cluster.unschedulable.clear()
    world.run_job("a")
    world.wait(10)
    assert world.reasons() == SYNCED
