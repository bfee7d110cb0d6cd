"""A rejected value stays suspect, whatever else changes around it."""

import pytest

from tests.support import consistently, eventually
from tests.support.guards import soak, wait_until_guarded, wait_until_taken_back
from tests.support.shared_secret import reject, start_guarded, starts_on
from tests.support.source_changes import stages
from tests.support.trials import NEW_IMAGE, takers

pytestmark = pytest.mark.slow


def release(ns, workloads, **data):
    """As Helm does it: the Secret first, and then the new image."""
    ns.secret("db", **data)
    for workload in workloads:
        workload.set_image(NEW_IMAGE)


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_a_release_that_still_holds_the_rejected_value_runs_on_the_good_one(ns, guarding, kind):
    ns.settings(settleSeconds=2)
    workloads = start_guarded(ns, kind=kind)
    reject(ns, workloads)
    before = [len(each.starts()) for each in workloads]

    release(ns, workloads, PASSWORD="wrong", USER="shop")
    first_of_the_release = eventually(
        lambda: [each.starts()[count] for each, count in zip(workloads, before, strict=True)]
    )
    assert first_of_the_release == ["one"] * 3

    eventually(lambda: takers(ns, USER="shop"), "the new content is tried after the image")
    eventually(lambda: stages(ns), equals={"RolledBack": 1, "Held": 2})
    for workload in workloads:
        workload.wait_for_values(PASSWORD="one")
        assert workload.images() == {NEW_IMAGE}
    consistently(lambda: len(takers(ns, USER="shop")), equals=1)


def test_a_suspect_value_spreads_once_it_is_proven(ns, guarding):
    ns.settings(settleSeconds=2)
    workloads = start_guarded(ns, guard=soak(1))
    reject(ns, workloads)

    ns.steer(allowed="wrong")  # The database has learnt the password meanwhile.
    release(ns, workloads, PASSWORD="wrong", USER="shop")
    for workload in workloads:
        workload.wait_for_values(PASSWORD="wrong", USER="shop")
    wait_until_guarded(*workloads)
    assert [each.starts()[-2:] for each in workloads] == [["one", "wrong"]] * 3


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_rollout_undo_brings_no_rejected_content_back(ns, guarding, kind):
    a, _ = workloads = start_guarded(ns, names="ab", kind=kind)
    reject(ns, workloads)
    tried, good = starts_on("wrong", workloads), a.stamp()

    assert "rolled back" in ns.kubectl("rollout", "undo", f"{kind}/a").stdout
    assert a.stamp() == good
    wait_until_taken_back(*workloads, PASSWORD="one")
    consistently(lambda: starts_on("wrong", workloads), equals=tried)


def test_sources_that_failed_together_are_tried_again_together(ns, guarding):
    ns.settings(settleSeconds=2)
    ns.config_map("site", COLOUR="red")
    workloads = start_guarded(ns, "configmap/site", names="ab", guard=soak(1))
    ns.config_map("site", COLOUR="blue")
    reject(ns, workloads)
    assert takers(ns, PASSWORD="wrong", COLOUR="blue") == ["a"]

    ns.secret("db", PASSWORD="two")
    for workload in workloads:
        workload.wait_for_values(PASSWORD="two", COLOUR="blue")
    wait_until_guarded(*workloads)
    assert takers(ns, PASSWORD="two", COLOUR="red") == []
