"""The images, built with buildah and no image registry. Layers are cached in `.tools/e2e/`."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml

from hack.cluster import REPOSITORY, ClusterError, install
from hack.cluster.tools import TOOLS
from hack.e2e import sandbox

BUSYBOX = "localhost/busybox:e2e"
_CACHE = TOOLS / "e2e"
ARCHIVES = (_CACHE / "operator.tar", _CACHE / "busybox.tar")

_PYTHON = "3.13"
_BASE = f"localhost/python:{_PYTHON}-stand-in"
# Like the official slim image: Debian, and in /usr/local a Python with no bytecode.
_BASE_RECIPE = """
FROM scratch
ADD debian.tar /
COPY python/ /usr/local/
ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
"""
_BUSYBOX_RECIPE = """
FROM scratch
COPY busybox /bin/busybox
RUN ["/bin/busybox", "--install", "-s", "/bin"]
ENV PATH=/bin
USER 65535:65535
ENTRYPOINT ["sleep", "2147483647"]
"""


def build() -> None:
    _CACHE.mkdir(parents=True, exist_ok=True)
    known = _buildah("images", "--format", "{{.Name}}:{{.Tag}}").split()
    with tempfile.TemporaryDirectory(dir=_CACHE) as directory:
        scratch = Path(directory)
        if _BASE not in known:
            _build_base(scratch)
        if BUSYBOX not in known:
            shutil.copy("/bin/busybox", scratch)
            _build_recipe(BUSYBOX, _BUSYBOX_RECIPE, scratch)
        operator = _operator_image()
        print(f"Building {operator} from the Dockerfile", flush=True)
        options = ["--layers", f"--build-arg=BASE_IMAGE={_BASE}", *_pip_certificate(scratch)]
        # With a tag, the first stage's layers outlive the pruning of earlier builds.
        _build("localhost/foo-operator:build", REPOSITORY, "--target=build", *options)
        _build(operator, REPOSITORY, *options)
    _buildah("rmi", "--prune")
    for image, archive in zip((operator, BUSYBOX), ARCHIVES, strict=True):
        archive.unlink(missing_ok=True)
        _buildah("push", "--disable-compression", image, f"oci-archive:{archive}:{image}")


def _operator_image() -> str:
    """The name under which containerd looks for the image that `manifests/` asks for."""
    deployment = yaml.safe_load((REPOSITORY / "manifests/20-deployment.yaml").read_text())
    image: str = deployment["spec"]["template"]["spec"]["containers"][0]["image"]
    return image if "/" in image else f"docker.io/library/{image}"


def _build_base(scratch: Path) -> None:
    print("Building a stand-in for the Python base image, once", flush=True)
    python = install(f"python={_PYTHON}", "pip").parent
    unwanted = shutil.ignore_patterns("__pycache__", "conda-meta", "include", "man", "terminfo")
    shutil.copytree(python, scratch / "python", symlinks=True, ignore=unwanted)
    _run("mmdebstrap", "--variant=essential", "bookworm", scratch / "debian.tar")
    _build_recipe(_BASE, _BASE_RECIPE, scratch)


def _pip_certificate(scratch: Path) -> list[str]:
    """Lets pip in the build trust what pip on this machine trusts. It stays out of the image."""
    certificate = os.environ.get("PIP_CERT")
    if not certificate:
        return []
    (scratch / "pip.conf").write_text("[global]\ncert = /etc/pip.crt\n")
    return [
        f"--volume={scratch / 'pip.conf'}:/etc/pip.conf:ro",
        f"--volume={Path(certificate).resolve()}:/etc/pip.crt:ro",
    ]


def _build_recipe(image: str, recipe: str, context: Path) -> None:
    (context / "Dockerfile").write_text(recipe)
    _build(image, context)


def _build(image: str, context: Path, *options: str) -> None:
    # Left to itself, buildah would create /etc/cni.
    isolation = ["--isolation=chroot", "--pull-never", "--cni-config-dir=/var/lib/cni"]
    _buildah("build", *isolation, f"--tag={image}", *options, context)


def _buildah(*arguments: str | Path) -> str:
    storage = [f"--root={_CACHE / 'storage'}", "--runroot=/var/lib/run", "--storage-driver=overlay"]
    # Whatever its flags say, buildah keeps a cache in /var/lib.
    return _run("buildah", *storage, *arguments, set_up="mount -t tmpfs tmpfs /var/lib")


def _run(*command: str | Path, set_up: str = "") -> str:
    result = subprocess.run(
        sandbox.unshared([], set_up, command), capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise ClusterError(f"{command[0]} failed:\n{result.stdout[-4000:]}{result.stderr[-4000:]}")
    return result.stdout
