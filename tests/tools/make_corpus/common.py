"""Declares programs: a mesh, a function and its sharded arguments."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import PartitionSpec as P

# Nested tuples, lists and dicts of arrays, or of their Args or specs.
Tree = Any
# The mesh axes of one dimension: None, a name or several.
Axes = str | tuple[str, ...] | None


@dataclasses.dataclass(frozen=True)
class Arg:
    """A program argument. A `spec` of None leaves its sharding to propagation."""

    shape: tuple[int, ...]
    spec: P | None = P()
    dtype: Any = jnp.float32
    range: tuple[float, float] | None = None


@dataclasses.dataclass
class Jit:
    """A function and its arguments. In `out`, None leaves a result to propagation."""

    function: Callable[..., Tree]
    args: tuple[Tree, ...]
    out: Tree = None
    donate: tuple[int, ...] = ()
    explicit: bool = False
    debug_info: bool = False
    platform: str = "cpu"


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The name and docstring of `build` are the program's name and description."""

    mesh: dict[str, int]
    build: Callable[[], Jit]


def program(**mesh: int) -> Callable[[Callable[[], Jit]], Recipe]:
    return lambda build: Recipe(mesh, build)


def indices(shape: tuple[int, ...], spec: P | None, limit: int) -> Arg:
    return Arg(shape, spec, jnp.int32, (0, limit - 1))


def weight(shape: tuple[int, ...], spec: P | None = P(), fan_in: int | None = None) -> Arg:
    """An argument whose range keeps activations near 1, as an initializer's would."""
    bound = round(math.sqrt(3 / (fan_in or shape[0])), 3)
    return Arg(shape, spec, range=(-bound, bound))


def specs(args: Tree) -> Tree:
    return jax.tree.map(lambda arg: arg.spec, args)


def constrain(x: Array, *dims: Any) -> Array:
    return jax.lax.with_sharding_constraint(x, P(*dims))


def sgd_step(
    loss: Callable[..., Array], params: Tree, *batch: Tree, pin: bool = True, **options: Any
) -> Jit:
    """With `pin`, the new parameters are sharded like the old."""

    def step(params: Tree, *batch: Tree) -> Tree:
        value, grads = jax.value_and_grad(loss)(params, *batch)
        return jax.tree.map(lambda p, g: p - 0.01 * g, params, grads), value

    return Jit(step, (params, *batch), (specs(params), P()) if pin else None, **options)


def adam_step(
    loss: Callable[..., Array], params: Tree, *batch: Tree, moments: Tree = None, **options: Any
) -> Jit:
    """AdamW with global-norm clipping. `moments` are sharded like `params` by default."""

    def step(state: Tree, *batch: Tree) -> Tree:
        params, m, v, count = state
        value, grads = jax.value_and_grad(loss)(params, *batch)
        norm = jnp.sqrt(sum(jnp.sum(g * g) for g in jax.tree.leaves(grads)))
        scale, count = jnp.minimum(1.0, 1.0 / (norm + 1e-6)), count + 1
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * scale * g, m, grads)
        v = jax.tree.map(lambda v, g: 0.95 * v + 0.05 * jnp.square(scale * g), v, grads)
        rate = 1e-2 * jnp.sqrt(1 - 0.95**count) / (1 - 0.9**count)
        params = jax.tree.map(
            lambda p, m, v: p - rate * (m / (jnp.sqrt(v) + 1e-8) + 0.1 * p), params, m, v
        )
        return (params, m, v, count), value

    def moment(low: float, high: float) -> Tree:
        return jax.tree.map(lambda a: dataclasses.replace(a, range=(low, high)), moments or params)

    state = (params, moment(-0.01, 0.01), moment(1e-4, 1e-3), indices((), P(), 100))
    return Jit(step, (state, *batch), (specs(state), P()), donate=(0,), **options)
