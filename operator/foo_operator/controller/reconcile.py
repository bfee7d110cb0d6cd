"""The one reconcile, for every kind of workload.

It is handed a key, never an event. It observes from the cache, decides, and writes; then it does so
again, because each write changes what there is to observe. When nothing is left to write, or an
error gets in the way, it settles the status.
"""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from foo_operator.controller.announce import announce_outcomes
from foo_operator.controller.attempt import Attempt, Decision
from foo_operator.controller.cache import Cache
from foo_operator.controller.drift_events import DriftEvents
from foo_operator.controller.events import Events
from foo_operator.controller.live import LiveReads
from foo_operator.controller.peers import Peers
from foo_operator.controller.prober import Prober
from foo_operator.controller.settings import SettingsSource
from foo_operator.controller.statuses import Statuses
from foo_operator.controller.unchanged import Unchanged
from foo_operator.controller.writer import OutdatedError, Writer
from foo_operator.domain.apply.writes import PutStatus, TryPod
from foo_operator.domain.change.stragglers import Look
from foo_operator.domain.conditions import status_with
from foo_operator.domain.delivery import decide, with_conditions
from foo_operator.domain.encoding import Json
from foo_operator.domain.names import WorkloadKey
from foo_operator.domain.rollout.debounce import Debouncer
from foo_operator.domain.rollout.gates import Context
from foo_operator.domain.rollout.step import Confirm
from foo_operator.domain.rollout.workload import Workload
from foo_operator.kube.client import Client
from foo_operator.kube.errors import ApiError

RECONCILE_SECONDS = 240

StatusListener = Callable[[WorkloadKey, Workload | None, Json, Look], None]


class Result(NamedTuple):
    wake_at: float | None = None
    failed: bool = False


class Reconciler:
    def __init__(
        self,
        client: Client,
        cache: Cache,
        settings: SettingsSource,
        events: Events,
        prober: Prober,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.peers = Peers(cache, settings, clock)
        self.listener: StatusListener = lambda key, workload, status, look: None
        self._cache = cache
        self._settings = settings
        self._prober = prober
        self._clock = clock
        self._live = LiveReads(client, cache)
        self._writer = Writer(client, cache, self._live, DriftEvents(events, clock))
        self._statuses = Statuses(self._writer, cache, events, clock)
        self._debouncer = Debouncer()
        self._unchanged = Unchanged()

    async def reconcile(self, key: WorkloadKey) -> Result:
        if result := self._result_if_unchanged(key):
            return result
        attempt = Attempt(key)
        try:
            async with asyncio.timeout(RECONCILE_SECONDS):
                await self._resolve_claim(key)
                while True:
                    await self._live.load_oldest_pod(key)
                    await self._live.load_sources(key)
                    decision = attempt.decision = self._observe_and_decide(attempt)
                    if decision is None or not decision.has_writes:
                        break
                    if unconfirmed := attempt.take_unconfirmed(decision):
                        await self._live.confirm(decision.delivery, unconfirmed)
                    else:
                        await self._write(attempt, decision)
        except Exception as error:
            if isinstance(error, ApiError) and error.namespace_is_terminating:
                return Result()
            attempt.interrupted(error)
        self.peers.report_shortage(key, attempt.short_of)
        return await self._settle_status(attempt)

    def _result_if_unchanged(self, key: WorkloadKey) -> Result | None:
        observation, short_of = self._cache.observe(key), self.peers.short_of(key.namespace)
        rest = self._unchanged.recall(
            key, observation, self._settings.current, short_of, self._clock()
        )
        return Result(rest.wake_at) if rest else None

    def _look(self, key: WorkloadKey) -> Workload | None:
        observation = self._cache.observe(key)
        if observation is None or observation.subject.deleting:
            return None
        return observation.delivery(self._settings.current, self._clock()).workload

    async def _resolve_claim(self, key: WorkloadKey) -> None:
        """A claim that is left over means that the reply to the last write never came."""
        if self.peers.has_claim(key) and (observation := self._cache.observe(key)):
            delivery = observation.delivery(self._settings.current, self._clock())
            await self._live.confirm(delivery, Confirm.STATE)

    def _observe_and_decide(self, attempt: Attempt) -> Decision | None:
        """None if the workload is gone."""
        key, settings, now = attempt.key, self._settings.current, self._clock()
        self.peers.release(key)
        observation = self._cache.observe(key)
        if observation is None or observation.subject.deleting:
            self._debouncer.forget(key)
            return None
        delivery = observation.delivery(settings, now)
        turn, has_status = self.peers.turn(delivery), delivery.subject.reason is not None
        context = Context(
            turn=turn,
            settings=settings,
            now=now,
            quiet_at=self._debouncer.quiet_at(
                delivery.workload, turn, now, settings.settle_seconds, has_status=has_status
            ),
            short_of=self.peers.short_of(key.namespace) | attempt.short_of,
            readings=self._prober.readings(key),
        )
        return Decision(observation, delivery, context, decide(delivery, context, attempt.results))

    async def _write(self, attempt: Attempt, decision: Decision) -> None:
        """Stops at the first write that does not land, which the next decision allows for."""
        _, delivery, context, plan = decision
        self.peers.claim(delivery, plan)
        for write in plan.writes:
            finding = None
            if isinstance(write, PutStatus) and (observation := self._cache.observe(attempt.key)):
                write, finding = with_conditions(write, observation, context, attempt.results)
            try:
                failure = attempt.too_often(write) or await self._writer.carry_out(delivery, write)
            except OutdatedError:
                return
            if failure:
                attempt.write_failed(plan, write, failure)
                return
            if isinstance(write, TryPod):
                attempt.results.passed.add(write.purpose)
            if finding and isinstance(write, PutStatus):
                self._statuses.written(attempt.key, write.existing, write.status, finding)
        if plan.commits:
            attempt.results.altered |= plan.alters
            attempt.results.was_rolled_out = delivery.workload.health.rolled_out
            announce_outcomes(attempt.key, delivery.workload.state, plan.step.state, context.now)

    async def _settle_status(self, attempt: Attempt) -> Result:
        key, decision = attempt.key, attempt.decision
        try:
            if decision:
                subject = decision.delivery.subject
                status, finding = decision.delivery.status(decision.plan, attempt.results)
            elif attempt.error and (observation := self._cache.observe(key)):
                subject, finding = observation.subject, attempt.error
                status = status_with(subject, finding, self._clock())
            else:
                self._prober.follow(key, None)
                self.listener(key, None, {}, self._look)
                return Result()
            version, put_off_until = await self._statuses.put(key, subject, status, finding)
            if decision:
                workload = decision.delivery.workload
                self._prober.follow(key, decision.plan.step.probe, workload.health.pods)
                self.listener(key, workload, status, self._look)
        except OutdatedError:
            return Result(wake_at=self._clock())
        except Exception as error:
            attempt.interrupted(error)
        if attempt.error or attempt.results.failed or decision is None:
            return Result(decision.plan.step.wake_at if decision else None, failed=True)
        if put_off_until:
            return Result(min(put_off_until, decision.plan.step.wake_at or put_off_until))
        if not attempt.results.passed:  # No watch tells when a dry run would end otherwise.
            self._unchanged.remember(decision, self._cache.observe(key), version)
        return Result(decision.plan.step.wake_at)
