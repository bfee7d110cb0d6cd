"""What the demo and the playground share: showing real commands, and ending cleanly."""

import shlex
import signal
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hack.cluster import Cluster, ClusterError, ControlPlane, GuardingOperator, OperatorProcess
from hack.cluster.tools import kubernetes_version


def heading(text: str) -> None:
    print(f"\n{_styled(f'== {text}', '1;36')}", flush=True)


def say(text: str) -> None:
    print(f"\n{textwrap.fill(text, 96, initial_indent='# ', subsequent_indent='# ')}", flush=True)


def show(command: str, output: str) -> None:
    print(f"\n{_styled(f'$ {command}', '1')}\n{output.rstrip()}", flush=True)


def kubectl(cluster: Cluster, arguments: str, code: int = 0) -> None:
    result = cluster.kubectl(*shlex.split(arguments), check=False)
    show(f"kubectl {arguments}", result.stderr + result.stdout)
    if result.returncode != code:
        raise ClusterError(f"kubectl exited with code {result.returncode}, not {code}")


def _styled(text: str, style: str) -> str:
    return f"\033[{style}m{text}\033[0m" if sys.stdout.isatty() else text


@contextmanager
def running_operator(*, stream: bool = False) -> Iterator[OperatorProcess]:
    """A new local cluster with the operator installed and ready, and gone again afterwards."""
    heading(f"Start Kubernetes {kubernetes_version()} and install the operator")
    say(
        "etcd, kube-apiserver and kube-controller-manager are real, and run on loopback. The node "
        "is simulated: no container runs, and a pod crashes if it sees a value that contains "
        '"wrong" or "crash". Your own cluster and kubeconfig are not touched.'
    )
    with ControlPlane(install=False, controllers=False, audit=False) as cluster:
        kubectl(cluster, "apply -f crds/ -f manifests/")
        cluster.wait_for_crd()
        cluster.start_controllers()
        say("Here the operator runs as a local process, under the ServiceAccount just created.")
        with GuardingOperator(cluster, stream=stream) as operator:
            yield operator


def run(main: Callable[[], None]) -> None:
    """Run `main` so that a signal unwinds it, and a failure ends in a message."""
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in signals:  # A second Ctrl-C must not cut the clean-up short.
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in signals:
        signal.signal(number, interrupt)
    try:
        main()
    except KeyboardInterrupt:
        print("\nInterrupted. The local cluster is gone.", file=sys.stderr)
        sys.exit(130)
    except ClusterError as error:
        sys.exit(f"error: {error}")
