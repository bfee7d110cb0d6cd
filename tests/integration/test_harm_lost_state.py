"""Lost state is recovered, not guessed: after a restore, or the deletion of a ConfigGuard."""

import pytest

from tests.support import consistently, eventually, reason, uids
from tests.support.backup import BEFORE_WORKLOADS, SOURCES, Backup, lose_everything
from tests.support.guards import (
    GUARDED,
    LONG,
    deploy,
    guard_namespace,
    snapshots,
    soak,
    sources_of,
    starts_of,
    starts_stay,
    wait_until_guarded,
    wait_until_taken_back,
)
from tests.support.shared_secret import reject, start_guarded, starts_on
from tests.support.workloads import names, wait_until_idle

pytestmark = pytest.mark.slow

LIVE = {"sources": [{"kind": "ConfigMap", "name": "dashboards", "policy": "Live"}]}
SLOW_START_SECONDS = 10
# A restored workload starts no change for over a minute, since more may be on its way.
AFTER_A_RESTORE_SECONDS = 120

with_other_sources = pytest.mark.parametrize("others", [(), ("db",)], ids=["all-live", "some-live"])


def disaster(ns, operator):
    """Returns the backup. The operator is down, and remembers nothing when it starts."""
    backup = Backup(ns)
    operator.kill()
    lose_everything(ns)
    return backup


def wait_until_reported(workloads):
    """The operator has seen each of them, whose ConfigGuard had no status."""
    __tracebackhide__ = True
    for workload in workloads:
        eventually(workload.config, f"the ConfigGuard of {workload} has its revisions")


def still_rejected(ns, workloads, pods):
    """All is as after `reject`, and these are the pods."""
    __tracebackhide__ = True
    wait_until_taken_back(*workloads, PASSWORD="one")
    consistently(lambda: uids(ns.pods()), "the pods", equals=pods)
    assert starts_on("wrong", workloads) == {"a": 1}


def start_with_live_dashboards(ns, other_sources):
    """Someone has edited the ConfigGuard that the operator made."""
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    ns.config_map("dashboards", HOME="old")
    shop = deploy(ns, "shop", "configmap/dashboards", *other_sources)
    wait_until_guarded(shop)
    shop.configure(soak(2) | LIVE)
    eventually(lambda: [sources_of(pod)[0] for pod in shop.pods()], equals=["dashboards"])
    wait_until_at_rest(shop)
    return shop


def wait_until_at_rest(workload):
    """With only Live sources it has no marks for `wait_until_guarded` to find."""
    __tracebackhide__ = True
    workload.wait_for_values()
    workload.wait_for("Synced")
    eventually(lambda: "trial" not in workload.guard()["status"], f"{workload} is not on trial")


def delete_guard(workload):
    """Returns once the operator has made another, and reported in it."""
    old = workload.guard()["metadata"]["uid"]
    workload.ns.delete("configguard", workload.guard_name)
    eventually(lambda: workload.guard()["metadata"]["uid"] != old, f"{workload} has a new guard")
    eventually(lambda: reason(workload.guard()), f"the new guard of {workload} has a status")


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
@pytest.mark.parametrize("operator_is", ["down", "up"])
def test_rejected_content_stays_rejected_after_a_restore(ns, guarding, kind, operator_is):
    workloads = start_guarded(ns, kind=kind)
    reject(ns, workloads)
    tried = starts_on("wrong", workloads)
    backup = disaster(ns, guarding)

    ns.steer(hold="*")  # Pods that are ready at once would make their content good at once.
    if operator_is == "up":
        guarding.start()
    backup.restore(*BEFORE_WORKLOADS)
    pods = uids(ns.pods())
    backup.restore()
    if operator_is == "down":
        guarding.start()
    wait_until_reported(workloads)
    consistently(lambda: uids(ns.pods()), "the pods", equals=pods, seconds=SLOW_START_SECONDS)

    ns.steer(hold=None)
    wait_until_taken_back(*workloads, PASSWORD="one")
    consistently(lambda: uids(ns.pods()), "the pods", equals=pods)
    assert starts_on("wrong", workloads) == tried
    assert workloads[1].replace_pod() == {"PASSWORD": "one"}


def test_a_correction_after_a_restore_is_tried_in_one_place_and_can_be_taken_back(ns, guarding):
    a, b = workloads = start_guarded(ns, names="ab", guard=soak(1))
    reject(ns, workloads)
    backup = disaster(ns, guarding)
    backup.restore()
    guarding.start()
    wait_until_taken_back(a, b, PASSWORD="one")

    ns.secret("db", PASSWORD="wrong again")
    eventually(lambda: starts_on("wrong again", workloads), timeout=AFTER_A_RESTORE_SECONDS)
    wait_until_taken_back(a, b, PASSWORD="one")
    assert starts_on("wrong again", workloads) == {"a": 1}

    ns.secret("db", PASSWORD="two")
    for workload in workloads:
        workload.wait_for_values(PASSWORD="two")


def test_snapshots_are_kept_for_workloads_that_arrive_much_later(ns, guarding):
    workloads = start_guarded(ns)
    reject(ns, workloads)
    backup = disaster(ns, guarding)
    guarding.start()

    backup.restore(*SOURCES)
    restored = names(snapshots(ns))
    assert len(restored) == 4, "the good value of each, and the rejected one"
    wait_until_idle(guarding)
    consistently(lambda: names(snapshots(ns)), "the snapshots", equals=restored, seconds=45)

    backup.restore(*BEFORE_WORKLOADS[len(SOURCES) :])
    pods = uids(ns.pods())
    backup.restore()
    still_rejected(ns, workloads, pods)


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_snapshots_and_guards_may_arrive_after_their_workloads(ns, guarding, kind):
    workloads = start_guarded(ns, kind=kind, guard=soak(7))
    reject(ns, workloads)
    backup = disaster(ns, guarding)
    guarding.start()

    secrets = backup.objects["secrets"]
    late = [each for each in secrets if GUARDED in each["metadata"].get("labels", {})]
    backup.objects["secrets"] = [each for each in secrets if each not in late]
    backup.restore(*SOURCES, "pods")
    pods = uids(ns.pods())
    backup.restore(without=["configguards"])
    wait_until_idle(guarding, reconciles=len(workloads))
    consistently(lambda: uids(ns.pods()), "the pods", equals=pods, seconds=15)

    backup.objects["secrets"] = late
    backup.restore()
    still_rejected(ns, workloads, pods)
    assert [each.guard()["spec"]["rollout"]["soakSeconds"] for each in workloads] == [7] * 3


@with_other_sources
def test_a_restored_guard_that_the_operator_had_made_keeps_its_options(ns, guarding, others):
    shop = start_with_live_dashboards(ns, others)
    options = shop.guard()["spec"]
    backup = disaster(ns, guarding)
    guarding.start()

    backup.restore("configguards")  # Before even the snapshots, which would show what it is for.
    wait_until_idle(guarding)
    guard = consistently(shop.guard, "the ConfigGuard exists")["metadata"]["uid"]
    backup.restore(*SOURCES, "pods")
    pods = uids(ns.pods())
    backup.restore()
    wait_until_at_rest(shop)
    consistently(lambda: uids(ns.pods()), "the pods", equals=pods)
    assert (shop.guard()["metadata"]["uid"], shop.guard()["spec"]) == (guard, options)


def test_a_restored_promote_is_not_applied_again(ns, guarding):
    workloads = start_guarded(ns)
    for workload in workloads:
        workload.annotate("promote", "last week")
    eventually(
        lambda: [each.guard()["status"]["lastHandledPromote"] for each in workloads],
        equals=["last week"] * 3,
    )
    reject(ns, workloads)
    backup = disaster(ns, guarding)

    backup.restore(*BEFORE_WORKLOADS)
    pods = uids(ns.pods())
    backup.restore()
    guarding.start()
    still_rejected(ns, workloads, pods)

    workloads[1].annotate("promote", "today")
    eventually(
        lambda: starts_on("wrong", workloads),
        equals={"a": 1, "b": 1},
        timeout=AFTER_A_RESTORE_SECONDS,
    )


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_a_restore_without_pods_heals_once_the_operator_is_back(ns, guarding, kind):
    workloads = start_guarded(ns, kind=kind)
    reject(ns, workloads)
    backup = disaster(ns, guarding)

    backup.restore(without=["pods"])
    # With no webhook, the new pods read the source.
    eventually(lambda: starts_on("wrong", workloads), equals={"a": 2, "b": 1, "c": 1})
    guarding.start()
    wait_until_taken_back(*workloads, PASSWORD="one")
    starts_stay(starts_of(*workloads), seconds=2)
    assert starts_on("wrong", workloads) == {"a": 2, "b": 1, "c": 1}


def test_deleting_the_guards_keeps_the_verdict(ns, guarding):
    workloads = start_guarded(ns)
    reject(ns, workloads)
    pods = uids(ns.pods())
    for workload in workloads:
        delete_guard(workload)
    still_rejected(ns, workloads, pods)


@with_other_sources
def test_deleting_a_guard_resets_its_options_but_live_sources_stay_live(ns, guarding, others):
    shop = start_with_live_dashboards(ns, others)
    starts = starts_of(shop)

    delete_guard(shop)
    starts_stay(starts, seconds=2)
    wait_until_at_rest(shop)
    spec = shop.guard()["spec"]
    assert spec["sources"] == LIVE["sources"]
    assert spec.get("rollout", {}).get("soakSeconds") != 2


def test_a_trial_whose_guard_is_deleted_stays_the_only_one_and_can_be_taken_back(ns, guarding):
    a, b = workloads = start_guarded(ns, names="ab", guard=soak(LONG))
    ns.secret("db", PASSWORD="two")
    a.wait_for_values(PASSWORD="two")
    b.wait_for("Waiting")

    delete_guard(a)
    starts_stay({a: ["one", "two"], b: ["one"]}, seconds=2)
    ns.steer(revoked="two")
    wait_until_taken_back(a, b, PASSWORD="one")
    assert starts_on("two", workloads) == {"a": 1}
