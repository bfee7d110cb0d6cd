"""`kubectl foo status`."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from foo_operator.domain.guard.objects import ConfigGuard
from foo_operator.domain.reasons import Reason
from foo_operator.kube.resources import Json
from foo_operator.plugin import screen
from foo_operator.plugin.errors import PluginError, UnguardedError
from foo_operator.plugin.guards import present_and_coming_guards
from foo_operator.plugin.judging import is_long_ago, is_overdue, judge
from foo_operator.plugin.output import dump, note, warn
from foo_operator.plugin.presence import why_no_operator
from foo_operator.plugin.progress import progress
from foo_operator.plugin.report import overview, report
from foo_operator.plugin.session import Session
from foo_operator.plugin.shared_reads import SharedReads
from foo_operator.plugin.subjects import key_of, parse_subject, view_of
from foo_operator.plugin.verdict import Verdict, unseen_spec, verdict_of
from foo_operator.plugin.view import View, last_change
from foo_operator.plugin.wait import Outcome, Wait

LOOKS_AT_ONCE = 8


async def show(session: Session, name: str | None) -> None:
    if name is None:
        await _show_all(session)
        return
    view, verdict = await judge(session, key_of(session, name))
    overdue = view.body if is_overdue(view, verdict) else None
    _print_one(session, view, verdict, await why_no_operator(session.client, [view.body], overdue))
    _warn_of_blindness(view.forbidden)
    _warn_of_bypass(view)


async def _show_all(session: Session) -> None:
    bodies, room = await _everything(session), asyncio.Semaphore(LOOKS_AT_ONCE)
    overdue: dict[str, Json] = {}
    shared = replace(session, client=SharedReads(session.client))

    async def check(body: Json) -> Verdict | None:
        """Costs requests only where a source could belie a status of Synced."""
        subject = parse_subject(body)
        verdict, changed_at = unseen_spec(subject), last_change(body)
        has_sources = isinstance(subject, ConfigGuard) or subject.spec.uses
        if subject.says(Reason.SYNCED) and has_sources:
            with suppress(UnguardedError):
                async with room:
                    view = await view_of(replace(shared, namespace=subject.namespace), body)
                verdict, changed_at = verdict_of(view), view.changed_at
        if verdict and verdict.unnoticed and is_long_ago(changed_at):
            overdue[subject.namespace] = body
        return verdict

    verdicts = await asyncio.gather(*map(check, bodies))
    absences = {}
    if not (anywhere := await why_no_operator(session.client, bodies)):
        # An operator may watch some namespaces and not others.
        asked = (why_no_operator(session.client, [body], body) for body in overdue.values())
        absences = dict(zip(overdue, await asyncio.gather(*asked), strict=True))
    _print_list(
        session,
        [
            overview(body, verdict, absences.get(body["metadata"]["namespace"], anywhere))
            for body, verdict in zip(bodies, verdicts, strict=True)
        ],
    )


async def follow(session: Session, name: str | None, timeout: float | None) -> None:
    """Without a name, follows every Foo and guarded workload that exists now."""
    if name:
        keys = [key_of(session, name)]
    else:
        keys = [parse_subject(body).key for body in await _everything(session)]
    wait = Wait(session, named=bool(name))
    try:
        with progress(timeout) as shown:
            while keys := [key for key in keys if not await wait.is_over(key, shown)]:
                await shown.pause()
    except PluginError:
        _print_outcomes(session, name, wait.outcomes())
        raise
    _print_outcomes(session, name, wait.outcomes())


async def _everything(session: Session) -> list[Json]:
    bodies = [*await session.foos(), *await present_and_coming_guards(session)]
    return sorted(bodies, key=lambda body: body["metadata"]["namespace"])


def _print_outcomes(session: Session, name: str | None, outcomes: list[Outcome]) -> None:
    if name is None:
        _print_list(session, [overview(o.view.body, o.verdict, o.no_operator) for o in outcomes])
    elif outcomes:
        _print_one(session, *outcomes[0])
    _warn_of_blindness(frozenset(kind for each in outcomes for kind in each.view.forbidden))
    for each in outcomes:
        _warn_of_bypass(each.view)


def _print_one(session: Session, view: View, verdict: Verdict, no_operator: str | None) -> None:
    if session.output:
        dump(report(view, verdict, no_operator), session.output)
    else:
        screen.print_report(report(view, verdict, no_operator))


def _print_list(session: Session, overviews: list[Json]) -> None:
    if session.output:
        dump({"items": overviews}, session.output)
    elif overviews:
        screen.print_overviews(overviews, with_namespace=session.namespace is None)
        for absence in sorted({each["noOperator"] for each in overviews} - {None}):
            warn(absence)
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
            f"these pods of {view.seen.workload.key.title} started without their snapshots, and "
            f"are not protected until they are replaced: {', '.join(view.bypassed)}"
        )
