"""Which of the rights that `manifests/` grants the operator did a test run never use?"""

from itertools import product

import yaml

from hack.cluster import REPOSITORY, AuditLog
from hack.cluster.audit import OPERATOR_ACCOUNT, OPERATOR_NAMESPACE

FOO_GROUP = "samplecontroller.k8s.io"
_OWNED = {"deployments", "services", "ingresses", "secrets", "configmaps"}


def unused_rights(audit_directory):
    logs = [AuditLog(path) for path in audit_directory.glob("*.audit")]
    used = used_rights(request for log in logs for request in log.requests())
    documents = [
        document
        for path in (REPOSITORY / "manifests").glob("*.yaml")
        for document in yaml.safe_load_all(path.read_text())
        if document
    ]
    granted = granted_rights(documents)
    assert granted, "manifests/ binds no role to the operator's ServiceAccount"
    return sorted(granted - used)


def granted_rights(documents):
    """(group, resource, verb) for each rule of each role that is bound to the operator."""
    operator = {"kind": "ServiceAccount", "name": OPERATOR_ACCOUNT, "namespace": OPERATOR_NAMESPACE}
    bound = {
        (binding["roleRef"]["kind"], binding["roleRef"]["name"])
        for binding in documents
        if any(operator.items() <= subject.items() for subject in binding.get("subjects", []))
    }
    return {
        right
        for role in documents
        if (role["kind"], role["metadata"]["name"]) in bound
        for rule in role["rules"]
        for right in product(rule["apiGroups"], rule["resources"], rule["verbs"])
    }


def used_rights(requests):
    used = set()
    for request in requests:
        if request.code in (401, 403):
            continue
        used.add((request.group, request.resource, request.verb))
        if request.code == 201:
            # An apply that creates is logged as a patch, and needs both rights.
            used.add((request.group, request.resource, "create"))
            if request.resource in _OWNED:
                # No request names this one. Admission demands it for `blockOwnerDeletion`.
                used.add((FOO_GROUP, "foos/finalizers", "update"))
    return used
