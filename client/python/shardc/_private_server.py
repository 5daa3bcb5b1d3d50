"""The server that a process starts for itself: one, on loopback, for as long as it lives."""

import atexit
import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from shardc._diagnostics import Diagnostic
from shardc._errors import UnavailableError

_FLAGS = ("--listen", "127.0.0.1:0", "--no-request-log")
_START_SECONDS = 60
_POLL_SECONDS = 0.005
_LOG_BYTES = 4096

# Only this process can write to the server's standard input, so that ends when this process does,
# even by SIGKILL. A subshell waits for the end, and kills the process group. (A parent-death signal
# would come when the thread that started the server ends.)
_WATCHED = 'exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&- </dev/null'


class PrivateServer:
    def __init__(self, binary: str) -> None:
        self._binary = binary
        # A file, since a pipe that nobody reads would fill up and stall the server.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", binary, *_FLAGS],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            cwd="/",
            # Ctrl-C is meant for the call, not for the server.
            start_new_session=True,
        )
        try:
            self.address = self._await_address()
        except BaseException:
            self.stop()
            raise

    def is_running(self) -> bool:
        return self._process.poll() is None

    def failure(self, what: str) -> UnavailableError:
        status = self._process.returncode
        ending = "" if status is None else f", with status {status}"
        cause = f"the private server {self._binary} {what}{ending}"
        fix = "run it by hand to see why, or give the address of another server"
        return UnavailableError(Diagnostic("PRIVATE_SERVER_FAILED", cause, fix))

    def stop(self) -> None:
        self.let_go()
        self._process.kill()
        self._process.wait()

    def let_go(self) -> None:
        """Closes this process's end of the pipe. In a forked child, that leaves the server be."""
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._log.close()
        self._process.poll()

    def _await_address(self) -> str:
        end = time.monotonic() + _START_SECONDS
        while True:
            running = self.is_running()
            output = os.pread(self._log.fileno(), _LOG_BYTES, 0).decode(errors="replace")
            if found := re.search(r"listening on (\S+)\n", output):
                return found[1]
            if not running or time.monotonic() > end:
                raise self.failure(f"did not start ({output.strip() or 'it said nothing'})")
            time.sleep(_POLL_SECONDS)


_lock = threading.RLock()
_server: PrivateServer | None = None


def shared() -> PrivateServer:
    """Starts the server, or starts it again if it has stopped."""
    global _server
    with _lock:
        if _server is not None and not _server.is_running():
            _stop()
        if _server is None:
            _server = PrivateServer(_find_binary())
        return _server


def start_early() -> None:
    """Starts the server in the background. A failure is left for shared() to meet again."""

    def start() -> None:
        with contextlib.suppress(UnavailableError, OSError):
            shared()

    if _server is None:
        threading.Thread(target=start, name="shardc-start").start()


def is_running(server: PrivateServer) -> bool:
    with _lock:
        return server.is_running()


def _find_binary() -> str:
    bundled = Path(__file__).parent / "_bundle" / "bin" / "shardc-server"
    named = os.environ.get("SHARDC_SERVER_BINARY")
    found = shutil.which(named or (bundled if bundled.exists() else "shardc-server"))
    if found is not None:
        return os.path.abspath(found)
    cause = (
        f"SHARDC_SERVER_BINARY is {named!r}, which is not a program"
        if named
        else "no server was given, and there is no shardc-server on PATH to start"
    )
    fix = (
        "install the wheel that `./dev package` makes, put shardc-server on PATH, or set "
        "SHARDC_SERVER to the HOST:PORT of one that runs"
    )
    raise UnavailableError(Diagnostic("NO_SERVER_BINARY", cause, fix))


@atexit.register
def _stop() -> None:
    global _server
    with _lock:
        if _server is not None:
            _server.stop()
        _server = None


def _forget_in_child() -> None:
    """A child may outlive its parent, so it starts a server of its own."""
    global _server
    if _server is not None:
        _server.let_go()
    _server = None
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_forget_in_child
    )
