"""Ways into a running local cluster, from any process that knows its directory."""

import json
import os
import shlex
import subprocess
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path

from hack.cluster.api import Api
from hack.cluster.audit import OPERATOR_ACCOUNT, OPERATOR_NAMESPACE, AuditLog
from hack.cluster.errors import ClusterError
from hack.cluster.tools import REPOSITORY, kubernetes_program


class Cluster:
    def __init__(self, directory: Path) -> None:
        details = json.loads((directory / "cluster.json").read_text())
        self.directory = directory
        self.server: str = details["server"]
        self.admin_token: str = details["token"]
        self.kubeconfig = directory / "admin.kubeconfig"
        self.authority = directory / "ca.crt"
        # Valid for 127.0.0.1 and localhost, so a proxy or another test server can use them too.
        self.serving_certificate = directory / "serving.crt"
        self.serving_key = directory / "serving.key"
        self.api = Api(self.server, self.admin_token, self.authority)
        self.audit = AuditLog(Path(details["auditLog"]))

    def token(
        self,
        namespace: str = OPERATOR_NAMESPACE,
        account: str = OPERATOR_ACCOUNT,
        seconds: int = 30 * 24 * 3600,
    ) -> str:
        """A new token of an existing ServiceAccount, by default the operator's."""
        path = self.api.path("serviceaccounts", account, namespace) + "/token"
        reply = self.api.request("POST", path, {"spec": {"expirationSeconds": seconds}})
        return str(reply["status"]["token"])

    def write_kubeconfig(
        self,
        token: str,
        *,
        server: str | None = None,
        namespace: str | None = None,
        path: Path | None = None,
    ) -> Path:
        """A kubeconfig for `token`. With `server` it leads somewhere else, such as to a proxy."""
        path = path or self.directory / f"{uuid.uuid4().hex}.kubeconfig"
        cluster = {"server": server or self.server, "certificate-authority": str(self.authority)}
        context = {"cluster": "local", "user": "local"}
        if namespace:
            context["namespace"] = namespace
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": context}],
            "current-context": "local",
        }
        path.write_text(json.dumps(config, indent=2))
        return path

    def kubeconfig_for(self, namespace: str, account: str, *, server: str | None = None) -> Path:
        """A kubeconfig that acts as an existing ServiceAccount."""
        token = self.token(namespace, account)
        return self.write_kubeconfig(token, server=server, namespace=namespace)

    def environment(self, kubeconfig: Path | None = None) -> dict[str, str]:
        """For a child that must find this cluster, kubectl and the plugin, and no other cluster."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            # Without bytecode, each start of the operator would compile all that it imports.
            if not name.startswith(("KUBE", "FOO_OPERATOR_", "PYTHONDONTWRITEBYTECODE"))
            and not name.upper().endswith("_PROXY")
        }
        programs = [kubernetes_program("kubectl").parent, Path(sys.executable).parent]
        return inherited | {
            "HOME": str(self.directory),
            "KUBECONFIG": str(kubeconfig or self.kubeconfig),
            "PATH": os.pathsep.join([*map(str, programs), os.environ.get("PATH", os.defpath)]),
        }

    def kubectl(
        self,
        *arguments: str | Path,
        stdin: str = "",
        check: bool = True,
        kubeconfig: Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float = 120,
    ) -> subprocess.CompletedProcess[str]:
        """Run the real kubectl from the repository's root, by default as the administrator."""
        words = [str(argument) for argument in arguments]
        result = subprocess.run(
            [kubernetes_program("kubectl"), *words],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=REPOSITORY,
            env=self.environment(kubeconfig) | dict(env or {}),
            timeout=timeout,
            check=False,
        )
        if check and result.returncode != 0:
            raise ClusterError(
                f"kubectl {shlex.join(words)} exited with code {result.returncode}:\n"
                f"{result.stdout}{result.stderr}"
            )
        return result
