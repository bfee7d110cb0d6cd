"""Is the trial good, bad or undecided? Every verdict is made here.

Each judge looks at its own evidence. One that finds a failure fails the trial, and the trial passes
only when all of them agree. To judge by something new, put the evidence into `Workload` and add a
function to `JUDGES`.
"""

from collections.abc import Callable
from typing import NamedTuple

from foo_operator.domain.rollout.state import Phase
from foo_operator.domain.rollout.workload import Workload


class Verdict(NamedTuple):
    """With neither field set, it is undecided."""

    passed: bool = False
    failure: str | None = None


Judge = Callable[[Workload, float], Verdict]


def pod_health(workload: Workload, now: float) -> Verdict:
    health = workload.health
    # Content must soak. A first revision, or a template alone, has nothing to be taken back to.
    needs_soak = bool(workload.on_trial)
    is_up = health.rolled_out and health.has_pods
    if is_up and not needs_soak:
        return Verdict(passed=True)
    if health.failure and workload.state.phase is Phase.TRYING:
        return Verdict(failure=health.failure)
    return Verdict(passed=is_up and now >= soak_start(workload, now) + workload.policy.soak_seconds)


JUDGES: tuple[Judge, ...] = (pod_health,)


def verdict_on(workload: Workload, now: float) -> Verdict:
    """What has halted cannot fail again, but it can still pass if its pods recover."""
    state = workload.state
    if not state.current or state.phase is Phase.SETTLED or not workload.health.observed:
        return Verdict()
    verdicts = [judge(workload, now) for judge in JUDGES]
    failure = next((verdict.failure for verdict in verdicts if verdict.failure), None)
    return Verdict(not failure and all(verdict.passed for verdict in verdicts), failure)


def soak_start(workload: Workload, now: float) -> float:
    """When the soak under way began, or 0."""
    state, health = workload.state, workload.health
    if state.phase is Phase.SETTLED or not health.observed:
        return state.soaking_since
    if health.rolled_out and health.has_pods:
        # A restart starts it over: with the kubelet's backoff, a third may take longer than it.
        return max(state.soaking_since or now, health.steady_since)
    # A trial soaks on while it is resized. What has failed must stay up without a break.
    return state.soaking_since if state.phase is Phase.TRYING and health.has_pods else 0
