"""kopf's part: it logs in, lists, watches, reconnects and dispatches. The only importer of kopf."""

import asyncio
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import kopf
from kopf._core.reactor.inventory import ResourceMemories, ResourceMemory

from foo_operator.controller.feed import PAGE_SIZE, Feed, FeedResponse, Scope
from foo_operator.domain.names import FIELD_MANAGER, GROUP
from foo_operator.kube.credentials import Credentials
from foo_operator.kube.resources import Resource
from foo_operator.kube.sessions import open_session

# The server ends each watch in time, so one that outlasts this has gone silent.
WATCH_SECONDS = 25
SILENCE_SECONDS = 30


@dataclass(frozen=True)
class Watches:
    """One kopf instance watches every one of its resources in every one of its namespaces."""

    resources: Sequence[Resource]
    namespaces: Sequence[str]
    """Empty: the whole cluster."""
    label_selectors: Mapping[Resource, str] = field(default_factory=dict)
    field_selectors: Mapping[Resource, str] = field(default_factory=dict)

    @property
    def scopes(self) -> list[Scope]:
        return list(itertools.product(self.resources, self.namespaces or (None,)))


class Watcher:
    def __init__(
        self,
        credentials: Credentials,
        feed: Feed,
        middlewares: Sequence[aiohttp.ClientMiddlewareType],
        restore_signal_handlers: Callable[[], None],
    ) -> None:
        self._credentials = credentials
        self._feed = feed
        self._middlewares = middlewares
        self._restore_signal_handlers = restore_signal_handlers

    async def run(self, watches: Watches) -> BaseException | None:
        """Returns what made kopf give up."""
        async with open_session(
            self._credentials,
            FIELD_MANAGER,
            (self._feed, *self._middlewares),
            response_class=FeedResponse,
        ) as session:
            # Not `kopf.operator`, which on its way out cancels every task of the process.
            tasks = await kopf.spawn_tasks(
                registry=self._registry(watches, session),
                settings=_settings(watches),
                memories=_NoMemories(),
                identity=FIELD_MANAGER,  # type: ignore[arg-type]
                standalone=True,
                clusterwide=not watches.namespaces,
                namespaces=watches.namespaces,
            )
            self._restore_signal_handlers()
            try:
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in tasks:
                    task.cancel()
                endings = await asyncio.gather(*tasks, return_exceptions=True)
        return next((ending for ending in endings if isinstance(ending, Exception)), None)

    def _registry(self, watches: Watches, session: aiohttp.ClientSession) -> kopf.OperatorRegistry:
        registry = kopf.OperatorRegistry()

        @kopf.on.login(registry=registry)
        async def log_in(**_: Any) -> kopf.AiohttpSession:
            return kopf.AiohttpSession(server=self._credentials.server, aiohttp_session=session)

        for resource in watches.resources:

            @kopf.on.event(*resource[:3], id=resource.plural, param=resource, registry=registry)
            async def on_event(event: Any, param: Any = None, **_: Any) -> None:
                self._feed.on_event(param, event["type"], event["object"])

        return registry


def _settings(watches: Watches) -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    settings.process.ultimate_exiting_timeout = None
    settings.queueing.idle_timeout = 0.05
    settings.queueing.exit_timeout = 0.2
    settings.persistence.diffbase_storage = _NoDiffBase()
    # kopf removes its finalizer wherever it finds it, and another operator may use the default.
    settings.persistence.finalizer = f"{GROUP}/never-set"
    settings.networking.error_backoffs = itertools.repeat(1)
    settings.networking.request_timeout = 60
    settings.networking.connect_timeout = 10
    settings.watching.chunk_size = PAGE_SIZE
    settings.watching.server_timeout = WATCH_SECONDS
    settings.watching.inactivity_timeout = SILENCE_SECONDS
    for resource, selector in watches.label_selectors.items():
        settings.watching.label_selectors[resource[:3]] = selector
    for resource, selector in watches.field_selectors.items():
        settings.watching.field_selectors[resource[:3]] = selector
    return settings


class _NoDiffBase(kopf.DiffBaseStorage):
    """Nothing here is edge-triggered, so nothing needs the previous state of an object."""

    def build(self, **_: Any) -> Any:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


class _NoMemories(ResourceMemories):
    """kopf would keep a record of every object, for daemons and timers that we do not have."""

    async def recall(self, *_: Any, **__: Any) -> ResourceMemory:
        return ResourceMemory()
