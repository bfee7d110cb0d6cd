"""`kubectl foo watch`: the stream's lines, straight from the API server.

It runs the same `MultiWatch` as the operator's stream, with the user's own credentials. So it needs
no operator, and a cursor from either works in the other.
"""

import json
import os
from datetime import datetime

import click
import orjson

from foo_operator.kube.cursor import Cursor
from foo_operator.kube.discovery import Discovery
from foo_operator.kube.errors import WatchError
from foo_operator.kube.multiwatch import Line, MultiWatch, Query, error_line, split_kinds
from foo_operator.kube.resources import Json
from foo_operator.plugin.output import printable, to_yaml
from foo_operator.plugin.session import Session
from foo_operator.plugin.summary import summary

_COLOURS = {"ADDED": "green", "MODIFIED": "yellow", "DELETED": "red", "SYNCED": "cyan"}


async def watch(
    session: Session, kinds: tuple[str, ...], labels: str, fields: str, cursor: str | None
) -> None:
    position = Cursor.decode(cursor) if cursor else None
    query = Query(split_kinds(kinds), session.namespace, labels, fields, position)
    http = session.client.http
    resources = query.resources(await Discovery.fetch(http))
    table = _Table(with_namespace=session.namespace is None)
    async with MultiWatch(http, query, resources) as watching:
        try:
            async for line in watching.lines():
                position = line.cursor
                if session.output:
                    _print_document(line.encode(), session.output)
                elif line.type != "HEARTBEAT":
                    table.add(line)
        except WatchError as error:
            if session.output:
                _print_document(error_line(error, position), session.output)
            raise


def _print_document(line: bytes, output: str) -> None:
    document = orjson.loads(line)
    if output == "json":
        print(json.dumps(document, separators=(",", ":")), flush=True)
    else:
        print(f"---\n{to_yaml(document)}", end="", flush=True)


class _Table:
    """Rows cannot wait for the widest one, so the column of names only ever grows."""

    def __init__(self, with_namespace: bool) -> None:
        self._with_namespace = with_namespace
        self._width = 32

    def add(self, line: Line) -> None:
        name = state = ""
        if line.resource:
            body: Json = orjson.loads(line.body)
            name = f"{line.resource.kind.lower()}/{body['metadata']['name']}"
            if self._with_namespace:
                name = f"{body['metadata'].get('namespace', '-'):<16} {name}"
            state = "" if line.type == "DELETED" else summary(line.resource, body)
            self._width = max(self._width, len(name))
        rest = printable(f"{'':<{10 - len(line.type)}}{name:<{self._width}}  {state}").rstrip()
        event = click.style(line.type, fg=None if _is_plain() else _COLOURS.get(line.type))
        click.echo(f"{datetime.now():%H:%M:%S}  {event}{rest}")


def _is_plain() -> bool:
    return bool(os.environ.get("NO_COLOR"))
