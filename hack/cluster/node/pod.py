"""One simulated pod: how it fares, and the status that a kubelet would report for that."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from typing import Self

from hack.cluster.api import Object
from hack.cluster.node.values import MissingSourceError, Values

FOO_LABEL = "samplecontroller.k8s.io/foo"
STEERING_NAME = "simulated-node"

QUICK_RESTARTS = 3
QUICK_RESTART_SECONDS = 0.3
SLOW_RESTART_SECONDS = 30
MISSING_SOURCE_RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Steering:
    revoked: frozenset[str]
    allowed: frozenset[str]
    hold: frozenset[str]
    unschedulable: frozenset[str]
    backdate_seconds: int

    @classmethod
    def parse(cls, data: dict[str, str]) -> Self:
        def lines(key: str) -> frozenset[str]:
            return frozenset(line.strip() for line in data.get(key, "").splitlines()) - {""}

        backdate = data.get("backdateSeconds", "").strip()
        seconds = int(backdate) if backdate.isdecimal() else 0
        return cls(
            lines("revoked"), lines("allowed"), lines("hold"), lines("unschedulable"), seconds
        )


class State(Enum):
    UNSCHEDULABLE = "Unschedulable"
    HELD = "ContainerCreating"
    UNPULLABLE = "ImagePullBackOff"
    MISSING_SOURCE = "CreateContainerConfigError"
    CRASHING = "CrashLoopBackOff"
    UNREADY = "Unready"
    READY = "Ready"


class Pod:
    def __init__(self, body: Object, now: float) -> None:
        self.body = body
        self.name: str = body["metadata"]["name"]
        self.namespace: str = body["metadata"]["namespace"]
        self.uid: str = body["metadata"]["uid"]
        self.due: float | None = now  # When it next needs `advance`.
        self.reported: Object | None = None
        self._state = State.HELD
        self._message = ""
        self._values: Values | None = None
        self._restarts = 0
        self._created = self._started = self._restarted = self._readiness_changed = now

    def advance(self, steering: Steering, read_values: Callable[[], Values], now: float) -> None:
        before = self._state
        if self._values is None:
            self._try_to_start(steering, read_values, now)
        if self._values is not None:
            self._state = _health(self._values, steering)
        if (before is State.READY) != (self._state is State.READY):
            self._readiness_changed = now

        crashing, was_crashing = self._state is State.CRASHING, before is State.CRASHING
        if crashing != was_crashing or (crashing and now >= self._next_restart()):
            self._restarts += 1
            self._restarted = now
        self.due = None
        if crashing:
            self.due = self._next_restart()
        elif self._state is State.MISSING_SOURCE:
            self.due = now + MISSING_SOURCE_RETRY_SECONDS

    def _next_restart(self) -> float:
        quick = self._restarts < QUICK_RESTARTS
        return self._restarted + (QUICK_RESTART_SECONDS if quick else SLOW_RESTART_SECONDS)

    def _try_to_start(
        self, steering: Steering, read_values: Callable[[], Values], now: float
    ) -> None:
        spec = self.body["spec"]
        images = [c["image"] for c in spec.get("initContainers", []) + spec["containers"]]
        own_names = {"*", self.body["metadata"].get("labels", {}).get(FOO_LABEL)}
        if spec.get("nodeSelector") or steering.unschedulable & own_names:
            self._state = State.UNSCHEDULABLE
            self._message = "0/1 nodes are available: 1 node(s) didn't match Pod's node selector."
        elif steering.hold & own_names:
            self._state, self._message = State.HELD, ""
        elif unpullable := [image for image in images if "unpullable" in image]:
            self._state = State.UNPULLABLE
            self._message = f'Back-off pulling image "{unpullable[0]}"'
        else:
            try:
                self._values = read_values()
                self._started = self._restarted = now
            except MissingSourceError as error:
                self._state, self._message = State.MISSING_SOURCE, str(error)

    def status(self, steering: Steering) -> Object:
        if self._state is State.UNSCHEDULABLE:
            unscheduled = _condition("PodScheduled", False, self._created)
            why = {"reason": self._state.value, "message": self._message}
            return {"phase": "Pending", "conditions": [unscheduled | why]}

        spec = self.body["spec"]
        started, ready = self._values is not None, self._state is State.READY
        since = self._readiness_changed - (0 if ready else steering.backdate_seconds)
        names = " ".join(container["name"] for container in spec["containers"])
        why = {
            "reason": "ContainersNotReady",
            "message": f"containers with unready status: [{names}]",
        }
        return {
            "phase": "Running" if started else "Pending",
            "startTime": _timestamp(self._created),
            "conditions": [
                _condition("Initialized", started or "initContainers" not in spec, self._created),
                _condition("Ready", ready, since) | ({} if ready else why),
                _condition("ContainersReady", ready, since) | ({} if ready else why),
                _condition("PodScheduled", True, self._created),
            ],
            "initContainerStatuses": [self._init_status(c) for c in spec.get("initContainers", [])],
            "containerStatuses": [self._container_status(c) for c in spec["containers"]],
        }

    def _init_status(self, container: Object) -> Object:
        is_sidecar = container.get("restartPolicy") == "Always"
        if self._values is None or is_sidecar:
            return self._container_status(container)
        done = _terminated(0, "Completed", self._started)
        return _identity(container) | {"ready": True, "restartCount": 0, "state": done}

    def _container_status(self, container: Object) -> Object:
        running = self._state in (State.READY, State.UNREADY)
        message = self._message
        if self._state is State.CRASHING:
            message = f"back-off restarting failed container={container['name']} pod={self.name}"
        return _identity(container) | {
            "ready": self._state is State.READY,
            "started": running,
            "restartCount": self._restarts,
            "state": {"running": {"startedAt": _timestamp(self._restarted)}}
            if running
            else {"waiting": {"reason": self._state.value, "message": message}},
            "lastState": _terminated(1, "Error", self._restarted) if self._restarts else {},
        }


def _health(values: Values, steering: Steering) -> State:
    held = {value.strip() for value in values.values()}
    suspect = held - steering.allowed
    if held & steering.revoked or any("crash" in v or "wrong" in v for v in suspect):
        return State.CRASHING
    return State.UNREADY if any("unready" in value for value in suspect) else State.READY


def _identity(container: Object) -> Object:
    return {"name": container["name"], "image": container["image"], "imageID": ""}


def _terminated(code: int, reason: str, when: float) -> Object:
    times = {"startedAt": _timestamp(when), "finishedAt": _timestamp(when)}
    return {"terminated": {"exitCode": code, "reason": reason} | times}


def _condition(kind: str, holds: bool, since: float) -> Object:
    return {"type": kind, "status": str(holds), "lastTransitionTime": _timestamp(since)}


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
