"""Reads all about one source, and corrects the statuses that lag behind it.

Right after an edit the statuses still tell of the change before. So where the user may read the
source, each workload's part is worked out again, by the operator's own code.
"""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from foo_operator.domain.change.part import Part, Stage, parts_in
from foo_operator.domain.change.report import MOST_PARTS, part_in
from foo_operator.domain.change.whole import SourceChange, change_of
from foo_operator.domain.config.content import Config, parse_config
from foo_operator.domain.config.references import Source, Use, uses_of
from foo_operator.domain.delivery import participant
from foo_operator.domain.names import WorkloadKey
from foo_operator.domain.rollout.state import State
from foo_operator.domain.rollout.withholding import withheld_from
from foo_operator.domain.staging.board import Board
from foo_operator.domain.workloads.kinds import KINDS
from foo_operator.kube.errors import ApiError
from foo_operator.kube.resources import BY_KIND, CONFIG_GUARDS, FOOS, GUARDABLE, NAMESPACES, Json
from foo_operator.plugin.change.documents import workload_of
from foo_operator.plugin.change.inspection import Protection, inspection
from foo_operator.plugin.errors import PluginError, UnguardedError
from foo_operator.plugin.session import Session
from foo_operator.plugin.shared_reads import SharedReads
from foo_operator.plugin.subjects import key_of, parse_subject, view_of
from foo_operator.plugin.view import Lookups, View

_VIEWS_AT_ONCE = 8


@dataclass(frozen=True)
class Survey:
    namespace: str
    source: Source
    body: Json | None = field(repr=False)
    """None if the user may not read it."""
    forbidden: frozenset[str]
    """The kinds that the user may not read."""
    users: Mapping[WorkloadKey, Protection]
    all_users: Mapping[str, Mapping[WorkloadKey, Protection]] = field(repr=False)
    """Of each source in the namespace, by its argument."""
    workloads: Mapping[WorkloadKey, Json] = field(repr=False)
    """The users themselves."""
    subjects: Mapping[WorkloadKey, Json] = field(repr=False)
    """The Foos and ConfigGuards of those users that get snapshots of it."""
    strangers: Mapping[WorkloadKey, Json] = field(repr=False)
    """The namespace's other Foos and ConfigGuards."""
    reported: Mapping[WorkloadKey, Part]
    """As the statuses have them."""
    parts: Mapping[WorkloadKey, Part]
    """Corrected, for the workloads in `views`."""
    views: Mapping[WorkloadKey, View] = field(default_factory=dict, repr=False)

    @property
    def change(self) -> SourceChange | None:
        return change_of(self.source, self.parts)

    @property
    def outsiders(self) -> dict[WorkloadKey, Protection]:
        """The users that read the source itself."""
        return {key: how for key, how in self.users.items() if how is not Protection.GUARDED}

    @property
    def started_on_it(self) -> list[WorkloadKey]:
        """The workloads that see a changed key, and have run on no earlier content."""
        keys = change.keys if (change := self.change) else ()
        return [
            key
            for key, protection in sorted(self.users.items())
            if protection is Protection.GUARDED and key not in self.parts
            if any(map(self.use_by(key).sees, keys))
            if key not in self.views or self.source not in self.views[key].pending
        ]

    @property
    def unnoticed(self) -> list[WorkloadKey]:
        """The workloads whose status lags."""
        return [
            key
            for key, view in self.views.items()
            if _gist(self.parts.get(key)) != _gist(self.reported.get(key))
            if key in self.reported or len(parts_in(view.body.get("status") or {})) < MOST_PARTS
        ]

    def use_by(self, key: WorkloadKey) -> Use:
        body = self.workloads[key]
        template = (
            KINDS[key.kind].pod_template(body) if key.kind in KINDS else body["spec"]["template"]
        )
        return next(use for use in uses_of(template["spec"]) if use.source == self.source)

    def require_body(self) -> Json:
        if self.body is None:
            raise PluginError(
                f"you may not read {self.source} in namespace {self.namespace}; "
                "this command needs the role edit"
            )
        return self.body


async def survey(session: Session, source: Source) -> Survey:
    return await corrected(session, await glance(session, source))


async def glance(session: Session, source: Source) -> Survey:
    """From the statuses alone: eight requests, however many workloads there are."""
    namespace = str(session.namespace)
    lookups = Lookups(session.client, namespace)
    found = await lookups.one(BY_KIND[source.kind], source.name)
    if not (found or lookups.forbidden):
        raise PluginError(f"there is no {source} in namespace {namespace}")
    bodies, forbidden = await read_workloads(session)
    if unlisted := forbidden - {NAMESPACES.kind}:  # A workload could be overlooked.
        raise PluginError(
            f"you may not list {plural(unlisted)} in namespace {namespace}; "
            "this command needs at least the role view"
        )
    all_users = {
        each["source"]: {
            key_of(session, user["name"]): Protection(user["protection"]) for user in each["users"]
        }
        for each in inspection(bodies)["sources"]
    }
    if not (users := all_users.get(source.argument)):
        raise PluginError(
            f"no workload in namespace {namespace} uses {source}. "
            f"To list the sources in use: {session.command('inspect')}"
        )
    if found and _is_always_live(found[0]):
        users = dict.fromkeys(users, Protection.LIVE)
    strangers = {workload_of(b): b for b in bodies if b["kind"] in (FOOS.kind, CONFIG_GUARDS.kind)}
    guarded = (key for key, protection in users.items() if protection is Protection.GUARDED)
    subjects = {key: strangers.pop(key) for key in guarded if key in strangers}
    parts = {
        key: part
        for key, body in subjects.items()
        if (part := parts_in(body.get("status") or {}).get(source))
    }
    workloads = {
        key: body
        for body in bodies
        if (key := WorkloadKey(body["kind"], namespace, body["metadata"]["name"])) in users
    }
    return Survey(
        namespace=namespace,
        source=source,
        body=found[0] if found else None,
        forbidden=frozenset(lookups.forbidden),
        users=users,
        all_users=all_users,
        workloads=workloads,
        subjects=subjects,
        strangers=strangers,
        reported=parts,
        parts=parts,
    )


async def corrected(session: Session, found: Survey) -> Survey:
    """Costs a few requests for each workload."""
    views = await _views(session, found.subjects)
    forbidden = found.forbidden.union(*(view.forbidden for view in views.values()))
    found = replace(found, views=views, forbidden=forbidden)
    if found.source.kind in forbidden:
        return found
    readable = {key: view for key, view in views.items() if not view.seen.later_format}
    board, parts = Board(), dict(found.reported)
    for key, view in (views | await _views(session, _possible_objectors(found))).items():
        board.put(key, participant(view.delivery))
    for key, view in readable.items():
        workload = view.seen.workload
        withheld = withheld_from(workload, board.turn(key, limit=1)).changes
        if part := part_in(workload, found.source, withheld, parts.pop(key, None)):
            parts[key] = part
    return replace(found, parts=parts)


async def read_workloads(session: Session) -> tuple[list[Json], frozenset[str]]:
    """All that `inspection` takes, and the kinds that the user may not read."""
    forbidden = set()

    async def read(kind: str) -> list[Json]:
        resource, client = BY_KIND[kind], session.client
        try:
            if resource is NAMESPACES and session.namespace:
                return [await client.request("GET", resource.path(None, session.namespace))]
            return [b | {"kind": kind} async for b in client.items(resource, session.namespace)]
        except ApiError as error:
            if error.code == 403:
                forbidden.add(kind)
            elif error.code != 404:  # The CRDs are not installed.
                raise
            return []

    kinds = (each.kind for each in (FOOS, CONFIG_GUARDS, *GUARDABLE, NAMESPACES))
    lists = await asyncio.gather(*map(read, kinds))
    return [body for bodies in lists for body in bodies], frozenset(forbidden)


def plural(kinds: Iterable[str]) -> str:
    return " or ".join(f"{kind}s" for kind in sorted(kinds))


def listed(workloads: Iterable[WorkloadKey], most: int = 10) -> str:
    arguments = sorted(key.argument for key in workloads)
    more = len(arguments) - most
    return ", ".join(arguments[:most]) + f" and {more} more" * (more > 0)


async def _views(session: Session, subjects: Mapping[WorkloadKey, Json]) -> dict[WorkloadKey, View]:
    session = replace(session, client=SharedReads(session.client))
    room = asyncio.Semaphore(_VIEWS_AT_ONCE)

    async def look(body: Json) -> View | None:
        async with room:
            try:
                return await view_of(session, body)
            except UnguardedError:  # It went just now.
                return None

    views = await asyncio.gather(*map(look, subjects.values()))
    return {key: view for key, view in zip(subjects, views, strict=True) if view}


def _possible_objectors(found: Survey) -> dict[WorkloadKey, Json]:
    """A workload that rejected the content holds the others back, even once it has renamed it."""
    if all(part.stage is not Stage.HELD for part in found.reported.values()):
        return {}
    stored = {key: parse_subject(body).stored for key, body in found.strangers.items()}
    return {
        key: found.strangers[key]
        for key, state in stored.items()
        if state and (not isinstance(state, State) or state.rejections)
    }


def _is_always_live(body: Json) -> bool:
    config = parse_config(body["kind"], body, is_source=True)
    return isinstance(config, Config) and config.always_live


def _gist(part: Part | None) -> object:
    return part and (part.stage, part.keys, part.aborted)
