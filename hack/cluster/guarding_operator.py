"""The operator as a local process, with guarding on and the API server calling its webhooks."""

from typing import Any

from hack.cluster import webhooks
from hack.cluster.access import Cluster
from hack.cluster.operator_process import OperatorProcess
from hack.cluster.process import Port

_REQUESTS = "controller_runtime_webhook_requests_total"


class GuardingOperator(OperatorProcess):
    """Unless told not to wait, `start` returns once the API server has called this process.

    configuration: by default the one that `manifests/` installed. See `webhooks.copy` for others.
    called: False leaves the calls where they go now, as for a second replica. There is no load
        balancer: the API server calls the replica that last did `take_calls`.
    """

    def __init__(
        self,
        cluster: Cluster,
        *flags: str,
        configuration: str = webhooks.INSTALLED,
        called: bool = True,
        **options: Any,
    ) -> None:
        self.configuration = configuration
        self.secret_name = webhooks.secret_name(configuration)
        self.webhook_port = Port()
        self.webhook_url = f"https://{self.webhook_port.address}"
        super().__init__(
            cluster,
            *flags,
            *("--webhook-bind-address", self.webhook_port.address),
            *("--webhook-configuration", configuration),
            **options,
        )
        if called:
            self.take_calls()

    def take_calls(self) -> None:
        """Lead the API server to this replica. If it runs, wait until the first call has come."""
        webhooks.route(self.cluster.api, self.configuration, self.webhook_port.number)
        if self.running:
            self.wait_ready()

    def wait_ready(self, timeout: float = 90) -> None:
        super().wait_ready(timeout)
        webhook = self.cluster.api.get(webhooks.KIND, self.configuration)["webhooks"][0]
        if webhook["clientConfig"].get("service", {}).get("port") == self.webhook_port.number:
            self.wait_until(self.is_called, timeout)

    def is_called(self) -> bool:
        """Whether a dry run of a Deployment reaches the reviewer. A failed call shows no error."""
        labels = {"samplecontroller.k8s.io/guard": "false"}
        namespace = webhooks.covered_namespace(self.cluster.api, self.configuration)
        pod = {"containers": [{"name": "probe", "image": "probe"}]}
        probe = {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": "webhook-probe", "namespace": namespace, "labels": labels},
            "spec": {
                "selector": {"matchLabels": {"app": "probe"}},
                "template": {"metadata": {"labels": {"app": "probe"}}, "spec": pod},
            },
        }
        before = self._workload_reviews()
        self.cluster.api.create(probe, dryRun="All")
        return self._workload_reviews() > before

    def close(self) -> None:
        super().close()
        self.webhook_port.release()

    def _workload_reviews(self) -> float:
        paths = ("/guarded-namespaces", "/labelled-workloads")
        samples = (sample for sample in self.metrics() if sample.name == _REQUESTS)
        return sum(sample.value for sample in samples if sample.labels["webhook"] in paths)
