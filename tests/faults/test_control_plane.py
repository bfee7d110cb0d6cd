"""An API server that goes away, and a CRD that is not there."""

import pytest

from tests.faults.stories import CREATION, HELD, ROLLOUT
from tests.support import eventually

pytestmark = [pytest.mark.lengthy, pytest.mark.usefixtures("private_cluster")]

CRD = "foos.samplecontroller.k8s.io"

starts_api_server = pytest.mark.allow_denied  # It answers 403 until it has read its roles.


def bring_back(cluster):
    cluster.start_apiserver()
    # Kubernetes' own controllers would back off for a minute or more.
    cluster.controller_manager.kill()
    cluster.controller_manager.spawn()


@starts_api_server
def test_the_api_server_restarts_in_mid_rollout(trial, ns, private_cluster):
    trial.begin(ROLLOUT)
    ns.steer(hold="*")
    trial.act()
    eventually(lambda: len(ns.pods("shop")), equals=3)
    private_cluster.compact()
    private_cluster.stop_apiserver()
    trial.expect_unready("unreachable")
    bring_back(private_cluster)
    ns.steer(hold=None)
    trial.check_end()


@starts_api_server
def test_the_api_server_is_away_for_minutes(make_trial, private_cluster):
    trial = make_trial("--leader-elect")
    trial.begin(HELD)
    private_cluster.stop_apiserver()
    lines = len(trial.operator.log().splitlines())
    trial.expect_unready("unreachable", seconds=130)
    assert trial.operator.metric("leader_election_master_status") == 0
    assert len(trial.operator.log().splitlines()) < lines + 30, "the outage floods the log"
    bring_back(private_cluster)
    trial.act()
    trial.check_end()


@starts_api_server
def test_the_operator_starts_before_the_api_server(trial, private_cluster):
    trial.begin(ROLLOUT)
    trial.operator.stop()
    trial.act()
    private_cluster.stop_apiserver()
    trial.operator.start(wait=False)
    trial.expect_unready("unreachable")
    bring_back(private_cluster)
    trial.check_end()


@pytest.mark.parametrize("running", [True, False], ids=["removed-under-it", "missing-at-start"])
def test_the_crd_is_installed_late(trial, private_cluster, running):
    trial.begin(CREATION)
    if not running:
        trial.operator.stop()
    private_cluster.api.delete("customresourcedefinition", CRD)
    eventually(lambda: private_cluster.api.find("customresourcedefinition", CRD) is None)
    if not running:
        trial.operator.start(wait=False)
    trial.expect_unready(f"the CRD {CRD} is missing", seconds=4)
    private_cluster.install()
    trial.act()
    trial.check_end()
