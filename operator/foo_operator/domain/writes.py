"""The writes that a plan can ask for, and the one that brings an object in line, if any."""

from dataclasses import dataclass

from foo_operator.domain import names
from foo_operator.domain.encoding import Json, unpack
from foo_operator.domain.fields import covers, holds
from foo_operator.domain.foo import Foo
from foo_operator.domain.objects import Applied, Object


@dataclass(frozen=True, slots=True)
class Write:
    kind: str
    name: str


@dataclass(frozen=True, slots=True)
class Create(Write):
    body: Json


@dataclass(frozen=True, slots=True)
class Apply(Write):
    body: Json
    existing: Object | None
    takes_over: bool = False
    """Replace the spec that is there instead of merging into it."""
    body_if_same_pods: Json | None = None
    """Used instead if the pod template that is there turns out to be the wanted one."""


@dataclass(frozen=True, slots=True)
class Patch(Write):
    body: Json
    existing: Object


@dataclass(frozen=True, slots=True)
class Delete(Write):
    existing: Object


def is_current(foo: Foo, body: Json, existing: Applied) -> bool:
    metadata = body["metadata"]
    if (
        not existing.owned_by(foo)
        or existing.digest != metadata["annotations"][names.APPLIED_DIGEST]
    ):
        return False
    managed = {"labels": metadata["labels"], "annotations": metadata["annotations"]}
    return covers(unpack(existing.fields), {"metadata": managed, "spec": body["spec"]})


def apply(foo: Foo, body: Json, existing: Applied | None) -> Apply:
    # Our digest is someone else's field after adoption, a restore or `kubectl rollout undo`.
    takes_over = existing is not None and not (
        existing.owned_by(foo)
        and holds(unpack(existing.fields), "metadata", "annotations", names.APPLIED_DIGEST)
    )
    return Apply(body["kind"], body["metadata"]["name"], body, existing, takes_over)


def delete(existing: Object) -> Delete:
    return Delete(existing.kind, existing.name, existing)
