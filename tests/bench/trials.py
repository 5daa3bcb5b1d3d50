"""The commands that plan more than once, at full size."""

import os
import re
import tempfile
import time
from typing import NamedTuple

from tests.bench import measure, report
from tests.tools.programs import SCALE

_H100 = ("--hardware", "h100")
_FOR_BYTES = "405B for bytes"
_FOR_TIME = "405B for time"
_SWEEP = "70B swept over 66 meshes"
_SHORT_RUNS = 11
_CASES = {
    _FOR_BYTES: ("compile", "scale_llama3_405b"),
    _FOR_TIME: ("compile", "scale_llama3_405b", *_H100),
    "405B explained, with suggestions": ("explain", "scale_llama3_405b"),
    _SWEEP: ("sweep", "scale_llama3_70b", "--devices", "1024", *_H100),
}


class _Run(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_mib: int


def _run(command: str, name: str, *flags: str) -> _Run:
    (program,) = (each for each in SCALE if each.name == name)
    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        usage = measure.run_once(command, program.path, output, *flags)
        return _Run(usage.cpu_seconds, time.monotonic() - start, usage.peak_mib)


def run(pattern: str) -> bool:
    """CPU and wall seconds for a plan for time, for suggestions and for a sweep"""
    runs: dict[str, list[_Run]] = {name: [] for name in _CASES if re.search(pattern, name)}
    # The cases take turns, as the machine's speed changes from one second to the next.
    for turn in range(_SHORT_RUNS):
        for name, made in runs.items():
            if name != _SWEEP or turn < measure.RUNS:
                made.append(_run(*_CASES[name]))
    medians = {name: sorted(made)[len(made) // 2] for name, made in runs.items()}
    report.print_table(
        [
            {"case": name, "CPU s": cpu_seconds, "wall s": wall_seconds, "peak MiB": peak_mib}
            for name, (cpu_seconds, wall_seconds, peak_mib) in medians.items()
        ]
    )
    cores = len(os.sched_getaffinity(0))
    print(f"The median of {_SHORT_RUNS} runs, or {measure.RUNS} for the sweep, on {cores} cores.")
    print(measure.MEMORY_CAVEAT)
    if _FOR_BYTES in medians and _FOR_TIME in medians:
        ratio = medians[_FOR_TIME].cpu_seconds / medians[_FOR_BYTES].cpu_seconds
        print(f"CPU for time over that for bytes: {ratio:.2f}")
    return True
