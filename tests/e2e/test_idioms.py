"""Random programs of jax.numpy and lax compile, keep XLA's boundary and verify."""

import json

import pytest

from tests.idioms import references
from tests.idioms.measure import measure
from tests.tools.programs import Program
from tests.tools.reference import reference

SEEDS = range(12)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return references.programs(SEEDS, tmp_path_factory.mktemp("idioms"))


def test_the_sample_uses_every_kind_of_wrapper(sample):
    recipes = "".join(program.reference["description"] for program in sample)
    assert [name for name in ("grad(", "vmap(", "scan_") if name not in recipes] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_compiles_and_verifies(shardc, sample, seed):
    assert measure(shardc, sample[seed]).problem == ""


def test_a_seed_gives_the_same_program_alone(sample, tmp_path):
    (again,) = references.programs([9], tmp_path)
    assert (again.text, again.reference) == (sample[9].text, sample[9].reference)


def test_xlas_bytes_are_counted_as_for_the_corpus(sample):
    program = max(sample, key=lambda program: program.reference["bytes_per_device"])
    assert program.reference["bytes_per_device"] == reference(program)["bytes_per_device"] > 0


def test_results_are_sharded_as_under_xla(shardc, sample, tmp_path):
    split = sample[5]  # Nothing moves, and its result is left to propagation.
    whole = Program(tmp_path / "whole.mlir")
    whole.path.write_text(split.text)
    whole.reference_path.write_text(json.dumps(split.reference | {"results": [[[]] * 5]}))
    before, after = measure(shardc, split), measure(shardc, whole)
    assert (before.pinned, before.bytes) == (False, 0)
    # Each of the 6 devices receives the others' tiles of 16x16x12x3 floats.
    assert (after.pinned, after.bytes, after.problem) == (True, 36864 * 5 // 6, "")


def test_a_program_without_a_plan_counts_as_dearer(shardc, sample, tmp_path):
    broken = Program(tmp_path / "broken.mlir")
    broken.path.write_text(sample[0].text[:-100])
    broken.reference_path.write_text(json.dumps(sample[0].reference))
    outcome = measure(shardc, broken)
    assert outcome.dearer
    assert "exit code 3" in outcome.problem
