"""The ConfigMap through which a test steers the pods of its namespace."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Steering:
    revoked: frozenset[str]
    revoked_for_new: frozenset[str]
    hanging: frozenset[str]
    allowed: frozenset[str]
    hold: frozenset[str]
    unschedulable: frozenset[str]
    pulling: frozenset[str]
    lost: frozenset[str]
    shut_down: frozenset[str]
    preempted: frozenset[str]
    backdate_seconds: int

    @classmethod
    def parse(cls, data: dict[str, str]) -> Self:
        def lines(key: str) -> frozenset[str]:
            return frozenset(line.strip() for line in data.get(key, "").splitlines()) - {""}

        backdate = data.get("backdateSeconds", "").strip()
        return cls(
            revoked=lines("revoked"),
            revoked_for_new=lines("revokedForNew"),
            hanging=lines("hanging"),
            allowed=lines("allowed"),
            hold=lines("hold"),
            unschedulable=lines("unschedulable"),
            pulling=lines("pulling"),
            lost=lines("lost"),
            shut_down=lines("shutDown"),
            preempted=lines("preempted"),
            backdate_seconds=int(backdate) if backdate.isdecimal() else 0,
        )
