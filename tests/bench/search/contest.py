"""The solver on instances of the IOPDDL contest, from the folder that $SHARDC_IOPDDL names."""

import collections
import csv
import gzip
import itertools
import json
import os
import re
import resource
import subprocess
from pathlib import Path
from typing import Any

from tests.bench import report
from tests.bench.search.optimum import SOLVE
from tests.tools.programs import TESTS

_STEPS = 8e9


def _evaluate(problem: dict[str, Any], states: list[int]) -> int | None:
    """The exact cost, by the contest's rules. None if the memory is ever past its limit."""
    nodes, edges = problem["nodes"], problem["edges"]
    changes: dict[int, int] = collections.defaultdict(int)
    for (begin, end), usages, state in zip(
        nodes["intervals"], nodes["usages"], states, strict=True
    ):
        if begin < end:
            changes[begin] += usages[state]
            changes[end] -= usages[state]
    if (
        max(itertools.accumulate(changes[time] for time in sorted(changes)))
        > problem["usage_limit"]
    ):
        return None
    cost: int = sum(costs[state] for costs, state in zip(nodes["costs"], states, strict=True))
    for (a, b), costs in zip(edges["nodes"], edges["costs"], strict=True):
        cost += costs[states[a] * len(nodes["costs"][b]) + states[b]]
    return cost


def _solve(path: Path, known: dict[str, str]) -> dict[str, object]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [str(SOLVE), "contest", str(_STEPS)]
    text = gzip.decompress(path.read_bytes())
    figures, states = subprocess.check_output(command, input=text).splitlines()
    ours = json.loads(figures)
    cost = _evaluate(json.loads(text)["problem"], list(map(int, states.split())))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    best = min(float(known["contest_best"]), float(known["later_best"]))
    return {
        "instance": known["instance"],
        "nodes": ours["variables"],
        "cost / best known": report.ratio(cost, best),
        "bound / best known": max(ours["bound"], 0) / best if ours["fits"] else None,
        "XLA / best known": float(known["xla"]) / best if known["xla"] else None,
        "CPU s": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
    }


def run(only: str) -> bool:
    folder = os.environ.get("SHARDC_IOPDDL")
    if not folder:
        print("Set SHARDC_IOPDDL to the benchmarks folder of google/iopddl for the contest.\n")
        return True
    with (TESTS / "measured" / "iopddl_best.csv").open() as table:
        known = [row for row in csv.DictReader(table) if re.search(only, row["instance"])]
    paths = [Path(folder, f"asplos-2025-iopddl-{row['instance']}.json.gz") for row in known]
    report.print_table([_solve(p, row) for p, row in zip(paths, known, strict=True) if p.exists()])
    return True
