"""Writes NAME.ref.json: what Shardy's propagation and XLA's partitioner make of NAME.mlir.

"description" and "inputs" are kept from an existing file.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from tests.tools import hlo_cost, modules, signature, xla
from tests.tools.programs import Program


def _boundary(propagated: str) -> dict[str, Any]:
    arguments, results = (list(map(signature.spec, side)) for side in signature.values(propagated))
    return {"arguments": arguments, "results": results}


def _costs(partitioned: xla.Partitioned) -> dict[str, Any]:
    cost = hlo_cost.count(partitioned.hlo, rewrites=True)
    return {
        "collectives": [
            collective._asdict() | {"count": count}
            for collective, count in sorted(cost.collectives.items())
        ],
        "bytes_per_device": cost.bytes,
        "bytes_before_rewrites": hlo_cost.count(partitioned.hlo, rewrites=False).bytes,
        "flops_per_device": cost.flops,
        "full_rematerializations": partitioned.full_rematerializations,
    }


def reference(program: Program) -> dict[str, Any]:
    """The fields of tests/corpus/README.md; only Shardy's where XLA fails on the program."""
    shardy = modules.run_shardy(program.text)
    seconds = dict(shardy.cpu_seconds)
    fields = {
        "description": program.reference.get("description", ""),
        "mesh": signature.mesh(program.text),
        "ops": shardy.ops,
    }
    try:
        partitioned = xla.partition(program)
    except xla.PartitionError as problem:
        print(f"{program.name}: Shardy only: {problem}", file=sys.stderr)
        fields |= _boundary(shardy.text)
    else:
        fields |= _boundary(partitioned.propagated) | _costs(partitioned)
        seconds["xla_partitioning"] = partitioned.cpu_seconds
    if program.path.suffix == ".gz":
        fields["cpu_seconds"] = {name: round(value, 2) for name, value in seconds.items()}
    if program.ranges:
        fields["inputs"] = program.ranges
    return fields


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="NAME.mlir[.gz]")
    for program in map(Program, parser.parse_args().files):
        lines = [f'  "{key}": {json.dumps(value)}' for key, value in reference(program).items()]
        program.reference_path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        print(program.reference_path, flush=True)


if __name__ == "__main__":
    main()
