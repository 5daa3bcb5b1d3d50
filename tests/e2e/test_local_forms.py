"""What JAX writes for indexing, pooling, sorting and grouped products runs on tiles."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.sharding import AbstractMesh, NamedSharding

from tests.tools.shardc import bytes_per_device

MESH = AbstractMesh((2, 4), ("a", "b"))


def array(shape: tuple[int, ...], *spec: Any, dtype: str = "float32") -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(MESH, jax.P(*spec)))


# A tile is 2x16x8, so one of its rows has 64 bytes.
X = array((4, 64, 8), "a", "b")
ROW = 64
STARTS = array((4,), "a", dtype="int32")
POSITIONS = np.arange(64)
SIZES = array((8,), dtype="int32")


@dataclasses.dataclass(frozen=True)
class Case:
    function: Callable[..., jax.Array]
    arguments: list[jax.ShapeDtypeStruct]
    received: int
    result: tuple[Any, ...] = ("a", "b")


def gradient(function: Callable[..., jax.Array], wrt: int = 0) -> Callable[..., jax.Array]:
    return jax.grad(lambda *args: jnp.sin(function(*args)).sum(), wrt)


def resize(rows: int) -> Callable[[jax.Array], jax.Array]:
    return lambda x: jax.image.resize(x, (4, rows, 16), "nearest")


def periodic(x: jax.Array) -> jax.Array:
    return x[:, (jnp.arange(64) + 1) % 64]


def warp(x: jax.Array, steps: jax.Array) -> jax.Array:
    return x[:, jnp.clip(jnp.arange(64) + jnp.clip(steps - 3, -2, 2), 0, 63)]


def pick(x: jax.Array, columns: jax.Array) -> jax.Array:
    return x[jnp.arange(4)[:, None], jnp.arange(64), columns]


@jax.vmap
def read_chunk(rows: jax.Array, start: jax.Array) -> jax.Array:
    return lax.dynamic_slice(rows, (start * 15, 0), (3, 8))


@jax.vmap
def write_chunk(rows: jax.Array, chunk: jax.Array, start: jax.Array) -> jax.Array:
    return lax.dynamic_update_slice(rows, chunk, (start * 15, 0))


def max_pool(x: jax.Array) -> jax.Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3), (1, 2, 2), "SAME")


def tied(x: jax.Array) -> jax.Array:
    return jnp.floor(3 * x)


# Each of three other devices gives 3 candidates of 4 bytes.
LONG = array((1000,), "b")
CANDIDATES = 3 * 3 * 4

CASES = {
    "upsample": Case(resize(96), [X], 0),
    "upsample_gradient": Case(gradient(resize(96)), [X], 0),
    "downsample": Case(resize(32), [X], 0),
    "repeat": Case(lambda x: jnp.repeat(x, np.array([1, 3] * 32), axis=1), [X], 0),
    "periodic": Case(periodic, [X], ROW),
    "periodic_gradient": Case(gradient(periodic), [X], 2 * ROW),
    "reflected": Case(lambda x: x[:, abs(POSITIONS - 2)], [X], 2 * ROW),
    "filled": Case(lambda x: jnp.take(x, POSITIONS + 1, axis=1, fill_value=0), [X], ROW),
    "warp": Case(warp, [X, array((64,), "b", dtype="int32")], 4 * ROW),
    "pick": Case(pick, [X, array((4, 64), "a", "b", dtype="int32")], 0),
    "pick_gradient": Case(gradient(pick), [X, array((4, 64), "a", "b", dtype="int32")], 0),
    "write_row": Case(
        lambda x, row, i: x.at[jnp.arange(4), i * 15 - 20].set(row),
        [X, array((4, 8), "a"), STARTS],
        0,
    ),
    "write_every_other": Case(
        lambda x, rows: x.at[:, 2 * jnp.arange(32)].set(rows), [X, array((4, 32, 8), "a", "b")], 0
    ),
    # An all-reduce of three rows.
    "read_chunk": Case(read_chunk, [X, STARTS], 2 * 3 * ROW * 3 // 4, ("a",)),
    "write_chunk": Case(write_chunk, [X, array((4, 3, 8), "a"), STARTS], 0),
    # Three rows, of which the pool itself needs one, and a row of the half as wide result.
    "max_pool_gradient": Case(gradient(max_pool), [X], 3 * ROW + ROW // 2),
    "smallest": Case(lambda x: jnp.sort(x)[:3], [LONG], CANDIDATES, ()),
    "largest": Case(lambda x: jnp.sort(x)[-3:], [LONG], CANDIDATES, ()),
    "first_places": Case(lambda x: jnp.argsort(tied(x))[:3], [LONG], 2 * CANDIDATES, ()),
    "last_places": Case(lambda x: jnp.argsort(tied(x[:997]))[::-1][:3], [LONG], 2 * CANDIDATES, ()),
    "descending": Case(
        lambda x: jnp.argsort(tied(x[:998]), descending=True)[:3], [LONG], 2 * CANDIDATES, ()
    ),
    "uneven_top_k": Case(lambda x: lax.top_k(tied(x[:999]), 3)[1], [LONG], 2 * CANDIDATES, ()),
    "approx_top_k": Case(lambda x: lax.approx_min_k(x[:999], 3)[1], [LONG], 2 * CANDIDATES, ()),
    "tokens_split": Case(
        lax.ragged_dot, [array((32, 16), "b"), array((8, 16, 8)), SIZES], 0, ("b",)
    ),
    # The tokens are gathered and their products reduce-scattered, as the weights are far larger.
    "tokens_and_experts_on_one_axis": Case(
        lax.ragged_dot,
        [array((32, 64), ("a", "b")), array((8, 64, 64), ("a", "b")), SIZES],
        2 * (32 * 64 * 4 * 7 // 8),
        (("a", "b"),),
    ),
    # A reduce-scatter of each device's 16 rows.
    "tokens_and_experts_split": Case(
        lax.ragged_dot,
        [array((32, 64), "a"), array((8, 64, 64), "b"), SIZES],
        16 * 64 * 4 * 3 // 4,
        (("a", "b"),),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_moves_only_what_tiles_lack(shardc, name):
    case = CASES[name]
    jitted = jax.jit(case.function, out_shardings=NamedSharding(MESH, jax.P(*case.result)))
    # For other platforms JAX writes a ragged dot as a masked dense one.
    platform = "tpu" if case.function is lax.ragged_dot else "cpu"
    text = jitted.trace(*case.arguments).lower(lowering_platforms=(platform,)).as_text()
    assert bytes_per_device(shardc.compile("-", stdin=text)) == case.received
    shardc.output("verify", "-", stdin=text)
