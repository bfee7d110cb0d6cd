"""`kubectl foo status SOURCE`."""

from foo_operator.domain.config.references import Source
from foo_operator.domain.encoding import Json
from foo_operator.plugin.change import screen
from foo_operator.plugin.change.arrival import judge, not_waited_for
from foo_operator.plugin.change.documents import change_document
from foo_operator.plugin.change.survey import Survey, survey
from foo_operator.plugin.change.wait import Wait, why_nobody_acts
from foo_operator.plugin.errors import PluginError
from foo_operator.plugin.output import dump, warn
from foo_operator.plugin.progress import progress
from foo_operator.plugin.session import Session


async def show(session: Session, source: Source) -> None:
    found = await survey(session, source)
    _print(session, found, await why_nobody_acts(session, found))


async def follow(session: Session, source: Source, timeout: float | None) -> None:
    wait = Wait(session, await survey(session, source))
    try:
        with progress(timeout) as shown:
            await wait.until_arrived(shown)
    except PluginError:
        _print(session, wait.found, wait.no_operator)
        raise
    _print(session, wait.found, wait.no_operator)
    if wait.found.change is None:
        warn(f"there is no change to {source.argument}: it holds what its workloads had before")
    for key, why in sorted(not_waited_for(wait.found).items()):
        warn(f"not waited for: {key.argument} {why}")


def _print(session: Session, found: Survey, no_operator: str | None) -> None:
    document = _document(found) | {"noOperator": no_operator}
    if session.output:
        dump(document, session.output)
    else:
        screen.print_change(document, session.flags)
    if found.body is None:
        warn(
            f"you may not read {found.source.kind}s here, so {found.source.argument} was not "
            "compared with what runs, and this rests on the statuses alone"
        )


def _document(found: Survey) -> Json:
    judgement, change = judge(found), found.change
    concerned, newcomers = change.parts if change else {}, found.started_on_it
    return change_document(found.namespace, found.source, change, found.subjects) | {
        "state": judgement.state.value,
        "awaited": {key.argument: news for key, news in sorted(judgement.awaited.items())},
        "unnoticed": [key.argument for key in sorted(found.unnoticed)],
        "otherUsers": [
            {"kind": key.kind, "name": key.argument, "protection": protection.value}
            | {"startedOnIt": key in newcomers}
            for key, protection in sorted(found.users.items())
            if key not in concerned
        ],
        "forbidden": sorted(found.forbidden),
    }
