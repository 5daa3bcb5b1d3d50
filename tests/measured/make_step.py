"""Writes a published run as a JAX training step.

Attention is a Pallas call that states the cost of a causal flash kernel, and the tensor axis has
Megatron's collectives written out, since those are what was measured.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.ad_checkpoint import checkpoint_name as named
from jax.experimental import pallas as pl
from jax.sharding import AbstractMesh, AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

from tests.measured.runs import Run

_BF16, _F32 = jnp.bfloat16, jnp.float32
_Shape = jax.ShapeDtypeStruct
_TENSOR = "tensor"
# By the column `remat`.
_SAVED = {
    "full": "",
    "dots": "q k v out gate up",
    "dots+attention": "q k v out gate up attention lse",
    "alternate": "q v gate attention lse",
    "none": "q k v out gate up attention lse norm act",
}


def _manual(function: Callable[..., Any], ins: Any, out: Any, axes: set[str]) -> Any:
    return jax.shard_map(function, in_specs=ins, out_specs=out, axis_names=axes, check_vma=False)


def _flash_kernel(name: str, passes: float, results: Sequence[Any], *xs: jax.Array) -> Any:
    """One causal pass is 2 * tokens * width * length flops."""
    cost = pl.CostEstimate(
        flops=int(passes * 2 * xs[0].size * xs[0].shape[1]),
        transcendentals=0,
        bytes_accessed=sum(math.prod(x.shape) * x.dtype.itemsize for x in (*xs, *results)),
    )
    anywhere = pl.BlockSpec(memory_space=pl.ANY)
    call = pl.pallas_call(
        lambda *refs: None,
        tuple(results),
        in_specs=[anywhere] * len(xs),
        out_specs=(anywhere,) * len(results),
        cost_estimate=cost,
        name=name,
    )
    return tuple(call(*xs))


def _flash_attention(spec: P, axes: set[str]) -> Any:
    def forward_kernel(q: jax.Array, k: jax.Array, v: jax.Array) -> Any:
        results = _Shape(q.shape, _BF16), _Shape(q.shape[:3], _F32)
        return _flash_kernel("flash_fwd", 1, results, q, k, v)

    def backward_kernel(g: jax.Array, *saved: jax.Array) -> Any:
        results = [_Shape(x.shape, _BF16) for x in saved[:3]]
        return _flash_kernel("flash_bwd", 2.5, results, g, *saved)

    def forward(q: jax.Array, k: jax.Array, v: jax.Array) -> Any:
        out, lse = _manual(forward_kernel, spec, spec, axes)(q, k, v)
        out = named(out, "attention")
        return out, (q, k, v, out, named(lse, "lse"))

    attend = jax.custom_vjp(lambda *qkv: forward(*qkv)[0])
    attend.defvjp(forward, lambda saved, g: _manual(backward_kernel, spec, spec, axes)(g, *saved))
    return attend


class _Model:
    def __init__(self, run: Run) -> None:
        self.run = run
        # Whole weights on each replica, and one reduction of gradients after accumulation.
        self.replicated = run.zero < 3
        self.batch = None if self.replicated else ("data", "fsdp")
        axes = {"fsdp", _TENSOR} if self.replicated else {"data", "fsdp", _TENSOR}
        self.attend = _flash_attention(P(self.batch, None, _TENSOR), axes)

    def weights(self) -> dict[str, Any]:
        """The shape and the sharding of each."""
        r, f, t = self.run, None if self.replicated else "fsdp", _TENSOR
        layer = {
            "q": ((r.width, r.heads, r.head_dim), P(f, t)),
            "k": ((r.width, r.kv_heads, r.head_dim), P(f, t)),
            "v": ((r.width, r.kv_heads, r.head_dim), P(f, t)),
            "o": ((r.heads, r.head_dim, r.width), P(t, None, f)),
            "up": ((r.width, r.hidden), P(f, t)),
            "down": ((r.hidden, r.width), P(t, f)),
            "norm1": ((r.width,), P()),
        }
        layer |= {"gate": layer["up"]} if r.mlp == "swiglu" else {}
        layer |= {"norm2": layer["norm1"]} if r.block == "serial" else {}
        table = ((r.vocab, r.width), P(t, f))
        layers = {name: ((r.layers, *s), P(None, *spec)) for name, (s, spec) in layer.items()}
        weights = {"embed": table, "norm": layer["norm1"], "layers": layers}
        return weights if r.tied else weights | {"head": table}

    def _by_token(self, x: jax.Array) -> jax.Array:
        return lax.with_sharding_constraint(x, P(self.batch, _TENSOR))

    def _by_feature(self, x: jax.Array) -> jax.Array:
        return lax.with_sharding_constraint(x, P(self.batch, None, _TENSOR))

    def _norm(self, x: jax.Array, gain: jax.Array) -> jax.Array:
        x = x.astype(_F32)
        x = x * lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5) * gain
        return named(self._by_token(x.astype(_BF16)), "norm")

    def _rope(self, x: jax.Array) -> jax.Array:
        r = self.run
        angle = jnp.arange(r.length)[:, None, None] * 1e4 ** -jnp.linspace(0, 1, r.head_dim // 2)
        (a, b), cos, sin = jnp.split(x, 2, -1), jnp.cos(angle), jnp.sin(angle)
        return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1).astype(_BF16)

    def _columns(self, y: jax.Array, *ws: jax.Array) -> list[jax.Array]:
        def multiply(y: jax.Array, ws: Sequence[jax.Array]) -> list[jax.Array]:
            return [jnp.tensordot(y, w, 1) for w in ws]

        def gathered(y: jax.Array, ws: Sequence[jax.Array]) -> list[jax.Array]:
            return multiply(lax.all_gather(y, _TENSOR, axis=1, tiled=True), ws)

        if self.run.tensor == 1:
            return multiply(y, ws)
        return _manual(gathered, P(None, _TENSOR), P(None, None, _TENSOR), {_TENSOR})(y, ws)

    def _rows(self, h: jax.Array, w: jax.Array) -> jax.Array:
        def scattered(h: jax.Array, w: jax.Array) -> jax.Array:
            partial = jnp.tensordot(h, w, w.ndim - 1)
            return lax.psum_scatter(partial, _TENSOR, scatter_dimension=1, tiled=True)

        if self.run.tensor == 1:
            return jnp.tensordot(h, w, w.ndim - 1)
        ins = P(None, None, _TENSOR), P(_TENSOR)
        return _manual(scattered, ins, P(None, _TENSOR), {_TENSOR})(h, w)

    def _block(self, x: jax.Array, p: Any) -> tuple[jax.Array, None]:
        x, p = named(x, "input"), jax.tree.map(lambda w: w.astype(_BF16), p)
        y = self._norm(x, p["norm1"])
        q, k, v = map(self._by_feature, self._columns(y, p["q"], p["k"], p["v"]))
        attended = self.attend(named(self._rope(q), "q"), named(self._rope(k), "k"), named(v, "v"))
        x = x + named(self._by_token(self._rows(self._by_feature(attended), p["o"])), "out")
        y = self._norm(x, p["norm2"]) if self.run.block == "serial" else y
        names = [name for name in ("up", "gate") if name in p]
        products = self._columns(y, *(p[name] for name in names))
        h, *gate = (named(self._by_feature(h), name) for h, name in zip(products, names))
        h = h * jax.nn.silu(gate[0]) if gate else getattr(jax.nn, self.run.mlp)(h)
        down = named(self._by_token(self._rows(named(h, "act"), p["down"])), "down")
        return self._by_token(x + down), None

    def _loss(self, p: Any, tokens: jax.Array, labels: jax.Array) -> jax.Array:
        r = self.run
        policy = jax.checkpoint_policies.save_and_offload_only_these_names(
            names_which_can_be_saved=_SAVED[r.remat].split(),
            names_which_can_be_offloaded=r.offload.split(),
            offload_src="device",
            offload_dst="pinned_host",
        )
        block = jax.checkpoint(self._block, prevent_cse=False, policy=policy)
        table = p["embed"].astype(_BF16)
        if r.embed == "onehot":
            x = self._by_feature(jax.nn.one_hot(tokens, r.vocab, dtype=_BF16)) @ table
        else:
            x = table[tokens]
        x, _ = lax.scan(block, self._by_token(x), p["layers"])
        logits = self._norm(x, p["norm"]) @ p.get("head", p["embed"]).astype(_BF16).T
        logits = self._by_feature(logits).astype(_F32)
        total = jax.nn.logsumexp(logits, -1)
        return jnp.mean(total - jnp.sum(logits * jax.nn.one_hot(labels, r.vocab), -1))

    def _gradients(self, p: Any, tokens: jax.Array, labels: jax.Array) -> Any:
        def accumulate(total: Any, batch: Any) -> tuple[Any, None]:
            return jax.tree.map(jnp.add, total, jax.grad(self._loss)(p, *batch)), None

        if self.run.accumulation == 1:
            once = jax.grad(self._loss)(p, tokens[0], labels[0])
            total = jax.tree.map(lambda g: g.astype(_F32), once)
        else:
            zeros = jax.tree.map(lambda w: jnp.zeros(w.shape, _F32), p)
            total, _ = lax.scan(accumulate, zeros, (tokens, labels))
        return lax.psum(total, "data") if self.replicated else total

    def step(self, state: Any, tokens: jax.Array, labels: jax.Array) -> Any:
        gradients = self._gradients
        if self.replicated:
            gradients = _manual(gradients, (P(), P(None, "data"), P(None, "data")), P(), {"data"})
        g = gradients(state.get("half", state["p"]), tokens, labels)
        scale = jnp.minimum(1, lax.rsqrt(sum(jnp.sum(x * x) for x in jax.tree.leaves(g))))
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * scale * g, state["m"], g)
        v = jax.tree.map(lambda v, g: 0.95 * v + 0.05 * jnp.square(scale * g), state["v"], g)
        p = jax.tree.map(
            lambda p, m, v: p - 1e-4 * (m / (jnp.sqrt(v) + 1e-8) + 0.1 * p), state["p"], m, v
        )
        half = {"half": jax.tree.map(lambda w: w.astype(_BF16), p)} if self.replicated else {}
        return {"p": p, "m": m, "v": v} | half


def lower(run: Run) -> str:
    """The step as StableHLO."""
    model = _Model(run)
    sizes, names = (run.data, run.fsdp, run.tensor), ("data", "fsdp", _TENSOR)
    mesh = AbstractMesh(sizes, names, axis_types=(AxisType.Auto,) * 3)

    def weights(dtype: Any, over_data: bool) -> Any:
        def one(leaf: Any) -> Any:
            shape, spec = leaf[0], [*leaf[1], None, None, None, None][: len(leaf[0])]
            if over_data:
                whole = [dim for dim, axis in enumerate(spec) if not axis]
                spec[max(whole, key=lambda dim: shape[dim])] = "data"
            return _Shape(shape, dtype, sharding=NamedSharding(mesh, P(*spec)))

        return jax.tree.map(one, model.weights(), is_leaf=lambda x: isinstance(x, tuple))

    state = {name: weights(_F32, over_data=run.zero == 1) for name in "pmv"}
    state |= {"half": weights(_BF16, over_data=False)} if model.replicated else {}
    shape = (run.accumulation, run.global_batch // run.accumulation, run.length)
    tokens = _Shape(shape, jnp.int32, sharding=NamedSharding(mesh, P(None, model.batch or "data")))
    with jax.sharding.use_abstract_mesh(mesh):
        shardings = jax.tree.map(lambda array: array.sharding, state)
        jitted = jax.jit(model.step, out_shardings=shardings, donate_argnums=0)
        return jitted.trace(state, tokens, tokens).lower(lowering_platforms=("tpu",)).as_text()
