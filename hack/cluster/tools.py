"""Kubernetes programs from conda-forge, installed on first use into `.tools/`.

`K8S_VERSION` picks the Kubernetes release.
"""

import asyncio
import fcntl
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hack.cluster.errors import ClusterError

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = REPOSITORY / ".tools"
DEFAULT_KUBERNETES_VERSION = "1.34.3"
HELM_VERSIONS = {3: "3.19.0", 4: "4.2.0"}


def kubernetes_version() -> str:
    version = os.environ.get("K8S_VERSION") or DEFAULT_KUBERNETES_VERSION
    if not re.fullmatch(r"\d+\.\d+\.\d+", version):
        raise ClusterError(
            f"K8S_VERSION must look like {DEFAULT_KUBERNETES_VERSION}, but is {version!r}"
        )
    return version


def kubernetes_program(name: str) -> Path:
    """The path of etcd, kubectl, kube-apiserver or another of Kubernetes' own programs."""
    if name == "etcd":
        return install("etcd") / name
    version = kubernetes_version()
    return install(f"kubernetes-server=={version}", f"kubernetes-client=={version}") / name


def helm_program(major: int) -> Path:
    return install(f"kubernetes-helm=={HELM_VERSIONS[major]}") / "helm"


def install(*packages: str) -> Path:
    """Make sure that conda-forge `packages` are there, and return their `bin` directory.

    For example `install("kustomize") / "kustomize"`. Only the first call uses the network.
    """
    prefix = TOOLS / re.sub(r"[^\w.]+", "-", " ".join(packages))
    complete = prefix / ".complete"
    if not complete.exists():
        TOOLS.mkdir(exist_ok=True)
        with (TOOLS / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                print(f"Installing {', '.join(packages)} into .tools/", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                # In a thread, because the caller may be running an event loop of its own.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(asyncio.run, _download(packages, prefix)).result()
                complete.touch()
    return prefix / "bin"


async def _download(packages: tuple[str, ...], prefix: Path) -> None:
    import rattler  # Slow to import, and needed once per checkout.

    cache = TOOLS / ".cache"
    try:
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(cache_dir=cache / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)
    except Exception as error:  # rattler's errors have no narrower common base.
        raise ClusterError(
            f"cannot install {', '.join(packages)} from conda-forge: {error}"
        ) from error
