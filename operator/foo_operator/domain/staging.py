"""Whose turn it is (rules 10 to 12 of docs/rollouts.md).

A Foo waits only for attempts under way, which end by themselves, and for Foos of an earlier rank,
so no cycle can form. The board is an index, so that one question costs about the same among a
thousand Foos as among five.
"""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from foo_operator.domain.names import Key
from foo_operator.domain.revisions import Changes
from foo_operator.domain.sources import Source
from foo_operator.domain.standing import Standing

Rank = tuple[int, str]


class Turn(NamedTuple):
    held_by: tuple[str, Changes] | None = None
    awaits: str | None = None
    needs_slot: bool = False


@dataclass
class _Line:
    """The Foos that a change to one source concerns."""

    namespace: str
    queue: list[Rank] = field(default_factory=list)
    bystanders: set[str] = field(default_factory=set)
    trying: set[Rank] = field(default_factory=set)
    proven: Counter[str] = field(default_factory=Counter)
    failed: dict[str, frozenset[str]] = field(default_factory=dict)
    told_all: object = None
    told_bystanders: object = None


class Board:
    def __init__(self) -> None:
        self._standings: dict[Key, Standing] = {}
        self._lines: dict[tuple[str, Source], _Line] = {}
        self._rolling: set[Key] = set()
        self._touched: set[tuple[str, Source]] = set()
        self._crowded: set[tuple[str, Source]] = set()
        """Lines in which a Foo leaves the free slots to those ahead of it."""
        self._holds_changed = False

    @property
    def rolling(self) -> int:
        return len(self._rolling)

    def standing(self, key: Key) -> Standing | None:
        return self._standings.get(key)

    def turn(self, key: Key, limit: int) -> Turn:
        me = self._standings.get(key)
        if me is None or not me.pending:
            return Turn()
        if held_by := self._held_by(me):
            return Turn(held_by=held_by)
        free = limit - len(self._rolling) + me.rolling
        for source, keys in me.pending.items():
            line = self._lines[me.namespace, source]
            trying = line.trying - {me.rank}
            if not keys <= line.proven.keys():
                # No one waits for a bystander, so it may wait for anyone.
                first = min(trying, default=None) or next(self._queued(line, line.queue), None)
                if first and (trying or first < me.rank or not me.queued):
                    return Turn(awaits=f"Foo {first[1]} to try it first")
            earlier = next(self._ahead(line, (me.wave, "")), None) or max(
                (rank for rank in trying if rank[0] < me.wave), default=None
            )
            if earlier:
                return Turn(awaits=f"Foo {earlier[1]} of wave {earlier[0]}")
            ahead = list(islice(self._ahead(line, me.rank), max(free, 1))) if me.queued else []
            if ahead and len(ahead) >= free:
                self._crowded.add((me.namespace, source))
                return Turn(awaits=f"its turn after Foo {ahead[0][1]}")
        if free <= 0 and not me.rolling:
            return Turn(awaits="another rollout to end (maxConcurrentRollouts)", needs_slot=True)
        return Turn()

    def put(self, key: Key, standing: Standing | None) -> None:
        old = self._standings.get(key)
        if old == standing:
            return
        if (old.failed if old else {}) != (standing.failed if standing else {}):
            self._holds_changed = True
        if old and old.rolling and not (standing and standing.rolling):
            self._touched |= self._crowded & self._lines.keys()
            self._crowded.clear()
        if old:
            self._leave(key, old)
        if standing:
            self._enter(key, standing)

    def concerned(self, limit: int) -> set[Key]:
        """The Foos whose answer may have changed since the last call, slots aside."""
        keys: set[Key] = set()
        if self._holds_changed:
            keys.update(key for key, standing in self._standings.items() if standing.pending)
        for address in self._touched:
            line = self._lines[address]
            queued = self._queued(line, line.queue)
            heads = list(islice(queued, max(limit - len(self._rolling), 0) + 1))
            names = {name for _, name in heads}
            first = min(line.trying or heads, default=None)
            lowest_wave = min((wave for wave, _ in (*line.trying, *heads)), default=None)
            news = frozenset(line.proven) or first
            if news != line.told_all:
                names.update((name for _, name in line.queue), line.bystanders)
            elif lowest_wave != line.told_bystanders:
                names.update(line.bystanders)
            line.told_all, line.told_bystanders = news, lowest_wave
            keys.update(Key(line.namespace, name) for name in names)
            if not (line.queue or line.bystanders or line.trying or line.proven or line.failed):
                del self._lines[address]
        self._touched.clear()
        self._holds_changed = False
        return keys

    def _held_by(self, standing: Standing) -> tuple[str, Changes] | None:
        for source, keys in standing.untried.items():
            for name, failed in sorted(self._lines[standing.namespace, source].failed.items()):
                if keys & failed:
                    return name, {source: keys & failed}
        return None

    def _queued(self, line: _Line, ranks: Iterable[Rank]) -> Iterator[Rank]:
        return (r for r in ranks if not self._held_by(self._standings[Key(line.namespace, r[1])]))

    def _ahead(self, line: _Line, rank: Rank) -> Iterator[Rank]:
        """Nearest first: a message that names the nearest seldom has to be rewritten."""
        places = reversed(range(bisect_left(line.queue, rank)))
        return self._queued(line, (line.queue[place] for place in places))

    def _line(self, standing: Standing, source: Source) -> _Line:
        address = (standing.namespace, source)
        self._touched.add(address)
        if address not in self._lines:
            self._lines[address] = _Line(standing.namespace)
        return self._lines[address]

    def _enter(self, key: Key, standing: Standing) -> None:
        self._standings[key] = standing
        if standing.rolling:
            self._rolling.add(key)
        for source in standing.pending:
            if standing.queued:
                insort(self._line(standing, source).queue, standing.rank)
            else:
                self._line(standing, source).bystanders.add(standing.name)
        for source in standing.trying:
            self._line(standing, source).trying.add(standing.rank)
        for source, keys in standing.proven.items():
            self._line(standing, source).proven.update(keys)
        for source, keys in standing.failed.items():
            self._line(standing, source).failed[standing.name] = keys

    def _leave(self, key: Key, standing: Standing) -> None:
        del self._standings[key]
        self._rolling.discard(key)
        for source in standing.pending:
            line = self._line(standing, source)
            if standing.queued:
                del line.queue[bisect_left(line.queue, standing.rank)]
            else:
                line.bystanders.remove(standing.name)
        for source in standing.trying:
            self._line(standing, source).trying.remove(standing.rank)
        for source, keys in standing.proven.items():
            self._line(standing, source).proven -= Counter(keys)
        for source in standing.failed:
            del self._line(standing, source).failed[standing.name]
