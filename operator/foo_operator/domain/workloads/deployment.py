"""The Deployment as a kind of workload."""

import sys

from foo_operator.domain import names
from foo_operator.domain.encoding import Json, parse_time
from foo_operator.domain.objects import condition
from foo_operator.domain.workloads.kind import Progress, WorkloadKind


class _Deployments:
    name = "Deployment"

    def pod_template(self, body: Json) -> Json:
        template: Json = body["spec"]["template"]
        return template

    def progress(self, body: Json) -> Progress:
        spec, status = body["spec"], body.get("status") or {}
        annotations = (spec["template"].get("metadata") or {}).get("annotations", {})
        counts = ("replicas", "updatedReplicas", "availableReplicas")
        failure = condition(status, "ReplicaFailure")
        failed_at = parse_time(failure.get("lastTransitionTime"))
        return Progress(
            stamp=(stamp := annotations.get(names.POD_STAMP)) and sys.intern(stamp),
            observed=status.get("observedGeneration", 0) >= body["metadata"]["generation"],
            rolled_out=all(status.get(count, 0) == spec["replicas"] for count in counts),
            wanted=spec["replicas"],
            paused=spec.get("paused", False),
            overdue=condition(status, "Progressing").get("reason") == "ProgressDeadlineExceeded",
            create_failure=(failed_at, failure.get("message", ""))
            if failure.get("status") == "True"
            else None,
        )

    def keeps_serving(self, spec: Json) -> bool:
        return bool(spec.get("strategy", {}).get("type") != "Recreate")


DEPLOYMENTS: WorkloadKind = _Deployments()
