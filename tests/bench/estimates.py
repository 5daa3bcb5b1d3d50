"""The estimates: peak memory beside XLA's, and what planning for time gains."""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tests.bench import report
from tests.tools import programs
from tests.tools.programs import ROOT, Program
from tests.tools.shardc import Shardc

_PROFILES = ("h100", "tpu-v5p")
_XLAS = ("XLA", "XLA, ordered for memory")


def _xla_figures(chosen: Sequence[Program]) -> list[list[int]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, program.path.name) for program in chosen]
        for program, path in zip(chosen, paths, strict=True):
            path.write_text(Shardc().export(program.path))
        command = [sys.executable, "-m", "tests.tools.xla_memory", *map(str, paths)]
        lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return [json.loads(line) for line in lines]


def _peaks(program: Program, xlas: Sequence[int]) -> dict[str, int]:
    summary = Shardc().compile(program.path)["summary"]
    return {"shardc": int(summary["peak_memory_bytes"]), **dict(zip(_XLAS, xlas, strict=True))}


def _errors(label: str, ratios: Sequence[float]) -> dict[str, object]:
    errors = [abs(ratio - 1) for ratio in ratios]
    return {
        "ratio": label,
        "geometric mean": statistics.geometric_mean(ratios),
        "median error": statistics.median(errors),
        "within 25%": f"{sum(error <= 0.25 for error in errors)} of {len(errors)}",
        "least": min(ratios),
        "largest": max(ratios),
    }


def run_memory(pattern: str) -> bool:
    """Estimated peak memory beside XLA's figure for the exported plan"""
    for group in (programs.CORPUS, programs.HELD_OUT):
        if not (chosen := report.select(group, pattern)):
            continue
        rows = list(map(_peaks, chosen, _xla_figures(chosen)))
        report.print_table(
            [{"program": p.name, **row} for p, row in zip(chosen, rows, strict=True)]
        )
        report.print_table(
            [
                _errors(f"shardc / {xlas}", [row["shardc"] / row[xlas] for row in rows])
                for xlas in _XLAS
            ]
        )
    return True


def _time_ratio(program: Program, profile: str) -> float | None:
    """None where the plan for time gave some up, to fit the chip."""
    for_time, for_bytes = (
        Shardc().compile(program.path, "--hardware", profile, *flags)["summary"]["timing"]
        for flags in ((), ("--minimize-bytes",))
    )
    if for_time.get("fits") and not for_bytes.get("fits"):
        return None
    return report.ratio(float(for_time["step_seconds"]), float(for_bytes["step_seconds"]))


def run_time(pattern: str) -> bool:
    """Estimated step time of the plan for time, over that of the plan for bytes"""
    never_slower = True
    for group in (programs.CORPUS, programs.HELD_OUT, programs.SCALE):
        chosen = report.select(group, pattern)
        ratios = {name: [_time_ratio(program, name) for program in chosen] for name in _PROFILES}
        report.print_table(
            [
                {"program": program.name, **{name: ratios[name][i] for name in _PROFILES}}
                for i, program in enumerate(chosen)
            ]
        )
        for name, column in ratios.items():
            print(f"Geometric mean on {name}: {report.geometric_mean(column)}\n")
            never_slower &= all(ratio is None or ratio <= 1 for ratio in column)
    return never_slower
