"""Remembers the workloads that are at rest, so that a resync need not decide for them again.

A decision is a function of what was observed, the settings, the room, the time and the peers. So
for a workload that has nothing to ask of its peers, it stands until one of the others changes.
"""

from typing import NamedTuple

from foo_operator.controller.attempt import Decision
from foo_operator.domain.delivery import Observation
from foo_operator.domain.names import WorkloadKey
from foo_operator.domain.settings import Settings


class _AtRest(NamedTuple):
    observation: Observation
    settings: Settings
    short_of: frozenset[str]
    wake_at: float | None


class Unchanged:
    def __init__(self) -> None:
        self._at_rest: dict[WorkloadKey, _AtRest] = {}

    def recall(
        self,
        key: WorkloadKey,
        observation: Observation | None,
        settings: Settings,
        short_of: frozenset[str],
        now: float,
    ) -> _AtRest | None:
        """Forgets what no longer stands."""
        rest = self._at_rest.get(key)
        in_time = rest and (rest.wake_at is None or now < rest.wake_at)
        is_alike = rest and rest.settings is settings and rest.short_of == short_of
        if rest and in_time and is_alike and rest.observation == observation:
            return rest
        self._at_rest.pop(key, None)
        return None

    def remember(self, decision: Decision, after: Observation | None, version: int) -> None:
        """`after` is what the cache holds now, and `version` the subject's with its new status."""
        workload, step = decision.delivery.workload, decision.plan.step
        may_give_way = workload.on_trial and not workload.trial_is_running
        asks_peers = (
            workload.pending or may_give_way or decision.context.turn.holding or step.warning
        )
        if asks_peers or step.obstacle or step.probe or decision.plan.writes:
            return
        before = decision.observation
        if (
            after
            and after.subject.version == version
            and before.with_subject(after.subject) == after
        ):
            settings, short_of = decision.context.settings, decision.context.short_of
            self._at_rest[workload.key] = _AtRest(after, settings, short_of, step.wake_at)
