"""Latency and throughput of a server on loopback. The clients share the machine with it."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from tests.bench import measure, report
from tests.tools import server
from tests.tools.programs import Program, named
from tests.tools.shardc import server_path

_PROGRAMS = ("llm_train_fsdp_tp", "llm_train_megatron")
_CLIENTS = (1, 2, 16)
_SECONDS = 2
_TIMEOUT_SECONDS = 30


class _Load(NamedTuple):
    name: str
    method: str
    request: bytes
    peer_ms: float | None = None


def _compile_request(program: Program) -> bytes:
    # Like gRPC, imported late to keep it out of the peaks that other parts measure.
    from google.protobuf.wrappers_pb2 import BytesValue

    # CompileRequest.program and Program.text are both field 1, as BytesValue.value is.
    message = BytesValue(value=program.text.encode()).SerializeToString()
    return BytesValue(value=message).SerializeToString()


def _compile_load(program: Program) -> _Load:
    seconds = [sum(passes.values()) for passes in measure.peers([program] * measure.RUNS)]
    method = f"/{server.SERVICE}/Compile"
    return _Load(program.name, method, _compile_request(program), 1e3 * statistics.median(seconds))


def _client(address: str, load: _Load, end: float) -> list[float]:
    """The milliseconds of each call, made one after another on a connection of its own."""
    import grpc

    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    latencies = []
    with grpc.insecure_channel(address, options) as channel:
        call = channel.unary_unary(load.method)
        while (start := time.perf_counter()) < end:
            call(load.request, timeout=_TIMEOUT_SECONDS)
            latencies.append(1e3 * (time.perf_counter() - start))
    return latencies


def _row(running: server.Server, load: _Load, clients: int) -> dict[str, object]:
    cpu_before = running.cpu_seconds()
    start = time.perf_counter()
    end = start + _SECONDS
    with ThreadPoolExecutor(clients) as pool:
        runs = [pool.submit(_client, running.address, load, end) for _ in range(clients)]
    seconds = time.perf_counter() - start
    latencies = [latency for each in runs for latency in each.result()]
    median = statistics.median(latencies)
    return {
        "request": load.name,
        "clients": clients,
        "calls": len(latencies),
        "calls/s": round(len(latencies) / seconds),
        "median ms": median,
        "p99 ms": statistics.quantiles(latencies, n=100, method="inclusive")[-1],
        "CPU ms": 1e3 * (running.cpu_seconds() - cpu_before) / len(latencies),
        "peers' CPU ms": load.peer_ms,
        "peers / median": report.ratio(load.peer_ms, median),
    }


def run(pattern: str) -> bool:
    """Small training steps over gRPC, beside Shardy and XLA's partitioner and empty calls"""
    programs = report.select([named(name) for name in _PROGRAMS], pattern)
    loads = [*map(_compile_load, programs), _Load("health", "/grpc.health.v1.Health/Check", b"")]
    with server.serving(server_path()) as running:
        rows = [_row(running, load, clients) for load in loads for clients in _CLIENTS]
    report.print_table(rows)
    print(f"Clients: Python threads, for {_SECONDS} s. Peers: the median of {measure.RUNS} runs.")
    return True
