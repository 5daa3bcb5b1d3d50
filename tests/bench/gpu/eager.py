"""Times what eager PyTorch takes to launch an op, and its attention. Prints a table."""

import csv
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.nn import functional

from tests.bench.gpu.clock import sustained_seconds

_OPS = 200


def _random(*shape: int) -> Any:
    return torch.randn(*shape, device="cuda", dtype=torch.bfloat16, requires_grad=True)


def _seconds(call: Callable[[], object]) -> float:
    return sustained_seconds(call, torch.cuda.synchronize)


def _launches(name: str, op: Callable[[Any, Any], Any]) -> Iterator[dict[str, object]]:
    """The backward pass of each op launches two kernels, and a third adds up a gradient."""
    x, w = _random(16, 16), _random(16, 16)

    def chain() -> Any:
        y = x
        for _ in range(_OPS):
            y = op(y, w)
        return y

    row = {"kind": "dispatch"}
    yield row | {"name": f"{name} forward", "seconds": _seconds(chain) / _OPS}
    both = _seconds(lambda: chain().sum().backward())
    yield row | {"name": f"{name} both ways", "seconds": both / _OPS / 4}


def _attention(length: int, width: int) -> Iterator[dict[str, object]]:
    q, k, v, g = (_random(16384 // length, length, 16, width).transpose(1, 2) for _ in range(4))
    flops, size = 2 * q.numel() * length, 2 * q.numel()

    def attend() -> Any:
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.FLASH_ATTENTION):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=True)

    row = {"kind": "attention", "dtype": "bf16"}
    yield row | {"name": "forward", "flops": flops, "bytes": 4 * size, "seconds": _seconds(attend)}
    both = _seconds(lambda: torch.autograd.grad(attend(), (q, k, v), g))
    yield row | {"name": "both ways", "flops": 7 * flops // 2, "bytes": 12 * size, "seconds": both}


def main() -> None:
    columns = ("name", "kind", "dtype", "flops", "bytes", "seconds")
    table = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    table.writeheader()
    rows = [*_launches("multiply", torch.mul), *_launches("linear", functional.linear)]
    for width in (64, 128):
        for length in (2048, 4096, 8192):
            rows += _attention(length, width)
    table.writerows(row | {"seconds": f"{row['seconds']:.4g}"} for row in rows)


if __name__ == "__main__":
    main()
