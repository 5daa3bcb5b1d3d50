"""Calls at four times a server's capacity, a fifth of them bad, oversized, endless, cancelled
or never read. SIGTERM comes while the server is full.
"""

import collections
import contextlib
import dataclasses
import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tests.load import calls, http2, limits
from tests.tools.programs import ROOT, named
from tests.tools.server import SERVICE, WITH_METRICS, Server, serving, wait_until
from tests.tools.shardc import Shardc

_OVERLOAD = 4
_SPOILED_SHARE = 0.2
_MAX_REQUEST_BYTES = 16 * limits.MIB
_CONNECTIONS = 4
_MAX_MEMORY_BYTES = 256 * limits.MIB
_MAX_UNREAD_BYTES = 32 * limits.MIB
_MOST_SILENT_CALLERS = 64
_GRACE_SECONDS = 1
_SEARCHED = "llm_mlp_2d"
_STRESS = ROOT / "tests" / "stress"


class Kind(NamedTuple):
    name: str
    request: bytes
    outcomes: set[str]  # Beside OVERLOADED, which any call may get.
    reply: bytes | None = None
    ending: str = ""  # "cancel" or "deadline" if the caller gives up early.
    method: str = calls.COMPILE


@dataclasses.dataclass
class Tally:
    outcomes: collections.Counter[tuple[str, str]] = dataclasses.field(
        default_factory=collections.Counter
    )
    wrong: collections.Counter[tuple[str, str]] = dataclasses.field(
        default_factory=collections.Counter
    )
    resident_mib: list[float] = dataclasses.field(default_factory=list)
    offered_per_second: float = 0

    def add(self, kind: Kind, call: Any) -> None:
        outcome = calls.outcome(call)
        if outcome == "OK" and kind.reply is not None and call.result() != kind.reply:
            outcome = "OTHER_BYTES"
        self.outcomes[kind.name, outcome] += 1
        if outcome not in {*kind.outcomes, "OVERLOADED"}:
            self.wrong[kind.name, outcome] += 1


def _good_kinds(shardc: Shardc, programs: Sequence[str]) -> list[Kind]:
    requests = {name: calls.corpus_request(name) for name in programs}
    replies = {name: calls.reply_in_process(shardc, request) for name, request in requests.items()}
    return [Kind("good", requests[name], {"OK"}, replies[name]) for name in programs]


def _spoiled_kinds(largest: Kind) -> list[Kind]:
    request = calls.compile_request
    return [
        Kind("bad", request(b"module { ("), {"SYNTAX_ERROR"}),
        Kind("bad", b"\xff" * 100, {"INVALID_REQUEST"}),
        Kind("oversized", bytes(_MAX_REQUEST_BYTES + 1), {"REQUEST_TOO_LARGE"}),
        Kind("oversized", request(limits.expanding_gzip()), {"REQUEST_TOO_LARGE"}),
        Kind("oversized", request(limits.call_tree(60)), {"TOO_MANY_OPS"}),
        Kind("cancelled", largest.request, {"OK", "CANCELLED"}, largest.reply, "cancel"),
        Kind("cancelled", largest.request, {"OK", "DEADLINE_EXCEEDED"}, largest.reply, "deadline"),
        Kind("unread", limits.large_reply(16), set(), ending="silence"),
    ]


def _on(method: str, program: bytes, **fields: object) -> tuple[bytes, str]:
    request = calls.encode(calls.request_type(method), program={"data": program}, **fields)
    return request, f"/{SERVICE}/{method}"


def _other_methods(server: Server, program: str) -> list[Kind]:
    """Their replies must equal those of the server at rest."""
    text, kinds = named(program).path.read_bytes(), []
    with calls.connect(server.address) as channel:
        for request, method in (_on("Sweep", text, device_count=4), _on("Search", text)):
            reply = calls.start(channel, request, method).result()
            kinds.append(
                Kind(method.rpartition("/")[2].lower(), request, {"OK"}, reply, "", method)
            )
    return kinds


def _stress_kinds() -> list[Kind]:
    outcomes = {"OK", "DEADLINE_EXCEEDED", "TOO_MUCH_MEMORY", "TOO_LARGE_TO_VERIFY"}
    requests = [
        _on(method, path.read_bytes())
        for path in sorted(_STRESS.glob("*.mlir*"))
        for method in ("Compile", "Verify", "Search")
    ]
    return [Kind("stress", data, outcomes, None, "deadline", method) for data, method in requests]


def _capacity(server: Server, good: Sequence[Kind], workers: int) -> float:
    """Calls per second, if each worker had a core to itself."""
    with calls.connect(server.address) as channel:
        before = server.cpu_seconds()
        for kind in good:
            calls.start(channel, kind.request).result()
    return workers * len(good) / (server.cpu_seconds() - before)


@contextlib.contextmanager
def _probing(address: str) -> Iterator[dict[str, Any]]:
    """The dictionary is filled at the end."""
    command = [sys.executable, "-m", "tests.load.probe", address]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True) as probe:
        assert probe.stdout is not None
        probe.stdout.readline()
        health: dict[str, Any] = {}
        yield health
        health.update(json.loads(probe.communicate()[0]))


def _offer(server: Server, kinds: Sequence[Kind], rate: float, patience: float, seed: int) -> Tally:
    """Sends each at its time, whether or not earlier ones have returned."""
    tally, chance = Tally(), random.Random(seed)
    channels = [calls.connect(server.address) for _ in range(_CONNECTIONS)]
    pending: list[tuple[Kind, Any, float]] = []
    silent: collections.deque[http2.Connection] = collections.deque()
    start = time.monotonic()
    for index, kind in enumerate(kinds):
        time.sleep(max(0, start + index / rate - time.monotonic()))
        if kind.ending == "silence":
            silent.append(http2.Connection(server.address))
            silent[-1].send_request(kind.method, kind.request)
            if len(silent) > _MOST_SILENT_CALLERS:
                silent.popleft().close()
            continue
        give_up = chance.uniform(0, patience)
        options = {"timeout": give_up} if kind.ending == "deadline" else {}
        call = calls.start(chance.choice(channels), kind.request, kind.method, **options)
        pending.append((kind, call, time.monotonic() + give_up))
        pending = [entry for entry in pending if not _settle(*entry, tally)]
        tally.resident_mib.append(server.memory_mib())
    tally.offered_per_second = len(kinds) / (time.monotonic() - start)
    for kind, call, _ in pending:
        tally.add(kind, call)
    for connection in (*channels, *silent):
        connection.close()
    return tally


def _settle(kind: Kind, call: Any, give_up_at: float, tally: Tally) -> bool:
    if kind.ending == "cancel" and time.monotonic() > give_up_at:
        call.cancel()
    done = call.done()
    if done:
        tally.add(kind, call)
    return bool(done)


def _stop_when_full(server: Server, calls_to_fill: int) -> tuple[int, float]:
    """The exit code, and the seconds from SIGTERM to it."""
    request, method = _on("Verify", (_STRESS / "long_sort.mlir").read_bytes())
    with calls.connect(server.address) as channel, http2.Connection(server.address) as silent:
        silent.send_request(calls.COMPILE, limits.large_reply())
        wait_until(lambda: server.metrics()["shardc_unread_bytes"] > 0)
        running = [calls.start(channel, request, method) for _ in range(calls_to_fill)]
        wait_until(
            lambda: server.metrics()["shardc_queue_length"] or all(c.done() for c in running)
        )
        start = time.monotonic()
        return server.stop(), time.monotonic() - start


def _by_fifth(samples: Sequence[float]) -> str:
    size = len(samples) // 5
    return " ".join(f"{statistics.median(samples[i * size :][:size]):.0f}" for i in range(5))


def run(
    binary: Path, shardc: Shardc, programs: Sequence[str], seconds: float, seed: int = 0
) -> dict[str, Any]:
    """`programs` are drawn evenly, so a name may repeat. The last should be the largest."""
    workers, queue = 2, 16
    good = _good_kinds(shardc, programs)
    spoiled, chance = _spoiled_kinds(good[-1]), random.Random(seed)
    flags = ("--workers", workers, "--max-queue", queue, "--max-request-bytes", _MAX_REQUEST_BYTES)
    sizes = ("--max-memory-bytes", _MAX_MEMORY_BYTES, "--max-unread-bytes", _MAX_UNREAD_BYTES)
    others = (*sizes, "--drain-grace", _GRACE_SECONDS, *WITH_METRICS)
    with serving(binary, *flags, *others, stderr=subprocess.DEVNULL) as server:
        fresh_mib = server.memory_mib()
        capacity = _capacity(server, good, workers)
        rate = _OVERLOAD * capacity
        usual, stress = [*good, *_other_methods(server, _SEARCHED)], _stress_kinds()
        kinds = [
            chance.choice(
                chance.choice([spoiled, stress]) if chance.random() < _SPOILED_SHARE else usual
            )
            for _ in range(max(100, round(rate * seconds)))
        ]
        cpu_before, start = time.process_time(), time.monotonic()
        with _probing(server.address) as health:
            # Callers give up at any point of the wait and of the work.
            tally = _offer(server, kinds, rate, 1.5 * (queue + workers) / capacity, seed)
        elapsed = time.monotonic() - start
        driver_cores = (time.process_time() - cpu_before) / elapsed
        time.sleep(min(2, seconds / 10))
        idle_mib, peak_mib = server.memory_mib(), max(tally.resident_mib)
        cut = server.metrics()["shardc_cut_replies_total"]
        exit_code, stop_seconds = _stop_when_full(server, workers + queue)
    latencies = sorted(health["milliseconds"])
    return {
        "seconds": round(elapsed),
        "capacity, calls/s": round(capacity, 1),
        "offered, calls/s": round(tally.offered_per_second, 1),
        "driver's cores": round(driver_cores, 2),
        **{
            f"{kind}: {outcome}": count for (kind, outcome), count in sorted(tally.outcomes.items())
        },
        "replies equal to in-process": tally.outcomes["good", "OK"],
        "wrong outcomes": dict(tally.wrong),
        "RSS MiB, median of each fifth": _by_fifth(tally.resident_mib),
        "RSS MiB, fresh / peak / idle after": f"{fresh_mib:.0f} / {peak_mib:.0f} / {idle_mib:.0f}",
        "health checks": len(latencies),
        "health failures": health["failures"],
        "health ms, median / p99 / longest": " / ".join(
            f"{latencies[round(share * (len(latencies) - 1))]:.1f}" for share in (0.5, 0.99, 1)
        ),
        "unread replies cut": round(cut),
        f"seconds to stop, with a grace of {_GRACE_SECONDS}": round(stop_seconds, 2),
        "exit code": exit_code,
        "ok": not tally.wrong and not health["failures"] and exit_code == 0,
    }
