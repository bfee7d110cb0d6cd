"""Only what the owner wrote is a real edit, and it excuses only the content that came with it."""

import time

import pytest

from tests.support import consistently, eventually, template
from tests.support.guards import (
    deploy,
    guard_namespace,
    soak,
    sources_of,
    starts_stay,
    wait_until_guarded,
    wait_until_taken_back,
)
from tests.support.shared_secret import start_guarded, starts_on
from tests.support.source_changes import stages
from tests.support.trials import NEW_IMAGE
from tests.support.webhook import Webhook, mutation
from tests.support.workloads import names

pytestmark = pytest.mark.slow

LIVE = "samplecontroller.k8s.io/live"
MIRROR = "mirror.example.com/"


def use_the_mirror(request):
    if request["kind"]["kind"] != "Deployment" or request["operation"] == "DELETE":
        return None
    image = request["object"]["spec"]["template"]["spec"]["containers"][0]["image"]
    path = "/spec/template/spec/containers/0/image"
    return mutation({"op": "replace", "path": path, "value": MIRROR + image.removeprefix(MIRROR)})


def set_variable(workload, name, value):
    container = {"name": "app", "env": [{"name": name, "value": value}]}
    workload.patch({"spec": {"template": {"spec": {"containers": [container]}}}}, strategic=True)


def pending(workload):
    return [pod for pod in workload.pods() if pod["status"]["phase"] == "Pending"]


def test_what_admission_adds_to_the_operators_write_is_no_edit(ns, guarding):
    a, *_ = workloads = start_guarded(ns, guard=soak(1))
    with Webhook(ns) as webhook:
        webhook.review = use_the_mirror
        ns.secret("db", PASSWORD="wrong")
        wait_until_taken_back(*workloads, PASSWORD="one")
        assert a.template()["spec"]["containers"][0]["image"].startswith(MIRROR)
        consistently(lambda: starts_on("wrong", workloads), equals={"a": 1})

        ns.secret("db", PASSWORD="two")
        for workload in workloads:
            workload.wait_for_values(PASSWORD="two")
        wait_until_guarded(*workloads)
        assert starts_on("two", workloads) == {"a": 1, "b": 1, "c": 1}


def test_an_edit_that_never_finishes_excuses_no_later_change(ns, guarding):
    both_at_once = {"rollingUpdate": {"maxSurge": 2, "maxUnavailable": 0}}
    workloads = start_guarded(ns, replicas=2, strategy=both_at_once, progressDeadlineSeconds=5)
    ns.steer(hold="*")
    for workload in workloads:
        workload.set_image(NEW_IMAGE)
    eventually(lambda: [len(pending(each)) for each in workloads], equals=[2] * 3)
    ns.steer(hold=None, lost=names(pending(each)[0] for each in workloads))
    eventually(lambda: [each.starts() for each in workloads], equals=[["one"] * 3] * 3)
    for workload in workloads:
        workload.wait_for("RolloutFailed")

    ns.secret("db", PASSWORD="wrong")
    eventually(lambda: stages(ns), equals={"RolledBack": 1, "Held": 2})
    [name] = starts_on("wrong", workloads)
    [first] = (each for each in workloads if each.name == name)
    first.wait_for_values(PASSWORD="one")
    assert first.images() == {NEW_IMAGE}
    consistently(lambda: set(starts_on("wrong", workloads)), equals={name})
    assert [each.serving() for each in workloads] == [["one", "one"]] * 3


def test_a_change_is_not_blamed_for_an_edit_that_never_ran_in_health(ns, guarding):
    a, b, c = start_guarded(ns, guard=soak(1))
    set_variable(a, "MODE", "crash")
    a.wait_for("RolloutFailed")

    ns.secret("db", PASSWORD="two")
    for other in (b, c):
        other.wait_for_values(PASSWORD="two")
    assert a.serving() == ["one"]

    set_variable(a, "MODE", "fast")
    a.wait_for_values(PASSWORD="two", MODE="fast")


@pytest.mark.parametrize("variable_is", ["changed", "added"])
def test_a_bad_value_that_comes_with_a_checksum_variable_is_rejected(ns, guarding, variable_is):
    ns.settings(settleSeconds=2)  # The release writes the Secret first, and then the workloads.
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    pod = template("db")
    if variable_is == "changed":
        pod["spec"]["containers"][0]["env"] = [{"name": "CONFIG_CHECKSUM", "value": "1a" * 32}]
    workloads = [deploy(ns, name, pod=pod) for name in "abc"]
    wait_until_guarded(*workloads)

    ns.secret("db", PASSWORD="wrong")
    for workload in workloads:
        set_variable(workload, "CONFIG_CHECKSUM", "2b" * 32)
    wait_until_taken_back(*workloads, PASSWORD="one", CONFIG_CHECKSUM="2b" * 32)
    consistently(lambda: set(starts_on("wrong", workloads)), equals={"a"})


def test_a_workload_that_is_pointed_at_a_missing_source_waits_for_it(ns, guarding):
    a, b = start_guarded(ns, names="ab", guard=soak(1))
    a.patch({"spec": {"template": template("db-staging")}})
    a.wait_for("ConfigMissing", message="db-staging")
    eventually(lambda: len(a.replica_sets()), equals=2)
    starts_stay({a: ["one"], b: ["one"]}, seconds=2)
    assert [sources_of(pod) for pod in pending(a)] == [["db-staging"]]

    ns.secret("db-staging", PASSWORD="staging")
    a.wait_for_values(PASSWORD="staging")
    wait_until_guarded(a)
    assert starts_on("one", [a, b]) == {"a": 1, "b": 1}


def test_no_rollback_brings_back_a_source_that_the_template_no_longer_names(ns, guarding):
    a, b = start_guarded(ns, names="ab", kind="StatefulSet")
    ns.secret("db-staging", PASSWORD="wrong")
    a.patch({"spec": {"template": template("db-staging")}})
    eventually(lambda: starts_on("wrong", [a]))
    a.wait_for("RolloutFailed")
    starts_stay({a: ["one", "wrong"], b: ["one"]}, seconds=2)
    b.wait_for("Synced")


def test_an_edit_that_the_operator_missed_excuses_nothing_that_was_written_after_it(ns, guarding):
    workloads = start_guarded(ns, names="ab", guard=soak(1))
    guarding.kill()
    for workload in workloads:
        workload.set_image(NEW_IMAGE)
    for workload in workloads:
        workload.wait_for_values(PASSWORD="one")
    edited = int(time.time())
    eventually(lambda: time.time() > edited + 1)  # Timestamps have whole seconds.
    ns.secret("db", PASSWORD="wrong")

    guarding.start()
    wait_until_taken_back(*workloads, PASSWORD="one")
    assert starts_on("wrong", workloads) == {"a": 1}


def test_noting_a_live_source_lets_admission_restart_no_pod(ns, guarding):
    [shop] = start_guarded(ns, names=["shop"])
    shop.configure({"sources": [{"kind": "Secret", "name": "db", "policy": "Live"}]})
    eventually(lambda: LIVE in shop.get()["metadata"]["annotations"])
    shop.wait_for_values()
    before = shop.template()

    with Webhook(ns) as webhook:
        webhook.review = use_the_mirror
        shop.patch({"metadata": {"annotations": {LIVE: None}}})
        eventually(lambda: "admission would change its pod template" in guarding.log())
        assert shop.template() == before
