"""Counts the instructions that the command runs. Unlike its time, they are the same on every run.

As a program, it records new budgets for them.
"""

import functools
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from tests.bench import families
from tests.tools.programs import TESTS, named
from tests.tools.shardc import Shardc

# Millions of instructions, for START and for each of CASES.
BUDGETS = TESTS / "e2e" / "instruction_budgets.json"
START = "start"

# The C library and OpenSSL choose their code by the processor.
_HEADROOM = 1.2


class Case(NamedTuple):
    text: Callable[[], Iterable[str]]
    flags: tuple[str, ...] = ()


CASES = {
    "full_size": Case(lambda: [named("scale_llama3_8b").text]),
    "plan_for_time": Case(lambda: [named("scale_llama3_8b").text], ("--hardware", "h100")),
    "small_step": Case(lambda: [named("llm_train_fsdp_tp").text]),
    "no_repetition": Case(lambda: families.different_layers(200)),
}


def _millions(shardc: Shardc, *words: object) -> float:
    with tempfile.NamedTemporaryFile("r") as counts:
        tool = ["--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts.name}"]
        command = ["valgrind", *tool, str(shardc.path), *map(str, words)]
        subprocess.run(command, capture_output=True, check=True)
        (total,) = re.findall(r"^summary: (\d+)", counts.read(), re.MULTILINE)
    return int(total) / 1e6


@functools.cache
def count(shardc: Shardc, name: str, times: int = 1) -> float:
    """Millions of instructions: of the process's start, or beyond it to compile a case to JSON."""
    if name == START:
        return _millions(shardc, "--version")
    case = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.mlir")
        path.write_text("".join(case.text()))
        words = ["compile", *[path] * times, "--format", "json", "--jobs", 1, *case.flags]
        return _millions(shardc, *words) - count(shardc, START)


def budgets() -> dict[str, int]:
    return json.loads(BUDGETS.read_text())


if __name__ == "__main__":
    new = {name: round(_HEADROOM * count(Shardc(), name)) for name in [START, *CASES]}
    BUDGETS.write_text(json.dumps(new, indent=2) + "\n")
    print(BUDGETS.read_text(), end="")
