"""Holds the time model to published measurements. `./dev bench accuracy` has them all."""

import pytest

from tests.measured import compare, make_step
from tests.measured.runs import HELD_OUT, RUNS


@pytest.mark.parametrize("table", ["matmuls.csv", "collectives.csv"])
def test_microbenchmarks_are_within_12_percent(shardc, table):
    ratios = [timing.ratio for timing in compare.microbenchmarks(shardc, table)]
    assert compare.median_error(ratios) <= 0.12


@pytest.mark.parametrize(
    "name",
    [
        "maxtext_32B_v5p_1x64",
        "mpt_7b_h100_8_s2048",
        "pb_1B_dp4_tp2_mb8_z0",
        "pb_3B_dp32_tp1_mb2_z1",
    ],
)
def test_a_published_run_is_within_its_interval_and_fits(shardc, name):
    (run,) = (run for run in RUNS if run.id == name)
    found = compare.estimate(shardc, make_step.lower(run), run.profile(), run.step_seconds)
    assert found.ratio == pytest.approx(1, abs=0.15)
    assert found.covered
    assert found.fits


def test_the_held_out_sets_stay_the_same():
    assert sorted(HELD_OUT) == ["maxtext_h100", "maxtext_v5e", "pb_8B_128", "pb_8B_16", "titan"]
