"""Trains a Flax transformer with Optax under jax.jit and under shardc.jit. Needs those packages."""

import sys
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import optax
from flax import linen as nn
from jax import Array, P
from jax.sharding import AxisType, NamedSharding

from tests.bench.report import print_table
from tests.jit import corpus

_STEPS = 50
_VOCABULARY, _WIDTH, _LAYERS, _BATCH, _LENGTH = 64, 64, 2, 16, 32
_TOLERANCE = 1e-3


class Transformer(nn.Module):
    @nn.compact
    def __call__(self, tokens: Array) -> Array:
        embed = nn.Embed(_VOCABULARY, _WIDTH)
        x = embed(tokens) + self.param("position", nn.initializers.normal(), (_LENGTH, _WIDTH))
        for layer in range(_LAYERS):
            attention = nn.MultiHeadDotProductAttention(4)
            x += attention(nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens))
            y = nn.gelu(nn.Dense(4 * _WIDTH, name=f"up{layer}")(nn.LayerNorm()(x)))
            x += nn.Dropout(0.1, deterministic=False)(nn.Dense(_WIDTH, name=f"down{layer}")(y))
        return embed.attend(nn.LayerNorm()(x))


def _spec(keys: Any, x: Array) -> P:
    """FSDP, and tensor parallelism as Megatron has it."""
    path = jax.tree_util.keystr(keys)
    if "kernel" not in path and "embedding" not in path:
        return P()
    by_rows = any(name in path for name in ("'out'", "down", "embedding"))
    return P("model", *[None] * (x.ndim - 2), "data") if by_rows else P("data", "model")


def _tokens(step: int) -> Any:
    """Arithmetic progressions, which there is something to learn from."""
    start, stride = np.random.default_rng(step).integers((0, 1), (_VOCABULARY, 4), (_BATCH, 2)).T
    return (start[:, None] + stride[:, None] * np.arange(_LENGTH + 1)) % _VOCABULARY


def _losses(jit: Callable[..., Any]) -> list[float]:
    mesh = jax.make_mesh((2, 4), ("data", "model"), axis_types=(AxisType.Auto,) * 2)
    model = Transformer()
    schedule = optax.warmup_cosine_decay_schedule(0, 5e-3, 5, _STEPS)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(schedule))

    def start(key: Array) -> Any:
        params = model.init(key, _tokens(0)[:, :-1])
        return params, optimizer.init(params), key

    def step(state: Any, tokens: Array) -> Any:
        params, moments, key = state
        key, dropout = jax.random.split(key)

        def loss(params: Any) -> Array:
            logits = model.apply(params, tokens[:, :-1], rngs={"dropout": dropout})
            return optax.softmax_cross_entropy_with_integer_labels(logits, tokens[:, 1:]).mean()

        value, grads = jax.value_and_grad(loss)(params)
        updates, moments = optimizer.update(grads, moments, params)
        return (optax.apply_updates(params, updates), moments, key), value

    key = jax.random.key(0)
    shardings = jax.tree.map_with_path(
        lambda keys, x: NamedSharding(mesh, _spec(keys, x)), jax.eval_shape(start, key)
    )
    state, losses = jit(start, out_shardings=shardings)(key), []
    train = jit(step, out_shardings=(shardings, None), donate_argnums=0)
    for index in range(_STEPS):
        state, loss = train(state, jax.device_put(_tokens(index), NamedSharding(mesh, P("data"))))
        losses.append(float(loss))
    return losses


def main() -> int:
    corpus.set_up()
    ours, theirs = _losses(corpus.planned_jit()), _losses(jax.jit)
    shown = (0, *range(9, _STEPS, 10))
    print_table([{"step": i + 1, "jax.jit": theirs[i], "shardc.jit": ours[i]} for i in shown])
    worst = np.max(np.abs(np.divide(ours, theirs) - 1))
    print(f"With jax {jax.__version__}, the losses differ by at most {worst:.1e} of jax.jit's.\n")
    return 0 if worst <= _TOLERANCE and theirs[-1] < theirs[0] / 2 else 1


if __name__ == "__main__":
    sys.exit(main())
