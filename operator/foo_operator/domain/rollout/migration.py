"""Brings the state of an earlier release up to today's format. No pod's stamp changes by it.

In format 1 a revision had a snapshot of every source, named after that revision, and a failure was
a mark on the revision. It knew a template by the exact digest alone, so the other two can be filled
in only while the template is still that one. That is why the migrated state is written at once, and
not with the next change.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from foo_operator.domain.config.content import parse_keys, shortened
from foo_operator.domain.config.references import Source, Use
from foo_operator.domain.config.snapshots import Snapshot, snapshot_id
from foo_operator.domain.config.template import Fingerprint
from foo_operator.domain.rollout.slots import first_slot, view_of
from foo_operator.domain.rollout.state import (
    FORMAT,
    Binding,
    Outcome,
    Rejection,
    Revision,
    State,
    promote_token,
)


def migrate(
    state: State,
    template: Fingerprint,
    uses: Sequence[Use],
    snapshots: Collection[Snapshot],
    name_snapshot: Callable[[Source, int], str],
) -> State:
    if state.format == 1:
        state = _from_format_1(state, template, uses, snapshots, name_snapshot)
    # Also later on: an edit that was waiting at the upgrade may since have been taken back.
    known_in_part = Fingerprint(*[template.exact] * 3)
    if state.template == known_in_part:
        state = replace(state, template=template)
    if state.good_template == known_in_part:
        state = replace(state, good_template=template)
    return state


def _from_format_1(
    state: State,
    template: Fingerprint,
    uses: Sequence[Use],
    snapshots: Collection[Snapshot],
    name_snapshot: Callable[[Source, int], str],
) -> State:
    unedited = state.template.exact == template.exact
    by_slot = {first_slot(use.source): use for use in uses}
    views = {slot: view_of(use) for slot, use in by_slot.items()}

    def with_snapshots(revision: Revision) -> Revision:
        number = revision.number
        found = {first_slot(each.source): each.id for each in snapshots if each.revision == number}
        if unedited:  # By name too, since the cache may be behind.
            for slot, use in by_slot.items():
                found[slot] = snapshot_id(use.source.kind, name_snapshot(use.source, number))
        return replace(revision, snapshots=found, changed_keys=shortened(revision.changed_keys))

    migrated = replace(state, history=tuple(map(with_snapshots, state.history)))
    running = migrated.revision(state.current).snapshots
    rejected = state.revision(state.rejected)
    return replace(
        migrated,
        format=FORMAT,
        bindings=tuple(
            Binding(slot, slot, by_slot[slot].place if slot in by_slot else "", views.get(slot, ""))
            for slot in (by_slot if unedited else sorted(running))
        ),
        rejections=tuple(
            Rejection(slot, snapshot, views.get(slot, ""), revision.number)
            for revision in state.history
            if revision.blamed
            for slot in map(first_slot, parse_keys(revision.changed_keys))
            if (snapshot := migrated.revision(revision.number).snapshots.get(slot))
        ),
        proven=bool(state.revision(state.last_good).changed_keys),
        out_of_turn=not state.has_good_template,
        returned=rejected.time if rejected.outcome is Outcome.ROLLED_BACK else 0,
        promote=promote_token(state.promote),
    )
