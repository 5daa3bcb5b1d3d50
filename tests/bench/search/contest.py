"""The solver on instances of the IOPDDL contest, from the folder that $SHARDC_IOPDDL names."""

import csv
import gzip
import json
import os
import re
import resource
import subprocess
from pathlib import Path

from tests.bench import report
from tests.bench.search.optimum import SOLVE
from tests.tools.programs import TESTS

_STEPS = 5e9


def _solve(path: Path, known: dict[str, str]) -> dict[str, object]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [str(SOLVE), "contest", str(_STEPS)]
    ours = json.loads(subprocess.check_output(command, input=gzip.decompress(path.read_bytes())))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    best = min(float(known["contest_best"]), float(known["later_best"]))
    return {
        "instance": known["instance"],
        "nodes": ours["variables"],
        "cost / best known": ours["cost"] / best if ours["fits"] else None,
        "bound / best known": ours["bound"] / best if ours["fits"] else None,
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
