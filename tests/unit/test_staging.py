"""Whose turn it is, in cases that are slow or hard to set up on a control plane."""

from tests.unit.model import World
from tests.unit.model.objects import template

SETTLE, SOAK = 2, 60


def sharing(foos, **settings):
    """`foos` maps a name to its sources."""
    world = World(**settings)
    world.secret("db", x="x1", y="y1")
    world.secret("api", x="api1")
    world.secret("mail", x="mail1")
    for name, sources in foos.items():
        world.foo(name, *sources.split())
    world.run()
    return world


def holding(world, value):
    return "".join(name for name in sorted(world.reasons()) if value in world.values(name))


def test_the_first_goes_alone_and_the_rest_as_many_at_once_as_allowed():
    world = sharing(dict.fromkeys("abcdef", "db"), max_concurrent_rollouts=2)
    world.secret("db", x="x2")
    world.wait(SETTLE)
    for reached in ("a", "abc", "abcde"):
        world.wait(SOAK - 1)
        assert holding(world, "x2") == reached
        world.wait(1)
    assert holding(world, "x2") == "abcdef"


def test_the_limit_counts_rollouts_of_unrelated_sources():
    world = sharing({"a": "db", "b": "api"}, max_concurrent_rollouts=1)
    world.secret("db", x="new")
    world.secret("api", x="new")
    world.wait(SETTLE)
    assert holding(world, "new") == "a"
    assert "maxConcurrentRollouts" in world.message("b")
    world.wait(SOAK)
    assert holding(world, "new") == "ab"


def test_a_foo_that_was_rolled_back_needs_a_free_slot_too():
    world = sharing({"a": "mail", "b": "db api"}, max_concurrent_rollouts=1)
    world.secret("api", x="crash")
    world.wait(10)
    world.secret("mail", x="mail2")
    world.wait(10)
    world.secret("db", x="x2")
    world.wait(10)
    assert holding(world, "x2") == ""
    world.wait(SOAK)
    assert holding(world, "x2") == "b"


def test_a_slot_freed_elsewhere_lets_a_foo_pass_one_that_is_throttled():
    foos = {"a": "db/x", "b": "db", "c": "db/x", "z": "api"}
    world = sharing(foos, max_concurrent_rollouts=2, flap_limit=1)
    world.secret("db", y="y2")
    world.wait(100)
    world.secret("db", x="x2")
    world.wait(30)
    world.secret("api", x="api2")
    world.wait(40)
    assert world.reasons() == {"a": "Synced", "b": "Throttled", "c": "Waiting", "z": "Synced"}
    world.wait(30)
    assert holding(world, "x2") == "ac"


def test_a_place_left_to_a_foo_that_drops_out_of_the_line_goes_to_the_next():
    foos = {"a": "db/x", "b": "db", "c": "db", "d": "db/x"}
    world = sharing(foos, max_concurrent_rollouts=2, flap_limit=1)
    world.secret("db", y="y2")
    world.wait(3 * SOAK)
    world.secret("db", x="x2")
    world.wait(2 * SOAK)
    assert world.reasons() == {"a": "Synced", "b": "Throttled", "c": "Throttled", "d": "Waiting"}
    world.edit("b", suspend=True)
    world.wait(SETTLE)
    assert holding(world, "x2") == "ad"


def test_a_key_is_not_proven_by_a_foo_that_cannot_see_it():
    world = sharing({"a": "db/x", "b": "db", "c": "db"})
    world.secret("db", x="x2", y="crash")
    world.wait(200)
    assert world.reasons() == {"a": "Synced", "b": "ConfigRolledBack", "c": "HeldBack"}


def test_a_new_foo_proves_nothing_for_the_others():
    world = sharing({"b": "db", "c": "db"})
    world.secret("db", x="late")
    world.foo("a", "db")
    world.wait(10)
    assert holding(world, "late") == "ab"


def test_a_known_bad_source_takes_the_blame_for_a_later_failure():
    world = sharing({"a": "db api", "b": "api"})
    world.secret("db", x="crash")
    world.wait(10)
    world.secret("api", x="api2")
    world.wait(200)
    assert world.reasons() == {"a": "ConfigRolledBack", "b": "Synced"}


def test_a_change_that_failed_before_is_held_back_when_it_returns():
    world = sharing({"a": "db", "b": "db"})
    for value in ("crash", "x1", "crash"):
        world.secret("db", x=value)
        world.wait(10)
    assert world.reasons() == {"a": "ConfigRolledBack", "b": "HeldBack"}


def test_sources_that_failed_together_are_tried_again_together_when_one_changes():
    world = sharing({"a": "db api", "b": "db"})
    world.secret("db", x="x2")
    world.secret("api", x="crash")
    world.wait(200)
    assert world.reasons() == {"a": "ConfigRolledBack", "b": "HeldBack"}

    world.secret("api", x="api2")
    world.wait(10)
    assert (world.values("a"), world.reason("b")) == ({"x2", "y1", "api2"}, "Waiting")
    world.wait(SOAK)
    assert holding(world, "x2") == "ab"


def test_a_hold_outlasts_the_failed_foos_move_to_the_next_generated_name():
    world = sharing({"a": "db", "b": "db"})
    world.secret("db-1", x="crash", y="y1")
    for name in "ab":
        world.rename_source(name, "db", "db-1")
    world.wait(10)
    world.secret("db-2", x="x2", y="y1")
    world.rename_source("a", "db", "db-2")
    world.wait(200)
    assert world.reasons() == {"a": "Synced", "b": "HeldBack"}


def test_foos_without_pods_do_not_all_get_what_is_unproven():
    world = sharing({"a": "db", "b": "db"})
    for name in "ab":
        world.edit(name, replicas=0)
    world.secret("db", x="crash")
    world.wait(10)
    for name in "ab":
        world.edit(name, replicas=1)
    world.wait(10)
    assert world.reasons() == {"a": "ConfigRolledBack", "b": "HeldBack"}


def test_content_that_follows_a_new_image_into_its_soak_is_taken_back():
    world = sharing({"a": "db", "b": "db"})
    world.secret("db", x="x2")
    world.set_image("a", "app-2")
    world.wait(10)
    world.secret("db", x="crash")
    world.wait(10)
    assert world.reasons() == {"a": "ConfigRolledBack", "b": "HeldBack"}


def test_a_change_arrives_though_the_operator_is_killed_after_every_write():
    world = sharing({"a": "db api", "b": "db api"})
    world.secret("db", x="x2")
    for _ in range(200):
        world.faults.kill_after = 1
        world.run(1)
        world.cluster.now += 1
    assert holding(world, "x2") == "ab"


def test_another_source_still_waits_when_newer_content_replaces_the_trial():
    world = sharing({"a": "db api"})
    world.secret("db", x="x2")
    world.wait(10)
    world.secret("api", x="api2")
    world.secret("db", x="crash")
    world.wait(200)
    assert world.values("a") == {"x1", "y1", "api2"}


def test_a_hold_on_a_renamed_source_lasts_although_the_failed_revision_has_left_the_history():
    world = sharing({"a": "db api", "b": "db"})
    world.edit("a", rollout={"revisionHistoryLimit": 0})
    world.secret("db-1", x="crash", y="y1")
    for name in "ab":
        world.rename_source(name, "db", "db-1")
    world.wait(10)
    world.secret("api", x="crash")
    world.wait(10)
    world.secret("db-2", x="x2", y="y1")
    world.rename_source("a", "db", "db-2")
    world.wait(200)
    assert world.reason("b") == "HeldBack"


def test_a_hold_that_ends_gives_the_tool_a_moment_to_get_to_the_held_foo():
    world = sharing({"a": "db/x", "b": "db/x"})
    for secret, x in (("db-1", "crash"), ("db-2", "crash"), ("db-3", "x2")):
        world.secret(secret, x=x)
        for name in "ab":
            world.rename_source(name, "db", secret)
            world.wait(SETTLE - 1)
        world.wait(200)
    assert [entry["outcome"] for entry in world.status("b")["config"]["history"]] == ["Good"] * 2


def test_a_foo_that_stays_on_a_rejected_name_is_held_through_the_next_failure():
    world = sharing({"a": "db", "b": "db"})
    world.edit("a", rollout={"revisionHistoryLimit": 0})
    for secret, moved in (("db-1", "ab"), ("db-2", "a")):
        world.secret(secret, x=f"crash-{secret}", y="y1")
        for name in moved:
            world.rename_source(name, "db", secret)
        world.wait(100)
    assert world.reasons() == {"a": "ConfigRolledBack", "b": "HeldBack"}


def test_a_refused_edit_that_needs_held_content_makes_its_snapshot_once():
    world = sharing({"a": "db", "b": "db"})
    world.secret("db", x="crash", z="new")
    world.wait(100)
    world.edit("b", template=template(["db/z"], "refused"))
    world.wait(100)
    written = world.faults.writes
    world.wait(1000)
    assert (world.reason("b"), world.faults.writes) == ("InvalidSpec", written)
