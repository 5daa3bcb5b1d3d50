"""Measures shardc and its peers, each in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from tests.tools.programs import ROOT, Program
from tests.tools.shardc import CommandError, Shardc

RUNS = 3
MEMORY_CAVEAT = (
    "Memory is an upper bound: it is never below the peak of the benchmark's own Python."
)


class Usage(NamedTuple):
    cpu_seconds: float
    # At least that of this process: Linux counts a parent's memory in the peak of its children.
    peak_mib: int


def compile_once(path: Path, output: IO[bytes], *flags: str) -> Usage:
    """What the whole process takes to write the plan to `output` as JSON."""
    return run_once("compile", path, output, *flags)


def run_once(name: str, path: Path, output: IO[bytes], *flags: str) -> Usage:
    """The same for any command. A check that fails is no error."""
    command = [str(Shardc().path), name, str(path), "--format", "json", *flags]
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(command, stdout=output, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, 1):
            log.seek(0)
            raise CommandError(f"{path.name}: exit code {child.returncode}: {log.read()}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)


def peers(
    programs: Sequence[Program], python: Sequence[str] = (sys.executable,)
) -> list[dict[str, float]]:
    """For each program, the CPU seconds of each of Shardy's and XLA's passes in `python`'s jax."""
    command = [*python, "-m", "tests.bench.peers", *(str(each.path) for each in programs)]
    return json.loads(subprocess.check_output(command, cwd=ROOT))
