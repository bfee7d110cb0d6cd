"""Watches that lag, close, go silent, expire, or are never opened."""

import asyncio
import json

import pytest
from aiohttp import web

from tests.faults.proxy import HangUp, forever, refusal
from tests.faults.stories import CREATION, HELD, REPLACEMENT, ROLLBACK, ROLLOUT, STAGED
from tests.support import eventually

WATCHED = {"foos", "deployments", "services", "ingresses", "secrets", "configmaps", "pods"}


def watched(proxy):
    return {call.resource for call in proxy.watches()}


def begin(trial, story):
    trial.begin(story)
    eventually(lambda: watched(trial.proxy), equals=WATCHED)


@pytest.mark.parametrize("story", [STAGED, HELD], ids=lambda story: story.name)
@pytest.mark.parametrize("resource", ["foos", "deployments", "pods", "secrets"])
def test_one_watch_lags_behind_the_others(trial, story, resource):
    begin(trial, story)
    trial.proxy.lag_watches(3, resource)
    with trial.staying_ready():
        trial.act()
        trial.check_end()


@pytest.mark.parametrize("story", [CREATION, HELD], ids=lambda story: story.name)
def test_watches_keep_closing(trial, story):
    begin(trial, story)
    closed = []

    async def close_soon(call, forward):
        try:
            return await asyncio.wait_for(forward(), 0.5 if call.is_watch else None)
        except TimeoutError:
            closed.append(call.resource)
            raise HangUp from None

    trial.proxy.fault = close_soon
    trial.proxy.close_watches()
    trial.act()
    story.wait_for_end(trial.ns)
    eventually(lambda: set(closed), equals=WATCHED)
    trial.proxy.fault = None
    trial.check_end()


def test_watches_end_in_the_middle_of_a_line(trial):
    begin(trial, ROLLBACK)
    cut = trial.proxy.watches()
    for call in cut:
        call.cut_in_next_line = True
    trial.act()
    trial.check_end()
    assert not {call for call in cut if call.resource == "secrets"} & {*trial.proxy.watches()}


@pytest.mark.lengthy
@pytest.mark.parametrize("resources", [WATCHED, {"deployments"}], ids=["all", "deployments"])
def test_watches_go_silent(trial, resources):
    begin(trial, HELD)
    silenced = {call for call in trial.proxy.watches() if call.resource in resources}
    for call in silenced:
        call.silent = True
    trial.act()
    trial.check_end()
    eventually(lambda: silenced & {*trial.proxy.watches()}, equals=set())


@pytest.mark.lengthy
def test_the_network_drops_everything(trial):
    begin(trial, ROLLBACK)
    trial.proxy.fault = lambda *_: forever()
    for call in trial.proxy.watches():
        call.silent = True
    trial.act()
    trial.expect_unready("unreachable", seconds=15)
    trial.proxy.fault = None
    trial.check_end()


@pytest.mark.parametrize("late", ["none", "foos", "deployments"], ids="late-list-{}".format)
def test_410_after_objects_were_deleted_and_recreated(trial, ns, late):
    begin(trial, REPLACEMENT)
    proxy = trial.proxy

    async def no_watches(call, forward):
        return refusal(503) if call.is_watch else await forward()

    proxy.fault = no_watches
    proxy.close_watches()
    trial.expect_unready("cannot watch", seconds=0)
    eventually(lambda: watched(proxy), equals=set())
    trial.act()
    expired, since = set(), len(proxy.calls)

    async def expire(call, forward):
        if call.is_watch and call.resource not in expired:
            expired.add(call.resource)  # A young API server still has all its history.
            status = {"kind": "Status", "code": 410, "reason": "Expired", "message": "too old"}
            return web.Response(text=json.dumps({"type": "ERROR", "object": status}) + "\n")
        if call.resource == late and "limit" in call.url.query:
            await asyncio.sleep(3)
        return await forward()

    proxy.fault = expire
    trial.check_end()
    assert {call.resource for call in proxy.calls[since:] if "limit" in call.url.query} == WATCHED
    assert trial.operator.metric("foo_operator_foos") == 2
    assert trial.operator.metric("foo_operator_pods") == 4
    assert f"Foo {ns.name}/gone deleted" in trial.operator.log()


def test_a_list_expires_between_its_pages(trial, ns):
    for number in range(40):
        ns.secret(f"a-filler-{number}", KEY="value")
    begin(trial, ROLLOUT)
    trial.operator.stop()
    expired = []

    async def expire_once(call, forward):
        if "continue" in call.url.query and not expired:
            expired.append(call)
            return refusal(410)
        return await forward()

    trial.proxy.fault = expire_once
    trial.act()
    trial.operator.start(wait=False)
    trial.check_end()
    assert expired


@pytest.mark.parametrize("gap", ["/apis", "/apis/apps/v1"])
def test_discovery_is_incomplete_for_a_moment(trial, gap):
    """As from an API server that has just started, or just been given the CRD."""
    begin(trial, ROLLOUT)
    trial.operator.stop()
    gaps = []

    async def leave_out(call, forward):
        reply = await forward()
        if call.url.path != gap or gaps:
            return reply
        gaps.append(call)
        if gap != "/apis":
            return refusal(404)
        listing = json.loads(reply.body)
        groups = [group for group in listing["groups"] if "samplecontroller" not in group["name"]]
        return web.json_response(listing | {"groups": groups})

    trial.proxy.fault = leave_out
    trial.act()
    trial.operator.start(wait=False)
    trial.check_end()
    assert gaps
