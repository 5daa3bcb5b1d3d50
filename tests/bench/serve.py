"""Latency and throughput of a server on loopback. The clients share the machine with it."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench import calls, measure, report
from tests.tools import server
from tests.tools.programs import named
from tests.tools.shardc import server_path

_PROGRAMS = ("llm_train_fsdp_tp", "llm_train_megatron")
_CLIENTS = (1, 2, 16)
_SECONDS = 2


def _row(
    running: server.Server, load: calls.Load, clients: int, peer_ms: float | None
) -> dict[str, object]:
    cpu_before = running.cpu_seconds()
    start = time.perf_counter()
    end = start + _SECONDS
    with ThreadPoolExecutor(clients) as pool:
        runs = [pool.submit(calls.call_until, running.address, load, end) for _ in range(clients)]
    seconds = time.perf_counter() - start
    latencies = [latency for each in runs for latency in each.result()]
    median = statistics.median(latencies)
    cpu_ms = 1e3 * (running.cpu_seconds() - cpu_before) / len(latencies)
    return {
        "request": load.name,
        "clients": clients,
        "calls": len(latencies),
        "calls/s": round(len(latencies) / seconds),
        "median ms": median,
        "p99 ms": statistics.quantiles(latencies, n=100, method="inclusive")[-1],
        "CPU ms": cpu_ms,
        "peers' CPU ms": peer_ms,
        "peers / CPU": report.ratio(peer_ms, cpu_ms),
        "peers / median": report.ratio(peer_ms, median),
    }


def run(pattern: str) -> bool:
    """Small training steps over gRPC, beside Shardy and XLA's partitioner and empty calls"""
    programs = report.select([named(name) for name in _PROGRAMS], pattern)
    peer_ms = {program.name: calls.peer_ms(program) for program in programs}
    health = calls.Load("health", "/grpc.health.v1.Health/Check")
    with server.serving(server_path()) as running:
        rows = [
            _row(running, load, clients, peer_ms.get(load.name))
            for load in [*map(calls.compile_load, programs), health]
            for clients in _CLIENTS
        ]
    report.print_table(rows)
    print("CPU: the mean for a call, in the server and its workers.")
    print(f"Clients: Python threads, for {_SECONDS} s. Peers: the median of {measure.RUNS} runs.")
    return True
