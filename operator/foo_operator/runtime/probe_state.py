"""What /readyz and /healthz answer.

Readiness is a set of obstacles. Each part of the operator files one under a topic of its own, such
as `"lease"`, and clears that topic when it works again. The operator is ready while none is left,
and /readyz otherwise lists their causes. A cause is logged when it first appears, so a part that
retries every second may report every second.

Liveness is asked for, not reported, because a part that is stuck cannot say so. A failing check
restarts the container, so register only what a restart would mend.
"""

import logging
import math
import time
from collections.abc import Callable, Hashable

log = logging.getLogger(__name__)


class ProbeState:
    def __init__(self) -> None:
        self._obstacles: dict[Hashable, tuple[str, float]] = {}
        self._liveness_checks: list[Callable[[], str | None]] = []

    def expect(self, topic: Hashable, cause: str) -> None:
        """Not ready until the topic is cleared, which is no reason for alarm."""
        self._obstacles[topic] = (cause, math.inf)

    def report(self, topic: Hashable, cause: str, seconds: float = math.inf) -> None:
        """Not ready until the topic is cleared or the time is up."""
        if cause not in self.unready():
            log.warning("Not ready: %s", cause)
        self._obstacles[topic] = (cause, time.monotonic() + seconds)

    def clear(self, topic: Hashable) -> None:
        if self._obstacles.pop(topic, None) and not self.unready():
            log.info("Ready")

    def unready(self) -> list[str]:
        now = time.monotonic()
        self._obstacles = {topic: item for topic, item in self._obstacles.items() if item[1] > now}
        return sorted({cause for cause, _ in self._obstacles.values()})

    def check_liveness_with(self, check: Callable[[], str | None]) -> None:
        self._liveness_checks.append(check)

    def unhealthy(self) -> list[str]:
        return [cause for check in self._liveness_checks if (cause := check())]
