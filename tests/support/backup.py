"""Backing up a namespace and restoring it as Velero does: no status, UIDs or owners, kind by kind.

    backup = Backup(ns)
    lose_everything(ns)
    backup.restore(*BEFORE_WORKLOADS)
    ...  # Minutes can lie between two kinds.
    backup.restore()   # The rest.

The namespace itself stays, with its labels. So do the operator's settings and the node's steering,
which in a real cluster are elsewhere. Jobs and their pods are lost, and not restored.
"""

import json
import re

from hack.cluster.node.pod import STEERING_NAME
from tests.support.namespace import SETTINGS_NAME
from tests.support.waiting import eventually

SOURCES = ("secrets", "configmaps")  # Snapshots are among them.
BEFORE_WORKLOADS = (
    *SOURCES,
    "pods",
    "replicasets",
    "services",
    "configguards",
    "controllerrevisions",
)
WORKLOADS = ("cronjobs", "daemonsets", "deployments", "foos", "statefulsets")
ORDER = (*BEFORE_WORKLOADS, *WORKLOADS, "ingresses")

_STAYING = {
    ("Secret", SETTINGS_NAME),
    ("ConfigMap", STEERING_NAME),
    ("ConfigMap", "kube-root-ca.crt"),
}


class Backup:
    """`objects` has, by the plural of their kind, those that have yet to be restored."""

    def __init__(self, ns):
        self._ns = ns
        self.objects = {
            kind: [as_restored(body) for body in _contents(ns, kind) if _is_backed_up(body)]
            for kind in ORDER
        }

    def restore(self, *kinds, without=()):
        """Create the objects of these kinds, by default of all that are left, in Velero's order.

        As with Velero, an object that exists already is left as it is.
        """
        api, namespace = self._ns.api, self._ns.name
        for kind in kinds or [kind for kind in self.objects if kind not in without]:
            for body in self.objects.pop(kind):
                if not self._ns.find(kind, body["metadata"]["name"]):
                    # As Go writes it: controllers compare a ControllerRevision's data by its bytes.
                    compact = json.dumps(body, separators=(",", ":"), ensure_ascii=False)
                    escaped = re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", compact)
                    api.request("POST", api.path(kind, None, namespace), escaped.encode())


def as_restored(found):
    """An object without what its cluster had given it."""
    kept = ("name", "labels", "annotations")
    metadata = {field: found["metadata"][field] for field in kept if field in found["metadata"]}
    body = {field: value for field, value in found.items() if field != "status"}
    assigned = {"Service": ("clusterIP", "clusterIPs"), "Pod": ("nodeName", "priority")}
    if fields := assigned.get(found["kind"]):
        spec = body["spec"].items()
        body["spec"] = {k: v for k, v in spec if k not in fields or v in ("None", ["None"])}
    return body | {"metadata": metadata}


def lose_everything(ns):
    """Delete the workloads and then all else, and wait until it is gone."""
    __tracebackhide__ = True
    kinds = ("foos", "cronjobs", "jobs", *reversed(ORDER))

    def delete_what_is_left():
        left = []
        for kind in dict.fromkeys(kinds):
            for body in _contents(ns, kind):
                left.append(f"{kind}/{body['metadata']['name']}")
                ns.delete(kind, body["metadata"]["name"], propagationPolicy="Background")
        return left

    eventually(delete_what_is_left, f"what is left in {ns.name}", equals=[])


def _contents(ns, kind):
    return [b for b in ns.list(kind) if (b["kind"], b["metadata"]["name"]) not in _STAYING]


def _is_backed_up(body):
    is_job_pod = body["kind"] == "Pod" and body["spec"]["restartPolicy"] != "Always"
    has_ended = body.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return not (is_job_pod or has_ended or "deletionTimestamp" in body["metadata"])
