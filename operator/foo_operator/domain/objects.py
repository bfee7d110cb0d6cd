"""The objects around a Foo, trimmed to what deciding needs."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

from foo_operator.domain import names
from foo_operator.domain.encoding import Json, pack, parse_time, unpack
from foo_operator.domain.fields import applied_fields
from foo_operator.domain.foo import Foo, condition
from foo_operator.domain.record import Record, load_record

DEPLOYMENT = "Deployment"
SERVICE = "Service"
INGRESS = "Ingress"

# Kubernetes fills, rotates and revokes these; a copy would outlive that.
_LIVE_SECRET_TYPES = ("kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token")

_Identity = tuple[str, str, str, str, int, bool, str | None, str | None, str | None]
"""The fields of Object, in order."""


@dataclass(frozen=True, slots=True)
class Object:
    """All that is kept of an object that no Foo has a claim on."""

    kind: str
    namespace: str
    name: str
    uid: str
    version: int
    deleting: bool
    label: str | None
    controller: str | None
    """As Kind/name."""
    controller_uid: str | None

    @property
    def claimant(self) -> str | None:
        """Name of the Foo that owns it or could adopt it."""
        if self.controller is None:
            return self.label
        return self.controller[4:] if self.controller.startswith("Foo/") else None

    def owned_by(self, foo: Foo) -> bool:
        return self.controller_uid == foo.uid

    def open_to(self, foo: Foo) -> bool:
        """Owned, or adoptable if the Foo asks for it."""
        return self.owned_by(foo) or (self.controller is None and self.label == foo.name)


@dataclass(frozen=True, slots=True)
class Applied(Object):
    digest: str | None
    fields: str
    """Packed: the fields that the API server still counts as ours."""


@dataclass(frozen=True, slots=True)
class Deployment(Applied):
    generation: int
    observed_generation: int
    wanted: int
    paused: bool
    selector: str
    """Packed."""
    selector_labels: str
    """Packed: the pod labels that satisfy the selector."""
    image: str | None
    pod_stamp: str | None
    adopted_template: str | None
    record: Record | None
    replicas: int
    updated: int
    available: int
    progress: str | None
    """The reason of its Progressing condition."""
    replica_failure: tuple[float, str] | None
    """Since when, and why, pods cannot be created."""


@dataclass(frozen=True, slots=True)
class Config(Object):
    """A Secret or ConfigMap that is a source or a snapshot. Its digests never leave memory."""

    always_live: bool
    digests: Mapping[str, bytes] = field(repr=False)
    values: Mapping[str, Mapping[str, str]] | None = field(repr=False)
    """By section (data, binaryData) and key. Kept of sources only."""


def parse_applied(kind: str, body: Json) -> Object:
    """A Deployment, Service or Ingress."""
    identity = _identity(kind, body)
    plain = Object(*identity)
    if plain.claimant is None:
        return plain
    annotations = body["metadata"].get("annotations") or {}
    applied = (*identity, annotations.get(names.APPLIED_DIGEST), sys.intern(applied_fields(body)))
    return _parse_deployment(applied, body) if kind == DEPLOYMENT else Applied(*applied)


def parse_config(kind: str, body: Json, *, is_source: bool) -> Object:
    identity = _identity(kind, body)
    plain = Object(*identity)
    if not is_source and plain.claimant is None:
        return plain
    values = {section: body[section] for section in ("data", "binaryData") if body.get(section)}
    digests = {
        sys.intern(key): blake2b(
            (value or "").encode(), digest_size=16, person=section.encode()
        ).digest()
        for section, entries in values.items()
        for key, value in entries.items()
    }
    always_live = body.get("type") in _LIVE_SECRET_TYPES
    return Config(*identity, always_live, digests, values if is_source else None)


def _identity(kind: str, body: Json) -> _Identity:
    metadata = body["metadata"]
    owners = metadata.get("ownerReferences", ())
    owner = next((owner for owner in owners if owner.get("controller")), None)
    label = (metadata.get("labels") or {}).get(names.FOO_LABEL)
    return (
        kind,
        sys.intern(metadata["namespace"]),
        sys.intern(metadata["name"]),
        metadata["uid"],
        int(metadata["resourceVersion"]),
        "deletionTimestamp" in metadata,
        sys.intern(label) if label else None,
        f"{owner['kind']}/{owner['name']}" if owner else None,
        sys.intern(owner["uid"]) if owner else None,
    )


def _parse_deployment(applied: tuple[*_Identity, str | None, str], body: Json) -> Deployment:
    metadata, spec, status = body["metadata"], body["spec"], body.get("status") or {}
    annotations = metadata.get("annotations") or {}
    pod = spec["template"].get("metadata") or {}
    selector = spec["selector"]
    selecting = {*selector.get("matchLabels", ())}
    selecting.update(term["key"] for term in selector.get("matchExpressions", ()))
    labels = {key: value for key, value in pod.get("labels", {}).items() if key in selecting}
    containers = spec["template"]["spec"]["containers"]
    image = next((c.get("image") for c in containers if c["name"] == "nginx"), None)
    failure = condition(status, "ReplicaFailure")
    progress = condition(status, "Progressing").get("reason")
    return Deployment(
        *applied,
        generation=metadata["generation"],
        observed_generation=status.get("observedGeneration", 0),
        wanted=spec["replicas"],
        paused=spec.get("paused", False),
        selector=pack(selector),
        selector_labels=pack(labels),
        image=image and sys.intern(image),
        pod_stamp=(stamp := pod.get("annotations", {}).get(names.POD_STAMP)) and sys.intern(stamp),
        adopted_template=annotations.get(names.ADOPTED_TEMPLATE),
        record=_parse_record(annotations.get(names.ROLLOUT_STATE)),
        replicas=status.get("replicas", 0),
        updated=status.get("updatedReplicas", 0),
        available=status.get("availableReplicas", 0),
        progress=progress and sys.intern(progress),
        replica_failure=(parse_time(failure.get("lastTransitionTime")), failure.get("message", ""))
        if failure.get("status") == "True"
        else None,
    )


def _parse_record(annotation: str | None) -> Record | None:
    try:
        return load_record(unpack(annotation)) if annotation else None
    except ValueError:
        return None
