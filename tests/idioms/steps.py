"""The steps of a program. Each gives an expression in `x`, or None if its shape does not suit."""

import math
from collections.abc import Callable

from tests.idioms.writer import Value, Writer, resized, subscript

Step = Callable[[Writer, Value], str | None]

# With how often each is drawn.
STEPS: dict[Step, int] = {}

_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
_RARE_PAD_MODES = ("linear_ramp", "maximum", "minimum", "mean", "median", "empty")


def _step(weight: int) -> Callable[[Step], Step]:
    def register(step: Step) -> Step:
        STEPS[step] = weight
        return step

    return register


def _factor(w: Writer, size: int) -> int | None:
    factors = [factor for factor in (2, 3, 4, 8, 16) if factor < size and size % factor == 0]
    return w.pick(*factors) if factors else None


def _range(w: Writer, size: int) -> slice:
    """A part of a dimension of at least two elements."""
    half, few = size // 2, min(w.pick(1, 1, 2, 3), size - 1)
    start = w.rng.randrange(size - 1)
    return w.pick(
        slice(few, None),
        slice(None, -few),
        slice(1, max(size - 1, 2)),
        slice(None, half),
        slice(half, None),
        slice(-few, None),
        slice(start, w.rng.randint(start + 1, size)),
        slice(w.pick(None, 1), None, 2),
    )


def _written(part: slice) -> str:
    bounds = (part.start, part.stop, part.step) if part.step else (part.start, part.stop)
    return ":".join("" if bound is None else str(bound) for bound in bounds)


# Arithmetic


@_step(3)
def activation(w: Writer, x: Value) -> str:
    return f"{w.pick('jnp.tanh', 'jax.nn.relu', 'jax.nn.gelu', 'jax.nn.silu')}({x})"


@_step(5)
def combine(w: Writer, x: Value) -> str:
    if w.chance(0.7):
        return f"{x} {w.pick('+', '*', '-')} {w.partner(x)}"
    dim, _ = w.dim(x)
    return f"{x} {w.pick('+', '*')} {w.floats(resized([1] * x.rank, dim, x.shape[dim]))}"


@_step(2)
def where(w: Writer, x: Value) -> str:
    if w.chance(0.5):
        return f"jnp.where({x} > 0, {x}, {w.partner(x)})"
    dim, size = w.dim(x)
    positions = f"lax.broadcasted_iota(int, {x.shape}, {dim})"
    return f"jnp.where({positions} <= {w.indices((), size)}, {x}, 0)"


@_step(8)
def project(w: Writer, x: Value) -> str:
    dim, size = w.dim(x) if w.chance(0.4) else (x.rank - 1, x.shape[-1])
    letters = "abcdef"[: x.rank]
    weight = w.floats((size, w.pick(size, w.size())))
    result = letters.replace(letters[dim], "z")
    return f"jnp.einsum('{letters},{letters[dim]}z->{result}', {x}, {weight})"


@_step(4)
def einsum(w: Writer, x: Value) -> str:
    """Each dimension is a batch, is contracted, or belongs to `x` alone."""
    sizes = dict(zip("abcdef", x.shape))
    roles = {letter: w.pick("batch", "contracted", "free") for letter in sizes}
    shared = [letter for letter, role in roles.items() if role != "free"]
    kept = [letter for letter, role in roles.items() if role != "contracted"]
    other = w.floats([*(sizes[letter] for letter in shared), w.size()])
    return f"jnp.einsum('{''.join(sizes)},{''.join(shared)}z->{''.join(kept)}z', {x}, {other})"


@_step(1)
def gram(w: Writer, x: Value) -> str | None:
    return f"{x} @ {x if w.chance(0.5) else w.partner(x)}.mT" if x.rank > 1 else None


@_step(5)
def normalize(w: Writer, x: Value) -> str:
    name = w.pick("jax.nn.softmax", "jax.nn.log_softmax", "jax.nn.standardize", "rms_norm")
    return f"{name}({x}, {w.pick(x.rank - 1, w.dim(x)[0])})"


@_step(3)
def reduce(w: Writer, x: Value) -> str:
    name = w.pick("jnp.sum", "jnp.mean", "jnp.max", "jnp.var", "jax.nn.logsumexp")
    return f"{name}({x}, {w.dims(x)}, keepdims={w.chance(0.3)})"


@_step(2)
def cumulative(w: Writer, x: Value) -> str:
    dim, _ = w.dim(x)
    return w.pick(
        f"jnp.cumsum({x}, {dim})",
        f"jnp.cumsum({x}, {dim})",
        f"lax.cumsum({x}, {dim}, reverse=True)",
        f"lax.cummax({x}, {dim})",
        f"lax.associative_scan(jnp.add, {x}, axis={dim})",
    )


@_step(1)
def triangle(w: Writer, x: Value) -> str | None:
    return f"jnp.{w.pick('tril', 'triu')}({x}, {w.pick(0, 0, 1, -1)})" if x.rank > 1 else None


@_step(2)
def fft(w: Writer, x: Value) -> str:
    dim, size = w.dim(x)
    if w.chance(0.5):
        return f"jnp.fft.fftn({x}, axes={w.dims(x)}).real"
    spectrum = f"jnp.fft.rfft({x}, axis={dim})"
    gains = w.floats(resized([1] * x.rank, dim, size // 2 + 1))
    return f"jnp.fft.irfft({spectrum} * {gains}, {size}, {dim})"


# Layout


@_step(4)
def fold(w: Writer, x: Value) -> str | None:
    if x.rank < 2:
        return None
    dim = w.rng.randrange(x.rank - 1)
    return f"{x}.reshape{(*x.shape[:dim], math.prod(x.shape[dim : dim + 2]), *x.shape[dim + 2 :])}"


@_step(4)
def unfold(w: Writer, x: Value) -> str | None:
    dim, size = w.dim(x)
    if not (factor := _factor(w, size)):
        return None
    sizes = w.pick((factor, size // factor), (size // factor, factor))
    return f"{x}.reshape{resized(x.shape, dim, *sizes)}"


@_step(4)
def transpose(w: Writer, x: Value) -> str | None:
    order = w.rng.sample(range(x.rank), x.rank)
    return f"{x}.transpose{tuple(order)}" if order != sorted(order) else None


@_step(2)
def constrain(w: Writer, x: Value) -> str:
    return f"lax.with_sharding_constraint({x}, {w.spec(x.shape, 0.8)})"


# Shifts


@_step(5)
def cut(w: Writer, x: Value) -> str | None:
    dim, size = w.dim(x)
    if size < 2:
        return None
    index = w.pick(0, -1, size // 2) if w.chance(0.2) else _written(_range(w, size))
    return f"{x}{subscript(dim, index)}"


@_step(4)
def pad(w: Writer, x: Value) -> str:
    dims, width = w.dims(x), w.pick(1, 1, 2, 3, 4)
    sides = w.pick((width, width), (width, 0), (0, width))
    widths = [sides if dim in dims else (0, 0) for dim in range(x.rank)]
    mode = w.pick(*_RARE_PAD_MODES) if w.chance(0.15) else w.pick("constant", *_PAD_MODES)
    return f"jnp.pad({x}, {widths}, '{mode}')"


@_step(2)
def roll(w: Writer, x: Value) -> str:
    dim, size = w.dim(x)
    return f"jnp.roll({x}, {w.pick(1, -1, 2, -3, size // 2, w.rng.randint(1, size))}, {dim})"


@_step(2)
def flip(w: Writer, x: Value) -> str:
    return f"jnp.flip({x}, {w.dims(x)})"


@_step(3)
def stencil(w: Writer, x: Value) -> str:
    dim, _ = w.dim(x)
    return w.pick(
        f"jnp.diff({x}, {w.pick(1, 1, 2)}, {dim})",
        f"jnp.diff({x}, axis={dim}, prepend=0.0)",
        f"laplacian({x}, {w.dims(x)})",
        f"smooth({x}, {dim}, '{w.pick(*_PAD_MODES)}')",
    )


@_step(3)
def concatenate(w: Writer, x: Value) -> str:
    dim, _ = w.dim(x)
    other = w.partner(x) if w.chance(0.6) else w.floats(resized(x.shape, dim, w.pick(1, w.size())))
    first, second = w.pick((x, other), (other, x))
    return f"jnp.concatenate([{first}, {second}], {dim})"


@_step(1)
def stack(w: Writer, x: Value) -> str:
    return f"jnp.stack([{x}, {w.partner(x)}], {w.rng.randint(0, x.rank)})"


@_step(3)
def split(w: Writer, x: Value) -> str | None:
    dim, size = w.dim(x)
    if size % 2 == 0 and w.chance(0.7):
        return f"{w.pick('glu', 'rotate_half')}({x}, {dim})"
    parts = w.pick(3, 4)
    return f"sum(jnp.split({x}, {parts}, {dim}))" if size % parts == 0 else None


@_step(2)
def repeat(w: Writer, x: Value) -> str:
    dim, times = w.dim(x)[0], w.pick(2, 2, 3, 4)
    return w.pick(
        f"jnp.repeat({x}, {times}, {dim})", f"jnp.tile({x}, {resized([1] * x.rank, dim, times)})"
    )


# Indexing


@_step(3)
def update_range(w: Writer, x: Value) -> str | None:
    dim, size = w.dim(x)
    if size < 2:
        return None
    part = _range(w, size)
    update = w.floats(resized(x.shape, dim, len(range(size)[part]))) if w.chance(0.7) else 1.0
    return f"{x}.at{subscript(dim, _written(part))}.{w.pick('set', 'add')}({update})"


@_step(2)
def update_rows(w: Writer, x: Value) -> str:
    dim, size = w.dim(x)
    rows = w.pick((), (w.size(),))
    where, update = w.indices(rows, size), w.floats(resized(x.shape, dim, *rows))
    return f"{x}.at{subscript(dim, where)}.{w.pick('set', 'add')}({update})"


@_step(3)
def take(w: Writer, x: Value) -> str:
    dim, size = w.dim(x)
    rows = w.indices(w.pick((w.size(),), (size,), (4, w.size())), size)
    return w.pick(f"jnp.take({x}, {rows}, {dim})", f"{x}{subscript(dim, rows)}")


@_step(2)
def take_along_axis(w: Writer, x: Value) -> str:
    dim, size = w.dim(x)
    where = w.indices(resized(x.shape, dim, w.pick(1, 4, size)), size)
    return f"jnp.take_along_axis({x}, {where}, {dim})"


@_step(2)
def one_per_row(w: Writer, x: Value) -> str | None:
    """As in reading the logit of a label, or writing to a cache at each sequence's position."""
    if x.rank < 2:
        return None
    index = f"[jnp.arange({x.shape[0]}), {w.indices(x.shape[:1], x.shape[1])}]"
    if w.chance(0.5):
        return f"{x}{index}"
    return f"{x}.at{index}.{w.pick('set', 'add')}({w.floats(resized(x.shape, 1))})"


@_step(2)
def computed_indices(w: Writer, x: Value) -> str:
    dim, size = w.dim(x)
    index = w.pick(
        f"jnp.arange(0, {size}, 2)",
        f"jnp.arange({2 * size}) // 2",
        f"(jnp.arange({size}) + 1) % {size}",
        f"jnp.maximum(jnp.arange({size}) - 1, 0)",
        f"jnp.arange({size - 2})[:, None] + jnp.arange(3)",
    )
    return f"{x}{subscript(dim, index)}"


@_step(3)
def dynamic_slice(w: Writer, x: Value) -> str:
    dim, size = w.dim(x)
    length = w.pick(1, max(size // 4, 1), max(size // 2, 1))
    start = w.indices((), size - length + 1)
    if w.chance(0.5):
        return f"lax.dynamic_slice_in_dim({x}, {start}, {length}, {dim})"
    update = w.floats(resized(x.shape, dim, length))
    return f"lax.dynamic_update_slice_in_dim({x}, {update}, {start}, {dim})"


@_step(1)
def one_hot(w: Writer, x: Value) -> str:
    size = x.shape[-1]
    labels = f"jnp.argmax({x}, -1)" if w.chance(0.4) else w.indices(x.shape[:-1], size)
    return f"{x} * jax.nn.one_hot({labels}, {size})"


@_step(1)
def segment_sum(w: Writer, x: Value) -> str:
    segments = w.size()
    return f"jax.ops.segment_sum({x}, {w.indices(x.shape[:1], segments)}, {segments})"


@_step(2)
def sort(w: Writer, x: Value) -> str:
    dim, size = w.dim(x)
    if w.chance(0.3):
        return f"jnp.take({x}, jnp.argsort({w.indices((size,), size)}), {dim})"
    largest = subscript(dim, f"-{min(size, 4)}:") if w.chance(0.3) else ""
    return f"jnp.sort({x}, {dim}){largest}"


@_step(1)
def top_k(w: Writer, x: Value) -> str:
    return f"lax.top_k({x}, {min(w.pick(1, 2, 4, 8), x.shape[-1])})[0]"


# Windows


@_step(3)
def pool(w: Writer, x: Value) -> str:
    dims = (1, 2) if x.rank == 4 else w.dims(x)
    sizes = w.pick((2, 2), (3, 2), (3, 1), (4, 4))
    window, strides = (tuple(n if dim in dims else 1 for dim in range(x.rank)) for n in sizes)
    name, padding = w.pick("max_pool", "sum_pool"), w.pick("SAME", "VALID")
    return f"{name}({x}, {window}, {strides}, '{padding}')"


@_step(5)
def convolve(w: Writer, x: Value) -> str | None:
    if x.rank not in (3, 4):
        return None
    channels, window = x.shape[-1], [w.pick(1, 2, 3, 3, 3, 5)] * (x.rank - 2)
    if w.chance(0.15):
        kernel = w.floats((*window, channels, w.pick(4, 8)))
        return f"lax.conv_transpose({x}, {kernel}, {(2,) * len(window)}, 'SAME')"
    groups = w.pick(1, 1, 1, channels)
    features = channels if groups > 1 else w.pick(channels, 8, 16)
    kernel = w.floats((*window, channels // groups, features))
    stride, dilation = w.pick((1, 1), (1, 1), (2, 1), (1, 2))
    padding = w.pick("SAME", "SAME", "VALID", "CAUSAL")
    return f"conv({x}, {kernel}, {stride}, '{padding}', {dilation}, {groups})"


@_step(2)
def resize(w: Writer, x: Value) -> str:
    dims, scale = (1, 2) if x.rank == 4 else w.dims(x), w.pick(2, 2, 0.5, 1.5)
    shape = tuple(math.ceil(n * scale) if dim in dims else n for dim, n in enumerate(x.shape))
    return f"jax.image.resize({x}, {shape}, '{w.pick('nearest', 'linear')}')"


@_step(2)
def attend(w: Writer, x: Value) -> str | None:
    heads = _factor(w, x.shape[-1])
    return f"attention({x}, {heads}, fold={w.chance(0.5)})" if heads and x.rank > 1 else None


@_step(2)
def attend_locally(w: Writer, x: Value) -> str | None:
    block = _factor(w, x.shape[-2]) if x.rank > 1 else None
    return f"local_attention({x}, {block}, look_back={w.chance(0.5)})" if block else None
