"""Runs shardc-server on loopback, and calls it with grpcurl."""

import contextlib
import dataclasses
import json
import os
import re
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

SERVICE = "shardc.v1.ShardingCompiler"
ANY_PORT = "127.0.0.1:0"
WITH_METRICS = ("--metrics-listen", ANY_PORT)

# Far above what any call takes; it turns a hang into a failure.
TIMEOUT_SECONDS = 120


@dataclasses.dataclass(frozen=True)
class Server:
    process: subprocess.Popen[str]
    address: str
    health_address: str = ""
    metrics_address: str = ""

    def grpcurl(
        self, *words: str, request: object = None, flags: tuple[str, ...] = ()
    ) -> subprocess.CompletedProcess[str]:
        """The exit code is 64 plus the status code if the call fails."""
        data = () if request is None else ("-d", "@")
        return subprocess.run(
            ["grpcurl", "-plaintext", *flags, *data, self.address, *words],
            input=json.dumps(request),
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def call(self, method: str, request: object, flags: tuple[str, ...] = ()) -> dict[str, Any]:
        """The reply to a call that must succeed. A bare method name is one of SERVICE's."""
        name = method if "/" in method else f"{SERVICE}/{method}"
        done = self.grpcurl(name, request=request, flags=flags)
        if done.returncode:
            raise RuntimeError(f"{name} failed: {done.stderr}")
        return json.loads(done.stdout)

    def metrics(self) -> dict[str, float]:
        """By name and labels, as they are written. It needs --metrics-listen."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics_address}/metrics", timeout=TIMEOUT_SECONDS) as page:
            lines = page.read().decode().splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def await_metric(self, name: str, value: float) -> None:
        wait_until(lambda: self.metrics().get(name) == value)

    def fork_server(self) -> int:
        """The pid of the process that starts the workers."""
        (pid,) = _children(self.process.pid)
        return pid

    def workers(self) -> list[int]:
        """The pids of those that have started."""
        return _children(self.fork_server())

    def memory_mib(self) -> float:
        """Resident now, with what its workers do not share with it."""
        theirs = sum(memory_bytes_of(pid, "RssAnon") for pid in self.workers())
        return (memory_bytes_of(self.process.pid, "VmRSS") + theirs) / 2**20

    def own_peak_mib(self) -> float:
        """Without its workers."""
        return memory_bytes_of(self.process.pid, "VmHWM") / 2**20

    def largest_worker_bytes(self) -> int:
        """The peak of those that run now."""
        return max((memory_bytes_of(pid, "VmHWM") for pid in self.workers()), default=0)

    def cpu_seconds(self) -> float:
        """So far, with that of its workers. Of those that have ended, to 10 ms."""
        fields = Path(f"/proc/{self.fork_server()}/stat").read_text().rpartition(")")[2].split()
        ended = sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")
        return ended + sum(map(cpu_seconds_of, [self.process.pid, *self.workers()]))

    def stop(self) -> int:
        """Drains it, and gives its exit code."""
        self.process.terminate()
        return self.process.wait(TIMEOUT_SECONDS)


def _children(pid: int) -> list[int]:
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def memory_bytes_of(pid: int, kind: str) -> int:
    """0 if the process has ended."""
    try:
        found = re.search(rf"{kind}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0
    return int(found[1]) * 1024 if found else 0


def cpu_seconds_of(pid: int) -> float:
    """0 if the process is gone."""
    try:
        # Linux's name for the CPU clock of another process, as clock_getcpuclockid() makes it.
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        return 0


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("what was awaited did not happen")
        time.sleep(0.01)


@contextlib.contextmanager
def reserved_address() -> Iterator[str]:
    """A loopback port that refuses connections until a server is told to listen on it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


@contextlib.contextmanager
def serving(
    binary: Path, *flags: object, stderr: IO[str] | int | None = None, under: tuple[str, ...] = ()
) -> Iterator[Server]:
    """A server on a free port, which is killed at the end if it still runs.

    `under` is a command that executes it, such as prlimit. Requests are logged only to a `stderr`
    that is given.
    """
    quiet = ["--no-request-log"] if stderr is None else []
    command = [*under, str(binary), "--listen", ANY_PORT, *quiet, *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as process:
        try:
            assert process.stdout is not None
            address = process.stdout.readline().split()[-1]
            others = [
                process.stdout.readline().split()[-1] if flag in flags else ""
                for flag in ("--health-listen", "--metrics-listen")
            ]
            yield Server(process, address, *others)
        finally:
            process.kill()
