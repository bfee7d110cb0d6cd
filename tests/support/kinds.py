"""Deployments, StatefulSets, DaemonSets and CronJobs, as their users write them."""

from datetime import UTC, datetime, timedelta

from tests.support.objects import template

KINDS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob")


def manifest(name, *sources, kind="Deployment", labels=None, pod=None, **spec):
    """Its pods have the label `app: NAME`, and are `pod` or else `template(*sources)`."""
    own = {"app": name}
    pod = (pod or template(*sources)) | {"metadata": {"labels": own}}
    if kind == "CronJob":
        pod["spec"] = {"restartPolicy": "Never"} | pod["spec"]
        job = {"spec": {"backoffLimit": 0, "template": pod}}
        usual = {"schedule": due_in(days=2), "jobTemplate": job}
    else:
        usual = {"selector": {"matchLabels": own}, "template": pod}
    return {
        "apiVersion": "batch/v1" if kind == "CronJob" else "apps/v1",
        "kind": kind,
        "metadata": {"name": name} | ({"labels": labels} if labels else {}),
        "spec": usual | ({"serviceName": name} if kind == "StatefulSet" else {}) | spec,
    }


def due_in(days):
    """A schedule that does not fire during a test, whatever the date."""
    day = datetime.now(UTC) + timedelta(days=days)
    return f"0 0 {day.day} {day.month} *"


def job_from(cron_job):
    """What `kubectl create job --from=cronjob/NAME` sends."""
    metadata, given = cron_job["metadata"], cron_job["spec"]["jobTemplate"]
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "controller": True}
    marks = given.get("metadata", {})
    manual = {"cronjob.kubernetes.io/instantiate": "manual"}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "generateName": f"{metadata['name']}-",
            "labels": marks.get("labels", {}),
            "annotations": manual | marks.get("annotations", {}),
            "ownerReferences": [owner | {"name": metadata["name"], "uid": metadata["uid"]}],
        },
        "spec": given["spec"],
    }


def budget(name, min_available):
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name},
        "spec": {"minAvailable": min_available, "selector": {"matchLabels": {"app": name}}},
    }


def pod_template(workload):
    spec = workload["spec"]
    return (spec["jobTemplate"]["spec"] if "jobTemplate" in spec else spec)["template"]


def is_observed(workload):
    return workload["status"].get("observedGeneration") == workload["metadata"]["generation"]


def has_rolled_out(workload):
    """Every pod is of the present template, and available."""
    if workload["kind"] == "CronJob":
        return True
    status = workload["status"]
    if workload["kind"] == "DaemonSet":
        wanted, counts = status["desiredNumberScheduled"], ("updatedNumberScheduled", "numberReady")
    else:
        wanted, counts = (
            workload["spec"]["replicas"],
            ("replicas", "updatedReplicas", "readyReplicas"),
        )
    return is_observed(workload) and all(status.get(count, 0) == wanted for count in counts)
