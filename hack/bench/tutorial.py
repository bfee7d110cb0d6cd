"""The same job as kopf's tutorial would do it: change handlers, the typed client, no tuning."""

from typing import Any

import kopf
from kubernetes import client

from hack.bench.deployment import deployment_for


@kopf.on.create("samplecontroller.k8s.io", "v1alpha1", "foos")
def create(body: kopf.Body, namespace: str | None, patch: kopf.Patch, **_: Any) -> None:
    client.AppsV1Api().create_namespaced_deployment(namespace, deployment_for(body))
    report(body, patch)


@kopf.on.update("samplecontroller.k8s.io", "v1alpha1", "foos")
def update(body: kopf.Body, namespace: str | None, patch: kopf.Patch, **_: Any) -> None:
    change = {"spec": {"replicas": body.spec["replicas"]}}
    client.AppsV1Api().patch_namespaced_deployment(body.spec["deploymentName"], namespace, change)
    report(body, patch)


def report(body: kopf.Body, patch: kopf.Patch) -> None:
    patch.status.update(observedGeneration=body.meta["generation"], availableReplicas=0)
