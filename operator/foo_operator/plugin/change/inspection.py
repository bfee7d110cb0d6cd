"""Who uses which source, and what guards it, as plain data. It needs no operator."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum

from foo_operator.domain import names
from foo_operator.domain.config.references import (
    Source,
    Use,
    has_readiness_probe,
    live_sources,
    uses_of,
)
from foo_operator.domain.encoding import Json, unpack
from foo_operator.domain.foo.spec import parse_foo
from foo_operator.domain.guard.choice import why_unguarded
from foo_operator.domain.guard.objects import NAMESPACE, Target, parse_target
from foo_operator.domain.names import WorkloadKey
from foo_operator.domain.objects import condition
from foo_operator.domain.reasons import Reason
from foo_operator.domain.workloads.kinds import KINDS
from foo_operator.plugin.change.documents import workload_of

_LEFT_ALONE = "kube-system"

KeysBySource = Mapping[Source, frozenset[str] | None]
"""Of one namespace. None: it does not exist. Of a source that is left out, nothing is known."""


class Protection(StrEnum):
    GUARDED = "Guarded"
    """A Foo counts as guarded."""
    PENDING = "Pending"
    """Its labels ask for a guard, but the operator has yet to mark its pod template."""
    UNGUARDED = "Unguarded"
    LIVE = "Live"
    """Of one use of a source: the workload is guarded, but reads that source itself."""


def inspection(bodies: Iterable[Json], keys: Mapping[str, KeysBySource] | None = None) -> Json:
    """`bodies` are workloads, Foos, ConfigGuards and Namespaces, each with its `kind`.

    `keys` is by namespace. Workloads that name no source are left out, and so are the Deployments
    of Foos.
    """
    known: Mapping[str, KeysBySource] = defaultdict(dict, keys or {})
    by_kind: dict[str, list[Json]] = defaultdict(list)
    for body in bodies:
        by_kind[body["kind"]].append(body)
    guards = {workload_of(body): body for body in by_kind[names.CONFIG_GUARD]}
    labels = {
        body["metadata"]["name"]: (body["metadata"].get("labels") or {}).get(names.GUARD)
        for body in by_kind[NAMESPACE]
    }
    found = [_foo(body, known) for body in by_kind[names.FOO]]
    found += (_guardable(body, guards, labels, known) for kind in KINDS for body in by_kind[kind])
    workloads = sorted(
        (each for each in found if each.get("sources")),
        key=lambda each: (each["namespace"], each["name"]),
    )
    return {"sources": _sources(workloads), "workloads": workloads}


def _sources(workloads: Iterable[Json]) -> list[Json]:
    users: dict[tuple[str, str], list[Json]] = defaultdict(list)
    for workload in workloads:
        for use in workload["sources"]:
            user = {"kind": workload["kind"], "name": workload["name"]}
            user |= {"protection": use["protection"], "keys": use["keys"]}
            users[workload["namespace"], use["source"]].append(user)
    return [
        {"namespace": namespace, "source": source, "users": users[namespace, source]}
        for namespace, source in sorted(users)
    ]


def _foo(body: Json, keys: Mapping[str, KeysBySource]) -> Json:
    foo = parse_foo(body)
    replicas = foo.spec.replicas
    pods = (body.get("status") or {}).get("replicas", 1) if replicas is None else replicas
    return _workload(foo.key, Protection.GUARDED, foo.spec.uses, keys[foo.namespace]) | {
        "readinessProbe": foo.spec.has_readiness_probe,
        "downDuringTrial": _why_a_deployment_is_down(unpack(foo.spec.rollout.strategy), pods),
    }


def _guardable(
    body: Json,
    guards: Mapping[WorkloadKey, Json],
    labels: Mapping[str, str | None],
    keys: Mapping[str, KeysBySource],
) -> Json:
    kind, found = KINDS[body["kind"]], parse_target(body["kind"], body)
    if found.controller and found.claimant:
        return {}
    key = WorkloadKey(found.kind, found.namespace, found.name)
    pod_spec = kind.pod_template(body).get("spec") or {}
    asking = replace(found, guard_label="true") if isinstance(found, Target) else found
    obstacle = why_unguarded(asking, None)
    if key.namespace == _LEFT_ALONE:
        obstacle = f"the operator leaves {_LEFT_ALONE} alone"

    protection, restarts = Protection.UNGUARDED, 0
    if isinstance(found, Target) and not obstacle:
        # As under any unclear label, what has the operator's marks is guarded.
        if not why_unguarded(found, labels.get(key.namespace, "unknown")):
            protection = Protection.GUARDED if found.marks else Protection.PENDING
        if not (found.marks or kind.runs_jobs or found.progress.paused):
            restarts = found.progress.wanted
    uses = uses_of(pod_spec, live_sources(guards.get(key, {}).get("spec") or {}))
    if protection is Protection.PENDING and all(use.live for use in uses):
        protection, restarts = Protection.GUARDED, 0  # There is nothing to mark.
    is_pending = protection is Protection.PENDING
    return _workload(key, protection, uses, keys[key.namespace]) | {
        "cannotBeGuarded": obstacle,
        "whyPending": why_pending(guards.get(key, {})) if is_pending else None,
        "guardingRestarts": restarts,
        "readinessProbe": None if kind.runs_jobs else has_readiness_probe(pod_spec),
        "downDuringTrial": _why_down(body),
    }


def why_pending(guard: Json) -> str | None:
    """What the ConfigGuard of a workload without marks says, if guarding has not started."""
    ready = condition(guard.get("status") or {}, "Ready")
    is_on_its_way = ready.get("reason") in (None, Reason.SYNCED, Reason.PROGRESSING)
    return None if is_on_its_way else str(ready["message"])


def _workload(
    key: WorkloadKey, protection: Protection, uses: Sequence[Use], keys: KeysBySource
) -> Json:
    is_guarded = protection is not Protection.UNGUARDED
    return {
        "namespace": key.namespace,
        "kind": key.kind,
        "name": key.argument,
        "protection": protection.value,
        "cannotBeGuarded": None,
        "whyPending": None,
        "missing": list(_missing(uses, keys)),
        "guardingRestarts": 0,
        "sources": [
            {
                "source": use.source.argument,
                "kind": use.source.kind,
                "name": use.source.name,
                "required": use.required,
                "protection": (Protection.LIVE if use.live and is_guarded else protection).value,
                "keys": None if use.keys is None else sorted(use.keys),
            }
            for use in uses
        ],
    }


def _missing(uses: Iterable[Use], keys: KeysBySource) -> Iterator[str]:
    """As in a status, a Live source does not count: the pod itself may bring it about."""
    for use in (each for each in uses if each.required and not each.live and each.source in keys):
        if (present := keys[use.source]) is None:
            yield str(use.source)
        else:
            yield from (f"key {key} of {use.source}" for key in sorted(use.required_keys - present))


def _why_down(body: Json) -> str | None:
    """Why no pod would serve while the first new one starts, or fails to."""
    spec = body["spec"]
    if body["kind"] == "Deployment":
        return _why_a_deployment_is_down(spec.get("strategy", {}), spec["replicas"])
    limits = spec.get("updateStrategy", {}).get("rollingUpdate") or {}
    progress = KINDS[body["kind"]].progress(body)
    if body["kind"] == "CronJob" or progress.partial or limits.get("maxSurge", 0) not in (0, "0%"):
        return None
    return _why_all_may_end(limits.get("maxUnavailable", 1), progress.wanted, round_up=True)


def _why_a_deployment_is_down(strategy: Json, pods: int) -> str | None:
    if strategy.get("type") == "Recreate":
        return "its strategy is Recreate" if pods else None
    limits = strategy.get("rollingUpdate", {})
    unavailable = limits.get("maxUnavailable", "25%")
    if pods == 1 and limits.get("maxSurge") in (0, "0%"):
        unavailable = 1
    return _why_all_may_end(unavailable, pods, round_up=False)


def _why_all_may_end(unavailable: int | str, pods: int, *, round_up: bool) -> str | None:
    if isinstance(unavailable, str):
        unavailable = (int(unavailable.removesuffix("%")) * pods + 99 * round_up) // 100
    if not 0 < pods <= unavailable:
        return None
    return "its only pod ends first" if pods == 1 else "maxUnavailable lets all its pods end first"
