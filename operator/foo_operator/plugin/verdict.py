"""Whether a workload has arrived, judged so that a status which lags behind cannot mislead.

A changed source, pin or promote annotation makes no new generation, so `observedGeneration`
cannot tell. Instead the content is compared, as the operator does. Nor does an edit of a guarded
workload make a new generation of its ConfigGuard, so its marks are compared with the stored ones.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from foo_operator.domain.change.part import Stage, parts_in
from foo_operator.domain.conditions import Subject
from foo_operator.domain.delivery import participant
from foo_operator.domain.encoding import unpack
from foo_operator.domain.names import CONFIG_GUARD
from foo_operator.domain.objects import condition
from foo_operator.domain.reasons import REFUSALS, Reason
from foo_operator.domain.rollout.messages import describe
from foo_operator.domain.rollout.revisions import candidate_for
from foo_operator.domain.rollout.state import Phase, State
from foo_operator.domain.staging.board import Board
from foo_operator.plugin.guard_view import GuardView
from foo_operator.plugin.view import FooView, View

_NO_GUARD_YET = (
    "The operator has yet to make its ConfigGuard. If that takes over a minute, check that the "
    "operator runs, has --webhook-bind-address, and watches this namespace."
)


class Arrival(StrEnum):
    DONE = "Done"
    WAITING = "Waiting"
    STALLED = "Stalled"


class Verdict(NamedTuple):
    state: Arrival
    text: str
    certain: bool = True
    """If not, it rests on the status alone, which may be about to change."""
    unnoticed: bool = False
    """The status is out of date."""


def verdict_of(view: View, suspects: Iterable[View] = ()) -> Verdict:
    """`suspects` are the workloads whose failure could be holding this one back."""
    subject = view.seen.subject
    status = unpack(subject.status)
    if unseen := unseen_spec(subject):
        return unseen
    assert subject.reason is not None
    said = f"{subject.reason}: {condition(status, 'Ready').get('message', '')}"
    if subject.reason in REFUSALS:
        return Verdict(Arrival.STALLED, said, certain=False)
    if subject.reason is not Reason.SYNCED and not subject.reason.stalls:
        return Verdict(Arrival.WAITING, said)
    if news := _edit_news(view) or _annotation_news(view):
        return _unnoticed(news)
    if news := _content_news(view, suspects):
        if _awaits_its_turn(view):
            return Verdict(Arrival.WAITING, f"{said} The change to {describe(view.pending)} waits.")
        return _unnoticed(news)
    if subject.reason.stalls:
        return Verdict(Arrival.STALLED, said, certain=_stall_is_certain(view))
    if delay := _pods_delay(view):
        return Verdict(Arrival.WAITING, delay)
    return Verdict(Arrival.DONE, said, certain=view.sees_content)


def unseen_spec(subject: Subject) -> Verdict | None:
    if not subject.uid:
        return Verdict(Arrival.WAITING, _NO_GUARD_YET, unnoticed=True)
    if subject.reason is None:
        return _unnoticed(f"this {subject.kind}")
    return None if subject.says(subject.reason) else _unnoticed(f"the edit of this {subject.kind}")


def awaits_operator(view: View, verdict: Verdict) -> bool:
    """An operator at work would be about to write the status."""
    if verdict.unnoticed or not (isinstance(view, FooView) and view.seen.serving):
        return verdict.unnoticed
    status, serving = unpack(view.seen.subject.status), view.seen.serving
    told = status.get("replicas"), status.get("availableReplicas")
    return told != (serving.replicas, serving.available)


def _unnoticed(news: str) -> Verdict:
    return Verdict(Arrival.WAITING, f"The operator has yet to act on {news}.", unnoticed=True)


def _awaits_its_turn(view: View) -> bool:
    """Failing pods decide the reason, even while a change that may cure them waits."""
    subject = view.seen.subject
    parts = parts_in(unpack(subject.status))
    waiting = {source for source, part in parts.items() if part.stage is Stage.WAITING}
    return subject.reason is Reason.ROLLOUT_FAILED and not waiting.isdisjoint(view.pending)


def _stall_is_certain(view: View) -> bool:
    # A ConfigGuard's state is stored before its conditions, so the failure may be the last edit's.
    just_edited = isinstance(view, GuardView) and view.seen.workload.state.phase is Phase.TRYING
    return view.sees_content and view.may_read(CONFIG_GUARD) and not just_edited


def _edit_news(view: View) -> str | None:
    """Needs no content, so it works under the role `view` too."""
    if not isinstance(view, GuardView):
        return None
    guard, target, workload = view.seen.subject, view.target, view.seen.workload
    if guard.workload_uid != target.uid:
        return f"the new {target.kind}"
    if isinstance(guard.stored, State):
        other_marks = guard.stored.delivered != target.marks.id
    else:
        other_marks = bool(target.marks)
    if other_marks or (workload.state.current and workload.is_edited):
        return f"the edit of {target.key.title}"
    return None


def _annotation_news(view: View) -> str | None:
    subject, state = view.seen.subject, view.seen.workload.state
    if isinstance(subject.stored, State) and state.sequence != subject.stored.sequence:
        return "the rollout's latest step"
    if subject.controls.promote not in (None, unpack(subject.status).get("lastHandledPromote")):
        return None if subject.controls.suspend else "the promotion"
    overruled = subject.reason in (Reason.CONFIG_ROLLED_BACK, Reason.HELD_BACK)
    if subject.controls.pin and (overruled or state.current != subject.controls.pinned_revision):
        return "the pin"
    return None


def _content_news(view: View, suspects: Iterable[View]) -> str | None:
    """What the sources hold now, if the status cannot be about that."""
    subject, workload = view.seen.subject, view.seen.workload
    change = f"the change to {describe(view.pending)}"
    if view.sees_content and view.missing and subject.reason is Reason.SYNCED:
        return f"the loss of {view.missing[0]}"
    if subject.reason is Reason.SYNCED:
        return change if view.pending else None
    if not view.sees_content or subject.controls.pin:
        return None
    if not workload.state.current:
        return _enrolment_news(view, suspects) if workload.enrolling else None
    if subject.reason is Reason.HELD_BACK:
        return None if _is_held(view, suspects) else "the end of the hold"
    if not view.pending:
        return (
            "the return to the running content"
            if subject.reason is Reason.CONFIG_ROLLED_BACK
            else None
        )
    if workload.pending.keys() <= workload.rejected_here.keys():
        return None
    if (
        subject.reason is Reason.CONFIG_ROLLED_BACK
        and workload.pending.keys() & workload.rejected_here.keys()
    ):
        return None
    # A failure without what was withheld stands for as long as that is withheld.
    return None if subject.reason is Reason.ROLLOUT_FAILED and _is_held(view, suspects) else change


def _enrolment_news(view: View, suspects: Iterable[View]) -> str | None:
    """The first revision failed, here or elsewhere, and the pods were left as they were found."""
    if view.seen.subject.reason is Reason.ROLLOUT_FAILED:
        return None
    failed_here = candidate_for(view.seen.workload, {}).revision.failure
    return None if failed_here or _is_held(view, suspects) else "what the sources hold now"


def _is_held(view: View, suspects: Iterable[View]) -> bool:
    board = Board()
    for each in (view, *suspects):
        if not (each.sees_content and each.may_read(CONFIG_GUARD)):
            return True
        board.put(each.seen.subject.key, participant(each.delivery))
    return bool(board.turn(view.seen.subject.key, limit=1).holds)


def _pods_delay(view: View) -> str | None:
    owner, workload = view.owner, view.seen.workload
    if workload.runs_jobs:
        return None
    if owner is None:
        return "The Deployment is about to be created." if view.may_read("Deployment") else None
    progress, counts = owner.progress, owner.counts
    if not progress.observed:
        return f"{owner.kind} {owner.name} has just changed."
    if progress.partial:  # Its other pods stay as they are.
        return "New pods have yet to start." if counts.updated < progress.wanted else None
    old = sum(pod.stamp != progress.stamp for pod in view.running_pods)
    if old or counts.updated != counts.replicas:
        return "Old pods have yet to end."
    unjudged = workload.state.phase is Phase.TRYING and not workload.state.soaking_since
    if isinstance(view, GuardView) and unjudged and not progress.rolled_out:
        return "New pods have yet to become available."
    return None
