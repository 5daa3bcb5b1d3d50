"""What a cached call costs the calling thread under shardc.jit, over that under jax.jit."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import P
from jax.sharding import AxisType, NamedSharding

from tests.bench.report import print_table
from tests.jit import corpus

_PAIRS = 31
_CALLS = 20
_MOST_RATIO = 1.2


def _calls(jit: Callable[..., Any]) -> dict[str, Callable[[], object]]:
    mesh = jax.make_mesh((corpus.DEVICES,), ("x",), axis_types=(AxisType.Auto,))
    whole = jax.device_put(np.ones(8, np.float32))
    split = jax.device_put(whole, NamedSharding(mesh, P("x")))
    tree, ref = {f"w{i}": split + i for i in range(50)}, jax.new_ref(split)

    def write(ref: Any, x: jax.Array) -> None:
        ref[...] += x

    def report(x: jax.Array) -> jax.Array:
        jax.debug.callback(lambda _: None, x)
        return x + 1

    add, write_, report_ = jit(lambda x: x + 1), jit(write), jit(report)
    scale = jit(lambda tree, n, *, by: jax.tree.map(lambda w: w * n + by, tree), static_argnums=1)
    return {
        "one device": lambda: add(whole),
        "8 devices": lambda: add(split),
        "50 arrays, a static and a keyword": lambda: scale(tree, 2, by=split),
        "a Ref": lambda: write_(ref, split),
        "an effect": lambda: report_(split),
    }


def _microseconds(call: Callable[[], object]) -> float:
    start = time.thread_time()
    results = [call() for _ in range(_CALLS)]
    seconds = time.thread_time() - start
    jax.block_until_ready(results)
    jax.effects_barrier()
    return 1e6 * seconds / _CALLS


def _measure(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> dict[str, Any]:
    times: dict[Callable[[], object], list[float]] = {ours: [], theirs: []}
    for call in times:
        _microseconds(call)
    for pair in range(_PAIRS):
        for call in (ours, theirs) if pair % 2 else (theirs, ours):
            times[call].append(_microseconds(call))
    return {
        f"jax {jax.__version__}": name,
        "jax.jit, us": round(statistics.median(times[theirs])),
        "shardc.jit, us": round(statistics.median(times[ours])),
        "ratio": statistics.median(a / b for a, b in zip(times[ours], times[theirs])),
    }


def main() -> int:
    corpus.set_up()
    ours, theirs = _calls(corpus.planned_jit()), _calls(jax.jit)
    rows = [_measure(name, ours[name], theirs[name]) for name in ours]
    print_table(rows)
    return 0 if all(row["ratio"] <= _MOST_RATIO for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
