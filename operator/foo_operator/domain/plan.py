"""Decides what to write for one Foo.

The Deployment comes first and alone, since writing it commits the record. The rest is planned
once it is in place.
"""

from dataclasses import dataclass, replace

from foo_operator.domain import messages, names, render, writes
from foo_operator.domain.encoding import Json, pack, unpack
from foo_operator.domain.fields import holds
from foo_operator.domain.objects import DEPLOYMENT, Deployment
from foo_operator.domain.pruning import surplus_snapshots, trim_history
from foo_operator.domain.reasons import Finding, Reason
from foo_operator.domain.record import Record, dump_record
from foo_operator.domain.rollout import Confirm, next_step
from foo_operator.domain.situation import Situation
from foo_operator.domain.staging import Turn
from foo_operator.domain.upkeep import network_writes, snapshot_adoptions
from foo_operator.domain.writes import Apply, Create, Patch, Write


@dataclass(frozen=True, slots=True)
class Plan:
    record: Record | None = None
    """What the record will be once `commit` is written."""
    commit: tuple[Write, ...] = ()
    """Each depends on the one before."""
    upkeep: tuple[Write, ...] = ()
    """Independent of one another. Beside a `commit`: what to do if that fails."""
    alters: bool = False
    """The writes do more than keep the books."""
    confirm: Confirm = Confirm.NOTHING
    obstacle: Finding | None = None
    conflict: Finding | None = None
    wake_at: float | None = None


def decide(at: Situation, turn: Turn, quiet_at: float) -> Plan:
    foo, named = at.foo, at.observed.deployment
    if named and not at.deployment:
        return Plan(at.record, conflict=messages.name_taken(foo, named))
    if named and named.deleting:
        return Plan(at.record, alters=True)
    plan = _plan_record(at, turn, quiet_at)
    plan = _plan_deployment(at, plan)
    if not plan.commit and at.serving:
        plan = _plan_upkeep(at, plan, at.serving)
    elif at.serving and at.serving.owned_by(foo):
        repairs, _ = network_writes(at, at.serving, repairs_only=True)
        plan = replace(plan, upkeep=tuple(repairs))
    if any(_needs_living_foo(at, write) for write in (*plan.commit, *plan.upkeep)):
        plan = replace(plan, confirm=plan.confirm | Confirm.FOO)
    return plan


def _plan_record(at: Situation, turn: Turn, quiet_at: float) -> Plan:
    if not at.revisions.uses:
        obstacle = messages.config_missing(at.revisions.missing) if at.revisions.missing else None
        if at.foo.pin:
            obstacle = messages.pin_missing(at.foo, [])
        return Plan(obstacle=obstacle, wake_at=at.health.changes_at)
    step = next_step(at, turn, quiet_at)
    record = trim_history(at, step.record)
    if record != at.record:
        record = replace(record, sequence=record.sequence + 1)
    soak_ends = record.soaking_since + at.foo.spec.rollout.soak_seconds
    alarms = (step.wake_at, at.health.changes_at, soak_ends)
    return Plan(
        record=record if record.current else None,
        confirm=step.confirm,
        obstacle=step.obstacle,
        wake_at=min((alarm for alarm in alarms if alarm and alarm > at.now), default=None),
    )


def _plan_deployment(at: Situation, plan: Plan) -> Plan:
    foo, existing, record, revisions = at.foo, at.deployment, plan.record, at.revisions
    if not _can_render(at, plan):
        return _plan_scaling_only(at, plan)
    as_adopted = existing is not None and existing.adopted_template == at.template
    body = render.deployment(at, record, as_adopted=as_adopted)
    is_current = existing is not None and writes.is_current(foo, body, existing)
    if is_current and existing and existing.record == record:
        return _plan_scaling_only(at, plan)  # Cheaper for the API server than an apply.
    alters = not (is_current and existing and foo.spec.replicas in (None, existing.wanted))

    write = writes.apply(foo, _completed(at, body, record), existing)
    stamp = Record(template=at.template).pod_stamp
    if write.takes_over and existing and existing.pod_stamp != stamp and not record:
        adopted = render.deployment(at, None, as_adopted=True)
        write = replace(write, body_if_same_pods=_completed(at, adopted, None))
    if not record:
        return replace(plan, commit=(write,), alters=alters)

    have = revisions.kept.get(record.current, {})
    copies = [render.snapshot(at, s, record.current) for s in revisions.present if s not in have]
    creations = [Create(copy["kind"], copy["metadata"]["name"], copy) for copy in copies]
    # While the Deployment is being refused, each change of a source would leave one more behind.
    abandoned: list[Write] = []
    if at.record or not at.serving:
        uncommitted = surplus_snapshots(at, record, after=at.record.latest if at.record else 0)
        abandoned += map(writes.delete, uncommitted)
    return replace(plan, commit=(*abandoned, *creations, write), alters=alters)


def _can_render(at: Situation, plan: Plan) -> bool:
    """False while the template, or the content that it should run with, has to wait."""
    record, revisions = plan.record, at.revisions
    if not revisions.uses:
        stamp = Record(template=at.template).pod_stamp
        existing = at.deployment
        unchanged = existing and (
            existing.pod_stamp == stamp or existing.adopted_template == at.template
        )
        return not revisions.missing or bool(unchanged)
    if record is None or record.template != at.template:
        return False
    # A committed revision is never filled in again: the sources may no longer hold its content.
    is_new = at.record is None or record.current > at.record.latest
    return is_new or revisions.is_usable(record.current)


def _plan_scaling_only(at: Situation, plan: Plan) -> Plan:
    foo, running = at.foo, at.deployment or at.serving
    if running is None or not running.owned_by(foo):
        return replace(plan, record=at.record)
    patch: Json = {}
    if foo.spec.replicas not in (None, running.wanted):
        patch["spec"] = {"replicas": foo.spec.replicas}
    if plan.record and plan.record != running.record:
        patch["metadata"] = {"annotations": {names.ROLLOUT_STATE: pack(dump_record(plan.record))}}
    commit = (Patch(DEPLOYMENT, running.name, patch, running),) if patch else ()
    return replace(plan, commit=commit, alters="spec" in patch)


def _completed(at: Situation, body: Json, record: Record | None) -> Json:
    if (replicas := _replicas(at)) is not None:
        body["spec"]["replicas"] = replicas
    if record:
        body["metadata"]["annotations"][names.ROLLOUT_STATE] = pack(dump_record(record))
    return body


def _replicas(at: Situation) -> int | None:
    if at.foo.spec.replicas is not None:
        return at.foo.spec.replicas
    if at.deployment:  # Leaving out a count that only we have set would reset it to 1.
        ours = holds(unpack(at.deployment.fields), "spec", "replicas")
        return at.deployment.wanted if ours else None
    if at.replaced:
        return at.replaced[0].wanted
    return unpack(at.foo.status).get("replicas") or None


def _plan_upkeep(at: Situation, plan: Plan, serving: Deployment) -> Plan:
    upkeep, conflict = network_writes(at, serving, repairs_only=not _can_render(at, plan))
    if at.renamed and not upkeep:  # The Service has moved to the new pods by now.
        upkeep += map(writes.delete, at.replaced)
    alters = plan.alters or bool(upkeep)
    upkeep += snapshot_adoptions(at)
    confirm = plan.confirm
    # Snapshots made just before a restart are the ones that the attempt about to start will use.
    settling = plan.obstacle is not None and plan.obstacle.reason is Reason.PROGRESSING
    # Without a record, nothing protects the revision that old ReplicaSets may still start pods on.
    if not settling and (at.health.rolled_out or (at.health.observed and plan.record)):
        surplus = surplus_snapshots(at, plan.record)
        upkeep += map(writes.delete, surplus)
        confirm |= Confirm.PODS if surplus else Confirm.NOTHING
    return replace(plan, upkeep=tuple(upkeep), alters=alters, conflict=conflict, confirm=confirm)


def _needs_living_foo(at: Situation, write: Write) -> bool:
    """Whether the write could be undoing the garbage collector's work on a deleted Foo."""
    if isinstance(write, Apply | Patch) and write.existing:
        return not write.existing.owned_by(at.foo)
    if isinstance(write, Apply):  # A Foo with no status yet had nothing to lose.
        return at.foo.reason is not None
    return isinstance(write, writes.Delete)
