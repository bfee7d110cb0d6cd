"""A bad change reaches one application and is taken back."""

from tests.support import condition, eventually, uids
from tests.support.rollouts import config, serving, start, touched

FIRST, *OTHERS = FOOS = ("api", "billing", "cart", "mail", "web")


def warning(ns, name, reason):
    [event] = eventually(lambda: [e for e in ns.events(name) if e["reason"] == reason])
    assert event["type"] == "Warning"
    return event["message"]


def test_a_bad_password_reaches_one_of_five_foos_and_the_correction_reaches_all(ns, operator):
    original = start(ns, *FOOS, replicas=2)
    assert len(original) == 10

    ns.secret("db", PASSWORD="wrong-hunter2")
    failed = ns.wait_for(FIRST, "ConfigRolledBack")
    for name in OTHERS:
        held = ns.wait_for(name, "HeldBack")
        assert (
            condition(held, "Stalled")["status"] == condition(held, "Available")["status"] == "True"
        )
    eventually(lambda: uids(ns.pods()), equals=original)
    assert serving(ns) == original
    assert touched(ns) == {FIRST}
    assert config(ns, FIRST) == {"current": 1, "lastGood": 1, "rejected": 2}
    assert failed["status"]["config"]["history"][-1]["changedKeys"] == ["Secret/db/PASSWORD"]

    attempt = ns.replica_sets(FIRST)[0]["metadata"]["name"]
    for told in (ns.message(FIRST), warning(ns, FIRST, "ConfigRolledBack")):
        assert "Secret db (key PASSWORD)" in told
        assert f"pod {attempt}-" in told and "CrashLoopBackOff" in told
        assert f"kubectl foo promote {FIRST} -n {ns.name}" in told
    for told in (ns.message("web"), warning(ns, "web", "HeldBack")):
        assert f"Secret db (key PASSWORD) failed on Foo {FIRST}" in told
        assert f"kubectl foo promote web -n {ns.name}" in told
    assert "hunter2" not in f"{ns.list('foos')} {ns.events()} {operator.log()}"

    ns.secret("db", PASSWORD="two")
    for name in FOOS:
        ns.wait_for_values(name, PASSWORD="two")
        ns.wait_for(name, "Synced")
    assert [len(ns.replica_sets(name)) for name in FOOS] == [3, 2, 2, 2, 2]
