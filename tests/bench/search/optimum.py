"""The solver beside HiGHS, on the same candidates and limits."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tests.bench import report
from tests.tools import stripped
from tests.tools.programs import ROOT, Program
from tests.tools.shardc import Shardc

SOLVE = ROOT / "bazel-bin/tests/solver/solve"
# Beyond these, a problem is not small for an integer solver.
_MOST_BYTES_OF_TEXT = 4_000_000
_MOST_OPS = 400
_SECONDS = 15
_OPTIONS = "threads = 1\nmip_rel_gap = 1e-4\n"
# Of the annotated plan's memory.
_SHARES = (1.0, 0.75)


def _highs(problem: Path, presolve: str = "on") -> float | None:
    """The optimum, which is infinite if nothing fits. None if it runs out of time."""
    options = problem.with_suffix(".options")
    options.write_text(f"{_OPTIONS}presolve = {presolve}\n")
    log = subprocess.run(
        [ROOT / "dev", "highs", "--options_file", options, "--time_limit", str(_SECONDS), problem],
        cwd=problem.parent,
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    if re.search(r"Status +Infeasible", log):
        # Its presolve has called a problem infeasible whose optimum fills the memory exactly.
        return _highs(problem, "off") if presolve == "on" else float("inf")
    found = re.search(r"Status +Optimal\n +Primal bound +(\S+)", log)
    return float(found[1]) if found else None


def _compare(program: Program, share: float) -> dict[str, Any] | None:
    limit = share * int(Shardc().compile(program.path)["summary"]["peak_memory_bytes"])
    with tempfile.TemporaryDirectory() as folder:
        problem = Path(folder, "problem.lp")
        command = [str(SOLVE), "program", str(limit), str(problem)]
        ours = json.loads(subprocess.check_output(command, input=program.text.encode()))
        if problem.stat().st_size > _MOST_BYTES_OF_TEXT:
            return None
        optimum = _highs(problem)
    cost = ours["cost"] if ours["fits"] else float("inf")
    return {
        "program": program.name,
        "memory": share,
        "variables": ours["variables"],
        "cost": cost,
        "bound": ours["bound"] if ours["fits"] else None,
        "HiGHS": optimum,
    }


def run(only: str) -> bool:
    small = [each for each in stripped.SMALL if each.text.count("stablehlo.") <= _MOST_OPS]
    compared = (_compare(each, share) for each in report.select(small, only) for share in _SHARES)
    rows = [row for row in compared if row is not None]
    report.print_table(rows)
    solved = [row for row in rows if row["HiGHS"] is not None]
    feasible = [row for row in solved if row["HiGHS"] < float("inf")]
    # Costs below a byte only settle ties.
    dear = [row for row in feasible if row["cost"] > 1.01 * row["HiGHS"] + 1]
    unsound = [row for row in solved if (row["bound"] or 0) > row["HiGHS"] * (1 + 1e-6) + 1e-6]
    unsound += [row for row in solved if row["cost"] < row["HiGHS"] * (1 - 1e-3) - 1]
    print(
        f"HiGHS solved {len(solved)} of {len(rows)}; nothing fits in {len(solved) - len(feasible)}"
    )
    print("Over 1% above the optimum:", [(row["program"], row["memory"]) for row in dear])
    print(
        "A bound above it, or a cost below:", [(row["program"], row["memory"]) for row in unsound]
    )
    return not dear and not unsound
