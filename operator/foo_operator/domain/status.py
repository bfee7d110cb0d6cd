"""A Foo's status, with conditions as kstatus reads them."""

from foo_operator.domain import messages
from foo_operator.domain.encoding import Json, format_time, unpack
from foo_operator.domain.foo import condition
from foo_operator.domain.names import FOO_LABEL
from foo_operator.domain.objects import Deployment
from foo_operator.domain.plan import Plan
from foo_operator.domain.reasons import Finding, Reason
from foo_operator.domain.record import Phase, dump_record
from foo_operator.domain.situation import Situation

SYNCED = Finding(Reason.SYNCED, "Everything that the Foo asks for runs.")
_OPERATORS = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}


def status_of(
    at: Situation, plan: Plan, problem: Finding | None = None, *, altered: bool = False
) -> tuple[Json, Finding]:
    """`problem`: why a write of the plan failed. `altered`: the Deployment was just changed."""
    foo, previous = at.foo, unpack(at.foo.status)
    finding = _finding(at, plan, problem, previous, altered)
    deployments = [found for found in (at.deployment, *at.replaced) if found]
    available = any(deployment.available for deployment in deployments)

    states = [
        ("Ready", finding.reason is Reason.SYNCED, *finding),
        ("Available", True, "Serving", "At least one pod is available.")
        if available
        else ("Available", False, "NoPodAvailable", "No pod is available."),
    ]
    if finding.reason is not Reason.SYNCED:
        states.append(("Stalled" if finding.reason.stalls else "Reconciling", True, *finding))
    conditions = []
    for kind, holds, reason, message in states:
        before = condition(previous, kind)
        since = before.get("lastTransitionTime") if before.get("status") == str(holds) else None
        conditions.append(
            {
                "type": kind,
                "status": str(holds),
                "reason": str(reason),
                "message": message,
                "lastTransitionTime": since or format_time(at.now),
                "observedGeneration": foo.generation,
            }
        )

    shown = at.serving
    status = {
        "observedGeneration": foo.generation,
        "replicas": shown.replicas if shown else 0,
        "updatedReplicas": at.deployment.updated if at.deployment else 0,
        "availableReplicas": shown.available if shown else 0,
        "selector": _selector(shown) if shown else f"{FOO_LABEL}={foo.name}",
        "conditions": conditions,
    }
    if at.record:
        status["config"] = dump_record(at.record)
    promote = at.record.promote if at.record else foo.promote
    if promote := promote or previous.get("lastHandledPromote"):
        status["lastHandledPromote"] = promote
    return status, finding


def _finding(
    at: Situation, plan: Plan, problem: Finding | None, previous: Json, altered: bool
) -> Finding:
    """The most pressing thing to say."""
    foo, obstacle = at.foo, plan.obstacle
    if problem and problem.reason.stalls:
        return problem
    if plan.conflict:
        return plan.conflict
    if obstacle and (obstacle.reason.stalls or obstacle.reason is Reason.CONFIG_MISSING):
        return obstacle
    if foo.spec.suspend and (plan.alters or (obstacle and obstacle.reason is not Reason.PINNED)):
        return messages.suspended(foo)
    if problem and plan.alters:
        return problem
    if obstacle and obstacle.reason is Reason.PROGRESSING:  # A correction is about to start.
        return obstacle
    if failure := _failure(at, previous):
        return failure
    if obstacle and obstacle.reason is Reason.WAITING and _was_refused(at, previous):
        # If it stopped being stalled, the others would wait for it to be refused once more.
        return Finding(Reason.INVALID_SPEC, condition(previous, "Ready")["message"])
    if obstacle and obstacle.reason is not Reason.PINNED:
        return obstacle
    if not _runs(at, previous, altered):
        return Finding(Reason.PROGRESSING, _progress(at))
    return obstacle or SYNCED


def _failure(at: Situation, previous: Json) -> Finding | None:
    record, health = at.record, at.health
    # Between two crashes a pod runs for a moment, which must not flip the reason each time.
    broken = health.shaky if at.foo.reason is Reason.ROLLOUT_FAILED else health.broken
    if health.rolled_out and not (broken and at.foo.reason is Reason.ROLLOUT_FAILED):
        return None
    if record and record.phase is Phase.HALTED:
        entry = record.entry(record.current)
        cause = entry.failure or health.failure or health.stuck or "its pods are not ready"
        return messages.rollout_failed(at.foo, cause, entry if entry.failure else None)
    stuck = None if _is_merely_resized(at, previous) else health.stuck
    return messages.rollout_failed(at.foo, trouble) if (trouble := broken or stuck) else None


def _runs(at: Situation, previous: Json, altered: bool) -> bool:
    deployment = at.deployment
    if deployment is None or deployment.deleting or at.replaced:
        return False
    if deployment.observed_generation < deployment.generation:
        # Every write of the record or of a count makes a new generation; Ready must not blink.
        before, after = (record and record.pod_stamp for record in (at.foo.record, at.record))
        same_pods = before == after and deployment.observed_generation > 0 and not altered
        return same_pods and _was(Reason.SYNCED, at, previous)
    return at.health.rolled_out or _is_merely_resized(at, previous)


def _was(reason: Reason, at: Situation, previous: Json) -> bool:
    return at.foo.reason is reason and previous.get("observedGeneration") == at.foo.generation


def _was_refused(at: Situation, previous: Json) -> bool:
    return _was(Reason.INVALID_SPEC, at, previous) and not at.settings.paused


def _is_merely_resized(at: Situation, previous: Json) -> bool:
    """An autoscaler owns the count, and every pod has the template that has rolled out."""
    deployment = at.deployment
    if at.foo.spec.replicas is not None or deployment is None or not at.health.observed:
        return False
    was_idle = _was(Reason.SYNCED, at, previous) and not previous.get("availableReplicas")
    return (
        deployment.progress == "NewReplicaSetAvailable"
        and deployment.updated == deployment.replicas
        and (deployment.available > 0 or deployment.wanted == 0 or was_idle)
    )


def _progress(at: Situation) -> str:
    deployment, name = at.deployment, at.foo.spec.deployment_name
    if deployment is None or deployment.deleting:
        return f"Deployment {name} is about to be created."
    if deployment.paused:
        resume = f"kubectl rollout resume -n {at.foo.namespace} deployment/{name}"
        return f"Deployment {name} is paused. Run: {resume}"
    subject = f"Revision {at.record.current}" if at.record else f"Deployment {name}"
    delay = f"; {at.health.delay}" if at.health.delay else ""
    pods = "1 pod" if deployment.wanted == 1 else f"{deployment.wanted} pods"
    return f"{subject} is rolling out to {pods}{delay}."


def _selector(deployment: Deployment) -> str:
    selector = unpack(deployment.selector)
    terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()]
    terms += (
        _OPERATORS[term["operator"]].format(term["key"], ",".join(term.get("values", ())))
        for term in selector.get("matchExpressions", ())
    )
    return ",".join(terms)
