"""The time model beside what real machines were measured to take."""

import hashlib
import os
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

from tests.bench import report
from tests.measured import compare
from tests.measured.compare import Estimate, Timing
from tests.measured.runs import HELD_OUT, HERE, RUNS, Run
from tests.tools.shardc import Shardc


def _errors(label: str, ratios: Sequence[float]) -> dict[str, object]:
    return {
        "": label,
        "count": len(ratios),
        "median ratio": statistics.median(ratios),
        "median error": compare.median_error(ratios),
        "within 25%": sum(abs(ratio - 1) <= 0.25 for ratio in ratios),
    }


def _print_microbenchmarks(table: str, group: Callable[[Timing], str]) -> None:
    timings = compare.microbenchmarks(Shardc(), table)
    rows = [_errors(table, [timing.ratio for timing in timings])]
    for name in sorted(set(map(group, timings))):
        rows.append(_errors(name, [timing.ratio for timing in timings if group(timing) == name]))
    report.print_table(rows)


def _by_nodes(timing: Timing) -> str:
    return timing.row["hardware"] + (", across nodes" if int(timing.row["nodes"]) > 1 else "")


def _by_kind(timing: Timing) -> str:
    return timing.row["kind"] + (", under 20 us" if float(timing.row["seconds"]) < 20e-6 else "")


def _program(run: Run) -> str:
    """It is lowered again only when the run or the generator has changed."""
    key = hashlib.sha256(repr(run).encode() + (HERE / "make_step.py").read_bytes()).hexdigest()
    path = Path(os.environ["SHARDC_DEV_CACHE"], "lowered", "runs", f"{key[:16]}.mlir")
    if not path.exists():
        from tests.measured import make_step

        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(make_step.lower(run))
        path.with_suffix(".part").replace(path)
    return path.read_text()


def _row(name: str, found: Estimate) -> dict[str, object]:
    return {
        "step": name,
        "measured, s": found.measured,
        "ratio": found.ratio,
        "in the interval": found.covered,
        "peak, GiB": found.peak_bytes / 2**30,
        "fits": found.fits,
    }


def _summary(label: str, found: Sequence[Estimate]) -> dict[str, object]:
    covered = {"in the interval": sum(one.covered for one in found)}
    return _errors(label, [one.ratio for one in found]) | covered


def _print_summaries(found: dict[Run, Estimate]) -> None:
    rows = []
    for part, held in (("fitted", False), ("held out", True)):
        for kind, eager in (("", None), (", XLA", False), (", eager PyTorch", True)):
            runs = [r for r in found if (r.set in HELD_OUT) == held and eager in (None, r.eager)]
            if runs:
                rows.append(_summary(part + kind, [found[run] for run in runs]))
    report.print_table(rows)


def _print_picks(found: dict[Run, Estimate]) -> None:
    rows: list[dict[str, object]] = []
    for name in dict.fromkeys(run.set for run in found if run.framework == "nanotron"):
        runs = [run for run in found if run.set == name]
        pick = min(runs, key=lambda run: found[run].seconds)
        slowdown = pick.step_seconds / min(run.step_seconds for run in runs)
        rows.append(
            {"set": name, "held out": name in HELD_OUT, "pick": pick.id, "over the best": slowdown}
        )
    report.print_table(rows)


def run(pattern: str) -> bool:
    """Estimated over measured time, for published microbenchmarks and training runs"""
    _print_microbenchmarks("matmuls.csv", lambda timing: timing.row["hardware"])
    _print_microbenchmarks("collectives.csv", _by_nodes)
    _print_microbenchmarks("h200/kernels.csv", _by_kind)
    found = {
        run: compare.estimate(Shardc(), _program(run), run.profile(), run.step_seconds)
        for run in report.select(RUNS, pattern)
    }
    report.print_table([_row(run.id, one) for run, one in found.items()])
    _print_summaries(found)
    _print_picks(found)
    return True
