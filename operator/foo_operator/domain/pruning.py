"""Which revisions are kept."""

from dataclasses import replace

from foo_operator.domain.objects import Config
from foo_operator.domain.record import Record
from foo_operator.domain.situation import Situation
from foo_operator.domain.standing import standing_failures


def trim_history(at: Situation, record: Record) -> Record:
    """Forgets all but the revisions in use and the last `revisionHistoryLimit` others."""
    in_use = {record.current, record.last_good, record.rejected, at.foo.pinned_revision}
    # To forget a failure that still stands would be to try it again, here or on another Foo.
    in_use.update(entry.revision for entry, _ in standing_failures(at, record))
    in_use.update(n for n, content in at.revisions.kept.items() if content == at.revisions.present)
    in_use.update(_used_by_pods(at))
    spare = [entry for entry in record.history if entry.revision not in in_use]
    forgotten = spare[: max(len(spare) - at.foo.spec.rollout.history_limit, 0)]
    if not forgotten:
        return record
    return replace(record, history=tuple(e for e in record.history if e not in forgotten))


def surplus_snapshots(at: Situation, record: Record | None, after: int = 0) -> list[Config]:
    keep = _used_by_pods(at) | {at.foo.pinned_revision}
    if record:
        keep.update(entry.revision for entry in record.history)
        keep.update((record.current, record.last_good, record.rejected))
    return [
        snapshot
        for revision, snapshots in at.revisions.snapshots.items()
        if revision > after and revision not in keep
        for snapshot in snapshots
        if snapshot.owned_by(at.foo)
    ]


def _used_by_pods(at: Situation) -> set[int]:
    used = {pod.revision for pod in at.observed.pods if not pod.finished}
    return used | {old.record.current for old in at.replaced if old.record}
