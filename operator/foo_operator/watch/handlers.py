"""Runs kopf, which discovers, lists, watches, reconnects and dispatches.

Each kind gets one `on.event` handler, which hands the event to the reflector. No other handler is
registered, and all that would write to the cluster is off: Events, peering, finalizers, and state
in annotations.

kopf expects to own the process. Here it is a guest, which may fail and be started again, so
`run_kopf` takes the signals back from it and leaves none of its tasks behind.
"""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

import aiohttp
import kopf

from foo_operator.internals import forgetful_kopf_memories
from foo_operator.runtime.task_tree import task_tree
from foo_operator.watch.reflector import Reflector
from foo_operator.watch.spec import WatchGroup

# The server ends each watch in time, so one that outlasts this has gone silent.
WATCH_SECONDS = 25
SILENCE_SECONDS = 30


async def run_kopf(
    group: WatchGroup,
    reflector: Reflector,
    session: aiohttp.ClientSession,
    server: str,
    restore_signal_handlers: Callable[[], None],
) -> BaseException | None:
    """Returns what made kopf give up."""
    # When one watcher fails, kopf leaves the others running. `kopf.operator` would stop them, but
    # only by cancelling every newer task of the process, ours included.
    async with task_tree():
        tasks = await kopf.spawn_tasks(
            registry=_registry(group, reflector, session, server),
            settings=_settings(group),
            memories=forgetful_kopf_memories(),
            identity="unused",  # type: ignore[arg-type]  # Or kopf would ask DNS for one.
            standalone=True,
            clusterwide=not group.namespaces,
            namespaces=group.namespaces,
        )
        restore_signal_handlers()
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        errors = [task.exception() for task in ended if not task.cancelled()]
    return next(filter(None, errors), None)


def _registry(
    group: WatchGroup, reflector: Reflector, session: aiohttp.ClientSession, server: str
) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()

    @kopf.on.login(registry=registry)
    async def log_in(**_: Any) -> kopf.AiohttpSession:
        return kopf.AiohttpSession(server=server, aiohttp_session=session)

    for watch in group.watches:
        resource = watch.resource

        @kopf.on.event(*resource[:3], id=resource.qualified_name, param=watch, registry=registry)
        async def on_event(event: Any, param: Any = None, **_: Any) -> None:
            reflector.on_event(param, event["type"], event["object"])

    return registry


def _settings(group: WatchGroup) -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    settings.process.ultimate_exiting_timeout = None
    settings.queueing.idle_timeout = 0.05
    settings.queueing.exit_timeout = 0.2
    settings.persistence.diffbase_storage = _NoDiffBase()
    # kopf removes its finalizer wherever it finds it, and another operator may use the default.
    settings.persistence.finalizer = "foo-operator.invalid/never-set"
    settings.networking.error_backoffs = itertools.repeat(1)
    settings.networking.request_timeout = 60
    settings.networking.connect_timeout = 10
    settings.watching.server_timeout = WATCH_SECONDS
    settings.watching.inactivity_timeout = SILENCE_SECONDS
    for watch in group.watches:
        if watch.label_selector:
            settings.watching.label_selectors[watch.resource[:3]] = watch.label_selector
        if watch.field_selector:
            settings.watching.field_selectors[watch.resource[:3]] = watch.field_selector
    return settings


class _NoDiffBase(kopf.DiffBaseStorage):
    """Nothing here is edge-triggered, so nothing needs the previous state of an object."""

    def build(self, **_: Any) -> Any:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None
