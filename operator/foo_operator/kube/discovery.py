"""From what a user calls a kind to its API resource, by kubectl's rules."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import orjson

from foo_operator.kube.errors import WatchError
from foo_operator.kube.reader import Reader
from foo_operator.kube.resources import Json, Resource

_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class Entry(NamedTuple):
    resource: Resource
    names: frozenset[str]
    short_names: frozenset[str]
    watchable: bool


class Discovery:
    """What the API server serves, in its order of preference: core group and best version first."""

    def __init__(self, groups: Iterable[Json]) -> None:
        self._entries = [entry for group in groups for entry in _entries(group)]

    @classmethod
    async def fetch(cls, reader: Reader) -> Self:
        groups: list[Json] = []
        for root in ("/api", "/apis"):
            try:
                groups += orjson.loads(await reader.get(root, accept=_AGGREGATED))["items"]
            except (orjson.JSONDecodeError, KeyError):
                raise WatchError(
                    502, "the API server offers no aggregated discovery: it needs Kubernetes 1.30+"
                ) from None
        return cls(groups)

    def watchable(self, spelling: str) -> Resource:
        """Takes a kind, plural, singular or short name, then `.group` or `.version.group`."""
        entry = self._find(spelling.lower())
        if entry is None:
            nearest = self._nearest(spelling.lower())
            hint = f"nearest: {', '.join(nearest)}" if nearest else "see `kubectl api-resources`"
            raise WatchError(404, f"the cluster has no kind {spelling!r}; {hint}")
        if not entry.watchable:
            raise WatchError(400, f"{entry.resource.qualified_name} cannot be watched")
        return entry.resource

    def _find(self, spelling: str) -> Entry | None:
        name, dot, qualifier = spelling.partition(".")
        # A full name beats another group's short name.
        named = [entry for entry in self._entries if name in entry.names]
        named += [entry for entry in self._entries if name in entry.short_names]
        if dot:
            exact = [entry for entry in named if qualifier in _qualifiers(entry.resource)]
            named = exact or [
                entry for entry in named if qualifier and entry.resource.group.startswith(qualifier)
            ]
        return next(iter(named), None)

    def _nearest(self, spelling: str) -> Sequence[str]:
        meanings: dict[str, str] = {}
        for entry in self._entries:
            for name in sorted(entry.names | entry.short_names) if entry.watchable else ():
                meanings.setdefault(name, entry.resource.qualified_name)
        close = difflib.get_close_matches(spelling.partition(".")[0][:64], meanings, n=9)
        return list(dict.fromkeys(meanings[name] for name in close))[:3]


def _qualifiers(resource: Resource) -> tuple[str, ...]:
    versioned = f"{resource.version}.{resource.group}"
    return resource.group, versioned, versioned.rstrip(".")


def _entries(group: Json) -> Iterator[Entry]:
    group_name = group.get("metadata", {}).get("name", "")
    for version in group.get("versions") or ():
        for served in version.get("resources") or ():
            # An entry that only holds subresources has no kind.
            if not (kind := (served.get("responseKind") or {}).get("kind")):
                continue
            plural, namespaced = served["resource"], served["scope"] == "Namespaced"
            yield Entry(
                Resource(group_name, version["version"], plural, kind, namespaced),
                frozenset({plural, kind.lower(), served.get("singularResource") or plural}),
                frozenset(served.get("shortNames") or ()),
                {"list", "watch"} <= set(served.get("verbs") or ()),
            )
