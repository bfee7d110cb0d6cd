"""Leader election on a Lease, with client-go's fields.

The leader renews the Lease every few seconds, and a standby takes it once it has stopped changing.
Each write of the Lease carries the version that was read, so of two claimants only one wins. A
leader that cannot renew stops writing before a standby may take over: the client calls `check`
before each write.

No clocks need agree. A standby counts from when it last saw the Lease change, and the leader
from when it sent its last renewal, which is earlier.
"""

import asyncio
import logging
import math
import socket
import time
import uuid
from datetime import UTC, datetime

from foo_operator.kube.client import Client
from foo_operator.kube.errors import ApiError, KubeError
from foo_operator.kube.resources import LEASES, Json
from foo_operator.runtime.probe_state import ProbeState

log = logging.getLogger(__name__)

LEASE_SECONDS = 15
WRITE_SECONDS = 10
"""How long after a renewal the leader may write. The rest is for requests still on their way."""
RENEW_SECONDS = 2
POLL_SECONDS = 1
REQUEST_SECONDS = 4


def _clock() -> float:
    # Unlike the monotonic clock, this one runs on while the machine is suspended.
    boot_time = getattr(time, "CLOCK_BOOTTIME", None)
    return time.monotonic() if boot_time is None else time.clock_gettime(boot_time)


class NotLeaderError(KubeError):
    pass


class Election:
    def __init__(self, client: Client, namespace: str, name: str, probes: ProbeState) -> None:
        self.identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        self._client = client
        self._namespace = namespace
        self._name = name
        self._lease: Json | None = None
        self._changed_at = -math.inf
        self._writes_until = 0.0
        self._has_claimed = False
        self._probes = probes

    @property
    def leads(self) -> bool:
        return _clock() < self._writes_until

    def check(self) -> None:
        if not self.leads:
            raise NotLeaderError("this replica does not hold the Lease")

    async def acquire(self) -> None:
        log.info("Standing by for Lease %s/%s", self._namespace, self._name)
        while True:
            await self._attempt(renewing=False)
            if self.leads:
                log.info("Leading as %s", self.identity)
                return
            await asyncio.sleep(POLL_SECONDS)

    async def hold(self) -> None:
        """Returns when the Lease is lost."""
        while self.leads:
            await asyncio.sleep(min(RENEW_SECONDS, self._writes_until - _clock()))
            if self.leads:
                await self._attempt(renewing=True)
        log.warning("Lost the Lease; writing nothing until it is won again")

    async def release(self) -> None:
        self._writes_until = 0
        if not self._has_claimed:
            return
        try:
            async with asyncio.timeout(2):
                await self._read()  # A claim may have landed without a reply.
                if self._holder == self.identity:
                    await self._write({"holderIdentity": "", "leaseDurationSeconds": 1})
                    log.info("Released the Lease")
        except (KubeError, TimeoutError) as error:
            log.warning("Could not release the Lease: %s", str(error) or "timed out")

    @property
    def _spec(self) -> Json:
        return (self._lease or {}).get("spec") or {}

    @property
    def _holder(self) -> str | None:
        return self._spec.get("holderIdentity") or None

    async def _attempt(self, *, renewing: bool) -> None:
        seconds = (
            min(REQUEST_SECONDS, self._writes_until - _clock()) if renewing else REQUEST_SECONDS
        )
        try:
            async with asyncio.timeout(seconds):
                if not (renewing and await self._claim()):
                    await self._read()
                    if self._is_open():
                        await self._claim()
                    else:
                        self._writes_until = 0
            self._probes.clear("lease")
        except (KubeError, TimeoutError) as error:
            cause = str(error) or "timed out"
            self._probes.report(
                "lease", f"cannot use Lease {self._namespace}/{self._name}: {cause}"
            )

    def _is_open(self) -> bool:
        if self._lease is None:  # Deleted under its holder, who may not know yet.
            return self.leads or _clock() >= self._changed_at + LEASE_SECONDS
        duration = self._spec.get("leaseDurationSeconds") or LEASE_SECONDS
        return self._holder in (None, self.identity) or _clock() >= self._changed_at + duration

    async def _read(self) -> None:
        lease = await self._client.get(LEASES, self._namespace, self._name)
        # A deletion counts as a change: renewals that we never saw may have come before it.
        if ((lease or {}).get("spec") or {}) != self._spec:
            self._changed_at = _clock()
        self._lease = lease

    async def _claim(self) -> bool:
        """False if someone else wrote first."""
        sent = _clock()
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec: Json = {
            "holderIdentity": self.identity,
            "leaseDurationSeconds": LEASE_SECONDS,
            "renewTime": now,
        }
        if self._holder != self.identity:
            transitions = self._spec.get("leaseTransitions", 0) + 1 if self._lease else 0
            spec |= {"acquireTime": now, "leaseTransitions": transitions}
        self._has_claimed = True
        try:
            await self._write(spec)
        except ApiError as error:
            if error.code == 409 or (error.code == 404 and self._lease):
                return False
            raise
        self._changed_at = sent
        self._writes_until = sent + WRITE_SECONDS
        return True

    async def _write(self, spec: Json) -> None:
        if self._lease:
            path = LEASES.path(self._namespace, self._name)
            lease = self._lease | {"spec": self._spec | spec}
            self._lease = await self._client.request("PUT", path, lease)
        else:
            lease = {"metadata": {"name": self._name}, "spec": spec}
            self._lease = await self._client.create(LEASES, self._namespace, lease)
