"""Finds the API server and keeps the credentials for it fresh.

The `kubernetes` package reads the kubeconfig or the pod's ServiceAccount, and runs exec plugins.
Tokens and client certificates rotate under a running process, so it is asked again every minute,
and after a 401. If that fails, the old credentials stay in use. The server and its CA are fixed by
the first reading.
"""

import asyncio
import os
import ssl
import time
from pathlib import Path
from typing import Any, Self

import yaml
from kubernetes.aio.client import Configuration
from kubernetes.aio.config import ConfigException, load_incluster_config, load_kube_config

from foo_operator.kube.errors import CredentialsError, KubeError

POD_NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
RELOAD_SECONDS = 60


class Credentials:
    """From `kubeconfig`, else KUBECONFIG, else the pod's ServiceAccount, else ~/.kube/config."""

    server: str
    namespace: str | None
    """The context's namespace, or the pod's."""
    ssl_context: ssl.SSLContext

    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        self._kubeconfig = _find_kubeconfig(kubeconfig)
        self._context = context
        self._configuration: Any = None
        self._reload_at = 0.0
        self._reloading = asyncio.Lock()

    @classmethod
    async def load(cls, kubeconfig: str | None = None, context: str | None = None) -> Self:
        credentials = cls(kubeconfig, context)
        await credentials._reload()
        return credentials

    @property
    def proxy(self) -> str | None:
        return self._configuration.proxy or None

    @property
    def tls_server_name(self) -> str | None:
        return self._configuration.tls_server_name or None

    def anonymous_ssl_context(self) -> ssl.SSLContext:
        """Trusts the same server, but presents no client certificate."""
        return _trusting(self._configuration)

    async def authorization(self) -> str | None:
        """The value of the Authorization header."""
        if time.monotonic() >= self._reload_at:
            async with self._reloading:
                if time.monotonic() >= self._reload_at:
                    try:
                        await self._reload()
                    except KubeError:  # A file caught in mid-rotation: the old token may do.
                        self._reload_at = time.monotonic() + 1
        token = self._configuration.api_key.get("BearerToken")
        return token.strip() if token else None

    def expire(self) -> None:
        """The server refused the token, so read it anew before the next request."""
        self._reload_at = 0

    async def _reload(self) -> None:
        configuration = Configuration()
        origin = f"kubeconfig {self._kubeconfig}" if self._kubeconfig else "in-cluster credentials"
        try:
            if self._kubeconfig:
                loader = await load_kube_config(
                    self._kubeconfig, self._context, configuration, persist_config=False
                )
                self.namespace = loader.current_context["context"].get("namespace")
            else:
                load_incluster_config(configuration, try_refresh_token=False)
                self.namespace = pod_namespace()
            if self._configuration is None:
                self.server = configuration.host
                self.ssl_context = _trusting(configuration)
            elif configuration.host != self.server:
                # `kubectl config use-context` must not send another cluster's token to this one.
                configuration = self._configuration
            if configuration is not self._configuration and configuration.cert_file:
                self.ssl_context.load_cert_chain(configuration.cert_file, configuration.key_file)
        except yaml.YAMLError:  # Its text quotes the file, which holds keys.
            raise CredentialsError(f"cannot use {origin}: it is not valid YAML") from None
        except (TypeError, AttributeError, KeyError):
            raise CredentialsError(f"cannot use {origin}: it is empty or malformed") from None
        except (ConfigException, OSError, ValueError) as error:
            raise CredentialsError(f"cannot use {origin}: {error}") from None
        if self._kubeconfig:
            self._context = loader.current_context["name"]
        self._configuration = configuration
        self._reload_at = time.monotonic() + RELOAD_SECONDS


def pod_namespace() -> str | None:
    return POD_NAMESPACE_FILE.read_text().strip() if POD_NAMESPACE_FILE.exists() else None


def _trusting(configuration: Any) -> ssl.SSLContext:
    """Checks the server as the configuration says. It holds no client certificate yet."""
    context = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
    # Many clusters' CAs lack extensions that Python 3.13 demands and kubectl does not.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not configuration.verify_ssl:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _find_kubeconfig(given: str | None) -> str | None:
    """None stands for in-cluster credentials."""
    if paths := given or os.environ.get("KUBECONFIG"):
        if not any(Path(path).expanduser().is_file() for path in paths.split(os.pathsep)):
            raise CredentialsError(f"kubeconfig {paths} does not exist")
        return paths
    if os.environ.get("KUBERNETES_SERVICE_HOST"):
        return None
    default = Path("~/.kube/config").expanduser()
    if not default.is_file():
        raise CredentialsError(
            f"no kubeconfig: not running in a cluster, and {default} does not exist. "
            "Pass --kubeconfig or set KUBECONFIG"
        )
    return str(default)
