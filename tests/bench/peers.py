"""Prints, as JSON, the CPU seconds that Shardy and XLA's partitioner take on each program."""

import json
import sys
from pathlib import Path

from tests.tools import modules, signature, xla
from tests.tools.programs import Program


def _seconds(program: Program) -> dict[str, float]:
    seconds = dict(modules.run_shardy(program.text).cpu_seconds)
    if signature.device_count(program.text) <= xla.MAX_DEVICES:
        seconds["xla_partitioning"] = xla.partition(program).cpu_seconds
    return seconds


if __name__ == "__main__":
    print(json.dumps([_seconds(Program(Path(path))) for path in sys.argv[1:]]))
