"""One short story for each way in which the promise of docs/rollouts.md could be broken."""

import pytest

from tests.unit.model.objects import template
from tests.unit.test_staging import SOAK, holding, sharing


@pytest.mark.parametrize("restart", [False, True])
def test_a_refused_edit_that_drops_the_last_source_blocks_no_rollback(restart):
    world = sharing({"a": "db", "b": "db"})
    world.secret("db", x="late")
    world.wait(5)
    world.edit("a", template=template([], "refused"))
    if restart:
        world.restart()
        world.backwards = True
    world.wait(5)
    assert holding(world, "late") == "a"

    world.wait(SOAK)
    assert holding(world, "x1") == "ab"
    assert world.reasons() == {"a": "InvalidSpec", "b": "HeldBack"}


def test_a_refused_edit_with_a_promote_of_aborted_content_makes_its_snapshot_once():
    world = sharing({"a": "db", "b": "db"})
    world.set_image("b", "refused")
    world.secret("db", x="x2")
    world.wait(10)
    world.abort("db")
    world.wait(10)
    world.promote("b")
    world.wait(100)
    written = world.faults.writes
    world.wait(1000)
    assert (world.reason("b"), world.faults.writes) == ("InvalidSpec", written)


def test_the_soak_of_newer_content_begins_when_its_last_pod_is_ready():
    world = sharing({"a": "db", "b": "db"}, settle_seconds=0)
    world.edit("a", replicas=2)
    world.secret("db", x="x2")
    world.wait(10)
    world.secret("db", x="x3")
    for _ in range(3):  # Until the first of its two new pods has started.
        world.run(1)
    assert world.values("a") == {"x2", "x3", "y1"}
    world.cluster.unschedulable.add("a")
    world.wait(2 * SOAK)
    world.cluster.unschedulable.clear()
    world.wait(SOAK - 1)
    assert holding(world, "x3") == "a"
    world.wait(1)
    assert holding(world, "x3") == "ab"


def test_a_failure_leaves_no_mark_on_a_source_that_the_trial_did_not_change():
    world = sharing({"a": "db api", "b": "api"})
    world.secret("db", x="crash")
    world.wait(10)
    for value in ("api2", "api1"):
        world.secret("api", x=value)
        world.wait(3 * SOAK)
        assert holding(world, value) == "ab"
