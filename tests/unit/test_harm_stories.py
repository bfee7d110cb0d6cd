"""Edits, rejected values, and the start and end of guarding, each followed for a long time."""

import pytest

from tests.unit.model.stories import (
    DAY,
    DEADLINE,
    REJECTED,
    SOAK,
    SYNCED,
    fleet,
    holding,
    pods,
    rejected,
    serving,
)

rolling = pytest.mark.parametrize("shape", ["rolling", "foo"])


def is_guarded(world):
    return "".join(name for name in sorted(world.reasons()) if world.snapshots(name))


@rolling
def test_what_admission_adds_to_our_write_is_no_edit(shape):
    world = fleet(shape)
    world.faults.rewrites_images = True
    world.secret("db", x="crash")
    world.wait(DEADLINE)
    assert (world.reasons(), holding(world, "crash")) == (REJECTED, "")


@rolling
def test_a_new_checksum_variable_is_part_of_the_change(shape):
    world = fleet(shape)
    world.secret("db", x="crash")
    for name in "cba":
        world.set_checksum_variable(name, 1)
    world.wait(DEADLINE)
    assert (world.reasons(), holding(world, "crash")) == (REJECTED, "")


@rolling
def test_nothing_brings_a_source_back_that_the_template_has_left(shape):
    world = fleet(shape)
    world.secret("db-staging", x="crash", y="staging")
    world.rename_source("a", "db", "db-staging")
    world.wait(2 * DEADLINE)
    assert (world.reason("a"), holding(world, "staging")) == ("RolloutFailed", "a")


@rolling
@pytest.mark.parametrize("releases", [1, 2, 3])
def test_a_rejected_value_stays_out_of_later_releases(shape, releases):
    world = rejected(shape)
    for number in range(2, 2 + releases):
        world.secret("db", y=f"y{number}")
        for name in "abc":
            world.set_image(name, f"app-{number}")
        world.wait(DEADLINE)
        assert (world.reasons(), holding(world, "crash")) == (REJECTED, "")
        assert {pod["spec"]["containers"][0]["image"] for pod in world.cluster.all("Pod")} == {
            f"app-{number}"
        }


@rolling
def test_a_correction_comes_with_its_edit_while_suspect_content_is_on_trial(shape):
    world = fleet(shape, names="a")
    world.secret("db", x="unready")
    world.wait(DEADLINE + 10)
    world.secret("db", y="y2")
    world.wait(10)
    world.secret("db", x="x2")
    world.set_image("a", "app-2")
    world.wait(1)
    assert world.values("a") == {"x2", "y2"}


@pytest.mark.parametrize("edit", ["image", "source"])
def test_a_cron_job_keeps_the_content_that_came_with_its_edit(edit):
    world = fleet("rolling", names="a")
    world.secret("db-staging", x="staging-x", y="staging-y")
    world.workload("b", "cron", "db" if edit == "image" else "db-staging")
    world.wait(100)
    world.secret("db", x="x2")
    if edit == "image":
        world.set_image("b", "app-2")
    else:
        world.rename_source("b", "db-staging", "db")
    world.wait(1)
    world.run_job("b")
    world.wait(1)
    assert (world.reason("b"), world.values("b")) == ("Synced", {"x2", "y1"})


@rolling
def test_an_aborted_value_stays_out_of_a_later_release_until_it_is_proven(shape):
    world = fleet(shape)
    world.secret("db", x="x2")
    world.wait(10)
    world.abort("db")
    world.wait(10)
    world.secret("db", y="y2")
    world.set_image("c", "app-2")
    world.wait(10)
    assert holding(world, "x2") == "a"
    world.wait(SOAK)
    assert holding(world, "x2") == "abc"


@pytest.mark.parametrize("shape", ["rolling", "ordered", "daemon"])
def test_an_undo_brings_no_rejected_content_back(shape):
    world = rejected(shape)
    before = pods(world)
    world.undo("a")
    world.wait(DEADLINE)
    assert (world.reasons(), pods(world)) == (REJECTED, before)


@pytest.mark.parametrize(
    ("obstacle", "reason"),
    [
        (lambda world: world.delete_secret("tls"), "ConfigMissing"),
        (lambda world: world.secret("db", x="crash"), "Waiting"),
        (lambda world: setattr(world.faults, "webhook_blocked", True), "InvalidSpec"),
        (lambda world: setattr(world.faults, "refuses_pods", "snapshots"), "InvalidSpec"),
    ],
    ids=["missing", "rewritten", "no webhook", "refused"],
)
def test_guarding_does_not_start_where_it_would_not_work(obstacle, reason):
    world = fleet("ordered", "db", "tls", guarded=False)
    before = pods(world)
    obstacle(world)
    world.label_namespace("true")
    world.wait(3 * DEADLINE)
    assert (world.reasons(), pods(world)) == (dict.fromkeys("abc", reason), before)


def test_a_rewritten_source_is_taken_once_a_promoted_workload_runs_it():
    world = fleet("ordered", guarded=False)
    world.secret("db", x="x2")
    world.label_namespace("true")
    world.wait(DEADLINE)
    assert holding(world, "x2") == ""
    world.promote("c")
    world.wait(DEADLINE)
    assert (world.reasons(), holding(world, "x2")) == (SYNCED, "abc")


def test_a_workload_that_is_held_stays_guarded_until_the_source_is_corrected():
    world = rejected("ordered")
    before = pods(world)
    world.label_namespace(None)
    world.wait(2 * DAY)
    assert (world.reasons(), pods(world)) == (REJECTED, before)

    world.secret("db", x="x2")
    world.wait(DEADLINE)
    assert (is_guarded(world), holding(world, "x2"), serving(world)) == ("", "abc", "abc")


def test_a_stuck_trial_of_unproven_content_stays_guarded():
    world = fleet("rolling", names="a")
    world.cluster.unschedulable.add("a")
    world.secret("db", x="x2")
    world.wait(10)
    world.label_namespace(None)
    world.wait(2 * DEADLINE)
    assert is_guarded(world) == "a"


def test_leaving_claims_no_second_victim():
    world = fleet("ordered")
    world.cluster.unschedulable.update("abc")
    world.label_namespace(None)
    world.wait(5 * DEADLINE)
    assert len(serving(world)) == 2


def test_a_paused_deployment_keeps_the_snapshot_that_it_would_start_pods_from():
    world = fleet("rolling", names="a")
    world.edit("a", paused=True, replicas=0)
    world.label("a", "false")
    world.wait(2 * DAY)
    world.edit("a", replicas=1)
    world.wait(10)
    assert (serving(world), is_guarded(world)) == ("a", "a")

    world.edit("a", paused=False)
    world.wait(DEADLINE)
    assert (serving(world), is_guarded(world)) == ("a", "")


def test_a_partition_keeps_the_snapshot_that_it_would_start_pods_from():
    world = fleet("partition", names="a", replicas=2)
    for number in range(2, 9):
        world.secret("db", x=f"x{number}")
        world.wait(2 * SOAK)
    world.delete_pods("a")
    world.wait(10)
    assert world.values("a") == {"x1", "x8", "y1"}


@rolling
def test_spare_snapshots_go_once_a_quota_is_80_percent_used(shape):
    world = fleet(shape, names="a")
    for value in ("x2", "x3", "x4"):
        world.secret("db", x=value)
        world.wait(2 * SOAK)
    world.set_quota(10)
    world.secret("seventh", key="value")
    world.wait(SOAK)
    assert len(world.snapshots("a")) == 4
    world.secret("eighth", key="value")
    world.wait(SOAK)
    assert len(world.snapshots("a")) == 1


def test_an_edit_whose_snapshot_is_refused_runs_on_the_source():
    world = fleet("rolling", names="a")
    world.faults.refuses_snapshots = True
    world.secret("db", x="x2")
    world.set_image("a", "app-2")
    world.wait(DEADLINE)
    assert world.values("a") == {"x2", "y1"}
