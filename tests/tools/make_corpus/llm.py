"""Language models: single layers, training steps and decoding."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from tests.tools.make_corpus.common import (
    Arg,
    Jit,
    P,
    Tree,
    adam_step,
    indices,
    program,
    sgd_step,
    specs,
    weight,
)
from tests.tools.make_corpus.transformer import Decoder, attend, cross_entropy, rms_norm, rope


@program(data=2, model=4)
def llm_mlp_megatron() -> Jit:
    """Column- then row-parallel GELU MLP with biases and a residual."""
    return Jit(
        lambda x, w1, b1, w2, b2: x + jax.nn.gelu(x @ w1 + b1) @ w2 + b2,
        (
            Arg((8, 32, 64), P("data")),
            weight((64, 256), P(None, "model")),
            Arg((256,), P("model")),
            weight((256, 64), P("model")),
            Arg((64,)),
        ),
    )


@program(x=2, y=4)
def llm_mlp_2d() -> Jit:
    """SwiGLU MLP with weights and activations sharded on both axes; result pinned."""
    up = weight((64, 256), P("x", "y"))
    return Jit(
        lambda x, gate, up, down: (jax.nn.silu(x @ gate) * (x @ up)) @ down,
        (Arg((8, 32, 64), P("x", None, "y")), up, up, weight((256, 64), P("y", "x"))),
        P("x", None, "y"),
    )


@program(data=2, model=3)
def llm_attention_fused_qkv() -> Jit:
    """GPT-2 attention: one column-sharded QKV matrix whose result is split in three."""

    def f(x: Array, qkv: Array, out: Array) -> Array:
        q, k, v = (t.reshape(4, 32, 6, 8) for t in jnp.split(x @ qkv, 3, -1))
        return jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape) @ out

    return Jit(
        f,
        (
            Arg((4, 32, 48), P("data")),
            weight((48, 144), P(None, "model")),
            weight((48, 48), P("model")),
        ),
    )


@program(data=2, model=4)
def llm_gqa_rope() -> Jit:
    """RMSNorm, RoPE and grouped-query attention with fewer KV heads (2) than model shards (4)."""

    def f(x: Array, gain: Array, wq: Array, wk: Array, wv: Array, wo: Array) -> Array:
        y = rms_norm(x, gain)
        q, k, v = ((y @ w).reshape(4, 64, -1, 8) for w in (wq, wk, wv))
        return x + attend(rope(q), rope(k), v).reshape(x.shape) @ wo

    kv = weight((64, 16), P(None, "model"))
    return Jit(
        f,
        (
            Arg((4, 64, 64), P("data")),
            Arg((64,)),
            weight((64, 64), P(None, "model")),
            kv,
            kv,
            weight((64, 64), P("model")),
        ),
        P("data"),
    )


@program(data=2, context=4)
def llm_context_parallel() -> Jit:
    """Attention and its gradient with the sequence sharded and no constraints inside."""
    spec = P("data", "context")
    kv = Arg((2, 128, 2, 16), spec)
    return Jit(
        jax.grad(lambda q, k, v: jnp.sum(attend(q, k, v) ** 2), (0, 1, 2)),
        (Arg((2, 128, 4, 16), spec), kv, kv),
        (spec,) * 3,
    )


@program(data=2, model=4)
def llm_embedding_tied() -> Jit:
    """Vocabulary-sharded embedding gather, tied output head and the table's gradient."""

    def loss(table: Array, tokens: Array, labels: Array) -> Array:
        return cross_entropy(jnp.tanh(jnp.take(table, tokens, axis=0)) @ table.T, labels)

    tokens = indices((8, 16), P("data"), 512)
    return sgd_step(loss, weight((512, 32), P("model"), fan_in=32), tokens, tokens)


@program(data=2, model=4)
def llm_cross_entropy() -> Jit:
    """One-hot cross-entropy with z-loss over a sharded vocabulary, accuracy and gradients."""

    def loss(x: Array, head: Array, labels: Array, mask: Array) -> Tree:
        logits = x @ head
        z = jax.nn.logsumexp(logits, -1)
        losses = z - jnp.sum(logits * jax.nn.one_hot(labels, 512), -1) + 1e-4 * z * z
        return jnp.sum(losses * mask) / mask.sum(), jnp.mean(logits.argmax(-1) == labels)

    return Jit(
        jax.value_and_grad(loss, (0, 1), has_aux=True),
        (
            Arg((8, 32, 32), P("data")),
            weight((32, 512), P(None, "model")),
            indices((8, 32), P("data"), 512),
            Arg((8, 32), P("data"), bool),
        ),
    )


@program(data=2, model=4)
def llm_train_megatron() -> Jit:
    """Two-layer decoder, data and tensor parallel, SGD step."""
    return sgd_step(*Decoder(tensor="model").training())


@program(data=2, model=4)
def llm_train_sequence_parallel() -> Jit:
    """Megatron with the residual stream sharded along the sequence, SGD step."""
    return sgd_step(*Decoder(tensor="model", sequence="model").training())


@program(data=8)
def llm_train_fsdp() -> Jit:
    """FSDP decoder with activation constraints, AdamW step."""
    return adam_step(*Decoder(fsdp="data", batch=16, length=16).training())


@program(data=4)
def llm_train_zero1() -> Jit:
    """Replicated parameters and sharded optimizer state (ZeRO-1), AdamW step."""
    return adam_step(
        *Decoder(layers=1, constraints=False).training(),
        moments=Decoder(layers=1, fsdp="data").params(),
    )


@program(data=4, model=2)
def llm_train_fsdp_tp() -> Jit:
    """FSDP and tensor parallel decoder with activation constraints, AdamW step."""
    return adam_step(*Decoder(fsdp="data", tensor="model").training())


@program(data=2, model=4)
def llm_train_unconstrained() -> Jit:
    """FSDP and tensor parallel decoder with only the arguments annotated, SGD step."""
    return sgd_step(*Decoder(fsdp="data", tensor="model", constraints=False).training(), pin=False)


@program(replica=2, fsdp=2, model=2)
def llm_train_scan_remat() -> Jit:
    """Three-axis bf16 decoder, scan over rematerialized layers, AdamW step, lowered for TPU."""
    model = Decoder(
        layers=3,
        length=16,
        batch=12,
        data=("replica", "fsdp"),
        fsdp="fsdp",
        tensor="model",
        scan=True,
        remat=True,
        dtype=jnp.bfloat16,
    )
    return adam_step(*model.training(), platform="tpu")


@program(data=4)
def llm_gradient_accumulation() -> Jit:
    """Data-parallel MLP that sums gradients over four microbatches in a scan."""

    def step(params: Tree, x: Array) -> Tree:
        def loss(p: Tree, x: Array) -> Array:
            return jnp.mean((jax.nn.gelu(x @ p[0]) @ p[1] - x) ** 2)

        def add(total: Tree, x: Array) -> Tree:
            return (jax.tree.map(jnp.add, total, jax.grad(loss)(params, x)), None)

        grads, _ = lax.scan(add, jax.tree.map(jnp.zeros_like, params), x)
        return jax.tree.map(lambda p, g: p - 0.01 * g, params, grads)

    params = (weight((32, 128)), weight((128, 32)))
    return Jit(step, (params, Arg((4, 256, 32), P(None, "data"))), specs(params))


@program(data=2, model=4)
def llm_decode_kv_cache() -> Jit:
    """One decode step of a tensor-parallel layer; dynamic_update_slice into a
    head-sharded cache.
    """
    model = Decoder(width=128, hidden=512, tensor="model", constraints=False)

    def f(p: Tree, x: Array, keys: Array, values: Array, position: Array) -> Tree:
        q, k, v = (jnp.einsum("bsd,dnh->bsnh", rms_norm(x, p["norm1"]), p[name]) for name in "qkv")
        keys = lax.dynamic_update_slice_in_dim(keys, rope(k, position), position, 1)
        values = lax.dynamic_update_slice_in_dim(values, v, position, 1)
        x += jnp.einsum("bsnh,nhd->bsd", attend(rope(q, position), keys, values, position), p["o"])
        return x + model.feed_forward(p, rms_norm(x, p["norm2"])), keys, values

    cache = Arg((8, 64, 4, 16), P("data", None, "model"))
    return Jit(
        f,
        (model.layer_params(), Arg((8, 1, 128), P("data")), cache, cache, indices((), P(), 64)),
        (P("data"), cache.spec, cache.spec),
        donate=(2, 3),
    )


@program(context=8)
def llm_decode_long_context() -> Jit:
    """Decode attention over a cache sharded along the sequence, updated at a dynamic position."""

    def f(q: Array, k: Array, v: Array, keys: Array, values: Array, position: Array) -> Tree:
        keys = lax.dynamic_update_slice_in_dim(keys, k, position, 1)
        values = lax.dynamic_update_slice_in_dim(values, v, position, 1)
        return attend(q, keys, values, position), keys, values

    new, cache = Arg((2, 1, 2, 16)), Arg((2, 512, 2, 16), P(None, "context"))
    return Jit(
        f,
        (Arg((2, 1, 8, 16)), new, new, cache, cache, indices((), P(), 512)),
        (P(), cache.spec, cache.spec),
    )


@program(data=2, model=4)
def llm_sample_top_k() -> Jit:
    """Greedy and top-k sampling from logits with a sharded vocabulary."""

    def f(x: Array, head: Array, key: Array) -> Tree:
        logits = x @ head
        values, tokens = lax.top_k(logits, 8)
        pick = jax.random.categorical(key, values / 0.7)
        return logits.argmax(-1), jnp.take_along_axis(tokens, pick[:, None], 1)[:, 0]

    return Jit(
        f,
        (Arg((8, 64), P("data")), weight((64, 2048), P(None, "model")), Arg((2,), P(), jnp.uint32)),
    )


@program(data=2, model=4)
def llm_explicit_axes() -> Jit:
    """Explicit axis types: embedding, FSDP and tensor parallel MLP, SGD step."""

    def loss(p: Tree, tokens: Array) -> Array:
        x = p["embed"].at[tokens].get(out_sharding=P("data"))
        hidden = jax.nn.gelu(
            jnp.einsum("bsd,df->bsf", x, p["up"], out_sharding=P("data", None, "model"))
        )
        y = jnp.einsum("bsf,fd->bsd", hidden, p["down"], out_sharding=P("data"))
        return jnp.mean(jax.sharding.reshard(x + y, P("data", "model")) ** 2)

    params = dict(
        embed=Arg((128, 32), P("model", "data")),
        up=weight((32, 128), P("data", "model")),
        down=weight((128, 32), P("model", "data")),
    )
    return sgd_step(loss, params, indices((8, 32), P("data"), 128), explicit=True)
