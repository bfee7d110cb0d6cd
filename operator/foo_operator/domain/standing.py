"""What the Foos that share a source need to know of one another."""

from dataclasses import dataclass, field, replace
from typing import Self

from foo_operator.domain.reasons import REFUSALS
from foo_operator.domain.record import Entry, Phase, Record
from foo_operator.domain.revisions import MORE_KEYS, Changes, changes, parse_keys
from foo_operator.domain.situation import Situation
from foo_operator.domain.sources import Source


@dataclass(frozen=True, slots=True)
class Standing:
    """Derived from the cluster alone and relative to what the sources hold now. Never stored."""

    namespace: str
    name: str
    wave: int
    pending: Changes = field(default_factory=dict)
    """Changes that its Deployment does not have."""
    queued: bool = False
    """It will try those when its turn comes and prove something by it, so others wait for it."""
    rolling: bool = False
    """It has an attempt under way that counts toward `maxConcurrentRollouts`."""
    trying: frozenset[Source] = frozenset()
    """Sources whose present content that attempt is proving."""
    proven: Changes = field(default_factory=dict)
    failed: Changes = field(default_factory=dict)
    untried: Changes = field(default_factory=dict)
    """The pending changes that were part of no failure here. Only those can be held back."""

    @property
    def rank(self) -> tuple[int, str]:
        return (self.wave, self.name)

    def started(self) -> Self:
        """As it will be once the write that starts its attempt has landed."""
        trying = self.trying | frozenset(self.pending)
        return replace(self, pending={}, untried={}, queued=False, rolling=True, trying=trying)


def standing_of(at: Situation) -> Standing | None:
    """None for a Foo that takes no part in staging."""
    foo, record, revisions = at.foo, at.record, at.revisions
    if record is None or foo.deleting or not foo.spec.rollout.staged:
        return None
    pending = revisions.changes_since(record.current)
    unproven = changes(
        revisions.kept.get(record.last_good, {}), revisions.kept.get(record.current, {})
    )
    failures = standing_failures(at, record)
    # If all that an attempt changed is still there, that explains any later failure too.
    whole = next((found for entry, found in failures if _is_whole(entry, found)), None)
    able = _can_prove(at, record)
    present = revisions.number_for_present(record)
    rolling = able and record.phase is Phase.TRYING and bool(record.last_good and unproven)
    return Standing(
        namespace=foo.namespace,
        name=foo.name,
        wave=foo.spec.rollout.wave,
        pending=pending,
        queued=able and bool(pending) and not whole and not record.entry(present).failure,
        rolling=rolling,
        trying=frozenset(unproven.keys() - pending.keys()) if rolling else frozenset(),
        proven=_proven(at, record),
        failed=whole or {source: keys for _, found in failures for source, keys in found.items()},
        untried=_untried(at, pending, [entry.revision for entry, _ in failures]),
    )


def standing_failures(at: Situation, record: Record) -> list[tuple[Entry, Changes]]:
    """The failed revisions that still hold others back, each with the changes that it holds."""
    revisions = at.revisions
    good = revisions.kept.get(record.last_good, {})
    failures: list[tuple[Entry, Changes]] = []
    for entry in record.history:
        if not entry.blamed:
            continue
        content = revisions.kept.get(entry.revision, {})
        tried = parse_keys(entry.changed_keys)
        found = {
            source: keys
            for source, keys in changes(good, content).items()
            if source in tried and _still_holds(at, source, entry.revision, keys)
        }
        if found:
            failures.append((entry, found))
    return failures


def _still_holds(at: Situation, source: Source, revision: int, changed: frozenset[str]) -> bool:
    """The source is unchanged since that revision, in the keys that the revision had in view."""
    use = next((use for use in at.revisions.uses if use.source == source), None)
    if use is None:
        return False
    then = at.revisions.kept[revision][source]
    config = at.revisions.sources.get(source)
    now = config.digests if config else {}
    keys = then.keys() | changed | (now.keys() if use.keys is None else set())
    return all(then.get(key) == now.get(key) for key in keys)


def _untried(at: Situation, pending: Changes, failed_revisions: list[int]) -> Changes:
    # By key, or two Foos whose real faults have been corrected could hold each other for ever.
    for revision in failed_revisions:
        since = at.revisions.changes_since(revision)
        pending = {
            source: keys & since[source] for source, keys in pending.items() if source in since
        }
    return pending


def _is_whole(entry: Entry, found: Changes) -> bool:
    return found.keys() == parse_keys(entry.changed_keys).keys()


def _proven(at: Situation, record: Record) -> Changes:
    """Keys that it changed to their present value, and soaked. A first revision proves none."""
    good = at.revisions.kept.get(record.last_good, {})
    proven = {}
    for source, keys in parse_keys(record.entry(record.last_good).changed_keys).items():
        present = at.revisions.present.get(source)
        if present is not None and good.get(source) == present:
            proven[source] = keys.union(present) if MORE_KEYS in keys else keys
    return proven


def _can_prove(at: Situation, record: Record) -> bool:
    foo, deployment, health = at.foo, at.deployment, at.health
    if foo.spec.suspend or foo.pin or foo.reason in REFUSALS or at.revisions.missing:
        return False
    wanted = deployment.wanted if deployment and foo.spec.replicas is None else foo.spec.replicas
    if wanted == 0 or (deployment and deployment.paused) or health.stuck:
        return False
    if record.phase is Phase.HALTED:  # On content, it is the natural first for the correction.
        return record.template == record.good_template
    return record.phase is Phase.TRYING or not (health.broken or health.down)
