"""The Node objects, without which a DaemonSet has no pods."""

from hack.cluster.api import Api

NODE_NAMES = ("simulated-1", "simulated-2")


def register_nodes(api: Api) -> None:
    for name in NODE_NAMES:
        api.apply({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}})
        # Admission taints a new node as not ready, and no controller here would lift that.
        api.patch("nodes", name, {"spec": {"taints": None}})
