"""The Python package as it stands in the checkout."""

import functools
import importlib
import subprocess
import sys
from types import ModuleType

from tests.tools.programs import ROOT

SOURCE = ROOT / "client" / "python"


@functools.cache
def load() -> ModuleType:
    """Generates the package's messages, and imports it."""
    subprocess.run([sys.executable, SOURCE / "generate.py"], check=True)
    sys.path.insert(0, str(SOURCE))
    # Once jax is loaded, a plain `import grpc` in any test would abort the process.
    importlib.import_module("shardc._grpc")
    return importlib.import_module("shardc")
