"""Whether a Foo has arrived, judged so that a status which lags behind cannot mislead.

A changed source, pin or promote annotation makes no new generation, so `observedGeneration`
cannot tell. Instead the content is compared, as the operator does.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from foo_operator.domain.encoding import unpack
from foo_operator.domain.foo import condition
from foo_operator.domain.messages import describe
from foo_operator.domain.reasons import REFUSALS, Reason
from foo_operator.domain.staging import Board
from foo_operator.domain.standing import standing_of
from foo_operator.plugin.view import View


class State(StrEnum):
    DONE = "Done"
    WAITING = "Waiting"
    STALLED = "Stalled"


class Verdict(NamedTuple):
    state: State
    text: str
    certain: bool = True
    """If not, it rests on the status alone, which may be about to change."""
    unnoticed: bool = False
    """The status is out of date."""


def verdict_of(view: View, suspects: Iterable[View] = ()) -> Verdict:
    """`suspects` are the Foos whose failure could be holding this one back."""
    foo = view.at.foo
    status = unpack(foo.status)
    if foo.reason is None or status.get("observedGeneration") != foo.generation:
        return _unnoticed("this Foo" if foo.reason is None else "the edit of this Foo")
    said = f"{foo.reason}: {condition(status, 'Ready').get('message', '')}"
    if foo.reason in REFUSALS:
        return Verdict(State.STALLED, said, certain=False)
    if foo.reason is not Reason.SYNCED and not foo.reason.stalls:
        return Verdict(State.WAITING, said)
    if news := _annotation_news(view) or _content_news(view, suspects):
        return _unnoticed(news)
    if foo.reason.stalls:
        return Verdict(State.STALLED, said, certain=view.sees_content)
    if delay := _pods_delay(view):
        return Verdict(State.WAITING, delay)
    return Verdict(State.DONE, said, certain=view.sees_content)


def _unnoticed(news: str) -> Verdict:
    return Verdict(State.WAITING, f"The operator has yet to act on {news}.", unnoticed=True)


def _annotation_news(view: View) -> str | None:
    foo, record = view.at.foo, view.at.record
    if foo.record and record != foo.record:
        return "the rollout's latest step"
    if foo.promote not in (None, unpack(foo.status).get("lastHandledPromote")):
        return None if foo.spec.suspend else "the promotion"
    overruled = foo.reason in (Reason.CONFIG_ROLLED_BACK, Reason.HELD_BACK)
    if foo.pin and (overruled or record is None or record.current != foo.pinned_revision):
        return "the pin"
    return None


def _content_news(view: View, suspects: Iterable[View]) -> str | None:
    """What the sources hold now, if the status cannot be about that."""
    foo, record, revisions = view.at.foo, view.at.record, view.at.revisions
    change = f"the change to {describe(view.pending)}"
    if view.sees_content and revisions.missing and foo.reason is Reason.SYNCED:
        return f"the loss of {revisions.missing[0]}"
    if foo.reason is Reason.SYNCED:
        return change if view.pending else None
    if record is None or not view.sees_content or foo.pin:
        return None
    if foo.reason is Reason.HELD_BACK:
        return None if _is_held(view, suspects) else "the end of the hold"
    if not view.pending:
        return (
            "the return to the running content" if foo.reason is Reason.CONFIG_ROLLED_BACK else None
        )
    present = revisions.number_for_present(record)
    return None if record.entry(present).failure else change


def _is_held(view: View, suspects: Iterable[View]) -> bool:
    board = Board()
    for each in (view, *suspects):
        if not each.sees_content:
            return True
        board.put(each.at.foo.key, standing_of(each.at))
    return board.turn(view.at.foo.key, limit=1).held_by is not None


def _pods_delay(view: View) -> str | None:
    deployment = view.at.deployment
    if deployment is None:
        return "The Deployment is about to be created." if view.may_read("Deployment") else None
    if deployment.observed_generation < deployment.generation:
        return f"Deployment {deployment.name} has just changed."
    old = sum(pod.stamp != deployment.pod_stamp for pod in view.running_pods)
    if old or deployment.updated != deployment.replicas:
        return "Old pods have yet to end."
    return None
