"""Compares shardc's interpreter with XLA on unpartitioned programs, by default the corpus.

./dev build //tests/interpreter:interpret
./dev python -m tests.interpreter.compare [FILE...]
"""

import argparse
import math
import re
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np

from tests.tools import modules, numerics, programs, signature, xla
from tests.tools.programs import Program
from tests.tools.verdict import RefusedError

_INTERPRET = programs.ROOT / "bazel-bin/tests/interpreter/interpret"


def _interpret(program: Program, types: list[modules.TensorType]) -> list[numerics.Array]:
    """The arguments that the interpreter chose, then its results."""
    ranges = [str(x) for n, ends in program.ranges.items() for x in (n, ends["min"], ends["max"])]
    run = subprocess.run([_INTERPRET, program.path, *ranges], capture_output=True, check=False)
    if run.returncode:
        raise RefusedError(run.stderr.decode().strip())
    words = np.frombuffer(run.stdout, np.int64).reshape(-1, 2)
    tensors = []
    for type_ in types:
        own, words = np.split(words, [math.prod(type_.shape)])
        values: numerics.Array = own if type_.dtype.kind in "iub" else own.view(np.float64)
        if type_.dtype.kind == "c":
            values = own.view(np.complex128)
        tensors.append(values[:, 0].astype(type_.dtype).reshape(type_.shape))
    return tensors


def _largest_error(program: Program) -> float:
    source = modules.reprinted(program.text)
    arguments, results = modules.main_types(source)
    tensors = _interpret(program, arguments + results)
    inputs, outputs = tensors[: len(arguments)], tensors[len(arguments) :]
    options = xla.Options(quick=True)
    executable = xla.compile_text(modules.unpartitioned(source), options)
    tolerance = 5e-2 if re.search(r"x(b?f16|f8\w+)>", source) else 1e-3
    worst = 0.0
    for index, tiles in enumerate(numerics.execute(executable, inputs, results)):
        whole = numerics.assemble([numerics.Tile((), outputs[index])], results[index])
        try:
            worst = max(worst, numerics.compare(whole, tiles, inputs, tolerance))
        except RefusedError as problem:
            raise RefusedError(f"result {index} {problem}") from None
    return worst


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    chosen = [Program(path) for path in parser.parse_args().files] or programs.EXECUTABLE
    xla.configure(max(signature.device_count(program.text) for program in chosen))
    agreed = 0
    for program in chosen:
        try:
            print(f"{program.name}: error {_largest_error(program):.1e}", flush=True)
            agreed += 1
        except (RefusedError, jax.errors.JaxRuntimeError) as problem:
            print(f"{program.name}: FAILED: {str(problem)[:300]}", flush=True)
    print(f"{agreed} of {len(chosen)} agree")
    return 0 if agreed == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
