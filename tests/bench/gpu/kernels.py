"""Times single kernels under XLA, and prints a table that `shardc calibrate` reads."""

import concurrent.futures
import csv
import dataclasses
import functools
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from tests.bench.gpu.clock import sustained_seconds

COLUMNS = ("name", "kind", "dtype", "b", "m", "n", "k", "flops", "bytes", "seconds")
_TYPES = {
    "bf16": jnp.bfloat16,
    "f16": jnp.float16,
    "f32": jnp.float32,
    "f64": jnp.float64,
    "f8E4M3FN": jnp.float8_e4m3fn,
    "i8": jnp.int8,
}
_BF16, _F32 = jnp.bfloat16, jnp.float32
_Shape = jax.ShapeDtypeStruct


@dataclasses.dataclass(frozen=True)
class Case:
    row: dict[str, object]
    function: Callable[..., Any]
    operands: Sequence[_Shape]
    # How many kernels in a row `function` is.
    kernels: int = 1


def _bytes(shapes: object) -> int:
    return sum(math.prod(x.shape) * x.dtype.itemsize for x in jax.tree.leaves(shapes))


def _product(dtype: str, b: int, m: int, n: int, k: int) -> Case:
    result = {"f8E4M3FN": _BF16, "i8": jnp.int32}.get(dtype)
    batch = (b,) if b > 1 else ()
    return Case(
        {"name": "product", "kind": "matmul", "dtype": dtype, "b": b, "m": m, "n": n, "k": k},
        functools.partial(jnp.einsum, "...mk,...nk->...mn", preferred_element_type=result),
        [_Shape((*batch, m, k), _TYPES[dtype]), _Shape((*batch, n, k), _TYPES[dtype])],
    )


def _products() -> Iterator[Case]:
    for size in (1024, 2048, 4096, 8192):
        yield _product("bf16", 1, size, size, size)
    for m in (16, 128, 512, 2048, 16384):
        yield _product("bf16", 1, m, 14336, 4096)
    for n, k in ((768, 768), (3072, 768), (256, 2048), (2048, 256), (2048, 2048), (32768, 2048)):
        yield _product("bf16", 1, 16384, n, k)
    yield _product("bf16", 1, 2048, 2048, 32768)
    yield _product("bf16", 64, 2048, 2048, 128)
    yield _product("bf16", 64, 2048, 128, 2048)
    yield _product("bf16", 8, 2048, 4096, 1024)
    for dtype in ("f16", "f32", "f64", "f8E4M3FN", "i8"):
        for size in (2048, 4096, 8192):
            yield _product(dtype, 1, size, size, size)


def _moving(name: str, function: Callable[..., Any], *operands: _Shape) -> Case:
    moved = _bytes(operands) + _bytes(jax.eval_shape(function, *operands))
    return Case({"name": name, "kind": "copy", "bytes": moved}, function, operands)


def _chain(x: jax.Array) -> jax.Array:
    for _ in range(500):
        x = lax.optimization_barrier(jnp.sin(x))
    return x


def _adam(p: jax.Array, m: jax.Array, v: jax.Array, g: jax.Array) -> tuple[jax.Array, ...]:
    m, v = 0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g * g
    return p - 1e-4 * m * lax.rsqrt(v * v + 1e-8), m, v


def _norm(x: jax.Array) -> jax.Array:
    wide = x.astype(_F32)
    return (wide * lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True))).astype(x.dtype)


def _traffic() -> Iterator[Case]:
    tiny = [_Shape((256,), _F32)]
    yield Case({"name": "launch", "kind": "copy", "bytes": 2048}, _chain, tiny, kernels=500)
    for rows in (512, 2048, 8192, 65536):
        half, full = _Shape((rows, 4096), _BF16), _Shape((rows, 4096), _F32)
        yield _moving("scale", lambda x: x * 2 + 1, half)
        yield _moving("gate", lambda x, y: jax.nn.silu(x) * y, half, half)
        yield _moving("adam", _adam, full, full, full, full)
        yield _moving("row sums", lambda x: x.sum(1), half)
        yield _moving("column sums", lambda x: x.sum(0), half)
        yield _moving("transpose", lambda x: x.T, half)
        yield _moving("swap heads", lambda x: x.reshape(-1, 32, 128).swapaxes(0, 1), half)
        yield _moving("norm", _norm, half)
        yield _moving("softmax", jax.nn.softmax, half)


def _attention() -> Iterator[Case]:
    attend = functools.partial(jax.nn.dot_product_attention, is_causal=True, implementation="cudnn")

    def both_ways(q: jax.Array, k: jax.Array, v: jax.Array, g: jax.Array) -> object:
        return jax.vjp(attend, q, k, v)[1](g)

    for width in (64, 128):
        for length in (1024, 2048, 4096, 8192):
            x = _Shape((16384 // length, length, 16, width), _BF16)
            flops = 2 * math.prod(x.shape) * length  # Half of both products is masked.
            row = {"kind": "attention", "dtype": "bf16"}
            yield Case(
                row | {"name": "forward", "flops": flops, "bytes": 4 * _bytes(x)}, attend, [x] * 3
            )
            yield Case(
                row | {"name": "both ways", "flops": int(3.5 * flops), "bytes": 12 * _bytes(x)},
                both_ways,
                [x] * 4,
            )


def _copies(case: Case) -> int:
    """Each call runs the kernel on so many sets of operands, to outlast its own dispatch."""
    if case.kernels > 1 or case.row["kind"] == "attention":
        return 1
    size = _bytes(case.operands) + _bytes(jax.eval_shape(case.function, *case.operands))
    return max(1, min(32, (1 << 30) // size))


def _compile(case: Case) -> Any:
    with jax.enable_x64(case.row.get("dtype") == "f64"):
        # The barriers keep XLA from fusing the copies side by side into one kernel.
        def run(sets: list[Any]) -> list[Any]:
            results: list[Any] = [()]
            for operands in sets:
                operands, results[-1] = lax.optimization_barrier((operands, results[-1]))
                results.append(case.function(*operands))
            return results

        return jax.jit(run).lower([list(case.operands)] * _copies(case)).compile()


def _measure(case: Case, compiled: Any) -> float:
    def random(seed: int, shape: _Shape) -> jax.Array:
        scale = 32 if shape.dtype == jnp.int8 else 1
        return (scale * jax.random.normal(jax.random.key(seed), shape.shape)).astype(shape.dtype)

    with jax.enable_x64(case.row.get("dtype") == "f64"):
        first = [random(seed, shape) for seed, shape in enumerate(case.operands)]
        sets = [[x.copy() for x in first] for _ in range(_copies(case))]
        last = [None]

        def call() -> None:
            last[0] = compiled(sets)

        seconds = sustained_seconds(call, lambda: jax.block_until_ready(last))
    return seconds / len(sets) / case.kernels


def cases() -> list[Case]:
    return [*_products(), *_traffic(), *_attention()]


def main(chosen: Sequence[Case]) -> None:
    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        jobs = [pool.submit(_compile, case) for case in chosen]
    table = csv.DictWriter(sys.stdout, COLUMNS, lineterminator="\n")
    table.writeheader()
    for case, job in zip(chosen, jobs, strict=True):
        if job.exception():
            print(f"{case.row} does not compile: {job.exception()}", file=sys.stderr)
            continue
        table.writerow(case.row | {"seconds": f"{_measure(case, job.result()):.4g}"})
        sys.stdout.flush()


if __name__ == "__main__":
    main(cases())
