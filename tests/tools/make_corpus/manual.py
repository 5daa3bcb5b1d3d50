"""shard_map: collectives written by the user."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from tests.tools.make_corpus.common import (
    Arg,
    Jit,
    P,
    Tree,
    constrain,
    program,
    sgd_step,
    weight,
)
from tests.tools.make_corpus.transformer import attend


def ring(size: int) -> list[tuple[int, int]]:
    return [(i, (i + 1) % size) for i in range(size)]


@program(data=2, model=4)
def manual_fsdp_tp_train() -> Jit:
    """MLP with all_gather, psum_scatter and pmean, differentiated through the shard_map."""
    params = (weight((32, 128), P("data", "model")), weight((128, 32), P("model", "data")))

    @jax.shard_map(in_specs=(tuple(p.spec for p in params), P("data", "model")), out_specs=P())
    def loss(p: Tree, x: Array) -> Array:
        up, down = (lax.all_gather(w, "data", axis=axis, tiled=True) for axis, w in enumerate(p))
        y = jax.nn.gelu(lax.all_gather(x, "model", axis=1, tiled=True) @ up) @ down
        y = lax.psum_scatter(y, "model", scatter_dimension=1, tiled=True)
        return lax.pmean(jnp.mean((y - x) ** 2), ("data", "model"))

    return sgd_step(loss, params, Arg((256, 32), P("data", "model")))


@program(data=2, context=4)
def manual_ring_attention() -> Jit:
    """Ring attention: keys and values travel by ppermute in a scan."""
    spec = P("data", "context")

    @jax.shard_map(in_specs=spec, out_specs=spec)
    def f(q: Array, k: Array, v: Array) -> Array:
        def step(state: Tree, _: Any) -> Tree:
            total, norm, k, v = state
            weights = jnp.exp(jnp.einsum("bsnh,btnh->bsnt", q, k) / 4)
            total += jnp.einsum("bsnt,btnh->bsnh", weights, v)
            return (total, norm + weights.sum(-1), *lax.ppermute((k, v), "context", ring(4))), None

        (total, norm, _, _), _ = lax.scan(step, (q * 0, q[..., 0] * 0, k, v), length=4)
        return total / norm[..., None]

    return Jit(f, (Arg((2, 128, 2, 16), spec),) * 3)


@program(data=2, context=3)
def manual_ulysses() -> Jit:
    """all_to_all from sequence to heads around attention, projections outside the shard_map."""

    @jax.shard_map(in_specs=P("data", "context"), out_specs=P("data", "context"))
    def attention(*qkv: Array) -> Array:
        y = attend(*(lax.all_to_all(t, "context", 2, 1, tiled=True) for t in qkv))
        return lax.all_to_all(y, "context", 1, 2, tiled=True)

    def f(x: Array, qkv: Array, out: Array) -> Array:
        return jnp.einsum("bsnh,nhd->bsd", attention(*jnp.einsum("bsd,tdnh->tbsnh", x, qkv)), out)

    return Jit(
        f,
        (
            Arg((2, 96, 48), P("data", "context")),
            weight((3, 48, 6, 8), P(None, "data"), fan_in=48),
            weight((6, 8, 48), P(None, None, "data"), fan_in=48),
        ),
    )


@program(stage=2, data=2, model=2)
def manual_partial_pipeline() -> Jit:
    """GPipe loop that is manual over the stage axis only; data and model are left to
    propagation.
    """

    @jax.shard_map(
        in_specs=(P(), P("stage"), P("stage")),
        out_specs=P("stage"),
        axis_names={"stage"},
        check_vma=False,
    )
    def stages(x: Array, up: Array, down: Array) -> Array:
        def tick(received: Array, fresh: Array) -> Tree:
            x = jnp.where(lax.axis_index("stage") == 0, fresh, received)
            y = x + constrain(jax.nn.relu(x @ up[0]), "data", "model") @ down[0]
            return lax.ppermute(y, "stage", [(0, 1)]), y

        return lax.scan(tick, jnp.zeros_like(x[0]), jnp.pad(x, ((0, 1), (0, 0), (0, 0))))[1][
            None, 1:
        ]

    return Jit(
        lambda *args: stages(*args)[-1],
        (
            Arg((4, 64, 32), P(None, "data")),
            weight((2, 32, 128), P("stage", None, "model"), fan_in=32),
            weight((2, 128, 32), P("stage", "model"), fan_in=128),
        ),
    )


@program(a=2, b=4)
def manual_nested() -> Jit:
    """Nested shard_maps with pmax and an untiled all_gather; the argument needs
    resharding first.
    """

    @jax.shard_map(in_specs=P(None, "b"), out_specs=P(None, "b"), axis_names={"b"})
    def inner(x: Array) -> Array:
        return x - lax.pmax(x.max(1, keepdims=True), "b")

    @jax.shard_map(in_specs=P("a"), out_specs=P("a"), axis_names={"a"})
    def outer(x: Array) -> Array:
        return inner(x) * lax.all_gather(x.mean(0), "a").sum(0)

    return Jit(outer, (Arg((32, 64), P("b", "a")),))
