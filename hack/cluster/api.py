"""A small synchronous Kubernetes client on plain dicts, cheap enough to poll with.

A `kind` is a kind or its plural, in any letter case: "Pod", "pods", "foos". Further keyword
arguments become query parameters, such as `labelSelector="a=b"` or `dryRun="All"`.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
import yaml

from hack.cluster.errors import ApiError, UnreachableError

Object = dict[str, Any]
Objects = list[Object]

MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
STRATEGIC_MERGE_PATCH = "application/strategic-merge-patch+json"
_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


@dataclass(frozen=True)
class _Resource:
    api_version: str
    kind: str
    plural: str
    namespaced: bool


class Api:
    """Keeps its connections alive, and may be shared between threads."""

    def __init__(self, server: str, token: str, authority: Path) -> None:
        self._server = server
        self._authorization = f"Bearer {token}"
        self._pool = urllib3.PoolManager(ca_certs=str(authority), maxsize=8, retries=False)
        self._resources: dict[str, _Resource] = {}

    def get(self, kind: str, name: str, namespace: str | None = None) -> Object:
        return self.request("GET", self.path(kind, name, namespace))

    def find(self, kind: str, name: str, namespace: str | None = None) -> Object | None:
        """Like `get`, but None if there is no such object."""
        path = self.path(kind, name, namespace)
        try:
            return self.request("GET", path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, kind: str, namespace: str | None = None, **query: str) -> Objects:
        resource = self._resource(kind)
        items = self.request("GET", self.path(kind, None, namespace), None, **query)["items"]
        return [{"apiVersion": resource.api_version, "kind": resource.kind} | i for i in items]

    def create(self, body: Object, **query: str) -> Object:
        return self.request("POST", self._path_of(body, None), body, **query)

    def replace(self, body: Object, **query: str) -> Object:
        return self.request("PUT", self._path_of(body, body["metadata"]["name"]), body, **query)

    def apply(self, body: Object, manager: str = "admin", **query: str) -> Object:
        """Server-side apply, taking over any field that conflicts."""
        return self.request(
            "PATCH",
            self._path_of(body, body["metadata"]["name"]),
            # Apply bodies are parsed as YAML, which refuses JSON's escapes for emoji.
            yaml.safe_dump(json.loads(json.dumps(body))).encode(),
            content_type="application/apply-patch+yaml",
            **({"fieldManager": manager, "force": "true"} | query),
        )

    def patch(
        self,
        kind: str,
        name: str,
        patch: Object | Objects,
        namespace: str | None = None,
        *,
        subresource: str | None = None,
        strategic: bool = False,
        **query: str,
    ) -> Object:
        """A merge patch (None removes a field), or a JSON patch if `patch` is a list."""
        merge = STRATEGIC_MERGE_PATCH if strategic else MERGE_PATCH
        path = self.path(kind, name, namespace) + (f"/{subresource}" if subresource else "")
        content_type = merge if isinstance(patch, dict) else JSON_PATCH
        return self.request("PATCH", path, patch, content_type=content_type, **query)

    def delete(
        self, kind: str, name: str | None, namespace: str | None = None, **query: str
    ) -> Object:
        """Delete one object, or all if `name` is None. Takes `propagationPolicy="Orphan"`."""
        return self.request("DELETE", self.path(kind, name, namespace), None, **query)

    def watch(
        self, kind: str, resource_version: str, namespace: str | None = None, **query: str
    ) -> Iterator[Object]:
        """The events after `resource_version`, until the server ends the watch."""
        query |= {"watch": "true", "resourceVersion": resource_version}
        try:
            response = self._pool.request(
                "GET",
                f"{self._server}{self.path(kind, None, namespace)}?{urlencode(query)}",
                headers={"Authorization": self._authorization},
                preload_content=False,
            )
            with response:
                _raise_if_refused(response)
                for line in response:
                    event = json.loads(line)
                    if event["type"] == "ERROR":
                        raise ApiError(event["object"]["code"], event["object"]["message"])
                    yield event
        except urllib3.exceptions.HTTPError as error:
            raise UnreachableError(f"the watch of {kind} broke: {error}") from error

    def ready(self) -> bool:
        try:
            self._send("GET", "/readyz", None, {})
        except (ApiError, UnreachableError):
            return False
        return True

    def request(
        self,
        method: str,
        path: str,
        body: Object | Objects | bytes | None = None,
        content_type: str = "application/json",
        **query: str,
    ) -> Object:
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        target = f"{path}?{urlencode(query)}" if query else path
        reply: Object = json.loads(
            self._send(method, target, payload, {"Content-Type": content_type})
        )
        return reply

    def path(
        self,
        kind: str,
        name: str | None = None,
        namespace: str | None = None,
        api_version: str | None = None,
    ) -> str:
        resource = self._resource(kind)
        version = api_version or resource.api_version
        parts = ["apis" if "/" in version else "api", version]
        if namespace and resource.namespaced:
            parts += ["namespaces", namespace]
        parts.append(resource.plural)
        if name is not None:
            parts.append(quote(name, safe=""))
        return "/" + "/".join(parts)

    def close(self) -> None:
        self._pool.clear()

    def _path_of(self, body: Object, name: str | None) -> str:
        namespace = body["metadata"].get("namespace")
        return self.path(body["kind"], name, namespace, body["apiVersion"])

    def _send(self, method: str, target: str, body: bytes | None, headers: dict[str, str]) -> bytes:
        headers = headers | {"Authorization": self._authorization, "User-Agent": "admin"}
        try:
            response = self._pool.request(
                method, self._server + target, body=body, headers=headers, timeout=60
            )
        except urllib3.exceptions.HTTPError as error:
            raise UnreachableError(f"{method} {target}: {error}") from error
        _raise_if_refused(response)
        return response.data

    def _resource(self, kind: str) -> _Resource:
        if kind.lower() not in self._resources:
            self._discover()
        if kind.lower() not in self._resources:
            raise ApiError(404, f"the API server has no kind {kind!r}")
        return self._resources[kind.lower()]

    def _discover(self) -> None:
        # The first of a name wins: the core group, and each group's preferred version.
        for root in ("/api", "/apis"):
            for group in json.loads(self._send("GET", root, None, {"Accept": _DISCOVERY}))["items"]:
                for version in group["versions"]:
                    prefix = group.get("metadata", {}).get("name", "")
                    api_version = f"{prefix}/{version['version']}".lstrip("/")
                    for entry in version.get("resources", []):
                        kind, plural = entry["responseKind"]["kind"], entry["resource"]
                        found = _Resource(api_version, kind, plural, entry["scope"] == "Namespaced")
                        self._resources.setdefault(kind.lower(), found)
                        self._resources.setdefault(plural, found)


def _raise_if_refused(response: urllib3.BaseHTTPResponse) -> None:
    if response.status < 400:
        return
    try:
        message = json.loads(response.data)["message"]
    except (ValueError, KeyError):
        message = response.data.decode(errors="replace")
    raise ApiError(response.status, message)
