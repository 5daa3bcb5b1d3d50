"""Full-size unrolled training steps on abstract meshes. For timing, not for execution."""

from typing import Any

import jax.numpy as jnp

from tests.tools.make_corpus.common import Jit, adam_step, program
from tests.tools.make_corpus.transformer import Decoder


def step(**shape: Any) -> Jit:
    model = Decoder(
        kv_heads=8,
        dtype=jnp.bfloat16,
        remat=True,
        tuned=True,
        fsdp="fsdp",
        tensor="tensor",
        **shape,
    )
    return adam_step(*model.training(), platform="tpu")


@program(fsdp=64, tensor=4)
def scale_llama3_8b() -> Jit:
    """Llama-3 8B shapes: 32 unrolled layers, remat, bf16, AdamW, FSDP and tensor parallel."""
    return step(
        layers=32,
        width=4096,
        hidden=14336,
        heads=32,
        vocab=128256,
        batch=512,
        length=8192,
        data="fsdp",
    )


@program(replica=2, fsdp=64, tensor=8)
def scale_llama3_70b() -> Jit:
    """Llama-3 70B shapes: 80 unrolled layers, remat, bf16, AdamW, FSDP, tensor and sequence
    parallel.
    """
    return step(
        layers=80,
        width=8192,
        hidden=28672,
        heads=64,
        vocab=128256,
        batch=1024,
        length=8192,
        data=("replica", "fsdp"),
        sequence="tensor",
    )


@program(replica=2, fsdp=128, tensor=8)
def scale_llama3_405b() -> Jit:
    """Llama-3 405B shapes: 126 unrolled layers, remat, bf16, AdamW, FSDP, tensor and sequence
    parallel.
    """
    return step(
        layers=126,
        width=16384,
        hidden=53248,
        heads=128,
        vocab=128256,
        batch=2048,
        length=8192,
        data=("replica", "fsdp"),
        sequence="tensor",
    )


@program(replica=8, fsdp=128, tensor=8)
def scale_llama3_405b_8192() -> Jit:
    """scale_llama3_405b on 8192 devices. Shardy only: XLA's CPU back end refuses this
    many devices.
    """
    return scale_llama3_405b.build()


@program(fsdp=32, expert=8, tensor=4)
def scale_moe_8x22b() -> Jit:
    """Mixtral 8x22B shapes: 56 unrolled top-2 layers, remat, bf16, AdamW, FSDP, expert and
    tensor parallel.
    """
    return step(
        layers=56,
        width=6144,
        hidden=16384,
        heads=48,
        vocab=32768,
        batch=1024,
        length=4096,
        experts=8,
        expert="expert",
        data=("fsdp", "expert"),
    )
