"""The Deployment that both baselines make of a Foo: what sample-controller makes."""

from collections.abc import Mapping
from typing import Any


def deployment_for(foo: Mapping[str, Any]) -> dict[str, Any]:
    metadata = foo["metadata"]
    labels = {"app": "nginx", "controller": metadata["name"]}
    owner = {"apiVersion": "samplecontroller.k8s.io/v1alpha1", "kind": "Foo", "controller": True}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {
            "name": foo["spec"]["deploymentName"],
            "namespace": metadata["namespace"],
            "ownerReferences": [
                owner
                | {"name": metadata["name"], "uid": metadata["uid"], "blockOwnerDeletion": True}
            ],
        },
        "spec": {
            "replicas": foo["spec"]["replicas"],
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {"containers": [{"name": "nginx", "image": "nginx:latest"}]},
            },
        },
    }
