"""Finds shardings for large models on 64 TPU v5e chips, and trains small ones under theirs."""

import importlib
import math
import re
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from tests.bench.libraries import models
from tests.bench.report import print_table
from tests.jit import corpus

_CHIPS, _HARDWARE = 64, "tpu-v5e"
_STEPS = 20
_TOLERANCE = 1e-3
# Of the memory that a small model takes with no limit. Its weights must then be split.
_MEMORY_SHARE = 0.6

_Row = dict[str, object]


def _mesh(found: Any) -> str:
    return ",".join(f"{name}={size}" for name, size in found.mesh.items())


def _search_large(shardc: Any, name: str) -> _Row:
    task = models.LARGE[name]()
    state, batch = jax.eval_shape(task.start), task.batch(0)
    row: _Row = {
        "model": name,
        "billion weights": sum(x.size for x in jax.tree.leaves(state.params)) / 1e9,
    }
    try:
        found = shardc.search(
            models.train_step, state, batch, donate_argnums=0, devices=_CHIPS, hardware=_HARDWARE
        )
    except shardc.NoFitError as error:
        found = error.closest
    print(f"{name}\n\n{found}\n", flush=True)
    mesh = jax.sharding.AbstractMesh(tuple(found.mesh.values()), tuple(found.mesh))
    # JAX raises unless each sharding divides its array.
    jax.tree.map(lambda x, s: s.shard_shape(x.shape), (state, batch), found.in_shardings(mesh))
    summary = found.plan.summary
    return row | {
        "mesh": _mesh(found),
        "GiB": summary.peak_memory_bytes / 2**30,
        "step, s": summary.step_seconds,
        "gap": found.bound and found.bound.gap,
        "right": bool(summary.fits)
        and math.prod(found.mesh.values()) == _CHIPS
        and jax.tree.leaves(found.in_specs[0]) == jax.tree.leaves(found.out_specs[0]),
    }


def _losses(task: models.Task, start: Any, step: Callable[..., Any]) -> list[float]:
    """`start` is on the host, so that no step is given it to keep."""
    state, losses = start, []
    for index in range(_STEPS):
        state, loss = step(state, task.batch(index))
        losses.append(float(loss))
    return losses


def _train_small(shardc: Any, name: str) -> list[_Row]:
    task = models.SMALL[name]()
    start = jax.device_get(jax.jit(task.start)())
    alone = _losses(task, start, jax.jit(models.train_step, donate_argnums=0))
    rows: list[_Row] = []
    limit = None
    for _ in range(2):
        ours = shardc.jit(
            models.train_step, donate_argnums=0, auto=True, memory_limit=limit, strict=True
        )
        found = ours.search(start, task.batch(0))
        theirs = jax.jit(
            models.train_step,
            donate_argnums=0,
            in_shardings=found.in_shardings(),
            out_shardings=found.out_shardings(),
        )
        errors = {
            jit: float(np.max(np.abs(np.divide(_losses(task, start, step), alone) - 1)))
            for jit, step in (("shardc.jit", ours), ("jax.jit", theirs))
        }
        split = [any(spec) for spec in jax.tree.leaves(found.in_specs[0].params)]
        print(f"{name} within {limit or 'any number of'} bytes: {found.strategy}\n", flush=True)
        rows.append(
            {
                "model": name,
                "memory limit": limit,
                "mesh": _mesh(found),
                "weights split": f"{sum(split)} of {len(split)}",
                "loss": f"{alone[0]:.2f} to {alone[-1]:.2f}",
                **{f"error of {jit}": f"{error:.1e}" for jit, error in errors.items()},
                "right": max(errors.values()) <= _TOLERANCE
                and alone[-1] < alone[0]
                and (limit is None or any(split)),
            }
        )
        limit = int(_MEMORY_SHARE * found.plan.summary.peak_memory_bytes)
    return rows


def main(pattern: str) -> int:
    corpus.set_up()
    shardc = importlib.import_module("shardc")
    large = [_search_large(shardc, name) for name in models.LARGE if re.search(pattern, name)]
    names = [name for name in models.SMALL if re.search(pattern, name)]
    small = [row for name in names for row in _train_small(shardc, name)]
    print_table(large)
    print_table(small)
    if small:
        print(f"An error is the most that a loss of {_STEPS} steps differs from one device's.\n")
    return 0 if all(row["right"] for row in large + small) else 1
