"""A workload's surroundings as the operator would see them, and how a Foo's are read."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from foo_operator.domain import names
from foo_operator.domain.config.content import Changes, parse_config
from foo_operator.domain.config.references import CONFIG_MAP, SECRET, Use
from foo_operator.domain.delivery import Delivery
from foo_operator.domain.encoding import parse_time, unpack
from foo_operator.domain.foo.delivery import FooDelivery
from foo_operator.domain.foo.observed import FooObjects, ObservedFoo, observe
from foo_operator.domain.foo.owned import Deployment, parse_applied
from foo_operator.domain.foo.spec import parse_foo
from foo_operator.domain.guard.observed import ObservedGuard
from foo_operator.domain.objects import Object
from foo_operator.domain.settings import Settings
from foo_operator.domain.workloads.kind import Counts, Progress
from foo_operator.domain.workloads.pods import Pod, parse_pod
from foo_operator.kube.client import Client
from foo_operator.kube.errors import ApiError
from foo_operator.kube.resources import BY_KIND, DEPLOYMENTS, PODS, Json, Resource
from foo_operator.plugin.presence import last_written

# The settings Secret is not ours to read. With this, a Foo keeps the default image that it runs.
UNKNOWN_SETTINGS = Settings(default_image_is_invalid=True)


class PodOwner(NamedTuple):
    """A Deployment, StatefulSet or DaemonSet."""

    kind: str
    name: str
    progress: Progress
    counts: Counts


@dataclass(frozen=True)
class View(ABC):
    seen: ObservedFoo | ObservedGuard
    body: Json
    """Of the Foo or the ConfigGuard."""
    pod_bodies: list[Json]
    forbidden: frozenset[str]
    """The kinds that the user may not read. Nothing is known of those."""
    changed_at: float
    """When anyone but the operator last wrote one of these objects, as far as that is recorded."""

    @property
    @abstractmethod
    def delivery(self) -> Delivery: ...

    @property
    @abstractmethod
    def uses(self) -> tuple[Use, ...]: ...

    @property
    @abstractmethod
    def missing(self) -> tuple[str, ...]:
        """The required sources and keys that do not exist."""

    @property
    @abstractmethod
    def owner(self) -> PodOwner | None: ...

    @abstractmethod
    def revision_of(self, pod: Pod) -> int: ...

    @property
    def earlier_owners(self) -> list[PodOwner]:
        return []

    @property
    def bypassed(self) -> list[str]:
        """The pods that read a source itself: they missed the webhook, or it found no snapshot."""
        return []

    @property
    def pending(self) -> Changes:
        """What the sources hold and the current revision does not."""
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


@dataclass(frozen=True)
class FooView(View):
    seen: ObservedFoo
    deployment_body: Json | None

    @property
    def delivery(self) -> FooDelivery:
        return FooDelivery(self.seen)

    @property
    def uses(self) -> tuple[Use, ...]:
        return self.seen.subject.spec.uses

    @property
    def missing(self) -> tuple[str, ...]:
        return self.seen.workload.missing

    @property
    def owner(self) -> PodOwner | None:
        return _owner(self.seen.deployment) if self.seen.deployment else None

    @property
    def earlier_owners(self) -> list[PodOwner]:
        return list(map(_owner, self.seen.replaced))

    def revision_of(self, pod: Pod) -> int:
        return pod.revision


def _owner(deployment: Deployment) -> PodOwner:
    counts = Counts(deployment.replicas, deployment.updated, deployment.available)
    return PodOwner(deployment.kind, deployment.name, deployment.progress, counts)


def may_run(pod: Json, now: float) -> bool:
    """A pod that outlasts its grace period is on a lost node, and may stay for hours."""
    ends = parse_time(pod["metadata"].get("deletionTimestamp")) or float("inf")
    return now < ends and not parse_pod(pod).finished


async def look(client: Client, foo_body: Json) -> FooView:
    """All is read after the Foo, so nothing is older than the status that it is compared with."""
    foo = parse_foo(foo_body)
    lookups = Lookups(client, foo.namespace)
    label = f"{names.FOO_LABEL}={foo.name}"
    # Adopted pods lack the label, and in a rename the status selects only the old pods.
    selectors = {label, unpack(foo.status).get("selector") or label}
    copied_kinds = {use.source.kind for use in foo.spec.uses if not use.live}
    named, labelled, pods, sources, snapshots = await asyncio.gather(
        lookups.one(DEPLOYMENTS, foo.spec.deployment_name),
        lookups.matching(DEPLOYMENTS, label),
        joined(lookups.matching(PODS, selector) for selector in selectors),
        joined(lookups.one(BY_KIND[use.source.kind], use.source.name) for use in foo.spec.uses),
        joined(lookups.matching(BY_KIND[kind], label) for kind in copied_kinds),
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
    seen = observe(objects, UNKNOWN_SETTINGS, time.time())
    changed_at = last_change(foo_body, *named, *sources)
    forbidden = frozenset(lookups.forbidden)
    return FooView(seen, foo_body, pods, forbidden, changed_at, named[0] if named else None)


def last_change(*bodies: Json) -> float:
    return max(last_written(body, by_operator=False) for body in bodies)


class Lookups:
    """Notes what is forbidden instead of failing: the role `view` covers no Secrets."""

    def __init__(self, client: Client, namespace: str) -> None:
        self.forbidden: set[str] = set()
        self._client = client
        self._namespace = namespace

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


async def joined(reads: Iterable[Awaitable[list[Json]]]) -> list[Json]:
    return [body for bodies in await asyncio.gather(*reads) for body in bodies]
