"""Drops from a watch what the cache already has, which is mostly the operator's own writes.

Dispatching an event costs kopf more than a reconcile costs us, and half of all events are echoes.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Any

import aiohttp
import orjson

from foo_operator.runtime.cache import Store

HOLD_SECONDS = 0.03


class WithoutEchoes:
    """Stands in for the body of a watch response."""

    def __init__(
        self, content: aiohttp.StreamReader, store: Store[Any], is_busy: Callable[[], bool]
    ) -> None:
        self._content = content
        self._store = store
        self._is_busy = is_busy

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        rest = b""
        async for chunk in self._content.iter_chunked(size):
            *lines, rest = (rest + chunk).split(b"\n")
            news = [line for line in lines if line and self._is_news(line)]
            if news and self._is_busy():  # An echo often overtakes the reply to its write.
                await asyncio.sleep(HOLD_SECONDS)
                news = list(filter(self._is_news, news))
            if news:
                yield b"\n".join([*news, b""])

    def _is_news(self, line: bytes) -> bool:
        event = orjson.loads(line)
        return event["type"] not in ("ADDED", "MODIFIED") or not self._store.has(event["object"])
