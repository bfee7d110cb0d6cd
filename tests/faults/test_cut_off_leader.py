"""Replicas that lose their way to the Lease."""

import asyncio
import itertools
from datetime import UTC, datetime

import pytest

from foo_operator.kube.client import Client
from foo_operator.kube.credentials import Credentials
from foo_operator.kube.resources import CONFIG_MAPS
from foo_operator.runtime.leader import NotLeaderError
from tests.faults.proxy import HangUp, forever, refusal
from tests.faults.stories import HELD, ROLLBACK, ROLLOUT
from tests.support import eventually
from tests.support.election import Contest, claims, leads, lease_requests, work


@pytest.fixture
def contest(ns, make_operator):
    return Contest(ns, make_operator)


def on_leases(fault):
    return lambda call, forward: fault(call, forward) if call.resource == "leases" else forward()


def test_a_cut_off_leader_writes_nothing_when_it_returns(ns, contest, make_trial, proxy):
    trial = make_trial("--leader-elect", "--leader-election-id", ns.name)
    trial.begin(ROLLBACK)
    leader, standby = trial.operator, contest.replica()

    async def hold(_, forward):  # Its open watches go on, so it has work to do.
        while proxy.fault:
            await asyncio.sleep(0.05)
        return await forward()

    proxy.fault = hold
    since = len(proxy.writes())
    trial.act()
    eventually(lambda: proxy.writes()[since:])
    trial.expect_unready("unreachable", seconds=0)
    ROLLBACK.wait_for_end(ns)
    healed = datetime.now(UTC)
    proxy.fault = None

    trial.check_end()
    eventually(lambda: sum(r.time > healed for r in lease_requests(leader, "get")) >= 2)
    assert [write for write in leader.writes() if write.time > healed] == []
    assert (leads(leader), leads(standby)) == (False, True)


@pytest.mark.lengthy
def test_a_leader_stops_writing_before_its_lease_can_expire(ns, contest, proxy):
    leader, standby = contest.leader_and_standby(server=proxy.url)
    ns.foo("shop", replicas=0)
    ns.wait_for("shop")
    proxy.fault = on_leases(lambda *_: forever())
    cut, edits = datetime.now(UTC), itertools.count()

    def edit_until_the_standby_works():
        ns.edit("shop", rollout={"progressDeadlineSeconds": 700 + next(edits)})
        return work(standby)

    eventually(edit_until_the_standby_works)
    last = work(leader)[-1].time
    assert last > cut
    assert (last - claims(leader)[-1].time).total_seconds() < contest.lease()[
        "leaseDurationSeconds"
    ]
    assert last < claims(standby)[0].time


@pytest.mark.lengthy
def test_a_standby_that_was_away_does_not_seize_a_deleted_lease(contest, proxy):
    leader = contest.replica()
    eventually(lambda: leads(leader))
    standby = contest.replica(server=proxy.url)
    eventually(lambda: lease_requests(standby, "get"))

    async def refuse(*_):
        return refusal(503)

    proxy.fault = on_leases(refuse)
    renewals = len(claims(leader))
    eventually(lambda: len(claims(leader)) > renewals + 9)  # Longer than the Lease lasts.
    leader.kill()  # For all that the standby knows, it still writes.
    contest.delete_lease()
    proxy.fault = None

    won = eventually(lambda: claims(standby))[0].time
    assert (won - claims(leader)[-1].time).total_seconds() >= 15


@pytest.mark.parametrize("story", [ROLLOUT, HELD], ids=lambda story: story.name)
@pytest.mark.parametrize(
    "blind_to", [("foos", "deployments"), ("secrets", "configmaps")], ids="+".join
)
def test_a_standby_with_stale_caches_takes_over(ns, contest, make_trial, proxy, story, blind_to):
    leader = contest.replica()
    eventually(lambda: leads(leader))
    trial = make_trial("--leader-elect", "--leader-election-id", ns.name)
    trial.begin(story)
    trial.operator.restart()  # Its first list now finds Foos, so it keeps their sources' content.
    proxy.lag_watches(3600, *blind_to)
    trial.act()
    story.wait_for_end(ns)

    leader.stop()
    eventually(lambda: trial.operator.metric("controller_runtime_reconcile_total"))
    eventually(lambda: len(claims(trial.operator)) >= 3)  # It has had time to act on them.
    proxy.fault = None
    proxy.close_watches()
    trial.check_end()


def test_a_cut_off_leader_with_a_write_under_way_exits_cleanly(ns, contest, proxy):
    leader = contest.replica(server=proxy.url)
    eventually(lambda: leads(leader))
    proxy.fault = lambda *_: forever()
    ns.foo("shop")
    eventually(proxy.writes)
    assert leader.stop() == 0
    assert "Could not release the Lease" in leader.log()


def test_a_lease_that_was_won_unawares_is_released(contest, proxy):
    async def lose_reply(call, forward):
        if call.method == "POST":
            proxy.fault = None
            await forward()
            await forever()
        return await forward()

    proxy.fault = on_leases(lose_reply)
    replica = contest.replica(server=proxy.url)
    eventually(lambda: contest.lease()["holderIdentity"])
    assert replica.stop() == 0
    assert not contest.lease().get("holderIdentity")


def test_a_lease_that_cannot_be_used_shows_in_readyz(ns, make_trial, proxy):
    async def hang_up(*_):
        raise HangUp

    proxy.fault = on_leases(hang_up)
    trial = make_trial("--leader-elect", "--leader-election-id", ns.name)
    trial.operator.start(wait=False)
    trial.expect_unready(f"Lease foo-system/{ns.name}")
    proxy.fault = None
    trial.begin(ROLLBACK)
    trial.act()
    trial.check_end()


def test_a_write_that_waited_for_its_connection_is_checked_again(ns, cluster, proxy):
    kubeconfig = cluster.write_kubeconfig(cluster.token(), server=proxy.url)

    def fence():
        if not proxy.stalls_handshakes:
            raise NotLeaderError

    async def write_across_the_end_of_a_term():
        credentials = await Credentials.load(str(kubeconfig))
        async with Client(credentials, "test", before_write=fence) as client:
            body = {"metadata": {"name": "late"}}
            writing = asyncio.create_task(client.create(CONFIG_MAPS, ns.name, body))
            await asyncio.to_thread(eventually, lambda: proxy.connections)
            proxy.stalls_handshakes = False
            await writing

    proxy.stalls_handshakes = True
    with pytest.raises(NotLeaderError):
        asyncio.run(write_across_the_end_of_a_term())
    assert proxy.calls == []
