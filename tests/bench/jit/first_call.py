"""What shardc.jit adds to the first call of a new process, the private server's start included."""

import compileall
import json
import resource
import statistics
import subprocess
import sys
import time
from typing import Any

import jax

from tests.bench.report import print_table
from tests.jit import corpus
from tests.tools import programs, python_package

_PROGRAMS = ("seed_matmul_contracting", "sci_heat_stencil", "llm_train_megatron")
_PAIRS = 3
_MOST_SECONDS = 0.2
_MOST_SHARE = 0.05


def _time_here(name: str, whose: str) -> tuple[float, float]:
    """Seconds on the clock, and CPU seconds of this process and its server.

    `whose` is "jax" or "shardc" for a whole call, or "planning" for shardc's part in one.
    """
    corpus.set_up()
    from shardc import _private_server

    case = corpus.case_of(programs.named(name))
    arguments = jax.block_until_ready(case.arguments())
    with jax.set_mesh(case.mesh):
        if whose == "planning":
            case.jitted(jax.jit).lower(*arguments)  # JAX keeps this, and does not do it again.
        clock, cpu = time.perf_counter(), time.process_time()
        jitted = case.jitted(jax.jit if whose == "jax" else corpus.planned_jit())
        jax.block_until_ready((jitted.lower if whose == "planning" else jitted)(*arguments))
    clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    _private_server._stop()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return clock, cpu + after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _measure(name: str) -> dict[str, Any]:
    runs: dict[str, list[list[float]]] = {"jax": [], "shardc": [], "planning": []}
    for whose in [*runs] * _PAIRS:
        command = [sys.executable, "-m", __spec__.name, name, whose]
        runs[whose].append(json.loads(subprocess.check_output(command, cwd=programs.ROOT)))
    their_clock, their_cpu = map(statistics.median, zip(*runs["jax"]))
    clock, cpu = map(statistics.median, zip(*runs["shardc"]))
    return {
        f"jax {jax.__version__}": name,
        "jax.jit: clock s": their_clock,
        "added: clock s": clock - their_clock,
        "jax.jit: CPU s": their_cpu,
        "added: CPU s": cpu - their_cpu,
        "planning alone: CPU s": statistics.median(cpu for _, cpu in runs["planning"]),
    }


def main() -> int:
    compileall.compile_dir(python_package.SOURCE / "shardc", quiet=1)  # As pip does.
    rows = [_measure(name) for name in _PROGRAMS]
    print_table(rows)
    allowed = (max(_MOST_SECONDS, _MOST_SHARE * row["jax.jit: CPU s"]) for row in rows)
    return 0 if all(row["added: CPU s"] <= most for row, most in zip(rows, allowed)) else 1


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(_time_here(*sys.argv[1:])))
    else:
        sys.exit(main())
