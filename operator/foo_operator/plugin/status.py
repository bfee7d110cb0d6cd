"""`kubectl foo status`."""

from contextlib import suppress
from dataclasses import replace

from foo_operator.domain.foo.spec import Foo
from foo_operator.domain.guard.objects import ConfigGuard
from foo_operator.domain.names import CONFIG_GUARD, WorkloadKey
from foo_operator.domain.reasons import Reason
from foo_operator.domain.rollout.state import State
from foo_operator.kube.errors import ApiError, KubeError
from foo_operator.kube.resources import Json
from foo_operator.plugin import screen
from foo_operator.plugin.errors import PluginError, UnguardedError
from foo_operator.plugin.guards import list_guards, present_and_coming_guards
from foo_operator.plugin.output import dump, note, warn
from foo_operator.plugin.progress import Progress, progress
from foo_operator.plugin.report import overview, report
from foo_operator.plugin.session import Session
from foo_operator.plugin.subjects import find_subject, key_of, parse_subject, view_of
from foo_operator.plugin.verdict import Arrival, Verdict, verdict_of
from foo_operator.plugin.view import View

# A running operator changes the status within this time of a change that we cannot see.
DOUBT_SECONDS = 3

Judged = tuple[View, Verdict]


async def show(session: Session, name: str | None) -> None:
    if name is None:
        _print_list(session, await _everything(session))
        return
    view, verdict = await _judge(session, key_of(session, name))
    _print_one(session, view, verdict)
    _warn_of_blindness(view.forbidden)
    _warn_of_bypass(view)


async def follow(session: Session, name: str | None, timeout: float | None) -> None:
    """Without a name, follows every Foo and guarded workload that exists now."""
    if name:
        keys = [key_of(session, name)]
    else:
        keys = [parse_subject(body).key for body in await _everything(session)]
    latest: dict[WorkloadKey, Judged] = {}
    try:
        with progress(timeout) as shown:
            await _until_settled(session, keys, latest, shown, named=bool(name))
    except PluginError:
        _print_outcome(session, name, latest)
        raise
    _print_outcome(session, name, latest)


async def _everything(session: Session) -> list[Json]:
    bodies = [*await session.foos(), *await present_and_coming_guards(session)]
    return sorted(bodies, key=lambda body: body["metadata"]["namespace"])


async def _until_settled(
    session: Session,
    keys: list[WorkloadKey],
    latest: dict[WorkloadKey, Judged],
    shown: Progress,
    *,
    named: bool,
) -> None:
    held_since: dict[WorkloadKey, float] = {}
    while True:
        for key in keys.copy():
            here = replace(session, namespace=key.namespace)
            label = key.argument if session.namespace else f"{key.namespace}/{key.argument}"
            try:
                view, verdict = await _judge(here, key)
            except UnguardedError as error:
                if named or key in latest:
                    raise
                shown.tell(label, f"Not waiting for it, since {error}")  # A ConfigGuard alone.
                keys.remove(key)
                continue
            except KubeError as error:
                if isinstance(error, ApiError) and error.code < 429:
                    raise
                if named and key not in latest:  # A wrong address must not wait for ever.
                    raise
                shown.tell(label, f"Retrying: {error}")
                continue
            if key not in latest or latest[key][1] != verdict:
                held_since[key] = shown.elapsed
            latest[key] = view, verdict
            if verdict.state is Arrival.WAITING:
                shown.tell(label, _with_counts(view, verdict))
            elif verdict.certain or shown.elapsed >= held_since[key] + DOUBT_SECONDS:
                if verdict.state is Arrival.STALLED:
                    raise PluginError(f"{key} is stalled: {view.seen.subject.reason}")
                keys.remove(key)
        if not keys:
            return
        await shown.pause()


async def _judge(session: Session, key: WorkloadKey) -> Judged:
    view = await view_of(session, await find_subject(session, key))
    suspects = []
    if view.seen.subject.reason in (Reason.HELD_BACK, Reason.ROLLOUT_FAILED):
        if (guards := await list_guards(session)) is None:
            view = replace(view, forbidden=view.forbidden | {CONFIG_GUARD})
        for body in (*await session.foos(), *(guards or ())):
            other = parse_subject(body)
            if other.key != key and _may_object(other):
                with suppress(UnguardedError):
                    suspects.append(await view_of(session, body))
    return view, verdict_of(view, suspects)


def _may_object(other: Foo | ConfigGuard) -> bool:
    """Whatever its sources are called now: it may have rejected ours under an earlier name."""
    if not isinstance(other.stored, State):
        return other.stored is not None
    failed = other.stored.rejections or any(revision.blamed for revision in other.stored.history)
    return bool(failed or other.controls.pin or other.controls.suspend)


def _with_counts(view: View, verdict: Verdict) -> str:
    owner = view.owner
    if owner is None or view.seen.subject.reason is not Reason.PROGRESSING or verdict.unnoticed:
        return verdict.text
    pods = view.running_pods
    new = [pod for pod in pods if pod.stamp == owner.progress.stamp]
    if len(new) == len(pods) and view.pending:
        return verdict.text
    ready = sum(pod.ready for pod in new)
    wanted, old = owner.progress.wanted, len(pods) - len(new)
    return f"{verdict.text} Ready: {ready} of {wanted}. Old: {old}."


def _print_outcome(session: Session, name: str | None, latest: dict[WorkloadKey, Judged]) -> None:
    if name is None:
        _print_list(session, [view.body for view, _ in latest.values()])
    elif latest:
        _print_one(session, *next(iter(latest.values())))
    _warn_of_blindness(frozenset(kind for view, _ in latest.values() for kind in view.forbidden))
    for view, _ in latest.values():
        _warn_of_bypass(view)


def _print_one(session: Session, view: View, verdict: Verdict) -> None:
    if session.output:
        dump(report(view, verdict), session.output)
    else:
        screen.print_report(report(view, verdict))


def _print_list(session: Session, bodies: list[Json]) -> None:
    overviews = list(map(overview, bodies))
    if session.output:
        dump({"items": overviews}, session.output)
    elif overviews:
        screen.print_overviews(overviews, with_namespace=session.namespace is None)
    else:
        where = f"namespace {session.namespace}" if session.namespace else "any namespace"
        note(f"No Foos or guarded workloads in {where}.")


def _warn_of_blindness(forbidden: frozenset[str]) -> None:
    if forbidden:
        kinds = " or ".join(f"{kind}s" for kind in sorted(forbidden))
        warn(f"you may not read {kinds} here, so for those this rests on the status alone")


def _warn_of_bypass(view: View) -> None:
    if view.bypassed:
        warn(
            f"these pods of {view.seen.workload.key.title} started without the webhook, and are "
            f"not protected until they are replaced: {', '.join(view.bypassed)}"
        )
