"""The operator as a local process, with the rights that `manifests/` gives it."""

import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import urllib3
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from hack.cluster.access import Cluster
from hack.cluster.audit import Request, credential_of
from hack.cluster.errors import ClusterError
from hack.cluster.process import Port, Process


class Reply(NamedTuple):
    status: int  # 0 when nothing answers.
    body: str


class OperatorProcess(Process):
    """`python -m foo_operator FLAGS`. As a context manager it starts, and is killed at the end.

    env: more environment variables.
    server: reach the API server through this URL, such as a proxy's.
    kubeconfig: use this one instead of a new token of the operator's ServiceAccount.
    stream: serve the watch stream, at `stream_url`.

    `command` and `env` may be changed between starts. The ports and the log file stay the same.
    """

    def __init__(
        self,
        cluster: Cluster,
        *flags: str,
        env: Mapping[str, str] | None = None,
        server: str | None = None,
        kubeconfig: Path | None = None,
        stream: bool = False,
    ) -> None:
        self.cluster = cluster
        self.credential = None
        if kubeconfig is None:
            token = cluster.token()
            self.credential = credential_of(token)
            kubeconfig = cluster.write_kubeconfig(token, server=server)
        self.kubeconfig = kubeconfig
        self._ports = health, metrics, streaming = Port(), Port(), Port()
        self.health_url = f"http://{health.address}"
        self.metrics_url = f"http://{metrics.address}"
        self.stream_url = f"http://{streaming.address}"
        super().__init__(
            "the operator",
            [
                *(sys.executable, "-m", "foo_operator"),
                *("--health-probe-bind-address", health.address),
                *("--metrics-bind-address", metrics.address),
                *("--stream-bind-address", streaming.address if stream else "0"),
                *flags,
            ],
            cluster.directory / f"operator-{uuid.uuid4().hex[:8]}.log",
            cluster.environment(kubeconfig) | {"PYTHONUNBUFFERED": "1"} | dict(env or {}),
        )

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self, *, wait: bool = True) -> Self:
        self.spawn()
        if wait:
            self.wait_ready()
        return self

    def wait_ready(self, timeout: float = 90) -> None:
        self.wait_until(lambda: self.readyz().status == 200, timeout)

    def restart(self) -> Self:
        """SIGKILL, then start. For a graceful restart call `stop` and `start`."""
        self.kill()
        return self.start()

    def close(self) -> None:
        self.kill()
        for port in self._ports:
            port.release()

    def healthz(self) -> Reply:
        return _get(f"{self.health_url}/healthz")

    def readyz(self) -> Reply:
        return _get(f"{self.health_url}/readyz")

    def metrics_text(self) -> str:
        reply = _get(f"{self.metrics_url}/metrics")
        if reply.status != 200:
            raise ClusterError(f"/metrics did not answer with 200: {reply}")
        return reply.body

    def metrics(self) -> list[Sample]:
        families = text_string_to_metric_families(self.metrics_text())
        return [sample for family in families for sample in family.samples]

    def metric(self, name: str, /, **labels: str) -> float | None:
        """The sum of the series that have this name and these labels, or None if there is none."""
        values = [
            sample.value
            for sample in self.metrics()
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def requests(self) -> list[Request]:
        """What the audit log holds for this operator alone, over all its starts."""
        if self.credential is None:
            raise ClusterError("with a kubeconfig of your own, read cluster.audit.requests()")
        return [r for r in self.cluster.audit.requests() if r.credential == self.credential]

    def writes(self) -> list[Request]:
        return [request for request in self.requests() if request.is_write]


def _get(url: str) -> Reply:
    try:
        response = urllib3.request(
            "GET", url, headers={"Connection": "close"}, retries=False, timeout=15
        )
    except urllib3.exceptions.HTTPError as error:
        return Reply(0, str(error))
    return Reply(response.status, response.data.decode())
