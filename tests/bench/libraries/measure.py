"""Runs the search on a library's models, in the environment that has the library."""

import os
import subprocess

from tests.tools import python_package
from tests.tools.programs import ROOT

_MAIN = """
import sys
from tests.bench.maxtext import isolation
isolation.go_offline()
from tests.bench.libraries import search
sys.exit(search.main(sys.argv[1]))
"""
_SETTINGS = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    # XLA warns of each reshard that it finds dear, and LLVM's passes would take most of the time.
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "XLA_FLAGS": "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true",
}


def run(pattern: str) -> bool:
    """Shardings found for Transformers' GPT-2 and T5, and training under them"""
    python_package.load()
    command = [str(ROOT / "dev"), "python-in", "transformers", "-c", _MAIN, pattern]
    return not subprocess.run(command, cwd=ROOT, env=os.environ | _SETTINGS, check=False).returncode
