"""Whom a failure holds back, and what lifts that."""

from tests.support import consistently, eventually, template, uids
from tests.support.rollouts import config, serving, settled, start, touched


def fail_on_a(ns, *others):
    start(ns, "a", *others)
    ns.secret("db", PASSWORD="wrong")
    ns.wait_for("a", "ConfigRolledBack")
    for name in others:
        ns.wait_for(name, "HeldBack", message="Foo a")


def test_pinning_or_suspending_the_failed_foo_lifts_nothing_but_deleting_does(ns, operator):
    fail_on_a(ns, "b", "c")
    ns.annotate("a", "pinned-revision", "1")
    ns.wait_for("a", "Pinned")
    ns.edit("a", suspend=True)
    eventually(lambda: ns.reason("a"))
    consistently(lambda: (ns.reason("b"), touched(ns)), equals=("HeldBack", {"a"}), seconds=1)

    ns.delete("foo", "a")
    ns.wait_for("b", "ConfigRolledBack")
    ns.wait_for("c", "HeldBack", message="Foo b")
    assert "c" not in touched(ns)


def test_promote_lifts_one_hold_and_the_failed_foos_success_lifts_all(ns, operator):
    fail_on_a(ns, "b", "c")
    ns.steer(allowed="wrong")
    ns.annotate("b", "promote", "now")
    ns.wait_for_good("b", 2)
    consistently(lambda: ns.reason("c"), equals="HeldBack", seconds=1)

    ns.annotate("a", "promote", "now")
    ns.wait_for_good("c", 2)


def test_a_held_foo_scales_with_the_old_value(ns, operator):
    fail_on_a(ns, "b")
    before = uids(ns.pods("b"))
    ns.edit("b", replicas=3)
    eventually(lambda: ns.status("b")["availableReplicas"], equals=3)
    assert before < uids(ns.wait_for_values("b", PASSWORD="one"))
    assert (ns.reason("b"), touched(ns)) == ("HeldBack", {"a"})


def seeing(key):
    narrow = template()
    variable = {"name": key, "valueFrom": {"secretKeyRef": {"name": "db", "key": key}}}
    narrow["spec"]["containers"][0]["env"] = [variable]
    return narrow


def test_only_foos_that_see_a_failed_key_are_held_and_successes_stay(ns, operator):
    ns.secret("db", HOST="old", PASSWORD="one")
    for name, key in {"a": "HOST", "b": "PASSWORD", "c": "PASSWORD", "d": "HOST"}.items():
        ns.foo(name, template=seeing(key))
    ns.foo("e", "db")
    settled(ns)

    ns.secret("db", HOST="new", PASSWORD="wrong")
    ns.wait_for("b", "ConfigRolledBack")
    for name in "ce":
        ns.wait_for(name, "HeldBack", message="(key PASSWORD) failed on Foo b")
    for name in "ad":
        ns.wait_for_good(name, 2)
    assert touched(ns) == set("abd")


def test_an_independent_foo_that_fails_holds_no_one(ns, operator):
    ns.foo("a", "db", rollout={"ordering": "Independent"})
    start(ns, "b")
    ns.secret("db", PASSWORD="wrong")
    for name in "ab":
        ns.wait_for(name, "ConfigRolledBack")


def test_two_sources_change_together_over_overlapping_foos(ns, operator):
    ns.secret("db", PASSWORD="one")
    ns.config_map("flags", MODE="old")
    sources = {"a": ["db"], "b": ["db", "configmap/flags"], "c": ["configmap/flags"], "d": ["db"]}
    for name, used in sources.items():
        ns.foo(name, *used)
    settled(ns)
    held = uids(ns.pods("b") + ns.pods("c"))

    def change(password, mode):
        ns.settings(paused=True)
        ns.secret("db", PASSWORD=password)
        ns.wait_for("d", "Waiting", message="paused")
        ns.config_map("flags", MODE=mode)
        ns.wait_for("c", "Waiting", message="paused")
        ns.settings(paused=False)

    change("two", "crash")
    ns.wait_for("b", "ConfigRolledBack", message="ConfigMap flags (key MODE), Secret db")
    ns.wait_for("c", "HeldBack", message="ConfigMap flags (key MODE) failed on Foo b")
    assert config(ns, "a") == {"current": 2, "lastGood": 2}
    assert held <= serving(ns) and "c" not in touched(ns)

    change("three", "new")
    for name in "abd":
        ns.wait_for_values(name, PASSWORD="three")
    for name in "bc":
        ns.wait_for_values(name, MODE="new")
    settled(ns)
