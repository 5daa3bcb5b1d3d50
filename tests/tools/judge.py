"""Has XLA execute exported plans, and compares each with its unpartitioned program.

Prints one line of JSON for each pair, and exits with 1 if any plan is malformed or wrong. Nothing
here trusts shardc: the numbers come from XLA's CPU back end, and bytes and flops are counted in
the HLO that XLA read. It takes one mesh of up to 64 devices, and arguments and results that divide
evenly and are not unreduced.
"""

import argparse
import dataclasses
import json
import re
import sys
from pathlib import Path

import jax
from jaxlib.mlir import ir

from tests.tools import cache, hlo_cost, modules, numerics, signature, xla
from tests.tools.programs import Program, read_text
from tests.tools.verdict import RefusedError, Verdict

_SEEDS = (0, 1)
_MAX_DEVICES = 64


def _check_form(plan: str) -> None:
    """A plan leaves XLA's partitioner nothing to decide."""
    if signature.device_count(plan) == 1:
        if "sdy.manual_computation" in plan:
            raise RefusedError("a plan for one device must have no sdy.manual_computation")
        return
    with modules.parsed(plan) as module:
        body = [op.operation for op in modules.main_function(module).regions[0].blocks[0]]
        if [op.name for op in body] != ["sdy.manual_computation", "func.return"]:
            raise RefusedError("@main must hold one sdy.manual_computation and its return")
        needed = {axis for axis, size in signature.mesh(plan).items() if size != 1}
        if needed - set(re.findall(r'"(.*?)"', str(body[0].attributes["manual_axes"]))):
            raise RefusedError("every mesh axis must be manual")
        inner = [op.name for op in modules.operations(module) if op.name.startswith("sdy.")]
        if sorted(inner) != ["sdy.manual_computation", "sdy.mesh", "sdy.return"]:
            raise RefusedError("no other sdy operation may remain")


def _check_boundary(source: str, plan: str) -> None:
    """A plan keeps the types of the arguments and results, and each closed sharding."""
    if modules.main_types(plan) != modules.main_types(source):
        raise RefusedError("@main must keep the program's argument and result types")
    idle = set(re.findall(r'"([^"]*)"=1\b', source))

    def axes(value: str) -> signature.Spec:
        return [[axis for axis in dim if axis not in idle] for dim in signature.spec(value)]

    for sides in zip(signature.values(source), signature.values(plan), strict=True):
        for given, made in zip(*sides, strict=True):
            if signature.is_free(made):
                raise RefusedError("every argument and result must carry a closed sdy.sharding")
            if not signature.is_free(given) and axes(given) != axes(made):
                raise RefusedError(f"the program asks for {axes(given)}, the plan has {axes(made)}")


def _check_numbers(
    program: Program, source: str, executable: xla.Executable, options: xla.Options
) -> float:
    """Returns the largest relative error. The options are for the unpartitioned program."""
    arguments, results = modules.main_types(source)
    samples = [numerics.random_inputs(arguments, program.ranges, seed) for seed in _SEEDS]

    def run_reference() -> list[list[numerics.Array]]:
        # XLA's partitioner has wrong-result bugs, so it is kept out of this where possible.
        baseline = xla.compile_text(modules.unpartitioned(source), options)
        runs = [numerics.execute(baseline, inputs, results) for inputs in samples]
        return [list(map(numerics.assemble, run, results)) for run in runs]

    expected = cache.remembered(("results", source, program.ranges, options), run_reference)
    tolerance = 5e-2 if re.search(r"x(b?f16|f8\w+)>", source) else 1e-3
    worst = 0.0
    for inputs, wholes in zip(samples, expected, strict=True):
        for index, tiles in enumerate(numerics.execute(executable, inputs, results)):
            try:
                worst = max(worst, numerics.compare(wholes[index], tiles, inputs, tolerance))
            except RefusedError as problem:
                raise RefusedError(f"result {index} {problem}") from None
    return worst


def _xla_memory(program: Program, source: str) -> int | None:
    if "bytes_per_device" not in program.reference:  # XLA fails on this program.
        return None
    return cache.remembered(
        ("memory", source), lambda: xla.memory(xla.compile_text(source, xla.Options()))
    )


def _accept(program: Program, plan: str, measure_memory: bool) -> Verdict:
    source, plan = modules.reprinted(program.text), modules.reprinted(plan)
    _check_form(plan)
    _check_boundary(source, plan)
    options = xla.Options(quick=not measure_memory)
    executable, hlo = xla.compile_with_hlo(plan, options)
    cost = hlo_cost.count(hlo, rewrites=False)
    try:
        error = _check_numbers(program, source, executable, options)
    except RefusedError:  # XLA's simplifier may have miscompiled the reference.
        careful = dataclasses.replace(options, simplify=False)
        error = _check_numbers(program, source, executable, careful)
    return Verdict(
        ok=True,
        error=error,
        bytes_per_device=cost.bytes,
        flops_per_device=cost.flops,
        memory=xla.memory(executable) if measure_memory else None,
        xla_memory=_xla_memory(program, source) if measure_memory else None,
    )


def judge(program: Program, plan: str, measure_memory: bool = False) -> Verdict:
    """Call xla.configure() first."""
    try:
        return _accept(program, plan, measure_memory)
    except (RefusedError, NotImplementedError, ir.MLIRError, jax.errors.JaxRuntimeError) as problem:
        return Verdict(ok=False, why=str(problem)[:600])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="PROGRAM PLAN")
    parser.add_argument("--memory", action="store_true", help="also measure memory; much slower")
    flags = parser.parse_args()
    if len(flags.files) % 2:
        parser.error("each program needs a plan")
    texts = [read_text(path) for path in flags.files]
    devices = max(map(signature.device_count, texts))
    if devices > _MAX_DEVICES:
        parser.error(f"{devices} devices are too many to execute on one machine")
    xla.configure(devices)
    all_ok = True
    for path, plan in zip(flags.files[::2], texts[1::2], strict=True):
        verdict = judge(Program(path), plan, flags.memory)
        fields = {k: v for k, v in dataclasses.asdict(verdict).items() if v is not None}
        print(json.dumps({"program": path.name} | fields), flush=True)
        all_ok &= verdict.ok
    return 0 if all_ok else 1


if __name__ == "__main__":
    sys.exit(main())
