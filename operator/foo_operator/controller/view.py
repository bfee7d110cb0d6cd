"""The cluster as last heard of, indexed by the Foo that each object concerns."""

from collections.abc import Callable, Hashable
from dataclasses import fields
from functools import partial
from typing import Any, TypeVar

from foo_operator.domain.encoding import Json
from foo_operator.domain.foo import Foo, parse_foo
from foo_operator.domain.names import Key
from foo_operator.domain.objects import (
    DEPLOYMENT,
    INGRESS,
    SERVICE,
    Object,
    parse_applied,
    parse_config,
)
from foo_operator.domain.pods import Pod, parse_pod
from foo_operator.domain.situation import Observed
from foo_operator.domain.sources import CONFIG_MAP, SECRET
from foo_operator.runtime.cache import Address, Store

Listener = Callable[[Any, Any, Hashable], None]
Claimed = TypeVar("Claimed", bound=Object | Pod)


class View:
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
        self.stores: dict[str, Store[Any]] = {"Foo": self.foos, "Pod": self.pods, **self.objects}
        self._dependents: dict[Address, tuple[Object, ...]] = {}
        self._pods: dict[Address, tuple[Pod, ...]] = {}
        self._named_by: dict[tuple[str, str, str], set[str]] = {}
        """From kind, namespace and name to the Foos whose spec names that object."""

    def observe(self, key: Key) -> Observed | None:
        foo = self.foos.items.get(key)
        if foo is None:
            return None
        objects, namespace = self.objects, foo.namespace
        return Observed(
            foo,
            objects[DEPLOYMENT].items.get((namespace, foo.spec.deployment_name)),
            objects[SERVICE].items.get(key),
            objects[INGRESS].items.get(key),
            tuple(
                [
                    objects[use.source.kind].items.get((namespace, use.source.name))
                    for use in foo.spec.uses
                ]
            ),
            self._dependents.get(key, ()),
            self._pods.get(key, ()),
        )

    def foos_concerned_by(self, item: Object | Pod) -> set[str]:
        names = {item.claimant} if item.claimant else set()
        if isinstance(item, Object):
            names.update(self._named_by.get((item.kind, item.namespace, item.name), ()))
            if item.kind in (DEPLOYMENT, SERVICE, INGRESS):
                names.add(item.name)
        return {name for name in names if (item.namespace, name) in self.foos.items}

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
