"""What a pod can see of Secrets and ConfigMaps, and the record of what each one saw."""

import base64
import json
from pathlib import Path

from hack.cluster.api import Api, Object

Values = dict[str, str]


class MissingSourceError(Exception):
    """A Secret, ConfigMap or key that the pod requires does not exist."""


def decoded_data(source: Object) -> Values:
    """The data of a Secret or ConfigMap. Bytes that are not UTF-8 become lone surrogates."""
    is_secret = source["kind"] == "Secret"
    text = {} if is_secret else source.get("data", {})
    encoded = source.get("data" if is_secret else "binaryData", {})
    return text | {
        key: base64.b64decode(value or "").decode(errors="surrogateescape")
        for key, value in encoded.items()
    }


def record_values(cluster_directory: Path, uid: str, values: Values) -> None:
    # In a file and not on the pod, where a search for leaked Secret values would find them.
    path = _record(cluster_directory, uid)
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(values))


def recorded_values(cluster_directory: Path, uid: str) -> Values:
    """What a pod saw at its start. There is a record once its phase is Running."""
    values: Values = json.loads(_record(cluster_directory, uid).read_text())
    return values


def record_start(cluster_directory: Path, namespace: str, workload: str | None, uid: str) -> None:
    """Call it after `record_values`."""
    with _journal(cluster_directory, namespace).open("a") as journal:
        journal.write(json.dumps([workload, uid]) + "\n")


def recorded_starts(cluster_directory: Path, namespace: str) -> list[tuple[str | None, Values]]:
    """The workload and the values of each pod that ever started there, oldest first."""
    path = _journal(cluster_directory, namespace)
    whole_lines = path.read_text().split("\n")[:-1] if path.exists() else []
    starts = map(json.loads, whole_lines)
    return [(workload, recorded_values(cluster_directory, uid)) for workload, uid in starts]


def _journal(cluster_directory: Path, namespace: str) -> Path:
    return cluster_directory / "pods" / f"{namespace}.starts"


def _record(cluster_directory: Path, uid: str) -> Path:
    return cluster_directory / "pods" / f"{uid}.json"


class ValueReader:
    """Reads one pod's values, by variable name or as "VOLUME/PATH".

    A variable that an earlier container has with another value is named "CONTAINER/VARIABLE".
    """

    def __init__(self, api: Api, pod: Object) -> None:
        self._api = api
        self._namespace = pod["metadata"]["namespace"]
        self._spec = pod["spec"]
        self._containers = self._spec["containers"] + self._spec.get("initContainers", [])

    def read(self) -> Values:
        values: Values = {}
        for container in self._containers:
            for name, value in self._environment(container).items():
                if values.setdefault(name, value) != value:
                    values[f"{container['name']}/{name}"] = value
        for volume in self._spec.get("volumes", []):
            if not volume["name"].startswith("kube-api-access-"):
                for path, value in self._files(volume).items():
                    if self._is_mounted(volume["name"], path):
                        values[f"{volume['name']}/{path}"] = value
        return values

    def _environment(self, container: Object) -> Values:
        values: Values = {}
        for entry in container.get("envFrom", []):
            for kind, field in (("Secret", "secretRef"), ("ConfigMap", "configMapRef")):
                if field in entry:
                    data = self._data(kind, entry[field])
                    values |= {entry.get("prefix", "") + key: data[key] for key in data}
        for entry in container.get("env", []):
            if "valueFrom" not in entry:
                values[entry["name"]] = entry.get("value", "")
            for kind, field in (("Secret", "secretKeyRef"), ("ConfigMap", "configMapKeyRef")):
                if reference := entry.get("valueFrom", {}).get(field):
                    values |= self._pick(kind, reference, {entry["name"]: reference["key"]})
        return values

    def _files(self, volume: Object) -> Values:
        files: Values = {}
        for part in volume.get("projected", {}).get("sources") or [volume]:
            for kind, field in (("Secret", "secret"), ("ConfigMap", "configMap")):
                if reference := part.get(field):
                    keys = {item["path"]: item["key"] for item in reference.get("items", [])}
                    files |= (
                        self._pick(kind, reference, keys) if keys else self._data(kind, reference)
                    )
        return files

    def _is_mounted(self, volume: str, path: str) -> bool:
        """A `subPath` hides the other files. A volume with no mount counts as mounted whole."""
        roots = [
            mount.get("subPath", "")
            for container in self._containers
            for mount in container.get("volumeMounts", [])
            if mount["name"] == volume
        ]
        return not roots or any(Path(path).is_relative_to(root) for root in roots)

    def _pick(self, kind: str, reference: Object, keys: dict[str, str]) -> Values:
        data = self._data(kind, reference)
        for key in keys.values():
            if key not in data and not reference.get("optional"):
                raise MissingSourceError(
                    f"couldn't find key {key} in {kind} {self._namespace}/{_name(reference)}"
                )
        return {name: data[key] for name, key in keys.items() if key in data}

    def _data(self, kind: str, reference: Object) -> Values:
        name = _name(reference)
        source = self._api.find(kind, name, self._namespace) if name else None
        if source is None and not reference.get("optional"):
            raise MissingSourceError(f'{kind.lower()} "{name}" not found')
        return decoded_data(source) if source else {}


def _name(reference: Object) -> str:
    return str(reference.get("secretName") or reference.get("name", ""))
