"""The operator's image under a real kubelet, containerd and kube-proxy, with no Docker."""
