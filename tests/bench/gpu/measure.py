"""Runs the measurements, which need an NVIDIA GPU and a Python that can use it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.tools.programs import ROOT


def run(pattern: str) -> bool:
    """Kernels, eager launches and whole steps, measured on this machine's GPU"""
    python = os.environ.get("SHARDC_GPU_PYTHON")
    if not python or not shutil.which("nvidia-smi"):
        print(
            "This part needs an NVIDIA GPU, and SHARDC_GPU_PYTHON to name a Python with jax[cuda], "
            "flax, optax and torch. Its last results are in tests/measured.",
            file=sys.stderr,
        )
        return False
    folder = Path(tempfile.mkdtemp(prefix="shardc-gpu-"))
    for name in ("kernels", "eager"):
        if re.search(pattern, name):
            with (folder / f"{name}.csv").open("w") as table:
                command = [python, "-m", f"tests.bench.gpu.{name}"]
                subprocess.run(command, stdout=table, cwd=ROOT, check=True)
    if re.search(pattern, "steps"):
        subprocess.run([python, "-m", "tests.bench.gpu.steps", folder], cwd=ROOT, check=True)
    print(f"The results are in {folder}")
    return True
