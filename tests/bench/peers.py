"""Prints, as JSON, the CPU seconds that Shardy and XLA's partitioner take on one program."""

import json
import sys
from pathlib import Path

from tests.tools import modules, signature, xla
from tests.tools.programs import Program


def main(program: Program) -> None:
    seconds = dict(modules.run_shardy(program.text).cpu_seconds)
    if signature.device_count(program.text) <= xla.MAX_DEVICES:
        seconds["xla_partitioning"] = xla.partition(program).cpu_seconds
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(Program(Path(sys.argv[1])))
