"""Models with no shardings at all, lowered as their users would, for the search."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from tests.tools.make_corpus.common import Arg, Jit, Tree, adam_step, indices
from tests.tools.make_corpus.transformer import Decoder, attend, rms_norm, rope


def _text(jit: Jit) -> str:
    shapes = jax.tree.map(lambda arg: jax.ShapeDtypeStruct(arg.shape, arg.dtype), jit.args)
    lowered = jax.jit(jit.function, donate_argnums=jit.donate).lower(*shapes)
    return lowered.as_text(debug_info=True)


def training(**shape: Any) -> str:
    """A decoder's step with AdamW. `shape` has fields of Decoder."""
    return _text(adam_step(*Decoder(constraints=False, dtype=jnp.bfloat16, **shape).training()))


def decoding(cache_length: int, **shape: Any) -> str:
    """One token through a decoder, which writes its keys and values into their cache."""
    model = Decoder(constraints=False, **shape)

    def step(layers: Tree, cache: Tree, x: Array, position: Array) -> Tree:
        written = []
        for p, old in zip(layers, cache, strict=True):
            y = rms_norm(x, p["norm1"])
            q, k, v = (jnp.einsum("bsd,dnh->bsnh", y, p[name]) for name in "qkv")
            keys = lax.dynamic_update_slice_in_dim(old["keys"], rope(k, position), position, 1)
            values = lax.dynamic_update_slice_in_dim(old["values"], v, position, 1)
            y = attend(rope(q, position), keys, values, position)
            x += jnp.einsum("bsnh,nhd->bsd", y, p["o"])
            x += model.feed_forward(p, rms_norm(x, p["norm2"]))
            written.append({"keys": keys, "values": values})
        return x, written

    stored = Arg((model.batch, cache_length, model.kv_heads, model.width // model.heads))
    arguments = (
        [model.layer_params()] * model.layers,
        [{"keys": stored, "values": stored}] * model.layers,
        Arg((model.batch, 1, model.width)),
        indices((), None, cache_length),
    )
    return _text(Jit(step, arguments, donate=(1,)))
