"""Small programs of kinds that partitioners tend to get wrong or to make needlessly dear."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from tests.tools.make_corpus.common import Arg, Jit, P, Tree, constrain, indices, program


@program(x=2)
def update_at_clamped_start() -> Jit:
    """A run-time start past the end is clamped in the whole tensor, not in a tile."""
    return Jit(
        lambda x, u, i: lax.dynamic_update_slice(x, u, (0, i)),
        (Arg((4, 8), P(None, "x")), Arg((4, 1)), Arg((), P(), jnp.int32, (8, 12))),
        P(None, "x"),
    )


@program(d=8)
def shift_rows_then_fill() -> Jit:
    """Rows move up by one and the last is filled: one row from a neighbour."""
    return Jit(
        lambda x, s: x.at[:-1].set(x[1:]).at[-1].set(s), (Arg((16, 16), P("d")), Arg(())), P("d")
    )


@program(d=4)
def rotate_by_negative_pads() -> Jit:
    """Two rotations built from negative pads, at one element per device."""

    def f(x: Array) -> Array:
        def cut(low: int, high: int) -> Array:
            return lax.pad(x, 0.0, [(-low, -high, 0)])

        return jnp.concatenate([cut(3, 0), cut(0, 1)]) + jnp.concatenate([cut(1, 0), cut(0, 3)])

    return Jit(f, (Arg((4,), P("d")),), P("d"))


@program(tp=4)
def embedding_gradient() -> Jit:
    """Ids, updates and table share an axis. Gathering the updates is cheaper than
    summing tables.
    """
    return Jit(
        lambda ids, u: jnp.zeros((64, 8)).at[ids].add(u),
        (indices((16,), P("tp"), 64), Arg((16, 8), P("tp"))),
        P("tp"),
    )


@program(dp=2, fsdp=4)
def partial_sum_partly_scattered() -> Jit:
    """A sum pending on two axes, wanted split on one: scatter first, then reduce the rest."""
    both = ("dp", "fsdp")
    return Jit(
        lambda a, b: a @ b, (Arg((64, 512), P(None, both)), Arg((512, 64), P(both))), P("fsdp")
    )


@program(x=2)
def partial_sum_then_nonlinear() -> Jit:
    """A pending sum is finished once, before a maximum, a square and a bias."""

    def f(a: Array, b: Array) -> Tree:
        y = a @ b
        return y.max(), y * y, y + 1

    return Jit(f, (Arg((4, 64), P(None, "x")), Arg((64, 4), P("x"))), (P(), P(), P()))


@program(x=4, y=2)
def reshard_without_replicating() -> Jit:
    """Two axes move onto one dimension; the whole tensor is never needed."""
    return Jit(lambda x: x, (Arg((16, 16, 16), P("y", None, "x")),), P(None, ("x", "y"), None))


@program(d=8)
def grouped_convolution() -> Jit:
    """A grouped convolution split on its batch is local."""
    return Jit(
        lambda x, k: lax.conv_general_dilated(
            x, k, (1, 1), "SAME", feature_group_count=2, dimension_numbers=("NHWC", "HWIO", "NHWC")
        ),
        (Arg((8, 8, 8, 4), P("d")), Arg((3, 3, 2, 4))),
        P("d"),
    )


@program(d=8)
def write_fixed_rows() -> Jit:
    """Three fixed rows are written from a replicated update: a masked local write."""
    return Jit(lambda x, u: x.at[:3].set(u), (Arg((64, 16), P("d")), Arg((3, 16))), P("d"))


@program(layers=8)
def pick_one_layer() -> Jit:
    """One layer of a stack that is split by layer: only that layer moves."""
    return Jit(
        lambda w, i: lax.dynamic_index_in_dim(w, i, keepdims=False),
        (Arg((8, 32, 32), P("layers")), indices((), P(), 8)),
        P(),
    )


@program(d=8)
def top_k_split_rows() -> Jit:
    """top_k of whole rows is local."""
    return Jit(lambda x: tuple(lax.top_k(x, 4)), (Arg((16, 512), P("d")),), (P("d"), P("d")))


@program(d=8)
def top_k_split_columns() -> Jit:
    """top_k along a split dimension gathers k candidates from each device."""
    return Jit(lambda x: tuple(lax.top_k(x, 4)), (Arg((2, 8192), P(None, "d")),), (P(), P()))


@program(d=4)
def accumulate_in_loop() -> Jit:
    """A sum carried through a loop stays pending and is reduced once, after it."""

    def f(w: Array, xs: Array) -> Array:
        return lax.scan(lambda g, x: (g + x.T @ jnp.tanh(x @ w), None), jnp.zeros_like(w), xs)[0]

    return Jit(f, (Arg((16, 16)), Arg((4, 256, 16), P(None, "d"))), P())


@program(model=4)
def heads_do_not_divide() -> Jit:
    """30 heads on 4 devices: half of the axis can stay on the heads."""
    return Jit(
        lambda x: jax.nn.softmax(x.reshape(4, 30, 128)).reshape(4, 3840),
        (Arg((4, 3840), P(None, "model")),),
        P(None, "model"),
    )


@program(a=2, b=4)
def loop_varies_on_one_axis() -> Jit:
    """The predicate varies over a and the body sums over b: the carry varies over a alone."""

    def local(x: Array) -> Array:
        z, y = x + lax.axis_index("a"), x + lax.axis_index("b")
        i = lax.pcast(0, "a", to="varying")
        return lax.while_loop(
            lambda c: c[1] < 9, lambda c: (c[0] + 1, c[1] + lax.psum(y, "b")), (i, z)
        )[1][None]

    return Jit(
        lambda x: jax.shard_map(local, in_specs=P(), out_specs=P("a"))(x),
        (Arg((), P(), jnp.float32, (0.55, 0.7)),),
    )


@program(a=2, b=4)
def loop_batched_on_one_axis() -> Jit:
    """The same loop batched with vmap: the carry is split on a and must not pick up b."""

    def f(z: Array, y: Array) -> Array:
        def loop(z: Array) -> Array:
            return lax.while_loop(
                lambda c: c[1] < 20, lambda c: (c[0] + 1, c[1] + y.sum()), (0, z)
            )[1]

        return jax.vmap(loop)(constrain(z, "a"))

    return Jit(
        f, (Arg((2,), P("a"), jnp.float32, (0, 9)), Arg((4,), P("b"), jnp.float32, (0.5, 1)))
    )
