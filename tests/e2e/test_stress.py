"""Small valid inputs that ask for much. `./dev bench limits` has the times."""

import gzip
import json

import pytest

from tests.bench import awkward
from tests.tools.programs import ROOT

STRESS = ROOT / "tests" / "stress"
MOST = 2**63 - 1


@pytest.mark.parametrize("shape", [*awkward.PROGRAMS, *awkward.TENSORS], ids=lambda each: each.name)
def test_awkward_shapes_are_planned_rightly(shardc, shape):
    done = shardc.run("verify", "-", stdin=shape.generate(max(shape.size // 10_000, 4)))
    assert done.returncode == 0 or "NOT_EVALUATED" in done.stdout + done.stderr, done.stderr


@pytest.mark.parametrize("shape", awkward.MODULES, ids=lambda each: each.name)
def test_awkward_modules_are_read(shardc, shape):
    assert "per device" in shardc.output("audit", "-", stdin=shape.generate(8))


def test_an_fft_of_prime_length_takes_n_log_n_steps(shardc):
    """Its square is over the limit."""
    shardc.output("verify", STRESS / "fft_of_prime_length.mlir", "--max-verify-work", 10**8)


def test_a_long_location_is_cut_short(shardc):
    text = gzip.decompress((STRESS / "long_location.mlir.gz").read_bytes()).decode()
    origin = shardc.compile("-", stdin=text)["schedule"]["collectives"][0]["location"]["origin"]
    assert (len(origin["file"]), len(origin["scope"])) == (2048, 2048)
    assert origin["file"].endswith("d.py")


def test_a_location_is_not_cut_within_a_character(shardc):
    text = awkward.location(3000).replace("n" * 3000, "€" * 1000).replace("d" * 3000, "€" * 1000)
    assert "\ufffd" not in json.dumps(shardc.compile("-", stdin=text), ensure_ascii=False)


def test_a_long_axis_name_is_refused(shardc):
    done = shardc.run("compile", "-", stdin=awkward.devices(2).replace('"x"', f'"{"x" * 1025}"'))
    assert (done.returncode, "NAME_TOO_LONG" in done.stderr) == (3, True)


def test_flops_that_overflow_say_so_and_leave_the_bytes_exact(shardc):
    path = STRESS / "flops_overflow.mlir"
    plan = shardc.compile(path, "--max-bytes", "100TB")
    assert int(plan["summary"]["flops_per_device"]) == MOST
    assert "bytes_unknown" not in plan["summary"]
    assert "COUNT_OVERFLOW" in [each["code"] for each in plan["diagnostics"]]
    for command in ("compile", "explain"):
        text = " ".join(shardc.output(command, path).split())
        assert "in its flops alone" in text
        assert "unknown sizes" not in text


@pytest.mark.parametrize(
    "words",
    [
        ["compile", "--max-step-seconds", 1e9],
        ["compile", "--format", "trace"],
        ["sweep", "--devices", 4],
        ["explain"],
    ],
)
def test_no_output_blames_an_overflow_on_unknown_sizes(shardc, words):
    done = shardc.run(words[0], STRESS / "flops_overflow.mlir", "--hardware", "h100", *words[1:])
    assert "64 bits" in done.stdout
    assert "unknown sizes" not in done.stdout + done.stderr
