"""A Foo, with its defaults filled in."""

import sys
from dataclasses import dataclass
from functools import lru_cache

from foo_operator.domain import names
from foo_operator.domain.encoding import Json, pack, unpack, without_nulls
from foo_operator.domain.reasons import Reason
from foo_operator.domain.record import Record, load_record, parse_revision
from foo_operator.domain.sources import Source, Use, uses_of

_REASONS = {reason.value: reason for reason in Reason}


@dataclass(frozen=True, slots=True)
class Rollout:
    strategy: str
    min_ready_seconds: int
    progress_deadline_seconds: int
    soak_seconds: int
    halts: bool
    staged: bool
    wave: int
    history_limit: int


@dataclass(frozen=True, slots=True)
class Spec:
    """`template`, `service` and `ingress` only pass through, so they stay packed."""

    deployment_name: str
    replicas: int | None
    template: str | None
    service: str | None
    ingress: str | None
    uses: tuple[Use, ...]
    rollout: Rollout
    suspend: bool


@dataclass(frozen=True, slots=True)
class Foo:
    namespace: str
    name: str
    uid: str
    version: int
    generation: int
    deleting: bool
    spec: Spec
    pin: str | None
    promote: str | None
    status: str
    """Packed."""
    reason: Reason | None
    record: Record | None

    @property
    def key(self) -> names.Key:
        return names.Key(self.namespace, self.name)

    @property
    def pinned_revision(self) -> int:
        return parse_revision(self.pin or "")


def parse_foo(body: Json) -> Foo:
    metadata = body["metadata"]
    annotations = metadata.get("annotations") or {}
    status = body.get("status") or {}
    return Foo(
        namespace=sys.intern(metadata["namespace"]),
        name=sys.intern(metadata["name"]),
        uid=sys.intern(metadata["uid"]),
        version=int(metadata["resourceVersion"]),
        generation=metadata["generation"],
        deleting="deletionTimestamp" in metadata,
        spec=_parse_spec(body.get("spec") or {}, metadata["name"]),
        pin=annotations.get(names.PIN, "").strip() or None,
        promote=annotations.get(names.PROMOTE) or None,
        status=pack(status),
        reason=_REASONS.get(condition(status, "Ready").get("reason", "")),
        record=load_record(status.get("config")),
    )


def condition(status: Json, kind: str) -> Json:
    """Empty if there is none of that type."""
    for found in status.get("conditions") or ():
        if found["type"] == kind:
            return dict(found)
    return {}


def _parse_spec(spec: Json, name: str) -> Spec:
    template, service, ingress = (
        without_nulls(spec.get(field)) for field in ("template", "service", "ingress")
    )
    live = frozenset(
        Source(source["kind"], source["name"])
        for source in spec.get("sources", ())
        if source.get("policy") == "Live"
    )
    return Spec(
        deployment_name=sys.intern(spec.get("deploymentName") or name),
        replicas=spec.get("replicas"),
        template=pack(template) if template else None,
        service=pack(service) if service else None,
        ingress=pack(ingress) if ingress else None,
        uses=uses_of(template.get("spec", {}), live) if template else (),
        rollout=_parse_rollout(pack(spec.get("rollout", {}))),
        suspend=spec.get("suspend", False),
    )


@lru_cache(maxsize=256)  # Most Foos agree here, and so share one object.
def _parse_rollout(packed: str) -> Rollout:
    rollout = unpack(packed)
    strategy = {"type": "RollingUpdate"} | rollout.get("strategy", {})
    if strategy["type"] == "RollingUpdate":
        limits = strategy.get("rollingUpdate", {})
        strategy["rollingUpdate"] = {"maxUnavailable": 0, "maxSurge": "25%"} | limits
    return Rollout(
        strategy=pack(strategy),
        min_ready_seconds=rollout.get("minReadySeconds", 5),
        progress_deadline_seconds=rollout.get("progressDeadlineSeconds", 600),
        soak_seconds=rollout.get("soakSeconds", 60),
        halts=rollout.get("onFailure") == "Halt",
        staged=rollout.get("ordering") != "Independent",
        wave=rollout.get("wave", 0),
        history_limit=rollout.get("revisionHistoryLimit", 3),
    )
