"""The export steers clear of what XLA's simplifier miscompiles.

jax.jit gets many of these programs wrong, so the reference is the function run op by op.
"""

import re

import numpy as np
import pytest

from tests.tools import python_package

shardc = python_package.load()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import P, lax  # noqa: E402
from jax.sharding import Mesh, NamedSharding  # noqa: E402

from tests.jit import corpus  # noqa: E402

jax.config.update("jax_num_cpu_devices", corpus.DEVICES)
pytestmark = pytest.mark.usefixtures("private_server")


def on(*spec):
    return NamedSharding(Mesh(np.array(jax.devices()).reshape(2, 4), ("x", "y")), P(*spec))


def split(x, *spec):
    return lax.with_sharding_constraint(x, on(*spec))


def export_that_runs_right(function, *argument_lists, shape=(16, 16)):
    """The first argument has that shape, and is whole on every device."""
    x = jax.device_put(np.arange(np.prod(shape), dtype=np.float32).reshape(shape), on())
    compiled = corpus.planned_jit()(function).lower(x, *argument_lists[0]).compile()
    for arguments in argument_lists:
        wanted = np.asarray(function(x, *map(jnp.asarray, arguments)))
        for shard in compiled(x, *arguments).addressable_shards:
            np.testing.assert_array_equal(shard.data, wanted[shard.index], str(arguments))
    return compiled.plan.message.stablehlo


@pytest.mark.parametrize(
    "padding",
    [(-1, 0, 0), (0, -2, 0), (-1, 2, 0), (-1, -2, 2), (-3, -4, 2), (-17, 19, 0), (4, -31, 1)],
    ids=str,
)
def test_a_window_does_not_see_what_a_pad_has_cropped(padding):
    def function(x):
        # It takes the idle interior padding to lead XLA to the fault.
        padded = lax.pad(split(x, "x")[:, None], 0.0, [(0, 0, 0), (0, 0, 1), padding])
        edges = (0, 0), (0, 0), (1, 1)
        return lax.reduce_window(padded, 0.0, lax.add, (1, 1, 2), (1, 1, 1), edges)

    export = export_that_runs_right(function, [])
    assert not re.search(r"edge_padding_\w+ = array<[^>]*-", export)


def rows(x, start, count, axis=0):
    return lax.dynamic_slice_in_dim(x, start, count, axis)


def add_to_row(x, i):
    return x.at[i].add(100)


NESTED_SLICES = {
    "add": lambda x, i: add_to_row(split(x, "y"), i),
    "set": lambda x, i: split(x, "x", "y").at[:, i].set(100),
    "transposed": lambda x, i: add_to_row(split(x, "x", "y").T, i),
    "reshaped": lambda x, i: add_to_row(split(x, "x", "y").reshape(16, 2, 8), i),
    "one_trip": lambda x, i: lax.fori_loop(0, 1, lambda k, y: add_to_row(y, i + k), split(x, "y")),
    "certain_branch": lambda x, i: lax.cond(True, add_to_row, lambda y, _: y, split(x, "y"), i),
    "reshape_undone": lambda x, i: split(add_to_row(x.reshape(-1).reshape(16, 16), i), "y"),
    "mean_of_one": lambda x, i: add_to_row(split(x, "y")[None].mean(0), i),
    "sort_of_one": lambda x, i: add_to_row(jnp.sort(split(x, "y")[..., None]), i),
    "product_with_one": lambda x, i: add_to_row(jnp.einsum("ab,->ab", split(x, "y"), 1.0), i),
    "all_overwritten": lambda x, i: add_to_row(x[None].at[0].set(split(x, "y"))[0], i),
    "pad_undone": lambda x, i: rows(jnp.pad(rows(x, i, 8), ((1, 1), (0, 0)))[1:-1], i, 2),
    "tile_of_a_slice": lambda x, i: split(rows(split(x), i, 8), "y"),
    "slice_of_a_slice": lambda x, i: rows(rows(split(x, "y"), i, 8), i - 2, 2),
    "slice_of_a_roll": lambda x, i: rows(jnp.roll(x, i % 3 + 1, 0), i, 2),
    "row_of_a_roll": lambda x, i: jnp.take(jnp.roll(x, i % 3 + 1, 0), i[None], 0, mode="clip"),
    "point_of_a_slice": lambda x, i: rows(x, i, 8).at[i[None], i[None] - 1].get(mode="clip"),
}


@pytest.mark.parametrize("name", NESTED_SLICES)
def test_slices_that_meet_are_each_clamped(name):
    export_that_runs_right(NESTED_SLICES[name], *([np.int32(i)] for i in (-3, 0, 3, 9, 15, 40)))


LONG_SLICES = {
    "columns_of_a_tile": lambda x, i: split(rows(x, i, 4, axis=1), "y"),
    "column_of_a_tile": lambda x, i: jnp.take(split(x, "y"), i[None], 1, mode="clip"),
    "tile_of_a_slice": lambda x, i: split(rows(split(x), i, 8), "y"),
    "slice_of_a_slice": lambda x, i: rows(rows(x, i, 512), i, 4),
}


@pytest.mark.parametrize("name", LONG_SLICES)
def test_a_sum_of_starts_does_not_overflow_a_narrow_index(name):
    starts = [np.uint8(3)], [np.uint8(200)], [np.uint8(255)]
    export_that_runs_right(LONG_SLICES[name], *starts, shape=(1024, 16))


def test_slices_along_different_dimensions_get_no_guard():
    def function(x, i):
        return split(rows(split(x), i, 8), None, "y")

    export = export_that_runs_right(function, [np.int32(3)], [np.int32(40)])
    assert "stablehlo.dynamic_slice" in export
    assert "stablehlo.minimum" not in export
