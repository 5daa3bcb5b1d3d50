"""What `./dev package` writes, without the time that compression takes."""

import subprocess
import sys
from pathlib import Path

from tests.tools.programs import ROOT


def package(output: Path, shardc: Path, server: Path, umask: int = -1) -> Path:
    flags = ["--level", "0", "--output", output, "--shardc", shardc, "--server", server]
    command = [sys.executable, "-m", "deploy.package", *map(str, flags)]
    subprocess.run(command, cwd=ROOT, umask=umask, timeout=300, check=True)
    return output
