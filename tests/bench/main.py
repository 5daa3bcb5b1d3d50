"""The benchmarks. Without PARTS, runs those from growth to micro."""

import argparse
import sys

from tests.bench import (
    accuracy,
    estimates,
    growth,
    install,
    limits,
    micro,
    newest,
    plans,
    scale,
    serve,
    trials,
)
from tests.bench.gpu import measure as gpu
from tests.bench.h100 import measure as h100
from tests.bench.jit import measure as jit
from tests.bench.large_steps import measure as large
from tests.bench.libraries import measure as libraries
from tests.bench.maxtext import measure as maxtext
from tests.bench.maxtext import sweep as maxtext_sweep
from tests.bench.search import measure as search
from tests.idioms import measure as idioms

# Growth is first, while this process is small: see measure.Usage.
_PARTS = {
    "growth": growth.run,
    "trials": trials.run,
    "scale": scale.run,
    "serve": serve.run,
    "plans": plans.run,
    "memory": estimates.run_memory,
    "time": estimates.run_time,
    "micro": micro.run,
    "limits": limits.run,
    "fresh": plans.run_held_out,
    "idioms": idioms.run,
    "newest": newest.run,
    "jit": jit.run,
    "libraries": libraries.run,
    "maxtext": maxtext.run,
    "sweep": maxtext_sweep.run,
    "h100": h100.run,
    "accuracy": accuracy.run,
    "gpu": gpu.run,
    "large": large.run,
    "search": search.run,
    "install": install.run,
}
_ONLY_WHEN_NAMED = (
    "limits",
    "fresh",
    "idioms",
    "newest",
    "jit",
    "libraries",
    "maxtext",
    "sweep",
    "h100",
    "accuracy",
    "gpu",
    "large",
    "search",
    "install",
)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name}: {run.__doc__}" for name, run in _PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", choices=_PARTS, metavar="PARTS")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the names to measure")
    flags = parser.parse_args()
    succeeded = True
    for name in flags.parts or [part for part in _PARTS if part not in _ONLY_WHEN_NAMED]:
        print(f"\n## {_PARTS[name].__doc__}\n", flush=True)
        succeeded &= _PARTS[name](flags.only)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
