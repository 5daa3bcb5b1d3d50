"""Recommenders: tables much larger than the rows a batch touches."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from tests.tools.make_corpus.common import (
    Arg,
    Jit,
    P,
    Tree,
    indices,
    program,
    sgd_step,
    weight,
)


@program(x=8)
def rec_dlrm_train() -> Jit:
    """DLRM with row-sharded, column-sharded and replicated tables, batch on the same axis, SGD
    step.
    """

    def loss(p: Tree, dense: Array, ids: Array, clicked: Array) -> Array:
        bottom = jax.nn.relu(dense @ p["bottom"])
        features = jnp.stack([bottom] + [table[i].sum(1) for table, i in zip(p["tables"], ids)], 1)
        pairs = jnp.einsum("bid,bjd->bij", features, features)[:, *jnp.triu_indices(4, 1)]
        logit = jax.nn.relu(jnp.concatenate([bottom, pairs], 1) @ p["top"]) @ p["out"]
        return jnp.mean(jax.nn.softplus(logit) - clicked * logit)

    tables = [
        weight((rows, 16), spec, fan_in=48)
        for rows, spec in ((4096, P("x")), (2048, P(None, "x")), (32, P()))
    ]
    params = dict(tables=tables, bottom=weight((13, 16)), top=weight((22, 32)), out=weight((32,)))
    return sgd_step(
        loss,
        params,
        Arg((128, 13), P("x")),
        [indices((128, 4), P("x"), t.shape[0]) for t in tables],
        Arg((128,), P("x"), bool),
    )


@program(data=2, model=4)
def rec_sparse_adagrad() -> Jit:
    """Row-wise Adagrad applied by scatter-add to a row-sharded table."""

    def f(table: Array, sums: Array, ids: Array, grads: Array) -> Tree:
        sums = sums.at[ids].add(jnp.mean(grads * grads, 1))
        return table.at[ids].add(-0.1 * grads * lax.rsqrt(sums[ids])[:, None]), sums

    return Jit(
        f,
        (
            Arg((4096, 16), P("model")),
            Arg((4096,), P("model"), range=(0.1, 1)),
            indices((128,), P("data"), 4096),
            Arg((128, 16), P("data")),
        ),
        (P("model"), P("model")),
        donate=(0, 1),
    )


@program(data=2, model=3)
def rec_two_tower() -> Jit:
    """Two towers with tables sharded over all devices and an in-batch softmax, SGD step."""

    def loss(p: Tree, users: Array, items: Array) -> Array:
        u, v = (jnp.tanh(table[ids] @ w) for (table, w), ids in zip(p, (users, items)))
        u, v = (t / jnp.linalg.norm(t, axis=1, keepdims=True) for t in (u, v))
        return -jnp.mean(jnp.diagonal(jax.nn.log_softmax(u @ v.T * 5)))

    tower = (Arg((3072, 16), P(("data", "model"))), weight((16, 16)))
    ids = indices((96,), P("data"), 3072)
    return sgd_step(loss, (tower, tower), ids, ids)
