"""Turns a change in the cluster into the keys of the workloads that it concerns, and logs it."""

import logging
from collections.abc import Hashable

from foo_operator.controller.cache import Cache
from foo_operator.controller.peers import Peers
from foo_operator.controller.settings import SettingsSource
from foo_operator.domain.config.references import SECRET
from foo_operator.domain.foo.owned import Deployment
from foo_operator.domain.foo.spec import Foo
from foo_operator.domain.names import WorkloadKey
from foo_operator.domain.objects import Object
from foo_operator.domain.workloads.pods import Pod
from foo_operator.runtime.cache import Origin
from foo_operator.runtime.queue import Priority, WorkQueue

log = logging.getLogger(__name__)

Item = Object | Pod


class Triggers:
    def __init__(
        self, cache: Cache, queue: WorkQueue[WorkloadKey], peers: Peers, settings: SettingsSource
    ) -> None:
        self._cache = cache
        self._queue = queue
        self._peers = peers
        self._settings = settings

    def on_change(self, old: Item | None, new: Item | None, origin: Hashable) -> None:
        item = new or old
        assert item is not None
        _log_change(old, new)
        priority = _priority(old, new, origin)
        for key in {key for each in (old, new) if each for key in self._cache.concerned_by(each)}:
            self._peers.invalidate(key)
            if key != origin:  # A reconcile has already taken its own replies into account.
                self._queue.add(key, priority)

        is_secret = isinstance(item, Object) and item.kind == SECRET
        if is_secret and (item.namespace, item.name) == self._cache.settings_secret:
            self._settings.observe(new if isinstance(new, Object) else None)

    def on_new_settings(self) -> None:
        for key in self._cache.workloads():
            self._queue.add(key, Priority.BACKLOG)

    def resync(self) -> None:
        for store in self._cache.stores.values():
            store.sweep()
        for key in self._cache.workloads():
            self._queue.nudge(key, Priority.BACKLOG)


def _priority(old: Item | None, new: Item | None, origin: Hashable) -> Priority:
    """What a person just did to a running application goes before creations and start-up."""
    if old is None:
        return Priority.BACKLOG if origin is Origin.LIST else Priority.NORMAL
    if isinstance(old, Foo) and isinstance(new, Foo):
        return Priority.URGENT if _is_edit(old, new) else Priority.NORMAL
    if isinstance(old, Deployment):
        same_spec = isinstance(new, Deployment) and new.generation == old.generation
        return Priority.NORMAL if same_spec else Priority.URGENT
    return Priority.NORMAL


def _is_edit(old: Foo, new: Foo) -> bool:
    return (old.generation, old.controls) != (new.generation, new.controls)


def _log_change(old: Item | None, new: Item | None) -> None:
    if isinstance(old, Foo) and isinstance(new, Foo) and old.uid == new.uid:
        if _is_edit(old, new):
            log.info("%s changed (generation %d)", new.key, new.generation)
        return
    if isinstance(old, Foo):
        log.info("%s deleted", old.key)
    if isinstance(new, Foo):
        log.info("%s added", new.key)
    if isinstance(new, Pod) and not (isinstance(old, Pod) and old.phase == new.phase):
        log.info("Pod %s of Foo %s/%s is %s", new.name, new.namespace, new.claimant, new.phase)
    elif isinstance(old, Pod) and new is None:
        log.info("Pod %s of Foo %s/%s is gone", old.name, old.namespace, old.claimant)
