"""Writes to one reader of the watch stream, however slow it is.

A write waits until the reader has taken what came before, and meanwhile nothing more is read from
the API server. So a slow reader costs a few small buffers, and one that takes nothing for too long
is dropped. Any other end is an ERROR line, with the cursor to resume from.
"""

import asyncio
import socket
from contextlib import suppress

from aiohttp import web

from foo_operator.kube.cursor import Cursor
from foo_operator.kube.errors import WatchError
from foo_operator.kube.multiwatch import error_line

FAREWELL_SECONDS = 0.5
# Left alone, the kernel lets each socket of a slow reader grow to megabytes of the pod's memory.
SOCKET_BUFFER_BYTES = 64 * 1024
_HEADERS = {
    "Content-Type": "application/x-ndjson",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Accel-Buffering": "no",  # Or an nginx in between would hold lines back.
}


class Reply:
    """One response. An error is its status too, if no line has gone out yet."""

    def __init__(self, request: web.Request, stall_seconds: float) -> None:
        self.response = web.StreamResponse(headers=_HEADERS)
        self.response.force_close()
        self.cursor: Cursor | None = None
        self._request = request
        self._stall_seconds = stall_seconds
        if request.transport and (connection := request.transport.get_extra_info("socket")):
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER_BYTES)
            request.transport.set_write_buffer_limits(SOCKET_BUFFER_BYTES)

    async def send(self, line: bytes, cursor: Cursor | None) -> None:
        self.cursor = cursor
        try:
            async with asyncio.timeout(self._stall_seconds):
                await self.response.write(line)
        except TimeoutError:
            raise ConnectionAbortedError("the reader has stalled") from None

    async def fail(self, error: WatchError) -> None:
        if not self.response.prepared:
            self.response.set_status(error.code)
            if error.code == 401:
                self.response.headers["WWW-Authenticate"] = "Bearer"
            if error.code in (429, 503):
                self.response.headers["Retry-After"] = "5"
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(FAREWELL_SECONDS):
                await self.response.prepare(self._request)
                await self.response.write_eof(error_line(error, self.cursor))
            return
        self.drop()

    def drop(self) -> None:
        """Closing would keep the connection until a stalled reader had taken the rest."""
        if transport := self._request.transport:
            transport.abort()
