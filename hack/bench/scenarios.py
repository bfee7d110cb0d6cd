"""Each scenario runs on a fresh control plane and returns its figures by name."""

import time
from statistics import median

from hack.bench.contestants import OPERATOR, contestant, cpu_seconds, peak_mebibytes
from hack.bench.workload import (
    NAMESPACE,
    Tally,
    create_all,
    foo,
    has_status,
    secret,
    time_edit,
)
from hack.cluster import Cluster, ClusterError, ControlPlane, OperatorProcess, Process

Figures = dict[str, float]

EDITS = 100
IDLE_SECONDS = 60
"""Two whole resync periods."""


def start_up(name: str, *, unused_secrets: int = 0) -> Figures:
    """1,000 waiting Foos, and then single edits."""
    count = 1000
    with ControlPlane(controllers=False, audit=False) as cluster:
        create_all(cluster, (secret(f"unused-{n}", 50_000) for n in range(unused_secrets)))
        create_all(cluster, map(foo, range(count)))
        with contestant(cluster, name) as process:
            server_before = cpu_seconds(cluster.apiserver)
            tally, started = Tally(cluster, count, has_status), time.monotonic()
            process.spawn()
            figures = {"seconds": tally.wait(process) - started, "cpu": cpu_seconds(process)}
            figures["server"] = cpu_seconds(cluster.apiserver) - server_before
            _wait_until_idle(process)
            figures["peak"] = peak_mebibytes(process)
            _check_deployments(cluster, count)
            edits = []
            for number in range(EDITS):
                edits.append(time_edit(cluster, number, 2))
                time.sleep(0.05)  # Each edit should meet a controller that is at rest.
            return figures | {"edit": median(edits) * 1000}


def at_scale() -> Figures:
    """10,000 waiting Foos with edits while they drain, then idling, then a restart."""
    count = 10_000
    with ControlPlane(controllers=False) as cluster:
        create_all(cluster, map(foo, range(count)))
        with contestant(cluster, OPERATOR) as operator:
            assert isinstance(operator, OperatorProcess)
            tally, started = Tally(cluster, count, has_status), time.monotonic()
            operator.spawn()
            operator.wait_until(lambda: operator.healthz().status == 200)
            edits: list[float] = []
            probes = []
            while not tally.done:
                probes.append(_time_probes(operator))
                if len(edits) < 10 and len(tally.names) > 500 * (len(edits) + 1):
                    edits.append(time_edit(cluster, len(edits), 2))
                time.sleep(0.5)
            figures = {"seconds": tally.wait(operator) - started, "cpu": cpu_seconds(operator)}
            _check_deployments(cluster, count)

            _wait_until_idle(operator)
            before = cpu_seconds(operator)
            time.sleep(IDLE_SECONDS)
            figures["idle"] = (cpu_seconds(operator) - before) / IDLE_SECONDS * 100
            figures["peak"] = peak_mebibytes(operator)

            operator.stop()
            earlier = len(operator.requests())
            operator.start(wait=False)
            operator.wait_until(lambda: operator.healthz().status == 200)
            while (operator.metric("controller_runtime_reconcile_total") or 0) < count:
                probes.append(_time_probes(operator))
                time.sleep(0.5)
            requests = operator.requests()[earlier:]
            return figures | {
                "peak": max(figures["peak"], peak_mebibytes(operator)),
                "edit": max(edits) * 1000,
                "probe": max(probes) * 1000,
                "restart_requests": len(requests),
                "restart_writes": sum(request.is_write for request in requests),
            }


def shared_secret(count: int) -> Figures:
    """One change of a Secret, until it is the last good revision of every Foo."""
    container = {"name": "app", "image": "app:1", "envFrom": [{"secretRef": {"name": "shared"}}]}
    spec = {
        "template": {"spec": {"containers": [container]}},
        "rollout": {"minReadySeconds": 0, "soakSeconds": 0},
    }
    with ControlPlane() as cluster, OperatorProcess(cluster) as operator:

        def good_at(revision: int) -> Tally:
            return Tally(
                cluster,
                count,
                lambda body: body["status"].get("config", {}).get("lastGood") == revision,
            )

        cluster.api.create(secret("shared", 32))
        tally = good_at(1)
        create_all(cluster, (foo(number, **spec) for number in range(count)))
        tally.wait(operator)
        _wait_until_idle(operator)

        tally, before, earlier = good_at(2), cpu_seconds(operator), len(operator.requests())
        cluster.api.replace(secret("shared", 32))
        tally.wait(operator)
        reads = [request for request in operator.requests()[earlier:] if request.name == "shared"]
        return {"cpu": cpu_seconds(operator) - before, "reads": len(reads)}


def _time_probes(operator: OperatorProcess) -> float:
    slowest = 0.0
    for probe in (operator.healthz, operator.readyz):
        started = time.monotonic()
        if probe().status == 0:
            raise ClusterError("a probe got no answer")
        slowest = max(slowest, time.monotonic() - started)
    return slowest


def _wait_until_idle(process: Process) -> None:
    def used_little() -> bool:
        before = cpu_seconds(process)
        time.sleep(1)
        return cpu_seconds(process) - before < 0.02

    process.wait_until(used_little, 600)


def _check_deployments(cluster: Cluster, count: int) -> None:
    path = cluster.api.path("deployments", None, NAMESPACE)
    found = cluster.api.request("GET", path, limit="1")["metadata"]["remainingItemCount"] + 1
    if found != count:
        raise ClusterError(f"{count} Foos have a status, but only {found} have a Deployment")
