"""Waits for a burst of edits to the sources to end."""

from dataclasses import dataclass

from foo_operator.domain.revisions import Content

LONGEST_BURST = 10
"""In units of `settleSeconds`."""


@dataclass(frozen=True, slots=True)
class Burst:
    """Lives in memory only: after a restart, a change merely settles once more."""

    content: Content
    first: float
    last: float

    def quiet_at(self, settle_seconds: float) -> float:
        return min(self.last + settle_seconds, self.first + LONGEST_BURST * settle_seconds)


def observe_burst(burst: Burst | None, content: Content, now: float, settle: float) -> Burst:
    if burst and burst.content == content:
        return burst
    goes_on = burst is not None and now < burst.last + settle
    return Burst(content, burst.first if burst and goes_on else now, now)
