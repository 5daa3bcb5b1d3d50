"""Measures the time and memory of each step in models.py, and keeps its program in a folder."""

import concurrent.futures
import csv
import gzip
import itertools
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

from tests.bench.gpu.clock import sustained_seconds
from tests.bench.gpu.models import STEPS

_COMPILED_AT_ONCE = 9
_COLUMNS = ("name", "seconds", "finite", "xla_bytes", "runtime_bytes")


def _compile(name: str, folder: Path) -> Any:
    step = STEPS[name]()
    lowered = jax.jit(step.function, donate_argnums=0).lower(step.state, step.batch)
    (folder / f"{name}.mlir.gz").write_bytes(gzip.compress(lowered.as_text().encode(), mtime=0))
    # Products go to cuBLAS, as in MaxText's settings for GPUs.
    return step, lowered.compile({"xla_gpu_enable_triton_gemm": False})


def _filled(path: Any, shape: jax.ShapeDtypeStruct) -> jax.Array:
    key = jax.random.key(sum(jax.tree_util.keystr(path).encode()), impl="rbg")
    if jnp.issubdtype(shape.dtype, jnp.integer):
        return jax.random.randint(key, shape.shape, 0, 1000, shape.dtype)
    least = 0.0 if ".nu" in jax.tree_util.keystr(path) else -0.03  # Adam takes its root.
    return jax.random.uniform(key, shape.shape, shape.dtype, least, 0.03)


def _runtime_bytes() -> int:
    """What the driver, the context and the libraries hold beside XLA's pool."""
    query = [
        "nvidia-smi",
        "--query-gpu=memory.used,memory.reserved",
        "--format=csv,noheader,nounits",
    ]
    used = sum(map(int, subprocess.check_output(query, text=True).split(","))) << 20
    return used - int(jax.devices()[0].memory_stats()["pool_bytes"])


def _measure(step: Any, compiled: Any) -> dict[str, object]:
    state, batch = jax.tree.map_with_path(_filled, (step.state, step.batch))
    last = [state, None]

    def call() -> None:
        last[:] = compiled(last[0], batch)

    seconds = sustained_seconds(call, lambda: jax.block_until_ready(last))
    sizes = compiled.memory_analysis()
    new_bytes = sizes.output_size_in_bytes - sizes.alias_size_in_bytes + sizes.temp_size_in_bytes
    return {
        "seconds": f"{seconds:.4g}",
        "finite": bool(jnp.isfinite(last[1]).all()),
        "xla_bytes": sizes.argument_size_in_bytes + new_bytes,
        "runtime_bytes": _runtime_bytes(),
    }


def main(folder: Path) -> None:
    os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.9"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "steps.csv").open("w", buffering=1) as file:
        table = csv.DictWriter(file, _COLUMNS, lineterminator="\n")
        table.writeheader()
        for names in itertools.batched(STEPS, _COMPILED_AT_ONCE):
            # Compiling tunes kernels on the GPU, so it must end before anything is timed.
            with concurrent.futures.ThreadPoolExecutor(len(names)) as pool:
                jobs = {name: pool.submit(_compile, name, folder) for name in names}
            for name, job in jobs.items():
                try:
                    table.writerow({"name": name} | _measure(*job.result()))
                except (RuntimeError, ValueError) as error:
                    print(f"{name} does not run: {error}", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
