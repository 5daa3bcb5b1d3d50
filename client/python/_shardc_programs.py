"""The commands `shardc` and `shardc-server` of the wheel, which become its own programs.

This is outside the package, whose imports take many times as long as a small compilation.
"""

import os
import signal
import sys
from typing import NoReturn

BUNDLED = os.path.join(os.path.dirname(__file__), "shardc", "_bundle", "bin")


def become(program: str) -> NoReturn:
    """Replaces this process, so that its input, output, signals and exit code are the program's."""
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


def command() -> NoReturn:
    become(os.path.join(BUNDLED, "shardc"))


def server() -> NoReturn:
    become(os.path.join(BUNDLED, "shardc-server"))
