"""Whether a change has arrived everywhere, so that the content before it may be revoked."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from foo_operator.domain.change.part import Stage
from foo_operator.domain.change.whole import Course, SourceChange, is_excused
from foo_operator.domain.config.authors import authors_of
from foo_operator.domain.config.references import Source
from foo_operator.domain.config.snapshots import snapshot_id
from foo_operator.domain.guard.observed import ObservedGuard
from foo_operator.domain.names import WorkloadKey
from foo_operator.domain.objects import condition
from foo_operator.domain.reasons import REFUSALS, Reason
from foo_operator.domain.rollout.slots import first_slot
from foo_operator.domain.workloads.pods import Pod
from foo_operator.plugin.change.actions import OUTSIDERS
from foo_operator.plugin.change.inspection import Protection, why_pending
from foo_operator.plugin.change.renames import left_behind
from foo_operator.plugin.change.survey import Survey, listed
from foo_operator.plugin.subjects import parse_subject
from foo_operator.plugin.verdict import Arrival
from foo_operator.plugin.view import View

_UNPROTECTED = (Protection.UNGUARDED, Protection.LIVE)


class Judgement(NamedTuple):
    state: Arrival
    awaited: Mapping[WorkloadKey, str]
    """What each workload has yet to do."""
    failure: str | None = None


def judge(found: Survey) -> Judgement:
    unnoticed = dict.fromkeys(found.unnoticed, "The operator has yet to act on the source.")
    for key, body in found.subjects.items():
        controls = parse_subject(body).controls
        handled = (body.get("status") or {}).get("lastHandledPromote")
        if controls.promote not in (None, handled) and not controls.suspend:
            unnoticed[key] = "The operator has yet to act on the promotion."
    if unnoticed:
        return Judgement(Arrival.WAITING, unnoticed)
    if failure := _failure(found):
        return Judgement(Arrival.STALLED, {}, failure)
    awaited = dict(_awaited(found))
    has_seen_pods = found.views.keys() == found.subjects.keys()
    return Judgement(Arrival.DONE if has_seen_pods and not awaited else Arrival.WAITING, awaited)


def not_waited_for(found: Survey) -> dict[WorkloadKey, str]:
    """Each text follows the workload's name."""
    left_out = {
        key: OUTSIDERS[protection]
        for key, protection in found.outsiders.items()
        if protection is not Protection.PENDING
    }
    left_out |= {
        key: f"still reads {source.argument}, which this source replaces"
        for key, (source, protection) in left_behind(found).items()
        if protection in _UNPROTECTED
    }
    idle = [key for key, part in found.parts.items() if is_excused(part)]
    idle += (
        key
        for key, view in found.views.items()
        if view.seen.workload.idle and not view.seen.workload.state.last_good
    )
    return left_out | dict.fromkeys(idle, "starts no pods now, so it has had no soak")


def _failure(found: Survey) -> str | None:
    if (change := found.change) and (failure := _end_of(change)):
        return f"the change to {found.source.argument} {failure}"
    for key, body in found.subjects.items():
        subject, part = parse_subject(body), found.parts.get(key)
        never_ran = not (body.get("status") or {}).get("config", {}).get("lastGood")
        stalls = subject.reason and subject.reason.stalls and subject.says(subject.reason)
        is_refused = subject.reason in REFUSALS and part and part.stage is not Stage.GOOD
        if stalls and (never_ran or is_refused):
            return f"{key.argument} cannot get {found.source.argument}: {_said(found, key)}"
    return None


def _end_of(change: SourceChange) -> str | None:
    if change.course is Course.ABORTED:
        return "was aborted"
    if change.course is Course.FAILED:
        failed = change.at(Stage.ROLLED_BACK, Stage.HALTED)
        return f"failed on {listed(failed)}: {change.parts[failed[0]].cause}"
    if change.course is Course.HELD:
        return f"is held back from {listed(change.at(Stage.HELD))}"
    return None


def _awaited(found: Survey) -> Iterator[tuple[WorkloadKey, str]]:
    # A workload that sees none of the changed keys still reports an earlier change as good.
    soaked = {key for part in found.parts.values() if part.stage is Stage.GOOD for key in part.keys}
    for key, protection in found.users.items():
        if protection in _UNPROTECTED:
            continue
        part, view = found.parts.get(key), found.views.get(key)
        if key not in found.subjects:
            cause = why_pending(found.strangers.get(key, {})) or ""
            yield key, f"The operator has yet to guard it. {cause}".rstrip()
        elif part and is_excused(part) and soaked.isdisjoint(part.keys):
            yield key, "It starts no pods now, and no other workload has passed a soak."
        elif part and part.stage is not Stage.GOOD and not is_excused(part):
            yield key, _said(found, key)
        elif view and (delay := _delay(found, key, view)):
            yield key, delay
    for key, (source, protection) in left_behind(found).items():
        if protection not in _UNPROTECTED:
            yield key, f"It still uses {source.argument}, which this source replaces."


def _delay(found: Survey, key: WorkloadKey, view: View) -> str | None:
    workload = view.seen.workload
    if found.source in view.pending or not (workload.state.last_good or workload.idle):
        return _said(found, key)
    # It has no part in a change if an edit has brought the source, but it soaks all the same.
    if _slot(found, view) in workload.on_trial and not workload.idle:
        return _said(found, key)
    if old := [pod.name for pod in view.running_pods if _may_have_other_content(found, view, pod)]:
        stay = " They stay until you replace them." * workload.idle
        return f"Pods on earlier content have yet to end: {', '.join(old[:5])}.{stay}"
    # Between two tries, or while it is suspended, a Job has no pod.
    jobs = view.seen.objects.jobs if isinstance(view.seen, ObservedGuard) else ()
    running = (job for job in jobs if job.belongs and not job.ended)
    if old := [job.name for job in running if not _is_current(found, view, job.references)]:
        return f"Jobs on earlier content have yet to end: {', '.join(old[:5])}."
    return None


def _may_have_other_content(found: Survey, view: View, pod: Pod) -> bool:
    if found.source in pod.references:  # It is bypassed, or older than the guard.
        return pod.created <= _last_written(found)
    return not _is_current(found, view, pod.references)


def _is_current(found: Survey, view: View, references: frozenset[Source]) -> bool:
    """Goes by the names of the snapshots, which the role `view` can see too."""
    state = view.seen.workload.state
    current = state.revision(state.current).snapshots.get(_slot(found, view))
    return current in {snapshot_id(*reference) for reference in references}


def _slot(found: Survey, view: View) -> str:
    bindings, source = view.seen.workload.state.bindings, first_slot(found.source)
    return next((each.slot for each in bindings if each.source == source), "")


def _last_written(found: Survey) -> float:
    times = [author.time for author in authors_of(found.body)] if found.body else []
    times += (part.changed_at or part.since for part in found.parts.values())
    return max(times, default=0)


def _said(found: Survey, key: WorkloadKey) -> str:
    ready = condition(found.subjects[key].get("status") or {}, "Ready")
    if not ready:
        return "The operator has yet to act on it."
    is_synced = ready["reason"] == Reason.SYNCED
    return str(ready["message"]) if is_synced else f"{ready['reason']}: {ready['message']}"
