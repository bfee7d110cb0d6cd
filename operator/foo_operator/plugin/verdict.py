"""Whether a Foo has arrived, judged so that a status which lags behind cannot mislead.

A changed source, pin or promote annotation makes no new generation, so `observedGeneration`
cannot tell. Instead the content is compared, as the operator does.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from foo_operator.domain.delivery import participant
from foo_operator.domain.encoding import unpack
from foo_operator.domain.foo.delivery import FooDelivery
from foo_operator.domain.objects import condition
from foo_operator.domain.reasons import REFUSALS, Reason
from foo_operator.domain.rollout.messages import describe
from foo_operator.domain.rollout.state import State
from foo_operator.domain.staging.board import Board
from foo_operator.plugin.view import FooView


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


def verdict_of(view: FooView, suspects: Iterable[FooView] = ()) -> Verdict:
    """`suspects` are the Foos whose failure could be holding this one back."""
    foo = view.seen.subject
    status = unpack(foo.status)
    if foo.reason is None or status.get("observedGeneration") != foo.generation:
        return _unnoticed("this Foo" if foo.reason is None else "the edit of this Foo")
    said = f"{foo.reason}: {condition(status, 'Ready').get('message', '')}"
    if foo.reason in REFUSALS:
        return Verdict(Arrival.STALLED, said, certain=False)
    if foo.reason is not Reason.SYNCED and not foo.reason.stalls:
        return Verdict(Arrival.WAITING, said)
    if news := _annotation_news(view) or _content_news(view, suspects):
        return _unnoticed(news)
    if foo.reason.stalls:
        return Verdict(Arrival.STALLED, said, certain=view.sees_content)
    if delay := _pods_delay(view):
        return Verdict(Arrival.WAITING, delay)
    return Verdict(Arrival.DONE, said, certain=view.sees_content)


def _unnoticed(news: str) -> Verdict:
    return Verdict(Arrival.WAITING, f"The operator has yet to act on {news}.", unnoticed=True)


def _annotation_news(view: FooView) -> str | None:
    foo, state = view.seen.subject, view.seen.workload.state
    if isinstance(foo.stored, State) and state.sequence != foo.stored.sequence:
        return "the rollout's latest step"
    if foo.controls.promote not in (None, unpack(foo.status).get("lastHandledPromote")):
        return None if foo.controls.suspend else "the promotion"
    overruled = foo.reason in (Reason.CONFIG_ROLLED_BACK, Reason.HELD_BACK)
    if foo.controls.pin and (overruled or state.current != foo.controls.pinned_revision):
        return "the pin"
    return None


def _content_news(view: FooView, suspects: Iterable[FooView]) -> str | None:
    """What the sources hold now, if the status cannot be about that."""
    foo, workload = view.seen.subject, view.seen.workload
    change = f"the change to {describe(view.pending)}"
    if view.sees_content and workload.missing and foo.reason is Reason.SYNCED:
        return f"the loss of {workload.missing[0]}"
    if foo.reason is Reason.SYNCED:
        return change if view.pending else None
    if not workload.state.current or not view.sees_content or foo.controls.pin:
        return None
    if foo.reason is Reason.HELD_BACK:
        return None if _is_held(view, suspects) else "the end of the hold"
    if not view.pending:
        return (
            "the return to the running content" if foo.reason is Reason.CONFIG_ROLLED_BACK else None
        )
    if workload.pending.keys() <= workload.rejected_here.keys():
        return None
    if (
        foo.reason is Reason.CONFIG_ROLLED_BACK
        and workload.pending.keys() & workload.rejected_here.keys()
    ):
        return None
    # A failure without what was withheld stands for as long as that is withheld.
    return None if foo.reason is Reason.ROLLOUT_FAILED and _is_held(view, suspects) else change


def _is_held(view: FooView, suspects: Iterable[FooView]) -> bool:
    board = Board()
    for each in (view, *suspects):
        if not each.sees_content:
            return True
        board.put(each.seen.subject.key, participant(FooDelivery(each.seen)))
    return bool(board.turn(view.seen.subject.key, limit=1).holds)


def _pods_delay(view: FooView) -> str | None:
    deployment = view.seen.deployment
    if deployment is None:
        return "The Deployment is about to be created." if view.may_read("Deployment") else None
    if not deployment.progress.observed:
        return f"Deployment {deployment.name} has just changed."
    old = sum(pod.stamp != deployment.progress.stamp for pod in view.running_pods)
    if old or deployment.updated != deployment.replicas:
        return "Old pods have yet to end."
    return None
