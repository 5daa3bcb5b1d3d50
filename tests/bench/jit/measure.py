"""shardc.jit beside jax.jit. Each piece runs in processes of its own."""

import re
import subprocess

from tests.tools import python_package
from tests.tools.programs import ROOT

_PINNED, _NEWEST, _FLAX = ("python",), ("python-in", "newest"), ("python-in", "flax")
# By name: the module, and the Pythons that run it.
_PIECES = {
    "corpus": ("tests.jit.corpus", (_PINNED, _NEWEST)),
    "flax": ("tests.bench.jit.training", (_FLAX,)),
    "steps": ("tests.bench.jit.steps", (_PINNED,)),
    "dispatch": ("tests.bench.jit.dispatch", (_PINNED, _NEWEST)),
    "first_call": ("tests.bench.jit.first_call", (_PINNED, _NEWEST)),
}


def run(pattern: str) -> bool:
    """shardc.jit beside jax.jit: corpus, flax, steps, dispatch and first_call"""
    python_package.load()
    codes = [
        subprocess.run([ROOT / "dev", *python, "-m", module], cwd=ROOT, check=False).returncode
        for name, (module, pythons) in _PIECES.items()
        if re.search(pattern, name)
        for python in pythons
    ]
    return not any(codes)
