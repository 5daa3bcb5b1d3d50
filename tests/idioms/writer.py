"""Writes the body of a function as Python statements, and keeps track of shapes."""

import dataclasses
import math
import random
from collections.abc import Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec as P

from tests.idioms import library

Shape = tuple[int, ...]

# Mostly sizes that the meshes divide.
_SIZES = (4, 8, 8, 16, 16, 16, 32, 32, 64, 64, 128, 12, 24, 48, 96, 3, 6, 10)


def evaluate(expression: str, **names: object) -> Any:
    """Generated source sees jax, jnp, lax, P and all of the library."""
    return eval(expression, vars(library) | {"P": P} | names)


@dataclasses.dataclass(frozen=True)
class Value:
    """An array of float32, or with a `limit` one of int32 from 0 up to below it."""

    name: str
    shape: Shape
    limit: int | None = None

    def __str__(self) -> str:
        return self.name

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def abstract(self) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(self.shape, jnp.int32 if self.limit else jnp.float32)


@dataclasses.dataclass
class Writer:
    rng: random.Random
    mesh: dict[str, int]
    arguments: list[Value] = dataclasses.field(default_factory=list)
    # Each with the expression that computes it.
    values: dict[Value, str] = dataclasses.field(default_factory=dict)

    def pick[T](self, *choices: T) -> T:
        return self.rng.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def size(self) -> int:
        return self.pick(*_SIZES)

    def shape(self, rank: int, most: int) -> Shape:
        """Of between an eighth of `most` elements and all of them, or as near as a vector gets."""
        if rank == 1:
            return (self.size() * 8,)
        while True:
            shape = tuple(self.size() for _ in range(rank))
            if most // 8 <= math.prod(shape) <= most:
                return shape

    def dim(self, x: Value) -> tuple[int, int]:
        """A dimension and its size."""
        dim = self.rng.randrange(x.rank)
        return dim, x.shape[dim]

    def dims(self, x: Value) -> tuple[int, ...]:
        """One dimension or two, in order."""
        return tuple(sorted({self.dim(x)[0] for _ in range(self.pick(1, 2))}))

    def spec(self, shape: Shape, share: float) -> P:
        """Each axis of the mesh splits a dimension that it divides, with probability `share`."""
        tile = list(shape)
        dims: list[tuple[str, ...]] = [() for _ in shape]
        for axis, size in self.mesh.items():
            fitting = [dim for dim, left in enumerate(tile) if left % size == 0]
            if fitting and self.chance(share):
                dim = self.pick(*fitting)
                tile[dim] //= size
                dims[dim] += (axis,)
        return P(*(axes or None for axes in dims))

    def floats(self, shape: Iterable[int]) -> Value:
        return self._argument(tuple(shape), None)

    def indices(self, shape: Iterable[int], limit: int) -> Value:
        return self._argument(tuple(shape), limit)

    def partner(self, x: Value) -> Value:
        """An earlier value of the same shape, which makes the chain a graph, or a new argument."""
        known = [*self.arguments, *self.values]
        alike = [v for v in known if v != x and v.shape == x.shape and not v.limit]
        return self.pick(*alike) if alike and self.chance(0.8) else self.floats(x.shape)

    def shape_of(self, expression: str) -> Shape:
        known = {value.name: value.abstract for value in (*self.arguments, *self.values)}
        return jax.eval_shape(lambda names: evaluate(expression, **names), known).shape

    def define(self, expression: str, shape: Shape) -> Value:
        value = Value(f"v{len(self.values)}", shape)
        self.values[value] = expression
        return value

    def _argument(self, shape: Shape, limit: int | None) -> Value:
        self.arguments.append(Value(f"a{len(self.arguments)}", shape, limit))
        return self.arguments[-1]


def resized(shape: Sequence[int], dim: int, *sizes: int) -> Shape:
    """With `sizes` in place of one dimension."""
    return (*shape[:dim], *sizes, *shape[dim + 1 :])


def subscript(dim: int, index: object) -> str:
    return f"[{':, ' * dim}{index}]"
