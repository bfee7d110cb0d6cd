"""Sits between the watch library and the API server, to learn what the library keeps to itself.

kopf does not say when a list is complete, what was deleted during a gap, or that it cannot
connect. Its requests pass through here, so list pages go straight to the cache and failures to
the probes.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Any

import aiohttp
import orjson

from foo_operator.controller.echoes import WithoutEchoes
from foo_operator.controller.view import View
from foo_operator.kube.errors import ApiError, unreachable
from foo_operator.kube.resources import CONFIG_MAPS, FOOS, SECRETS, Json, Resource
from foo_operator.runtime.cache import Origin
from foo_operator.runtime.probe_state import ProbeState

log = logging.getLogger(__name__)

PAGE_SIZE = 250
CONFIG_PAGE_SIZE = 32
"""Small, since a Secret or ConfigMap can be a megabyte and most are dropped at once."""
WATCH_REPLY_SECONDS = 10

Scope = tuple[Resource, str | None]


class FeedResponse(aiohttp.ClientResponse):
    emptied_page: Json | None = None

    async def json(self, **options: Any) -> Any:
        return self.emptied_page or await super().json(**options)


class Feed:
    def __init__(
        self,
        view: View,
        probes: ProbeState,
        server: str,
        scopes: Sequence[Scope],
        is_busy: Callable[[], bool],
    ) -> None:
        self._view = view
        self._is_busy = is_busy
        self._probes = probes
        self._server = server
        self._listed = {scope: asyncio.Event() for scope in scopes}
        for resource, namespace in scopes:
            cause = f"the first list of {resource.plural} is not complete"
            probes.expect(("list", resource, namespace), cause)
        self.expect_watches(scopes)

    def expect_watches(self, scopes: Sequence[Scope]) -> None:
        for scope in scopes:
            self._probes.expect(("watch", *scope), "not every watch is open")

    async def wait_until_listed(self) -> None:
        for listed in self._listed.values():
            await listed.wait()

    def on_event(self, resource: Resource, event_type: str | None, body: Json) -> None:
        if event_type == "DELETED":
            metadata = body["metadata"]
            address, version = (
                (metadata["namespace"], metadata["name"]),
                metadata["resourceVersion"],
            )
            self._view.stores[resource.kind].drop(address, int(version), Origin.WATCH)
        else:
            self._put(resource, body, Origin.WATCH)

    async def __call__(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        scope = self._scope_of(request)
        if scope is None:
            return await self._check_discovery(request.url.path, await send(request))
        watching = "watch" in request.url.query
        if not watching:
            await self._prepare_list(scope, request)
        topic = ("watch", *scope)
        try:
            async with asyncio.timeout(WATCH_REPLY_SECONDS if watching else None):
                response = await send(request)
            if response.status == 200 and not watching:
                assert isinstance(response, FeedResponse)
                response.emptied_page = self._take_page(scope, await response.content.read())
        except (aiohttp.ClientError, TimeoutError) as error:
            self._probes.report(topic, str(unreachable(self._server, error)))
            raise aiohttp.ClientConnectionError from error
        if response.status != 200:
            refusal = ApiError(response.status, await response.read())
            self._probes.report(topic, f"cannot watch {scope[0].plural}: {refusal}")
            if response.status == 401:  # Fatal to kopf, but our credentials renew themselves.
                raise aiohttp.ClientConnectionError
        elif watching:
            self._probes.clear(topic)
            store = self._view.stores[scope[0].kind]
            response.content = WithoutEchoes(response.content, store, self._is_busy)  # type: ignore[assignment]
        return response

    async def _check_discovery(
        self, path: str, response: aiohttp.ClientResponse
    ) -> aiohttp.ClientResponse:
        """Makes kopf ask again. It would never watch what a starting API server leaves out."""
        content = await response.read()
        reply = orjson.loads(content) if response.status == 200 else {}
        listed = {entry["name"] for entry in reply.get("groups") or reply.get("resources") or ()}
        resources = {resource for resource, _ in self._listed}
        if path.endswith("/apis"):
            needed = {resource.group for resource in resources if resource.group}
        else:
            needed = {r.plural for r in resources if f"{path}/{r.plural}".endswith(r.path())}
        if missing := ", ".join(sorted(needed - listed)):
            cause = "not listed" if reply else ApiError(response.status, content)
            self._probes.report(("discovery", path), f"cannot discover {missing}: {cause}", 5)
            raise aiohttp.ClientConnectionError
        self._probes.clear(("discovery", path))
        return response

    def _scope_of(self, request: aiohttp.ClientRequest) -> Scope | None:
        path = request.url.path
        return next((s for s in self._listed if path.endswith(s[0].path(s[1]))), None)

    async def _prepare_list(self, scope: Scope, request: aiohttp.ClientRequest) -> None:
        resource, namespace = scope
        if resource in (SECRETS, CONFIG_MAPS):
            request.url = request.url.update_query(limit=CONFIG_PAGE_SIZE)
            if foos_listed := self._listed.get((FOOS, namespace)):
                await foos_listed.wait()  # They tell which content to keep.
        if "continue" not in request.url.query:
            self._view.stores[resource.kind].begin_list(namespace)

    def _take_page(self, scope: Scope, content: bytes) -> Json:
        resource, namespace = scope
        page = orjson.loads(content)
        for body in page["items"]:
            self._put(resource, body, Origin.LIST)
        metadata = page["metadata"]
        if not metadata.get("continue"):
            self._view.stores[resource.kind].end_list(namespace, int(metadata["resourceVersion"]))
            self._listed[scope].set()
            self._probes.clear(("list", *scope))
        return {"metadata": metadata, "items": []}

    def _put(self, resource: Resource, body: Json, origin: Origin) -> None:
        try:
            self._view.stores[resource.kind].put(body, origin)
        except Exception:  # One odd object must not stop the watch of all the others.
            metadata = body["metadata"]
            log.exception(
                "Cannot read %s %s/%s", resource.kind, metadata["namespace"], metadata["name"]
            )
