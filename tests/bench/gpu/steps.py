"""Measures the time and memory of each step in models.py, and keeps its program in a folder."""

import concurrent.futures
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tests.bench.gpu.clock import sustained_seconds
from tests.bench.gpu.models import STEPS, Step


def _lower(step: Step) -> Any:
    return jax.jit(step.function, donate_argnums=0).lower(step.state, step.batch)


def _compile(name: str, folder: Path) -> None:
    lowered = _lower(STEPS[name]())
    texts = {
        "mlir": lowered.as_text(),
        "debug.mlir": lowered.as_text(debug_info=True),
        "hlo": lowered.compile().as_text(),
    }
    for suffix, text in texts.items():
        (folder / f"{name}.{suffix}.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def _compile_all(folder: Path) -> None:
    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        jobs = {name: pool.submit(_compile, name, folder) for name in STEPS}
    for name, job in jobs.items():
        if job.exception():
            print(f"{name} does not compile: {job.exception()}", file=sys.stderr)


def _filled(path: Any, shape: jax.ShapeDtypeStruct) -> jax.Array:
    """Made on the host, so that it adds nothing to the allocator's peak."""
    random = np.random.default_rng(list(jax.tree_util.keystr(path).encode()))
    if np.issubdtype(shape.dtype, np.integer):
        return jax.device_put(random.integers(0, 1000, shape.shape, shape.dtype))
    block = 0.02 * random.standard_normal(1_000_003)
    if ".nu" in jax.tree_util.keystr(path):  # Adam takes its root.
        block = np.abs(block)
    return jax.device_put(np.resize(block.astype(shape.dtype), shape.shape))


def _gpu_bytes(field: str) -> int:
    query = ["nvidia-smi", f"--query-gpu=memory.{field}", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query, text=True).split()[0]) << 20


def _measure(name: str) -> dict[str, object]:
    step = STEPS[name]()
    compiled = _lower(step).compile()
    state, batch = jax.tree.map_with_path(_filled, (step.state, step.batch))
    last = [state, None]

    def call() -> None:
        last[:] = compiled(last[0], batch)

    # With several steps in flight, the allocator would hold the results of each.
    call()
    jax.block_until_ready(last)
    device = jax.devices()[0]
    peak = device.memory_stats()["peak_bytes_in_use"]
    seconds = sustained_seconds(call, lambda: jax.block_until_ready(last))
    analysis = compiled.memory_analysis()
    parts = ("argument", "output", "alias", "temp")
    return {
        "name": name,
        "device": device.device_kind,
        "jax": jax.__version__,
        "seconds": float(f"{seconds:.4g}"),
        "finite": bool(np.isfinite(last[1]).all()),
        **{f"{part}_bytes": getattr(analysis, f"{part}_size_in_bytes") for part in parts},
        "allocator_peak_bytes": peak,
        "context_bytes": _gpu_bytes("used") - device.memory_stats()["pool_bytes"],
        "driver_bytes": _gpu_bytes("reserved"),
    }


def _run_all(folder: Path) -> None:
    """Tuning takes memory, so one process compiles all, and each step runs in a fresh one."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "tests.bench.gpu.steps"]
    with tempfile.TemporaryDirectory() as cache, (folder / "steps.jsonl").open("w") as out:
        environment = os.environ | {
            "JAX_COMPILATION_CACHE_DIR": cache,
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.9",
        }
        subprocess.run([*command, "compile", str(folder)], env=environment, check=True)
        for name in STEPS:
            if (folder / f"{name}.hlo.gz").exists():
                subprocess.run([*command, "one", name], env=environment, stdout=out, check=False)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["compile", folder]:
            _compile_all(Path(folder))
        case ["one", name]:
            print(json.dumps(_measure(name)))
        case [folder]:
            _run_all(Path(folder))
        case _:
            sys.exit("usage: python -m tests.bench.gpu.steps FOLDER")
