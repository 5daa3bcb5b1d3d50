"""shardc.sweep with a function that lowers the model for each mesh."""

import jax
import jax.numpy as jnp
import pytest
from jax.sharding import AbstractMesh, AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

from tests.tools import python_package
from tests.tools.samples import identity
from tests.tools.server import serving

package = python_package.load()

from google.protobuf import json_format  # noqa: E402

from shardc.v1 import program_pb2, service_pb2  # noqa: E402

WIDTH = 2048
AXES = ["data", "model"]


@pytest.fixture(scope="module")
def client(server_binary):
    with serving(server_binary) as running:
        yield package.Client(running.address)


def lower(sizes, batch=512, remat=False):
    """A layer with a shard_map, from a library that drops axes of size 1 from its specs."""
    mesh = AbstractMesh(tuple(sizes.values()), tuple(sizes), axis_types=(AxisType.Auto,) * 2)
    data, model = (name if sizes[name] > 1 else None for name in AXES)
    tiles = P("data", "model")

    def layer(w, x):
        return jax.shard_map(jnp.tanh, mesh=mesh, in_specs=tiles, out_specs=tiles)(x @ w) @ w.T

    def loss(w, x):
        return ((jax.checkpoint(layer) if remat else layer)(w, x) ** 2).sum()

    w = jax.ShapeDtypeStruct(
        (WIDTH, WIDTH), "bfloat16", sharding=NamedSharding(mesh, P(None, model))
    )
    x = jax.ShapeDtypeStruct((batch, WIDTH), "bfloat16", sharding=NamedSharding(mesh, P(data)))
    return jax.jit(jax.grad(loss)).trace(w, x)


def test_each_mesh_and_choice_has_the_figures_of_its_own_lowering(client):
    options = {"hardware": "h100", "server": client}
    ranking = package.sweep(
        lower,
        devices=4,
        axes=AXES,
        choices={"batch": [2, 4096], "remat": [False, True]},
        examples=lambda mesh, batch, remat: batch,
        **options,
    )
    failed = [trial for trial in ranking.trials if trial.standing == "failed"]
    assert [(t.mesh["data"], t.choice["batch"], t.error.code) for t in failed] == [
        (4, 2, "LOWERING_FAILED")
    ] * 2
    ranked = ranking.trials[: -len(failed)]
    assert len(ranked) == 10
    for trial in ranked:
        summary = package.compile(lower(trial.mesh, **trial.choice), **options).summary
        assert trial.step_seconds == summary.step_seconds
        assert trial.memory_bytes == summary.peak_memory_bytes
        assert trial.items_per_second == trial.choice["batch"] / summary.step_seconds
    rates = [trial.items_per_second for trial in ranked]
    assert rates == sorted(rates, reverse=True)
    # The quickest step is one with the small batch.
    assert (ranking.best, ranking.best.choice["batch"]) == (ranked[0], 4096)
    assert min(ranked, key=lambda trial: trial.step_seconds).choice["batch"] == 2
    assert "ranked by estimated examples a second" in repr(ranking)


def test_one_lowering_of_that_model_names_no_winner(client):
    ranking = package.sweep(lower({"data": 4, "model": 1}), devices=4, server=client)
    assert ranking.best is None
    assert [doubt.code for doubt in ranking.doubts] == ["SWEEP_FIXED_TILES", "SWEEP_UNUSED_AXIS"]
    assert "no winner" in repr(ranking)


def test_listed_meshes_are_held_to_the_memory_limit(client):
    meshes = [{"data": 4, "model": 1}, {"data": 1, "model": 4}]
    ranking = package.sweep(lower, meshes=meshes, memory_limit=12 * 2**20, server=client)
    assert [(trial.mesh, trial.standing) for trial in ranking.trials] == [
        (meshes[1], "ranked"),
        (meshes[0], "too_large"),
    ]


def test_a_search_by_function_tries_what_that_of_one_program_does(client):
    def program(mesh):
        spec = ",".join(f"{name}={size}" for name, size in mesh.items())
        request = identity(spec, "64x64xf32", "P('c', 'e')")
        return json_format.Parse(request, service_pb2.CompileRequest()).program

    options = {"devices": 256, "max_meshes": 70, "results": {0: "P('e', 'c')"}, "server": client}
    by_function = package.sweep(program, axes=list("abcde"), **options)
    by_program = package.sweep(program(dict.fromkeys("abcde", 1)), **options)
    assert len(by_function.trials) == 70 < by_function.message.factorisations
    assert by_function.trials == by_program.trials
    assert by_function.best == by_program.best is not None


def test_mistakes_are_named(client):
    space = {"devices": 4, "axes": AXES, "server": client}
    with pytest.raises(ValueError, match=r"but lowered for \{'data': 2, 'model': 2\}"):
        package.sweep(lambda mesh: lower({"data": 2, "model": 2}), **space)
    with pytest.raises(ZeroDivisionError):
        package.sweep(lambda mesh: 1 / 0, **space)
    with pytest.raises(TypeError, match="give `tokens` or `examples`"):
        package.sweep(lower, choices={"batch": [8, 16]}, **space)
    with pytest.raises(TypeError, match="need a function"):
        package.sweep(program_pb2.Program(), **space)
    with pytest.raises(package.InvalidProgramError, match="no axis `stage`"):
        package.sweep(lower, fix={"stage": 2}, **space)


@pytest.mark.parametrize(
    "known",
    [
        [{"standing": "first"}],
        [{"standing": "ranked", "items_per_step": float("nan")}],
        [{"standing": "ranked", "step_seconds": 1}],
        [{"standing": "ranked", "items_per_step": 1}, {"standing": "ranked"}],
    ],
)
def test_trials_that_cannot_be_ranked_are_refused(client, known):
    with pytest.raises(package.InvalidProgramError) as refusal:
        client.sweep(service_pb2.SweepRequest(known=known))
    assert refusal.value.place.field == f"known[{len(known) - 1}]"
