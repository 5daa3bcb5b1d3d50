"""shardc's answers for the reference programs, against Shardy, XLA and its own earlier answers."""

import pytest

from tests.tools import bytes_table, jury
from tests.tools.programs import EXECUTABLE, HARD_CASES, SCALE, hard_case_limits
from tests.tools.shardc import boundary_differences, bytes_per_device

# Programs whose boundary is not Shardy's, each with the reason. At most two may be listed.
KNOWN_DIFFERENCES = {}
# The bytes and flops of work that XLA finds repeated, once it has folded arithmetic on float zeros.
MERGED_BY_XLA = {"sci_conjugate_gradient": (6, 2048)}  # The norms of b and of b - A(0).


@pytest.fixture(scope="module")
def verdicts(request, shardc):
    """Judges, in one go, the programs whose tests were selected."""
    selected = {
        item.callspec.params["program"]
        for item in request.session.items
        if "verdicts" in item.fixturenames
    }
    return jury.judge_programs(shardc, [program for program in EXECUTABLE if program in selected])


def test_no_program_is_missing():
    assert (len(EXECUTABLE), len(SCALE)) == (84, 5)


@pytest.mark.parametrize("program", EXECUTABLE + SCALE)
def test_boundary_is_shardys(compiled, program):
    differences = boundary_differences(compiled(program), program.reference)
    if program.name in KNOWN_DIFFERENCES:
        assert len(KNOWN_DIFFERENCES) <= 2
        assert differences, "it matches now; take it off the list"
    else:
        assert differences == []


@pytest.mark.parametrize("program", EXECUTABLE)
def test_judge_accepts_the_plan_and_its_figures(verdicts, compiled, program):
    verdict = verdicts[program]
    assert verdict.ok, verdict.why
    # The judge merges equal collectives and drops dead ones, so a plan that has any fails here too.
    merged_bytes, merged_flops = MERGED_BY_XLA.get(program.name, (0, 0))
    assert bytes_per_device(compiled(program)) == verdict.bytes_per_device + merged_bytes
    # It counts only the flops of dots and convolutions.
    summary = compiled(program)["summary"]
    plain_flops = int(summary["flops_per_device"]) - int(summary.get("kernel_flops_per_device", 0))
    assert plain_flops == verdict.flops_per_device + merged_flops


@pytest.mark.parametrize("program", EXECUTABLE)
def test_verify_passes(shardc, program):
    flags = [f"--range={n}={ends['min']}:{ends['max']}" for n, ends in program.ranges.items()]
    done = shardc.run("verify", program.path, *flags)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("program", bytes_table.PROGRAMS)
def test_bytes_are_as_recorded(compiled, program):
    # A gain must be recorded too, or it could be lost again unnoticed.
    assert bytes_per_device(compiled(program)) == bytes_table.load()[program.name], (
        "if this is intended, run ./dev python -m tests.tools.bytes_table"
    )


@pytest.mark.parametrize("program", HARD_CASES)
def test_hard_case_is_within_its_limit(verdicts, program):
    verdict = verdicts[program]
    assert verdict.ok, verdict.why
    assert verdict.bytes_per_device <= hard_case_limits()[program.name]
