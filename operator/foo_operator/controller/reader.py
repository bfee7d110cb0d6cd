"""Live reads, for the few moments when the cache is not enough. All go into the cache."""

from itertools import product

from foo_operator.controller.view import View
from foo_operator.domain.names import FOO_LABEL, Key
from foo_operator.domain.objects import Config
from foo_operator.domain.rollout import Confirm
from foo_operator.domain.situation import Observed, Situation
from foo_operator.domain.snapshots import snapshot_name
from foo_operator.kube.client import Client
from foo_operator.kube.resources import BY_KIND, PODS


class Reader:
    def __init__(self, client: Client, view: View) -> None:
        self._client = client
        self._view = view

    async def refresh(self, key: Key, kind: str, name: str) -> None:
        store = self._view.stores[kind]
        cached = store.items.get((key.namespace, name))
        if body := await self._client.get(BY_KIND[kind], key.namespace, name):
            store.put(body, key)
        elif cached:
            store.drop((key.namespace, name), cached.version, key)

    async def load_sources(self, observed: Observed) -> bool:
        """Reads the sources that no Foo used when they were last seen. False if there are none."""
        unread = [
            source
            for source in observed.sources
            if source and not (isinstance(source, Config) and source.values is not None)
        ]
        for source in unread:
            await self.refresh(observed.foo.key, source.kind, source.name)
        return bool(unread)

    async def confirm(self, at: Situation, what: Confirm) -> None:
        key = at.foo.key
        # Sources come by the same watches as snapshots, so they are as likely to be behind.
        if what & (Confirm.SOURCES | Confirm.SNAPSHOTS):
            for use in at.foo.spec.uses:
                await self.refresh(key, *use.source)
        if Confirm.SNAPSHOTS in what and at.record:
            recorded = {entry.revision for entry in at.record.history}
            lacking = {revision for revision in recorded if not at.revisions.is_usable(revision)}
            for revision, source in product({at.record.current, *lacking}, at.revisions.present):
                await self.refresh(key, source.kind, snapshot_name(key.name, source.name, revision))
        if Confirm.PODS in what:
            await self._refresh_pods(at)
        if Confirm.FOO in what:  # Last, so that it is the freshest.
            await self.refresh(key, "Foo", key.name)

    async def _refresh_pods(self, at: Situation) -> None:
        key, pods = at.foo.key, self._view.pods
        gone = {pod.name: pod for pod in at.observed.pods}
        selector = f"{FOO_LABEL}={key.name}"
        async for body in self._client.items(PODS, key.namespace, labelSelector=selector):
            pods.put(body, key)
            gone.pop(body["metadata"]["name"], None)
        for pod in gone.values():
            pods.drop((key.namespace, pod.name), pod.version, key)
