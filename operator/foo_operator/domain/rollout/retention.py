"""What is kept, so that neither the state nor the snapshots grow however long a fault lasts.

A revision is *needed* while it plays a role: current, last good, rejected, pinned or stopped. The
others are *spare*. The last `revisionHistoryLimit` of those stay, as far as the state has room and
no quota is short. A rejection outlives its revision for as long as the source holds that content,
and it keeps that one snapshot alone. A snapshot goes once neither the state nor a pod names it.
"""

from dataclasses import replace

from foo_operator.domain.config.snapshots import Snapshot
from foo_operator.domain.encoding import pack
from foo_operator.domain.rollout.gates import Turn
from foo_operator.domain.rollout.revisions import unrecorded_snapshots
from foo_operator.domain.rollout.state import Rejection, Revision, State
from foo_operator.domain.rollout.stored import dump_state
from foo_operator.domain.rollout.workload import Workload

MOST_SOURCES = 1000
"""With this many, what is needed still fits into the 256 KiB that annotations may have."""
ROOM_BYTES = 48 * 1024
"""Past this size, the state has no room for spare revisions."""


def trim(workload: Workload, state: State, short_of: frozenset[str]) -> State:
    roles = (state.current, state.last_good, state.rejected, state.stopped, state.gave_way)
    needed = {*roles, workload.controls.pinned_revision}
    spare = [revision for revision in state.history if revision.number not in needed]
    if not spare:
        return _forget(workload, state, [])
    # Those that pods still run do not count toward the limit.
    unused = [revision for revision in spare if revision.number not in workload.pod_revisions]
    forgotten = unused[: max(len(unused) - workload.policy.history_limit, 0)]
    if short_of:
        shared = {each for number in needed for each in state.revision(number).snapshots.values()}
        forgotten += [each for each in unused if _takes_room(workload, each, shared, short_of)]
    state = _forget(workload, state, forgotten)
    while spare and len(pack(dump_state(state))) > ROOM_BYTES:
        state = _forget(workload, state, [spare.pop(0)])
    return state


def surplus(workload: Workload, state: State, turn: Turn) -> tuple[Snapshot, ...]:
    # A copy that was made just before a restart or a refusal is about to be used.
    awaited = {
        present.use.source: present.visible
        for slot, present in workload.sources.items()
        if not workload.usable_snapshot(state.current, slot) or slot in workload.pending
        if present.use.source not in turn.holds
    }
    return tuple(
        snapshot
        for snapshot in unrecorded_snapshots(workload, state)
        if snapshot.reference not in workload.in_use
        and awaited.get(snapshot.source) != snapshot.content
    )


def _takes_room(
    workload: Workload, revision: Revision, shared: set[str], kinds: frozenset[str]
) -> bool:
    own = (
        workload.snapshots.get(each) for each in revision.snapshots.values() if each not in shared
    )
    return any(snapshot and snapshot.source.kind in kinds for snapshot in own)


def _forget(workload: Workload, state: State, revisions: list[Revision]) -> State:
    gone = {revision.number for revision in revisions}
    history = tuple(each for each in state.history if each.number not in gone)
    kept = {revision.number for revision in history}
    standing = _standing_rejections(workload, state)
    rejections = tuple(r for r in state.rejections if r.revision in kept or r in standing)
    unchanged = not gone and len(rejections) == len(state.rejections)
    return state if unchanged else replace(state, history=history, rejections=rejections)


def _standing_rejections(workload: Workload, state: State) -> set[Rejection]:
    """At most one for each source."""
    standing = {}
    for each in state.rejections:
        present, snapshot = workload.sources.get(each.slot), workload.snapshots.get(each.snapshot)
        # A missing source may come back as it was. A renamed one lives on for those that lag.
        if present and snapshot and (workload.missing or snapshot.source != present.use.source):
            standing[each.slot] = each
    return {*(standing | dict(workload.rejected_here)).values()}
