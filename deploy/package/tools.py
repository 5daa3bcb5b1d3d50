"""Runs the programs that packaging needs."""

import os
import subprocess
from pathlib import Path

from deploy.package.files import PackageError


def run(*command: str | Path) -> str:
    """The standard output of a command that must succeed."""
    # The caller's settings of the loader must not decide which libraries are packed.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("LD_")}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        raise PackageError(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()}")
    return done.stdout
