"""Writes the programs of some modules, each with the start of its .ref.json."""

import argparse
import gzip
import importlib
import json
import math
import re
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding, PartitionSpec

from tests.tools.make_corpus.common import Jit, Recipe

# Larger meshes are abstract.
_DEVICES = 8


def _trace_and_lower(axes: dict[str, int], jit: Jit) -> Any:
    shape, names = tuple(axes.values()), tuple(axes)
    types = (AxisType.Explicit if jit.explicit else AxisType.Auto,) * len(axes)
    mesh: Mesh | AbstractMesh
    scope: Any
    if math.prod(shape) <= _DEVICES:
        devices = np.array(jax.devices()[: math.prod(shape)]).reshape(shape)
        mesh = Mesh(devices, names, axis_types=types)
        scope = jax.set_mesh(mesh)
    else:
        mesh = AbstractMesh(shape, names, axis_types=types)
        scope = jax.sharding.use_abstract_mesh(mesh)

    def named(spec: PartitionSpec | None) -> NamedSharding | None:
        return None if spec is None else NamedSharding(mesh, spec)

    args = jax.tree.map(
        lambda arg: jax.ShapeDtypeStruct(arg.shape, arg.dtype, sharding=named(arg.spec)), jit.args
    )
    with scope:
        out = jax.tree.map(named, jit.out)
        jitted = jax.jit(jit.function, out_shardings=out, donate_argnums=jit.donate)
        return jitted.trace(*args).lower(lowering_platforms=(jit.platform,))


def _ranges(jit: Jit, lowered: Any) -> dict[str, dict[str, float]]:
    """By position in the module. JAX drops unused arguments, and may put constants before them."""
    constants = map(np.asarray, lowered._lowering.const_args)
    ranges: list[tuple[float, float] | None] = [(c.min().item(), c.max().item()) for c in constants]
    ranges += [arg.range for arg in jax.tree.leaves(jit.args)]
    kept = [ranges[i] for i in sorted(lowered._lowering.compile_args["kept_var_idx"])]
    return {str(i): {"min": ends[0], "max": ends[1]} for i, ends in enumerate(kept) if ends}


def _write(name: str, recipe: Recipe, directory: Path, locations: bool) -> None:
    jit = recipe.build()
    lowered = _trace_and_lower(recipe.mesh, jit)
    text = lowered.as_text(debug_info=locations or jit.debug_info)
    if not locations:
        text = re.sub(r'"/[^"]*/([^"/]+\.py)"', r'"\1"', text)
    fields: dict[str, Any] = {"description": " ".join(str(recipe.build.__doc__).split())}
    if name.startswith("scale_"):
        (directory / f"{name}.mlir.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    else:
        (directory / f"{name}.mlir").write_text(text)
        fields["inputs"] = _ranges(jit, lowered)
    (directory / f"{name}.ref.json").write_text(json.dumps(fields))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("modules", nargs="+", help="such as tests.tools.make_corpus.llm")
    parser.add_argument("--only", metavar="NAME", help="write just this program")
    parser.add_argument(
        "--locations", action="store_true", help="keep all locations, with their whole paths"
    )
    flags = parser.parse_args()
    jax.config.update("jax_num_cpu_devices", _DEVICES)
    for module in map(importlib.import_module, flags.modules):
        for name, recipe in vars(module).items():
            if isinstance(recipe, Recipe) and flags.only in (None, name):
                _write(name, recipe, flags.directory, flags.locations)
                print(name, flush=True)


if __name__ == "__main__":
    main()
