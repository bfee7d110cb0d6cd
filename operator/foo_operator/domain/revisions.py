"""What a Foo's sources hold now, and what its snapshots hold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from foo_operator.domain.foo import Foo
from foo_operator.domain.objects import Config, Object
from foo_operator.domain.record import Record
from foo_operator.domain.snapshots import parse_snapshot_name, stem_of
from foo_operator.domain.sources import Source, Use

Content = Mapping[Source, Mapping[str, bytes]]
"""Digests of the visible keys. An optional source that is absent counts as empty."""
Changes = Mapping[Source, frozenset[str]]

_MOST_LISTED_KEYS = 20
MORE_KEYS = "*"


@dataclass(frozen=True, slots=True)
class Revisions:
    uses: tuple[Use, ...]
    """Those that get snapshots."""
    sources: Mapping[Source, Config]
    present: Content
    missing: tuple[str, ...]
    kept: Mapping[int, Content]
    snapshots: Mapping[int, list[Config]]

    def is_usable(self, revision: int) -> bool:
        """Its snapshots have all that the template needs."""
        content = self.kept.get(revision, {})
        return all(
            use.source in content and use.required_keys <= content[use.source].keys()
            for use in self.uses
        )

    def number_for_present(self, record: Record) -> int:
        latest = record.latest
        for revision in (record.current, record.last_good, *sorted(self.kept, reverse=True)):
            content = self.kept.get(revision, {})
            # Past `latest` lie snapshots whose writer was stopped before it committed them.
            begun = revision > latest and all(self.present.get(s) == c for s, c in content.items())
            if content and (content == self.present or begun):
                return revision
        return max([latest, *self.kept]) + 1

    def changes_since(self, revision: int) -> Changes:
        return changes(self.kept.get(revision, {}), self.present)


def revisions_of(
    foo: Foo, sources: Iterable[Object | None], dependents: Iterable[Object]
) -> Revisions:
    found = {Source(s.kind, s.name): s for s in sources if isinstance(s, Config)}
    uses, missing, present = [], [], {}
    for use in foo.spec.uses:
        source = found.get(use.source)
        digests = source.digests if source else {}
        if source is None and use.required:
            missing.append(str(use.source))
        elif absent := use.required_keys - digests.keys():
            missing += [f"key {key} of {use.source}" for key in sorted(absent)]
        if not use.live and not (source and source.always_live):
            uses.append(use)
            present[use.source] = (
                digests if use.keys is None else {k: digests[k] for k in use.keys if k in digests}
            )

    named = {use.source for use in foo.spec.uses}
    by_stem = {Source(source.kind, stem_of(source.name)): source for source in named}
    kept: dict[int, dict[Source, Mapping[str, bytes]]] = {}
    snapshots: dict[int, list[Config]] = {}
    for config in dependents:
        if not isinstance(config, Config) or not config.open_to(foo) or config.deleting:
            continue
        parsed = parse_snapshot_name(foo.name, config.name)
        if parsed and Source(config.kind, config.name) not in named:
            stem, revision = Source(config.kind, parsed[0]), parsed[1]
            kept.setdefault(revision, {})[by_stem.get(stem, stem)] = config.digests
            snapshots.setdefault(revision, []).append(config)
    return Revisions(tuple(uses), found, present, tuple(missing), kept, snapshots)


def changes(old: Content, new: Content) -> Changes:
    result = {}
    for source, after in new.items():
        if (before := old.get(source, {})) != after:
            keys = before.keys() | after.keys()
            result[source] = frozenset(key for key in keys if before.get(key) != after.get(key))
    return result


def list_keys(changed: Changes) -> tuple[str, ...]:
    """As Kind/name/key. Bounded, since the record has to fit in an annotation."""
    listed = []
    for source, keys in changed.items():
        shown = sorted(keys)[:_MOST_LISTED_KEYS] + [MORE_KEYS] * (len(keys) > _MOST_LISTED_KEYS)
        listed += [f"{source.kind}/{source.name}/{key}" for key in shown]
    return tuple(listed)


def parse_keys(listed: Iterable[str]) -> Changes:
    keys: dict[Source, set[str]] = {}
    for item in listed:
        kind, _, rest = item.partition("/")
        name, _, key = rest.partition("/")
        keys.setdefault(Source(kind, name), set()).add(key)
    return {source: frozenset(found) for source, found in keys.items()}
