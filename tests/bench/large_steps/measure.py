"""Peak memory of large training steps, beside what XLA's pipeline for H100s allocates for them."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.bench import report
from tests.bench.h100.compiled import compile_for_h100
from tests.tools import programs
from tests.tools.programs import ROOT
from tests.tools.shardc import Shardc

_MOST_MEDIAN_ERROR = 0.15
_FLAGS = ("--hardware", "h100")
_GIB = 2**30


@dataclass(frozen=True)
class _Step:
    name: str
    path: Path


@dataclass(frozen=True)
class _Figures:
    name: str
    ours: int
    xlas: int
    fits: bool
    chip: int

    @property
    def ratio(self) -> float:
        return self.ours / self.xlas

    @property
    def wrongly_fits(self) -> bool:
        return self.fits and self.xlas > self.chip


def _lower(folder: str) -> list[_Step]:
    command = ["-m", "tests.tools.make_corpus", folder, "tests.bench.large_steps.recipes"]
    names = subprocess.check_output([sys.executable, *command], cwd=ROOT, text=True).split()
    llama = programs.named("scale_llama3_8b")
    return [_Step(llama.name, llama.path), *(_Step(n, Path(folder, f"{n}.mlir")) for n in names)]


def _measure(steps: Sequence[_Step]) -> list[_Figures]:
    shardc = Shardc()
    exports = [shardc.export(step.path, *_FLAGS) for step in steps]
    figures = []
    for step, compiled in zip(steps, compile_for_h100(exports), strict=True):
        if compiled.error:
            raise RuntimeError(f"XLA refused the plan of {step.name}: {compiled.error}")
        summary = shardc.compile(step.path, *_FLAGS)["summary"]
        timing = summary["timing"]
        ours, chip = int(summary["peak_memory_bytes"]), int(timing["chip_memory_bytes"])
        figures.append(_Figures(step.name, ours, compiled.memory_bytes, timing["fits"], chip))
    return figures


def _median_error(figures: Sequence[_Figures]) -> float:
    return statistics.median(abs(row.ratio - 1) for row in figures)


def run(pattern: str) -> bool:
    """Estimated peak memory of large steps on H100s, beside XLA's for the exported plan"""
    with tempfile.TemporaryDirectory() as folder:
        figures = _measure(report.select(_lower(folder), pattern))
    report.print_table(
        [
            {
                "step": row.name,
                "shardc, GiB": row.ours / _GIB,
                "XLA, GiB": row.xlas / _GIB,
                "ratio": row.ratio,
                "shardc says it fits": row.fits,
                "XLA's fits": row.xlas <= row.chip,
            }
            for row in figures
        ]
    )
    held_out = [row for row in figures if row.name.startswith("held_out_")]
    groups = {"all": figures, "held out": held_out}
    report.print_table(
        [
            {
                "steps": f"{label} ({len(rows)})",
                "median error": _median_error(rows),
                "least ratio": min(row.ratio for row in rows),
                "largest": max(row.ratio for row in rows),
                "wrongly said to fit": sum(row.wrongly_fits for row in rows),
            }
            for label, rows in groups.items()
            if rows
        ]
    )
    return not any(row.wrongly_fits for row in figures) and all(
        _median_error(rows) <= _MOST_MEDIAN_ERROR for rows in groups.values() if rows
    )
