"""Input past each limit, sent to a server with default flags that has 1 GiB of memory."""

import contextlib
import functools
import subprocess
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tests.load import calls, http2
from tests.tools.server import WITH_METRICS, Server, serving

MIB = 1 << 20


class Refusal(NamedTuple):
    """`send` gives what the server said, which must name `flag`."""

    name: str
    flag: str
    request: Callable[[], bytes]
    send: Callable[[str, bytes], str]


@functools.cache
def expanding_gzip() -> bytes:
    """2 MiB that inflate to 2 GiB, and whose trailer says 0."""
    deflater = zlib.compressobj(wbits=31)
    first, piece = (
        deflater.compress(b" " * 4 * MIB) + deflater.flush(zlib.Z_FULL_FLUSH) for _ in range(2)
    )
    return first + piece * 511 + deflater.flush()[:-8] + bytes(8)


def call_tree(depth: int) -> bytes:
    """Each function calls the next twice, so that 2**depth ops are left after inlining."""

    def function(name: str, body: str) -> str:
        head = f"func.func @{name}(%0: tensor<f32>) -> tensor<f32>"
        return f"{head} {{\n{body}return %2 : tensor<f32>\n}}\n"

    def calls_of(level: int) -> str:
        signature = "(tensor<f32>) -> tensor<f32>"
        return "".join(f"%{i + 1} = call @f{level}(%{i}) : {signature}\n" for i in range(2))

    functions = [function(f"f{i}" if i else "main", calls_of(i + 1)) for i in range(depth)]
    leaf = function(f"f{depth}", "%2 = stablehlo.negate %0 : tensor<f32>\n")
    return f'module {{\nsdy.mesh @mesh = <["x"=2]>\n{"".join(functions)}{leaf}}}'.encode()


def identity(shape: str, devices: int = 2) -> bytes:
    tensor = f"tensor<{shape}f32>"
    return f"""module {{
      sdy.mesh @mesh = <["x"={devices}]>
      func.func @main(%0: {tensor}) -> {tensor} {{ return %0 : {tensor} }}
    }}""".encode()


def empty_functions() -> bytes:
    """Two bytes on the wire for each, and some fifty times that in memory."""
    one = calls.encode("shardc.v1.Program", functions=[{}])
    # The request's `program` is field 1, as a Program's `text` is.
    return calls.encode("shardc.v1.Program", text=(one * 8 * MIB).decode())


def large_reply(depth: int = 13) -> bytes:
    """A request of 2 KiB whose reply has about 60 * 2**depth bytes."""
    return calls.encode(
        "shardc.v1.CompileRequest", program={"data": call_tree(depth)}, parts=["PART_VALUES"]
    )


def _program(text: Callable[[], bytes]) -> Callable[[], bytes]:
    return lambda: calls.compile_request(text())


def _plain(address: str, request: bytes) -> str:
    with calls.connect(address) as channel:
        return str(calls.start(channel, request).details())


def _announced(address: str, request: bytes) -> str:
    with calls.connect(address) as channel:
        header = ("shardc-request-bytes", str(1 << 30))
        return str(calls.start(channel, request, metadata=[header]).details())


def _as_gzip(address: str, request: bytes) -> str:
    with http2.Connection(address) as connection:
        return connection.call(calls.COMPILE, request, "gzip").decode(errors="replace")


_SIZE = "--max-request-bytes"
REFUSALS = [
    Refusal("announced as 1 GiB", _SIZE, lambda: b"", _announced),
    Refusal("gzip as the program", _SIZE, _program(expanding_gzip), _plain),
    Refusal("gzip as the message", _SIZE, expanding_gzip, _as_gzip),
    Refusal("call tree of 2^60 ops", "--max-ops", _program(lambda: call_tree(60)), _plain),
    Refusal("calls 10,000 deep", "--max-nesting", _program(lambda: call_tree(10_000)), _plain),
    Refusal("rank", "--max-rank", _program(lambda: identity("1x" * 100_000)), _plain),
    Refusal("devices", "--max-devices", _program(lambda: identity("", 1 << 40)), _plain),
    Refusal("call tree of 2^20 ops", "--max-memory-bytes", _program(lambda: call_tree(20)), _plain),
    Refusal("8 million empty messages", "--max-memory-bytes", empty_functions, _plain),
]
_SLOW_TO_SEND = Refusal("257 MiB, unannounced", _SIZE, lambda: bytes(257 * MIB), _plain)


@contextlib.contextmanager
def capped_server(binary: Path) -> Iterator[Server]:
    """An allocation past the cap would end it."""
    cap = ("prlimit", f"--data={1024 * MIB}")
    with serving(binary, *WITH_METRICS, stderr=subprocess.DEVNULL, under=cap) as server:
        yield server


def _metered(server: Server) -> float:
    return server.metrics().get('shardc_request_memory_bytes_sum{method="Compile"}', 0)


def run(binary: Path) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for refusal in [*REFUSALS, _SLOW_TO_SEND]:
        request = refusal.request()
        with capped_server(binary) as server:
            start, cpu_before = time.perf_counter(), server.cpu_seconds()
            answer = refusal.send(server.address, request)
            rows.append(
                {
                    "input": refusal.name,
                    "limit": refusal.flag,
                    "ms": round(1e3 * (time.perf_counter() - start)),
                    "server CPU ms": round(1e3 * (server.cpu_seconds() - cpu_before)),
                    "peak MiB": round(server.own_peak_mib()),
                    "worker's MiB": round(
                        max(server.largest_worker_bytes(), _metered(server)) / MIB
                    ),
                    "ok": refusal.flag in answer and server.stop() == 0,
                }
            )
    return rows
