"""The simulated node's process: `python -m hack.cluster.node CLUSTER_DIRECTORY`."""

import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from hack.cluster.access import Cluster
from hack.cluster.api import Object, Objects
from hack.cluster.audit import OPERATOR_NAMESPACE
from hack.cluster.errors import ClusterError
from hack.cluster.node.endings import PREEMPTION
from hack.cluster.node.pod import STEERING_NAME, Pod
from hack.cluster.node.registration import register_nodes
from hack.cluster.node.steering import Steering
from hack.cluster.node.values import ValueReader, Values, record_start, record_values

RETRY_SECONDS = 0.5


class Node:
    """Two threads watch, and pass all work to the main thread, which alone touches the pods."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._api = cluster.api
        self._pods: dict[str, Pod] = {}
        self._work: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def run(self) -> None:
        register_nodes(self._api)
        watches = [
            ("pods", f"metadata.namespace!={OPERATOR_NAMESPACE}", self._on_pods, self._on_pod),
            ("configmaps", f"metadata.name={STEERING_NAME}", self._on_steerings, self._on_steering),
        ]
        for watch in watches:
            threading.Thread(target=self._follow, args=watch, daemon=True).start()
        while True:
            due = [pod.due for pod in self._pods.values() if pod.due is not None]
            with suppress(queue.Empty):
                self._work.get(timeout=max(0, min(due) - time.time()) if due else None)()
                while True:
                    self._work.get_nowait()()
            self._advance_due_pods()

    def _follow(
        self,
        kind: str,
        selector: str,
        on_list: Callable[[Objects], None],
        on_event: Callable[[str, Object], None],
    ) -> None:
        while True:
            try:
                listing = self._api.request("GET", self._api.path(kind), fieldSelector=selector)
                self._work.put(partial(on_list, listing["items"]))
                version = listing["metadata"]["resourceVersion"]
                for event in self._api.watch(kind, version, fieldSelector=selector):
                    self._work.put(partial(on_event, event["type"], event["object"]))
            except (ClusterError, ValueError) as error:  # A cut connection can end in half a line.
                print(f"watching {kind}: {error}", flush=True)
                time.sleep(RETRY_SECONDS)

    def _on_pods(self, bodies: Objects) -> None:
        present = {body["metadata"]["uid"] for body in bodies}
        self._pods = {uid: pod for uid, pod in self._pods.items() if uid in present}
        for body in bodies:
            self._on_pod("ADDED", body)

    def _on_pod(self, change: str, body: Object) -> None:
        uid = body["metadata"]["uid"]
        if change == "DELETED":
            self._pods.pop(uid, None)
        elif uid not in self._pods:
            self._pods[uid] = Pod(body, time.time())

    def _on_steerings(self, _bodies: Objects) -> None:
        for pod in self._pods.values():
            pod.due = 0

    def _on_steering(self, _change: str, body: Object) -> None:
        for pod in self._pods.values():
            if pod.namespace == body["metadata"]["namespace"]:
                pod.due = 0

    def _advance_due_pods(self) -> None:
        now = time.time()
        steerings: dict[str, Steering] = {}
        for pod in self._pods.values():
            if pod.due is None or pod.due > now:
                continue
            try:
                if pod.namespace not in steerings:
                    steerings[pod.namespace] = self._read_steering(pod.namespace)
                self._advance(pod, steerings[pod.namespace])
            except ClusterError as error:
                print(f"pod {pod.namespace}/{pod.name}: {error}", flush=True)
                pod.due = time.time() + RETRY_SECONDS

    def _read_steering(self, namespace: str) -> Steering:
        # Read live, so that steering written before a pod was created always applies to it.
        config_map = self._api.find("configmaps", STEERING_NAME, namespace) or {}
        return Steering.parse(config_map.get("data", {}))

    def _advance(self, pod: Pod, steering: Steering) -> None:
        pod.advance(steering, partial(self._read_values, pod), time.time())
        status = pod.status(steering)
        if status != pod.reported:
            patch = {"metadata": {"uid": pod.uid}, "status": status}
            self._api.patch("pods", pod.name, patch, pod.namespace, subresource="status")
            pod.reported = status
        if pod.ending is PREEMPTION:
            self._api.delete("pods", pod.name, pod.namespace)

    def _read_values(self, pod: Pod) -> Values:
        values = ValueReader(self._api, pod.body).read()
        record_values(self._cluster.directory, pod.uid, values)
        record_start(self._cluster.directory, pod.namespace, pod.workload, pod.uid)
        return values


if __name__ == "__main__":
    Node(Cluster(Path(sys.argv[1]))).run()
