"""The judge accepts a right plan and refuses each kind of wrong one."""

from pathlib import Path

import pytest

from tests.tools import programs
from tests.tools.jury import Case, judge_cases

PLAN = Path(__file__).with_name("example_plan.mlir").read_text()

# Name: (text to replace, its replacement, part of the reason given).
DAMAGE = {
    "reduction dropped": ("sdy.return %sum", "sdy.return %partial", "differs on device"),
    "other axis": ("[[0, 2], [1, 3]]", "[[0, 1], [2, 3]]", "differs on device"),
    "other combiner": ("stablehlo.add", "stablehlo.maximum", "differs on device"),
    "boundary moved": ('{"X"}', '{"Y"}', "the program asks for"),
    "open result": ("[{}, {}]>})", "[{?}, {}]>})", "closed sdy.sharding"),
    "axis not manual": ('manual_axes={"X", "Y"}', 'manual_axes={"X"}', "must be manual"),
    "other type": ("f32", "f64", "argument and result types"),
    "not MLIR": ("sdy.return", "sdy.leave", "sdy.leave"),
}


@pytest.fixture(scope="module")
def rulings():
    plans = {"right": PLAN} | {name: PLAN.replace(*edit[:2]) for name, edit in DAMAGE.items()}
    program = programs.named("seed_matmul_contracting")
    return dict(zip(plans, judge_cases([Case(program, plan) for plan in plans.values()])))


def test_accepts_and_counts_a_right_plan(rulings):
    verdict = rulings["right"]
    assert verdict.ok, verdict.why
    assert (verdict.bytes_per_device, verdict.flops_per_device) == (1024, 4096)


@pytest.mark.parametrize("damage", DAMAGE)
def test_refuses(rulings, damage):
    assert not rulings[damage].ok
    assert DAMAGE[damage][2] in rulings[damage].why
