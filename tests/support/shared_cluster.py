"""One control plane for all of a run's workers.

It belongs to pytest's main process, since any worker may end before the others. That process
starts it when a worker first asks, so a run of unit tests never pays for one.
"""

import socket
import socketserver
import threading
from contextlib import ExitStack
from pathlib import Path

from hack.cluster import Cluster, ClusterError, ControlPlane

_SOCKET = "cluster.sock"


class SharedClusterServer(socketserver.UnixStreamServer):
    """Answers every connection with the cluster's directory, or with why there is none."""

    def __init__(self, run_directory):
        super().__init__(str(run_directory / _SOCKET), socketserver.BaseRequestHandler)
        self._run_directory = run_directory
        self._cleanup = ExitStack()
        self._answer = None
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def finish_request(self, request, client_address):
        if self._answer is None:
            try:
                cluster = self._cleanup.enter_context(ControlPlane(parent=self._run_directory))
                self._answer = f"ok {cluster.directory}"
            except ClusterError as error:
                self._answer = f"failed {error}"
        request.sendall(self._answer.encode())

    def close(self):
        self.shutdown()
        self.server_close()
        self._cleanup.close()


def connect(run_directory):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(run_directory / _SOCKET))
        with connection.makefile(encoding="utf-8") as answer:
            outcome, _, detail = answer.read().partition(" ")
    if outcome != "ok":
        raise ClusterError(f"the shared control plane did not start: {detail}")
    return Cluster(Path(detail))
