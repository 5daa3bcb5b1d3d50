"""Mixtures of experts."""

import jax
import jax.numpy as jnp
from jax import Array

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
from tests.tools.make_corpus.transformer import Decoder, route


@program(expert=8)
def moe_einsum_dispatch() -> Jit:
    """GShard layer: top-2 einsum dispatch and combine, only the arguments and result annotated."""

    def f(x: Array, router: Array, up: Array, down: Array) -> Array:
        dispatch, combine = route(x, router, 8)
        hidden = jax.nn.relu(
            jnp.einsum("egcd,edf->egcf", jnp.einsum("gsec,gsd->egcd", dispatch, x), up)
        )
        return jnp.einsum("gsec,egcd->gsd", combine, jnp.einsum("egcf,efd->egcd", hidden, down))

    return Jit(
        f,
        (
            Arg((8, 32, 32), P("expert")),
            weight((32, 8)),
            weight((8, 32, 128), P("expert"), fan_in=32),
            weight((8, 128, 32), P("expert"), fan_in=128),
        ),
        P("expert"),
    )


@program(fsdp=2, expert=2, model=2)
def moe_train_expert_parallel() -> Jit:
    """One-layer MoE decoder with FSDP, expert and tensor parallelism, SGD step."""
    return sgd_step(
        *Decoder(
            layers=1,
            experts=4,
            hidden=96,
            data=("fsdp", "expert"),
            fsdp="fsdp",
            expert="expert",
            tensor="model",
        ).training()
    )


@program(expert=4)
def moe_sort_routing() -> Jit:
    """Top-1 routing by a global argsort, gather into equal expert groups, and the
    inverse gather.
    """

    def f(x: Array, router: Array, up: Array, down: Array) -> Array:
        order = jnp.argsort((x @ router).argmax(-1))
        groups = constrain(x[order].reshape(8, -1, 32), "expert")
        y = jax.nn.gelu(groups @ up) @ down
        return x + y.reshape(x.shape)[jnp.argsort(order)]

    return Jit(
        f,
        (
            Arg((256, 32), P("expert")),
            weight((32, 8)),
            weight((8, 32, 128), P("expert"), fan_in=32),
            weight((8, 128, 32), P("expert"), fan_in=128),
        ),
        P("expert"),
    )


@program(data=2, expert=4)
def moe_scatter_routing() -> Jit:
    """Switch layer: per-group scatter into capacity slots, gather back, balance loss, SGD step."""

    def loss(p: Tree, x: Array) -> Array:
        gates = jax.nn.softmax(x @ p["router"])
        choice = gates.argmax(-1)
        chosen = jax.nn.one_hot(choice, 4, dtype=jnp.int32)
        slot = jnp.sum(jnp.cumsum(chosen, 1) * chosen, -1) - 1

        def fill(x: Array, e: Array, s: Array) -> Array:
            return jnp.zeros((4, 10, 32)).at[e, s].add(x, mode="drop")

        buffers = constrain(jax.vmap(fill)(x, choice, slot), "data", "expert")
        y = jnp.einsum(
            "gecf,efd->gecd", jax.nn.relu(jnp.einsum("gecd,edf->gecf", buffers, p["up"])), p["down"]
        )
        y = jax.vmap(lambda y, e, s: y.at[e, s].get(mode="fill", fill_value=0))(y, choice, slot)
        balance = jnp.mean(gates.mean(1) * chosen.mean(1))
        return jnp.mean((y * gates.max(-1, keepdims=True) - x) ** 2) + balance

    params = dict(
        router=weight((32, 4)),
        up=weight((4, 32, 128), P("expert"), fan_in=32),
        down=weight((4, 128, 32), P("expert"), fan_in=128),
    )
    return sgd_step(loss, params, Arg((16, 32, 32), P(("data", "expert"))))
