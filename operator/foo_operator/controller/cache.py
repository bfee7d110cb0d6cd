"""The cluster as last heard of, indexed by the workload that each object concerns.

Every Secret and ConfigMap passes through here, but only the content of those that a workload names
is kept. Of any other object that is not ours, only the identity is.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import fields
from functools import partial
from typing import Any, TypeVar

from foo_operator.domain.config.content import parse_config
from foo_operator.domain.config.references import CONFIG_MAP, SECRET
from foo_operator.domain.delivery import Observation
from foo_operator.domain.encoding import Json
from foo_operator.domain.foo.delivery import FooObservation
from foo_operator.domain.foo.owned import DEPLOYMENT, INGRESS, SERVICE, parse_applied
from foo_operator.domain.foo.spec import Foo, parse_foo
from foo_operator.domain.names import FOO, Key, WorkloadKey
from foo_operator.domain.objects import Object
from foo_operator.domain.workloads.pods import Pod, parse_pod
from foo_operator.runtime.cache import Address, Store

Listener = Callable[[Any, Any, Hashable], None]
Claimed = TypeVar("Claimed", bound=Object | Pod)


class Cache:
    def __init__(self, settings_secret: Key) -> None:
        self.listener: Listener = lambda old, new, origin: None
        self.settings_secret = settings_secret
        self.foos: Store[Foo] = Store(parse_foo, self._foo_changed)
        self.pods: Store[Pod] = Store(parse_pod, self._pod_changed)
        self.objects: dict[str, Store[Object]] = {
            kind: Store(partial(parse_applied, kind), self._object_changed)
            for kind in (DEPLOYMENT, SERVICE, INGRESS)
        } | {
            kind: Store(partial(self._parse_config, kind), self._object_changed)
            for kind in (SECRET, CONFIG_MAP)
        }
        self.stores: dict[str, Store[Any]] = {FOO: self.foos, "Pod": self.pods, **self.objects}
        self._dependents: dict[Address, tuple[Object, ...]] = {}
        self._pods: dict[Address, tuple[Pod, ...]] = {}
        self._named_by: dict[tuple[str, str, str], set[str]] = {}
        """From kind, namespace and name to the Foos whose spec names that object."""

    def workloads(self) -> Iterator[WorkloadKey]:
        return (foo.key for foo in self.foos.items.values())

    def observe(self, key: WorkloadKey) -> Observation | None:
        address, objects = (key.namespace, key.name), self.objects
        foo = self.foos.items.get(address)
        if foo is None:
            return None
        sources = [
            objects[u.source.kind].items.get((key.namespace, u.source.name)) for u in foo.spec.uses
        ]
        return FooObservation(
            foo,
            objects[DEPLOYMENT].items.get((key.namespace, foo.spec.deployment_name)),
            objects[SERVICE].items.get(address),
            objects[INGRESS].items.get(address),
            tuple(sources),
            self._dependents.get(address, ()),
            self._pods.get(address, ()),
        )

    def concerned_by(self, item: Object | Pod) -> set[WorkloadKey]:
        if isinstance(item, Foo):
            return {item.key}
        names = {item.claimant} if item.claimant else set()
        if isinstance(item, Object):
            names.update(self._named_by.get((item.kind, item.namespace, item.name), ()))
            if item.kind in (DEPLOYMENT, SERVICE, INGRESS):
                names.add(item.name)
        known = (name for name in names if (item.namespace, name) in self.foos.items)
        return {WorkloadKey(FOO, item.namespace, name) for name in known}

    def _parse_config(self, kind: str, body: Json) -> Object:
        metadata = body["metadata"]
        is_source = self._is_source(kind, metadata["namespace"], metadata["name"])
        return parse_config(kind, body, is_source=is_source)

    def _is_source(self, kind: str, namespace: str, name: str) -> bool:
        is_settings = kind == SECRET and (namespace, name) == self.settings_secret
        return is_settings or (kind, namespace, name) in self._named_by

    def _foo_changed(self, old: Foo | None, new: Foo | None, origin: Hashable) -> None:
        before, after = _named_objects(old), _named_objects(new)
        if new:
            for named in after - before:
                self._named_by.setdefault(named, set()).add(new.name)
        if old:
            for named in before - after:
                self._named_by[named].discard(old.name)
                if not self._named_by[named]:
                    del self._named_by[named]
                    self._forget_content(*named)
        self.listener(old, new, origin)

    def _forget_content(self, kind: str, namespace: str, name: str) -> None:
        items = self.objects[kind].items
        item = items.get((namespace, name))
        if item and item.claimant is None and not self._is_source(kind, namespace, name):
            items[namespace, name] = Object(*(getattr(item, f.name) for f in fields(Object)))

    def _object_changed(self, old: Object | None, new: Object | None, origin: Hashable) -> None:
        _reindex(self._dependents, old, new)
        self.listener(old, new, origin)

    def _pod_changed(self, old: Pod | None, new: Pod | None, origin: Hashable) -> None:
        _reindex(self._pods, old, new)
        self.listener(old, new, origin)


def _named_objects(foo: Foo | None) -> set[tuple[str, str, str]]:
    if foo is None:
        return set()
    named = {(use.source.kind, foo.namespace, use.source.name) for use in foo.spec.uses}
    if foo.spec.deployment_name != foo.name:
        named.add((DEPLOYMENT, foo.namespace, foo.spec.deployment_name))
    return named


def _reindex(
    index: dict[Address, tuple[Claimed, ...]], old: Claimed | None, new: Claimed | None
) -> None:
    if old and old.claimant:
        address = (old.namespace, old.claimant)
        if rest := tuple([item for item in index.pop(address) if item is not old]):
            index[address] = rest
    if new and new.claimant:
        others: tuple[Claimed, ...] = index.get((new.namespace, new.claimant), ())
        index[new.namespace, new.claimant] = (*others, new)
