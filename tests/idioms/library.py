"""What generated programs call beside jax: layers that take several lines, and loops."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

Function = Callable[..., Any]
Dims = tuple[int, ...]
# For each argument, the dimension that is mapped or scanned over, if any.
Mapped = Sequence[int | None]


def rms_norm(x: Array, axis: int) -> Array:
    return x * lax.rsqrt(jnp.mean(x * x, axis, keepdims=True) + 1e-3)


def rotate_half(x: Array, axis: int) -> Array:
    first, second = jnp.split(x, 2, axis)
    return jnp.concatenate([-second, first], axis)


def glu(x: Array, axis: int) -> Array:
    value, gate = jnp.split(x, 2, axis)
    return value * jax.nn.sigmoid(gate)


def laplacian(x: Array, axes: Dims) -> Array:
    """On a periodic grid."""
    return sum((jnp.roll(x, 1, axis) + jnp.roll(x, -1, axis) - 2 * x for axis in axes), 0 * x)


def smooth(x: Array, axis: int, mode: str) -> Array:
    """The mean of three neighbours, as slices of a padded array."""
    padded = jnp.pad(x, [(1, 1) if d == axis else (0, 0) for d in range(x.ndim)], mode)
    left, middle, right = (
        lax.slice_in_dim(padded, i, i + x.shape[axis], 1, axis) for i in range(3)
    )
    return (left + middle + right) / 3


def max_pool(x: Array, window: Dims, strides: Dims, padding: str) -> Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, window, strides, padding)


def sum_pool(x: Array, window: Dims, strides: Dims, padding: str) -> Array:
    return lax.reduce_window(x, 0.0, lax.add, window, strides, padding)


def conv(x: Array, kernel: Array, stride: int, padding: str, dilation: int, groups: int) -> Array:
    """Channels are last. The padding may also be "CAUSAL"."""
    spatial = "HW"[: x.ndim - 2]
    causal = [(dilation * (size - 1), 0) for size in kernel.shape[:-2]]
    return lax.conv_general_dilated(
        x,
        kernel,
        [stride] * len(spatial),
        causal if padding == "CAUSAL" else padding,
        rhs_dilation=[dilation] * len(spatial),
        dimension_numbers=(f"N{spatial}C", f"{spatial}IO", f"N{spatial}C"),
        feature_group_count=groups,
    )


def _attend(queries: Array, keys: Array) -> Array:
    scores = jnp.einsum("...qd,...kd->...qk", queries, keys) / keys.shape[-1]
    return jnp.einsum("...qk,...kd->...qd", jax.nn.softmax(scores), keys)


def attention(x: Array, heads: int, fold: bool) -> Array:
    """With `fold`, batch and heads become one dimension for the products."""
    split = x.reshape(*x.shape[:-1], heads, -1).swapaxes(-2, -3)
    folded = split.reshape(-1, *split.shape[-2:]) if fold else split
    return _attend(folded, folded).reshape(split.shape).swapaxes(-2, -3).reshape(x.shape)


def local_attention(x: Array, block: int, look_back: bool) -> Array:
    """Each block of the sequence attends to itself and, with `look_back`, to the one before."""
    keys = blocks = x.reshape(*x.shape[:-2], -1, block, x.shape[-1])
    if look_back:
        before = jnp.pad(blocks[..., :-1, :, :], [(0, 0)] * (x.ndim - 2) + [(1, 0), (0, 0), (0, 0)])
        keys = jnp.concatenate([before, blocks], -2)
    return _attend(blocks, keys).reshape(x.shape)


def grad(f: Function) -> Function:
    """The gradients of a squared loss, for all arguments that are floats."""

    def gradients(*args: Array) -> Any:
        def loss(*args: Array) -> Array:
            return jnp.stack([jnp.mean(y * y) for y in jax.tree.leaves(f(*args))]).sum()

        floats = [i for i, arg in enumerate(args) if jnp.issubdtype(arg.dtype, jnp.floating)]
        return jax.grad(loss, floats)(*args)

    return gradients


def _scan(
    step: Function, initial: Any, args: Sequence[Array], mapped: Mapped, length: int | None = None
) -> Any:
    """`step` takes the carry and all arguments, of which the mapped ones are one slice."""

    def body(carry: Any, slices: list[Array | None]) -> Any:
        return step(carry, [arg if piece is None else piece for arg, piece in zip(args, slices)])

    stacks = [None if dim is None else jnp.moveaxis(arg, dim, 0) for arg, dim in zip(args, mapped)]
    return lax.scan(body, initial, stacks, length)


def _zeros(f: Function, args: Sequence[Array], mapped: Mapped) -> Any:
    """Of the shapes that `f` returns for one slice."""
    first = [arg if dim is None else jnp.take(arg, 0, dim) for arg, dim in zip(args, mapped)]
    return jax.tree.map(jnp.zeros_like, jax.eval_shape(f, *first))


def scan_layers(f: Function, mapped: Mapped, length: int) -> Function:
    """Applies `f` to its own result, with the next slice of the mapped arguments."""

    def layer(x: Array, now: Sequence[Array]) -> tuple[Array, None]:
        return jnp.tanh(f(x, *now[1:])), None

    return lambda *args: _scan(layer, args[0], args, mapped, length)[0]


def scan_map(f: Function, mapped: Mapped) -> Function:
    return lambda *args: _scan(lambda _, now: (None, f(*now)), None, args, mapped)[1]


def scan_sum(f: Function, mapped: Mapped) -> Function:
    def add(total: Any, now: Sequence[Array]) -> tuple[Any, None]:
        return jax.tree.map(jnp.add, total, f(*now)), None

    return lambda *args: _scan(add, _zeros(f, args, mapped), args, mapped)[0]


def scan_recurrence(f: Function, mapped: Mapped) -> Function:
    """Returns every state of a recurrence that `f` drives."""

    def advance(state: Any, now: Sequence[Array]) -> tuple[Any, Any]:
        state = jax.tree.map(lambda old, new: jnp.tanh(old / 2 + new), state, f(*now))
        return state, state

    return lambda *args: _scan(advance, _zeros(f, args, mapped), args, mapped)[1]
