"""Calls a server with no more than a client's own work, and finds what its peers take."""

import statistics
import time
from typing import NamedTuple

from tests.bench import measure
from tests.tools import server
from tests.tools.programs import Program

_TIMEOUT_SECONDS = 30


class Load(NamedTuple):
    name: str
    method: str
    request: bytes = b""


def compile_load(program: Program) -> Load:
    # Like gRPC, imported late to keep it out of the peaks that other parts measure.
    from google.protobuf.wrappers_pb2 import BytesValue

    # CompileRequest.program and Program.text are both field 1, as BytesValue.value is.
    message = BytesValue(value=program.text.encode()).SerializeToString()
    request = BytesValue(value=message).SerializeToString()
    return Load(program.name, f"/{server.SERVICE}/Compile", request)


def peer_ms(program: Program) -> float:
    """The CPU time of Shardy and XLA's partitioner, as the median of several runs."""
    runs = measure.peers([program] * measure.RUNS)
    return 1e3 * statistics.median(sum(passes.values()) for passes in runs)


def call_until(address: str, load: Load, end: float) -> list[float]:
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


def server_ms(running: server.Server, load: Load, seconds: float) -> float:
    """The mean CPU time of a call, in the server and its workers, for one client."""
    before = running.cpu_seconds()
    count = len(call_until(running.address, load, time.perf_counter() + seconds))
    return 1e3 * (running.cpu_seconds() - before) / count
