"""Compile time at full size. The peers are charged for their passes, shardc for its process.

Each program is measured in three forms, under names such as `locations/scale_llama3_8b`.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tests.bench import measure, report
from tests.tools.programs import ROOT, SCALE, Program
from tests.tools.shardc import bytes_per_device

_SCAN = ROOT / "bazel-bin" / "tests" / "bench" / "scan"
_RUNS = 11


class _Form(NamedTuple):
    name: str
    title: str
    # The command of the Python whose jax prints the program, and whose Shardy and XLA are the peer.
    python: Sequence[str]
    # The flags of make_corpus that print it, or None for the program that is checked in.
    printing: Sequence[str] | None


_FORMS = (
    _Form("plain", "As checked in", [sys.executable], None),
    _Form("locations", "With locations", [sys.executable], ["--locations"]),
    _Form("newest", "The newest jax", [str(ROOT / "dev"), "python-in", "newest"], []),
)


class _Run(NamedTuple):
    cpu_seconds: float
    peak_mib: int
    bytes_per_device: int


def _run_shardc(program: Program) -> _Run:
    with tempfile.TemporaryFile() as output:
        usage = measure.compile_once(program.path, output)
        output.seek(0)
        return _Run(*usage, bytes_per_device(json.load(output)))


def _scan(program: Program) -> tuple[int, float]:
    """The bytes of the text, and the CPU seconds to unzip it and pass over it once."""
    scans = [json.loads(subprocess.check_output([_SCAN, program.path])) for _ in range(_RUNS)]
    return scans[0]["bytes"], statistics.median(scan["cpu_seconds"] for scan in scans)


def _printed(program: Program, form: _Form, folder: Path) -> Program:
    if form.printing is None:
        return program
    package = "tests.tools.make_corpus"
    arguments = [str(folder), f"{package}.scale", "--only", program.name, *form.printing]
    command = [*form.python, "-m", package, *arguments]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return Program(folder / program.path.name)


def _measure(form: _Form, programs: Sequence[Program], folder: Path) -> None:
    rows: list[dict[str, object]] = []
    speedups = []
    for original in programs:
        print(f"measuring {form.name}/{original.name}", file=sys.stderr)
        program = _printed(original, form, folder)
        # The speed of a shared machine drifts, so shardc runs both before the peers and after.
        runs = [_run_shardc(program) for _ in range(_RUNS // 2)]
        (peers,) = measure.peers([program], form.python)
        runs += [_run_shardc(program) for _ in range(_RUNS - len(runs))]
        median = sorted(runs)[_RUNS // 2]
        size, scan = _scan(program)
        speedup = sum(peers.values()) / median.cpu_seconds
        if "xla_partitioning" in peers:
            speedups.append(speedup)
        xla_bytes = program.reference.get("bytes_per_device")
        rows.append(
            {
                "program": program.name,
                "ops": original.reference["ops"],
                "text MB": f"{size / 1e6:.1f}",
                "shardc": median.cpu_seconds,
                "peak MiB": median.peak_mib,
                "scan": f"{scan:.4f}",
                "shardc / scan": f"{median.cpu_seconds / scan:.1f}",
                "Shardy parse": peers["shardy_parse"],
                "Shardy propagation": peers["shardy_propagation"],
                "XLA partitioner": peers.get("xla_partitioning"),
                "peer / shardc": f"{speedup:.1f}",
                "bytes / XLA": report.ratio(median.bytes_per_device, xla_bytes),
            }
        )
    print(f"### {form.title}\n")
    report.print_table(rows)
    if speedups:
        print(
            f"Geometric mean of peer / shardc, over the {len(speedups)} that XLA can take:",
            f"{statistics.geometric_mean(speedups):.1f}\n",
            flush=True,
        )


def run(pattern: str) -> bool:
    """CPU seconds for the full-size programs, beside Shardy and XLA's partitioner"""
    print(f"shardc: the median of {_RUNS} runs, from gzipped text to JSON. Peers: one run.")
    print(measure.MEMORY_CAVEAT)
    print("scan: only unzipping the text and counting its lines, without starting a process.\n")
    for form in _FORMS:
        if programs := [each for each in SCALE if re.search(pattern, f"{form.name}/{each.name}")]:
            with tempfile.TemporaryDirectory() as folder:
                _measure(form, programs, Path(folder))
    return True
