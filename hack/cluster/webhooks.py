"""Leads the API server's webhook calls to an operator that runs as a local process.

No pod runs here, so the address of the Service `webhook` leads nowhere, and each call to it would
wait for its timeout. The installed configuration is therefore *parked*, by a match condition that
is never true. `route` ends that. It makes the Service an ExternalName for localhost and puts the
operator's port into the configuration. The certificate is still checked against the Service's name.

Operators that share a cluster each take a `copy` of the configuration, for their own namespaces.
"""

import uuid
from collections.abc import Sequence

import yaml

from hack.cluster.api import Api, Object
from hack.cluster.audit import OPERATOR_ACCOUNT, OPERATOR_NAMESPACE
from hack.cluster.tools import REPOSITORY

INSTALLED = "foo-operator"
KIND = "MutatingWebhookConfiguration"

_PARKED = {"name": "parked", "expression": "false"}
_NAMESPACE_NAME = "kubernetes.io/metadata.name"


def park(api: Api, name: str = INSTALLED) -> None:
    """The API server stops calling these webhooks, until `route`."""
    _patch_each(api, name, {"matchConditions": [_PARKED]})


def route(api: Api, name: str, port: int) -> None:
    """The API server calls these webhooks at that loopback port."""
    service = api.get(KIND, name)["webhooks"][0]["clientConfig"]["service"]
    to_loopback = {"spec": {"type": "ExternalName", "externalName": "localhost"}}
    api.patch("services", service["name"], to_loopback, service["namespace"])
    unpark = {"name": _PARKED["name"], "$patch": "delete"}
    _patch_each(
        api, name, {"clientConfig": {"service": {"port": port}}, "matchConditions": [unpark]}
    )


def copy(api: Api, namespaces: Sequence[str]) -> str:
    """Returns the name of a parked copy for these namespaces, or for all if there are none.

    Its Service has the same name, as has the role that lets the operator get and patch it.
    """
    name = f"webhook-{uuid.uuid4().hex[:8]}"
    configuration = manifest(name, namespaces)
    for webhook in configuration["webhooks"]:
        webhook.setdefault("matchConditions", []).append(_PARKED)
    rule = {
        "apiGroups": ["admissionregistration.k8s.io"],
        "resources": ["mutatingwebhookconfigurations"],
        "resourceNames": [name],
        "verbs": ["get", "patch"],
    }
    account = {"kind": "ServiceAccount", "name": OPERATOR_ACCOUNT, "namespace": OPERATOR_NAMESPACE}
    binding = {"roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [account]}
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
    api.create(rbac | {"kind": "ClusterRole", "rules": [rule]})
    api.create(rbac | {"kind": "ClusterRoleBinding"} | binding)
    api.create(
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": name, "namespace": OPERATOR_NAMESPACE},
            "spec": {"type": "ExternalName", "externalName": "localhost"},
        }
    )
    api.create(configuration)
    return name


def remove(api: Api, name: str) -> None:
    """Deletes a copy, and the Secret that an operator made for it."""
    for kind, object_name in (
        (KIND, name),
        ("Service", name),
        ("Secret", secret_name(name)),
        ("ClusterRoleBinding", name),
        ("ClusterRole", name),
    ):
        if api.find(kind, object_name, OPERATOR_NAMESPACE):
            api.delete(kind, object_name, OPERATOR_NAMESPACE)


def manifest(name: str, namespaces: Sequence[str]) -> Object:
    """The configuration of `manifests/`, under another name and limited to these namespaces."""
    text = (REPOSITORY / "manifests/50-webhook.yaml").read_text()
    configuration: Object = next(d for d in yaml.safe_load_all(text) if d["kind"] == KIND)
    configuration["metadata"]["name"] = name
    for webhook in configuration["webhooks"]:
        webhook["clientConfig"]["service"]["name"] = name
        webhook["matchConditions"] = list(webhook.get("matchConditions", ()))  # Was a YAML alias.
        if namespaces:
            limit = {"key": _NAMESPACE_NAME, "operator": "In", "values": list(namespaces)}
            webhook["namespaceSelector"]["matchExpressions"].append(limit)
    return configuration


def secret_name(name: str) -> str:
    return f"{name}-webhook"


def covered_namespace(api: Api, name: str) -> str:
    """One of the namespaces in which these webhooks are called."""
    for term in api.get(KIND, name)["webhooks"][0]["namespaceSelector"]["matchExpressions"]:
        if (term["key"], term["operator"]) == (_NAMESPACE_NAME, "In"):
            return str(term["values"][0])
    return "default"


def _patch_each(api: Api, name: str, change: Object) -> None:
    patch = [{"name": webhook["name"]} | change for webhook in api.get(KIND, name)["webhooks"]]
    api.patch(KIND, name, {"webhooks": patch}, strategic=True)
