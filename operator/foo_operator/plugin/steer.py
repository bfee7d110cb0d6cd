"""`kubectl foo rollback`, `promote`, `suspend` and `resume`: each is one patch of a Foo."""

from collections.abc import Sequence
from datetime import UTC, datetime

from foo_operator.domain import names
from foo_operator.domain.foo import parse_foo
from foo_operator.domain.record import Outcome, Record
from foo_operator.kube.resources import FOOS, Json
from foo_operator.plugin.errors import PluginError
from foo_operator.plugin.output import dump, say, warn
from foo_operator.plugin.session import Session
from foo_operator.plugin.view import look


async def rollback(session: Session, name: str, to: int | None) -> None:
    view = await look(session.client, await session.require(FOOS, name))
    record = view.at.record
    if record is None:
        raise PluginError(f"Foo {name} has no revisions: it runs on no Secret or ConfigMap yet")
    kept = [entry.revision for entry in record.history]
    if view.sees_content:
        kept = sorted(filter(view.at.revisions.is_usable, view.at.revisions.kept))
    choices = f"kept: {', '.join(map(str, sorted(kept))) or 'none'}"
    to = to or revision_before(record, view.at.foo.pinned_revision, kept)
    if to is None:
        raise PluginError(f"Foo {name} has no earlier revision to go back to; {choices}")
    if to not in kept:
        raise PluginError(f"Foo {name} has no revision {to} that fits its template; {choices}")
    if failure := record.entry(to).failure:
        warn(f"revision {to} failed before: {failure}")
    news = f"is pinned to revision {to}. To lift the pin: {session.command('promote', name)}"
    await _annotate(session, name, {names.PIN: str(to)}, news)


def revision_before(record: Record, pinned: int, kept: Sequence[int]) -> int | None:
    """The one that ran before this, passing over those that failed."""
    tried = [entry.revision for entry in record.history]
    this = pinned if pinned in tried else record.current
    if not pinned and record.last_good != this and record.last_good in kept:
        return record.last_good
    earlier = record.history[: tried.index(this)] if this in tried else ()
    sound = [entry for entry in earlier if entry.revision in kept and not entry.failure]
    best = [entry for entry in sound if entry.outcome is Outcome.GOOD] or sound
    return best[-1].revision if best else None


async def promote(session: Session, name: str) -> None:
    await session.require(FOOS, name)
    await _annotate(
        session,
        name,
        {names.PIN: None, names.PROMOTE: datetime.now(UTC).isoformat()},
        f"is promoted. To follow it: {session.command('status', name, '--wait')}",
    )


async def set_suspended(session: Session, name: str, suspended: bool) -> None:
    before = parse_foo(await session.require(FOOS, name)).spec.suspend
    foo = await session.patch(FOOS, name, {"spec": {"suspend": suspended or None}})
    if before == suspended:
        _report(session, foo, "is already suspended" if suspended else "was not suspended")
    else:
        _report(session, foo, "is suspended" if suspended else "is resumed")


async def _annotate(session: Session, name: str, annotations: Json, news: str) -> None:
    foo = await session.patch(FOOS, name, {"metadata": {"annotations": annotations}})
    _report(session, foo, news)
    if parse_foo(foo).spec.suspend:
        warn(f"it is suspended, so nothing happens until: {session.command('resume', name)}")


def _report(session: Session, foo: Json, news: str) -> None:
    if session.output:
        foo["metadata"].pop("managedFields", None)
        dump(foo, session.output)
    else:
        say(f"Foo {foo['metadata']['name']} {news}")
