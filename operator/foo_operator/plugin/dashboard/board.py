"""The documents that the page draws. They come from the statuses alone, so `view` is enough.

changes    the latest change to each source, as `kubectl foo status SOURCE -o json` has it
workloads  each Foo and guarded workload, as `kubectl foo status -o json` has it
cluster    one document: where we look, and what keeps us from seeing it all
"""

import asyncio
import shlex
from collections.abc import Mapping
from typing import NoReturn

from foo_operator.domain.rollout import aborting
from foo_operator.domain.rollout.policy import Policy
from foo_operator.kube.resources import Json
from foo_operator.plugin.change.documents import change_documents
from foo_operator.plugin.dashboard.journal import Journal
from foo_operator.plugin.report import overview
from foo_operator.plugin.session import Session

# A large wave writes hundreds of statuses, and the page need not see each step.
PAUSE_SECONDS = 0.2


class Board:
    def __init__(self, session: Session) -> None:
        self.journal = Journal()
        self.subjects: Mapping[str, Json] = {}
        """The Foos and ConfigGuards, by UID."""
        self.listed = asyncio.Event()
        self._cluster: Json = {
            "server": session.client.server,
            "namespace": session.namespace,
            # For suggested commands, less the leading -n: each names its own namespace.
            "flags": shlex.join(shlex.split(session.flags)[2:]),
            "listed": False,
        }
        self._workloads: dict[tuple[str, str], Json] = {}
        self._outdated = asyncio.Event()

    def show(self, subjects: Mapping[str, Json]) -> None:
        """The watch is open, and these are all."""
        self.subjects = subjects
        self.listed.set()
        self._cluster |= {"listed": True, "problem": None}
        self._outdated.set()

    def tell(self, **facts: object) -> None:
        if self._cluster | facts != self._cluster:
            self._cluster |= facts
            self._outdated.set()

    async def run(self) -> NoReturn:
        while True:
            await self._outdated.wait()
            self._outdated.clear()
            self._publish()
            await asyncio.sleep(PAUSE_SECONDS)

    def _publish(self) -> None:
        versions = {
            (uid, body["metadata"]["resourceVersion"]): body for uid, body in self.subjects.items()
        }
        self._workloads = {
            version: self._workloads.get(version) or _workload(body)
            for version, body in versions.items()
        }
        workloads = {f"{w['namespace']}/{w['name']}": w for w in self._workloads.values()}
        changes = {
            f"{change['namespace']}/{change['source']}": _change(change)
            for change in change_documents(self.subjects.values())
        }
        self.journal.replace("workloads", workloads)
        self.journal.replace("changes", changes)
        self.journal.replace("cluster", {"cluster": dict(self._cluster)})


def _workload(body: Json) -> Json:
    policy = Policy.of((body.get("spec") or {}).get("rollout") or {})
    status = body.get("status") or {}
    return overview(body, None, None) | {
        "wave": policy.wave,
        "soakSeconds": policy.soak_seconds,
        "trial": status.get("trial"),
        "checks": status.get("checks", []),
        "nextWindow": status.get("nextWindow"),
    }


def _change(document: Json) -> Json:
    """Tells where it has failed from where an abort has taken it back."""
    parts = [part | {"byAbort": part["cause"] == aborting.CAUSE} for part in document["workloads"]]
    return document | {"workloads": parts}
