"""Each function appends one random tensor op to a block."""

import math
from collections.abc import Callable, Iterable

from tests.shardy.annotations import Shape
from tests.shardy.builder import SIZES, Block


def array(values: Iterable[int]) -> str:
    text = ", ".join(map(str, values))
    return f"array<i64: {text}>" if text else "array<i64>"


def resized(shape: Shape, dim: int, size: int) -> Shape:
    return (*shape[:dim], size, *shape[dim + 1 :])


def without(shape: Shape, dim: int) -> Shape:
    return shape[:dim] + shape[dim + 1 :]


def unary(b: Block) -> None:
    x = b.pick()
    b.op(b.rng.choice(["tanh", "negate"]), [x], x.shape)


def binary(b: Block) -> None:
    x = b.pick()
    b.op(b.rng.choice(["add", "multiply"]), b.rng.sample([x, b.having(x.shape)], 2), x.shape)


def clamp(b: Block) -> None:
    x = b.pick()
    b.op("clamp", [b.having(()), x, b.having(x.shape)], x.shape)


def dot(b: Block) -> None:
    x = b.pick()
    batch = [0] if x.rank == 3 else []
    summed = b.rng.randrange(len(batch), x.rank)
    columns = b.rng.choice(SIZES)
    y = b.having((*x.shape[: len(batch)], x.shape[summed], columns))
    numbers = f"lhs_batching_dimensions = {batch}, rhs_batching_dimensions = {batch}, " * len(batch)
    numbers += f"lhs_contracting_dimensions = [{summed}], "
    numbers += f"rhs_contracting_dimensions = [{len(batch)}]"
    shape = (*without(x.shape, summed), columns)
    b.op("dot_general", [x, y], shape, f"dot_dimension_numbers = #stablehlo.dot<{numbers}>")


def transpose(b: Block) -> None:
    x = b.pick()
    order = b.rng.sample(range(x.rank), x.rank)
    b.op("transpose", [x], tuple(x.shape[d] for d in order), f"permutation = {array(order)}")


def reshape(b: Block) -> None:
    x = b.pick()
    left, shape = math.prod(x.shape), []
    for _ in range(b.rng.randrange(3)):
        shape.append(b.rng.choice([size for size in (1, 3, *SIZES) if left % size == 0]))
        left //= shape[-1]
    b.op("reshape", [x], (*shape, left))


def broadcast(b: Block) -> None:
    shape = b.pick().shape if b.rng.random() < 0.5 else b.random_shape()
    dims = sorted(b.rng.sample(range(len(shape)), b.rng.randrange(len(shape))))
    x = b.having(tuple(shape[d] if b.rng.random() < 0.9 else 1 for d in dims))
    b.op("broadcast_in_dim", [x], shape, f"broadcast_dimensions = {array(dims)}")


def reduce(b: Block) -> None:
    x = b.pick()
    d = b.rng.randrange(x.rank)
    region = f"({b.scalar_region()})"
    b.op("reduce", [x, b.constant(())], without(x.shape, d), f"dimensions = {array([d])}", region)


def halved(b: Block, shape: Shape) -> Shape:
    d = b.rng.randrange(len(shape))
    return resized(shape, d, b.rng.choice([1, (shape[d] + 1) // 2]))


def static_slice(b: Block) -> None:
    x = b.pick()
    shape = halved(b, x.shape)
    bounds = f"start_indices = {array([0] * x.rank)}, limit_indices = {array(shape)}"
    b.op("slice", [x], shape, f"{bounds}, strides = {array([1] * x.rank)}")


def pad(b: Block) -> None:
    x = b.pick()
    edges = [b.rng.choice([0, 0, 1, 2, 4]) for _ in x.shape]
    shape = tuple(size + 2 * edge for size, edge in zip(x.shape, edges))
    widths = f"edge_padding_low = {array(edges)}, edge_padding_high = {array(edges)}"
    b.op("pad", [x, b.constant(())], shape, f"{widths}, interior_padding = {array([0] * x.rank)}")


def concatenate(b: Block) -> None:
    x = b.pick()
    d = b.rng.randrange(x.rank)
    shape = resized(x.shape, d, 2 * x.shape[d])
    b.op("concatenate", [x, b.having(x.shape)], shape, f"dimension = {d} : i64")


def reverse(b: Block) -> None:
    x = b.pick()
    b.op("reverse", [x], x.shape, f"dimensions = {array([b.rng.randrange(x.rank)])}")


def dynamic_slice(b: Block) -> None:
    x = b.pick()
    shape = halved(b, x.shape)
    starts = [b.having((), "i32")] * x.rank
    b.op("dynamic_slice", [x, *starts], shape, f"slice_sizes = {array(shape)}")


def dynamic_update_slice(b: Block) -> None:
    x = b.pick()
    starts = [b.having((), "i32")] * x.rank
    b.op("dynamic_update_slice", [x, b.having(halved(b, x.shape)), *starts], x.shape)


def gather(b: Block) -> None:
    x = b.pick()
    rows = b.rng.choice(SIZES)
    window = x.shape[1:] if b.rng.random() < 0.8 else halved(b, x.shape)[1:]
    numbers = f"offset_dims = {list(range(1, x.rank))}, " * (x.rank > 1)
    numbers += "collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1"
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>"
    attributes += f", slice_sizes = {array([1, *window])}"
    b.op("gather", [x, b.having((rows, 1), "i32")], (rows, *window), attributes)


def scatter(b: Block) -> None:
    x = b.pick()
    rows = b.rng.choice(SIZES)
    window = x.shape[1:] if b.rng.random() < 0.8 else halved(b, x.shape)[1:]
    numbers = f"update_window_dims = {list(range(1, x.rank))}, " * (x.rank > 1)
    numbers += "inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], "
    attributes = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}index_vector_dim = 1>"
    operands = [x, b.having((rows, 1), "i32"), b.having((rows, *window))]
    b.op("scatter", operands, x.shape, attributes, f"({b.scalar_region()})")


def sort(b: Block) -> None:
    x = b.pick()
    dimension = f"dimension = {b.rng.randrange(x.rank)} : i64"
    b.op("sort", [x], x.shape, dimension, f"({b.scalar_region(compare=True)})")


def pool(b: Block) -> None:
    """Pooling, or its gradient."""
    x = b.pick()
    window = [b.rng.choice([1, min(size, 2)]) for size in x.shape]
    shape = tuple(size // width for size, width in zip(x.shape, window))
    attributes = f"window_dimensions = {array(window)}, window_strides = {array(window)}"
    if b.rng.random() < 0.5:
        b.op("reduce_window", [x, b.constant(())], shape, attributes, f"({b.scalar_region()})")
        return
    regions = f"({b.scalar_region(compare=True)}, {b.scalar_region()})"
    b.op("select_and_scatter", [x, b.having(shape), b.constant(())], x.shape, attributes, regions)


def convolution(b: Block) -> None:
    x = b.pick()
    if x.rank != 3:
        x = b.having((b.rng.choice(SIZES), 8, b.rng.choice(SIZES)))
    batch, length, features = x.shape
    width = b.rng.choice([1, min(length, 3), length])
    kernel = b.having((width, features, b.rng.choice(SIZES)))
    attributes = (
        "dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, "
        "batch_group_count = 1 : i64, feature_group_count = 1 : i64"
    )
    b.op("convolution", [x, kernel], (batch, length - width + 1, kernel.shape[2]), attributes)


def custom_call(b: Block) -> None:
    """With no rule, or with one that reorders the dimensions and marks one."""
    x = b.pick()
    order = b.rng.sample(range(x.rank), x.rank)
    attributes = 'call_target_name = "opaque"'
    if b.rng.random() < 0.85:
        factors = "ijk"[: x.rank]
        operand, result = ", ".join(factors), ", ".join(factors[d] for d in order)
        sizes = ", ".join(f"{factor}={size}" for factor, size in zip(factors, x.shape))
        mark = b.rng.choice(["need_replication", "permutation", "blocked_propagation"])
        marked = f" {mark}={{{b.rng.choice(factors)}}}" * b.rng.randrange(2)
        rule = f"([{operand}], [{operand}])->([{result}]) {{{sizes}}}{marked}, custom"
        attributes += f", sdy.sharding_rule = #sdy.op_sharding_rule<{rule}>"
    b.op("custom_call", [x, b.having(x.shape)], tuple(x.shape[d] for d in order), attributes)


# With how often each is drawn.
TENSOR_OPS: dict[Callable[[Block], None], int] = {
    unary: 6,
    binary: 16,
    clamp: 1,
    dot: 8,
    transpose: 4,
    reshape: 6,
    broadcast: 5,
    reduce: 3,
    static_slice: 2,
    pad: 1,
    concatenate: 2,
    reverse: 1,
    dynamic_slice: 1,
    dynamic_update_slice: 1,
    gather: 1,
    scatter: 1,
    sort: 1,
    pool: 1,
    convolution: 1,
    custom_call: 3,
}
