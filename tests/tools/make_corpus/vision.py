"""Convolutional networks and a vision transformer. Images are NHWC."""

from typing import Any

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
from tests.tools.make_corpus.transformer import cross_entropy

LAYOUT = ("NHWC", "HWIO", "NHWC")


def conv(x: Array, w: Array, stride: int = 1, **options: Any) -> Array:
    return lax.conv_general_dilated(
        x, w, (stride, stride), "SAME", dimension_numbers=LAYOUT, **options
    )


def kernel(size: int, inputs: int, outputs: int, spec: P = P()) -> Arg:
    return weight((size, size, inputs, outputs), spec, fan_in=size * size * inputs)


def max_pool(x: Array, size: int) -> Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, size, size, 1), (1, 2, 2, 1), "SAME")


def batch_norm(x: Array, gain: Array, bias: Array) -> Array:
    return (x - x.mean((0, 1, 2))) * lax.rsqrt(x.var((0, 1, 2)) + 1e-5) * gain + bias


@program(data=8)
def vision_resnet_data_parallel() -> Jit:
    """Stem, max pool and a residual block with cross-device batch norm, SGD step."""

    def loss(p: Tree, x: Array, labels: Array) -> Array:
        x = max_pool(jax.nn.relu(batch_norm(conv(x, p["stem"]), *p["norm"][0])), 3)
        y = jax.nn.relu(batch_norm(conv(x, p["a"], 2), *p["norm"][1]))
        x = jax.nn.relu(conv(x, p["skip"], 2) + batch_norm(conv(y, p["b"]), *p["norm"][2]))
        return cross_entropy(x.mean((1, 2)) @ p["head"], labels)

    params = dict(
        stem=kernel(3, 3, 8),
        a=kernel(3, 8, 16),
        b=kernel(3, 16, 16),
        skip=kernel(1, 8, 16),
        norm=[(Arg((n,)), Arg((n,))) for n in (8, 16, 16)],
        head=weight((16, 10)),
    )
    return sgd_step(loss, params, Arg((16, 16, 16, 3), P("data")), indices((16,), P("data"), 10))


@program(h=2, w=3)
def vision_spatial_halo() -> Jit:
    """Plain, dilated and strided convolutions of an image sharded in height and width."""

    def f(x: Array, a: Array, b: Array, c: Array) -> Array:
        return conv(jax.nn.relu(conv(jax.nn.relu(conv(x, a)), b, rhs_dilation=(2, 2))), c, 2)

    return Jit(
        f,
        (Arg((1, 48, 48, 4), P(None, "h", "w")), kernel(5, 4, 8), kernel(3, 8, 8), kernel(3, 8, 8)),
    )


@program(data=2, h=4)
def vision_unet_spatial_train() -> Jit:
    """Small U-Net (strided and transposed convolutions, skip concatenation), height sharded,
    SGD step.
    """

    def loss(p: Tree, x: Array, target: Array) -> Array:
        skip = jax.nn.relu(conv(x, p[0]))
        low = jax.nn.relu(conv(skip, p[1], 2))
        up = lax.conv_transpose(low, p[2], (2, 2), "SAME", dimension_numbers=LAYOUT)
        return jnp.mean((conv(jnp.concatenate([skip, up], -1), p[3]) - target) ** 2)

    image = Arg((2, 64, 16, 2), P("data", "h"))
    return sgd_step(
        loss, [kernel(3, 2, 4), kernel(3, 4, 8), kernel(2, 8, 4), kernel(3, 8, 2)], image, image
    )


@program(data=2, h=4)
def vision_pooling_gradient() -> Jit:
    """Overlapping max pool and average pool with their gradients, height sharded."""

    def loss(x: Array) -> Array:
        y = lax.reduce_window(max_pool(x, 3), 0.0, lax.add, (1, 2, 2, 1), (1, 2, 2, 1), "VALID") / 4
        return jnp.sum(y * y)

    return Jit(jax.value_and_grad(loss), (Arg((2, 64, 32, 4), P("data", "h")),))


@program(data=2, model=4)
def vision_depthwise_channels() -> Jit:
    """Inverted residual block (1x1, depthwise 3x3, 1x1) with sharded channels, SGD step."""

    def loss(p: Tree, x: Array) -> Array:
        y = jax.nn.relu6(conv(jax.nn.relu6(conv(x, p[0])), p[1], feature_group_count=64))
        return jnp.mean((x + conv(y, p[2])) ** 2)

    outputs = P(None, None, None, "model")
    params = [
        kernel(1, 16, 64, outputs),
        kernel(3, 1, 64, outputs),
        kernel(1, 64, 16, P(None, None, "model")),
    ]
    return sgd_step(loss, params, Arg((4, 8, 8, 16), P("data")))


@program(data=4, model=2)
def vision_vit_train() -> Jit:
    """ViT with patch convolution, class token (17 positions), FSDP and tensor parallel,
    SGD step.
    """

    def loss(p: Tree, images: Array, labels: Array) -> Array:
        x = conv(images, p["patch"], 4).reshape(16, 16, 32)
        x = jnp.concatenate([jnp.broadcast_to(p["cls"], (16, 1, 32)), x], 1) + p["position"]
        q, k, v = jnp.einsum("bsd,tdnh->tbsnh", jax.nn.standardize(x), p["qkv"])
        x += jnp.einsum("bsnh,nhd->bsd", jax.nn.dot_product_attention(q, k, v), p["o"])
        x += jax.nn.gelu(jax.nn.standardize(x) @ p["up"], approximate=False) @ p["down"]
        return cross_entropy(x[:, 0] @ p["head"], labels)

    params = dict(
        patch=kernel(4, 3, 32),
        cls=Arg((1, 1, 32)),
        position=Arg((17, 32)),
        qkv=weight((3, 32, 4, 8), P(None, "data", "model"), fan_in=32),
        o=weight((4, 8, 32), P("model", None, "data"), fan_in=32),
        up=weight((32, 128), P("data", "model")),
        down=weight((128, 32), P("model", "data")),
        head=weight((32, 10), P("data")),
    )
    return sgd_step(loss, params, Arg((16, 16, 16, 3), P("data")), indices((16,), P("data"), 10))
