"""Sweeps MaxText's Llama-3 8B by lowering it for each mesh, and from one saved program."""

import subprocess
import sys
from pathlib import Path

from tests.bench import report
from tests.bench.maxtext.measure import lowered
from tests.bench.maxtext.variants import DEVICES
from tests.tools import python_package, server
from tests.tools.programs import ROOT
from tests.tools.shardc import server_path

_VARIANT = "llama3_splash"
_HARDWARE = "tpu-v5p"
_SEQUENCE = 8192
_MESHES = [{"fsdp": DEVICES // tensor, "tensor": tensor} for tensor in (1, 2, 4)]


def _lower(mesh: dict[str, int], remat: str) -> Path:
    settings = [f"ici_{axis}_parallelism={size}" for axis, size in mesh.items()]
    settings.append(f"remat_policy={remat}")
    path = lowered([]) / f"{_VARIANT},{','.join(settings)}.mlir"
    if not path.exists():
        module = "tests.bench.maxtext.lower_variant"
        command = ["python-in", "maxtext", "-m", module, str(path), _VARIANT, *settings]
        subprocess.run([ROOT / "dev", *command], cwd=ROOT, stdout=sys.stderr, check=True)
    return path


def run(_pattern: str) -> bool:
    """MaxText's Llama-3 8B on three meshes of 64 chips with two remat policies, by shardc.sweep"""
    shardc = python_package.load()
    with server.serving(server_path()) as running:
        options = {"hardware": _HARDWARE, "server": running.address}
        choices = {"remat": ["full", "minimal"]}
        ranking = shardc.sweep(
            _lower, meshes=_MESHES, choices=choices, tokens=DEVICES * _SEQUENCE, **options
        )
        saved = shardc.sweep(lowered([_VARIANT]) / f"{_VARIANT}.mlir", devices=DEVICES, **options)
    report.print_table(
        [
            trial.mesh
            | trial.choice
            | {
                "standing": trial.standing,
                "tokens a second": trial.items_per_second and round(trial.items_per_second),
                "seconds": trial.step_seconds,
                "chip GiB": report.ratio(trial.memory_bytes, 2**30),
            }
            for trial in ranking.trials
        ]
    )
    print("From the program that was saved for fsdp=64:", *saved.doubts, "", sep="\n  ")
    conditions = {
        "Lowered for each mesh, every trial compiles": not any(t.error for t in ranking.trials),
        "That sweep has a winner": ranking.best is not None,
        "The sweep of the saved program has none": saved.best is None and bool(saved.doubts),
    }
    for condition, holds in conditions.items():
        print(f"{condition}: {'yes' if holds else 'NO'}")
    return all(conditions.values())
