"""Plans an abort or a promote of a source, and carries the plan out. Nothing here prints."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from foo_operator.domain import names
from foo_operator.domain.change.part import Part, Stage
from foo_operator.domain.change.whole import Course, SourceChange
from foo_operator.domain.config.abort import Abort, abort_annotation, abort_of
from foo_operator.domain.config.content import values_of
from foo_operator.domain.config.references import Source
from foo_operator.domain.config.snapshots import snapshot_id
from foo_operator.domain.names import WorkloadKey
from foo_operator.domain.rollout.policy import Controls
from foo_operator.domain.rollout.promoting import promote_annotation
from foo_operator.kube.errors import ApiError
from foo_operator.kube.resources import BY_KIND, CONFIG_GUARDS, FOOS, Json, Resource
from foo_operator.plugin.change.inspection import Protection
from foo_operator.plugin.change.renames import left_behind
from foo_operator.plugin.change.survey import Survey, survey
from foo_operator.plugin.errors import PluginError
from foo_operator.plugin.session import Session

_REVIEWS = Resource(
    "authorization.k8s.io", "v1", "selfsubjectaccessreviews", "SelfSubjectAccessReview", False
)
_ATTEMPTS = 5
_HAVE_IT = (Stage.GOOD, Stage.TRYING, Stage.HALTED)
OUTSIDERS = {
    Protection.UNGUARDED: "is not guarded, so its pods read the source itself",
    Protection.PENDING: "is not guarded yet, so its pods read the source itself",
    Protection.LIVE: "reads the source itself (Live)",
}


class Action(StrEnum):
    ABORT = "abort"
    PROMOTE = "promote"


class Effect(NamedTuple):
    workload: WorkloadKey
    text: str
    """Follows the workload's name: "goes back"."""
    follows: bool = True
    """If not, the action does not reach it, and the user should know."""


@dataclass(frozen=True)
class Plan:
    action: Action
    summary: str
    effects: tuple[Effect, ...]
    needs_force: str | None
    """Why `carry_out` refuses unless it is forced."""
    survey: Survey = field(repr=False)
    """It holds the source's values. Only `document` is fit to show."""

    def document(self) -> Json:
        return {
            "action": self.action.value,
            "namespace": self.survey.namespace,
            "source": self.survey.source.argument,
            "summary": self.summary,
            "needsForce": self.needs_force,
            "workloads": [
                {"kind": key.kind, "name": key.argument, "effect": text, "follows": follows}
                for key, text, follows in self.effects
            ],
        }


class SourceChangedError(PluginError):
    """The plan was made for other content."""


async def plan_abort(session: Session, source: Source) -> Plan:
    """`session` has the source's namespace. Raises PluginError if there is nothing to abort."""
    return abort_plan(await survey(session, source))


def abort_plan(found: Survey) -> Plan:
    change = require_change(found, Action.ABORT)
    effects = [_abort_effect(found, key, part) for key, part in sorted(change.parts.items())]
    effects += (
        Effect(key, "does not go back: it has run on no earlier content", False)
        for key in sorted(found.subjects.keys() - found.parts.keys())
        if any(map(found.use_by(key).sees, change.keys))
    )
    behind = [
        key for key, use in left_behind(found).items() if use.protection is Protection.GUARDED
    ]
    effects += (Effect(key, "does not get it") for key in sorted(behind))
    summary = (
        f"No further workload gets the change to {about(change)}, and those that have it go back."
    )
    risk = "the change is complete, so the earlier value may have been revoked"
    needs_force = risk if change.course is Course.COMPLETE and not behind else None
    return Plan(Action.ABORT, summary, (*effects, *_outsiders(found)), needs_force, found)


async def plan_promote(session: Session, source: Source) -> Plan:
    """`session` has the source's namespace. Raises PluginError if there is nothing to promote."""
    found = await survey(session, source)
    change = require_change(found, Action.PROMOTE)
    effects = [_promote_effect(found, key, part) for key, part in sorted(change.parts.items())]
    summary = (
        f"Every workload gets the change to {about(change)} now, without waiting for its turn. "
        "Each is still rolled back if it fails."
    )
    return Plan(Action.PROMOTE, summary, (*effects, *_outsiders(found)), None, found)


async def carry_out(session: Session, plan: Plan, *, force: bool = False) -> None:
    """Raises SourceChangedError, with nothing written, if the source has other content by now.

    It is safe to interrupt this, and to plan and carry out the same again.
    """
    if plan.needs_force and not force:
        raise PluginError(f"{plan.needs_force}. To go on all the same, add --force")
    await (_abort if plan.action is Action.ABORT else _promote)(session, plan.survey)


def unconfirmed(plan: Plan, later: Survey) -> list[WorkloadKey]:
    """The workloads whose statuses have yet to show an abort that was carried out."""
    planned = require_change(plan.survey, plan.action).parts
    return [
        key
        for key, _, follows in plan.effects
        if key in planned and key in later.subjects
        if not _shows_abort(later.reported.get(key), planned[key], goes_back=follows)
    ]


async def may_abort(session: Session, source: Source) -> bool:
    kind = BY_KIND[source.kind]
    return all([await may(session, verb, kind, source.name) for verb in ("get", "patch")])


async def may_promote(session: Session, source: Source) -> bool:
    subjects = [await may(session, "patch", each) for each in (FOOS, CONFIG_GUARDS)]
    return all(subjects) and await may_abort(session, source)


async def may(session: Session, verb: str, resource: Resource, name: str = "") -> bool:
    attributes = {"namespace": session.namespace, "verb": verb, "name": name}
    attributes |= {"group": resource.group, "resource": resource.plural}
    review = await session.client.create(
        _REVIEWS, None, {"spec": {"resourceAttributes": attributes}}
    )
    return bool(review["status"]["allowed"])


async def as_surveyed(session: Session, found: Survey) -> Json:
    """The source as it is now. Raises SourceChangedError unless it holds what it did."""
    now = await session.require(BY_KIND[found.source.kind], found.source.name)
    require_same_content(session, found, now)
    return now


def require_same_content(session: Session, found: Survey, now: Json) -> None:
    then = found.require_body()
    if (now["metadata"]["uid"], values_of(now)) != (then["metadata"]["uid"], values_of(then)):
        raise SourceChangedError(
            f"{found.source} was edited just now. That is a new change, and it is left as it is. "
            f"Look again: {session.command('status', found.source.argument)}"
        )


async def patch_source(session: Session, found: Survey, changes: Json) -> Json:
    """Only while it holds what it did. An edit of its metadata alone is no obstacle."""
    for _ in range(_ATTEMPTS):
        version = (await as_surveyed(session, found))["metadata"]["resourceVersion"]
        guarded = changes | {"metadata": changes.get("metadata", {}) | {"resourceVersion": version}}
        try:
            return await session.patch(BY_KIND[found.source.kind], found.source.name, guarded)
        except ApiError as error:
            if error.code != 409:
                raise
    raise PluginError(f"something keeps writing {found.source}, so it is left as it is")


def about(change: SourceChange) -> str:
    keys = change.keys
    return f"{change.source.argument} ({'key' if len(keys) == 1 else 'keys'} {', '.join(keys)})"


def require_change(found: Survey, verb: str) -> SourceChange:
    found.require_body()
    if change := found.change:
        return change
    cause = "it holds what its workloads had before"
    if not found.subjects:
        cause = "no guarded workload or Foo gets snapshots of it"
    raise PluginError(f"there is no change to {found.source} to {verb}: {cause}")


def _has_it(part: Part, found: Survey, key: WorkloadKey) -> bool:
    """Its pod template names the changed content."""
    if part.stage is Stage.HELD and (view := found.views.get(key)):
        return found.source not in view.pending  # Its trial was stopped in place.
    return part.stage in _HAVE_IT


def _abort_effect(found: Survey, key: WorkloadKey, part: Part) -> Effect:
    if not _has_it(part, found, key):
        is_back = part.stage is Stage.ROLLED_BACK
        return Effect(key, "has gone back already" if is_back else "does not get it")
    controls = Controls.of(found.subjects[key])
    if controls.pin:
        return Effect(key, f"does not go back while it is pinned to {controls.pin}", False)
    if controls.suspend:
        return Effect(key, "does not go back until it is resumed", False)
    if not part.earlier:
        return Effect(key, "does not go back: it no longer keeps the earlier content", False)
    if lacking := _keys_lacking(found, key, part):
        return Effect(key, f"does not go back: it now requires {', '.join(lacking)}", False)
    is_idle = found.views[key].seen.workload.idle if key in found.views else part.idle
    return Effect(key, "goes back with its next pods" if is_idle else "goes back")


def _keys_lacking(found: Survey, key: WorkloadKey, part: Part) -> list[str]:
    """Those that its template requires, and the earlier content lacks."""
    snapshots = found.views[key].seen.workload.snapshots if key in found.views else {}
    earlier = snapshots.get(snapshot_id(part.source.kind, part.earlier))
    return sorted(found.use_by(key).required_keys - earlier.content.keys()) if earlier else []


def _shows_abort(part: Part | None, planned: Part, *, goes_back: bool) -> bool:
    if part is None or not part.aborted or part.changed_at < planned.changed_at:
        return False
    return not (goes_back and part.stage in _HAVE_IT)


def _needs_promote(part: Part) -> bool:
    return part.aborted or part.stage not in (Stage.GOOD, Stage.TRYING)


def _promote_effect(found: Survey, key: WorkloadKey, part: Part) -> Effect:
    if not _needs_promote(part):
        return Effect(key, "has it already")
    controls = Controls.of(found.subjects[key])
    unpinned = f", and its pin to {controls.pin} is lifted" * bool(controls.pin)
    if controls.suspend:
        return Effect(key, f"gets it once it is resumed{unpinned}", False)
    if part.cause and not part.aborted:
        return Effect(key, f"tries it again{unpinned}. It failed there: {part.cause}")
    return Effect(key, f"gets it now{unpinned}")


def _outsiders(found: Survey) -> Iterator[Effect]:
    for key, protection in sorted(found.outsiders.items()):
        yield Effect(key, OUTSIDERS[protection], False)


async def _abort(session: Session, found: Survey) -> None:
    body, change, now = found.require_body(), require_change(found, Action.ABORT), time.time()
    # A change that only removes keys has no time until it is tried. With 0, all before it would go.
    began = change.began or now
    if earlier := abort_of(body):
        began = min(began, earlier.since)
    annotation = abort_annotation(body, Abort(now, began))
    await patch_source(session, found, {"metadata": {"annotations": {names.ABORTED: annotation}}})


async def _promote(session: Session, found: Survey) -> None:
    change, now = require_change(found, Action.PROMOTE), time.time()
    lacking = [key for key, part in sorted(change.parts.items()) if _needs_promote(part)]
    if names.ABORTED in ((await as_surveyed(session, found))["metadata"].get("annotations") or ()):
        await patch_source(session, found, {"metadata": {"annotations": {names.ABORTED: None}}})
    annotations = {names.PIN: None, names.PROMOTE: promote_annotation(now, found.source)}
    for key in lacking:
        await as_surveyed(session, found)  # A promote ships whatever the source holds by then.
        subject = found.subjects[key]
        resource, name = BY_KIND[subject["kind"]], subject["metadata"]["name"]
        await session.patch(resource, name, {"metadata": {"annotations": annotations}})
