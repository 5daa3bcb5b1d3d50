"""shardc.audit() of the Python package, on what this jax compiles for CPUs."""

import inspect

import numpy as np
import pytest

from tests.bench.h100 import count
from tests.tools import programs, python_package

shardc = python_package.load()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import P  # noqa: E402
from jax.experimental import io_callback  # noqa: E402
from jax.sharding import Mesh, NamedSharding  # noqa: E402

from tests.jit import corpus  # noqa: E402

jax.config.update("jax_num_cpu_devices", corpus.DEVICES)

pytestmark = pytest.mark.usefixtures("private_server")


def grid(order=range(8), shape=(2, 4), names=("data", "model")):
    return Mesh(np.array([jax.devices()[i] for i in order]).reshape(shape), names)


def array(mesh, shape, spec, dtype=jnp.float32):
    return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(mesh, spec))


def layers(mesh):
    rows = NamedSharding(mesh, P("data", "model"))

    def layer(x, w):
        with jax.named_scope("mlp"):
            return jax.lax.with_sharding_constraint(x @ w, rows), None

    def step(unused, params, x):
        return {"y": jax.lax.scan(layer, x, params["w"])[0]}

    w, x = array(mesh, (3, 16, 16), P(None, "model")), array(mesh, (8, 16), P("data", "model"))
    return jax.jit(step).lower(array(mesh, (4,), P()), {"w": w}, x)


@pytest.mark.parametrize("order", [range(8), [0, 2, 4, 6, 7, 5, 3, 1]], ids=["iota", "ring"])
def test_a_compiled_function_brings_its_mesh_and_shardings(order):
    lowered = layers(grid(order))
    compiled = lowered.compile()
    plan = shardc.audit(compiled, hardware="h100")
    assert plan.mesh == {"data": 2, "model": 4}
    assert plan.in_specs == (P(None), {"w": P(None, "model", None)}, P("data", "model"))
    assert plan.out_specs == {"y": P("data", "model")}
    assert [tensor.type for tensor in plan.results] == ["8x16xf32"]
    assert plan.summary.bytes_per_device == count.received_bytes(compiled.as_text()) > 0
    assert plan.summary.flops_per_device == shardc.compile(lowered).summary.flops_per_device
    (collective,) = plan.schedule
    assert (collective.axes, collective.count) == (("model",), 3)
    origin = collective.message.location.origin
    assert (origin.file, origin.short_scope) == (__file__, "mlp")
    assert origin.line == inspect.getsourcelines(layers)[1] + 5
    assert "XLA" in collective.why
    assert "model" in str(plan)
    assert "mlp" in str(plan.breakdown())


def test_a_diff_shows_what_shardc_would_save():
    lowered = layers(grid())
    theirs, ours = shardc.audit(lowered.compile()), shardc.compile(lowered)
    diff = shardc.diff(theirs, lowered)
    change = ours.summary.bytes_per_device - theirs.summary.bytes_per_device
    assert diff.totals["bytes_per_device"].change == change < 0
    assert (diff.mesh_changed, len(diff.arguments), len(diff.results)) == (False, 0, 0)
    assert diff.planners == ("xla", "shardc")
    assert "planned by" in repr(diff)


def test_tokens_keys_and_refs_shift_no_sharding():
    mesh = grid()
    rows = NamedSharding(mesh, P("data"))
    total = jax.new_ref(jax.device_put(jnp.zeros((8, 8)), NamedSharding(mesh, P(None, "data"))))

    def step(key, x):
        io_callback(lambda: None, None, ordered=True)
        total[...] += x
        return key, x + 1

    keys = array(mesh, (8,), P("model"), jax.random.key(0).dtype)
    jitted = jax.jit(step, out_shardings=(keys.sharding, rows))
    plan = shardc.audit(jitted.lower(keys, array(mesh, (8, 8), P("data"))).compile())
    assert plan.in_specs == plan.out_specs == (P("model"), P("data", None))
    assert plan.arguments[-1].spec == "P(None, 'data')"


def test_several_meshes():
    second = NamedSharding(grid(shape=(4, 2), names=("a", "b")), P("b", "a"))
    lowered = jax.jit(jnp.sin, out_shardings=second).lower(array(grid(), (8, 8), P("data")))
    plan = shardc.audit(lowered.compile())
    assert (plan.in_specs, plan.out_specs) == ((P("data", None),), P("b", "a"))


def test_xla_keeps_the_plan_of_shardc_jit():
    mesh = grid()
    a, b = array(mesh, (8, 16), P("data", "model")), array(mesh, (16, 4), P("model"))
    compiled = shardc.jit(jnp.matmul).lower(a, b).compile()
    assert shardc.audit(compiled).summary.bytes_by_axis == compiled.plan.summary.bytes_by_axis


def test_text_has_only_what_it_shows():
    path = programs.TESTS / "compiled/llm_mlp_2d.gpu.hlo"
    plan = shardc.audit(path, mesh={"data": 2, "model": 4}, checks={"max_bytes": 1})
    assert plan.in_specs[0] == P("data", None, "model")
    assert plan.out_specs is None
    assert [violation.check for violation in plan.violations] == ["max_bytes"]
    stated = shardc.audit(path.read_text(), mesh="data=2,model=4", results={0: P("data")})
    assert stated.out_specs == P("data", None, None)
    with pytest.raises(shardc.Error, match="audit"):
        plan.explain()


def test_what_is_not_compiled_is_refused():
    lowered = layers(grid())
    with pytest.raises(TypeError, match=r"shardc\.compile"):
        shardc.audit(lowered)
    for text in (lowered.as_text(), lowered.as_text("hlo")):
        with pytest.raises(shardc.InvalidProgramError, match="shardc compile"):
            shardc.audit(text)


@pytest.mark.parametrize(
    ("formula", "left", "right"),
    [
        ("ik,kj->ij", (8, 1), (1, 16)),
        ("bik,bkj->ij", (1, 8, 1), (1, 1, 16)),
        ("i,j->ij", (8,), (16,)),
        ("k,k->", (1,), (1,)),
    ],
    ids=["one term", "two dimensions", "no term", "scalar"],
)
def test_a_product_that_xla_makes_a_multiplication_keeps_its_flops(formula, left, right):
    operands = (jax.ShapeDtypeStruct(shape, "float32") for shape in (left, right))
    lowered = jax.jit(lambda a, b: jax.numpy.einsum(formula, a, b)).lower(*operands)
    flops = 2 if formula == "k,k->" else 2 * 8 * 16
    assert shardc.audit(lowered.compile()).summary.flops_per_device == flops
