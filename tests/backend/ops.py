"""StableHLO's local ops in NumPy. Each takes a Call, and gives a result or a list of them."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# A region over scalars. As it is elementwise, it takes whole arrays too.
Region = Callable[..., list[Array]]


@dataclasses.dataclass(frozen=True)
class Call:
    operands: list[Array]
    attributes: dict[str, Any]
    regions: list[Region]
    shape: tuple[int, ...]  # Of the first result.
    dtype: np.dtype[Any]

    def __getitem__(self, name: str) -> Any:
        return self.attributes[name]


def _divide(a: Array, b: Array) -> Array:
    return (a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b


def _shift_right_logical(a: Array, b: Array) -> Array:
    unsigned = f"u{a.itemsize}"
    return a.astype(unsigned) >> b.astype(unsigned)


_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "add": np.add,
    "and": np.bitwise_and,
    "clamp": lambda low, x, high: np.clip(x, low, high),
    "convert": lambda x: x,
    "cosine": np.cos,
    "divide": _divide,
    "exponential": np.exp,
    "is_finite": np.isfinite,
    "log": np.log,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "multiply": np.multiply,
    "negate": np.negative,
    "not": np.invert,
    "optimization_barrier": lambda *values: list(values),
    "or": np.bitwise_or,
    "power": np.power,
    "remainder": np.fmod,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "select": np.where,
    "shift_left": np.left_shift,
    "shift_right_logical": _shift_right_logical,
    "sign": np.sign,
    "sine": np.sin,
    "sqrt": np.sqrt,
    "square": np.square,
    "subtract": np.subtract,
    "tanh": np.tanh,
    "xor": np.bitwise_xor,
}
_COMPARISONS: dict[str, np.ufunc] = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "GE": np.greater_equal,
    "GT": np.greater,
    "LE": np.less_equal,
    "LT": np.less,
}


def _others(rank: int, *taken: list[int]) -> list[int]:
    return [d for d in range(rank) if not any(d in dims for dims in taken)]


def _constant(op: Call) -> Array:
    elements = np.array(op["value"])
    if op.dtype.kind == "c":
        elements = elements.view(np.complex128)
    return np.full(op.shape, elements[0]) if len(elements) == 1 else elements.reshape(op.shape)


def _broadcast(op: Call) -> Array:
    dims = op["broadcast_dimensions"]
    ordered = op.operands[0].transpose(np.argsort(dims))
    return np.broadcast_to(np.expand_dims(ordered, tuple(_others(len(op.shape), dims))), op.shape)


def _slice(op: Call) -> Array:
    bounds = zip(op["start_indices"], op["limit_indices"], op["strides"], strict=True)
    return op.operands[0][tuple(slice(*bound) for bound in bounds)]


def _pad(op: Call) -> Array:
    x, fill = op.operands
    result = np.full(op.shape, fill)
    edges = zip(x.shape, op["edge_padding_low"], op["interior_padding"], strict=True)
    places = [low + np.arange(size) * (gap + 1) for size, low, gap in edges]
    kept = [(place >= 0) & (place < size) for place, size in zip(places, op.shape)]
    result[np.ix_(*(place[keep] for place, keep in zip(places, kept)))] = x[np.ix_(*kept)]
    return result


def _window(x: Array, starts: list[Array], sizes: list[int]) -> tuple[slice, ...]:
    firsts = [min(max(int(s), 0), whole - n) for s, whole, n in zip(starts, x.shape, sizes)]
    return tuple(slice(first, first + n) for first, n in zip(firsts, sizes))


def _dynamic_slice(op: Call) -> Array:
    x, *starts = op.operands
    return x[_window(x, starts, op["slice_sizes"])]


def _dynamic_update_slice(op: Call) -> Array:
    x, update, *starts = op.operands
    result = x.copy()
    result[_window(x, starts, list(update.shape))] = update
    return result


def _dot_general(op: Call) -> Array:
    lhs, rhs = (x.astype(np.result_type(op.dtype, np.float32)) for x in op.operands)
    left, right = list(range(lhs.ndim)), list(range(lhs.ndim, lhs.ndim + rhs.ndim))
    for kind in ("batching", "contracting"):
        for a, b in zip(op[f"lhs_{kind}_dimensions"], op[f"rhs_{kind}_dimensions"], strict=True):
            right[b] = a
    free = [d for d in left + right if (d in left) != (d in right)]
    return np.einsum(lhs, left, rhs, right, op["lhs_batching_dimensions"] + free, optimize=True)


def _reduce(op: Call) -> list[Array]:
    count, dims = len(op.operands) // 2, op["dimensions"]
    results = [np.broadcast_to(initial, op.shape) for initial in op.operands[count:]]
    rows = [np.moveaxis(x, dims, range(len(dims))) for x in op.operands[:count]]
    rows = [x.reshape(int(np.prod(x.shape[: len(dims)])), *op.shape) for x in rows]
    while length := len(rows[0]):  # Each round halves them.
        if length % 2:
            results = op.regions[0](*results, *(x[-1] for x in rows))
        rows = op.regions[0](*(x[: length - 1 : 2] for x in rows), *(x[1::2] for x in rows))
    return results


def _table_places(
    table: Array, indices: Array, shape: tuple[int, ...], vector_dim: int, numbers: list[list[int]]
) -> tuple[list[Array], list[Array]]:
    """For each element of a gather's result or a scatter's updates, which have `shape`: where its
    window starts in each dimension of the table, and its offset from there."""
    windows, collapsed, table_batch, indices_batch, indexed = numbers
    grid = np.indices(shape)
    vectors = np.moveaxis(
        indices[..., None] if vector_dim == indices.ndim else indices, vector_dim, 0
    )
    batch = tuple(grid[d] for d in _others(len(shape), windows))
    starts, offsets = ([np.zeros(shape, int) for _ in table.shape] for _ in range(2))
    for d, component in zip(indexed, vectors, strict=True):
        starts[d] += component[batch].astype(int)
    for d, paired in zip(table_batch, indices_batch, strict=True):
        offsets[d] = batch[paired - (paired > vector_dim)]
    for d, window in zip(_others(table.ndim, collapsed, table_batch), windows, strict=True):
        offsets[d] = grid[window]
    return starts, offsets


def _gather(op: Call) -> Array:
    table, indices = op.operands
    names = "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims"
    numbers = [op[name] for name in (*names.split(), "start_index_map")]
    starts, offsets = _table_places(table, indices, op.shape, op["index_vector_dim"], numbers)
    lasts = np.subtract(table.shape, op["slice_sizes"])
    return table[tuple(np.clip(s, 0, last) + o for s, o, last in zip(starts, offsets, lasts))]


def _scatter(op: Call) -> Array:
    table, indices, updates = op.operands
    names = "update_window_dims inserted_window_dims input_batching_dims"
    names += " scatter_indices_batching_dims scatter_dims_to_operand_dims"
    numbers = [op[name] for name in names.split()]
    starts, offsets = _table_places(table, indices, updates.shape, op["index_vector_dim"], numbers)
    places = [start + offset for start, offset in zip(starts, offsets)]
    inside = np.all([(place >= 0) & (place < n) for place, n in zip(places, table.shape)], axis=0)
    targets = np.ravel_multi_index([place[inside] for place in places], table.shape)
    result, values = table.flatten(), updates[inside]
    while len(targets):  # Each round takes one update for each element.
        now, first = np.unique(targets, return_index=True)
        result[now] = op.regions[0](result[now], values[first])[0]
        targets, values = np.delete(targets, first), np.delete(values, first)
    return result.reshape(table.shape)


def _sort(op: Call) -> list[Array]:
    rows = [np.moveaxis(x, op["dimension"], -1) for x in op.operands]
    pairs = [side for x in rows for side in np.broadcast_arrays(x[..., None, :], x[..., None])]
    (before,) = op.regions[0](*pairs)
    order = np.argsort(before.sum(-1), axis=-1, kind="stable")
    return [np.moveaxis(np.take_along_axis(x, order, -1), -1, op["dimension"]) for x in rows]


def _top_k(op: Call) -> list[Array]:
    order = np.argsort(-op.operands[0], axis=-1, kind="stable")[..., : op["k"]]
    return [np.take_along_axis(op.operands[0], order, -1), order]


def _apply(function: Callable[..., Any], op: Call) -> Any:
    return function(*op.operands)


OPS: dict[str, Callable[[Call], Any]] = {
    **{name: functools.partial(_apply, function) for name, function in _ELEMENTWISE.items()},
    "bitcast_convert": lambda op: op.operands[0].view(op.dtype),
    "broadcast_in_dim": _broadcast,
    "compare": lambda op: _COMPARISONS[op["comparison_direction"]](*op.operands),
    "concatenate": lambda op: np.concatenate(op.operands, op["dimension"]),
    "constant": _constant,
    "dot_general": _dot_general,
    "dynamic_slice": _dynamic_slice,
    "dynamic_update_slice": _dynamic_update_slice,
    "gather": _gather,
    "iota": lambda op: np.indices(op.shape)[op["iota_dimension"]],
    "pad": _pad,
    "reduce": _reduce,
    "reshape": lambda op: op.operands[0].reshape(op.shape),
    "reverse": lambda op: np.flip(op.operands[0], op["dimensions"]),
    "scatter": _scatter,
    "slice": _slice,
    "sort": _sort,
    "top_k": _top_k,
    "transpose": lambda op: op.operands[0].transpose(op["permutation"]),
}
