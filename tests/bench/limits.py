"""Whether deadlines and memory limits hold, and time stays in proportion, on awkward inputs."""

import functools
import json
import os
import random
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tests.bench import awkward, report
from tests.load import calls
from tests.tools.programs import ROOT
from tests.tools.server import SERVICE, Server, cpu_seconds_of, serving
from tests.tools.shardc import Shardc, server_path

_DEADLINES = (0.1, 0.3, 0.9)
_SERVER_DEADLINE = 0.4
_MEMORY_MIB = 128
_GIVE_UP_SECONDS = 30
_OUT_OF_TIME = 4
_CAP = ("prlimit", f"--as={8 << 30}")

_MOST_LATE_MS, _MOST_MEMORY, _MOST_GROWTH = 200, 1.5, 12

Request = Callable[[bytes], dict[str, Any]]


class Kind(NamedTuple):
    """Commands read the input as `-`. The first one's growth is measured."""

    commands: Sequence[str]
    methods: dict[str, Request]
    deadlines: Sequence[float] = _DEADLINES


def _program(**fields: object) -> Request:
    return lambda data: {"program": {"data": data}, **fields}


_SMALL = ROOT / "examples" / "seed_matmul_outer.mlir"
_PROGRAM = Kind(
    [
        "compile -",
        "compile - --hardware h100 --values --breakdown",
        "compile - --format stablehlo",
        "explain -",
        "report - -o /dev/null",
        f"diff - {_SMALL}",
        "sweep - --devices 16",
        "search -",
        "verify -",
        "convert - --format binary",
        "digest -",
    ],
    {
        "Compile": _program(parts=["PART_SCHEDULE", "PART_VALUES", "PART_STABLEHLO"]),
        "Explain": _program(),
        "Report": lambda data: {"compile": {"program": {"data": data}}},
        "Sweep": _program(device_count=16),
        "Search": _program(),
        "Verify": _program(),
        "Convert": _program(),
    },
)
_TENSORS = Kind(["verify -"], {"Verify": _program()}, (*_DEADLINES, 2))
_MODULE = Kind(["audit -", "audit - --hardware h100 --breakdown"], {"Audit": _program()})
_TIMINGS = Kind(
    ["calibrate - --hardware h200"],
    {"Calibrate": lambda data: {"hardware": {"name": "h200"}, "files": [{"content": data}]}},
)
_PLAN = Kind(
    [f"diff - {_SMALL}"],
    {"Diff": lambda data: dict.fromkeys(("old", "new"), calls.plan_of_json(data))},
)


class Input(NamedTuple):
    name: str
    kind: Kind
    data: Callable[[], bytes]
    tenth: Callable[[], bytes] | None = None


def _timings(count: int) -> str:
    head, *rows = (ROOT / "tests/measured/h200/kernels.csv").read_text().splitlines()
    return "\n".join([head, *(rows[i % len(rows)] for i in range(count))])


def _saved_plan(count: int) -> str:
    return Shardc().output("compile", "-", "--format", "json", stdin=awkward.concatenate(count))


def _generated(shape: awkward.Shape, kind: Kind) -> Input:
    def at(size: int) -> bytes:
        return shape.generate(size).encode()

    large, tenth = (functools.partial(at, size) for size in (shape.size, shape.size // 10))
    return Input(f"{shape.size:,} {shape.name}", kind, large, tenth)


def _inputs() -> Iterator[Input]:
    for path in sorted((ROOT / "tests" / "stress").glob("*.mlir*")):
        yield Input(path.name, _PROGRAM, path.read_bytes)
    for shapes, kind in [
        (awkward.PROGRAMS, _PROGRAM),
        (awkward.TENSORS, _TENSORS),
        (awkward.MODULES, _MODULE),
        ([awkward.Shape("rows of timings", _timings, 20_000)], _TIMINGS),
        ([awkward.Shape("arguments of a saved plan", _saved_plan, 20_000)], _PLAN),
    ]:
        yield from (_generated(shape, kind) for shape in shapes)
    yield _reshard()


def _reshard() -> Input:
    axes = [f"a{i}" for i in range(20)]
    orders = [random.Random(seed).sample(axes, len(axes)) for seed in range(2)]
    specs = [f"P({','.join(repr(tuple(order[d::4])) for d in range(4))})" for order in orders]
    source, target = (spec.replace(" ", "") for spec in specs)
    mesh, tensor = ",".join(f"{axis}=2" for axis in axes), "1024x1024x1024x1024xf32"
    command = f"reshard --mesh {mesh} --type {tensor} --from {source} --to {target}"
    request = {"mesh": {"spec": mesh}, "type": tensor}
    request |= {"source": {"spec": source}, "target": {"spec": target}}
    return Input(
        "a reshard over 20 axes", Kind([command], {"PlanReshard": lambda _: request}), bytes
    )


class Run(NamedTuple):
    exit_code: int
    cpu_seconds: float
    late_seconds: float  # Of CPU, after the deadline.


def _run_command(command: str, data: bytes, deadline: float) -> Run:
    """The deadline is taken to start when the input has been read, which is a little early."""
    words = [*_CAP, str(Shardc().path), *command.split(), "--timeout", str(deadline)]
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    assert child.stdin is not None
    with child.stdin:
        child.stdin.write(data)
    end, in_time = time.monotonic() + deadline, None
    while os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        if in_time is None and time.monotonic() >= end:
            in_time = cpu_seconds_of(child.pid)
        if time.monotonic() > end + _GIVE_UP_SECONDS:
            os.kill(child.pid, 9)
        time.sleep(0.003)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1, 3, _OUT_OF_TIME, -9):
        raise RuntimeError(f"`shardc {command}` gave the exit code {child.returncode}")
    cpu = usage.ru_utime + usage.ru_stime
    return Run(child.returncode, cpu, 0 if in_time is None else cpu - in_time)


def _late_seconds(kind: Kind, data: bytes) -> dict[str, float]:
    """The most for each command."""
    latest: dict[str, float] = {}
    for command in kind.commands:
        name = command.split()[0]
        for deadline in kind.deadlines:
            run = _run_command(command, data, deadline)
            latest[name] = max(latest.get(name, 0), run.late_seconds)
            if run.exit_code != _OUT_OF_TIME:
                break
    return latest


def _call(server: Server, channel: Any, method: str, request: bytes, log: Any) -> tuple[float, int]:
    """The server's CPU time after the deadline, and the most that its worker had resident."""
    call = calls.start(channel, request, f"/{SERVICE}/{method}", timeout=_SERVER_DEADLINE)
    outcome = calls.outcome(call)
    if outcome in ("INTERNAL", "UNIMPLEMENTED"):
        raise RuntimeError(f"{method} gave {outcome}: {call.details()}")
    before = server.cpu_seconds()
    while (line := json.loads(log.readline()))["event"] != "request":
        continue
    late = max(server.cpu_seconds() - before, 0) if outcome == "DEADLINE_EXCEEDED" else 0
    # The log has the peak of a worker that has ended.
    return late, max(line.get("memory_bytes", 0), server.largest_worker_bytes())


def _on_server(kind: Kind, data: bytes) -> tuple[float, int]:
    flags = ("--workers", 1, "--max-memory-bytes", f"{_MEMORY_MIB}MiB")
    with (
        serving(server_path(), *flags, stderr=subprocess.PIPE, under=_CAP) as server,
        calls.connect(server.address) as channel,
    ):
        calls.start(channel, b"", calls.CHECK).result()
        figures = []
        for method, fields in kind.methods.items():
            request = calls.encode(calls.request_type(method), **fields(data))
            figures.append(_call(server, channel, method, request, server.process.stderr))
    return max(late for late, _ in figures), max(peak for _, peak in figures)


def _cpu_seconds(kind: Kind, data: bytes) -> float:
    run = _run_command(kind.commands[0], data, _GIVE_UP_SECONDS)
    return run.cpu_seconds if run.exit_code in (0, 1) else float("nan")


def _row(given: Input) -> dict[str, object]:
    data = given.data()
    late = _late_seconds(given.kind, data)
    server_late, peak = _on_server(given.kind, data)
    seconds = _cpu_seconds(given.kind, data)
    growth = seconds / _cpu_seconds(given.kind, given.tenth()) if given.tenth else None
    memory = peak / (_MEMORY_MIB << 20)
    misses = {
        **{name: 1e3 * each > _MOST_LATE_MS for name, each in late.items()},
        "server": 1e3 * server_late > _MOST_LATE_MS,
        "memory": memory > _MOST_MEMORY,
        "growth": growth is not None and not growth <= _MOST_GROWTH,
    }
    return {
        "input": given.name,
        "command, ms late": round(1e3 * max(late.values())),
        "server, ms late": round(1e3 * server_late),
        "memory over limit": memory,
        "seconds": seconds,
        "over a tenth's": growth,
        "misses": " ".join(name for name, missed in misses.items() if missed),
    }


def run(pattern: str) -> bool:
    """CPU time past a deadline, memory over a limit, and growth, on awkward inputs"""
    report.print_table([_row(given) for given in _inputs() if re.search(pattern, given.name)])
    print(
        f"The worst of all commands, with deadlines from {_DEADLINES[0]} s, and of all RPCs, with "
        f"{_SERVER_DEADLINE} s and {_MEMORY_MIB} MiB. The aims are {_MOST_LATE_MS} ms, "
        f"{_MOST_MEMORY} times the memory, and {_MOST_GROWTH} times the time."
    )
    return True
