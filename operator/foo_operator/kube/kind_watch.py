"""One kind's objects and then its changes, read only as fast as they are taken.

The objects come from a paged list at one resource version, and the changes from a watch that starts
at that version, so nothing falls between them. When a connection ends, the next one starts from the
last change. A version that the API server has forgotten ends it all with 410, because a new list
would hide the gap from the caller.

This serves the stream and `kubectl foo watch`, through `multiwatch`. The operator's cache is filled
by `foo_operator.watch`.
"""

import asyncio
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import aiohttp
import orjson

from foo_operator.kube.errors import ApiError, KubeError, UnreachableError, WatchError
from foo_operator.kube.http import HttpClient
from foo_operator.kube.resources import Resource

PAGE_BYTES = 128 * 1024
LARGEST_PAGE = 500
READ_AHEAD_BYTES = 64 * 1024
# Each new request is authorised anew, so this bounds how long a revoked right lingers.
WATCH_SECONDS = 300
# Never zero, or a proxy that ends every watch at once would make us spin.
RECONNECT_PAUSES = (0.1, 0.5, 1, 2, 4)


class Item(NamedTuple):
    key: str
    body: bytes


class Change(NamedTuple):
    type: str
    version: str
    body: bytes


class KindWatch:
    """Raises only WatchError. Objects wait as JSON, a fifth of the size of their dicts."""

    def __init__(
        self,
        http: HttpClient,
        resource: Resource,
        namespace: str | None,
        selectors: Mapping[str, str],
        version: str,
    ) -> None:
        self.resource = resource
        self.version = version
        self._http = http
        self._path = resource.path(namespace)
        self._selectors = selectors
        self._page: deque[Item] = deque()
        self._page_size = 1
        self._next_page = ""
        self._response: aiohttp.ClientResponse | None = None
        self._unread = bytearray()

    async def start_list(self) -> None:
        """At `version`, or else at the present, which then becomes `version`."""
        exactly = {"resourceVersion": self.version, "resourceVersionMatch": "Exact"}
        await self._fetch_page(exactly if self.version else {})

    async def next_item(self) -> Item | None:
        while not self._page and self._next_page:
            await self._fetch_page({"continue": self._next_page})
        return self._page.popleft() if self._page else None

    async def start_watch(self) -> None:
        with self._explained():
            await self._connect()

    async def next_change(self) -> Change:
        """Bookmarks too. A connection that ends is replaced, from the last change."""
        with self._explained():
            while (line := await self._read_line()) is None:
                await self._reconnect()
            event = orjson.loads(line)
            changed = event["object"]
            if event["type"] == "ERROR":
                raise ApiError(changed.get("code", 500), orjson.dumps(changed))
            self.version = changed["metadata"]["resourceVersion"]
            return Change(event["type"], self.version, orjson.dumps(changed))

    def close(self) -> None:
        if self._response is not None:
            # A polite TLS shutdown would wait behind all that a slow reader has left unread.
            if (connection := self._response.connection) and connection.transport:
                connection.transport.abort()
            self._response.close()
        self._response = None
        self._unread.clear()

    async def _fetch_page(self, position: Mapping[str, str]) -> None:
        params = {**self._selectors, **position, "limit": str(self._page_size)}
        with self._explained():
            reply = await self._http.request("GET", self._path, params=params)
            page = orjson.loads(reply)
        self.version = self.version or page["metadata"]["resourceVersion"]
        self._next_page = page["metadata"].get("continue", "")
        # Items of built-in kinds come without these two, though their events have them.
        type_fields = {"apiVersion": self.resource.api_version, "kind": self.resource.kind}
        for item in page["items"] or ():
            key = f"{item['metadata'].get('namespace', '')}/{item['metadata']['name']}"
            self._page.append(Item(key, orjson.dumps(type_fields | item)))
        # Pages are sized in bytes, and grow slowly in case the first objects were the small ones.
        fitting = PAGE_BYTES * max(len(self._page), 1) // len(reply)
        self._page_size = max(1, min(fitting, self._page_size * 8, LARGEST_PAGE))

    async def _connect(self) -> None:
        params = {
            **self._selectors,
            "watch": "true",
            "resourceVersion": self.version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(WATCH_SECONDS),
        }
        self._response = await self._http.watch(self._path, params)
        transport = self._response.connection and self._response.connection.transport
        # Only TLS transports have this, and by default they read 256 KiB ahead.
        if limit_reading := getattr(transport, "set_read_buffer_limits", None):
            limit_reading(READ_AHEAD_BYTES)

    async def _reconnect(self) -> None:
        self.close()
        for pause in RECONNECT_PAUSES:
            await asyncio.sleep(pause)
            try:
                await self._connect()
                return
            except KubeError as error:
                lasting = isinstance(error, ApiError) and error.code < 429
                if lasting or pause == RECONNECT_PAUSES[-1]:
                    raise

    async def _read_line(self) -> bytearray | None:
        """None when the connection has ended. aiohttp's own `readline` refuses large objects."""
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            try:
                chunk = await self._response.content.readany() if self._response else b""
            except (aiohttp.ClientError, TimeoutError):
                return None
            if not chunk:
                return None
            self._unread += chunk
        line = self._unread[:end]
        del self._unread[: end + 1]
        return line

    @contextmanager
    def _explained(self) -> Iterator[None]:
        name = self.resource.qualified_name
        try:
            yield
        except ApiError as error:
            if error.code == 410:
                raise too_old(self.resource) from None
            named = error.message if error.message.startswith(name) else f"{name}: {error.message}"
            raise WatchError(error.code, named) from None
        except UnreachableError as error:
            raise WatchError(503, str(error)) from None
        except orjson.JSONDecodeError:
            raise WatchError(502, f"{name}: the API server's reply is not JSON") from None


def too_old(resource: Resource) -> WatchError:
    return WatchError(
        410,
        f"the position in {resource.qualified_name} is too old for the API server: "
        "start again without it, and replace what you hold",
    )
