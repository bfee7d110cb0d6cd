"""Carries out writes. Each is guarded, so it lands only on the very object that was observed."""

import logging
from base64 import b64decode

from foo_operator.controller import takeover
from foo_operator.controller.reader import Reader
from foo_operator.controller.view import View
from foo_operator.domain import messages
from foo_operator.domain.encoding import Json
from foo_operator.domain.foo import Foo
from foo_operator.domain.names import Key
from foo_operator.domain.objects import Object
from foo_operator.domain.reasons import Finding
from foo_operator.domain.sources import SECRET
from foo_operator.domain.writes import Apply, Create, Delete, Patch, Write
from foo_operator.kube.client import JSON_PATCH, Client
from foo_operator.kube.errors import ApiError
from foo_operator.kube.resources import BY_KIND, FOOS

log = logging.getLogger(__name__)

STRATEGIC_PATCH = "application/strategic-merge-patch+json"


class OutdatedError(Exception):
    """The cache was behind. It has been brought up to date, so decide again."""


class Writer:
    def __init__(self, client: Client, view: View, reader: Reader) -> None:
        self._client = client
        self._view = view
        self._reader = reader

    async def carry_out(self, foo: Foo, write: Write) -> Finding | None:
        """Returns what stood in the way, if the API server told."""
        key, store = foo.key, self._view.objects[write.kind]
        address = (key.namespace, write.name)
        before = store.items.get(address)
        if isinstance(write, Create) and before:
            return messages.name_taken(foo, before)
        try:
            reply = await self._send(key, write)
        except ApiError as error:
            if error.namespace_is_terminating:
                raise
            # A replaced object is refused as invalid, and a 5xx may hide a success.
            if error.code not in (401, 403, 429):
                await self._reader.refresh(key, write.kind, write.name)
            if error.code == 409 or _uid(store.items.get(address)) != _uid(before):
                raise OutdatedError from None
            describe = messages.refused if error.refuses_object else messages.retrying
            return describe(write.kind, write.name, _without_values(error.message, write))
        if isinstance(write, Delete) and "deletionTimestamp" not in reply.get("metadata", {}):
            store.drop(address, write.existing.version, key)
        else:
            store.put(reply, key)
        log.debug("Foo %s: %s %s %s", key, type(write).__name__.lower(), write.kind, write.name)
        return None

    async def report(self, foo: Foo, status: Json) -> int:
        """Returns the Foo's new version."""
        patch = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": str(foo.version)},
            {"op": "add", "path": "/status", "value": status},
        ]
        try:
            path = FOOS.path(foo.namespace, foo.name, "status")
            reply = await self._client.patch(path, patch, JSON_PATCH, fieldValidation="Ignore")
        except ApiError as error:
            if error.code not in (404, 409):
                raise
            await self._reader.refresh(foo.key, "Foo", foo.name)
            raise OutdatedError from None
        self._view.foos.put(reply, foo.key)
        return int(reply["metadata"]["resourceVersion"])

    async def _send(self, key: Key, write: Write) -> Json:
        resource = BY_KIND[write.kind]
        match write:
            case Create():
                return await self._client.create(resource, key.namespace, write.body)
            case Apply():
                return await self._apply(key, write)
            case Patch():
                body = _guarded(write.body, write.existing.uid, write.existing.version)
                path = resource.path(key.namespace, write.name)
                return await self._client.patch(path, body, STRATEGIC_PATCH)
        assert isinstance(write, Delete)
        guard = {"uid": write.existing.uid, "resourceVersion": str(write.existing.version)}
        return await self._client.delete(resource, key.namespace, write.name, preconditions=guard)

    async def _apply(self, key: Key, write: Apply) -> Json:
        resource, existing = BY_KIND[write.kind], write.existing
        if existing is None:  # No object has version 1, so this can only create.
            return await self._client.apply(resource, _guarded(write.body, None, 1))
        if write.takes_over:
            return await self._take_over(key, write)
        try:
            body = _guarded(write.body, existing.uid, existing.version)
            return await self._client.apply(resource, body)
        except ApiError as refusal:
            if refusal.code != 422:
                raise
            # Perhaps only the mix is invalid, such as our `value` beside another's `valueFrom`.
            try:
                return await self._take_over(key, write)
            except ApiError as error:
                raise refusal if error.refuses_object else error from None

    async def _take_over(self, key: Key, write: Apply) -> Json:
        resource, store = BY_KIND[write.kind], self._view.objects[write.kind]
        assert write.existing is not None
        live = await self._client.request("GET", resource.path(key.namespace, write.name))
        if int(live["metadata"]["resourceVersion"]) != write.existing.version:
            store.put(live, key)
            raise OutdatedError
        body = write.body
        outcome = await takeover.preview(self._client, live, write.body_if_same_pods or body)
        if write.body_if_same_pods and outcome["spec"]["template"] == live["spec"]["template"]:
            body = write.body_if_same_pods
        if not write.takes_over:  # It is ours already, so first try to keep what others added.
            live = await takeover.take_fields(self._client, live, takeover.own_parts(body))
            try:
                return await self._apply_onto(live, body)
            except ApiError as error:
                if error.code != 422:
                    raise
        live = await takeover.take_fields(self._client, live, takeover.whole_spec(body))
        reply = await self._apply_onto(live, body)
        log.info("Foo %s: took over the spec of %s %s", key, write.kind, write.name)
        return reply

    async def _apply_onto(self, live: Json, body: Json) -> Json:
        guarded = _guarded(body, live["metadata"]["uid"], live["metadata"]["resourceVersion"])
        return await self._client.apply(BY_KIND[body["kind"]], guarded)


def _guarded(body: Json, uid: str | None, version: int | str) -> Json:
    guard = {"resourceVersion": str(version)} | ({"uid": uid} if uid else {})
    return body | {"metadata": body.get("metadata", {}) | guard}


def _uid(item: Object | None) -> str | None:
    return item.uid if item else None


def _without_values(message: str, write: Write) -> str:
    """An admission webhook may quote the Secret that it refuses."""
    if isinstance(write, Create) and write.kind == SECRET:
        for encoded in sorted(filter(None, write.body.get("data", {}).values()), key=len)[::-1]:
            for form in (encoded, b64decode(encoded).decode(errors="replace").strip()):
                message = message.replace(form, "***") if len(form) > 3 else message
    return message
