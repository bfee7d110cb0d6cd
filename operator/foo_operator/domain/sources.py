"""Every way in which a pod spec can name a Secret or a ConfigMap."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from foo_operator.domain.encoding import Json

SECRET = "Secret"
CONFIG_MAP = "ConfigMap"


class Source(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


# Kubernetes rotates this one by itself.
_ROOT_CA = Source(CONFIG_MAP, "kube-root-ca.crt")


@dataclass(frozen=True, slots=True)
class Use:
    """All that one template asks of one source."""

    source: Source
    keys: frozenset[str] | None
    """The keys that pods can see. None: all of them."""
    required: bool
    required_keys: frozenset[str]
    live: bool


class _Mention(NamedTuple):
    source: Source
    holder: Json
    name_field: str
    keys: frozenset[str]
    """Those that it names, and so requires."""
    visible: frozenset[str] | None


def uses_of(pod_spec: Json, live: frozenset[Source] = frozenset()) -> tuple[Use, ...]:
    mentions: dict[Source, list[_Mention]] = {}
    for mention in _mentions(pod_spec):
        mentions.setdefault(mention.source, []).append(mention)
    mentions.pop(_ROOT_CA, None)
    uses = []
    for source, found in sorted(mentions.items()):
        required = [mention for mention in found if mention.holder.get("optional") is not True]
        sees_all = any(mention.visible is None for mention in found)
        keys = None if sees_all else frozenset(key for m in found for key in m.visible or ())
        required_keys = frozenset(key for mention in required for key in mention.keys)
        uses.append(Use(source, keys, bool(required), required_keys, source in live))
    return tuple(uses)


def redirect(pod_spec: Json, names: Mapping[Source, str]) -> None:
    """Makes the pod spec name other objects, in place."""
    for mention in _mentions(pod_spec):
        if mention.source in names:
            mention.holder[mention.name_field] = names[mention.source]


def _mentions(pod_spec: Json) -> Iterator[_Mention]:
    containers = _dicts(pod_spec.get("initContainers")) + _dicts(pod_spec.get("containers"))
    for container in containers:
        for variable in _dicts(container.get("env")):
            yield from _mention(variable.get("valueFrom"), "secretKeyRef", SECRET)
            yield from _mention(variable.get("valueFrom"), "configMapKeyRef", CONFIG_MAP)
        for variables in _dicts(container.get("envFrom")):
            yield from _mention(variables, "secretRef", SECRET)
            yield from _mention(variables, "configMapRef", CONFIG_MAP)
    mounts = [mount for container in containers for mount in _dicts(container.get("volumeMounts"))]
    for volume in _dicts(pod_spec.get("volumes")):
        files = _mounted_files([m for m in mounts if m.get("name") == volume.get("name")])
        yield from _mention(volume, "secret", SECRET, files, "secretName")
        yield from _mention(volume, "configMap", CONFIG_MAP, files)
        for projection in _dicts(_field(volume.get("projected"), "sources")):
            yield from _mention(projection, "secret", SECRET, files)
            yield from _mention(projection, "configMap", CONFIG_MAP, files)


def _mounted_files(mounts: list[Json]) -> frozenset[str] | None:
    """None unless each mount of a volume picks one file with `subPath`.

    A volume with no mount counts as seen whole: it may be meant for an injected sidecar.
    """
    paths = [PurePosixPath(str(mount.get("subPath") or "")).parts for mount in mounts]
    # The kubelet's own folders, such as `..data`, hold every key.
    if paths and all(len(parts) == 1 and not parts[0].startswith("..") for parts in paths):
        return frozenset(parts[0] for parts in paths)
    return None


def _mention(
    parent: Any,
    field: str,
    kind: str,
    files: frozenset[str] | None = None,
    name_field: str = "name",
) -> Iterator[_Mention]:
    holder = _field(parent, field)
    name = _field(holder, name_field)
    if name and isinstance(name, str):
        items = [holder] if "key" in holder else _dicts(holder.get("items"))
        keys = frozenset(item["key"] for item in items if isinstance(item.get("key"), str))
        yield _Mention(Source(kind, name), holder, name_field, keys, keys or files)


# The CRD does not check a pod spec's shape. What is malformed is passed over here, and
# refused by the API server with a better message than ours would be.
def _dicts(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None
