"""A small API client that speaks plain dicts."""

import asyncio
import re
import socket
import ssl
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Any, Self

import aiohttp
import orjson
from aiohttp.connector import Connection

from foo_operator.kube.credentials import Credentials
from foo_operator.kube.errors import ApiError, UnreachableError
from foo_operator.kube.resources import Json, Resource

APPLY = "application/apply-patch+yaml"
MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"

ATTEMPTS = 4
LONGEST_RETRY_AFTER = 30.0
PAGE_SIZE = 250
IN_TRANSIT_SECONDS = 4
"""How long the kernel may keep trying to deliver a fenced client's request."""

# Server-side apply parses its body as YAML, which refuses or folds these unless they are
# escaped, and refuses the surrogate escapes that `json.dumps` writes for emoji.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def encode(body: object) -> bytes:
    encoded = orjson.dumps(body)
    if encoded.isascii() and b"\x7f" not in encoded:
        return encoded
    return _UNSAFE_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded.decode()).encode()


class _FencedConnector(aiohttp.TCPConnector):
    """Asks just before a write is sent: a pause, new credentials or connecting can take long."""

    def __init__(self, ssl_context: ssl.SSLContext, before_write: Callable[[], None]) -> None:
        super().__init__(limit=0, ssl=ssl_context, socket_factory=_impatient_socket)
        self._before_write = before_write

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **options: Any) -> Connection:
        connection = await super().connect(req, *args, **options)
        try:
            if req.method != "GET":
                self._before_write()
        except BaseException:
            connection.release()
            raise
        return connection


def _impatient_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Even a closed socket would deliver what it holds when a cut network heals, minutes later."""
    opened = socket.socket(*address[:3])
    if option := getattr(socket, "TCP_USER_TIMEOUT", None):
        opened.setsockopt(socket.IPPROTO_TCP, option, IN_TRANSIT_SECONDS * 1000)
    return opened


def open_session(
    credentials: Credentials,
    user_agent: str,
    middlewares: Sequence[aiohttp.ClientMiddlewareType] = (),
    before_write: Callable[[], None] | None = None,
    **options: Any,
) -> aiohttp.ClientSession:
    """A session whose every request carries the present credentials."""

    async def authenticate(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        if authorization := await credentials.authorization():
            request.headers["Authorization"] = authorization
        request.server_hostname = credentials.tls_server_name
        response = await send(request)
        if response.status == 401:
            credentials.expire()
        return response

    return aiohttp.ClientSession(
        connector=_FencedConnector(credentials.ssl_context, before_write)
        if before_write
        else aiohttp.TCPConnector(limit=0, ssl=credentials.ssl_context),
        # On a fast network, gzip costs both sides more than it saves.
        headers={"User-Agent": user_agent, "Accept-Encoding": "identity"},
        proxy=credentials.proxy,
        cookie_jar=aiohttp.DummyCookieJar(),
        middlewares=(*middlewares, authenticate),
        **options,
    )


class Client:
    """Raises only KubeError. `name` is both the user agent and the field manager."""

    def __init__(
        self,
        credentials: Credentials,
        name: str,
        *,
        middlewares: Sequence[aiohttp.ClientMiddlewareType] = (),
        before_write: Callable[[], None] | None = None,
        timeout: float = 35,
    ) -> None:
        self.server = credentials.server
        limits = aiohttp.ClientTimeout(timeout, sock_connect=10)
        self.session = open_session(credentials, name, middlewares, before_write, timeout=limits)
        self._name = name
        self._quiet_until = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.session.close()

    async def get(self, resource: Resource, namespace: str | None, name: str) -> Json | None:
        try:
            return await self.request("GET", resource.path(namespace, name))
        except ApiError as error:
            if error.code == 404:
                return None
            raise

    async def items(
        self, resource: Resource, namespace: str | None, **params: str
    ) -> AsyncIterator[Json]:
        params["limit"] = str(PAGE_SIZE)
        while True:
            page = await self.request("GET", resource.path(namespace), params=params)
            for item in page["items"]:
                yield item
            if not (token := page["metadata"].get("continue")):
                return
            params["continue"] = token

    async def create(self, resource: Resource, namespace: str | None, body: Json) -> Json:
        return await self.request("POST", resource.path(namespace), body)

    async def apply(self, resource: Resource, body: Json) -> Json:
        path = resource.path(body["metadata"].get("namespace"), body["metadata"]["name"])
        return await self.patch(path, body, APPLY, force="true")

    async def patch(
        self, path: str, body: object, content_type: str = MERGE_PATCH, **params: str
    ) -> Json:
        params["fieldManager"] = self._name
        return await self.request("PATCH", path, body, params=params, content_type=content_type)

    async def delete(
        self,
        resource: Resource,
        namespace: str | None,
        name: str,
        *,
        preconditions: Mapping[str, str],
        propagation: str = "Background",
    ) -> Json:
        options = {"preconditions": preconditions, "propagationPolicy": propagation}
        return await self.request("DELETE", resource.path(namespace, name), options)

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        params: Mapping[str, str] | None = None,
        content_type: str = "application/json",
    ) -> Json:
        """Repeats only what the server surely did not carry out: 429, and 401 once."""
        data = None if body is None else encode(body)
        attempt = 0
        while True:
            attempt += 1
            while (pause := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            try:
                async with self.session.request(
                    method,
                    self.server + path,
                    data=data,
                    params=params,
                    headers={"Content-Type": content_type},
                    allow_redirects=False,
                ) as response:
                    reply = await response.read()
                if response.status < 300:
                    parsed: Json = orjson.loads(reply)
                    return parsed
            except (aiohttp.ClientError, TimeoutError, orjson.JSONDecodeError) as error:
                raise unreachable(self.server, error) from None
            if response.status == 429:  # The server is overloaded, so every request holds off.
                self._quiet_until = max(self._quiet_until, time.monotonic() + retry_after(response))
            if attempt >= {429: ATTEMPTS, 401: 2}.get(response.status, 1):
                raise ApiError(response.status, reply)


def unreachable(server: str, error: BaseException) -> UnreachableError:
    return UnreachableError(f"the API server {server} is unreachable: {str(error) or 'timed out'}")


def retry_after(response: aiohttp.ClientResponse) -> float:
    seconds = response.headers.get("Retry-After", "")
    return min(float(seconds), LONGEST_RETRY_AFTER) if seconds.isdecimal() else 1.0
