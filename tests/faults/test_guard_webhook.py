"""The webhook fails. Deploys and pod starts go on, and a bad change still reaches one workload."""

import pytest

from tests.faults.guard_stories import HELD, is_protected, run_guarded, team
from tests.faults.proxy import forever
from tests.faults.stories import PATIENCE_SECONDS, SOAK_SECONDS
from tests.faults.webhook_faults import slow, unreachable, wrong_certificate
from tests.support import eventually
from tests.support.guards import deploy, soak, sources_of, wait_until_guarded, wait_until_taken_back
from tests.support.trials import NEW_IMAGE, takers

FAULTS = [unreachable, slow, wrong_certificate]


@pytest.mark.lengthy
@pytest.mark.parametrize("fault", FAULTS)
def test_deploys_and_pod_starts_work_and_are_protected_afterwards(ns, lone, fault):
    run_guarded(ns)
    first, second = team(ns)

    with fault(lone):
        assert second.replace_pod() == {"PASSWORD": "one"}
        eventually(second.is_bypassed)
        assert lone.operator.metric("foo_operator_pods_bypassed") == 1

        first.set_image(NEW_IMAGE)
        third = deploy(ns, "third", "db", guard=soak(SOAK_SECONDS))
        for workload in (first, third):
            assert sources_of(workload.wait_for_values(PASSWORD="one")[0]) == ["db"]
        assert first.images() == {NEW_IMAGE}

    # Only a trial gets fresh pods by itself. For others, the condition suggests this.
    third.wait_for_new_stamp(None)
    ns.kubectl("rollout", "restart", "deployment/first", "statefulset/second", "deployment/third")
    eventually(lambda: all(map(is_protected, (first, second, third))), timeout=PATIENCE_SECONDS)
    wait_until_guarded(first, second, third)
    eventually(lambda: not lone.operator.metric("foo_operator_pods_bypassed"))

    ns.secret("db", PASSWORD="wrong")
    wait_until_taken_back(first, second, third, PASSWORD="one")
    assert takers(ns, PASSWORD="wrong") == ["first"]


@pytest.mark.lengthy
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_change_meanwhile_stays_in_one_workload_and_is_judged_afterwards(ns, lone, fault):
    HELD.begin(lone)
    first, second = team(ns)

    with fault(lone):
        HELD.act(ns)
        eventually(lambda: "wrong" in first.starts())
        eventually(first.is_bypassed)
        second.wait_for("Waiting")
        assert first.serving() == second.serving() == ["one"]
        assert "rejected" not in first.config()

    HELD.check_end(lone, exact_starts=False)
    assert first.starts().count("one") == 1, "the serving pod was never replaced"


def test_a_review_that_waits_for_the_api_server_lets_the_deploy_and_its_pod_pass(ns, lone):
    run_guarded(ns)
    first, _ = team(ns)

    async def hang_reads_of_the_source(call, forward):
        return await (forever() if call.url.name == "db" else forward())

    lone.proxy.fault = hang_reads_of_the_source
    reply = ns.kubectl("set", "image", "deployment/first", f"app={NEW_IMAGE}")
    assert "did not finish within" in reply.stderr
    first.wait_for_values(PASSWORD="one")
    assert first.images() == {NEW_IMAGE}
    assert is_protected(first), "the review of a pod reads no source"
