"""A Llama-style decoder, shared by the llm_, moe_ and scale_ programs."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from tests.tools.make_corpus.common import Arg, Axes, P, Tree, constrain, indices, weight


def rms_norm(x: Array, gain: Array) -> Array:
    wide = x.astype(jnp.float32)
    return (wide * lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True) + 1e-5) * gain).astype(
        x.dtype
    )


def rope(x: Array, start: Array | int = 0) -> Array:
    """Rotary embedding of [batch, position, head, feature]."""
    half = x.shape[-1] // 2
    angle = (start + jnp.arange(x.shape[1]))[:, None, None] * 10000.0 ** (-jnp.arange(half) / half)
    a, b = jnp.split(x, 2, -1)
    cos, sin = jnp.cos(angle), jnp.sin(angle)
    return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1).astype(x.dtype)


def attend(q: Array, k: Array, v: Array, start: Array | int = 0) -> Array:
    """Causal grouped-query attention."""
    grouped = q.reshape(*q.shape[:2], k.shape[2], -1, q.shape[3])
    scores = jnp.einsum("bskgh,btkh->bkgst", grouped, k).astype(jnp.float32) * q.shape[3] ** -0.5
    mask = start + jnp.arange(q.shape[1])[:, None] >= jnp.arange(k.shape[1])
    weights = jax.nn.softmax(jnp.where(mask, scores, -1e9)).astype(v.dtype)
    return jnp.einsum("bkgst,btkh->bskgh", weights, v).reshape(q.shape)


def cross_entropy(logits: Array, labels: Array) -> Array:
    picked = jnp.take_along_axis(
        jax.nn.log_softmax(logits.astype(jnp.float32)), labels[..., None], -1
    )
    return -picked.mean()


def route(x: Array, router: Array, capacity: int) -> Tree:
    """Top-2 routing of [group, token, feature]: dispatch and combine tensors."""
    gates, choice = lax.top_k(jax.nn.softmax((x @ router).astype(jnp.float32)), 2)
    chosen = jax.nn.one_hot(choice, router.shape[1])
    taken = chosen.sum(2)
    slot = jax.nn.one_hot((jnp.cumsum(taken, 1) * taken).astype(jnp.int32) - 1, capacity)
    combine = jnp.einsum("gsk,gske->gse", gates, chosen)[..., None] * slot
    return slot.astype(x.dtype), combine.astype(x.dtype)


@dataclasses.dataclass
class Decoder:
    """The shapes, mesh axes and structure of one model."""

    layers: int = 2
    width: int = 32
    hidden: int = 128
    heads: int = 8
    kv_heads: int = 4
    vocab: int = 128
    batch: int = 8
    length: int = 32
    experts: int = 0
    dtype: Any = jnp.float32  # of activations; parameters are f32
    # Mesh axes.
    data: Axes = "data"
    fsdp: Axes = None
    tensor: Axes = None
    sequence: Axes = None
    expert: Axes = None
    # Structure.
    constraints: bool = True
    tuned: bool = False  # further constraints, added where XLA's plan is poor without them
    scan: bool = False
    remat: bool = False

    def layer_params(self) -> Tree:
        d, h, f, t = self.width, self.width // self.heads, self.fsdp, self.tensor
        params = dict(
            norm1=Arg((d,)),
            norm2=Arg((d,)),
            q=weight((d, self.heads, h), P(f, t)),
            k=weight((d, self.kv_heads, h), P(f, t)),
            v=weight((d, self.kv_heads, h), P(f, t)),
            o=weight((self.heads, h, d), P(t, None, f), fan_in=d),
        )
        shape, axes = ((self.experts,), (self.expert,)) if self.experts else ((), ())
        if self.experts:
            params["router"] = weight((d, self.experts))
        up = weight((*shape, d, self.hidden), P(*axes, f, t), fan_in=d)
        down = weight((*shape, self.hidden, d), P(*axes, t, f), fan_in=self.hidden)
        return dict(params, gate=up, up=up, down=down)

    def params(self) -> Tree:
        def stack(a: Arg) -> Arg:
            return dataclasses.replace(
                a, shape=(self.layers, *a.shape), spec=P(None, *(a.spec or ()))
            )

        layer = self.layer_params()
        return dict(
            embed=Arg((self.vocab, self.width), P(self.tensor, self.fsdp)),
            layers=jax.tree.map(stack, layer) if self.scan else [layer] * self.layers,
            norm=Arg((self.width,)),
            head=weight((self.width, self.vocab), P(self.fsdp, self.tensor)),
        )

    def tokens(self) -> Arg:
        return indices((self.batch, self.length), P(self.data), self.vocab)

    def pin(self, x: Array, *dims: Axes) -> Array:
        return constrain(x, *dims) if self.constraints else x

    def tune(self, x: Array, *dims: Axes) -> Array:
        return constrain(x, *dims) if self.tuned else x

    def feed_forward(self, p: Tree, x: Array) -> Array:
        if not self.experts:
            hidden = jax.nn.silu(x @ p["gate"]) * (x @ p["up"])
            return self.pin(hidden, self.data, None, self.tensor) @ p["down"]
        dispatch, combine = route(x, p["router"], 2 * self.length // self.experts)
        x = self.tune(jnp.einsum("gsec,gsd->egcd", dispatch, x), None, self.data)
        x = self.pin(x, self.expert, self.fsdp)
        gate, up = (jnp.einsum("egcd,edf->egcf", x, p[name]) for name in ("gate", "up"))
        hidden = self.tune(jax.nn.silu(gate) * up, self.expert, self.fsdp, None, self.tensor)
        y = self.pin(jnp.einsum("egcf,efd->egcd", hidden, p["down"]), self.expert, self.fsdp)
        return jnp.einsum("gsec,egcd->gsd", combine, self.tune(y, None, self.data))

    def layer(self, x: Array, p: Tree) -> Array:
        p = jax.tree.map(lambda w: w.astype(self.dtype), p)
        y = rms_norm(x, p["norm1"])
        q, k, v = (
            self.pin(jnp.einsum("bsd,dnh->bsnh", y, p[name]), self.data, None, self.tensor)
            for name in "qkv"
        )
        y = self.tune(attend(rope(q), rope(k), v), self.data, None, self.tensor)
        x = self.pin(x + jnp.einsum("bsnh,nhd->bsd", y, p["o"]), self.data, self.sequence)
        return self.pin(x + self.feed_forward(p, rms_norm(x, p["norm2"])), self.data, self.sequence)

    def logits(self, params: Tree, tokens: Array) -> Array:
        x = self.pin(params["embed"].astype(self.dtype)[tokens], self.data, self.sequence)
        layer = jax.checkpoint(lambda x, p: self.layer(x, p)) if self.remat else self.layer
        if self.scan:
            x, _ = lax.scan(lambda x, p: (layer(x, p), None), x, params["layers"])
        else:
            for p in params["layers"]:
                x = layer(x, p)
        logits = rms_norm(x, params["norm"]) @ params["head"].astype(self.dtype)
        return self.pin(logits, self.data, None, self.tensor)

    def loss(self, params: Tree, tokens: Array, labels: Array) -> Array:
        return cross_entropy(self.logits(params, tokens), labels)

    def training(self) -> Tree:
        """The leading arguments of sgd_step and adam_step."""
        return self.loss, self.params(), self.tokens(), self.tokens()
