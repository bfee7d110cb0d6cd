"""Until it has passed a whole soak, content is on trial in one place, whatever happens there."""

import time

import pytest

from tests.support import eventually, template, uids
from tests.support.rollouts import LONG_SOAK, config, outcomes, serving, settled
from tests.support.trials import (
    edit_image,
    let_all_take,
    soak_on_a,
    start_three,
    stays_with,
    takers,
    wait_for_new_image,
    wait_until_taken_back,
)


def test_a_change_to_another_source_waits_for_the_verdict(ns, operator):
    start_three(ns, ns.secret("tls", CERTIFICATE="old"), rollout=LONG_SOAK)
    soak_on_a(ns)
    ns.secret("tls", CERTIFICATE="new")
    stays_with(ns, "a", PASSWORD="two")
    assert (takers(ns, CERTIFICATE="new"), ns.reason("b")) == ([], "Waiting")

    let_all_take(ns, "two")
    ns.wait_for_values("a", CERTIFICATE="new", PASSWORD="two")


def test_a_new_image_on_the_foo_on_trial_proves_nothing(ns, operator):
    start_three(ns, rollout=LONG_SOAK)
    soak_on_a(ns)
    edit_image(ns, "a")
    wait_for_new_image(ns, "a", PASSWORD="two")
    stays_with(ns, "a", PASSWORD="two")
    assert ns.reason("b") == "Waiting"
    let_all_take(ns, "two")


def test_the_first_revision_of_a_new_foo_proves_nothing(ns, operator):
    start_three(ns, rollout=LONG_SOAK)
    soak_on_a(ns)
    ns.foo("d", "db", rollout=LONG_SOAK)
    ns.wait_for_good("d")
    stays_with(ns, "ad", PASSWORD="two")


def test_content_that_is_replaced_in_its_soak_does_not_become_last_good(ns, operator):
    start_three(ns, rollout=LONG_SOAK)
    soak_on_a(ns)
    replaced = config(ns, "a")["current"]
    ns.secret("db", PASSWORD="three")
    ns.wait_for_values("a", PASSWORD="three")
    ns.wait_for("a")
    assert (config(ns, "a")["lastGood"], outcomes(ns, "a")[replaced]) == (1, "Superseded")

    ns.steer(revoked="three")
    wait_until_taken_back(ns)
    assert takers(ns, PASSWORD="two") == takers(ns, PASSWORD="three") == ["a"]


def test_newer_content_starts_the_soak_again(ns, operator):
    start_three(ns, rollout=LONG_SOAK)
    soak_on_a(ns)
    stays_with(ns, "a", PASSWORD="two")  # Two seconds that must not count.
    replaced_at = time.monotonic()
    ns.secret("db", PASSWORD="three")
    ns.wait_for_values("a", PASSWORD="three")

    ns.edit("a", rollout={"soakSeconds": 5})
    eventually(lambda: "b" in takers(ns, PASSWORD="three"))
    assert time.monotonic() - replaced_at > 4  # A stored time may be rounded to the second.
    assert takers(ns, PASSWORD="two") == ["a"]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        pytest.param(template("db", restartPolicy="Sometimes"), "InvalidSpec", id="refused"),
        pytest.param(template("db", "absent"), "ConfigMissing", id="waiting"),
    ],
)
def test_an_edit_that_cannot_go_out_blocks_no_rollback(ns, operator, edit, reason):
    start_three(ns, rollout=LONG_SOAK)
    soak_on_a(ns)
    tried = config(ns, "a")["current"]
    ns.edit("a", template=edit)
    ns.wait_for("a", reason)

    ns.steer(revoked="two")
    ns.wait_for_values("a", PASSWORD="one")
    eventually(lambda: outcomes(ns, "a")[tried], equals="RolledBack")
    for name in "bc":
        ns.wait_for(name, "HeldBack")
    assert takers(ns, PASSWORD="two") == ["a"]


def test_a_trial_that_is_scaled_to_zero_passes_to_another_foo(ns, operator):
    start_three(ns, rollout=LONG_SOAK)
    soak_on_a(ns)
    ns.edit("a", replicas=0)
    ns.wait_for_values("b", PASSWORD="two")
    eventually(lambda: config(ns, "a"), equals={"current": 1, "lastGood": 1})

    ns.edit("a", replicas=1)
    ns.wait_for_values("a", PASSWORD="one")
    for name in "ac":
        ns.wait_for(name, "Waiting")
    let_all_take(ns, "two")


def test_a_trial_whose_pods_cannot_start_passes_to_another_foo(ns, operator):
    start_three(ns, rollout=LONG_SOAK)
    before = uids(ns.pods("a"))
    ns.edit("a", rollout={"progressDeadlineSeconds": 2})
    ns.steer(unschedulable="a")
    ns.secret("db", PASSWORD="two")
    ns.wait_for_values("b", PASSWORD="two")
    eventually(lambda: config(ns, "a"), equals={"current": 1, "lastGood": 1})
    eventually(lambda: uids(ns.pods("a")), equals=before)
    assert before <= serving(ns)

    ns.steer(unschedulable=None)
    stays_with(ns, "b", PASSWORD="two")
    let_all_take(ns, "two")


@pytest.mark.parametrize(
    ("traits", "first"),
    [
        pytest.param({"a": "recreate probe", "b": "", "c": ""}, "b", id="keeps-serving"),
        pytest.param({"a": "", "b": "probe", "c": "probe"}, "b", id="has-a-probe"),
        pytest.param({"a": "recreate", "b": "recreate probe"}, "b", id="all-recreate"),
        pytest.param({"a": "probe later", "b": "recreate"}, "b", id="waves-come-first"),
    ],
)
def test_the_safest_foo_of_a_wave_goes_first(ns, operator, traits, first):
    ns.secret("db", PASSWORD="one")
    for name, words in traits.items():
        pods, rollout = template("db"), LONG_SOAK | {"wave": int("later" in words)}
        if "probe" in words:
            pods["spec"]["containers"][0]["readinessProbe"] = {"tcpSocket": {"port": 8080}}
        if "recreate" in words:
            rollout["strategy"] = {"type": "Recreate"}
        ns.foo(name, template=pods, rollout=rollout)
    settled(ns)

    ns.secret("db", PASSWORD="two")
    assert eventually(lambda: takers(ns, PASSWORD="two")) == [first]
    for name in traits.keys() - {first}:
        ns.wait_for(name, "Waiting", message=f"Foo {first}")
