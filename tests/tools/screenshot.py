"""Remakes docs/report.png: ./dev build && ./dev python -m tests.tools.screenshot"""

import base64
import contextlib
import tempfile
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import AbstractMesh, NamedSharding
from jax.sharding import PartitionSpec as P

from tests.tools.browser import chromium, prefer_scheme
from tests.tools.programs import ROOT
from tests.tools.shardc import Shardc

MESH = AbstractMesh((16, 4), ("fsdp", "tensor"))
# The sizes of Llama-3 8B.
LAYERS, WIDTH, HIDDEN, HEADS, KV_HEADS, HEAD, VOCABULARY = 32, 4096, 14336, 32, 8, 128, 128256
BATCH, LENGTH = 64, 4096
# The page from its top to the end of the memory's chart.
BOUNDS = """
const {right} = document.getElementById("memory").getBoundingClientRect();
const {bottom} = document.getElementById("memory-chart").getBoundingClientRect();
return {x: 0, y: 0, width: right + 24, height: bottom + 10, scale: 1};
"""


@jax.named_scope("norm")
def norm(x: jax.Array) -> jax.Array:
    x = jax.lax.with_sharding_constraint(x, P("fsdp"))
    return x * jax.lax.rsqrt(jnp.square(x).mean(-1, keepdims=True) + 1e-5)


@jax.named_scope("attention")
def attention(x: jax.Array, w: dict[str, jax.Array]) -> jax.Array:
    q, k, v = ((x @ w[name]).reshape(BATCH, LENGTH, -1, HEAD) for name in "qkv")
    return jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape) @ w["out"]


@jax.named_scope("mlp")
def mlp(x: jax.Array, w: dict[str, jax.Array]) -> jax.Array:
    return (jax.nn.silu(x @ w["gate"]) * (x @ w["up"])) @ w["down"]


def layer(x: jax.Array, w: dict[str, jax.Array]) -> tuple[jax.Array, None]:
    x += attention(norm(x), w)
    return x + mlp(norm(x), w), None


def loss(weights: dict[str, Any], tokens: jax.Array) -> jax.Array:
    with jax.named_scope("embedding"):
        x = weights["embedding"][tokens]
    with jax.named_scope("layers"):
        x, _ = jax.lax.scan(jax.checkpoint(layer), x, weights["layers"])
    with jax.named_scope("head"):
        scores = jax.nn.log_softmax(norm(x) @ weights["head"])
        return -(scores * jax.nn.one_hot(jnp.roll(tokens, -1, 1), VOCABULARY)).mean()


def train(weights: dict[str, Any], tokens: jax.Array) -> dict[str, Any]:
    gradients = jax.grad(loss)(weights, tokens)
    with jax.named_scope("optimizer"):
        return jax.tree.map(lambda w, g: w - 1e-3 * g, weights, gradients)


def program() -> str:
    def array(shape: tuple[int, ...], *spec: str | None, dtype: Any = jnp.bfloat16) -> Any:
        return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(MESH, P(*spec)))

    widths = {"q": HEADS * HEAD, "k": KV_HEADS * HEAD, "v": KV_HEADS * HEAD}
    layers = {
        name: array((LAYERS, WIDTH, width), None, "fsdp", "tensor")
        for name, width in (widths | {"gate": HIDDEN, "up": HIDDEN}).items()
    } | {
        name: array((LAYERS, width, WIDTH), None, "tensor", "fsdp")
        for name, width in (("out", WIDTH), ("down", HIDDEN))
    }
    weights = {
        "embedding": array((VOCABULARY, WIDTH), "tensor", "fsdp"),
        "layers": layers,
        "head": array((WIDTH, VOCABULARY), "fsdp", "tensor"),
    }
    tokens = array((BATCH, LENGTH), "fsdp", dtype=jnp.int32)
    with jax.sharding.use_abstract_mesh(MESH):
        traced = jax.jit(train, donate_argnums=0).trace(weights, tokens)
        return traced.lower(lowering_platforms=("cuda",)).as_text(debug_info=True)


def main() -> None:
    shardc = Shardc()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), chromium() as browser:
        Path("llama3_8b.mlir").write_text(program())
        page = Path(folder) / "plan.html"
        shardc.output("report", "llama3_8b.mlir", "--hardware", "h100", "-o", page)
        prefer_scheme(browser, "light")
        browser.set_window_size(1180, 2200)
        browser.get(page.as_uri())
        clip = browser.execute_script(BOUNDS)
        picture = browser.execute_cdp_cmd("Page.captureScreenshot", {"clip": clip})
    (ROOT / "docs/report.png").write_bytes(base64.b64decode(picture["data"]))


if __name__ == "__main__":
    main()
