"""Fills a cluster, and times what a controller does about it."""

import base64
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from hack.cluster import Cluster, ClusterError, Object, Process

NAMESPACE = "default"
LONGEST_WAIT_SECONDS = 1800


def foo_name(number: int) -> str:
    return f"foo-{number:05}"


def foo(number: int, **spec: object) -> Object:
    return {
        "apiVersion": "samplecontroller.k8s.io/v1alpha1",
        "kind": "Foo",
        "metadata": {"name": foo_name(number), "namespace": NAMESPACE},
        "spec": {"deploymentName": f"deploy-{foo_name(number)}", "replicas": 1} | spec,
    }


def secret(name: str, size: int) -> Object:
    value = os.urandom(size // 2).hex().encode()
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "namespace": NAMESPACE},
        "data": {"VALUE": base64.b64encode(value).decode()},
    }


def create_all(cluster: Cluster, bodies: Iterable[Object]) -> None:
    with ThreadPoolExecutor(8) as pool:
        for _ in pool.map(lambda body: bool(cluster.api.create(body)), bodies):
            pass


def version_of(cluster: Cluster, kind: str) -> str:
    listed = cluster.api.request("GET", cluster.api.path(kind, None, NAMESPACE), limit="1")
    return str(listed["metadata"]["resourceVersion"])


class Tally:
    """Counts, from now on and in a thread, the Foos that come to satisfy a condition."""

    def __init__(self, cluster: Cluster, goal: int, holds: Callable[[Object], bool]) -> None:
        self.names: set[str] = set()
        self._finished_at: float | None = None
        arguments = (cluster, version_of(cluster, "foos"), goal, holds)
        self._thread = threading.Thread(target=self._count, args=arguments, daemon=True)
        self._thread.start()

    @property
    def done(self) -> bool:
        return not self._thread.is_alive()

    def wait(self, process: Process) -> float:
        """When the goal was reached, by `time.monotonic`."""
        process.wait_until(lambda: self.done, LONGEST_WAIT_SECONDS)
        if self._finished_at is None:
            raise ClusterError("the watch that counts Foos broke")
        return self._finished_at

    def _count(
        self, cluster: Cluster, version: str, goal: int, holds: Callable[[Object], bool]
    ) -> None:
        while True:
            for event in cluster.api.watch("foos", version, NAMESPACE):
                version = event["object"]["metadata"]["resourceVersion"]
                if holds(event["object"]):
                    self.names.add(event["object"]["metadata"]["name"])
                if len(self.names) == goal:
                    self._finished_at = time.monotonic()
                    return


def has_status(body: Object) -> bool:
    return bool(body["status"]["observedGeneration"] > 0)


def time_edit(cluster: Cluster, number: int, replicas: int) -> float:
    """Seconds from sending an edit of a Foo until a watch shows it in the Deployment."""
    name = foo_name(number)
    selector = f"metadata.name=deploy-{name}"
    events = cluster.api.watch("deployments", "0", NAMESPACE, fieldSelector=selector)
    next(events)  # The Deployment as it is: the watch is open.
    started = time.monotonic()
    cluster.api.patch("foos", name, {"spec": {"replicas": replicas}}, NAMESPACE)
    for event in events:
        if event["object"]["spec"]["replicas"] == replicas:
            return time.monotonic() - started
    raise ClusterError(f"the edit of {name} never reached its Deployment")
