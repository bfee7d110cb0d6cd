"""The programs that are measured, and how their use of the machine is read."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hack.cluster import REPOSITORY, Cluster, OperatorProcess, Process

OPERATOR, FLOOR, TUTORIAL = "foo-operator", "floor", "tutorial kopf"
FULL_FLOOR = "full floor"


@contextmanager
def contestant(cluster: Cluster, name: str) -> Iterator[Process]:
    """Not yet started."""
    process: Process
    if name == OPERATOR:
        process = OperatorProcess(cluster, stream=True)
    else:
        kubeconfig = cluster.write_kubeconfig(cluster.token())
        arguments = ["hack.bench.full_floor" if name == FULL_FLOOR else "hack.bench.floor"]
        if name == TUTORIAL:
            _grant_everything(cluster)  # It annotates Foos, and watches CRDs and namespaces.
            arguments = ["kopf", "run", "--all-namespaces", "-m", "hack.bench.tutorial"]
        environment = cluster.environment(kubeconfig) | {"PYTHONPATH": str(REPOSITORY)}
        command = [sys.executable, "-m", *arguments]
        process = Process(name, command, cluster.directory / "baseline.log", environment)
    try:
        yield process
    finally:
        process.close() if isinstance(process, OperatorProcess) else process.kill()


def cpu_seconds(process: Process) -> float:
    # Nanoseconds on a CPU, by thread. Finer than the clock ticks of /proc/PID/stat.
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def peak_mebibytes(process: Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+) kB", status)[0]) / 1024


def _grant_everything(cluster: Cluster) -> None:
    cluster.kubectl(
        *("create", "clusterrolebinding", "tutorial", "--clusterrole=cluster-admin"),
        "--serviceaccount=foo-system:controller-manager",
    )
