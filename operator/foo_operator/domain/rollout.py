"""One Foo's next step. The numbers are those of the rules in docs/rollouts.md."""

from dataclasses import dataclass, replace
from enum import Flag, auto

from foo_operator.domain import messages
from foo_operator.domain.reasons import Finding
from foo_operator.domain.record import Phase, Record
from foo_operator.domain.situation import Situation
from foo_operator.domain.staging import Turn
from foo_operator.domain.transitions import (
    FLAP_WINDOW_SECONDS,
    begin,
    fail,
    recent_starts,
    succeed,
    switch,
)

RESCUE_INTERVAL_SECONDS = 300


class Confirm(Flag):
    """What must be read live before acting, because a stale copy of it would do harm."""

    NOTHING = 0
    FOO = auto()
    SOURCES = auto()
    SNAPSHOTS = auto()
    PODS = auto()


@dataclass(frozen=True, slots=True)
class Step:
    record: Record
    obstacle: Finding | None = None
    """Why the present content is not being applied."""
    confirm: Confirm = Confirm.NOTHING
    wake_at: float | None = None


def next_step(at: Situation, turn: Turn, quiet_at: float) -> Step:
    foo, revisions = at.foo, at.revisions
    record = at.record or Record()
    promoted = foo.promote not in (None, record.promote)
    record = replace(record, promote=foo.promote or record.promote)
    edited = record.template != at.template

    if foo.pin:  # 9
        return _hold_pin(at, record)

    if failure := _failure(at, record):  # 3, 4
        return Step(fail(at, record, failure), confirm=Confirm.PODS | Confirm.FOO)
    if revisions.missing or not edited:
        record = _soak(at, record)

    if revisions.missing:  # 1
        return Step(record, messages.config_missing(revisions.missing))

    present = revisions.number_for_present(record)
    if edited:  # 7
        return Step(begin(at, record, present), confirm=Confirm.SOURCES)
    if not revisions.is_usable(record.current):
        return Step(begin(at, record, present), confirm=Confirm.SNAPSHOTS | Confirm.FOO)
    if promoted:  # 5
        untried = present != record.current or record.phase is Phase.HALTED
        return Step(begin(at, record, present) if untried else record, confirm=Confirm.SOURCES)
    if present == record.current:
        return Step(record)
    return _change_content(at, record, present, turn, quiet_at)


def _change_content(
    at: Situation, record: Record, present: int, turn: Turn, quiet_at: float
) -> Step:
    foo, settings = at.foo, at.settings
    changed = at.revisions.changes_since(record.current)
    entry = record.entry(present)
    returning = record.is_last_good(present, at.template)  # 2
    rescue = record.phase is Phase.SETTLED and at.health.down and not settings.paused  # 6
    rescue_at = entry.time + RESCUE_INTERVAL_SECONDS if entry.rescue and entry.failure else 0
    unhindered = returning or record.template_is_new or (rescue and at.now >= rescue_at)

    if not unhindered:
        if entry.failure:  # 5
            rejection = messages.rolled_back(foo, entry, record)
            if record.phase is Phase.HALTED:
                rejection = messages.rollout_failed(foo, entry.failure, entry)
            return Step(record, rejection, wake_at=rescue_at if rescue else None)
        if turn.held_by:  # 11
            return Step(record, messages.held_back(foo, *turn.held_by))
        if settings.paused:
            return Step(record, messages.waiting(foo, changed, "the setting paused to be lifted"))
    starts = recent_starts(at, record)
    if not returning and len(starts) >= settings.flap_limit:  # 8
        until = starts[-settings.flap_limit] + FLAP_WINDOW_SECONDS
        return Step(record, messages.throttled(foo, changed, len(starts), until), wake_at=until)
    if not unhindered and turn.awaits:  # 10
        return Step(record, messages.waiting(foo, changed, turn.awaits))
    if at.now < quiet_at:  # 2
        return Step(record, messages.settling(changed), wake_at=quiet_at)
    confirm = Confirm.PODS if rescue else Confirm.NOTHING
    if not all(at.revisions.is_usable(known.revision) for known in record.history):
        confirm |= Confirm.SNAPSHOTS  # One that the cache lacks may show this content as rejected.
    return Step(begin(at, record, present, rescue=rescue), confirm=confirm)


def _soak(at: Situation, record: Record) -> Record:
    health = at.health
    if record.phase is Phase.SETTLED or not health.observed:
        return record
    if health.rolled_out:
        record = replace(record, template_is_new=False)
    if not (health.rolled_out and health.has_pods):
        # An attempt soaks on while it is resized. What has failed must stay up without a break.
        soaks_on = record.phase is Phase.TRYING and health.has_pods
        return record if soaks_on else replace(record, soaking_since=0)
    # A restart starts the soak over: with the kubelet's backoff, a third may take longer than it.
    record = replace(record, soaking_since=max(record.soaking_since or at.now, health.recovered_at))
    soaked = at.now >= record.soaking_since + at.foo.spec.rollout.soak_seconds
    return succeed(at, record) if soaked or not _needs_soak(record) else record


def _failure(at: Situation, record: Record) -> str | None:
    passed = at.health.rolled_out and not _needs_soak(record)
    return at.health.failure if record.phase is Phase.TRYING and not passed else None


def _needs_soak(record: Record) -> bool:
    return record.template == record.good_template


def _hold_pin(at: Situation, record: Record) -> Step:
    """No verdict is given under a pin: whoever set it has overruled them."""
    foo, revisions = at.foo, at.revisions
    pin = foo.pinned_revision
    if not revisions.is_usable(pin):
        usable = sorted(filter(revisions.is_usable, revisions.kept))
        return Step(record, messages.pin_missing(foo, usable))
    edited = record.template != at.template
    if (edited or pin != record.current) and not (edited and revisions.missing):
        record = switch(at, record, pin)
    elif at.health.rolled_out:
        record = replace(record, template_is_new=False)
    if revisions.missing:
        return Step(record, messages.config_missing(revisions.missing))
    changed = revisions.changes_since(pin)
    return Step(record, messages.pinned(foo, changed) if changed else None)
