"""What the end-to-end tests need of the machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from hack.cluster import REPOSITORY, ClusterError
from hack.e2e import sandbox

CNI_PLUGINS = Path("/usr/lib/cni")

# A Debian package, and a program or file that shows it or an equivalent is there.
_PACKAGES = {
    "buildah": "buildah",
    "busybox-static": "/usr/share/doc/busybox-static",
    "containerd": "containerd",
    "containernetworking-plugins": str(CNI_PLUGINS / "bridge"),
    "debian-archive-keyring": "/usr/share/keyrings/debian-archive-keyring.gpg",
    "iproute2": "ip",
    "iptables": "iptables",
    "mmdebstrap": "mmdebstrap",
    "runc": "runc",
}


class UnfitError(ClusterError):
    """The machine lacks something. That is no fault of the operator's."""


def check_rights() -> None:
    if sys.platform != "linux":
        raise UnfitError("a kubelet needs Linux")
    if os.geteuid() != 0:
        raise UnfitError("a kubelet needs root. Run `sudo make e2e`")
    for directory in sandbox.PRIVATE_DIRECTORIES:
        if REPOSITORY.is_relative_to(directory):
            raise UnfitError(f"the sandbox hides {directory}, where this checkout lies")
    try:
        command = sandbox.unshared(sandbox.NAMESPACES, "true", [])
        trial = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        raise UnfitError(f"{error.filename}, of util-linux, is missing") from error
    if trial.returncode != 0:
        raise UnfitError(f"it may not create namespaces ({trial.stderr.strip()})")


def check_packages() -> None:
    if missing := _missing_packages():
        raise UnfitError(
            f"it lacks {', '.join(missing)}. `make e2e ARGS=--prepare` installs them with apt-get"
        )


def install_packages() -> None:
    missing = _missing_packages()
    if not missing:
        return
    if not shutil.which("apt-get"):
        raise UnfitError(f"it lacks Debian's {', '.join(missing)}, and has no apt-get")
    env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    # One unreachable source fails the update, though the others may be enough.
    subprocess.run(["apt-get", "-qq", "update"], env=env, check=False)
    install = ["apt-get", "-qq", "install", "--no-install-recommends", "--no-remove", *missing]
    if subprocess.run(install, env=env, check=False).returncode != 0:
        raise ClusterError(f"apt-get could not install {', '.join(missing)}")


def _missing_packages() -> list[str]:
    return [
        package
        for package, sign in _PACKAGES.items()
        if not (Path(sign).exists() if sign.startswith("/") else shutil.which(sign))
    ]
