"""`kubectl foo rollback`, `promote`, `suspend` and `resume`: each is one patch of a Foo."""

from collections.abc import Sequence
from datetime import UTC, datetime

from foo_operator.domain import names
from foo_operator.domain.foo.spec import parse_foo
from foo_operator.domain.rollout.state import Outcome, State
from foo_operator.kube.resources import FOOS, Json
from foo_operator.plugin.errors import PluginError
from foo_operator.plugin.output import dump, say, warn
from foo_operator.plugin.session import Session
from foo_operator.plugin.view import look


async def rollback(session: Session, name: str, to: int | None) -> None:
    view = await look(session.client, await session.require(FOOS, name))
    workload, state = view.seen.workload, view.seen.workload.state
    if view.seen.later_format:
        raise PluginError(f"a later release wrote the revisions of Foo {name}; upgrade this plugin")
    if not state.current:
        raise PluginError(f"Foo {name} has no revisions: it runs on no Secret or ConfigMap yet")
    kept = [revision.number for revision in state.history]
    if view.sees_content:
        kept = list(filter(workload.can_switch_to if workload.missing else workload.fits, kept))
    choices = f"kept: {', '.join(map(str, sorted(kept))) or 'none'}"
    to = to or revision_before(state, view.seen.subject.controls.pinned_revision, kept)
    if to is None:
        raise PluginError(f"Foo {name} has no earlier revision to go back to; {choices}")
    if to not in kept:
        raise PluginError(f"Foo {name} has no revision {to} that fits its template; {choices}")
    if failure := state.revision(to).failure:
        warn(f"revision {to} failed before: {failure}")
    news = f"is pinned to revision {to}. To lift the pin: {session.command('promote', name)}"
    await _annotate(session, name, {names.PIN: str(to)}, news)


def revision_before(state: State, pinned: int, kept: Sequence[int]) -> int | None:
    """The one that ran before this, passing over those that failed."""
    tried = [entry.number for entry in state.history]
    this = pinned if pinned in tried else state.current
    if not pinned and state.last_good != this and state.last_good in kept:
        return state.last_good
    earlier = state.history[: tried.index(this)] if this in tried else ()
    sound = [entry for entry in earlier if entry.number in kept and not entry.failure]
    best = [entry for entry in sound if entry.outcome is Outcome.GOOD] or sound
    return best[-1].number if best else None


async def promote(session: Session, name: str) -> None:
    await session.require(FOOS, name)
    await _annotate(
        session,
        name,
        {names.PIN: None, names.PROMOTE: datetime.now(UTC).isoformat()},
        f"is promoted. To follow it: {session.command('status', name, '--wait')}",
    )


async def set_suspended(session: Session, name: str, suspended: bool) -> None:
    before = parse_foo(await session.require(FOOS, name)).controls.suspend
    foo = await session.patch(FOOS, name, {"spec": {"suspend": suspended or None}})
    if before == suspended:
        _report(session, foo, "is already suspended" if suspended else "was not suspended")
    else:
        _report(session, foo, "is suspended" if suspended else "is resumed")


async def _annotate(session: Session, name: str, annotations: Json, news: str) -> None:
    foo = await session.patch(FOOS, name, {"metadata": {"annotations": annotations}})
    _report(session, foo, news)
    if parse_foo(foo).controls.suspend:
        warn(f"it is suspended, so nothing happens until: {session.command('resume', name)}")


def _report(session: Session, foo: Json, news: str) -> None:
    if session.output:
        foo["metadata"].pop("managedFields", None)
        dump(foo, session.output)
    else:
        say(f"Foo {foo['metadata']['name']} {news}")
