"""An earlier release, taken from the repository's history, to upgrade from.

It runs on today's dependencies.
"""

import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from hack.cluster import REPOSITORY, ControlPlane
from hack.cluster.control_plane import AUDIT_DIRECTORY_VARIABLE


class Release:
    def __init__(self, commit, folder):
        """Unpack it into an empty folder."""
        self._folder = folder
        archive = subprocess.run(
            ["git", "archive", commit, "crds", "manifests", "operator"],
            cwd=REPOSITORY,
            capture_output=True,
            check=False,
        )
        if archive.returncode != 0:
            pytest.fail(
                f"release {commit} is not in this checkout's history. In a shallow clone, run "
                f"`git fetch --unshallow`. git said: {archive.stderr.decode()}",
                pytrace=False,
            )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)

    @contextmanager
    def cluster(self):
        """A control plane with its CRD and manifests. `install()` applies today's over them."""
        with ExitStack() as stack:
            # A right that only the release uses must not count for `--check-rbac-usage`.
            with pytest.MonkeyPatch.context() as patch:
                patch.delenv(AUDIT_DIRECTORY_VARIABLE)
                cluster = stack.enter_context(ControlPlane(install=False, controllers=False))
            cluster.kubectl("apply", "-f", self._folder / "crds", "-f", self._folder / "manifests")
            cluster.wait_for_crd()
            cluster.start_controllers()
            yield cluster

    def start(self, operator):
        """Start an OperatorProcess on this release's code."""
        code = self._folder / "operator"
        operator.env |= {"PYTHONPATH": str(code), "PYTHONPYCACHEPREFIX": ""}
        operator.start()
        # Only a process that has imported the module from here leaves its bytecode here.
        compiled = list(code.glob("foo_operator/__pycache__/app.*.pyc"))
        assert compiled, f"the operator does not run the package in {code}"
        return operator
