"""Reads a Foo's surroundings, and sees in them what the operator would."""

import asyncio
import time
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass

from foo_operator.domain import names
from foo_operator.domain.config.content import Changes, parse_config
from foo_operator.domain.config.references import CONFIG_MAP, SECRET
from foo_operator.domain.encoding import parse_time, unpack
from foo_operator.domain.foo.observed import FooObjects, ObservedFoo, observe
from foo_operator.domain.foo.owned import parse_applied
from foo_operator.domain.foo.spec import Foo, parse_foo
from foo_operator.domain.objects import Object
from foo_operator.domain.settings import Settings
from foo_operator.domain.workloads.pods import Pod, parse_pod
from foo_operator.kube.client import Client
from foo_operator.kube.errors import ApiError
from foo_operator.kube.resources import BY_KIND, DEPLOYMENTS, PODS, Json, Resource

# The settings Secret is not ours to read. With this, a Foo keeps the default image that it runs.
_UNKNOWN_SETTINGS = Settings(default_image_is_invalid=True)


@dataclass(frozen=True)
class FooView:
    seen: ObservedFoo
    foo_body: Json
    deployment_body: Json | None
    pod_bodies: list[Json]
    forbidden: frozenset[str]
    """The kinds that the user may not read. Nothing is known of those."""

    @property
    def pending(self) -> Changes:
        """What the sources hold and the Deployment's revision does not."""
        workload = self.seen.workload
        changed = workload.by_source(workload.pending) if workload.state.current else {}
        return {source: keys for source, keys in changed.items() if self.may_read(source.kind)}

    @property
    def sees_content(self) -> bool:
        return self.may_read(SECRET) and self.may_read(CONFIG_MAP)

    @property
    def running_pods(self) -> list[Pod]:
        return [parse_pod(body) for body in self.pod_bodies if may_run(body, self.seen.now)]

    def may_read(self, kind: str) -> bool:
        return kind not in self.forbidden


def may_run(pod: Json, now: float) -> bool:
    """A pod that outlasts its grace period is on a lost node, and may stay for hours."""
    ends = parse_time(pod["metadata"].get("deletionTimestamp")) or float("inf")
    return now < ends and not parse_pod(pod).finished


async def look(client: Client, foo_body: Json) -> FooView:
    """All is read after the Foo, so nothing is older than the status that it is compared with."""
    foo = parse_foo(foo_body)
    lookups = _Lookups(client, foo)
    label = f"{names.FOO_LABEL}={foo.name}"
    # Adopted pods lack the label, and in a rename the status selects only the old pods.
    selectors = {label, unpack(foo.status).get("selector") or label}
    copied_kinds = {use.source.kind for use in foo.spec.uses if not use.live}
    named, labelled, pods, sources, snapshots = await asyncio.gather(
        lookups.one(DEPLOYMENTS, foo.spec.deployment_name),
        lookups.matching(DEPLOYMENTS, label),
        _joined(lookups.matching(PODS, selector) for selector in selectors),
        _joined(lookups.one(BY_KIND[use.source.kind], use.source.name) for use in foo.spec.uses),
        _joined(lookups.matching(BY_KIND[kind], label) for kind in copied_kinds),
    )
    by_name = {pod["metadata"]["name"]: pod for pod in pods}
    pods = [by_name[name] for name in sorted(by_name)]
    dependents: list[Object] = [parse_applied(DEPLOYMENTS.kind, body) for body in labelled]
    dependents += (parse_config(body["kind"], body, is_source=False) for body in snapshots)
    objects = FooObjects(
        subject=foo,
        deployment=parse_applied(DEPLOYMENTS.kind, named[0]) if named else None,
        sources=tuple(parse_config(body["kind"], body, is_source=True) for body in sources),
        dependents=tuple(dependents),
        pods=tuple(map(parse_pod, pods)),
    )
    seen = observe(objects, _UNKNOWN_SETTINGS, time.time())
    return FooView(seen, foo_body, named[0] if named else None, pods, frozenset(lookups.forbidden))


class _Lookups:
    """Notes what is forbidden instead of failing: the role `view` covers no Secrets."""

    def __init__(self, client: Client, foo: Foo) -> None:
        self.forbidden: set[str] = set()
        self._client = client
        self._namespace = foo.namespace

    async def one(self, resource: Resource, name: str) -> list[Json]:
        async def get() -> list[Json]:
            found = await self._client.get(resource, self._namespace, name)
            # A malformed name in a template, such as ".", can address something else.
            return [found] if found and found.get("kind") == resource.kind else []

        return await self._unless_forbidden(resource, get())

    async def matching(self, resource: Resource, selector: str) -> list[Json]:
        async def collect() -> list[Json]:
            items = self._client.items(resource, self._namespace, labelSelector=selector)
            return [item | {"kind": resource.kind} async for item in items]

        return await self._unless_forbidden(resource, collect())

    async def _unless_forbidden(
        self, resource: Resource, read: Awaitable[list[Json]]
    ) -> list[Json]:
        try:
            return await read
        except ApiError as error:
            if error.code == 403:
                self.forbidden.add(resource.kind)
            elif error.code != 400:  # No object can have that name.
                raise
            return []


async def _joined(reads: Iterable[Awaitable[list[Json]]]) -> list[Json]:
    return [body for bodies in await asyncio.gather(*reads) for body in bodies]
