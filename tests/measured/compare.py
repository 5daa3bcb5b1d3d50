"""Puts shardc's estimates beside the published measurements."""

import csv
import dataclasses
import json
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tests.measured.runs import HERE
from tests.tools.shardc import Shardc

# The four chips of these rows lie along one dimension of their slice.
_SLICES = {"tpu-v5e": {"torus": {"shape": [8, 4]}}}


@dataclasses.dataclass(frozen=True)
class Timing:
    row: dict[str, str]
    ratio: float  # The estimate over the measurement.


def _with_profile(shardc: Shardc, profile: object, *args: object, stdin: str = "") -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "profile.json")
        path.write_text(json.dumps(profile))
        return json.loads(shardc.output(*args, "--hardware", path, "--format", "json", stdin=stdin))


def microbenchmarks(shardc: Shardc, table: str) -> list[Timing]:
    """Every row of a table, by the built-in profiles: `calibrate` also says what they estimate.

    A table that names no chips lies in the folder of its own.
    """
    lines = (HERE / table).read_text().splitlines()
    rows = [{"hardware": Path(table).parent.name} | row for row in csv.DictReader(lines)]
    timings = []
    for chip in dict.fromkeys(row["hardware"] for row in rows):
        profile = {"name": chip, **_SLICES.get(chip, {})}
        for found in _with_profile(shardc, profile, "calibrate", HERE / table)["measurements"]:
            ratio = found["seconds_before"] / found["measured_seconds"]
            timings.append(Timing(rows[found["location"]["line"] - 2], ratio))
    if len(timings) != len(rows):
        raise ValueError(f"shardc read {len(timings)} of the {len(rows)} rows of {table}")
    return timings


@dataclasses.dataclass(frozen=True)
class Estimate:
    measured: float
    seconds: float
    covered: bool  # Whether the measurement lies in the interval.
    fits: bool
    peak_bytes: int

    @property
    def ratio(self) -> float:
        return self.seconds / self.measured


def estimate(shardc: Shardc, program: str, profile: object, measured: float) -> Estimate:
    summary = _with_profile(shardc, profile, "compile", "-", stdin=program)["summary"]
    timing = summary["timing"]
    covered = timing.get("low_seconds", 0) <= measured <= timing.get("high_seconds", 0)
    peak = int(summary["peak_memory_bytes"])
    return Estimate(measured, timing["step_seconds"], covered, timing["fits"], peak)


def median_error(ratios: Sequence[float]) -> float:
    return statistics.median(abs(ratio - 1) for ratio in ratios)
