"""Programs of architectures that the corpus lacks. Every result is left to propagation."""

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
    indices,
    program,
    sgd_step,
    weight,
)
from tests.tools.make_corpus.transformer import cross_entropy, rms_norm
from tests.tools.make_corpus.vision import conv, kernel


@program(data=2, model=4)
def mamba_block() -> Jit:
    """Selective state space: causal depthwise convolution, then an associative scan over time."""

    def combine(early: Tree, late: Tree) -> Tree:
        return early[0] * late[0], late[0] * early[1] + late[1]

    def f(p: Tree, x: Array) -> Array:
        u, gate = jnp.split(x @ p["in"], 2, -1)
        layout = ("NWC", "WIO", "NWC")
        u = lax.conv_general_dilated(u, p["conv"], (1,), [(3, 0)], None, None, layout, 64)
        u = jax.nn.silu(u)
        b, c, step = jnp.split(u @ p["select"], [4, 8], -1)
        step = jax.nn.softplus(step @ p["step"])[..., None]
        terms = jnp.exp(-step * jnp.exp(p["decay"])), step * u[..., None] * b[:, :, None]
        _, states = lax.associative_scan(combine, terms, axis=1)
        return x + (jnp.einsum("btdn,btn->btd", states, c) * jax.nn.silu(gate)) @ p["out"]

    params = {
        "in": weight((32, 128), P(None, "model")),
        "conv": weight((4, 1, 64), P(None, None, "model")),
        "select": weight((64, 12), P("model")),
        "step": weight((4, 64), P(None, "model")),
        "decay": Arg((64, 4), P("model")),
        "out": weight((64, 32), P("model")),
    }
    return Jit(f, (params, Arg((4, 16, 32), P("data"))))


@program(graph=4, feature=2)
def graph_attention_train() -> Jit:
    """Message passing with a softmax over incoming edges; nodes and edges split, SGD step."""

    def loss(p: Tree, nodes: Array, senders: Array, receivers: Array, labels: Array) -> Array:
        for w, score in p["layers"]:
            messages = (nodes @ w)[senders]
            weights = jnp.exp(jax.nn.leaky_relu((messages + nodes[receivers]) @ score))
            total = jax.ops.segment_sum(weights, receivers, 128) + 1
            mixed = jax.ops.segment_sum(messages * weights[:, None], receivers, 128)
            nodes = nodes + jnp.tanh(mixed / total[:, None])
        return cross_entropy(nodes @ p["head"], labels)

    layer = weight((32, 32), P(None, "feature")), weight((32,), P("feature"))
    edges = indices((512,), P("graph"), 128)
    params = {"layers": [layer] * 2, "head": weight((32, 7))}
    nodes, labels = Arg((128, 32), P("graph")), indices((128,), P("graph"), 7)
    return sgd_step(loss, params, nodes, edges, edges, labels, pin=False)


@program(data=2, rows=2, model=2)
def diffusion_block() -> Jit:
    """Group norm, a timestep embedding, self-attention over pixels and upsampling; rows split."""

    def group_norm(x: Array) -> Array:
        return jax.nn.standardize(x.reshape(*x.shape[:3], 4, -1), (1, 2, 4)).reshape(x.shape)

    def f(p: Tree, x: Array, time: Array) -> Array:
        angles = time[:, None] * 2.0 ** jnp.arange(8)
        shift = jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], -1) @ p["time"]
        y = conv(jax.nn.silu(group_norm(x)), p["first"]) + shift[:, None, None]
        x += conv(jax.nn.silu(group_norm(y)), p["second"])
        q, k, v = jnp.einsum("bsd,tdnh->tbsnh", group_norm(x).reshape(4, 128, 16), p["qkv"])
        y = jnp.einsum("bsnh,nhd->bsd", jax.nn.dot_product_attention(q, k, v), p["o"])
        return jax.image.resize(x + y.reshape(x.shape), (4, 32, 16, 16), "nearest")

    params = {
        "time": weight((16, 32), P(None, "model")),
        "first": kernel(3, 16, 32, P(None, None, None, "model")),
        "second": kernel(3, 32, 16, P(None, None, "model")),
        "qkv": weight((3, 16, 2, 8), P(None, None, "model"), fan_in=16),
        "o": weight((2, 8, 16), P("model"), fan_in=16),
    }
    return Jit(f, (params, Arg((4, 16, 8, 16), P("data", "rows")), Arg((4,), P("data"))))


@program(data=2, model=3)
def latent_attention_decode() -> Jit:
    """Multi-head latent attention with absorbed projections; each sequence has its own position."""

    def f(p: Tree, x: Array, cache: Array, positions: Array) -> Tree:
        cache = cache.at[jnp.arange(8), positions].set(rms_norm(x @ p["down"], p["gain"]))
        q = jnp.einsum("br,rnh->bnh", x @ p["q_down"], p["q_up"])
        scores = jnp.einsum("bnc,btc->bnt", jnp.einsum("bnh,cnh->bnc", q, p["k_up"]), cache) / 4
        visible = jnp.arange(96) <= positions[:, None, None]
        mixed = jnp.einsum("bnt,btc->bnc", jax.nn.softmax(scores, where=visible), cache)
        return jnp.einsum("bnc,cnh,nhd->bd", mixed, p["v_up"], p["o"]), cache

    heads = weight((24, 6, 16), P(None, "model"))
    params = {
        "down": weight((96, 24)),
        "gain": Arg((24,)),
        "q_down": weight((96, 24), P(None, "model")),
        "q_up": heads,
        "k_up": heads,
        "v_up": heads,
        "o": weight((6, 16, 96), P("model"), fan_in=96),
    }
    cache = Arg((8, 96, 24), P("data", "model"))
    return Jit(f, (params, Arg((8, 96), P("data")), cache, indices((8,), P("data"), 96)))


@program(fsdp=4, model=2)
def lora_train() -> Jit:
    """Low-rank adapters, unannotated, on a frozen int8 MLP with block scales; SGD step."""

    def linear(x: Array, frozen: Tree, adapter: Tree) -> Array:
        codes, scales = frozen
        w = codes.reshape(len(scales), 16, -1) * scales[:, None]
        return x @ w.reshape(codes.shape) + x @ adapter[0] @ adapter[1]

    def loss(p: Tree, frozen: Tree, x: Array, target: Array) -> Array:
        hidden = jax.nn.gelu(linear(x, frozen[0], p[0]))
        return jnp.mean((x + linear(hidden, frozen[1], p[1]) - target) ** 2)

    shapes = (64, 256, P("fsdp", "model")), (256, 64, P("model", "fsdp"))
    frozen = [
        (Arg((m, n), spec, jnp.int8, (-127, 127)), Arg((m // 16, n), spec, range=(1e-3, 2e-3)))
        for m, n, spec in shapes
    ]
    adapters = [(weight((m, 4), None), weight((4, n), None)) for m, n, _ in shapes]
    x = Arg((8, 32, 64), P("fsdp"))
    return sgd_step(loss, adapters, frozen, x, x, pin=False)


@program(fsdp=2, model=4)
def muon_step() -> Jit:
    """Momentum orthogonalised by three Newton-Schulz steps, for a matrix and a stack of them."""

    def update(w: Array, momentum: Array, grad: Array) -> Tree:
        momentum = 0.95 * momentum + grad
        x = momentum / jnp.linalg.norm(momentum, axis=(-2, -1), keepdims=True)
        for _ in range(3):
            gram = x @ x.mT
            x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
        return w - 0.02 * x, momentum

    params = [Arg((32, 128), P("fsdp", "model")), Arg((4, 48, 64), P(None, "model", "fsdp"))]
    return Jit(lambda *trees: jax.tree.map(update, *trees), (params,) * 3)


@program(data=2, model=2)
def beam_search() -> Jit:
    """Five steps of a recurrent decoder with four beams, the vocabulary split."""

    def f(embed: Array, recur: Array, head: Array, start: Array) -> Tree:
        def step(position: Array, beams: Tree) -> Tree:
            state, tokens, scores = beams
            state = jnp.tanh(state @ recur + embed[tokens[:, :, position]])
            candidates = scores[..., None] + jax.nn.log_softmax(4 * state @ head)
            scores, best = lax.top_k(candidates.reshape(4, -1), 4)
            state, tokens = (
                jnp.take_along_axis(x, best[..., None] // 256, 1) for x in (state, tokens)
            )
            return state, tokens.at[:, :, position + 1].set(best % 256), scores

        scores = jnp.broadcast_to(jnp.array([0, -1e9, -1e9, -1e9]), (4, 4))
        beams = jnp.repeat(start[:, None], 4, 1), jnp.zeros((4, 4, 6), jnp.int32), scores
        return lax.fori_loop(0, 5, step, beams)[1:]

    weights = Arg((256, 32), P("model")), weight((32, 32)), weight((32, 256), P(None, "model"))
    return Jit(f, (*weights, Arg((4, 32), P("data"))))


@program(points=3, centres=2)
def k_means() -> Jit:
    """Three Lloyd iterations with both the points and the centres split."""

    def f(points: Array, centres: Array) -> Tree:
        def step(centres: Array, _: Any) -> Tree:
            distances = jnp.sum(centres**2, 1) - 2 * points @ centres.T
            nearest = distances.argmin(1)
            counts = jnp.bincount(nearest, length=16)[:, None]
            sums = jnp.zeros_like(centres).at[nearest].add(points)
            return jnp.where(counts > 0, sums / jnp.maximum(counts, 1), centres), nearest

        centres, assignments = lax.scan(step, centres, length=3)
        return centres, assignments[-1]

    return Jit(f, (Arg((384, 12), P("points")), Arg((16, 12), P("centres"))))


@program(bodies=8)
def n_body() -> Jit:
    """Four leapfrog steps with forces from the gradient of a softened pair potential."""

    def potential(x: Array, mass: Array) -> Array:
        squared = jnp.sum((x[:, None] - x) ** 2, -1) + 0.1
        return -jnp.sum(jnp.triu(jnp.outer(mass, mass) * lax.rsqrt(squared), 1))

    def f(x: Array, v: Array, mass: Array) -> Tree:
        def step(state: Tree, _: Any) -> Tree:
            x, v = state
            energy, pull = jax.value_and_grad(potential)(x + 0.005 * v, mass)
            after = v - 0.01 * pull / mass[:, None]
            return (x + 0.005 * (v + after), after), energy + 0.5 * mass @ jnp.sum(v * v, 1)

        return lax.scan(step, (x, v), length=4)

    vectors = Arg((192, 3), P("bodies"))
    return Jit(f, (vectors, vectors, Arg((192,), P("bodies"), range=(0.5, 1))))


@program(data=2, time=4)
def wavenet_train() -> Jit:
    """A Haar transform, then gated causal convolutions of growing dilation; SGD step."""

    def loss(p: Tree, audio: Array) -> Array:
        even, odd = audio[:, 0::2], audio[:, 1::2]
        bands = jnp.stack([even + odd, even - odd], -1)
        x, layout = bands @ p["in"], ("NWC", "WIO", "NWC")
        for dilation, (w, mix) in zip((1, 4, 16), p["layers"], strict=True):
            y = lax.conv_general_dilated(x, w, (1,), [(dilation, 0)], None, (dilation,), layout)
            x += jax.nn.glu(y) @ mix
        return jnp.mean((x[:, :-1] @ p["out"] - bands[:, 1:]) ** 2)

    layer = weight((2, 8, 16), fan_in=16), weight((8, 8))
    params = {"in": weight((2, 8)), "layers": [layer] * 3, "out": weight((8, 2))}
    return sgd_step(loss, params, Arg((2, 1024), P("data", "time")), pin=False)


@program(data=3, model=2)
def bert_masked_train() -> Jit:
    """A post-norm encoder layer with dropout and a padding mask, scored at masked positions."""

    def dropout(key: Array, x: Array) -> Array:
        return x * jax.random.bernoulli(key, 0.9, x.shape) / 0.9

    def loss(p: Tree, tokens: Array, lengths: Array, masked: Array, key: Array) -> Array:
        keys = jax.random.split(key)
        x = jax.nn.standardize(p["embed"][tokens] + p["position"])
        q, k, v = (jnp.einsum("bsd,dnh->bnsh", x, p[name]) for name in "qkv")
        present = jnp.arange(24) < 12 + lengths[:, None, None, None]
        weights = dropout(keys[0], jax.nn.softmax(jnp.where(present, q @ k.mT / 3, -1e9)))
        x = jax.nn.standardize(x + jnp.einsum("bnsh,nhd->bsd", weights @ v, p["o"]))
        x = jax.nn.standardize(x + dropout(keys[1], jax.nn.gelu(x @ p["up"]) @ p["down"]))
        picked = jnp.take_along_axis(x, masked[..., None], 1)
        return cross_entropy(picked @ p["embed"].T, jnp.take_along_axis(tokens, masked, 1))

    params = dict.fromkeys("qkv", weight((32, 4, 8), P(None, "model"))) | {
        "embed": weight((192, 32), P("model"), fan_in=32),
        "position": weight((24, 32)),
        "o": weight((4, 8, 32), P("model"), fan_in=32),
        "up": weight((32, 96), P(None, "model")),
        "down": weight((96, 32), P("model")),
    }
    batch = [
        indices(shape, P("data"), n) for shape, n in (((6, 24), 192), ((6,), 12), ((6, 4), 12))
    ]
    return sgd_step(loss, params, *batch, Arg((2,), P(), jnp.uint32), pin=False)


@program(replica=2, fsdp=4)
def contrastive_queue_train() -> Jit:
    """Momentum contrast: queries against their keys and a split queue, which they then enter."""

    def encode(p: Tree, x: Array) -> Array:
        y = jnp.tanh(x @ p[0]) @ p[1]
        return y * lax.rsqrt(jnp.sum(y * y, 1, keepdims=True))

    def loss(p: Tree, x: Array, keys: Array, queue: Array) -> Array:
        queries = encode(p, x)
        logits = jnp.concatenate([jnp.sum(queries * keys, 1, keepdims=True), queries @ queue.T], 1)
        return -jax.nn.log_softmax(5 * logits)[:, 0].mean()

    def f(p: Tree, slow: Tree, views: Array, queue: Array, slot: Array) -> Tree:
        slow = jax.tree.map(lambda s, w: 0.9 * s + 0.1 * w, slow, p)
        keys = encode(slow, views[1])
        value, grads = jax.value_and_grad(loss)(p, views[0], keys, queue)
        return grads, slow, lax.dynamic_update_slice_in_dim(queue, keys, 64 * slot, 0), value

    params = weight((48, 64), P("fsdp")), weight((64, 16), P("fsdp"))
    views, queue = Arg((2, 64, 48), P(None, ("replica", "fsdp"))), Arg((512, 16), P("fsdp"))
    return Jit(f, (params, params, views, queue, indices((), P(), 8)))


@program(members=2, grid=3)
def ensemble_kalman_filter() -> Jit:
    """Three forecasts on a periodic grid, each corrected through a Cholesky solve."""

    def f(ensemble: Array, observations: Array) -> Tree:
        def step(x: Array, seen: Array) -> Tree:
            x += 0.05 * ((jnp.roll(x, -1, 1) - jnp.roll(x, 2, 1)) * jnp.roll(x, 1, 1) - x)
            spread = x - x.mean(0)
            sensed = spread[:, ::16]
            factor = jnp.linalg.cholesky(sensed.T @ sensed / 31 + jnp.eye(12))
            gain = jax.scipy.linalg.cho_solve((factor, True), sensed.T @ spread / 31)
            x = constrain(x + (seen - x[:, ::16]) @ gain, "members", "grid")
            return x, x.mean(0)

        return lax.scan(step, ensemble, observations)

    return Jit(f, (Arg((32, 192), P("members", "grid")), Arg((3, 12))), platform="tpu")


@program(stage=4, data=2)
def circular_pipeline_train() -> Jit:
    """Microbatches circle twice through four stages of a shard_map; SGD step."""

    @jax.shard_map(in_specs=(P("stage"), P("stage", "data")), out_specs=P("stage", "data"))
    def circle(w: Array, x: Array) -> Array:
        def tick(x: Array, time: Array) -> Tree:
            y = x + jnp.tanh(x @ w[0, time // 4])
            return lax.ppermute(y, "stage", [(i, (i + 1) % 4) for i in range(4)]), None

        return lax.scan(tick, x, jnp.arange(8))[0]

    def loss(p: Tree, x: Array, labels: Array) -> Array:
        y = circle(p["stages"], (x @ p["in"]).reshape(4, 32, 24))
        return cross_entropy(y.reshape(128, 24) @ p["head"], labels)

    params = {
        "in": weight((16, 24)),
        "stages": weight((4, 2, 24, 24), P("stage"), fan_in=24),
        "head": weight((24, 64), P(None, "stage")),
    }
    return sgd_step(
        loss, params, Arg((128, 16), P("data")), indices((128,), P("data"), 64), pin=False
    )


@program(rows=4, model=2)
def pair_triangle_update() -> Jit:
    """Protein folding: an outer-product mean of an alignment, then both triangle products."""

    def f(p: Tree, alignment: Array, pair: Array) -> Array:
        left, right = (alignment @ w for w in p["outer"])
        outer = jnp.einsum("sia,sjb->ijab", left, right).reshape(24, 24, 16) / 16
        pair += outer @ p["mix"]
        for equation, (a, b, out) in zip(("ikc,jkc->ijc", "kic,kjc->ijc"), p["triangles"]):
            z = jax.nn.standardize(pair)
            product = jnp.einsum(equation, jax.nn.glu(z @ a), jax.nn.glu(z @ b))
            pair += jax.nn.standardize(product) @ out
        return pair + pair.transpose(1, 0, 2)

    project = weight((16, 32), P(None, "model"))
    params = {
        "outer": [weight((16, 4))] * 2,
        "mix": weight((16, 16)),
        "triangles": [(project, project, weight((16, 16), P("model")))] * 2,
    }
    return Jit(f, (params, Arg((16, 24, 16), P("rows")), Arg((24, 24, 16), P("rows"))))
