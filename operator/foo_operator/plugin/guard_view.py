"""Reads a guarded workload's surroundings, and sees in them what the operator would."""

import asyncio
import time
from dataclasses import dataclass, replace

from foo_operator.domain import names
from foo_operator.domain.config.content import Config, parse_config
from foo_operator.domain.config.references import Use
from foo_operator.domain.guard.belonging import belongs_to
from foo_operator.domain.guard.delivery import GuardDelivery
from foo_operator.domain.guard.marks import label_value
from foo_operator.domain.guard.objects import Job, Target, parse_guard, parse_guarded_pod, parse_job
from foo_operator.domain.guard.observed import (
    GuardObjects,
    ObservedGuard,
    observe,
    revision_named_by,
)
from foo_operator.domain.guard.status import bypassed_pods
from foo_operator.domain.workloads.pods import Pod
from foo_operator.kube.resources import BY_KIND, JOBS, PODS, Json
from foo_operator.plugin.guards import require_target
from foo_operator.plugin.session import Session
from foo_operator.plugin.view import UNKNOWN_SETTINGS, Lookups, PodOwner, View, joined, last_change


@dataclass(frozen=True)
class GuardView(View):
    seen: ObservedGuard
    target: Target

    @property
    def delivery(self) -> GuardDelivery:
        return GuardDelivery(self.seen)

    @property
    def uses(self) -> tuple[Use, ...]:
        live = self.seen.live
        return tuple(replace(u, live=True) if u.source in live else u for u in self.target.uses)

    @property
    def missing(self) -> tuple[str, ...]:
        return self.seen.missing

    @property
    def owner(self) -> PodOwner | None:
        target = self.target
        if self.seen.workload.runs_jobs:
            return None
        return PodOwner(target.kind, target.name, target.progress, target.counts)

    @property
    def bypassed(self) -> list[str]:
        return [pod.name for pod in bypassed_pods(self.seen.pods)]

    def revision_of(self, pod: Pod) -> int:
        return revision_named_by(pod.references, self.seen.workload.state)


async def look_at_guard(session: Session, guard_body: Json) -> GuardView:
    """All is read after the ConfigGuard, so nothing is older than its status."""
    guard = parse_guard(guard_body)
    target = await require_target(session, guard.key)
    lookups = Lookups(session.client, guard.namespace)
    label = f"{names.GUARDED}={label_value(guard.key)}"
    copied_kinds = {use.source.kind for use in target.uses}
    marked, selected, sources, snapshots = await asyncio.gather(
        lookups.matching(PODS, label),
        # Pods from before the guard lack the label.
        joined(lookups.matching(PODS, selector) for selector in {target.selector} - {""}),
        joined(lookups.one(BY_KIND[use.source.kind], use.source.name) for use in target.uses),
        joined(lookups.matching(BY_KIND[kind], label) for kind in copied_kinds),
    )
    jobs = [] if target.selector else await lookups.matching(JOBS, "")
    copies = (parse_config(body["kind"], body, is_source=False) for body in snapshots)
    objects = GuardObjects(
        key=guard.key,
        subject=guard,
        found=target,
        namespace_label="true",  # It is known to be guarded.
        sources=tuple(parse_config(body["kind"], body, is_source=True) for body in sources),
        copies=tuple(copy for copy in copies if isinstance(copy, Config)),
        pods=tuple(map(parse_guarded_pod, marked)),
        jobs=tuple(j for j in map(parse_job, jobs) if isinstance(j, Job) if j.guarded == guard.key),
    )
    seen = observe(objects, UNKNOWN_SETTINGS, time.time())
    # A chart's selector often fits the pods of its other workloads too, and marks get copied.
    own_marked = {pod.name for pod in seen.pods}
    own = (
        *(pod for pod in selected if belongs_to(guard.key, pod["metadata"])),
        *(pod for pod in marked if pod["metadata"]["name"] in own_marked),
    )
    by_name = {pod["metadata"]["name"]: pod for pod in own}
    return GuardView(
        seen=seen,
        body=guard_body,
        pod_bodies=[by_name[name] for name in sorted(by_name)],
        forbidden=frozenset(lookups.forbidden),
        changed_at=last_change(guard_body, *sources, *by_name.values()),
        target=target,
    )
