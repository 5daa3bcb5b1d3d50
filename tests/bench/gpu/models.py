"""Varied steps for one GPU. Each takes a state, which it is given to reuse, and a batch."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax import lax

_BF16, _F32 = jnp.bfloat16, jnp.float32
_Shape = jax.ShapeDtypeStruct
_VOCABULARY = 32768
_HEAD = 128


@dataclasses.dataclass(frozen=True)
class Step:
    function: Callable[[Any, Any], tuple[Any, Any]]
    state: Any
    batch: Any


def _training(loss: Callable[[Any, Any], jax.Array], weights: Any, batch: Any) -> Step:
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(1e-5))

    def step(state: Any, batch: Any) -> tuple[Any, jax.Array]:
        weights, moments = state
        value, gradients = jax.value_and_grad(loss)(weights, batch)
        updates, moments = optimizer.update(gradients, moments, weights)
        return (optax.apply_updates(weights, updates), moments), value

    return Step(step, (weights, jax.eval_shape(optimizer.init, weights)), batch)


def _cross_entropy(logits: jax.Array, labels: jax.Array) -> jax.Array:
    return optax.softmax_cross_entropy_with_integer_labels(logits.astype(_F32), labels).mean()


def _norm(x: jax.Array, gain: jax.Array) -> jax.Array:
    wide = x.astype(_F32)
    scale = lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True) + 1e-6)
    return (wide * scale * (1 + gain)).astype(_BF16)


def _rotate(x: jax.Array, positions: jax.Array) -> jax.Array:
    angle = positions[:, None, None] * 1e4 ** -jnp.linspace(0, 1, _HEAD // 2)
    (a, b), cos, sin = jnp.split(x, 2, -1), jnp.cos(angle), jnp.sin(angle)
    return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1).astype(_BF16)


@dataclasses.dataclass(frozen=True)
class Decoder:
    layers: int = 16
    width: int = 2048
    hidden: int = 5632
    batch: int = 4
    length: int = 2048
    scan: bool = True
    flash: bool = True
    remat: str = ""  # The name of a policy in jax.checkpoint_policies.
    experts: int = 0

    def _weights(self, dtype: Any) -> Any:
        d, heads = self.width, self.width // _HEAD
        experts = (self.experts,) if self.experts else ()
        layer = {name: (d, heads, _HEAD) for name in "qkv"} | {
            "out": (heads, _HEAD, d),
            "up": (*experts, d, self.hidden),
            "gate": (*experts, d, self.hidden),
            "down": (*experts, self.hidden, d),
            "norm1": (d,),
            "norm2": (d,),
        }
        layer |= {"router": (d, self.experts)} if experts else {}
        stack = (self.layers,) if self.scan else ()
        shapes = {name: _Shape((*stack, *shape), dtype) for name, shape in layer.items()}
        return {
            "layers": shapes if self.scan else [shapes] * self.layers,
            "embed": _Shape((_VOCABULARY, d), dtype),
            "head": _Shape((d, _VOCABULARY), dtype),
            "norm": _Shape((d,), dtype),
        }

    def _feed_forward(self, x: jax.Array, w: Any) -> jax.Array:
        def mlp(x: jax.Array) -> jax.Array:
            return (jax.nn.silu(x @ w["gate"]) * (x @ w["up"])) @ w["down"]

        if not self.experts:
            return mlp(x)
        # Each token goes to two experts, which take as many as they have room for.
        room = 2 * self.length // self.experts
        gates, chosen = lax.top_k(jax.nn.softmax((x @ w["router"]).astype(_F32)), 2)
        picks = jax.nn.one_hot(chosen, self.experts)
        seats = jnp.cumsum(picks.sum(2), 1).astype(jnp.int32) * picks.sum(2).astype(jnp.int32) - 1
        dispatch = jax.nn.one_hot(seats, room, dtype=_BF16)
        combine = dispatch * jnp.einsum("bsk,bske->bse", gates, picks).astype(_BF16)[..., None]
        sent = jnp.einsum("bsec,bsd->ebcd", dispatch, x)
        done = mlp(sent.reshape(self.experts, -1, self.width)).reshape(sent.shape)
        return jnp.einsum("bsec,ebcd->bsd", combine, done)

    def _block(self, x: jax.Array, given: Any) -> tuple[jax.Array, Any]:
        """With a cache of keys and values, `x` is the last position."""
        w, cache = jax.tree.map(lambda w: w.astype(_BF16), given)
        y = _norm(x, w["norm1"])
        q, k, v = (jnp.tensordot(y, w[name], 1) for name in "qkv")
        positions = jnp.arange(self.length)[-x.shape[1] :]
        q, k = _rotate(q, positions), _rotate(k, positions)
        if cache:
            k, v = cache = tuple(old.at[:, -1:].set(new) for old, new in zip(cache, (k, v)))
        attended = jax.nn.dot_product_attention(
            q, k, v, is_causal=not cache, implementation="cudnn" if self.flash else "xla"
        )
        x = x + jnp.tensordot(attended, w["out"], 2)
        return x + self._feed_forward(_norm(x, w["norm2"]), w), cache

    def _logits(self, w: Any, tokens: jax.Array, caches: Any = None) -> tuple[jax.Array, Any]:
        block = self._block
        if self.remat:
            policy = getattr(jax.checkpoint_policies, self.remat)
            block = jax.checkpoint(block, policy=policy, prevent_cse=not self.scan)
        x = w["embed"].astype(_BF16)[tokens]
        if self.scan:
            x, caches = lax.scan(block, x, (w["layers"], caches))
        else:
            caches = list(caches or [None] * self.layers)
            for i, layer in enumerate(w["layers"]):
                x, caches[i] = block(x, (layer, caches[i]))
        return _norm(x, w["norm"]) @ w["head"].astype(_BF16), caches

    def training(self) -> Step:
        tokens = _Shape((self.batch, self.length), jnp.int32)

        def loss(w: Any, batch: Any) -> jax.Array:
            return _cross_entropy(self._logits(w, batch[0])[0], batch[1])

        return _training(loss, self._weights(_F32), (tokens, tokens))

    def scoring(self) -> Step:
        def step(state: Any, batch: Any) -> tuple[Any, jax.Array]:
            return state, self._logits(*batch)[0].argmax(-1)

        return Step(step, (), (self._weights(_BF16), _Shape((self.batch, self.length), jnp.int32)))

    def decoding(self) -> Step:
        stack = (self.layers,) if self.scan else ()
        cache = (_Shape((*stack, self.batch, self.length, self.width // _HEAD, _HEAD), _BF16),) * 2

        def step(caches: Any, batch: Any) -> tuple[Any, jax.Array]:
            logits, caches = self._logits(batch[0], batch[1], caches)
            return caches, logits.argmax(-1)

        batch = (self._weights(_BF16), _Shape((self.batch, 1), jnp.int32))
        return Step(step, cache if self.scan else [cache] * self.layers, batch)


class _VisionTransformer(nn.Module):
    dtype: Any
    layers: int

    @nn.compact
    def __call__(self, images: jax.Array) -> jax.Array:
        x = nn.Conv(768, (16, 16), 16, dtype=self.dtype)(images).reshape(len(images), -1, 768)
        for _ in range(self.layers):
            y = nn.LayerNorm(dtype=self.dtype)(x)
            x += nn.MultiHeadDotProductAttention(12, dtype=self.dtype)(y)
            y = nn.Dense(3072, dtype=self.dtype)(nn.LayerNorm(dtype=self.dtype)(x))
            x += nn.Dense(768, dtype=self.dtype)(nn.gelu(y))
        return nn.Dense(1000)(x.mean(1))


class _ResNet(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        def layer(x: jax.Array, features: int, size: int, stride: int = 1) -> jax.Array:
            x = nn.Conv(features, (size, size), stride, use_bias=False, dtype=_BF16)(x)
            return nn.BatchNorm(use_running_average=False, dtype=_BF16)(x)

        x = nn.max_pool(nn.relu(layer(x, 64, 7, 2)), (3, 3), (2, 2), "SAME")
        for features in (64, 128, 256, 512):
            for stride in (1 if features == 64 else 2, 1):
                y = layer(nn.relu(layer(x, features, 3, stride)), features, 3)
                x = nn.relu(y + (x if x.shape == y.shape else layer(x, features, 1, stride)))
        return nn.Dense(1000)(x.mean((1, 2)))


class _Recurrent(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        for _ in range(2):
            x = nn.RNN(nn.OptimizedLSTMCell(1024))(x)
        return nn.Dense(1000)(x[:, -1])


def _classifier(model: nn.Module, *shape: int) -> Step:
    inputs = _Shape(shape, _F32)

    def loss(weights: Any, batch: Any) -> jax.Array:
        logits, _ = model.apply({"params": weights}, batch[0], mutable=["batch_stats"])
        return _cross_entropy(logits, batch[1])

    weights = jax.eval_shape(model.init, jax.random.key(0), inputs)["params"]
    return _training(loss, weights, (inputs, _Shape(shape[:1], jnp.int32)))


_ALL, _DOTS = "nothing_saveable", "dots_with_no_batch_dims_saveable"
_Moe = functools.partial(Decoder, layers=8, width=1024, hidden=3584, batch=8, experts=8)

STEPS: dict[str, Callable[[], Step]] = {
    "dense_scan_flash": Decoder().training,
    "dense_scan_flash_remat": Decoder(batch=8, length=4096, remat=_ALL).training,
    "dense_scan_plain": Decoder(layers=8, length=1024, batch=8, flash=False).training,
    "dense_scan_plain_remat": Decoder(flash=False, remat=_ALL).training,
    "dense_unrolled_flash": Decoder(layers=8, batch=8, scan=False).training,
    "dense_unrolled_plain_remat": Decoder(layers=6, scan=False, flash=False, remat=_ALL).training,
    "dense_small": Decoder(12, 768, 2048, 8, 512, scan=False).training,
    "dense_wide_remat_dots": Decoder(6, 4096, 14336, 2, 8192, remat=_DOTS).training,
    "moe_scan_flash": _Moe().training,
    "moe_scan_flash_remat": _Moe(batch=16, remat=_ALL).training,
    "moe_unrolled_plain": _Moe(layers=4, length=1024, scan=False, flash=False).training,
    "score_scan_flash": Decoder(32, 4096, 11008, 4, 4096).scoring,
    "decode_scan": Decoder(batch=32, flash=False).decoding,
    "decode_unrolled": Decoder(16, 4096, 11008, 8, 1024, scan=False, flash=False).decoding,
    "flax_vit": lambda: _classifier(_VisionTransformer(_BF16, 12), 128, 224, 224, 3),
    "flax_vit_f32": lambda: _classifier(_VisionTransformer(_F32, 4), 64, 224, 224, 3),
    "flax_resnet": lambda: _classifier(_ResNet(), 256, 224, 224, 3),
    "flax_lstm": lambda: _classifier(_Recurrent(), 128, 128, 512),
}
