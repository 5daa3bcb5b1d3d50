"""Writes generated programs to a folder, each with what XLA makes of it, as in tests/corpus."""

import hashlib
import json
import multiprocessing
import os
import tempfile
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import metadata
from pathlib import Path
from typing import Any

import jax

from tests.idioms.generate import MAX_DEVICES, generate
from tests.tools import hlo_cost, signature, xla
from tests.tools.programs import TESTS, Program

# What decides a seed's program, and the count of XLA's bytes.
_SOURCES = (
    *(f"idioms/{name}.py" for name in ("generate", "library", "references", "steps", "writer")),
    *(f"tools/{name}.py" for name in ("hlo", "hlo_cost", "hlo_scalars")),
)


def cache_folder() -> Path:
    """In the cache of ./dev. Its name changes with the generator and with jax."""
    version = hashlib.sha256(metadata.version("jaxlib").encode())
    for source in _SOURCES:
        version.update((TESTS / source).read_bytes())
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "shardc", "idioms", version.hexdigest()[:16])


def _start_worker() -> None:
    os.environ["XLA_FLAGS"] = "--xla_dump_large_constants"
    xla.configure(MAX_DEVICES)
    jax.config.update("jax_enable_x64", False)


def _xla_fields(text: str) -> dict[str, Any]:
    """Reads what XLA dumps after its partitioner. Empty if XLA cannot compile the program.

    To let XLA finish with a small program takes less time than to start a process and stop it.
    """
    with tempfile.TemporaryDirectory() as dump:
        try:
            xla.compile_text(text, xla.Options(quick=True), dump, "shardy|spmd-partitioning")
        except jax.errors.JaxRuntimeError:
            return {}
        (propagated,) = Path(dump).glob("shardy/*/*.after_propagation.mlir")
        (partitioned,) = Path(dump).glob("*after_spmd-partitioning*")
        boundary = signature.values(propagated.read_text())
        cost = hlo_cost.count(partitioned.read_text(), rewrites=True)
    arguments, results = (list(map(signature.spec, side)) for side in boundary)
    return {
        "arguments": arguments,
        "results": results,
        "collectives": [each._asdict() | {"count": n} for each, n in cost.collectives.items()],
        "bytes_per_device": cost.bytes,
        "flops_per_device": cost.flops,
    }


def _write(worker: ProcessPoolExecutor, seed: int, path: Path) -> bool:
    """Returns whether the worker lives: XLA aborts on some programs."""
    generated = worker.submit(generate, seed).result()
    limits = {index: value.limit for index, value in enumerate(generated.arguments)}
    ranges = {index: {"min": 0, "max": limit - 1} for index, limit in limits.items() if limit}
    fields, lives = {"description": generated.recipe, "inputs": ranges}, True
    try:
        fields |= worker.submit(_xla_fields, generated.text).result()
    except BrokenProcessPool:
        lives = False
    path.write_text(generated.text)
    # The reference comes last and at once, so that it marks a whole entry.
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_text(json.dumps(fields))
    partial.replace(Program(path).reference_path)
    return lives


def programs(seeds: Sequence[int], folder: Path) -> list[Program]:
    """Writes those that the folder lacks. Where XLA fails, the reference has no figures."""
    folder.mkdir(parents=True, exist_ok=True)
    found = {seed: Program(folder / f"seed_{seed}.mlir") for seed in seeds}
    missing = deque(seed for seed, program in found.items() if not program.reference_path.exists())
    while missing:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker) as worker:
            lives = True
            while missing and lives:
                seed = missing.popleft()
                lives = _write(worker, seed, found[seed].path)
    return list(found.values())
