"""A program has one plan, in whichever form it arrives."""

import re

import pytest

from tests.tools import modules, signature
from tests.tools.programs import EXECUTABLE, named


def digest(response):
    assert response["plan_digest"]
    return response["plan_digest"]


def annotation_flags(program):
    """The mesh and the boundary's annotations, as a user would type them."""
    mesh = ",".join(f"{axis}={size}" for axis, size in signature.mesh(program.text).items())
    flags = ["--mesh", mesh]
    for flag, values in zip(("--arg", "--result"), signature.values(program.text), strict=True):
        for position, value in enumerate(values):
            if not signature.is_free(value):
                dims = ", ".join(repr(tuple(axes) or None) for axes in signature.spec(value))
                flags += [flag, f"{position}=P({dims})"]
    return flags


def without_boundary_annotations(text):
    annotation = r"sdy\.sharding = #sdy\.sharding<[^>]*>"
    pattern = f", {annotation}|{annotation}(, )?"
    return re.sub(r"@main\(.*", lambda line: re.sub(pattern, "", line[0]), text, count=1)


@pytest.mark.parametrize("program", EXECUTABLE)
def test_generic_form(shardc, compiled, program):
    generic = modules.reprinted(program.text, generic=True)
    assert generic.lstrip().startswith('"builtin.module"')
    assert digest(shardc.compile("-", stdin=generic)) == digest(compiled(program))


@pytest.mark.parametrize("program", EXECUTABLE)
def test_converted_request(shardc, compiled, program):
    request = shardc.output("convert", program.path)
    assert digest(shardc.compile("-", stdin=request)) == digest(compiled(program))


@pytest.mark.parametrize(
    ("name", "strip"),
    [
        # These have no constraints inside, so even the mesh can go.
        ("llm_mlp_2d", modules.unpartitioned),
        ("llm_train_unconstrained", modules.unpartitioned),
        ("vision_vit_train", modules.unpartitioned),
        ("llm_train_fsdp_tp", without_boundary_annotations),
        ("moe_train_expert_parallel", without_boundary_annotations),
    ],
)
def test_annotations_given_by_flags(shardc, compiled, name, strip):
    program = named(name)
    bare = strip(program.text)
    assert all(signature.is_free(value) for side in signature.values(bare) for value in side)
    response = shardc.compile("-", *annotation_flags(program), stdin=bare)
    assert digest(response) == digest(compiled(program))
