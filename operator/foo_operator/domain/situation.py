"""What was observed of one Foo, and what follows from it before anything is decided."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from foo_operator.domain.encoding import digest
from foo_operator.domain.foo import Foo
from foo_operator.domain.health import Health, health_of
from foo_operator.domain.objects import Deployment, Object
from foo_operator.domain.pods import Pod
from foo_operator.domain.record import Outcome, Record
from foo_operator.domain.revisions import Revisions, revisions_of
from foo_operator.domain.settings import Settings


class Observed(NamedTuple):
    """`deployment`, `service` and `ingress` have the names that the Foo uses, whoever owns them."""

    foo: Foo
    deployment: Object | None
    service: Object | None
    ingress: Object | None
    sources: tuple[Object | None, ...]
    dependents: tuple[Object, ...]
    """Every object that names this Foo as its controller or in its label."""
    pods: tuple[Pod, ...]


@dataclass(frozen=True, slots=True)
class Situation:
    observed: Observed
    foo: Foo
    settings: Settings
    now: float
    deployment: Deployment | None
    """The one that the Foo asks for, if it may have it."""
    replaced: tuple[Deployment, ...]
    """Those under an earlier `deploymentName`, the one with the most available pods first."""
    image: str
    template: str
    """A digest of the template as it should be now."""
    record: Record | None
    revisions: Revisions
    health: Health
    """Of the pods that the record describes, or that the template does if there is no record."""

    @property
    def serving(self) -> Deployment | None:
        """The Deployment that takes the traffic: during a rename, still the old one."""
        return self.replaced[0] if self.replaced and not self.renamed else self.deployment

    @property
    def renamed(self) -> bool:
        return self.health.rolled_out and not (self.deployment and self.deployment.deleting)


def situation_of(observed: Observed, settings: Settings, now: float) -> Situation:
    foo = observed.foo
    named = observed.deployment
    deployment = named if isinstance(named, Deployment) and named.open_to(foo) else None
    replaced = sorted(
        (
            other
            for other in observed.dependents
            if isinstance(other, Deployment)
            and other.name != foo.spec.deployment_name
            and other.owned_by(foo)
            and not other.deleting
        ),
        key=lambda other: (-other.available, other.name),
    )
    revisions = revisions_of(foo, observed.sources, observed.dependents)

    image = settings.default_image
    if settings.default_image_is_invalid and (running := deployment or next(iter(replaced), None)):
        image = running.image or image
    template = digest(foo.spec.template or image, [tuple(use.source) for use in revisions.uses])

    copies = (holder.record for holder in (foo, deployment, *replaced) if holder and holder.record)
    record = max(copies, key=lambda copy: copy.sequence, default=None) if revisions.uses else None
    stamp: str | None = (record or Record(template=template)).pod_stamp
    if deployment and deployment.adopted_template == template:
        stamp = deployment.pod_stamp
    started = record.started if record else 0
    rejected = record.entry(record.rejected) if record else None
    back_at = rejected.time if rejected and rejected.outcome is Outcome.ROLLED_BACK else math.inf
    return Situation(
        observed=observed,
        foo=foo,
        settings=settings,
        now=now,
        deployment=deployment,
        replaced=tuple(replaced),
        image=image,
        template=template,
        record=record,
        revisions=revisions,
        health=health_of(deployment, observed.pods, stamp, foo.spec.rollout, now, started, back_at),
    )
