"""How a Deployment and its newest pods are doing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from foo_operator.domain.foo import Rollout
from foo_operator.domain.objects import Deployment
from foo_operator.domain.pods import Pod

CRASH_LOOP_RESTARTS = 3
PATIENCE_SECONDS = 60
"""A pod unready for this long is down, and one ready for this long has lived down its restarts."""


@dataclass(frozen=True, slots=True)
class Health:
    """Each text names a pod, or the Deployment, and its trouble."""

    observed: bool = False
    """The Deployment's status describes the pods in question. If not, nothing below is known."""
    rolled_out: bool = False
    has_pods: bool = False
    failure: str | None = None
    """A new pod ran and failed, even if it happens to be up between two crashes."""
    broken: str | None = None
    """A new pod ran and is failing now."""
    shaky: str | None = None
    """Such a pod is failing, or has not yet stayed up for as long as a soak would ask."""
    recovered_at: float = 0
    """When a new pod last became ready after a restart."""
    stuck: str | None = None
    """New pods could not start within the deadline."""
    delay: str | None = None
    """A new pod cannot start so far."""
    down: bool = False
    changes_at: float | None = None
    """When time alone may change the above."""


def health_of(
    deployment: Deployment | None,
    pods: Iterable[Pod],
    stamp: str | None,
    rollout: Rollout,
    now: float,
    started: float = 0,
    rolled_back_at: float = math.inf,
) -> Health:
    if (
        deployment is None
        or deployment.pod_stamp != stamp
        or deployment.observed_generation < deployment.generation
    ):
        return Health()
    deadline = rollout.progress_deadline_seconds
    new = sorted(
        (pod for pod in pods if pod.stamp == stamp and not pod.terminating and not pod.finished),
        key=lambda pod: pod.name,
    )
    unready = [pod for pod in new if pod.has_run and not pod.ready]
    unstarted = [pod for pod in new if not pod.has_run]
    looping = [pod for pod in new if pod.restarts >= CRASH_LOOP_RESTARTS]
    counts = {deployment.wanted, deployment.replicas, deployment.updated, deployment.available}
    rolled_out = len(counts) == 1

    overdue = [
        f"pod {pod.name} has run unready for {deadline}s"
        for pod in unready
        if now >= pod.since + deadline
    ]
    lately = [_crash_loop(p) for p in looping if not p.ready or now < p.since + PATIENCE_SECONDS]
    presently = [_crash_loop(pod) for pod in looping if pod.crashed or pod.phase == "Pending"]
    steady_after = min(PATIENCE_SECONDS, rollout.soak_seconds)
    shaky = [_crash_loop(p) for p in looping if not p.ready or now < p.since + steady_after]

    delays = [(p.since, f"pod {p.name} cannot start ({p.detail})") for p in unstarted if p.detail]
    if deployment.replica_failure:
        since, cause = deployment.replica_failure
        delays.append((since, f"pods cannot be created ({cause})"))
    waits = [since for since, _ in delays] + [pod.since for pod in unstarted]
    if deployment.progress == "ProgressDeadlineExceeded":
        waits.append(started)  # The condition may be left over from an earlier attempt.
    # A pod that runs unready will soon give a verdict, so the rollout is not stuck.
    stuck = not rolled_out and not unready and any(now >= since + deadline for since in waits)
    delay = delays[0][1] if delays else None

    alarms = [since + deadline for since in waits]
    alarms += [pod.since + deadline for pod in unready]
    alarms += [_down_at(pod, rolled_back_at, deadline) for pod in unready]
    alarms += [pod.since + steady_after for pod in looping]
    return Health(
        observed=True,
        rolled_out=rolled_out,
        has_pods=deployment.wanted > 0,
        failure=next(iter(lately + overdue), None),
        broken=next(iter(presently + overdue), None),
        shaky=next(iter(shaky + overdue), None),
        recovered_at=max((pod.since for pod in new if pod.ready and pod.restarts), default=0),
        stuck=(delay or f"no progress was made for {deadline}s") if stuck else None,
        delay=delay,
        down=bool(new) and all(now >= _down_at(pod, rolled_back_at, deadline) for pod in new),
        changes_at=min((alarm for alarm in alarms if alarm > now), default=None),
    )


def _crash_loop(pod: Pod) -> str:
    return f"pod {pod.name} is in CrashLoopBackOff ({pod.detail})"


def _down_at(pod: Pod, rolled_back_at: float, deadline: int) -> float:
    if pod.ready or not pod.has_run:
        return math.inf
    if pod.crashed and pod.restarts >= CRASH_LOOP_RESTARTS:
        return 0
    # A pod that a rollback had to make anew is starting, which may take more than a minute.
    starting_until = rolled_back_at + deadline if pod.created >= rolled_back_at else 0
    return max(pod.since + PATIENCE_SECONDS, starting_until)
