"""Another form of a program keeps what depends on the order of elements."""

import re
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import pytest
from jax import lax
from jax.sharding import AbstractMesh, NamedSharding

from tests.tools.shardc import bytes_per_device

MESH = AbstractMesh((4,), ("x",))


def array(shape: tuple[int, ...], *spec: Any, dtype: str = "float32") -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(MESH, jax.P(*spec)))


def lowered(function: Callable[..., jax.Array], *arguments: Any, result: Any = None) -> str:
    jitted = jax.jit(function, out_shardings=NamedSharding(MESH, jax.P(result)))
    return jitted.trace(*arguments).lower(lowering_platforms=("cpu",)).as_text()


def first_positive(x: jax.Array) -> jax.Array:
    return lax.reduce(x, jnp.float32(0), lambda a, b: lax.select(a > 0, a, b), (1,))


def place_of_first_largest(x: jax.Array) -> jax.Array:
    """Unlike `argmax`, it settles ties by which argument comes first."""

    def choose(a: tuple[jax.Array, ...], b: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        return lax.max(a[0], b[0]), lax.select(a[0] >= b[0], a[1], b[1])

    places = lax.broadcasted_iota(jnp.int32, x.shape, 1)
    return lax.reduce((x, places), (jnp.int32(-(2**31)), jnp.int32(0)), choose, (1,))[1]


def grids(dtype: str) -> jax.ShapeDtypeStruct:
    return array((256, 8, 16), None, None, "x", dtype=dtype)


@pytest.mark.parametrize(
    ("reduce", "dtype"), [(first_positive, "float32"), (place_of_first_largest, "int32")]
)
def test_a_reducer_that_is_not_commutative_sees_a_fold_in_order(shardc, reduce, dtype):
    text = lowered(lambda x: reduce(x.reshape(256, -1)), grids(dtype))
    assert shardc.output("verify", "-", stdin=text).startswith("passed")


def test_a_reducer_that_is_not_commutative_sees_two_dimensions_in_order(shardc):
    def reduce(x):
        return lax.reduce(x, jnp.float32(0), lambda a, b: lax.select(a > 0, a, b), (1, 2))

    assert shardc.output("verify", "-", stdin=lowered(reduce, grids("float32"))).startswith(
        "passed"
    )


def test_a_memory_limit_may_be_met_by_another_form_alone(shardc):
    text = lowered(lambda x: jnp.sin(x.reshape(256, -1)).sum(1), grids("float32"))
    summary = shardc.compile("-", stdin=text)["summary"]
    limit = f"--memory-limit={summary['peak_memory_bytes']}"
    assert shardc.compile("-", limit, stdin=text)["summary"] == summary
    assert "MEMORY_LIMIT" in shardc.run("compile", "-", limit, "--no-search", stdin=text).stderr


@pytest.mark.parametrize("dtype", ["int32", "float32", "bfloat16"])
def test_an_argmax_of_a_fold_moves_only_candidates(shardc, dtype):
    text = lowered(lambda x: jnp.argmax(x.reshape(256, -1), 1), grids(dtype))
    candidate = jnp.dtype(dtype).itemsize + 4
    assert bytes_per_device(shardc.compile("-", stdin=text)) == 3 * 256 * candidate
    assert shardc.output("verify", "-", stdin=text).startswith("passed")


def test_reordered_indices_are_not_called_sorted(shardc):
    def totals(x: jax.Array, segments: jax.Array) -> jax.Array:
        rows = jnp.sin(x.reshape(64, 64)).sum(1)
        return jax.ops.segment_sum(rows, segments.reshape(-1), 4096, indices_are_sorted=True)

    text = lowered(totals, array((4, 16, 64), None, "x"), array((4, 16), None, "x", dtype="int32"))
    plan = shardc.output("compile", "-", "--format=stablehlo", stdin=text)
    # Every device runs the whole scatter, on rows that it has gathered in order of device.
    assert "(tensor<4096xf32>, tensor<64x1xi32>, tensor<64xf32>)" in plan
    assert "indices_are_sorted = true" not in plan


def test_a_pad_and_a_slice_are_explained_as_a_shift(shardc):
    text = lowered(lambda x: jnp.pad(x, (2, 0))[:-2], array((32,), "x"), result="x")
    assert re.search(r"The shift at line \d+ moves", shardc.output("explain", "-", stdin=text))
