"""Keeps the staging board in step with the cache, and tells who should look again."""

from collections.abc import Callable

from foo_operator.domain.names import Key
from foo_operator.domain.situation import Situation
from foo_operator.domain.staging import Board, Turn
from foo_operator.domain.standing import standing_of


class Peers:
    def __init__(self, situation_with_sources: Callable[[Key], Situation | None]) -> None:
        self._situation = situation_with_sources
        self._board = Board()
        self._stale: set[Key] = set()
        self._claimed: set[Key] = set()
        self._wanting_slot: dict[Key, None] = {}

    def invalidate(self, key: Key) -> None:
        self._stale.add(key)

    def turn(self, at: Situation) -> Turn:
        key = at.foo.key
        self._stale.discard(key)
        self._board.put(key, standing_of(at))
        if at.record is None:
            return Turn()
        # A peer that has not been reconciled since the source changed still has its place.
        self._refresh()
        turn = self._board.turn(key, at.settings.max_concurrent_rollouts)
        if turn.needs_slot:
            self._wanting_slot[key] = None
        else:
            self._wanting_slot.pop(key, None)
        return turn

    def claim(self, key: Key) -> None:
        """Counts the Foo as rolling until `release`, while its write is on the way."""
        standing = self._board.standing(key)
        if standing and standing.pending:
            self._board.put(key, standing.started())
            self._claimed.add(key)

    def has_claim(self, key: Key) -> bool:
        return key in self._claimed

    def release(self, key: Key) -> None:
        if key in self._claimed:
            self._claimed.remove(key)
            self._stale.add(key)

    def concerned(self, limit: int) -> set[Key]:
        self._refresh()
        keys = self._board.concerned(limit)
        if self._wanting_slot and self._board.rolling < limit:
            # One is enough: when its reconcile ends with a slot still free, the next is woken.
            first = next(iter(self._wanting_slot))
            del self._wanting_slot[first]
            keys.add(first)
        return keys

    def _refresh(self) -> None:
        while self._stale:
            key = self._stale.pop()
            if key not in self._claimed:
                at = self._situation(key)
                self._board.put(key, standing_of(at) if at else None)
