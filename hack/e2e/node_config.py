"""Settings under which a node works in the sandbox. It has no DNS and enforces no limits."""

import json
from pathlib import Path

from hack.e2e import images, machine, sandbox

CONTAINERD_SOCKET = Path("/run/containerd/containerd.sock")

KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "containerRuntimeEndpoint": f"unix://{CONTAINERD_SOCKET}",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "oomScoreAdj": 0,
    "protectKernelDefaults": True,
    "failSwapOn": False,
    "resolvConf": "",
    "volumePluginDir": "/var/lib/kubelet/volume-plugins",
    # The state of the host's disk and memory must not evict pods or images.
    "evictionHard": {"memory.available": "0%"},
    "imageGCHighThresholdPercent": 100,
    "localStorageCapacityIsolation": False,
}

KUBE_PROXY_FLAGS = (
    "--proxy-mode=iptables",
    f"--cluster-cidr={sandbox.POD_NETWORK}",
    "--conntrack-max-per-core=0",  # The size of that table is the host's setting.
    "--oom-score-adj=0",
)

_NETWORK = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "plugins": [
        {
            "type": "bridge",
            "bridge": sandbox.BRIDGE,
            "isGateway": True,
            "hairpinMode": True,
            "ipam": {
                "type": "host-local",
                "subnet": sandbox.POD_NETWORK,
                "gateway": sandbox.NODE_ADDRESS,
                "routes": [{"dst": "0.0.0.0/0"}],
            },
        }
    ],
}

# As "rootless", runc does without the cgroups that it cannot create.
_RUNC = '#!/bin/sh\nexec runc --rootless=true "$@"\n'


def write_containerd_files(directory: Path) -> Path:
    """Write containerd's configuration and what it refers to, and return the former's path."""
    networks, runc, config = directory / "cni", directory / "runc.sh", directory / "containerd.toml"
    networks.mkdir()
    (networks / "pods.conflist").write_text(json.dumps(_NETWORK))
    runc.write_text(_RUNC)
    runc.chmod(0o755)
    config.write_text(f"""
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]  # It would write to /opt.

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{images.BUSYBOX}"
restrict_oom_score_adj = true
disable_cgroup = true
disable_apparmor = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{machine.CNI_PLUGINS}"
conf_dir = "{networks}"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{ BinaryName = "{runc}" }}
""")
    return config
