"""What the engine needs to know of a kind of workload.

To add a kind, write a class like the one in `deployment.py`. Nothing in `rollout/` or `staging/`
changes: they see only the `Progress` that it returns, by way of `health`. A delivery then parses
the kind's objects with that class, and `kube/resources.py` has them watched.
"""

from dataclasses import dataclass
from typing import Protocol

from foo_operator.domain.encoding import Json


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a workload's own controller has come."""

    stamp: str | None
    """Of its pod template. The pods that carry the same are the new ones."""
    observed: bool
    """The controller has seen the present spec, so what follows describes it."""
    rolled_out: bool
    """Every pod that it wants is new and available, and no other is left."""
    wanted: int
    paused: bool = False
    overdue: bool = False
    """The controller itself reports that the rollout has stood still for too long."""
    create_failure: tuple[float, str] | None = None
    """Since when, and why, pods cannot be created."""


class WorkloadKind(Protocol):
    name: str

    def pod_template(self, body: Json) -> Json:
        """The very dict within the body."""

    def progress(self, body: Json) -> Progress: ...

    def keeps_serving(self, spec: Json) -> bool:
        """Whether the old pods serve until the new are ready. Such a workload goes first."""
