"""What `status` tells, as plain data. It holds names of keys, and never a value."""

from foo_operator.domain.config.references import Use
from foo_operator.domain.encoding import unpack
from foo_operator.domain.foo.spec import parse_foo
from foo_operator.domain.objects import condition
from foo_operator.domain.rollout.state import State
from foo_operator.domain.rollout.stored import dump_state
from foo_operator.domain.workloads.pods import parse_pod
from foo_operator.kube.resources import Json
from foo_operator.plugin.verdict import Verdict
from foo_operator.plugin.view import FooView


def overview(foo_body: Json) -> Json:
    """From the Foo alone, so that a list costs one request."""
    foo = parse_foo(foo_body)
    status = unpack(foo.status)
    ready = condition(status, "Ready")
    return {
        "namespace": foo.namespace,
        "name": foo.name,
        "created": foo_body["metadata"]["creationTimestamp"],
        "ready": ready.get("status") == "True",
        "stalled": bool(foo.reason and foo.reason.stalls),
        "reason": ready.get("reason"),
        "message": ready.get("message"),
        "replicas": status.get("replicas", 0),
        "availableReplicas": status.get("availableReplicas", 0),
        "revision": foo.stored.current if isinstance(foo.stored, State) else None,
        "pin": foo.controls.pin,
        "suspended": foo.controls.suspend,
    }


def report(view: FooView, verdict: Verdict) -> Json:
    return overview(view.foo_body) | {
        "state": verdict.state.value,
        "unnoticed": verdict.text if verdict.unnoticed else None,
        "forbidden": sorted(view.forbidden),
        "sources": [_source(view, use) for use in view.seen.subject.spec.uses],
        "revisions": _revisions(view),
        "deployments": [
            {
                "name": deployment.name,
                "desired": deployment.progress.wanted,
                "updated": deployment.updated,
                "available": deployment.available,
                "paused": deployment.progress.paused,
            }
            for deployment in (view.seen.deployment, *view.seen.replaced)
            if deployment
        ],
        "pods": [_pod(body) for body in view.pod_bodies],
    }


def _source(view: FooView, use: Use) -> Json:
    workload, changed = view.seen.workload, view.pending.get(use.source, ())
    if not view.may_read(use.source.kind):
        state = "Live" if use.live else "Unknown"
    elif use.source not in view.seen.sources:
        state = "Missing" if use.required else "Absent"
    elif all(present.use != use for present in workload.sources.values()):
        state = "Live"
    elif not workload.state.current:
        state = "Unused"
    else:
        state = "Changed" if changed else "Current"
    return use.source._asdict() | {"state": state, "changedKeys": sorted(changed)}


def _revisions(view: FooView) -> list[Json]:
    state = view.seen.workload.state
    roles = {
        "current": state.current,
        "lastGood": state.last_good,
        "rejected": state.rejected,
        "pinned": view.seen.subject.controls.pinned_revision,
    }
    return [
        {
            "revision": entry["revision"],
            "roles": [role for role, revision in roles.items() if revision == entry["revision"]],
            "time": entry["time"],
            "outcome": entry["outcome"],
            "changedKeys": entry.get("changedKeys", []),
            "failure": entry.get("failure"),
        }
        for entry in dump_state(state)["history"]
    ]


def _pod(body: Json) -> Json:
    pod = parse_pod(body)
    return {
        "name": pod.name,
        "created": body["metadata"]["creationTimestamp"],
        "phase": "Terminating" if pod.terminating else pod.phase,
        "ready": pod.ready,
        "restarts": pod.restarts,
        "revision": pod.revision or None,
        "detail": pod.detail or None,
    }
