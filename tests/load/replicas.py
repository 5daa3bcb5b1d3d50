"""Three replicas under load from the command: one is killed, and the others restart in turn."""

import contextlib
import os
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.tools.programs import ROOT, named
from tests.tools.server import WITH_METRICS, Server, reserved_address, serving, wait_until
from tests.tools.shardc import Shardc

_CLIENTS = 3


def _listens(address: str) -> bool:
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", int(address.removeprefix("127.0.0.1:")))) == 0


@contextlib.contextmanager
def nginx(replicas: Sequence[str]) -> Iterator[str]:
    """The address of examples/nginx.conf in front of three replicas."""
    with tempfile.TemporaryDirectory() as folder, reserved_address() as address:
        text = (ROOT / "examples" / "nginx.conf").read_text().replace("127.0.0.1:5005", "@")
        for index, each in enumerate([address, *replicas]):
            text = text.replace(f"@{index}", each)
        path = Path(folder) / "nginx.conf"
        path.write_text(text)
        command = ["nginx", "-p", folder, "-e", "stderr", "-c", str(path)]
        if os.geteuid() == 0:  # It would then look for a group `nobody`, which Debian lacks.
            command += ["-g", "user root;"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                wait_until(lambda: process.poll() is not None or _listens(address))
                assert process.poll() is None, "nginx did not start"
                yield address
            finally:
                process.terminate()


@contextlib.contextmanager
def _load(shardc: Shardc, program: str, address: str) -> Iterator[list[str]]:
    """For each call that has ended: what went wrong, or nothing."""
    words = ("compile", named(program).path, "--format", "json", "--server")
    expected = shardc.output(*words, "local")
    problems: list[str] = []
    stop = threading.Event()

    def call_until_stopped() -> None:
        while not stop.is_set():
            done = shardc.run(*words, address)
            problems.append("" if done.stdout == expected else done.stderr or "other bytes")

    with ThreadPoolExecutor(_CLIENTS) as pool:
        clients = [pool.submit(call_until_stopped) for _ in range(_CLIENTS)]
        try:
            yield problems
        finally:
            stop.set()
    for client in clients:
        client.result()


def _await_work(server: Server) -> None:
    wait_until(lambda: server.metrics()["shardc_busy_workers"] > 0)


def run(
    binary: Path, shardc: Shardc, program: str, *, through_nginx: bool, rounds: int
) -> dict[str, object]:
    with contextlib.ExitStack() as stack:
        addresses = [stack.enter_context(reserved_address()) for _ in range(3)]

        def start(address: str) -> Server:
            flags = ("--listen", address, "--workers", 1, "--drain-notice", 0.1, *WITH_METRICS)
            return stack.enter_context(serving(binary, *flags, stderr=subprocess.DEVNULL))

        servers = [start(address) for address in addresses]
        target = stack.enter_context(nginx(addresses)) if through_nginx else ",".join(addresses)
        exit_codes = []
        began = time.monotonic()
        with _load(shardc, program, target) as problems:
            for _ in range(rounds):
                _await_work(servers[0])
                servers[0].process.kill()
                for index in (1, 2):
                    _await_work(servers[index])
                    exit_codes.append(servers[index].stop())
                    servers[index] = start(addresses[index])
                servers[0] = start(addresses[0])
            _await_work(servers[0])
    failures = [problem for problem in problems if problem]
    return {
        "balancer": "nginx" if through_nginx else "client",
        "seconds": round(time.monotonic() - began),
        "kills": rounds,
        "restarts": len(exit_codes),
        "calls": len(problems),
        "failed": len(failures),
        "first failure": failures[0].strip() if failures else None,
        "ok": not failures and not any(exit_codes),
    }
