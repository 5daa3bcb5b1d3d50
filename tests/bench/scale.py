"""Compile time at full size. The peers are charged for their passes, shardc for its process."""

import json
import sys
import tempfile
from typing import NamedTuple

from tests.bench import measure, report
from tests.tools.programs import SCALE, Program
from tests.tools.shardc import bytes_per_device


class _Run(NamedTuple):
    cpu_seconds: float
    peak_mib: int
    bytes_per_device: int


def _run_shardc(program: Program) -> _Run:
    with tempfile.TemporaryFile() as output:
        usage = measure.compile_once(program.path, output)
        output.seek(0)
        return _Run(*usage, bytes_per_device(json.load(output)))


def run(pattern: str) -> bool:
    """CPU seconds for the full-size programs, beside Shardy and XLA's partitioner"""
    rows: list[dict[str, object]] = []
    ratios = []
    for program in report.select(SCALE, pattern):
        print(f"measuring {program.name}", file=sys.stderr)
        median = sorted(_run_shardc(program) for _ in range(measure.RUNS))[measure.RUNS // 2]
        (peers,) = measure.peers([program])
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
    print(f"shardc: the median of {measure.RUNS} runs, from gzipped text to JSON. Peers: one run.")
    print("Geometric mean of shardc / peers:", report.geometric_mean(ratios))
    return True
