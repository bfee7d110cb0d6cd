"""The ways in which a pod ends, in the words of the kubelet and the scheduler."""

from typing import NamedTuple


class Ending(NamedTuple):
    reason: str | None  # The pod's own `status.reason`. With none, it has no message either.
    message: str
    disruption: str | None  # The reason of its DisruptionTarget condition, if it gets one.
    exit_code: int = 137


COMPLETION = Ending(None, "", None, exit_code=0)
FAILURE = Ending(None, "", None, exit_code=1)
SHUTDOWN = Ending(
    "Terminated",
    "Pod was terminated in response to imminent node shutdown.",
    "TerminationByKubelet",
)
PREEMPTION = Ending(
    None,
    "default-scheduler: preempting to accommodate a higher priority pod",
    "PreemptionByScheduler",
)
# A pod that exceeds a limit of its own is not said to be disrupted.
DISK_EVICTION = Ending(
    "Evicted", "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. ", None
)


def memory_eviction(container: str) -> Ending:
    """Memory is evicted for only under node pressure, so the condition is that of a shutdown."""
    message = (
        "The node was low on resource: memory. Threshold quantity: 100Mi, available: 51200Ki. "
        f"Container {container} was using 3145728Ki, request is 64Mi, "
        "has larger consumption of memory. "
    )
    return Ending("Evicted", message, "TerminationByKubelet")
