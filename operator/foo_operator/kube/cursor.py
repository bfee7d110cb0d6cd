"""A position in a multi-kind watch.

A cursor holds all the state of a watch, so the server keeps none, and any replica or the plugin can
resume from it. It is JSON in URL-safe base64. It is not signed, because it grants nothing: the
requests that follow from it are authorised like any others.
"""

import base64
import re
from dataclasses import dataclass, replace
from typing import Self

import orjson

from foo_operator.kube.errors import WatchError


def is_resource_version(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch("[1-9][0-9]{0,18}", text) is not None


@dataclass(frozen=True, slots=True)
class Cursor:
    query: str
    """The fingerprint of the kinds and selectors, since a position means nothing under others."""
    versions: tuple[str, ...]
    """For each kind, the resource version of its initial state and later of its last event."""
    listing: int | None = None
    """The kind whose initial state is being sent. None once all of that is through."""
    after: str = ""
    """The last object sent of that kind."""

    def advanced(self, kind: int, version: str) -> Self:
        return replace(self, versions=(*self.versions[:kind], version, *self.versions[kind + 1 :]))

    def encode(self) -> str:
        fields = orjson.dumps([self.query, self.versions, self.listing, self.after])
        return base64.urlsafe_b64encode(fields).rstrip(b"=").decode()

    @classmethod
    def decode(cls, text: str) -> Self:
        try:
            fields = orjson.loads(base64.b64decode(text + "=" * (-len(text) % 4), b"-_", True))
        except ValueError:
            fields = None
        match fields:
            case [str(query), list(versions), int() | None as listing, str(after)] if (
                versions
                and all(map(is_resource_version, versions))
                and listing in (None, *range(len(versions) + 1))
            ):
                return cls(query, tuple(versions), listing, after)
        raise WatchError(400, "the cursor is malformed: pass the `cursor` of a line unchanged")
