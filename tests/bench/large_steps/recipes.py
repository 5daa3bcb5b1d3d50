"""Large training steps for H100s. They are wide and of moderate depth, as XLA's compile is dear.

Those named `held_out_*` were not compiled until the memory model was finished.
"""

from typing import Any

import jax.numpy as jnp

from tests.tools.make_corpus.common import Recipe, adam_step
from tests.tools.make_corpus.transformer import Decoder

_1B = dict(width=2048, hidden=8192, heads=32, vocab=128256)
_7B = dict(width=4096, hidden=11008, heads=32, kv_heads=32, vocab=32000)
_8B = dict(width=4096, hidden=14336, heads=32, vocab=128256)
_13B = dict(width=5120, hidden=13824, heads=40, kv_heads=40, vocab=32000)
_70B = dict(width=8192, hidden=28672, heads=64, vocab=128256)
_8X7B = dict(width=4096, hidden=14336, heads=32, vocab=32000, experts=8)
_8X22B = dict(width=6144, hidden=16384, heads=48, vocab=32768, experts=8)
_64X1B = dict(width=2048, hidden=1024, heads=16, vocab=50304, experts=64)


def _step(mesh: dict[str, int], model: dict[str, int], **shape: Any) -> Recipe:
    """AdamW on a decoder in bf16. Each axis of the mesh is named for its use."""
    fields: dict[str, Any] = dict(kv_heads=8, dtype=jnp.bfloat16, tuned=True)
    fields |= {axis: axis for axis in ("fsdp", "tensor", "expert") if axis in mesh}
    fields["data"] = tuple(axis for axis in mesh if axis != "tensor")
    fields |= model | shape
    decoder = Decoder(**fields)
    return Recipe(mesh, lambda: adam_step(*decoder.training(), platform="cuda"))


dense_1b_unrolled = _step(dict(data=8), _1B, layers=6, batch=32, length=2048)
dense_7b_unrolled = _step(dict(fsdp=16), _7B, layers=6, batch=32, length=4096)
dense_8b_unrolled_remat = _step(
    dict(fsdp=16, tensor=4), _8B, layers=6, batch=128, length=4096, remat=True
)
dense_70b_unrolled_remat = _step(
    dict(fsdp=32, tensor=8), _70B, layers=4, batch=256, length=4096, remat=True, sequence="tensor"
)
dense_7b_scanned = _step(dict(fsdp=32), _7B, layers=32, batch=32, length=1024, scan=True)
dense_8b_scanned_remat = _step(
    dict(fsdp=8), _8B, layers=32, batch=16, length=4096, scan=True, remat=True
)
dense_70b_scanned_remat = _step(
    dict(fsdp=32, tensor=8),
    _70B,
    layers=80,
    batch=128,
    length=8192,
    scan=True,
    remat=True,
    sequence="tensor",
)
moe_8x7b_unrolled = _step(dict(fsdp=4, expert=8), _8X7B, layers=4, batch=64, length=4096)
moe_8x22b_unrolled_remat = _step(
    dict(fsdp=8, expert=8, tensor=4), _8X22B, layers=4, batch=512, length=4096, remat=True
)
moe_8x7b_scanned_remat = _step(
    dict(fsdp=8, expert=8), _8X7B, layers=32, batch=256, length=4096, scan=True, remat=True
)
moe_64x1b_scanned = _step(
    dict(fsdp=2, expert=8), _64X1B, layers=16, batch=32, length=2048, scan=True
)
# These two, and the last one below, need about what the chip has.
dense_7b_scanned_full = _step(dict(fsdp=32), _7B, layers=32, batch=96, length=1024, scan=True)
dense_8b_scanned_remat_full = _step(
    dict(fsdp=8), _8B, layers=32, batch=24, length=8192, scan=True, remat=True
)

held_out_dense_13b_unrolled = _step(
    dict(fsdp=8, tensor=2), _13B, layers=8, batch=32, length=2048, sequence="tensor"
)
held_out_dense_7b_unrolled_remat = _step(
    dict(data=4, fsdp=8), _7B, layers=10, batch=128, length=4096, remat=True
)
held_out_dense_1b_scanned = _step(
    dict(data=4, tensor=2), _1B, layers=16, batch=16, length=2048, scan=True
)
held_out_dense_13b_scanned_remat = _step(
    dict(fsdp=32, tensor=4), _13B, layers=40, batch=512, length=4096, scan=True, remat=True
)
held_out_moe_64x1b_unrolled_remat = _step(
    dict(fsdp=4, expert=16), _64X1B, layers=6, batch=512, length=4096, remat=True
)
held_out_moe_8x22b_scanned_remat = _step(
    dict(fsdp=16, expert=8, tensor=2),
    _8X22B,
    layers=56,
    batch=256,
    length=4096,
    scan=True,
    remat=True,
)
held_out_moe_8x22b_unrolled_full = _step(
    dict(fsdp=8, expert=8), _8X22B, layers=4, batch=256, length=4096
)
