"""Cases that the rules of `test_harm_stories.py` must cover too, but that take more to set up."""

import pytest

from tests.unit.model.stories import DEADLINE, REJECTED, SOAK, fleet, holding, pods, serving

rolling = pytest.mark.parametrize("shape", ["rolling", "foo"])


@pytest.mark.parametrize("writes", range(1, 6))
def test_what_admission_added_is_no_edit_to_the_next_leader_either(writes):
    world = fleet("rolling")
    world.faults.rewrites_images, world.faults.kill_after = True, writes
    world.secret("db", x="crash")
    world.wait(DEADLINE)
    assert (world.reasons(), holding(world, "crash")) == (REJECTED, "")


@rolling
def test_a_failing_image_is_no_reason_to_skip_turns_while_the_old_pods_serve(shape):
    world = fleet(shape)
    for name in "abc":
        world.set_image(name, "crash")
    world.wait(DEADLINE)
    world.secret("db", x="x2")
    world.wait(DEADLINE)
    rescues = [
        entry
        for name in "abc"
        for entry in world.status(name)["config"]["history"]
        if entry.get("rescue")
    ]
    assert (rescues, serving(world)) == ([], "abc")


def test_a_failed_correction_goes_back_past_the_content_that_an_edit_had_failed_on():
    world = fleet("ordered", names="a")
    world.secret("db", x="crash")
    world.set_image("a", "app-2")
    world.wait(SOAK)
    assert serving(world) == ""
    world.secret("db", x="crash-again")
    world.wait(DEADLINE)
    assert (serving(world), world.values("a")) == ("a", {"x1", "y1"})


@rolling
def test_a_value_is_suspect_under_a_name_that_the_failed_workload_has_yet_to_hear_of(shape):
    world = fleet(shape)
    world.secret("db-2", x="crash", y="y1")
    for name in "abc":
        world.rename_source(name, "db", "db-2")
    world.wait(DEADLINE)
    world.secret("db-3", x="crash", y="y2")
    world.rename_source("c", "db", "db-3")
    world.set_image("c", "app-2")
    world.wait(1)
    assert (world.values("c"), serving(world)) == ({"x1", "y1"}, "abc")


@rolling
def test_suspect_content_is_tried_only_once_the_new_image_runs(shape):
    world = fleet(shape)
    world.secret("db", x="crash")
    world.wait(SOAK)
    world.cluster.pulling.add("a")
    world.secret("db", y="y2")
    world.set_image("a", "app-2")
    world.wait(SOAK)
    assert "the edit of its template" in world.message("a")
    world.cluster.pulling.clear()
    world.wait(DEADLINE)
    assert world.reasons() == REJECTED


@rolling
def test_a_proven_certificate_does_not_wait_for_a_token_that_is_never_proven_in_time(shape):
    world = fleet(shape, "db", "tls", names="ab", flap_limit=1)
    world.secret("db", x="x2")
    world.secret("tls", cert="cert2")
    world.wait(SOAK / 2)
    world.secret("db", x="x3")  # The first workload is throttled, and so proves the one before.
    world.wait(2 * SOAK)
    assert (holding(world, "cert2"), holding(world, "x3")) == ("ab", "")


def test_guarding_does_not_start_while_a_live_source_is_missing():
    world = fleet("ordered", "db", "tls", names="a", guarded=False, paused=True)
    world.label_namespace("true")
    world.wait(SOAK)
    world.options("a", sources=[{"kind": "Secret", "name": "tls", "policy": "Live"}])
    before = pods(world)
    world.delete_secret("tls")
    world.settings(paused=False)
    world.wait(DEADLINE)
    assert (world.reason("a"), pods(world)) == ("ConfigMissing", before)
