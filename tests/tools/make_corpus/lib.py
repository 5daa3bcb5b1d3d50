"""Stock Flax, Equinox and Optax modules. Needs those packages."""

import dataclasses
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from flax import nnx
from jax import Array

from tests.tools.make_corpus.common import Arg, Jit, P, Tree, indices, program, specs, weight

# Chooses the spec of a parameter from its path and shape.
Rule = Callable[[str, tuple[int, ...]], P]

KEY = Arg((2,), P(), jnp.uint32)


def fsdp(axis: str, size: int) -> Rule:
    """Shards the largest dimension that `size` divides; leaves vectors replicated."""

    def rule(path: str, shape: tuple[int, ...]) -> P:
        fits = [d for d in range(len(shape)) if shape[d] % size == 0 and len(shape) > 1]
        return P(*[None] * max(fits, key=shape.__getitem__), axis) if fits else P()

    return rule


def describe(tree: Tree, rule: Rule) -> Tree:
    def leaf(keys: Any, x: Array) -> Arg:
        path = jax.tree_util.keystr(keys)
        spec = rule(path, x.shape)
        if jnp.issubdtype(x.dtype, jnp.integer):
            return indices(x.shape, spec, 100)
        return weight(x.shape, spec, fan_in=32)

    return jax.tree_util.tree_map_with_path(leaf, tree)


def optax_step(
    loss: Callable[..., Tree], params: Tree, optimizer: Any, rule: Rule, *batch: Tree
) -> Jit:
    """`loss` returns the loss and any other results."""

    def step(params: Tree, state: Tree, *batch: Tree) -> Tree:
        results, grads = jax.value_and_grad(loss, has_aux=True)(params, *batch)
        updates, state = optimizer.update(grads, state, params)
        return optax.apply_updates(params, updates), state, results

    def positive(a: Arg) -> Arg:
        return dataclasses.replace(a, range=(1e-4, 1e-3)) if a.dtype == jnp.float32 else a

    state = jax.tree.map(positive, describe(jax.eval_shape(optimizer.init, params), rule))
    params = describe(params, rule)
    return Jit(step, (params, state, *batch), (specs(params), specs(state), None), donate=(0, 1))


def init(model: Any, *inputs: Arg) -> Tree:
    return jax.eval_shape(
        model.init, jax.random.PRNGKey(0), *(jax.ShapeDtypeStruct(a.shape, a.dtype) for a in inputs)
    )


def classify(logits: Array, labels: Array) -> Array:
    return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()


@program(data=2, model=4)
def lib_linen_transformer() -> Jit:
    """flax.linen Embed, attention, LayerNorm, Dropout; optax AdamW with a schedule; FSDP and
    tensor parallel.
    """

    class Model(nn.Module):
        @nn.compact
        def __call__(self, tokens: Array, train: bool = False) -> Array:
            embed = nn.Embed(128, 32)
            x = embed(tokens)
            x += nn.MultiHeadDotProductAttention(4)(
                nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens)
            )
            y = nn.Dense(32, name="down")(nn.gelu(nn.Dense(128, name="up")(nn.LayerNorm()(x))))
            return embed.attend(x + nn.Dropout(0.1, deterministic=not train)(y))

    def rule(path: str, shape: tuple[int, ...]) -> P:
        if "kernel" not in path and "embedding" not in path:
            return P()
        rows = any(name in path for name in ("'out'", "down", "embedding"))
        return P("model", *[None] * (len(shape) - 2), "data") if rows else P("data", "model")

    tokens = indices((8, 32), P("data"), 128)

    def loss(p: Tree, x: Array, y: Array, key: Array) -> Tree:
        return (classify(Model().apply(p, x, True, rngs={"dropout": key}), y), ())

    optimizer = optax.chain(
        optax.clip_by_global_norm(1.0),
        optax.adamw(optax.warmup_cosine_decay_schedule(0, 1e-2, 10, 1000)),
    )
    return optax_step(loss, init(Model(), tokens), optimizer, rule, tokens, tokens, KEY)


@program(data=4)
def lib_linen_cnn() -> Jit:
    """flax.linen Conv, BatchNorm, GroupNorm and pooling; optax Nesterov SGD; data parallel."""

    class Model(nn.Module):
        @nn.compact
        def __call__(self, x: Array) -> Array:
            x = nn.max_pool(nn.relu(nn.BatchNorm(False)(nn.Conv(8, (3, 3))(x))), (2, 2), (2, 2))
            x = nn.avg_pool(nn.swish(nn.GroupNorm(4)(nn.Conv(16, (3, 3))(x))), (2, 2), (2, 2))
            return nn.Dense(10)(x.reshape(len(x), -1))

    def loss(params: Tree, stats: Tree, x: Array, labels: Array) -> Tree:
        logits, stats = Model().apply(
            {"params": params, "batch_stats": stats}, x, mutable="batch_stats"
        )
        return classify(logits, labels), stats

    images, rule = Arg((8, 16, 16, 3), P("data")), lambda path, shape: P()
    variables = init(Model(), images)
    return optax_step(
        loss,
        variables["params"],
        optax.sgd(0.1, 0.9, nesterov=True),
        rule,
        describe(variables["batch_stats"], rule),
        images,
        indices((8,), P("data"), 10),
    )


@program(data=4)
def lib_linen_lstm() -> Jit:
    """flax.linen RNN over an LSTM cell; optax RMSProp; FSDP."""
    model, x = nn.RNN(nn.OptimizedLSTMCell(32)), Arg((16, 12, 32), P("data"))

    def loss(p: Tree, x: Array, y: Array) -> Tree:
        return (optax.huber_loss(model.apply(p, x), y).mean(), ())

    return optax_step(loss, init(model, x), optax.rmsprop(1e-2), fsdp("data", 4), x, x)


@program(data=8)
def lib_nnx_adafactor() -> Jit:
    """flax.nnx Linear and RMSNorm; optax Adafactor with factored moments; FSDP."""

    def build() -> Tree:
        rngs = nnx.Rngs(0)
        return nnx.Sequential(
            nnx.Linear(32, 128, rngs=rngs),
            nnx.silu,
            nnx.RMSNorm(128, rngs=rngs),
            nnx.Linear(128, 64, rngs=rngs),
            nnx.elu,
            nnx.Linear(64, 10, rngs=rngs),
        )

    graph, params = nnx.split(build())

    def loss(p: Tree, x: Array, labels: Array) -> Tree:
        return (classify(nnx.merge(graph, p)(x), labels), ())

    return optax_step(
        loss,
        params,
        optax.adafactor(1e-2, min_dim_size_to_factor=32),
        fsdp("data", 8),
        Arg((512, 32), P("data")),
        indices((512,), P("data"), 10),
    )


@program(data=2, model=3)
def lib_equinox_attention() -> Jit:
    """Equinox MultiheadAttention, LayerNorm and MLP under vmap; optax LAMB; weights sharded on
    model.
    """
    key = jax.random.PRNGKey(0)
    params, static = eqx.partition(
        (
            eqx.nn.MultiheadAttention(6, 48, key=key),
            eqx.nn.LayerNorm(48),
            eqx.nn.MLP(48, 48, 192, 1, key=key),
        ),
        eqx.is_array,
    )

    def loss(params: Tree, x: Array) -> Tree:
        attention, norm, mlp = eqx.combine(params, static)

        def block(x: Array) -> Array:
            return jax.vmap(mlp)(jax.vmap(norm)(x + attention(x, x, x)))

        return optax.cosine_distance(jax.vmap(block)(x), x).mean(), ()

    return optax_step(loss, params, optax.lamb(1e-2), fsdp("model", 3), Arg((8, 24, 48), P("data")))
