"""Who goes when, and whom no one waits for."""

from tests.support import consistently, eventually, template
from tests.support.rollouts import LONG_SOAK, end_soak, settled, start, touched


def stands_at(ns, reached, waiting):
    for name in reached:
        ns.wait_for_values(name, PASSWORD="two")
    for name in waiting:
        ns.wait_for(name, "Waiting")
    consistently(lambda: touched(ns), equals=set(reached), seconds=0.5)


def test_the_first_goes_alone_then_its_wave_then_the_next(ns, operator):
    ns.settings(maxConcurrentRollouts=2)
    ns.foo("a", "db", rollout=LONG_SOAK | {"wave": 1})
    start(ns, *"bcde", rollout=LONG_SOAK)

    ns.secret("db", PASSWORD="two")
    stands_at(ns, "b", waiting="acde")
    assert "Secret db (key PASSWORD) waits for Foo b" in ns.message("e")
    assert f"kubectl foo promote e -n {ns.name}" in ns.message("e")
    eventually(lambda: any("waits for Foo b" in event["message"] for event in ns.events("e")))

    end_soak(ns, "b")
    stands_at(ns, "bcd", waiting="ae")
    ns.wait_for("e", "Waiting", message="maxConcurrentRollouts")
    end_soak(ns, "c")
    end_soak(ns, "d")
    stands_at(ns, "bcde", waiting="a")
    ns.wait_for("a", "Waiting", message="Foo e of wave 0")
    end_soak(ns, "e")
    ns.wait_for_values("a", PASSWORD="two")


def test_promote_skips_the_wait_and_an_independent_foo_has_none(ns, operator):
    ns.foo("c", "db", rollout={"ordering": "Independent"})
    start(ns, "a", "b")
    ns.steer(hold="a")
    ns.secret("db", PASSWORD="two")
    ns.wait_for_good("c", 2)
    ns.wait_for("b", "Waiting", message="Foo a")
    ns.annotate("b", "promote", "now")
    ns.wait_for_values("b", PASSWORD="two")


def test_paused_starts_nothing_while_rollbacks_and_edits_go_on(ns, operator):
    start(ns, "a", "b")
    ns.steer(hold="a")
    ns.secret("db", PASSWORD="wrong")
    eventually(lambda: touched(ns), equals={"a"})
    ns.settings(paused=True)
    ns.wait_for("b", "Waiting", message="paused")
    ns.steer(hold=None)
    ns.wait_for("a", "ConfigRolledBack")

    ns.secret("db", PASSWORD="two")
    ns.edit("a", replicas=2)
    ns.wait_for("a", "Waiting", message="paused")
    eventually(lambda: len(ns.wait_for_values("a", PASSWORD="one")), equals=2)

    ns.settings(paused=False)
    ns.wait_for_values("b", PASSWORD="two")


def test_no_one_waits_for_a_foo_that_proves_nothing_yet_it_is_held_back(ns, operator):
    ns.secret("extra", OTHER="x")
    ns.foo("missing", "db", "extra")
    idle = ("suspended", "pinned", "empty", "paused", "invalid")
    start(ns, *idle, "z")
    ns.edit("suspended", suspend=True)
    ns.annotate("pinned", "pinned-revision", "1")
    ns.edit("empty", replicas=0)
    ns.patch("deployment", "paused", {"spec": {"paused": True}})
    ns.edit("invalid", template=template("db", restartPolicy="Sometimes"))
    ns.delete("secret", "extra")
    ns.wait_for("invalid", "InvalidSpec")
    ns.wait_for("missing", "ConfigMissing")
    ns.wait_for("empty")

    ns.secret("db", PASSWORD="wrong")
    ns.wait_for("z", "ConfigRolledBack")
    ns.edit("suspended", suspend=False)
    ns.annotate("pinned", "pinned-revision", None)
    ns.edit("empty", replicas=1)
    ns.patch("deployment", "paused", {"spec": {"paused": False}})
    ns.edit("invalid", template={"spec": {"restartPolicy": None}})
    ns.secret("extra", OTHER="x")
    for name in (*idle, "missing"):
        ns.wait_for(name, "HeldBack", message="Foo z")
        ns.wait_for_values(name, PASSWORD="one")
    assert touched(ns) == {"z"}


def test_the_next_foo_goes_when_the_first_cannot_be_scheduled(ns, operator):
    ns.secret("db", PASSWORD="one")
    ns.foo("a", "db", rollout={"progressDeadlineSeconds": 2})
    ns.foo("b", "db")
    settled(ns)

    ns.steer(unschedulable="a")
    ns.secret("db", PASSWORD="two")
    ns.wait_for("a", "RolloutFailed", message="Unschedulable")
    ns.wait_for_good("b", 2)
    assert "rejected" not in ns.status("a")["config"]
    assert ns.values("a", "PASSWORD") == {"one"}

    ns.steer(unschedulable=None)
    ns.wait_for_good("a", 2)
