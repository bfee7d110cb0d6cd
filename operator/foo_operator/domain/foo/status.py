"""A Foo's status. Several things can be amiss at once, and `_finding` picks the one to tell."""

from foo_operator.domain.conditions import conditions_of
from foo_operator.domain.delivery import Plan, Results
from foo_operator.domain.encoding import Json, unpack
from foo_operator.domain.foo.observed import ObservedFoo
from foo_operator.domain.foo.owned import Deployment
from foo_operator.domain.names import FOO_LABEL
from foo_operator.domain.objects import condition
from foo_operator.domain.reasons import Finding, Reason
from foo_operator.domain.rollout import messages
from foo_operator.domain.rollout.state import Phase, State, promote_token
from foo_operator.domain.rollout.stored import dump_state

SYNCED = Finding(Reason.SYNCED, "Everything that the Foo asks for runs.")
_OPERATORS = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}


def status_of(seen: ObservedFoo, plan: Plan, results: Results) -> tuple[Json, Finding]:
    foo, state, previous = seen.subject, seen.workload.state, unpack(seen.subject.status)
    finding, shown = _finding(seen, plan, results, previous), seen.serving
    available = any(each and each.available for each in (seen.deployment, *seen.replaced))
    status = {
        "observedGeneration": foo.generation,
        "replicas": shown.replicas if shown else 0,
        "updatedReplicas": seen.deployment.updated if seen.deployment else 0,
        "availableReplicas": shown.available if shown else 0,
        "selector": _selector(shown) if shown else f"{FOO_LABEL}={foo.name}",
        "conditions": conditions_of(foo, finding, available, seen.now),
    }
    if seen.later_format:
        return previous | status, finding
    if state.current:
        status["config"] = dump_state(state)
    promote = foo.controls.promote
    if state.current and state.promote != promote_token(promote):
        promote = state.promote
    if promote := promote or previous.get("lastHandledPromote"):
        status["lastHandledPromote"] = promote
    return status, finding


def _finding(seen: ObservedFoo, plan: Plan, results: Results, previous: Json) -> Finding:
    foo, obstacle, problem = seen.subject, plan.step.obstacle, results.problem
    if problem and problem.reason.stalls:
        return problem
    if plan.conflict:
        return plan.conflict
    failure = _failure(seen, plan, previous)
    if obstacle and (obstacle.reason.stalls or obstacle.reason is Reason.CONFIG_MISSING):
        # What was left out matters less than that the rest has failed without it.
        is_withheld = obstacle.reason in (Reason.HELD_BACK, Reason.CONFIG_ROLLED_BACK)
        unsettled = seen.workload.state.phase is not Phase.SETTLED
        return failure if failure and is_withheld and unsettled else obstacle
    if foo.controls.suspend and (
        plan.alters or (obstacle and obstacle.reason is not Reason.PINNED)
    ):
        return messages.suspended(foo.key)
    if problem:
        return problem
    if obstacle and obstacle.reason is Reason.PROGRESSING:  # A correction is about to start.
        return obstacle
    if failure:
        return failure
    if obstacle and obstacle.reason is Reason.WAITING and _was_refused(seen, previous):
        # If it stopped being stalled, the others would wait for it to be refused once more.
        return Finding(Reason.INVALID_SPEC, condition(previous, "Ready")["message"])
    if obstacle and obstacle.reason is not Reason.PINNED:
        return obstacle
    if not _runs(seen, previous, results.altered):
        return Finding(Reason.PROGRESSING, _progress(seen))
    return obstacle or SYNCED


def _failure(seen: ObservedFoo, plan: Plan, previous: Json) -> Finding | None:
    foo, state, health = seen.subject, seen.workload.state, seen.workload.health
    # Between two crashes a pod runs for a moment, which must not flip the reason each time.
    had_failed = foo.reason is Reason.ROLLOUT_FAILED
    cause = health.not_yet_recovered if had_failed else health.failing_now
    if health.rolled_out and not (cause and had_failed):
        return None
    revision = state.revision(state.current)
    if halted := state.phase is Phase.HALTED:
        cause = (
            revision.failure or health.failure or health.cannot_start or "its pods are not ready"
        )
    elif not cause and not _is_merely_resized(seen, previous):
        cause = health.cannot_start
    if not cause:
        return None
    if halted and plan.step.withheld and not foo.controls.pin:
        return messages.failed_without(foo.key, cause, plan.step.withheld)
    if halted and revision.failure and revision.changed_keys:
        return messages.halted(foo.key, revision)
    return messages.pods_fail(foo.key, cause, f"{FOO_LABEL}={foo.name}")


def _runs(seen: ObservedFoo, previous: Json, altered: bool) -> bool:
    deployment, state = seen.deployment, seen.workload.state
    if deployment is None or deployment.deleting or seen.replaced:
        return False
    if not deployment.progress.observed:
        # Every write of the state or of a count makes a new generation; Ready must not blink.
        reported = seen.subject.stored if isinstance(seen.subject.stored, State) else State()
        same_pods = reported.pod_stamp == state.pod_stamp and deployment.has_status and not altered
        return same_pods and _was(Reason.SYNCED, seen, previous)
    return seen.workload.health.rolled_out or _is_merely_resized(seen, previous)


def _was(reason: Reason, seen: ObservedFoo, previous: Json) -> bool:
    foo = seen.subject
    return foo.reason is reason and previous.get("observedGeneration") == foo.generation


def _was_refused(seen: ObservedFoo, previous: Json) -> bool:
    return _was(Reason.INVALID_SPEC, seen, previous) and not seen.settings.paused


def _is_merely_resized(seen: ObservedFoo, previous: Json) -> bool:
    """An autoscaler owns the count, and every pod has the template that has rolled out."""
    deployment = seen.deployment
    if seen.subject.spec.replicas is not None or not (deployment and seen.workload.health.observed):
        return False
    was_idle = _was(Reason.SYNCED, seen, previous) and not previous.get("availableReplicas")
    return (
        deployment.completed
        and deployment.updated == deployment.replicas
        and (deployment.available > 0 or deployment.progress.wanted == 0 or was_idle)
    )


def _progress(seen: ObservedFoo) -> str:
    foo, deployment, workload = seen.subject, seen.deployment, seen.workload
    name = foo.spec.deployment_name
    if deployment is None or deployment.deleting:
        return f"Deployment {name} is about to be created."
    if deployment.progress.paused:
        resume = f"kubectl rollout resume -n {foo.namespace} deployment/{name}"
        return f"Deployment {name} is paused. Run: {resume}"
    what = f"Revision {workload.state.current}" if workload.state.current else f"Deployment {name}"
    delay = f"; {workload.health.start_delay}" if workload.health.start_delay else ""
    wanted = deployment.progress.wanted
    return f"{what} is rolling out to {'1 pod' if wanted == 1 else f'{wanted} pods'}{delay}."


def _selector(deployment: Deployment) -> str:
    selector = unpack(deployment.selector)
    terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()]
    terms += (
        _OPERATORS[term["operator"]].format(term["key"], ",".join(term.get("values", ())))
        for term in selector.get("matchExpressions", ())
    )
    return ",".join(terms)
