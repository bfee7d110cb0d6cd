"""The leader is killed while it moves guarded workloads."""

import itertools
import signal

import pytest

from tests.faults.guard_stories import HELD, STORIES, team
from tests.faults.killer import Killer
from tests.faults.proxy import HangUp
from tests.support import eventually, uids
from tests.support.guards import sources_of


@pytest.mark.lengthy
@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.name)
def test_no_leader_lives_to_make_a_second_write(paired, story):
    story.begin(paired)
    paired.proxy.fault = killer = Killer(paired.operator, lambda *_: True)
    story.act(paired.ns)
    story.check_end(paired)

    written = [call.resource for call in killer.last_writes]
    print(f"killed after each of {written}")
    assert {"secrets", "configguards", "deployments"} <= set(written)


@pytest.mark.parametrize("move", [1, 2], ids=["trial", "rollback"])
def test_killed_between_the_state_and_the_marks(paired, move):
    """The successor must finish the move, and not take the old marks for a `rollout undo`."""
    first, _ = team(paired.ns)
    moves = itertools.count(1)

    async def kill_before_the_marks(call, forward):
        if call.is_write and call.resource == "deployments" and next(moves) == move:
            paired.operator.kill()
            raise HangUp
        return await forward()

    HELD.begin(paired)
    good = first.stamp()
    paired.proxy.fault = kill_before_the_marks
    HELD.act(paired.ns)
    eventually(lambda: not paired.operator.running)
    assert (first.config()["current"] == 1) != (first.stamp() == good), "they should disagree"

    paired.operator.start()
    HELD.check_end(paired)


@pytest.mark.lengthy
@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.name)
def test_the_only_replica_is_killed_as_the_new_pod_starts(lone, story):
    """That pod bypasses the webhook and proves nothing, so the trial needs a fresh one."""
    first, second = team(lone.ns)

    async def kill_as_the_marks_land(call, forward):
        if not (call.is_write and call.resource == "deployments"):
            return await forward()
        lone.proxy.fault = None
        lone.operator.send_signal(signal.SIGSTOP)  # Or it might yet admit the pod.
        try:
            return await forward()
        finally:
            lone.operator.kill()

    story.begin(lone)
    before = uids(first.pods())
    lone.proxy.fault = kill_as_the_marks_land
    story.act(lone.ns)
    [bypassed] = eventually(lambda: [pod for pod in first.pods() if uids([pod]) - before])
    assert sources_of(bypassed) == ["db"]

    lone.operator.start()
    story.check_end(lone, exact_starts=False)
    assert second.starts() == story.ends["second"].starts
