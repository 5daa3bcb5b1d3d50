"""Runs shardc-server on loopback, and calls it with grpcurl."""

import contextlib
import dataclasses
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SERVICE = "shardc.v1.ShardingCompiler"

# Far above what any call takes; it turns a hang into a failure.
_TIMEOUT_SECONDS = 120


@dataclasses.dataclass(frozen=True)
class Server:
    process: subprocess.Popen[str]
    address: str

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
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )

    def call(self, method: str, request: object, flags: tuple[str, ...] = ()) -> dict[str, Any]:
        """The reply to a call that must succeed. A bare method name is one of SERVICE's."""
        name = method if "/" in method else f"{SERVICE}/{method}"
        done = self.grpcurl(name, request=request, flags=flags)
        if done.returncode:
            raise RuntimeError(f"{name} failed: {done.stderr}")
        return json.loads(done.stdout)


@contextlib.contextmanager
def serving(binary: Path, *flags: str) -> Iterator[Server]:
    """A server on a free port, which is killed at the end if it still runs."""
    command = [str(binary), "--listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield Server(process, process.stdout.readline().split()[-1])
        finally:
            process.kill()
