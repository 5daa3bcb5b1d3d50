"""Whether time and memory stay in proportion to the size of a program."""

import os
import re
import tempfile
from pathlib import Path

from tests.bench import measure, report
from tests.bench.families import FAMILIES, Family

_TIMEOUT_SECONDS = 30


def _measure(family: Family, size: int) -> measure.Usage:
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file, open(os.devnull, "wb") as sink:
        file.writelines(family.generate(size))
        file.flush()
        flags = ("--timeout", str(_TIMEOUT_SECONDS))
        runs = [measure.compile_once(Path(file.name), sink, *flags) for _ in range(measure.RUNS)]
    return sorted(runs)[measure.RUNS // 2]


def _row(family: Family) -> dict[str, object]:
    small = _measure(family, family.size // 10)
    large = _measure(family, family.size)
    return {
        "program": f"{family.size:,} {family.name}",
        "seconds": large.cpu_seconds,
        "seconds at a tenth": small.cpu_seconds,
        "time ratio": large.cpu_seconds / small.cpu_seconds,
        "MiB": large.peak_mib,
        "MiB at a tenth": small.peak_mib,
        "memory ratio": large.peak_mib / small.peak_mib,
    }


def run(pattern: str) -> bool:
    """CPU seconds and peak memory for generated programs, and for a tenth of each"""
    report.print_table([_row(family) for family in FAMILIES if re.search(pattern, family.name)])
    print(f"The median of {measure.RUNS} runs of the whole process, from text to JSON.")
    print(measure.MEMORY_CAVEAT, "So a ratio of memory may be too low.")
    return True
