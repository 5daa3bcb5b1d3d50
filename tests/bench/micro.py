"""Runs the Google Benchmark binaries: one for each NAME_benchmark.cc in this folder."""

import subprocess
from pathlib import Path

from tests.tools.programs import ROOT


def run(pattern: str) -> bool:
    """Microbenchmarks of single stages"""
    succeeded = True
    for source in sorted(Path(__file__).parent.glob("*_benchmark.cc")):
        binary = ROOT / "bazel-bin" / "tests" / "bench" / source.stem
        done = subprocess.run([binary, f"--benchmark_filter={pattern}"], cwd=ROOT, check=False)
        succeeded &= done.returncode == 0
    return succeeded
