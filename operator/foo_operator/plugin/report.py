"""What `status` tells, as plain data. It holds names of keys, and never a value."""

from foo_operator.domain.encoding import unpack
from foo_operator.domain.foo import condition, parse_foo
from foo_operator.domain.pods import parse_pod
from foo_operator.domain.record import dump_record
from foo_operator.domain.sources import Use
from foo_operator.kube.resources import Json
from foo_operator.plugin.verdict import Verdict
from foo_operator.plugin.view import View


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
        "revision": foo.record.current if foo.record else None,
        "pin": foo.pin,
        "suspended": foo.spec.suspend,
    }


def report(view: View, verdict: Verdict) -> Json:
    return overview(view.foo_body) | {
        "state": verdict.state.value,
        "unnoticed": verdict.text if verdict.unnoticed else None,
        "forbidden": sorted(view.forbidden),
        "sources": [_source(view, use) for use in view.at.foo.spec.uses],
        "revisions": _revisions(view),
        "deployments": [
            {
                "name": deployment.name,
                "desired": deployment.wanted,
                "updated": deployment.updated,
                "available": deployment.available,
                "paused": deployment.paused,
            }
            for deployment in (view.at.deployment, *view.at.replaced)
            if deployment
        ],
        "pods": [_pod(body) for body in view.pod_bodies],
    }


def _source(view: View, use: Use) -> Json:
    revisions, changed = view.at.revisions, view.pending.get(use.source, ())
    if not view.may_read(use.source.kind):
        state = "Live" if use.live else "Unknown"
    elif use.source not in revisions.sources:
        state = "Missing" if use.required else "Absent"
    elif use not in revisions.uses:
        state = "Live"
    elif view.at.record is None:
        state = "Unused"
    else:
        state = "Changed" if changed else "Current"
    return use.source._asdict() | {"state": state, "changedKeys": sorted(changed)}


def _revisions(view: View) -> list[Json]:
    if (record := view.at.record) is None:
        return []
    roles = {
        "current": record.current,
        "lastGood": record.last_good,
        "rejected": record.rejected,
        "pinned": view.at.foo.pinned_revision,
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
        for entry in dump_record(record)["history"]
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
