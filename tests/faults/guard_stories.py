"""What a user does to two guarded workloads that share a Secret, and how it must end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tests.faults.stories import PATIENCE_SECONDS, SOAK_SECONDS
from tests.support import eventually, is_ready, reason
from tests.support.guards import (
    Workload,
    deploy,
    guard_namespace,
    soak,
    sources_of,
    wait_until_guarded,
)
from tests.support.trials import takers

# A Deployment is the safer kind, and so goes first.
KINDS = {"first": "Deployment", "second": "StatefulSet"}


class End(NamedTuple):
    reason: str
    password: str
    """What its pod runs."""
    starts: list[str]
    """The password of each pod that ever started, if none bypassed the webhook."""
    snapshots: list[str]
    """The password in each of its snapshots, sorted."""


@dataclass(frozen=True)
class GuardStory:
    name: str
    set_scene: Callable
    act: Callable
    """Waits for nothing that the operator does."""
    ends: dict[str, End]

    def begin(self, trial):
        self.set_scene(trial.ns)
        trial.wait_until_quiet()

    def check_end(self, trial, *, exact_starts=True):
        """The operator is ready and at rest, and each password went only where it should."""
        ns = trial.ns
        eventually(lambda: self._has_ended(ns), f"the end of {self.name}", timeout=PATIENCE_SECONDS)
        trial.wait_until_ready()
        trial.wait_until_quiet()
        assert self._has_ended(ns)
        for password in ("two", "wrong"):
            in_order = [name for name, end in self.ends.items() if password in end.starts]
            assert takers(ns, PASSWORD=password) == in_order
        if exact_starts:
            started = {workload.name: workload.starts() for workload in team(ns)}
            assert started == {name: end.starts for name, end in self.ends.items()}

    def _has_ended(self, ns):
        for workload in team(ns):
            end, config = self.ends[workload.name], workload.config()
            assert reason(workload.guard()) == end.reason, workload
            assert config["current"] == config["lastGood"], config
            assert passwords_kept(workload) == end.snapshots, workload
            assert workload.serving() == [end.password], workload
            assert is_protected(workload), workload
        return True


def team(ns):
    return [Workload(ns, name, kind) for name, kind in KINDS.items()]


def passwords_kept(workload):
    return sorted(workload.ns.data("secret", name)["PASSWORD"] for name in workload.snapshots())


def is_protected(workload):
    """It has one pod, which is ready and reads only the workload's own snapshots."""
    pods = workload.pods()
    return len(pods) == 1 and is_ready(pods[0]) and set(sources_of(pods[0])) <= workload.snapshots()


def run_unguarded(ns):
    ns.secret("db", PASSWORD="one")
    for workload in [deploy(ns, name, "db", kind=kind) for name, kind in KINDS.items()]:
        workload.wait_for_values()


def run_guarded(ns):
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    for name, kind in KINDS.items():
        deploy(ns, name, "db", kind=kind, guard=soak(SOAK_SECONDS))
    wait_until_guarded(*team(ns))


ENROLMENT = GuardStory(
    "enrolment",
    run_unguarded,
    guard_namespace,
    dict.fromkeys(KINDS, End("Synced", "one", ["one", "one"], ["one"])),
)
STAGED = GuardStory(
    "staged",
    run_guarded,
    lambda ns: ns.secret("db", PASSWORD="two"),
    dict.fromkeys(KINDS, End("Synced", "two", ["one", "two"], ["one", "two"])),
)
HELD = GuardStory(
    "held",
    run_guarded,
    lambda ns: ns.secret("db", PASSWORD="wrong"),
    {
        "first": End("ConfigRolledBack", "one", ["one", "wrong"], ["one", "wrong"]),
        "second": End("HeldBack", "one", ["one"], ["one"]),
    },
)
STORIES = (ENROLMENT, STAGED, HELD)
