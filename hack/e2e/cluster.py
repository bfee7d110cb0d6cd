"""The local control plane, with a real node in place of the simulated one."""

import json
import subprocess
from pathlib import Path

from hack.cluster import ClusterError, ControlPlane, Object, Process, kubernetes_program
from hack.cluster.certificates import write_certificates
from hack.cluster.control_plane import CONTROLLERS
from hack.e2e import images, node_config, sandbox

_API_SERVICE_ADDRESS = "10.96.0.1"
_NODE_CONTROLLERS = ("endpointslice-controller", "node-lifecycle-controller")


class RealCluster(ControlPlane):
    """A context manager: one Ready node that has the images, and nothing installed."""

    routes_services = True

    def __init__(self) -> None:
        sandbox.require_inside()
        self.processes: list[Process] = []
        super().__init__(
            install=False,
            controllers=False,
            apiserver_flags=[
                "--bind-address=0.0.0.0",  # Of the sandbox: loopback and the pods' bridge.
                f"--advertise-address={sandbox.NODE_ADDRESS}",
                "--endpoint-reconciler-type=lease",
                "--kubelet-preferred-address-types=InternalIP",
            ],
        )

    def _write_files(self, directory: Path, server: str) -> None:
        super()._write_files(directory, server)
        write_certificates(directory, ["127.0.0.1", _API_SERVICE_ADDRESS])

    def _start(self) -> None:
        super()._start()
        as_only_instance = ("--leader-elect=false", "--secure-port=0")
        self._spawn(
            "kube-controller-manager",
            f"--controllers={','.join(CONTROLLERS + _NODE_CONTROLLERS)}",
            f"--root-ca-file={self.authority}",
            *as_only_instance,
        )
        self._spawn("kube-scheduler", *as_only_instance)
        self._start_containerd()
        config = self.directory / "kubelet.json"
        config.write_text(json.dumps(node_config.KUBELET))
        kubelet = self._spawn("kubelet", f"--config={config}", f"--node-ip={sandbox.NODE_ADDRESS}")
        proxy = self._spawn("kube-proxy", *node_config.KUBE_PROXY_FLAGS)
        kubelet.wait_until(lambda: _takes_pods(self.api.find("nodes", sandbox.NODE_NAME)))
        proxy.wait_until(lambda: _API_SERVICE_ADDRESS in _output("iptables-save", "-t", "nat"))

    def _start_containerd(self) -> None:
        config = node_config.write_containerd_files(self.directory)
        containerd = self._process("containerd", "containerd", f"--config={config}")
        containerd.spawn()
        containerd.wait_until(node_config.CONTAINERD_SOCKET.exists)
        ctr = ("ctr", f"--address={node_config.CONTAINERD_SOCKET}", "--namespace=k8s.io")
        for archive in images.ARCHIVES:
            _output(*ctr, "images", "import", str(archive))

    def _spawn(self, program: str, *flags: str) -> Process:
        path = kubernetes_program(program)
        process = self._process(program, path, f"--kubeconfig={self.kubeconfig}", *flags)
        process.spawn()
        return process

    def _process(self, name: str, *command: str | Path) -> Process:
        self.processes.append(super()._process(name, *command))
        return self.processes[-1]


def _takes_pods(node: Object | None) -> bool:
    if node is None or node["spec"].get("taints"):
        return False
    return any(c["type"] == "Ready" and c["status"] == "True" for c in node["status"]["conditions"])


def _output(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise ClusterError(f"{command[0]} failed: {result.stderr}")
    return result.stdout
