"""The one reconcile: observe, decide, write, and again until only the status is left to write."""

import logging
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from foo_operator.controller.events import Events
from foo_operator.controller.peers import Peers
from foo_operator.controller.reader import Reader
from foo_operator.controller.settings import SettingsSource
from foo_operator.controller.telling import tell_reason, tell_rollout
from foo_operator.controller.view import View
from foo_operator.controller.writer import OutdatedError, Writer
from foo_operator.domain import messages
from foo_operator.domain.encoding import unpack
from foo_operator.domain.names import Key
from foo_operator.domain.objects import DEPLOYMENT
from foo_operator.domain.plan import Plan, decide
from foo_operator.domain.reasons import Finding
from foo_operator.domain.rollout import Confirm
from foo_operator.domain.settings import Settings
from foo_operator.domain.settling import Burst, observe_burst
from foo_operator.domain.situation import Observed, Situation, situation_of
from foo_operator.domain.status import status_of
from foo_operator.kube.client import Client
from foo_operator.kube.errors import KubeError

log = logging.getLogger(__name__)

MOST_PASSES = 12


class Result(NamedTuple):
    wake_at: float | None = None
    failed: bool = False


class _Rest(NamedTuple):
    """Deciding is a function of these, so while they stand it would come out the same."""

    observed: Observed
    settings: Settings
    wake_at: float | None

    def stands(self, observed: Observed | None, settings: Settings) -> bool:
        in_time = self.wake_at is None or time.time() < self.wake_at
        return in_time and self.settings is settings and self.observed == observed


@dataclass
class _Progress:
    """What one reconcile has found out so far."""

    confirmed: Confirm = Confirm.NOTHING
    confirmed_for: object = None
    problems: dict[tuple[str, str], Finding] = field(default_factory=dict)
    altered: bool = False

    def give_up_on(self, plan: Plan) -> None:
        cause = "it keeps changing, so another controller may be writing the same fields"
        for write in (*plan.commit, *plan.upkeep):
            problem = messages.retrying(write.kind, write.name, cause)
            self.problems.setdefault((write.kind, write.name), problem)


class Reconciler:
    def __init__(
        self, client: Client, view: View, settings: SettingsSource, events: Events
    ) -> None:
        self.peers = Peers(self._situation_with_sources)
        self._view = view
        self._settings = settings
        self._events = events
        self._reader = Reader(client, view)
        self._writer = Writer(client, view, self._reader)
        self._bursts: dict[Key, Burst] = {}
        self._at_rest: dict[Key, _Rest] = {}

    def result_at_rest(self, key: Key) -> Result | None:
        """The last result, if nothing that it depends on has changed. Keeps a resync cheap."""
        rest = self._at_rest.get(key)
        if rest and rest.stands(self._view.observe(key), self._settings.current):
            return Result(rest.wake_at)
        return None

    async def reconcile(self, key: Key) -> Result:
        self._at_rest.pop(key, None)
        observed = self._view.observe(key)
        if observed and self.peers.has_claim(key):  # The reply to its last write never came.
            await self._reader.refresh(key, DEPLOYMENT, observed.foo.spec.deployment_name)

        progress = _Progress()
        for passes in range(2 * MOST_PASSES):
            self.peers.release(key)
            observed = self._view.observe(key)
            if observed is None or observed.foo.deleting:
                self._bursts.pop(key, None)
                return Result()
            if await self._reader.load_sources(observed):
                continue
            at = situation_of(observed, self._settings.current, time.time())
            plan = decide(at, self.peers.turn(at), self._quiet_at(at))
            if passes >= MOST_PASSES:
                progress.give_up_on(plan)
            try:
                if at.foo.spec.suspend or not await self._advance(at, plan, progress):
                    return await self._report(at, plan, progress)
            except OutdatedError:
                continue
        self.peers.release(key)
        raise KubeError("it keeps changing")

    async def _advance(self, at: Situation, plan: Plan, progress: _Progress) -> bool:
        """False if the plan has no write left that could succeed."""
        foo, problems = at.foo, progress.problems
        blocked = any((write.kind, write.name) in problems for write in plan.commit)
        commit = () if blocked else plan.commit
        upkeep = [write for write in plan.upkeep if (write.kind, write.name) not in problems]
        if not commit and not upkeep:
            return False

        if progress.confirmed_for != (foo.uid, foo.generation, foo.promote):
            progress.confirmed_for = (foo.uid, foo.generation, foo.promote)
            progress.confirmed = Confirm.NOTHING
        if unconfirmed := plan.confirm & ~progress.confirmed:
            await self._reader.confirm(at, unconfirmed)
            progress.confirmed |= unconfirmed
            return True

        if commit and plan.record and at.record and plan.record.starts != at.record.starts:
            self.peers.claim(foo.key)
        for write in commit or upkeep:
            if problem := await self._writer.carry_out(foo, write):
                problems[write.kind, write.name] = problem
                return True
        if commit:
            progress.altered |= plan.alters
            tell_rollout(at, plan.record)
        return True

    async def _report(self, at: Situation, plan: Plan, progress: _Progress) -> Result:
        foo, version = at.foo, at.foo.version
        problem = next(iter(progress.problems.values()), None)
        status, finding = status_of(at, plan, problem, altered=progress.altered)
        if status != unpack(foo.status):
            version = await self._writer.report(foo, status)
            tell_reason(foo, finding, self._events)
        if problem:
            log.warning("Foo %s: %s", foo.key, problem.message)
            return Result(failed=True)
        written = self._view.foos.items.get(foo.key)
        depends_on_peers = plan.obstacle or plan.commit
        if written and written.version == version and not depends_on_peers:
            observed = at.observed._replace(foo=written)
            self._at_rest[foo.key] = _Rest(observed, at.settings, plan.wake_at)
        return Result(plan.wake_at)

    def _quiet_at(self, at: Situation) -> float:
        key, content, settle = at.foo.key, at.revisions.present, at.settings.settle_seconds
        if at.record is None or at.revisions.kept.get(at.record.current) == content:
            self._bursts.pop(key, None)
            return at.now
        burst = self._bursts[key] = observe_burst(self._bursts.get(key), content, at.now, settle)
        return burst.quiet_at(settle)

    def _situation_with_sources(self, key: Key) -> Situation | None:
        foo = self._view.foos.items.get(key)
        observed = self._view.observe(key) if foo and foo.spec.uses else None
        return observed and situation_of(observed, self._settings.current, time.time())
