"""Runs the reference programs under jax.jit and under shardc.jit, and compares what they give.

python -m tests.jit.corpus [REGEX]
"""

import dataclasses
import functools
import importlib
import math
import os
import re
import sys
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import mlir
from jax.sharding import AxisType, Mesh, NamedSharding
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from tests.newest_jax.corpus import GENERATORS
from tests.tools import modules, numerics, python_package, signature
from tests.tools.make_corpus.common import Arg, Jit, P, Recipe, Tree
from tests.tools.programs import EXECUTABLE, Program
from tests.tools.shardc import server_path
from tests.tools.verdict import RefusedError

DEVICES = 8
# XLA's partitioner gets these wrong or fails on them: see tests/hard_cases/README.md.
_BEYOND_XLA = ("update_at_clamped_start", "shift_rows_then_fill", "rotate_by_negative_pads")
# They take most of the time to compile, and nothing that is compared runs for long.
_WITHOUT_LLVM_PASSES = {
    "xla_backend_optimization_level": 0,
    "xla_llvm_disable_expensive_passes": True,
}


@dataclasses.dataclass(frozen=True)
class Case:
    """A program on CPU devices. Call what it gives inside `jax.set_mesh(case.mesh)`."""

    program: Jit
    mesh: Mesh

    @staticmethod
    def of(program: Jit, axes: dict[str, int]) -> "Case":
        shape = tuple(axes.values())
        devices = np.array(jax.devices()[: math.prod(shape)]).reshape(shape)
        types = (AxisType.Explicit if program.explicit else AxisType.Auto,) * len(axes)
        return Case(program, Mesh(devices, tuple(axes), axis_types=types))

    def jitted(self, jit: Callable[..., Any]) -> Any:
        out = jax.tree.map(lambda spec: NamedSharding(self.mesh, spec), self.program.out)
        return jit(self.program.function, out_shardings=out, donate_argnums=self.program.donate)

    @functools.cached_property
    def inputs(self) -> list[numerics.Array]:
        args = jax.tree.leaves(self.program.args)
        types = [modules.TensorType(arg.shape, np.dtype(arg.dtype)) for arg in args]
        ranges = {str(i): dict(zip(("min", "max"), a.range)) for i, a in enumerate(args) if a.range}
        return numerics.random_inputs(types, ranges, seed=0)

    def arguments(self) -> Tree:
        """New arrays each time, as a call may be given them to keep."""
        inputs = iter(self.inputs)

        def place(arg: Arg) -> Any:
            x = next(inputs).copy()
            return x if arg.spec is None else jax.device_put(x, NamedSharding(self.mesh, arg.spec))

        return jax.tree.map(place, self.program.args)

    def results(self, jit: Callable[..., Any]) -> list[jax.Array]:
        with jax.set_mesh(self.mesh):
            jitted = self.jitted(functools.partial(jit, compiler_options=_WITHOUT_LLVM_PASSES))
            return jax.block_until_ready(jax.tree.leaves(jitted(*self.arguments())))


def set_up() -> None:
    """For a process of its own, once python_package.load() has generated the messages."""
    sys.path.insert(0, str(python_package.SOURCE))
    os.environ["SHARDC_SERVER_BINARY"] = str(server_path())
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", DEVICES)


def planned_jit() -> Callable[..., Any]:
    return functools.partial(importlib.import_module("shardc").jit, strict=True)


@functools.cache
def _recipes() -> dict[str, Recipe]:
    found = (vars(importlib.import_module(name)).items() for name in GENERATORS)
    return {name: value for items in found for name, value in items if isinstance(value, Recipe)}


def _spec(dims: signature.Spec) -> P:
    return P(*(tuple(axes) or None for axes in dims))


def _from_text(program: Program) -> Jit:
    """A function that lowers to the program's text. The lib_* generators need Flax and Equinox."""
    arguments, results = modules.main_types(program.text)
    primitive = Primitive(program.name)
    primitive.multiple_results = True
    primitive.def_abstract_eval(
        lambda *_: [jax.core.ShapedArray(t.shape, t.dtype) for t in results]
    )

    def lower(context: Any, *operands: Any) -> Any:
        module = ir.Module.parse(modules.unpartitioned(program.text))
        types = modules.main_function(module.operation).type.results
        outer = context.module_context
        name = mlir.merge_mlir_modules(outer.module, program.name, module, outer.symbol_table)
        return func.CallOp(types, name, operands).results

    mlir.register_lowering(primitive, lower)
    ins, outs = (
        [None if signature.is_free(value) else _spec(signature.spec(value)) for value in side]
        for side in signature.values(program.text)
    )
    ranges = {int(i): (ends["min"], ends["max"]) for i, ends in program.ranges.items()}
    args = (Arg(t.shape, ins[i], t.dtype, ranges.get(i)) for i, t in enumerate(arguments))
    return Jit(lambda *xs: primitive.bind(*xs), tuple(args), outs)


def case_of(program: Program) -> Case:
    if recipe := _recipes().get(program.name):
        return Case.of(recipe.build(), recipe.mesh)
    return Case.of(_from_text(program), signature.mesh(program.text))


def value_differences(case: Case, ours: list[jax.Array], theirs: list[jax.Array]) -> list[str]:
    """Every device's tile counts, copies included. The tolerances are the judge's."""
    with jax.set_mesh(case.mesh):
        jaxpr = str(case.jitted(jax.jit).trace(*case.arguments()).jaxpr)
    tolerance = 5e-2 if re.search(r"\b(b?f16|f8_\w+|float8\w+)\[", jaxpr) else 1e-3
    differences = []
    for index, (found, wanted) in enumerate(zip(ours, theirs, strict=True)):
        tiles = [numerics.Tile(s.index, np.asarray(s.data)) for s in found.addressable_shards]
        whole = np.asarray(wanted)
        whole = whole if whole.dtype.kind in "iub" else whole.astype(np.complex128)
        try:
            numerics.compare(whole, tiles, case.inputs, tolerance)
        except RefusedError as problem:
            differences.append(f"result {index} {problem}")
    return differences


def differences(program: Program) -> list[str]:
    """Where shardc.jit's results, or their types and shardings, are not jax.jit's."""
    case = case_of(program)
    ours = case.results(planned_jit())
    shardings: list[jax.sharding.Sharding]
    if program.name in _BEYOND_XLA:
        theirs = Case.of(case.program, dict.fromkeys(case.mesh.shape, 1)).results(jax.jit)
        shardings = [NamedSharding(case.mesh, _spec(dims)) for dims in program.reference["results"]]
        alike = [x.sharding.is_equivalent_to(s, x.ndim) for x, s in zip(ours, shardings)]
    else:
        theirs = case.results(jax.jit)
        shardings = [x.sharding for x in theirs]
        alike = [x.sharding == y.sharding and x.aval == y.aval for x, y in zip(ours, theirs)]
    return value_differences(case, ours, theirs) + [
        f"result {index} lies as {x.sharding}, not as {shardings[index]}"
        for index, x in enumerate(ours)
        if not alike[index]
    ]


def main(pattern: str = "") -> int:
    shardc = python_package.load()
    set_up()
    programs = [program for program in EXECUTABLE if re.search(pattern, program.name)]
    right = 0
    for program in programs:
        try:
            found = differences(program)
        except shardc.Error as error:
            found = [f"no plan: {error}"]
        right += not found
        for line in found:
            print(f"{program.name}: {line}", flush=True)
    print(f"With jax {jax.__version__}, {right} of {len(programs)} programs run their plans")
    print("under shardc.jit, and give jax.jit's results and result shardings.")
    return 0 if right == len(programs) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
