"""Compile time at full size. The peers are charged for their passes, shardc for its process."""

import json
import os
import subprocess
import sys
import tempfile
from typing import NamedTuple

from tests.bench import report
from tests.tools.programs import ROOT, SCALE, Program
from tests.tools.shardc import CommandError, Shardc, bytes_per_device

_RUNS = 3


class _Run(NamedTuple):
    cpu_seconds: float
    peak_mib: int
    bytes_per_device: int


def _run_shardc(program: Program) -> _Run:
    command = [str(Shardc().path), "compile", str(program.path), "--format", "json"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(command, stdout=output, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if child.returncode:
            raise CommandError(f"{program.name}: exit code {child.returncode}: {log.read()}")
        count = bytes_per_device(json.load(output))
    return _Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024, count)


def _run_peers(program: Program) -> dict[str, float]:
    # In a process of their own: Linux counts a parent's memory in the peak of its children.
    command = [sys.executable, "-m", "tests.bench.peers", str(program.path)]
    return json.loads(subprocess.check_output(command, cwd=ROOT))


def run(pattern: str) -> bool:
    """CPU seconds for the full-size programs, beside Shardy and XLA's partitioner"""
    rows: list[dict[str, object]] = []
    ratios = []
    for program in report.select(SCALE, pattern):
        print(f"measuring {program.name}", file=sys.stderr)
        median = sorted(_run_shardc(program) for _ in range(_RUNS))[_RUNS // 2]
        peers = _run_peers(program)
        ratios.append(median.cpu_seconds / sum(peers.values()))
        xla_bytes = program.reference.get("bytes_per_device")
        rows.append(
            {
                "program": program.name,
                "ops": program.reference["ops"],
                "shardc": median.cpu_seconds,
                "peak MiB": median.peak_mib,
                "Shardy parse": peers["shardy_parse"],
                "Shardy propagation": peers["shardy_propagation"],
                "XLA partitioner": peers.get("xla_partitioning"),
                "shardc / peers": ratios[-1],
                "bytes / XLA": report.ratio(median.bytes_per_device, xla_bytes),
            }
        )
    report.print_table(rows)
    print(f"shardc: the median of {_RUNS} runs, from gzipped text to JSON. Peers: one run.")
    print("Geometric mean of shardc / peers:", report.geometric_mean(ratios))
    return True
