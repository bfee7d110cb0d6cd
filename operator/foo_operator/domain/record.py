"""A Foo's rollout state. One write to the Deployment commits it; the status holds a copy."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from foo_operator.domain.encoding import (
    Json,
    digest,
    format_time,
    parse_time,
    without_nulls,
)

FORMAT = 1


class Phase(StrEnum):
    TRYING = "Trying"
    SETTLED = "Settled"
    HALTED = "Halted"


class Outcome(StrEnum):
    PROGRESSING = "Progressing"
    GOOD = "Good"
    ROLLED_BACK = "RolledBack"
    HALTED = "Halted"
    SUPERSEDED = "Superseded"


@dataclass(frozen=True, slots=True)
class Entry:
    """What became of one revision. The CRD describes the fields."""

    revision: int
    time: int = 0
    outcome: Outcome = Outcome.SUPERSEDED
    changed_keys: tuple[str, ...] = ()
    failure: str | None = None
    blamed: bool = False
    rescue: bool = False
    retries: int = 0


@dataclass(frozen=True, slots=True)
class Record:
    """Revisions count from 1, so 0 means none."""

    sequence: int = 0
    """Tells the newer of two copies: `kubectl rollout undo` brings back an old annotation."""
    current: int = 0
    template: str = ""
    retry: int = 0
    """Gives a retry fresh pods, so that those of the failed attempt are not held against it."""
    phase: Phase = Phase.TRYING
    template_is_new: bool = False
    """An edit of the template has not yet rolled out."""
    started: float = 0
    soaking_since: float = 0
    last_good: int = 0
    good_template: str = ""
    good_retry: int = 0
    rejected: int = 0
    latest: int = 0
    promote: str | None = None
    starts: tuple[float, ...] = ()
    history: tuple[Entry, ...] = ()

    @property
    def pod_stamp(self) -> str:
        return digest(self.template, self.current, self.retry)

    def is_last_good(self, revision: int, template: str) -> bool:
        return (revision, template) == (self.last_good, self.good_template)

    def entry(self, revision: int) -> Entry:
        return next((e for e in self.history if e.revision == revision), Entry(revision))

    def with_entry(self, entry: Entry) -> Self:
        others = (e for e in self.history if e.revision != entry.revision)
        return replace(self, history=(*others, entry))


def parse_revision(text: str) -> int:
    """0 unless the text is a number."""
    return int(text) if text.isdecimal() and len(text) < 19 else 0


_REVISIONS = {"current": "current", "last_good": "lastGood", "rejected": "rejected"}
_STATE = {
    "sequence": "sequence",
    "template": "template",
    "retry": "retry",
    "template_is_new": "templateIsNew",
    "started": "started",
    "soaking_since": "soakingSince",
    "good_template": "goodTemplate",
    "good_retry": "goodRetry",
    "latest": "latest",
    "promote": "promote",
}
_ENTRY = {"failure": "failure", "blamed": "blamed", "rescue": "rescue", "retries": "retries"}


def dump_record(record: Record) -> Json:
    state = {"format": FORMAT, "phase": record.phase.value, "starts": list(record.starts) or None}
    history = [
        {
            "revision": entry.revision,
            "time": format_time(entry.time),
            "outcome": entry.outcome.value,
            "changedKeys": list(entry.changed_keys) or None,
            **_dump(entry, _ENTRY),
        }
        for entry in record.history
    ]
    stored: Json = without_nulls(
        {**_dump(record, _REVISIONS), "history": history, "state": state | _dump(record, _STATE)}
    )
    return stored


def load_record(stored: Json | None) -> Record | None:
    """None also for a damaged copy: the other one, or the snapshots, then stand in."""
    if not stored:
        return None
    try:
        state = stored["state"]
        history = tuple(
            Entry(
                revision=int(entry["revision"]),
                time=int(parse_time(entry["time"])),
                outcome=Outcome(entry["outcome"]),
                changed_keys=tuple(map(str, entry.get("changedKeys", ()))),
                **_load(entry, _ENTRY, Entry(0)),
            )
            for entry in stored["history"]
        )
        return Record(
            phase=Phase(state["phase"]),
            starts=tuple(map(float, state.get("starts", ()))),
            history=history,
            **_load(stored, _REVISIONS, Record()),
            **_load(state, _STATE, Record()),
        )
    except (KeyError, TypeError, ValueError, AttributeError):
        return None


def _dump(value: Record | Entry, fields: dict[str, str]) -> Json:
    return {stored: getattr(value, field) or None for field, stored in fields.items()}


def _load(stored: Json, fields: dict[str, str], defaults: Record | Entry) -> Json:
    values = {field: stored[name] for field, name in fields.items() if name in stored}
    for field, value in values.items():
        if isinstance(getattr(defaults, field), int) != isinstance(value, int | float):
            raise TypeError(field)
    return values
