"""Child processes that die with their parent, and loopback ports for them."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hack.cluster.errors import ClusterError

# Sets PR_SET_PDEATHSIG, then becomes the real program. A `preexec_fn` is unsafe beside threads.
_LAUNCHER = """
import ctypes, os, sys
ctypes.CDLL(None).prctl(1, 9)
if os.getppid() == int(sys.argv[1]):
    os.execvp(sys.argv[2], sys.argv[2:])
"""
# Linux sends that signal when the *thread* that forked ends, so one lasting thread does all forks.
_forking_thread = ThreadPoolExecutor(1, thread_name_prefix="fork")


class Port:
    """A loopback port that stays reserved until `release`, also while its server is down.

    The socket is bound but never listens. The kernel then hands the port to no one who asks for
    a free one, yet lets a server that sets SO_REUSEADDR (Go and asyncio do) listen on it.
    """

    def __init__(self) -> None:
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.number: int = self._socket.getsockname()[1]
        self.address = f"127.0.0.1:{self.number}"

    def release(self) -> None:
        self._socket.close()


class Process:
    """A program that can be started again and again, and appends its output to one log file."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        log_path: Path,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self.command = [str(word) for word in command]
        self.log_path = log_path
        self.env = dict(os.environ if env is None else env)
        self._child: subprocess.Popen[bytes] | None = None

    def spawn(self) -> None:
        if self.running:
            raise ClusterError(f"{self.name} is already running")
        with self.log_path.open("ab") as log:
            self._child = _forking_thread.submit(
                lambda: subprocess.Popen(
                    [sys.executable, "-ISc", _LAUNCHER, str(os.getpid()), *self.command],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=self.env,
                    start_new_session=True,  # Ctrl-C is for the parent, which stops us in order.
                )
            ).result()

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def pid(self) -> int:
        return self._started().pid

    def log(self) -> str:
        """Everything written so far, over all starts."""
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def send_signal(self, number: signal.Signals) -> None:
        self._started().send_signal(number)

    def wait(self, timeout: float = 30) -> int:
        """Wait for the end and return the exit code."""
        try:
            return self._started().wait(timeout)
        except subprocess.TimeoutExpired:
            raise self._failure(f"is still running after {timeout:g} s") from None

    def stop(self, timeout: float = 30) -> int:
        """Send SIGTERM and return the exit code."""
        self.send_signal(signal.SIGTERM)
        return self.wait(timeout)

    def kill(self) -> None:
        """Send SIGKILL, if it runs at all."""
        if self._child is not None:
            self._child.kill()
            self._child.wait()

    def wait_until(self, ready: Callable[[], object], timeout: float = 120) -> None:
        """Poll `ready`. If the process ends or time runs out first, raise with the log's end."""
        deadline = time.monotonic() + timeout
        while not ready():
            if not self.running:
                raise self._failure(f"exited with code {self._started().returncode}")
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready after {timeout:g} s")
            time.sleep(0.1)

    def _started(self) -> subprocess.Popen[bytes]:
        if self._child is None:
            raise ClusterError(f"{self.name} was never started")
        return self._child

    def _failure(self, what: str) -> ClusterError:
        tail = "\n".join(self.log().splitlines()[-30:])
        return ClusterError(f"{self.name} {what}. The end of its log:\n{tail}")
