"""How soon a cancelled compile frees its worker: when a small call that waits behind it returns."""

import statistics
import time
from pathlib import Path
from typing import Any, NamedTuple

from tests.load import calls, limits
from tests.tools.server import Server, serving


class Freed(NamedTuple):
    seconds: float
    cpu_seconds: float


def _cancel_after(server: Server, channel: Any, request: bytes, cpu: float) -> Freed | None:
    """Counts in the server's CPU time, so that a busy machine moves no point. None if too late."""
    small = calls.compile_request(limits.identity("4x"))
    cancel_at = server.cpu_seconds() + cpu
    large = calls.start(channel, request)
    while server.cpu_seconds() < cancel_at and not large.done():
        time.sleep(0.002)
    start, cpu_before = time.perf_counter(), server.cpu_seconds()
    cancelled = large.cancel()
    calls.start(channel, small).result()
    freed = Freed(time.perf_counter() - start, server.cpu_seconds() - cpu_before)
    return freed if cancelled else None


def run(binary: Path, program: str, points: int) -> list[dict[str, object]]:
    request = calls.corpus_request(program)
    with serving(binary, "--workers", 1) as server, calls.connect(server.address) as channel:
        before = server.cpu_seconds()
        reply = calls.start(channel, request).result()
        whole = server.cpu_seconds() - before
        runs = [_cancel_after(server, channel, request, whole * i / points) for i in range(points)]
        unharmed = calls.start(channel, request).result() == reply
    freed = [each for each in runs if each is not None]
    return [
        {
            "program": program,
            "whole CPU ms": round(1e3 * whole),
            "cancellations": len(freed),
            "median ms": round(1e3 * statistics.median(each.seconds for each in freed)),
            "longest ms": round(1e3 * max(each.seconds for each in freed)),
            "most CPU ms": round(1e3 * max(each.cpu_seconds for each in freed)),
            "ok": unharmed,
        }
    ]
