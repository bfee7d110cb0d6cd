"""A real Kubernetes control plane on loopback, with no root, Docker or conda.

    with ControlPlane() as cluster, OperatorProcess(cluster) as operator:
        cluster.kubectl("apply", "-f", "examples/minimal.yaml")
        print(cluster.api.list("foos"), operator.log())

`GuardingOperator` is an `OperatorProcess` whose webhooks the API server calls.

No container runs: `hack.cluster.node` says how pods behave. `hack.cluster.tools` installs further
programs. Nothing here reads or writes the user's own kubeconfig.
"""

from hack.cluster.access import Cluster
from hack.cluster.api import Api, Object
from hack.cluster.audit import AuditLog, Request
from hack.cluster.control_plane import ControlPlane
from hack.cluster.errors import ApiError, ClusterError, UnreachableError
from hack.cluster.guarding_operator import GuardingOperator
from hack.cluster.operator_process import OperatorProcess
from hack.cluster.process import Port, Process
from hack.cluster.tools import REPOSITORY, install, kubernetes_program

__all__ = [
    "REPOSITORY",
    "Api",
    "ApiError",
    "AuditLog",
    "Cluster",
    "ClusterError",
    "ControlPlane",
    "GuardingOperator",
    "Object",
    "OperatorProcess",
    "Port",
    "Process",
    "Request",
    "UnreachableError",
    "install",
    "kubernetes_program",
]
