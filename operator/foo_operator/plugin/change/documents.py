"""Changes as plain data, from the statuses alone. They hold names of keys, and never a value."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from foo_operator.domain import names
from foo_operator.domain.change.part import Part, Stage, parts_in
from foo_operator.domain.change.whole import SourceChange, change_of
from foo_operator.domain.config.references import Source
from foo_operator.domain.encoding import Json, format_time
from foo_operator.domain.guard.objects import workload_of_guard
from foo_operator.domain.names import WorkloadKey
from foo_operator.domain.objects import condition
from foo_operator.domain.rollout.policy import Controls


def change_documents(subjects: Iterable[Json]) -> list[Json]:
    """The latest change to each source, complete ones too, by namespace and source.

    `subjects` are Foos and ConfigGuards, of any namespaces.
    """
    bodies = {workload_of(body): body for body in subjects}
    parts: dict[tuple[str, Source], dict[WorkloadKey, Part]] = defaultdict(dict)
    for key, body in bodies.items():
        for source, part in parts_in(body.get("status") or {}).items():
            parts[key.namespace, source][key] = part
    return [
        change_document(namespace, source, change_of(source, parts[namespace, source]), bodies)
        for namespace, source in sorted(parts)
    ]


def change_document(
    namespace: str, source: Source, change: SourceChange | None, bodies: Mapping[WorkloadKey, Json]
) -> Json:
    """Without a change it has the same fields, with `course` null and no workloads."""
    parts = change.parts if change else {}
    workloads = [_workload(key, part, bodies[key]) for key, part in parts.items()]
    return {
        "namespace": namespace,
        "source": source.argument,
        "kind": source.kind,
        "name": source.name,
        "course": change.course.value if change else None,
        "keys": change.keys if change else [],
        "changedBy": (change.latest.changed_by if change else None) or None,
        "changedAt": _time(change.latest.changed_at if change else 0),
        "workloads": sorted(workloads, key=lambda each: (each["wave"], each["name"])),
    }


def workload_of(subject: Json) -> WorkloadKey:
    namespace, name = subject["metadata"]["namespace"], subject["metadata"]["name"]
    if subject["kind"] == names.FOO:
        return WorkloadKey(names.FOO, namespace, name)
    return workload_of_guard(namespace, name)


def _workload(key: WorkloadKey, part: Part, body: Json) -> Json:
    status, controls = body.get("status") or {}, Controls.of(body)
    ready = condition(status, "Ready")
    return {
        "kind": key.kind,
        "name": key.argument,
        "wave": (body.get("spec") or {}).get("rollout", {}).get("wave", 0),
        "stage": part.stage.value,
        "since": _time(part.since),
        "keys": list(part.keys),
        # The workload's trial may be of another source.
        "trial": status.get("trial") if part.stage is Stage.TRYING else None,
        "reason": ready.get("reason"),
        "message": ready.get("message"),
        "cause": part.cause or None,
        "checks": status.get("checks", []),
        "nextWindow": status.get("nextWindow"),
        "keepsEarlier": bool(part.earlier),
        "idle": part.idle,
        "pin": controls.pin,
        "suspended": controls.suspend,
    }


def _time(seconds: float) -> str | None:
    return format_time(seconds) if seconds else None
