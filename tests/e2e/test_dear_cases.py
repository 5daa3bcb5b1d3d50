"""The cases of tests/dear_cases move no more than a known plan does, and are right."""

import json

import pytest

from tests.tools import jury
from tests.tools.programs import DEAR_CASES, TESTS
from tests.tools.shardc import boundary_differences, bytes_per_device

EXPECTED = json.loads((TESTS / "dear_cases" / "expect.json").read_text())
JUDGED = [program for program in DEAR_CASES if "ragged_dot" not in program.text]


@pytest.fixture(scope="module")
def dear_verdicts(shardc):
    return jury.judge_programs(shardc, JUDGED)


def test_every_program_has_a_limit():
    assert {program.path.name for program in DEAR_CASES} == set(EXPECTED)


@pytest.mark.parametrize("program", DEAR_CASES)
def test_it_is_within_its_limit_and_verifies(shardc, compiled, program):
    assert bytes_per_device(compiled(program)) <= EXPECTED[program.path.name]["bytes"][1]
    if program.reference:
        assert boundary_differences(compiled(program), program.reference) == []
    flags = [f"--range={n}={ends['min']}:{ends['max']}" for n, ends in program.ranges.items()]
    assert shardc.output("verify", program.path, *flags).startswith("passed")


@pytest.mark.parametrize("program", JUDGED)
def test_the_judge_accepts_it_and_its_bytes(dear_verdicts, compiled, program):
    verdict = dear_verdicts[program]
    assert verdict.ok, verdict.why
    assert bytes_per_device(compiled(program)) == verdict.bytes_per_device
