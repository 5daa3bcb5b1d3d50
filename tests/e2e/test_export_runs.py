"""JAX runs the export as it runs the program: effects, ops that only XLA partitions, and the rest.

Each test compares shardc.jit with jax.jit on 8 devices.
"""

import collections
import re
import threading

import numpy as np
import pytest

from tests.tools import python_package

shardc = python_package.load()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import P, lax  # noqa: E402
from jax.experimental import io_callback  # noqa: E402
from jax.experimental.custom_partitioning import custom_partitioning  # noqa: E402
from jax.sharding import Mesh, NamedSharding, SingleDeviceSharding  # noqa: E402

from tests.jit import corpus  # noqa: E402

jax.config.update("jax_num_cpu_devices", corpus.DEVICES)

pytestmark = pytest.mark.usefixtures("private_server")


def mesh(order=range(8), shape=(2, 4)):
    return Mesh(np.array(jax.devices())[list(order)].reshape(shape), ("x", "y"))


def on(*spec, over=None):
    return NamedSharding(over or mesh(), P(*spec))


def array(shape, *spec, over=None):
    numbers = np.arange(np.prod(shape), dtype=np.float32).reshape(shape) % 7 - 3
    return jax.device_put(numbers, on(*spec, over=over))


Run = collections.namedtuple("Run", "results calls compiled")


class Host:
    """Notes the calls that reach it."""

    def __init__(self):
        self._calls = []
        self._lock = threading.Lock()

    def note(self, *values):
        with self._lock:
            self._calls.append([np.asarray(value).tolist() for value in values])

    def answer(self, value):
        """Gives something else each time, so that a second call shows in the results too."""
        self.note(value)
        return np.asarray(value) + np.asarray(len(self._calls), value.dtype)

    def double(self, value):
        self.note(value)
        return np.asarray(value) * 2

    def take(self):
        jax.effects_barrier()
        calls, self._calls = self._calls, []
        return calls


HOST = Host()


def run(jit, function, args, **options):
    compiled = jit(lambda *xs: function(*xs), **options).lower(*args).compile()
    return Run(jax.block_until_ready(compiled(*args)), HOST.take(), compiled)


def same(function, *args, ordered=False, **options):
    """Checks that the plan gives jax.jit's results on every device, and makes the same calls."""
    expected = run(jax.jit, function, args)
    planned = run(corpus.planned_jit(), function, args, **options)
    arrange = list if ordered else sorted
    assert arrange(map(str, planned.calls)) == arrange(map(str, expected.calls))
    leaves = jax.tree.leaves(planned.results), jax.tree.leaves(expected.results)
    for given, wanted in zip(*leaves, strict=True):
        for shard in given.addressable_shards:
            np.testing.assert_allclose(shard.data, np.asarray(wanted)[shard.index], rtol=1e-3)
    return planned


def export(planned):
    return planned.compiled.plan.message.stablehlo


def like(x):
    return jax.ShapeDtypeStruct(x.shape, x.dtype)


def keeping(effect):
    return lambda x: (effect(x), x + 1)[1]


CALLBACKS = {
    "ordered": lambda x: io_callback(HOST.answer, like(x), x, ordered=True),
    "ordered_no_result": keeping(lambda x: io_callback(HOST.note, None, x, ordered=True)),
    "unordered": lambda x: io_callback(HOST.double, like(x), x),
    "unordered_no_result": keeping(lambda x: io_callback(HOST.note, None, x)),
    "pure": lambda x: jax.pure_callback(HOST.double, like(x), x),
    "debug": keeping(lambda x: jax.debug.callback(HOST.note, x)),
    "debug_partitioned": keeping(lambda x: jax.debug.callback(HOST.note, x, partitioned=True)),
}


def in_loop_and_branch(callback):
    def step(x, i):
        return lax.cond(i % 2 == 0, callback, lambda x: x * 3, x), None

    return lambda x: lax.scan(step, callback(x), jnp.arange(3))[0]


@pytest.mark.parametrize("name", CALLBACKS)
def test_a_callback_runs_as_often_as_under_jit(name):
    function = in_loop_and_branch(CALLBACKS[name])
    planned = same(function, array((4, 8), "x", "y"), ordered=name.startswith("ordered"))
    assert len(planned.calls) == (24 if name == "debug_partitioned" else 3)
    assert export(planned).count("sdy.manual_computation") == 1


@pytest.mark.parametrize("name", [name for name in CALLBACKS if name != "ordered"])
def test_a_callback_in_shard_map_runs_on_every_device(name):
    specs = {"in_specs": P("x"), "out_specs": P("x"), "check_vma": False}
    function = jax.shard_map(CALLBACKS[name], mesh=mesh(), **specs)
    assert len(same(function, array((4, 8), "x", "y")).calls) == 8


def test_a_debug_callback_in_a_partly_manual_region():
    specs = {"in_specs": P("x"), "out_specs": P("x"), "axis_names": {"x"}}
    function = jax.shard_map(CALLBACKS["debug"], mesh=mesh(), **specs)
    assert same(function, array((4, 8), "x", "y")).calls


def test_a_callback_runs_on_the_device_that_it_names():
    shuffled = mesh([3, 1, 5, 7, 0, 2, 4, 6])
    types = [np.float32, np.int8, np.bool_, np.complex64, jnp.bfloat16]

    def answers(x):
        HOST.note(x)
        return [np.array([-0.0, 1, 3]).astype(t) for t in types]

    def function(x):
        shapes = [jax.ShapeDtypeStruct((3,), t) for t in types]
        first, *rest = io_callback(
            answers, shapes, x, sharding=SingleDeviceSharding(jax.devices()[5])
        )
        return 1 / first, [value.astype(np.complex64) for value in rest]

    planned = same(function, array((4, 8), "x", "y", over=shuffled))
    assert "dense<2> : tensor<i32>" in export(planned)


def test_a_callback_sees_a_finished_sum_without_padding():
    def function(a, b):
        odd = lax.with_sharding_constraint((a @ b)[:3, :5], on("x"))
        return CALLBACKS["ordered"](odd) @ b[:5]

    same(function, array((4, 8), "x", "y"), array((8, 8), "y"), ordered=True)


def test_the_plan_counts_the_sharing_of_a_result():
    planned = same(CALLBACKS["pure"], array((4, 8)))
    (cause,) = planned.compiled.plan.causes
    assert (cause.kind, cause.bytes) == ("one_device", 2 * 4 * 8 * 4 * 7 // 8)
    assert shardc.audit(planned.compiled).summary.bytes_per_device == cause.bytes


def test_a_callback_runs_once_where_nothing_is_sharded():
    with jax.set_mesh(mesh()):
        assert len(same(lambda: 2 * CALLBACKS["ordered"](jnp.ones(3))).calls) == 1


def test_a_program_of_nothing_but_an_effect():
    with jax.set_mesh(mesh()):
        assert len(same(lambda: jax.debug.callback(HOST.note)).calls) == 1
    assert len(same(lambda x: jax.debug.callback(HOST.note), array((8,), "x")).calls) == 1


# Ops that only XLA can partition.


def partitioned(function, rule, per_device=None, results=on, **factors):
    """An op that runs on the tiles that it is given, and notes their shapes as XLA compiles it."""
    op = custom_partitioning(function)

    def partition(its_mesh, operands, _):
        HOST.note(*[x.sharding.shard_shape(x.shape) for x in operands])
        rows = (*operands[0].sharding.spec, None)[0]
        return its_mesh, per_device or function, results(rows), tuple(x.sharding for x in operands)

    op.def_partition(partition, sharding_rule=rule, **factors)
    return op


SCALE = partitioned(
    lambda x, unused: (2 * x, x.sum(1)),
    "i j, k -> i j, i",
    results=lambda rows: (on(rows), on(rows)),
    need_replication_factors=("j",),
)
PRODUCT = partitioned(
    lambda a, b: a @ b,
    "i k, k j -> i j",
    lambda a, b: lax.psum(a @ b, "y"),
    reduction_factors=("k",),
)


def scale(x):
    doubled, sums = SCALE(lax.with_sharding_constraint(x, on("x")), jnp.zeros(0))
    return doubled + sums[:, None]


@jax.custom_vjp
def scale_both_ways(x):
    return scale(x)


scale_both_ways.defvjp(lambda x: (scale(x), None), lambda _, g: (scale(g),))


def layers(x, w):
    layer = jax.checkpoint(lambda x, w: (jnp.tanh(scale_both_ways(x @ w) / 64), None))
    return lax.scan(layer, x, w)[0].sum()


def branches(x, w):
    def step(state):
        i, x = state
        return i + 1, lax.switch(i, [scale, lambda x: x @ w[0], lambda x: scale(scale(x))], x)

    return lax.while_loop(lambda state: scale(state[1]).max() < 1e5, step, (0, x))


def crossing(x, w):
    """A pending sum, a pending scalar, padded tiles and a token all live across the op."""
    pending = lax.with_sharding_constraint(x, on("x", "y")) @ w[0]
    odd = lax.with_sharding_constraint(x[:3, :5], on("x", "y"))
    total = (x * x).sum()

    def step(carry, w):
        x, pending, odd, total = carry
        x = scale(CALLBACKS["ordered"](x)) / 16
        return (x, pending + x @ w, odd * 2, total + x.sum()), None

    x, pending, odd, total = lax.scan(step, (x, pending, odd, total), w)[0]
    return pending + x, odd.sum() + total


def chained(x, w):
    """One takes the results of another as they are, as the two passes of an attention do."""
    first = SCALE(lax.with_sharding_constraint(x, on("x")), jnp.zeros(0))
    return SCALE(first[0], jnp.zeros(0))[0] + 1


OUTSIDE = {
    "chained": chained,
    "alone": lambda x, w: scale(x),
    "layers": jax.grad(layers, argnums=(0, 1)),
    "branches": branches,
    "crossing": crossing,
    "own_sum": lambda x, w: PRODUCT(x, w[0]) + 1,
    "own_sum_scattered": lambda x, w: lax.with_sharding_constraint(PRODUCT(x, w[0]), on("x", "y")),
    "own_sum_carried": lambda x, w: PRODUCT(x, w[0]) + PRODUCT(x, w[1]),
}


@pytest.mark.parametrize("name", OUTSIDE)
def test_an_op_that_only_xla_partitions_gets_the_propagated_tiles(name):
    planned = same(OUTSIDE[name], array((4, 8), "x", "y"), array((2, 8, 8), None, "y"))
    assert planned.calls
    assert export(planned).count("sdy.manual_computation") > 1
    if name in ("own_sum_scattered", "own_sum_carried"):
        return  # The callback's all-reduce moves more than the plan's way to finish its sum.
    # XLA moves nothing for the values that cross, and still knows how often the loops run.
    ours, its = planned.compiled.plan.summary, shardc.audit(planned.compiled).summary
    assert its.bytes_per_device == ours.bytes_per_device


def test_a_stated_rule_does_not_bring_it_inside():
    rules = {"CustomSPMDPartitioning": "([i, k], [k, j])->([i, j]) reduction={k}"}
    same(PRODUCT, array((4, 8), "x", "y"), array((8, 8), "y"), kernel_rules=rules)


def test_it_stands_in_a_partly_manual_region():
    double = custom_partitioning(lambda x: 2 * x)
    double.def_partition(
        lambda over, _, result: (over, lambda x: 2 * x, result.sharding, (result.sharding,)),
        sharding_rule="i j -> i j",
    )

    def stage(x):
        return lax.fori_loop(0, 2, lambda _, x: double(x) + lax.psum(x, "x"), x)

    function = jax.shard_map(
        stage, mesh=mesh(), in_specs=P("x"), out_specs=P("x"), axis_names={"x"}
    )
    same(function, array((4, 8), "x", "y"))


def test_inspecting_a_sharding_shows_the_propagated_one():
    def function(x):
        jax.debug.inspect_array_sharding(x.T, callback=lambda s: HOST.note(s.shard_shape((8, 4))))
        return x + 1

    assert same(function, array((4, 8), "x", "y")).calls == [[[2, 2]]]


# One device.


@pytest.mark.parametrize("with_mesh", [False, True])
def test_a_plan_for_one_device_has_no_manual_computation(with_mesh):
    one = mesh([0], (1, 1))

    def mean(x):
        return lax.psum(x + lax.axis_index("x"), "y") + lax.all_gather(x, "x", tiled=True)

    def function(x):
        if with_mesh:
            x = jax.shard_map(mean, mesh=one, in_specs=P("x", "y"), out_specs=P("x", "y"))(x)
        return in_loop_and_branch(CALLBACKS["ordered"])(CALLBACKS["pure"](CALLBACKS["debug"](x)))

    x = array((4, 8), "x", "y", over=one) if with_mesh else jnp.ones((4, 8))
    assert "sdy.manual_computation" not in export(same(function, x))


# Locations.


def layer(x, w):
    with jax.named_scope("mlp"):
        return jax.nn.silu(x @ w)


def scanned(x, w):
    return lax.scan(lambda x, _: (layer(x, w), None), x, length=2)[0]


@pytest.mark.parametrize("before", [lambda x: x, scale], ids=["whole", "split"])
def test_xla_knows_the_names_and_lines_that_it_knows_under_jit(before):
    def products(jit):
        args = array((4, 8), "x", "y"), array((8, 8), "y")
        hlo = run(jit, lambda x, w: scanned(before(x), w), args).compiled.as_text()
        names = re.findall(r' (dot|all-reduce|reduce-scatter)\(.*op_name="(.*dot_general)"', hlo)
        assert f"line={layer.__code__.co_firstlineno + 2} " in hlo
        return {name for _, name in names}, {op == "dot" for op, _ in names}

    names, kinds = products(corpus.planned_jit())
    assert names == products(jax.jit)[0]
    assert kinds == {True, False}  # The product, and the collective that finishes it.


def test_the_digest_has_no_locations_and_no_addresses():
    text = jax.jit(scale).lower(array((4, 8), "x", "y")).as_text(debug_info=True)
    moved = re.sub(r'backend_config = "\d+"', 'backend_config = "1"', text).replace("scale", "f")
    plans = [shardc.compile(each, stablehlo=True) for each in (text, moved)]
    assert plans[0].message.stablehlo != plans[1].message.stablehlo
    assert plans[0].digest == plans[1].digest


# Special values.


@pytest.mark.parametrize(
    ("after", "factor"),
    [
        (lambda y, c: y * c, np.inf),
        (lambda y, c: y @ jnp.full((8, 1), c), np.inf),
        (lambda y, c: -y, 1),
    ],
    ids=["multiply", "dot", "negate"],
)
def test_special_values_are_kept_on_request(after, factor):
    """The parts of each sum are 2, -1, 1 and -1 for a product, and add up to 0 for a negation."""
    parts = np.float32([2, -1, 1, -1] if np.isinf(factor) else [1, -1, 1, -1])
    a = jax.device_put(np.tile(parts, (8, 1)), on(None, "y"))
    args = a, jax.device_put(np.ones((4, 8), np.float32), on("y")), np.float32(factor)

    def function(a, b, c):
        return after(a @ b, c)[:1]  # Finishing the sum last moves least.

    def bits(jit, **options):
        return np.asarray(run(jit, function, args, **options).results).view(np.uint32).tolist()

    assert bits(corpus.planned_jit(), keep_special_values=True) == bits(jax.jit)
    assert bits(corpus.planned_jit()) != bits(jax.jit)
