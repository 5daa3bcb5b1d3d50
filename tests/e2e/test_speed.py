"""Guards the command's speed by counts of instructions. `./dev bench` has the times."""

import os
import shutil

import pytest

from tests.tools import instructions
from tests.tools.instructions import CASES, START

pytestmark = pytest.mark.skipif(
    not shutil.which("valgrind") and not os.environ.get("CI"), reason="needs valgrind"
)

RECORD = "if this is intended, run ./dev build && ./dev python -m tests.tools.instructions"


@pytest.mark.parametrize("name", [START, *CASES])
def test_the_work_is_within_a_budget_that_twice_as_much_would_break(shardc, name):
    millions, budget = instructions.count(shardc, name), instructions.budgets()[name]
    assert millions <= budget, f"it has become slower; {RECORD}"
    assert 2 * millions > budget, f"it has become much faster; {RECORD}"


def test_doubled_work_is_over_the_budget(shardc):
    name = "no_repetition"
    assert instructions.count(shardc, name, times=2) > instructions.budgets()[name]
