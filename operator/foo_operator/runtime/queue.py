"""A work queue of keys. A key waits at most once, and is with at most one worker."""

import asyncio
import random
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from enum import IntEnum
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)

FIRST_BACKOFF_SECONDS = 0.25
LONGEST_BACKOFF_SECONDS = 30.0
GATHER_SECONDS = 0.25


class Priority(IntEnum):
    URGENT = 0
    NORMAL = 1
    BACKLOG = 2


def backoff(failures: int) -> float:
    longest = min(FIRST_BACKOFF_SECONDS * 2 ** min(failures, 20), LONGEST_BACKOFF_SECONDS)
    return random.uniform(longest / 2, longest)


class WorkQueue(Generic[K]):
    def __init__(self, on_add: Callable[[], None] = lambda: None) -> None:
        self.active: dict[K, float] = {}
        """The keys that are with a worker, and since when."""
        self._lanes: list[OrderedDict[K, float]] = [OrderedDict() for _ in Priority]
        self._again: dict[K, Priority] = {}
        self._again_if_it_succeeds: dict[K, Priority] = {}
        self._timers: dict[K, asyncio.TimerHandle] = {}
        self._failures: dict[K, int] = {}
        self._idle: deque[asyncio.Future[None]] = deque()
        self._gathering: set[K] = set()
        self._on_add = on_add

    def __len__(self) -> int:
        return sum(map(len, self._lanes))

    def add(self, key: K, priority: Priority = Priority.NORMAL) -> None:
        if key in self.active:
            self._again[key] = min(priority, self._again.get(key, priority))
            return
        for place, lane in enumerate(self._lanes):
            if key in lane:
                if priority < place:
                    self._lanes[priority][key] = lane.pop(key)
                return
        self._lanes[priority][key] = time.monotonic()
        self._on_add()
        while self._idle:
            if not (worker := self._idle.popleft()).done():
                worker.set_result(None)
                break

    def add_soon(self, key: K, before: Callable[[K], None]) -> None:
        """For news that comes in bursts, which one reconcile can then take together."""
        if key not in self._gathering:
            self._gathering.add(key)
            asyncio.get_running_loop().call_later(GATHER_SECONDS, self._add_gathered, key, before)

    def _add_gathered(self, key: K, before: Callable[[K], None]) -> None:
        self._gathering.remove(key)
        before(key)
        self.add(key)

    def nudge(self, key: K, priority: Priority = Priority.NORMAL) -> None:
        """Adds the key unless it is backing off, or is about to. In that case its timer will.

        Otherwise two keys that nudge each other would keep a failing one from ever resting.
        """
        if key in self.active:
            waiting = self._again_if_it_succeeds
            waiting[key] = min(priority, waiting.get(key, priority))
        elif key not in self._failures:
            self.add(key, priority)

    async def get(self) -> tuple[K, float]:
        """A key, and how long it waited. Follow with `succeed` or `fail`."""
        while True:
            for lane in self._lanes:
                if lane:
                    key, added = lane.popitem(last=False)
                    now = self.active[key] = time.monotonic()
                    return key, now - added
            self._idle.append(woken := asyncio.get_running_loop().create_future())
            await woken

    def succeed(self, key: K, again_in: float | None = None) -> None:
        self._failures.pop(key, None)
        self._release(key, again_in)
        if key in self._again_if_it_succeeds:
            self.add(key, self._again_if_it_succeeds.pop(key))

    def fail(self, key: K, again_in: float | None = None) -> None:
        """It returns after its backoff, or in `again_in` if that is sooner."""
        failures = self._failures.get(key, 0)
        self._failures[key] = failures + 1
        self._again_if_it_succeeds.pop(key, None)
        delay = backoff(failures)
        self._release(key, delay if again_in is None else min(again_in, delay))

    def _release(self, key: K, delay: float | None) -> None:
        del self.active[key]
        if timer := self._timers.pop(key, None):
            timer.cancel()
        if delay is not None:
            self._timers[key] = asyncio.get_running_loop().call_later(delay, self.add, key)
        if key in self._again:
            self.add(key, self._again.pop(key))
