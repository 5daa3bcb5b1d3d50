"""`python -m shardc ARGS` is the command `shardc ARGS`."""

import shutil
import sys

import _shardc_programs

# As the command itself reports a mistake in how it was called.
_USAGE_ERROR = 2

if __name__ == "__main__":
    if program := shutil.which("shardc", path=_shardc_programs.BUNDLED) or shutil.which("shardc"):
        _shardc_programs.become(program)
    print(
        "shardc: error: this package is only a client, and there is no `shardc` on PATH; install "
        "the wheel for Linux on x86-64, or call a server from Python",
        file=sys.stderr,
    )
    sys.exit(_USAGE_ERROR)
