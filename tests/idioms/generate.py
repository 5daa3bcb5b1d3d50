"""Seeded programs of a few steps of jax.numpy and lax, under grad, vmap and scan."""

import dataclasses
import math
import random

import jax
from jax.sharding import PartitionSpec as P

from tests.idioms.steps import STEPS
from tests.idioms.writer import Value, Writer, evaluate

MAX_DEVICES = 8

_MESHES = ((2,), (4,), (8,), (8,), (2, 2), (2, 4), (2, 4), (4, 2), (4, 2), (2, 3), (2, 2, 2))
# Of the first argument, which keeps `shardc verify` quick. Other values may be four times as large.
_ELEMENTS = 16384
_MAX_RANK = 5
_SCANS = ("scan_layers", "scan_layers", "scan_map", "scan_sum", "scan_recurrence")


@dataclasses.dataclass(frozen=True)
class Generated:
    text: str
    # The mesh, the arguments and the Python source, on one line.
    recipe: str
    arguments: list[Value]


def _draw_wrappers(w: Writer) -> list[str]:
    """Innermost first. Layers take their own result, so nothing comes before them."""
    chances = {"grad": 0.4, "jax.vmap": 0.25, w.pick(*_SCANS): 0.25}
    names = [name for name, probability in chances.items() if w.chance(probability)]
    w.rng.shuffle(names)
    return sorted(names, key=lambda name: name != "scan_layers")


def _add_step(w: Writer, x: Value, most: int, keep_shape: bool) -> Value:
    """Draws steps until one suits `x`, as an activation always does."""
    while True:
        (step,) = w.rng.choices(list(STEPS), list(STEPS.values()))
        known = len(w.arguments)
        if expression := step(w, x):
            shape = w.shape_of(expression)
            sizes = [math.prod(shape), *(math.prod(new.shape) for new in w.arguments[known:])]
            fits = 1 <= len(shape) <= _MAX_RANK and min(sizes) > 0 and max(sizes) <= most
            if shape == x.shape if keep_shape and fits else fits:
                return w.define(expression, shape)
        del w.arguments[known:]


def _write_body(w: Writer, wrappers: list[str]) -> str:
    """Returns what the function returns: its last value, and sometimes an earlier one."""
    most = _ELEMENTS // 4 ** sum(name != "grad" for name in wrappers)
    layers = "scan_layers" in wrappers
    x = w.floats(w.shape(w.pick(1, 2, 2, 2, 3, 3, 3, 3, 4, 4), most))
    for _ in range(w.pick(1, 2, 2, 3, 3, 4, 5, 6)):
        x = _add_step(w, x, 4 * most, layers)
    if len(w.values) > 1 and not layers and w.chance(0.15):
        return f"({x}, {w.pick(*list(w.values)[:-1])})"
    return x.name


def _wrap(w: Writer, name: str, function: str) -> str:
    """Gives the arguments that the wrapper maps over their new dimension."""
    if name == "grad":
        return f"grad({function})"
    length, layers = w.pick(4, 4, 8), name == "scan_layers"
    mapped = [None if layers else w.pick(0, 0, 0, 1)]
    mapped += [0 if w.chance(0.8 if layers or v.limit else 0.3) else None for v in w.arguments[1:]]
    for index, (value, dim) in enumerate(zip(w.arguments, mapped)):
        if dim is not None:
            shape = (*value.shape[:dim], length, *value.shape[dim:])
            w.arguments[index] = dataclasses.replace(value, shape=shape)
    return f"{name}({function}, {tuple(mapped)}{f', {length}' if layers else ''})"


def _draw_argument_specs(w: Writer) -> list[P]:
    """The first is split. Those of its shape mostly lie as it does."""
    first = w.arguments[0].shape
    specs = [w.spec(first, 0.9)]
    for value in w.arguments[1:]:
        alike = value.shape == first and w.chance(0.8)
        specs.append(specs[0] if alike else w.spec(value.shape, w.pick(0, 0.5, 0.9)))
    return specs


def _draw_result_specs(w: Writer, shapes: list[tuple[int, ...]], given: list[P]) -> list[P] | None:
    """None leaves them to propagation. A result mostly lies as an argument of its shape does."""
    if w.chance(0.5):
        return None
    alike = {value.shape: spec for value, spec in reversed(list(zip(w.arguments, given)))}
    return [alike[s] if s in alike and w.chance(0.8) else w.spec(s, 0.8) for s in shapes]


def _generate(w: Writer) -> Generated:
    wrappers = _draw_wrappers(w)
    returned = _write_body(w, wrappers)
    wrapped = "f"
    for name in wrappers:
        wrapped = _wrap(w, name, wrapped)

    def body(*arguments: jax.Array) -> object:
        names = {value.name: argument for value, argument in zip(w.arguments, arguments)}
        for value, expression in w.values.items():
            names[value.name] = evaluate(expression, **names)
        return evaluate(returned, **names)

    @jax.jit(inline=True)  # Traced once, for both the shapes and the text.
    def main(*arguments: jax.Array) -> list[jax.Array]:
        return jax.tree.leaves(evaluate(wrapped, f=body)(*arguments))

    abstract = [value.abstract for value in w.arguments]
    specs = _draw_argument_specs(w)
    results = _draw_result_specs(w, [y.shape for y in main.eval_shape(*abstract)], specs)
    text = (
        jax.jit(main, in_shardings=specs, out_shardings=results, keep_unused=True)
        .lower(*abstract)
        .as_text()
    )
    recipe = [
        ",".join(f"{axis}={size}" for axis, size in w.mesh.items()),
        *(f"{value}: {list(value.shape)} {spec}" for value, spec in zip(w.arguments, specs)),
        *(f"{value} = {expression}" for value, expression in w.values.items()),
        f"f returns {returned}",
        f"{wrapped} -> {results or 'any'}",
    ]
    return Generated(text, "; ".join(recipe), w.arguments)


def generate(seed: int) -> Generated:
    """jax must have MAX_DEVICES devices."""
    rng = random.Random(seed)
    axes = dict(zip("xyz", rng.choice(_MESHES)))
    automatic = (jax.sharding.AxisType.Auto,) * len(axes)
    with jax.set_mesh(jax.make_mesh(tuple(axes.values()), tuple(axes), automatic)):
        return _generate(Writer(rng, axes))
