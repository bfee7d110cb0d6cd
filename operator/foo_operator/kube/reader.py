"""Read-only requests whose replies stay bytes, for discovery and the multi-kind watch."""

import asyncio
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

import aiohttp

from foo_operator.kube.client import ATTEMPTS, retry_after, unreachable
from foo_operator.kube.errors import ApiError

_REPLY = aiohttp.ClientTimeout(total=35, sock_connect=10)
# The API server sends a bookmark about once a minute, so a longer silence is a dead connection.
_WATCH = aiohttp.ClientTimeout(total=None, sock_connect=10, sock_read=90)


@dataclass(frozen=True)
class Reader:
    """Raises only KubeError. Whose requests they are is up to `session` and `headers`."""

    session: aiohttp.ClientSession
    server: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    tls_server_name: str | None = None
    turn: AbstractAsyncContextManager[object] = field(default_factory=nullcontext)
    """Held while a request awaits its reply. A semaphore bounds how many do at once."""

    async def get(
        self, path: str, params: Mapping[str, str] | None = None, accept: str = "application/json"
    ) -> bytes:
        _, body = await self._request(path, params, accept, _REPLY)
        return body

    async def watch(self, path: str, params: Mapping[str, str]) -> aiohttp.ClientResponse:
        """The caller closes the response."""
        response, _ = await self._request(path, params, "application/json", _WATCH)
        return response

    async def _request(
        self,
        path: str,
        params: Mapping[str, str] | None,
        accept: str,
        timeout: aiohttp.ClientTimeout,
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        attempt = 0
        while True:
            attempt += 1
            try:
                async with self.turn:
                    response = await self.session.get(
                        self.server + path,
                        params=params,
                        headers={**self.headers, "Accept": accept},
                        server_hostname=self.tls_server_name,
                        allow_redirects=False,
                        timeout=timeout,
                    )
                    if response.status == 200 and timeout is _WATCH:
                        return response, b""
                    body = await response.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                raise unreachable(self.server, error) from None
            if response.status == 200:
                return response, body
            # A kind that was just added answers 429 until its storage is ready.
            if response.status != 429 or attempt == ATTEMPTS:
                raise ApiError(response.status, body)
            await asyncio.sleep(retry_after(response))
