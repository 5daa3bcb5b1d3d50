"""The search for shardings: its plans beside hand-written ones, and its solver beside others."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

from tests.bench import measure, report
from tests.bench.search import contest, optimum
from tests.tools import jury, programs, stripped
from tests.tools.programs import Program
from tests.tools.shardc import Shardc

_HARDWARE = ("--hardware", "h100")
# As in `./dev bench plans`.
_BYTES_FLOOR = 0.1


def _small(only: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        chosen = report.select(stripped.SMALL, only)
        compared = [stripped.Comparison.of(Shardc(), each, Path(folder)) for each in chosen]
        verdicts = jury.judge_cases([each.case() for each in compared])
    ratios = {
        name: [report.ratio(*each.figures(field)) for each in compared]
        for name, field in (
            ("bytes", "bytes_per_device"),
            ("flops", "flops_per_device"),
            ("memory", "peak_memory_bytes"),
        )
    }
    report.print_table(
        [
            {"program": each.stripped.name} | {name: column[i] for name, column in ratios.items()}
            for i, each in enumerate(compared)
        ]
    )
    print("Bytes over the annotated plan's:", report.geometric_mean(ratios["bytes"], _BYTES_FLOOR))
    faults = [f"{each.stripped.name}: {fault}" for each in compared for fault in each.shortfalls()]
    faults += [f"{c.stripped.name}: {v.why}" for c, v in zip(compared, verdicts) if not v.ok]
    print(f"Accepted by the judge: {sum(v.ok for v in verdicts)} of {len(verdicts)}")
    print("Worse than the annotated plan, or refused:", *faults or ["none"], sep="\n  ", end="\n\n")
    return not faults


def _search_row(program: Program, path: Path, *flags: str) -> dict[str, Any]:
    by_hand = Shardc().compile(program.path, *_HARDWARE)["summary"]
    with tempfile.TemporaryFile() as output:
        usage = measure.run_once("search", path, output, *_HARDWARE, *flags)
        output.seek(0)
        reply = json.load(output)
    found = reply["plan"]["summary"]
    return {
        "program": " ".join([program.name, *flags]),
        "fits": found["timing"]["fits"],
        "by hand": by_hand["timing"]["fits"],
        "step s": found["timing"]["step_seconds"],
        "step s by hand": by_hand["timing"]["step_seconds"],
        "gap": reply.get("bound", {}).get("gap"),
        "fewest devices": reply.get("no_fit", {}).get("fewest_devices"),
        "CPU s": usage.cpu_seconds,
        "MiB": usage.peak_mib,
    }


def _full_size(only: str) -> bool:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for program in report.select(programs.SCALE, only):
            path = stripped.save(program, Path(folder)).path
            rows.append(_search_row(program, path))
            if program.name == "scale_llama3_8b":
                rows.append(_search_row(program, path, "--devices", "256"))
    report.print_table(rows)
    worse = [
        row["program"]
        for row in rows
        if row["by hand"] and not (row["fits"] and row["step s"] <= row["step s by hand"])
    ]
    print("Slower than by hand, or too large:", ", ".join(worse) or "none", end="\n\n")
    return not worse


def run(only: str) -> bool:
    """The search for shardings. --only chooses among full, small, optimum and contest."""
    # The first measures memory, while this process is small.
    parts = {"full": _full_size, "small": _small, "optimum": optimum.run, "contest": contest.run}
    return all([part("") for name, part in parts.items() if re.search(only, name)])
