"""The CronJob as a kind of workload. It has rolled out as soon as its template is written."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from foo_operator.domain.encoding import Json
from foo_operator.domain.workloads.kind import Progress, WorkloadKind

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


class _CronJobs(WorkloadKind):
    name = "CronJob"
    api_version = "batch/v1"
    template_path = ("spec", "jobTemplate", "spec", "template")
    runs_jobs = True

    def progress(self, body: Json) -> Progress:
        suspended = body["spec"].get("suspend", False)
        return Progress(
            self.stamp(body), observed=True, rolled_out=True, wanted=1, paused=suspended
        )

    def risk(self, body: Json) -> float:
        """When it is next due, so the soonest goes first. A schedule that is unclear is last."""
        spec, status = body["spec"], body.get("status") or {}
        last = status.get("lastScheduleTime") or body["metadata"].get("creationTimestamp")
        schedule = _MACROS.get(spec["schedule"], spec["schedule"]).replace("?", "*")
        try:
            since = datetime.fromisoformat(last).astimezone(ZoneInfo(spec.get("timeZone") or "UTC"))
            return next(CronSim(schedule, since)).timestamp()
        except (CronSimError, ZoneInfoNotFoundError, StopIteration, TypeError, ValueError):
            return math.inf


CRON_JOBS = _CronJobs()
