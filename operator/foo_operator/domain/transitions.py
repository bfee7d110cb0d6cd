"""The ways in which a record can change. `rollout` chooses among them."""

from dataclasses import replace

from foo_operator.domain.record import Entry, Outcome, Phase, Record
from foo_operator.domain.revisions import list_keys
from foo_operator.domain.situation import Situation

FLAP_WINDOW_SECONDS = 600


def begin(at: Situation, record: Record, revision: int, *, rescue: bool = False) -> Record:
    """Starts to try the present content, as `revision`, under the present template."""
    if record.is_last_good(revision, at.template):
        return switch(at, record, revision)
    if record.phase is Phase.TRYING and revision != record.current and _is_up(at):
        record = succeed(at, record)  # What newer content replaces needs no soak.
    entry = record.entry(revision)
    again = revision == record.current and record.phase is Phase.HALTED
    retry = entry.retries + 1 if entry.failure or again else entry.retries
    entry = replace(entry, retries=retry)
    if revision != record.last_good:
        baseline = record.last_good or record.current
        changed = list_keys(at.revisions.changes_since(baseline)) if baseline else ()
        entry = _dated(at, entry, Outcome.PROGRESSING)
        entry = replace(entry, changed_keys=changed, rescue=rescue)
    starts = record.starts
    if at.template == record.template:
        starts = (*recent_starts(at, record), at.now)
    return replace(switch(at, record, revision).with_entry(entry), retry=retry, starts=starts)


def switch(at: Situation, record: Record, revision: int) -> Record:
    """Points the Deployment at a revision, and gives up the attempt under way."""
    left = record.entry(record.current)
    if left.outcome is Outcome.PROGRESSING and revision != record.current:
        record = record.with_entry(_dated(at, left, Outcome.SUPERSEDED))
    # Back at what was last good, the pod template must be the same to the byte: then the old
    # ReplicaSet is reused and its pods stay.
    home = record.is_last_good(revision, at.template)
    return replace(
        record,
        current=revision,
        template=at.template,
        retry=record.good_retry if home else record.entry(revision).retries,
        phase=Phase.SETTLED if home else Phase.TRYING,
        template_is_new=not home and (record.template_is_new or at.template != record.template),
        started=at.now,
        soaking_since=0,
        latest=max(record.latest, revision),
    )


def succeed(at: Situation, record: Record) -> Record:
    if record.current != record.last_good:
        entry = _dated(at, record.entry(record.current), Outcome.GOOD)
        record = record.with_entry(replace(entry, failure=None, blamed=False, rescue=False))
    return replace(
        record,
        phase=Phase.SETTLED,
        template_is_new=False,
        soaking_since=0,
        last_good=record.current,
        good_template=record.template,
        good_retry=record.retry,
        rejected=0 if record.rejected == record.current else record.rejected,
    )


def fail(at: Situation, record: Record, cause: str) -> Record:
    halted = replace(record, phase=Phase.HALTED, soaking_since=0)
    if record.current == record.last_good:  # Only the template is new.
        return halted
    blamed = record.template == record.good_template
    returns = (
        blamed
        and at.template == record.template
        and not at.foo.spec.rollout.halts
        and at.revisions.is_usable(record.last_good)
    )
    entry = record.entry(record.current)
    entry = _dated(at, entry, Outcome.ROLLED_BACK if returns else Outcome.HALTED)
    halted = halted.with_entry(replace(entry, failure=cause, blamed=blamed or entry.blamed))
    halted = replace(halted, rejected=record.current)
    return switch(at, halted, record.last_good) if returns else halted


def recent_starts(at: Situation, record: Record) -> tuple[float, ...]:
    return tuple(start for start in record.starts if at.now < start + FLAP_WINDOW_SECONDS)


def _is_up(at: Situation) -> bool:
    return at.health.rolled_out and at.health.has_pods and not at.health.failure


def _dated(at: Situation, entry: Entry, outcome: Outcome) -> Entry:
    return replace(entry, outcome=outcome, time=int(at.now))
