"""`kubectl foo status`."""

from dataclasses import replace

from foo_operator.domain.foo.spec import Foo, parse_foo
from foo_operator.domain.names import WorkloadKey
from foo_operator.domain.reasons import Reason
from foo_operator.domain.rollout.state import State
from foo_operator.kube.errors import ApiError, KubeError
from foo_operator.kube.resources import FOOS, Json
from foo_operator.plugin import screen
from foo_operator.plugin.errors import PluginError
from foo_operator.plugin.output import dump, note, warn
from foo_operator.plugin.progress import Progress, progress
from foo_operator.plugin.report import overview, report
from foo_operator.plugin.session import Session
from foo_operator.plugin.verdict import Arrival, Verdict, verdict_of
from foo_operator.plugin.view import FooView, look

# A running operator changes the status within this time of a change that we cannot see.
DOUBT_SECONDS = 3

Judged = tuple[FooView, Verdict]


async def show(session: Session, name: str | None) -> None:
    if name is None:
        _print_list(session, await session.foos())
        return
    view, verdict = await _judge(session, await session.require(FOOS, name))
    _print_one(session, view, verdict)
    _warn_of_blindness(view.forbidden)


async def follow(session: Session, name: str | None, timeout: float | None) -> None:
    """Without a name, follows every Foo that exists now."""
    foos = [await session.require(FOOS, name)] if name else await session.foos()
    latest: dict[WorkloadKey, Judged] = {}
    try:
        with progress(timeout) as shown:
            await _until_settled(session, [parse_foo(foo).key for foo in foos], latest, shown)
    except PluginError:
        _print_outcome(session, name, latest)
        raise
    _print_outcome(session, name, latest)


async def _until_settled(
    session: Session, keys: list[WorkloadKey], latest: dict[WorkloadKey, Judged], shown: Progress
) -> None:
    held_since: dict[WorkloadKey, float] = {}
    while True:
        for key in keys.copy():
            here = replace(session, namespace=key.namespace)
            try:
                view, verdict = await _judge(here, await here.require(FOOS, key.name))
            except KubeError as error:
                if isinstance(error, ApiError) and error.code < 429:
                    raise
                shown.tell(key.name, f"Retrying: {error}")
                continue
            if key not in latest or latest[key][1] != verdict:
                held_since[key] = shown.elapsed
            latest[key] = view, verdict
            if verdict.state is Arrival.WAITING:
                shown.tell(
                    key.name if session.namespace else f"{key.namespace}/{key.name}",
                    _with_counts(view, verdict),
                )
            elif verdict.certain or shown.elapsed >= held_since[key] + DOUBT_SECONDS:
                if verdict.state is Arrival.STALLED:
                    raise PluginError(f"{key} is stalled: {view.seen.subject.reason}")
                keys.remove(key)
        if not keys:
            return
        await shown.pause()


async def _judge(session: Session, foo_body: Json) -> Judged:
    view = await look(session.client, foo_body)
    suspects = []
    if view.seen.subject.reason in (Reason.HELD_BACK, Reason.ROLLOUT_FAILED):
        for body in await session.foos():
            other = parse_foo(body)
            if other.key != view.seen.subject.key and _may_object(other):
                suspects.append(await look(session.client, body))
    return view, verdict_of(view, suspects)


def _may_object(foo: Foo) -> bool:
    """Whatever its sources are called now: it may have rejected ours under an earlier name."""
    if not isinstance(foo.stored, State):
        return foo.stored is not None
    failed = foo.stored.rejections or any(revision.blamed for revision in foo.stored.history)
    return bool(failed or foo.controls.pin or foo.controls.suspend)


def _with_counts(view: FooView, verdict: Verdict) -> str:
    deployment = view.seen.deployment
    if (
        deployment is None
        or view.seen.subject.reason is not Reason.PROGRESSING
        or verdict.unnoticed
    ):
        return verdict.text
    pods = view.running_pods
    new = [pod for pod in pods if pod.stamp == deployment.progress.stamp]
    if len(new) == len(pods) and view.pending:
        return verdict.text
    ready = sum(pod.ready for pod in new)
    wanted, old = deployment.progress.wanted, len(pods) - len(new)
    return f"{verdict.text} Ready: {ready} of {wanted}. Old: {old}."


def _print_outcome(session: Session, name: str | None, latest: dict[WorkloadKey, Judged]) -> None:
    if name is None:
        _print_list(session, [view.foo_body for view, _ in latest.values()])
    elif latest:
        _print_one(session, *next(iter(latest.values())))
    _warn_of_blindness(frozenset(kind for view, _ in latest.values() for kind in view.forbidden))


def _print_one(session: Session, view: FooView, verdict: Verdict) -> None:
    if session.output:
        dump(report(view, verdict), session.output)
    else:
        screen.print_report(report(view, verdict))


def _print_list(session: Session, foos: list[Json]) -> None:
    overviews = list(map(overview, foos))
    if session.output:
        dump({"items": overviews}, session.output)
    elif overviews:
        screen.print_overviews(overviews, with_namespace=session.namespace is None)
    else:
        where = f"namespace {session.namespace}" if session.namespace else "any namespace"
        note(f"No Foos in {where}.")


def _warn_of_blindness(forbidden: frozenset[str]) -> None:
    if forbidden:
        kinds = " or ".join(f"{kind}s" for kind in sorted(forbidden))
        warn(f"you may not read {kinds} here, so for those this rests on the Foo's status alone")
