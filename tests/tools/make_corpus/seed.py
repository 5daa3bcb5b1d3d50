"""The smallest programs: each has a plan that can be checked by hand."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from tests.tools.make_corpus.common import Arg, Jit, P, Tree, program


@program(X=2, Y=2)
def seed_matmul_outer() -> Jit:
    """(8,16) @ (16,32) with P(X,None) and P(None,Y): no communication."""
    return Jit(lambda a, b: a @ b, (Arg((8, 16), P("X", None)), Arg((16, 32), P(None, "Y"))))


@program(X=2, Y=2)
def seed_matmul_contracting() -> Jit:
    """(8,16) @ (16,32) with P(None,X) and P(X,None): the contracted dimension is sharded."""
    return Jit(lambda a, b: a @ b, (Arg((8, 16), P(None, "X")), Arg((16, 32), P("X", None))))


@program(a=2, b=4)
def seed_shard_map_while() -> Jit:
    """A while loop in a shard_map whose body uses axis_index and psum over b."""

    def local(x: Array) -> Array:
        def body(state: Tree) -> Tree:
            i, x = state
            return i + 1, 0.5 * x + 0.1 * lax.psum(x * lax.axis_index("b"), "b")

        return lax.while_loop(lambda state: state[0] < 3, body, (0, x))[1]

    return Jit(
        lambda x: jax.shard_map(local, in_specs=P("a", "b"), out_specs=P("a", "b"))(x),
        (Arg((8, 16), P("a", "b")),),
    )


@program(X=2, Y=2)
def seed_scalars_unused() -> Jit:
    """0-d arguments and results, a constant result, and multi-result ops with unused results."""

    def f(x: Array, scale: Array) -> Tree:
        _, order = lax.sort_key_val(x, lax.broadcasted_iota(jnp.int32, x.shape, 1))
        _, total = lax.fori_loop(0, 2, lambda i, s: (s[0] * scale, s[1] + s[0].sum()), (x, 0.0))
        return total, scale, jnp.float32(1.5), order, jnp.argmax(x)

    return Jit(f, (Arg((8, 16), P("X", None)), Arg(())))
