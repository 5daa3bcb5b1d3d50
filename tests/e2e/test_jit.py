"""shardc.jit gives what jax.jit gives, by running the plan."""

import concurrent.futures
import copy
import doctest
import functools
import gc
import inspect
import operator
import pickle
import random
import re
import socket
import weakref

import numpy as np
import pytest

from tests.tools import programs, python_package

shardc = python_package.load()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import P  # noqa: E402
from jax._src import pjit  # noqa: E402
from jax._src.interpreters import pxla  # noqa: E402
from jax.experimental import io_callback  # noqa: E402
from jax.experimental.compilation_cache import compilation_cache  # noqa: E402
from jax.experimental.custom_partitioning import custom_partitioning  # noqa: E402
from jax.experimental.layout import Format, Layout  # noqa: E402
from jax.sharding import AxisType, Mesh, NamedSharding  # noqa: E402

from tests.jit import corpus  # noqa: E402

jax.config.update("jax_num_cpu_devices", corpus.DEVICES)

pytestmark = [
    pytest.mark.usefixtures("private_server"),
    pytest.mark.filterwarnings("error::shardc.NoPlanWarning"),
]
strict = corpus.planned_jit()


def mesh(kind=AxisType.Auto, order=(0, 1, 2, 3), **axes):
    axes = axes or {"x": 2, "y": 2}
    devices = np.array(jax.devices())[list(order)].reshape(*axes.values())
    return Mesh(devices, tuple(axes), axis_types=(kind,) * len(axes))


def on(*spec, over=None, memory=None):
    return NamedSharding(over or mesh(), P(*spec), memory_kind=memory)


def array(*spec, shape=(8, 8), **where):
    """Small integers, so that sums are exact in any order."""
    values = np.random.default_rng(len(spec)).integers(-4, 5, shape).astype(np.float32)
    return jax.device_put(values, on(*spec, **where))


def operands():
    """Their product needs a collective."""
    return array(None, "x"), array("x", "y")


def product():
    """A new function each time, so that no test finds another's plan."""
    return lambda a, b: a @ b


def assert_same(ours, theirs):
    assert jax.tree.structure(ours) == jax.tree.structure(theirs)
    for found, wanted in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs)):
        assert (found.aval, found.sharding) == (wanted.aval, wanted.sharding)
        assert found.committed == wanted.committed
        if jnp.issubdtype(found.dtype, jax.dtypes.prng_key):
            found, wanted = jax.random.key_data(found), jax.random.key_data(wanted)
        assert found.format == wanted.format
        for tile, expected in zip(found.addressable_shards, wanted.addressable_shards):
            np.testing.assert_array_equal(tile.data, expected.data)


def check(f, *args, options=None, **kwargs):
    """A first call goes through Python, and a second through C++."""
    ours, theirs = strict(f, **options or {}), jax.jit(f, **options or {})
    for _ in range(2):
        assert_same(ours(*args, **kwargs), theirs(*args, **kwargs))
    return ours


class Spy(shardc.Client):
    """Keeps the requests. `edit` changes the export, and `version` the server's."""

    def __init__(self, edit=None, version=None):
        super().__init__()
        self.requests, self.edit, self.version = [], edit, version

    def compile(self, request):
        self.requests.append(request)
        reply = super().compile(request)
        if self.edit:
            edited = reply.stablehlo.replace(*self.edit)
            assert edited != reply.stablehlo
            reply.stablehlo = edited
        if self.version is not None:
            reply.compiler_version = self.version
        return reply


def marked():
    """A server whose plans subtract where the program multiplies, which shows what ran."""
    return Spy(("stablehlo.multiply", "stablehlo.subtract"))


# What runs


@pytest.mark.parametrize("plain_first", [True, False])
def test_the_plan_runs_and_jax_jit_is_untouched(plain_first):
    def f(x):
        return x * 3

    x = array("x")
    ours, expected = strict(f, server=marked()), np.asarray(x)
    before = jax.jit(f).lower(x).as_text() if plain_first else None
    ways = [
        (jax.jit(f), expected * 3),
        (lambda x: jax.jit(f).lower(x).compile()(x), expected * 3),
        (ours, expected - 3),
        (lambda x: ours.trace(x).lower().compile()(x), expected - 3),
    ]
    for call, wanted in (ways if plain_first else ways[::-1]) * 3:
        np.testing.assert_array_equal(call(x), wanted)
    after = jax.jit(f).lower(x).as_text()
    assert "multiply" in after
    assert before in (None, after)


def test_each_set_of_options_has_its_own_plan():
    f, spy = product(), Spy()
    options = {"hardware": "h100", "memory_limit": 2**30, "keep_special_values": True}
    assert strict(f, server=spy).plan(*operands()).summary.step_seconds is None
    assert strict(f, server=spy, search=False, **options).plan(*operands()).summary.step_seconds > 0
    sent = spy.requests[1].options
    assert (sent.hardware.name, sent.memory_limit_bytes) == ("h100", 2**30)
    assert (sent.keep_special_values, sent.no_search) == (True, True)


def test_on_a_cpu_collectives_use_leading_dimensions():
    def f(a, b, c):
        return jnp.einsum("nik,kj->nij", a, b), c + 1

    args = array(None, None, "x", shape=(3, 4, 8)), array("x"), array(None, "y", shape=(3, 4, 5))
    lowered = check(f, *args, options={"out_shardings": (on(None, "x"), on())}).lower(*args)
    dimensions = re.compile(r"(all_gather_dim|scatter_dimension) = (\d+)")
    exported = dict(dimensions.findall(lowered.plan.message.stablehlo))
    assert exported == {"all_gather_dim": "1", "scatter_dimension": "1"}
    assert dict(dimensions.findall(lowered.as_text())) == dict.fromkeys(exported, "0")


def test_a_cached_call_does_not_enter_python(monkeypatch):
    f = strict(lambda a, n, *, b: a @ b * n, static_argnums=1)
    a, b = operands()
    wanted = f(a, 2, b=b)
    monkeypatch.setattr(type(f), "_runner_for", None)
    assert_same(f(a, 2, b=b), wanted)


def test_it_plans_and_traces_as_often_as_jax_jit_compiles():
    spy, traced = Spy(), []

    def f(x):
        traced.append(x.shape)
        return jax.checkpoint(jax.nn.relu)(x).sum(0)

    for x in array("x"), array("x", None), array("y"), array("x"), array("x", shape=(4, 4)):
        assert_same(strict(f, server=spy)(x), jax.jit(f)(x))
    assert (len(spy.requests), traced) == (3, [(8, 8), (4, 4)])


def test_threads_may_share_a_function():
    f, (a, b) = strict(product()), operands()
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        digests = set(threads.map(lambda _: f.compile(a, b).plan.digest, range(8)))
    assert len(digests) == 1


def test_clearing_the_cache_traces_again():
    factor = [2]
    f, x = strict(lambda x: x * factor[0]), array("x")
    f(x)
    factor[0] = 3
    np.testing.assert_array_equal(f(x), np.asarray(x) * 2)
    f.clear_cache()
    np.testing.assert_array_equal(f(x), np.asarray(x) * 3)


def test_a_dropped_function_frees_its_plan():
    f = strict(product())
    f(*operands())
    plan = weakref.ref(f.plan(*operands()))
    del f
    for _ in range(4):  # Each of JAX's weak caches holds the key of the next.
        gc.collect()
    assert plan() is None


def test_the_persistent_cache_keeps_the_plan_apart_from_the_program(tmp_path):
    settings = {
        "jax_compilation_cache_dir": str(tmp_path),
        "jax_persistent_cache_min_compile_time_secs": 0,
        "jax_persistent_cache_min_entry_size_bytes": 0,
    }
    before, events, x = {name: jax.config.values[name] for name in settings}, [], array("x")

    def listen(event, **_):
        events.append(event.rpartition("/")[2])

    def configure(values):
        for name, value in values.items():
            jax.config.update(name, value)
        compilation_cache.reset_cache()

    configure(settings)
    jax.monitoring.register_event_listener(listen)
    try:
        for _ in range(2):  # New functions miss JAX's caches in memory.
            ours, theirs = strict(lambda x: x * 3, server=marked()), jax.jit(lambda x: x * 3)
            np.testing.assert_array_equal(ours(x), np.asarray(x) - 3)
            np.testing.assert_array_equal(theirs(x), np.asarray(x) * 3)
    finally:
        jax.monitoring.unregister_event_listener(listen)
        configure(before)
    outcomes = [event for event in events if event in ("cache_hits", "cache_misses")]
    assert outcomes == ["cache_misses"] * 2 + ["cache_hits"] * 2


# The interface


def test_as_a_decorator_and_on_a_method():
    class Layer:
        @shardc.jit(static_argnums=0)
        def apply(self, a, b):
            """The layer."""
            return a @ b

    bare = shardc.jit(product())
    assert_same(Layer().apply(*operands()), bare(*operands()))
    assert (Layer.apply.__name__, Layer.apply.__doc__) == ("apply", "The layer.")
    assert list(inspect.signature(Layer.apply).parameters) == ["self", "a", "b"]


def test_the_functions_attributes_are_kept_and_hide_no_method():
    f = product()
    f.rate, f.plan = 0.1, "none"
    ours = check(f, *operands())
    assert ours.rate == jax.jit(f).rate == 0.1
    assert ours.plan(*operands()).schedule


def test_a_name_that_xla_respells():
    f = product()
    f.__name__ = "größe x"
    check(f, *operands())


def test_it_can_be_copied_and_pickled():
    f = strict(operator.matmul, out_shardings=None)
    for again in copy.deepcopy(f), pickle.loads(pickle.dumps(f)):
        assert_same(again(*operands()), f(*operands()))


def test_the_stages_are_jaxs_and_have_the_plan():
    f, (a, b) = product(), operands()
    ours, theirs = strict(f), jax.jit(f)
    traced = ours.trace(a, b)
    lowered = traced.lower()
    compiled = lowered.compile()
    kinds = jax.stages.Traced, jax.stages.Lowered, jax.stages.Compiled
    assert all(map(isinstance, (traced, lowered, compiled), kinds))
    assert traced.jaxpr is theirs.trace(a, b).jaxpr
    assert "stablehlo.all_reduce" in lowered.as_text()
    assert "all-reduce" in compiled.as_text()
    assert lowered.plan is compiled.plan is ours.plan(a, b)
    assert [collective.kind for collective in compiled.plan.schedule] == ["all_reduce"]
    assert compiled.plan.out_specs == P(None, "y")
    assert shardc.compile(lowered).digest == compiled.plan.digest
    assert compiled.output_shardings == theirs.lower(a, b).compile().output_shardings
    assert ours.eval_shape(a, b) == theirs.eval_shape(a, b)
    assert_same(compiled(a, b), theirs(a, b))


def test_lowering_needs_no_devices():
    abstract = NamedSharding(mesh().abstract_mesh, P("x", "y"))
    x = jax.ShapeDtypeStruct((8, 8), np.float32, sharding=abstract)
    lowered = strict(product()).trace(x, x).lower(lowering_platforms=("cpu",))
    compiled = lowered.compile(device_assignment=tuple(mesh().devices.flat))
    x = array("x", "y")
    assert_same(compiled(x, x), jax.jit(product())(x, x))


def test_mistakes_get_jaxs_errors():
    f = strict(product())
    with pytest.raises(TypeError, match="contracting dimensions"):
        f(array(), array(shape=(4, 4)))
    with pytest.raises(ValueError, match="incompatible devices"):
        f(array("x"), array("x", over=mesh(order=(4, 5, 6, 7))))
    with pytest.raises(TypeError, match="not a valid JAX type"):
        f(array(), jax.ShapeDtypeStruct((8, 8), np.float32))
    with pytest.raises(jax.errors.JaxRuntimeError, match="no_such_option"):
        strict(product(), compiler_options={"no_such_option": 1})(*operands())
    with pytest.raises(TypeError, match="memory_limt"):
        shardc.jit(abs, memory_limt=1)
    with pytest.raises(ValueError, match="memory_limit"):
        shardc.jit(abs, memory_limit=-1)


@pytest.mark.parametrize("options", [{"trip_counts": {0: 1e3}}, {"kernel_rules": {"flash": None}}])
def test_an_option_of_the_wrong_form_is_not_blamed_on_jax(options):
    with pytest.raises(TypeError, match="give"):
        shardc.jit(abs, **options)


def test_a_trip_count_changes_the_figures_and_not_the_result():
    def f(a, n):
        return jax.lax.fori_loop(0, n, lambda _, c: c - c.sum(), a)

    args = array("x"), 2
    for trips in (1, np.int64(5)):
        ours = strict(f, trip_counts={0: trips})
        assert_same(ours(*args), jax.jit(f)(*args))
        assert max(collective.count for collective in ours.plan(*args).schedule) == trips


def test_debug_nans_names_the_op():
    f = strict(jnp.log)
    with jax.debug_nans():
        for _ in range(2):
            with pytest.raises(FloatingPointError, match=r"\(nan\) encountered in log"):
                f(array("x"))


def test_disable_jit_runs_the_function():
    with jax.disable_jit():
        assert strict(lambda x: "no array" if x else "")(1) == "no array"


def test_the_manual():
    text = (programs.ROOT / "docs/jit.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, "jit.md", "docs/jit.md", 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


# Arguments and results


def test_pytrees_and_keywords():
    def f(params, x, *, z, a):
        return {"y": (x @ params["w"] + params["b"][0]) * z - a, "rest": (None, [x, z])}

    x, w = operands()
    ours = check(f, {"w": w, "b": [np.ones(8, np.float32)]}, x, z=2.0, a=np.float32(5))
    params = {"w": w, "b": [np.ones(8, np.float32)]}
    assert_same(
        ours(params, a=np.float32(1), z=3.0, x=x), jax.jit(f)(params, a=np.float32(1), z=3.0, x=x)
    )


@pytest.mark.parametrize(
    "options", [{"static_argnums": 1}, {"static_argnums": -2}, {"static_argnames": "axis"}], ids=str
)
def test_static_arguments(options):
    def f(a, axis, b):
        return (a @ b).sum(axis)

    a, b = operands()
    ours = check(f, a, 0, b, options=options)
    assert_same(ours(a, 1, b), jax.jit(f, **options)(a, 1, b))
    if options != {"static_argnums": -2}:
        assert_same(ours(a, b=b, axis=1), ours(a, 1, b))


@pytest.mark.parametrize("keep", [False, True])
def test_unused_arguments(keep):
    a, b = operands()
    check(lambda _, a, __, b: a @ b, array("y"), a, 1, b, options={"keep_unused": keep})


def test_constants():
    small, large = np.arange(8, dtype=np.float32), np.arange(8 << 12).reshape(8, -1) % 5
    sharded = array("y")
    check(lambda x: ((x + small) @ sharded) @ large, array("x"))


def test_no_arguments_and_no_results():
    check(lambda: jnp.arange(8.0), options={"out_shardings": on("x")})
    check(lambda x: None, array("x"))


def test_a_mesh_in_scope_with_nothing_sharded():
    with jax.set_mesh(mesh()):
        check(lambda x: x + jnp.arange(8.0), 1.0)


def test_keys():
    def f(key, keys, x):
        return key, keys, x + jax.vmap(lambda k: jax.random.bernoulli(k, shape=(8,)))(keys)

    keys = jax.device_put(jax.random.split(jax.random.key(1), 8), on("x"))
    check(f, jax.random.key(0), keys, array("x", "y"))


def test_in_and_out_shardings():
    options = {"in_shardings": (on(None, "x"), None), "out_shardings": (on("y"), None)}
    check(lambda a, b: (a @ b, b.T), np.ones((8, 8), np.float32), array("x"), options=options)


@pytest.mark.parametrize("pinned", [False, True])
def test_donation(pinned):
    options = {"donate_argnames": "a", "out_shardings": on("x") if pinned else None}
    f, b = strict(lambda a, b: a + a @ b, **options), array("y")
    wanted = jax.jit(lambda a, b: a + a @ b, **options)(array("x"), b)
    for _ in range(2):
        a = array("x")
        assert_same(f(a, b), wanted)
        assert (a.is_deleted(), b.is_deleted()) == (True, False)
    assert f.compile(array("x"), b).memory_analysis().alias_size_in_bytes > 0


def test_refs():
    def run(jit):
        given, captured = jax.new_ref(array("x")), jax.new_ref(array("y"))

        @jit
        def f(ref, x):
            ref[...] += ref[...] @ x
            captured[...] += ref[...]
            return captured[...].sum(0)

        return (
            [f(given, array("x", "y")) for _ in range(2)],
            jax.freeze(given),
            jax.freeze(captured),
        )

    assert_same(run(strict), run(jax.jit))


def test_layouts():
    columns = Format(Layout((1, 0)), on("x"))
    x = jax.device_put(array("x"), columns)
    ours = check(product(), x, array("y"), options={"out_shardings": columns})
    assert ours(x, array("y")).format.layout.major_to_minor == (1, 0)


def test_memory_kinds():
    def f(a, b):
        return jax.device_put(a, jax.memory.Space.Device) @ b

    a, b = array("x", memory="pinned_host"), array("y")
    ours = check(f, a, b, options={"out_shardings": on("x", memory="pinned_host")})
    assert ours.compile(a, b).output_shardings.memory_kind == "pinned_host"


def test_explicit_axes_and_pending_sums():
    explicit = mesh(AxisType.Explicit)
    with jax.set_mesh(explicit):
        a, b = array("x", "y", over=explicit), array("y", over=explicit)
        multiply = check(lambda a, b: jnp.dot(a, b, out_sharding=P("x", unreduced={"y"})), a, b)
        check(lambda pending: jax.sharding.reshard(pending, P("x", "y")), multiply(a, b))


@pytest.mark.parametrize("manual", [{"x", "y"}, {"x"}], ids=["whole", "partial"])
def test_shard_map(manual):
    specs = {"in_specs": (P(None, "x"), P("x")), "out_specs": P(), "axis_names": manual}
    inner = jax.shard_map(lambda a, b: jax.lax.psum(a @ b, "x"), mesh=mesh(), **specs)
    check(lambda a, b: inner(a, b) + b, *operands())


def test_a_function_on_one_mesh_after_another():
    f = product()
    ours = strict(f)
    for each in mesh(), mesh(order=(7, 5, 6, 4)), mesh(x=4, y=1), mesh():
        a, b = array(None, "x", over=each), array("x", "y", over=each)
        assert_same(ours(a, b), jax.jit(f)(a, b))


def test_two_meshes_in_one_call():
    line = mesh(z=4)

    def f(a, b):
        return a @ b, a + b, b + a, b * 2, jax.lax.with_sharding_constraint(a, on("z", over=line))

    check(f, array("x", "y"), array(None, "z", over=line))
    check(f, array("x"), array("z", over=line))


def test_one_device():
    x = np.arange(16, dtype=np.float32).reshape(4, 4)
    assert len(check(product(), x, x).plan(x, x).schedule) == 0
    check(product(), jax.device_put(x, jax.devices()[3]), x)
    check(product(), array("x", over=mesh(order=(2,), x=1)), array(over=mesh(order=(2,), x=1)))


def test_special_values_can_be_kept():
    def f(a, b, scale):
        return (a @ b) * scale + a @ (2 * b)

    a = jax.device_put(np.float32([[1, 0]] * 8), on(None, "x"))
    b, scale = jax.device_put(np.ones((2, 8), np.float32), on("x")), np.float32("inf")
    assert_same(strict(f, keep_special_values=True)(a, b, scale), jax.jit(f)(a, b, scale))


def test_ops_keep_their_scopes_and_lines():
    def f(a, b):
        with jax.named_scope("my_layer"):
            return a @ b

    text = strict(f).compile(*operands()).as_text()
    assert "my_layer/dot_general" in text
    assert "test_jit.py" in text


def test_the_packages_own_frames_are_in_no_place():
    f, (a, b) = strict(product()), operands()
    f(a, b)
    (collective,) = shardc.compile(f.lower(a, b), stacks=True).schedule
    assert collective.place.file == __file__
    assert not any("client/python" in frame.file for frame in collective.place.stack)
    assert "_jitted.py" not in f.compile(a, b).as_text()


# Effects


@pytest.mark.parametrize(
    "call",
    [
        lambda note, x: jax.debug.callback(note, x) or x,
        lambda note, x: jax.pure_callback(note, jax.ShapeDtypeStruct(x.shape, x.dtype), x),
        lambda note, x: io_callback(note, jax.ShapeDtypeStruct(x.shape, x.dtype), x),
        lambda note, x: io_callback(note, jax.ShapeDtypeStruct(x.shape, x.dtype), x, ordered=True),
    ],
    ids=["debug", "pure", "io", "ordered"],
)
def test_callbacks_run_as_under_jax_jit(call):
    def run(jit):
        seen = []

        def note(x):
            seen.append(np.asarray(x).tolist())
            return np.asarray(x) + 1

        f = jit(lambda a, b: call(note, jax.nn.relu(a @ b)) @ b)
        results = [jax.block_until_ready(f(*operands())) for _ in range(2)]
        jax.effects_barrier()
        return results, seen

    spy = Spy()
    (ours, seen), (theirs, wanted) = run(functools.partial(strict, server=spy)), run(jax.jit)
    assert_same(ours, theirs)
    assert (seen, len(seen), len(spy.requests)) == (wanted, 2, 1)


def test_custom_partitioning():
    @custom_partitioning
    def running_sum(x):
        return jnp.cumsum(x, 1)

    def partition(mesh, arguments, result):
        rows = NamedSharding(mesh, P(*arguments[0].sharding.spec[:1]))
        return mesh, lambda x: jnp.cumsum(x, 1), rows, (rows,)

    running_sum.def_partition(
        partition, sharding_rule="i j -> i j", need_replication_factors=("j",)
    )
    check(lambda a, b: running_sum(a @ b) @ b, array("x", "y"), array("y"))


# Without a plan


@pytest.mark.parametrize(
    "outer",
    [jax.jit, jax.vmap, lambda f: jax.grad(lambda x: f(x).sum())],
    ids=["jit", "vmap", "grad"],
)
def test_under_a_transformation_it_says_that_there_is_no_plan(outer):
    def f(x):
        return x * x

    ours, x = strict(f, server=marked()), array("x")
    for _ in range(2):
        ours(x)
    with pytest.warns(shardc.NoPlanWarning, match="has no plan of its own") as said:
        found = outer(ours)(x)
    assert said[0].filename == __file__
    assert_same(found, outer(jax.jit(f))(x))


def test_a_trace_does_not_run_the_plan_on_values_that_it_closes_over():
    ours, x = strict(lambda x: x * 3, server=marked()), array("x")
    for _ in range(2):
        ours(x)
    with pytest.warns(shardc.NoPlanWarning):
        np.testing.assert_array_equal(jax.jit(lambda: ours(x))(), np.asarray(x) * 3)


def assert_has_no_plan(code, says, **options):
    f, (a, b) = (lambda a, b: (a @ b) * 3), operands()
    with pytest.raises(shardc.Error, match=says) as raised:
        strict(f, **options)(a, b)
    assert raised.value.code == code
    lenient = shardc.jit(f, **options)
    with pytest.warns(shardc.NoPlanWarning, match=f"jax.jit runs it. {code}: .*{says}") as said:
        found = lenient(a, b)
    assert [warning.filename for warning in said] == [__file__]
    np.testing.assert_array_equal(found, np.asarray(a) @ np.asarray(b) * 3)
    return lenient


def test_without_a_plan_it_warns_once_or_raises():
    lenient = assert_has_no_plan("MEMORY_LIMIT", "limit", memory_limit=1)
    wanted = lenient(*operands())
    with pytest.warns(shardc.NoPlanWarning):
        compiled = lenient.compile(*operands())
    assert compiled.plan is None
    assert_same(compiled(*operands()), wanted)


def test_a_server_that_is_not_there():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server = shardc.Client(f"127.0.0.1:{deaf.getsockname()[1]}", retries=0)
        assert_has_no_plan("UNAVAILABLE", "no answer", server=server)


@pytest.mark.parametrize("version", ["", "0.2.0"])
def test_an_older_server_is_not_trusted(version):
    assert_has_no_plan("SERVER_TOO_OLD", "older than this package", server=Spy(version=version))


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        (("stablehlo.multiply", "stablehlo.nonsense"), "JAX cannot read it"),
        (("f32", "f16"), "its type is"),
        (("jax.result_info", "mhlo.memory_kind"), "adds `mhlo.memory_kind` on result 0"),
        (("num_partitions = 4", "num_partitions = 2"), "its mhlo.num_partitions is 2"),
        (
            ("%arg0: tensor<8x8xf32> {", "%arg0: tensor<8x8xf32> {jax.buffer_donor, "),
            "adds `donation`",
        ),
        (
            (
                "sdy.return",
                "stablehlo.custom_call @none() {has_side_effect = true} : () -> ()\nsdy.return",
            ),
            "compiling it failed",
        ),
    ],
)
def test_a_plan_that_cannot_stand_in_is_refused(edit, says):
    assert_has_no_plan("PLAN_REFUSED", says, server=Spy(edit))


@pytest.mark.parametrize(
    ("name", "value"), [("jax_use_shardy_partitioner", False), ("jax_debug_key_reuse", True)]
)
def test_settings_that_rule_out_a_plan(name, value):
    jax.config.update(name, value)
    try:
        assert_has_no_plan("UNSUPPORTED_JAX_CONFIG", name)
    finally:
        jax.config.update(name, not value)


def compiles_another_module(patch):
    """As if a lowering found its executable by its name."""
    compile_, first = pxla.MeshComputation.compile, {}
    init = pxla.MeshComputation.__init__

    def remember(self, *args, **kwargs):
        init(self, *args, **kwargs)
        first.setdefault(id(self.compile_args["all_args_info"]), self)

    patch.setattr(pxla.MeshComputation, "__init__", remember)
    patch.setattr(
        pxla.MeshComputation,
        "compile",
        lambda self, **options: compile_(first[id(self.compile_args["all_args_info"])], **options),
    )


def copies_its_module(patch):
    def copied(self):
        return type(self._hlo).parse(str(self._hlo), self._hlo.context)

    patch.setattr(pxla.MeshComputation, "stablehlo", copied)


def has_another_fast_path(patch):
    patch.setattr(pjit, "_get_fastpath_data", lambda *facts: None)


def has_another_dispatcher(patch):
    patch.delattr(type(jax.jit(abs)), "_cache_miss")


@pytest.mark.parametrize(
    "change",
    [compiles_another_module, copies_its_module, has_another_fast_path, has_another_dispatcher],
)
def test_a_jax_that_breaks_the_route_is_named(monkeypatch, change):
    change(monkeypatch)
    assert_has_no_plan("UNSUPPORTED_JAX", f"jax {jax.__version__} does not work", server=marked())


# The corpus, all of which `./dev bench jit` takes

# XLA takes seconds over each of the others.
SMALL = [program for program in programs.EXECUTABLE if program.reference["ops"] < 500]


@pytest.mark.parametrize("program", random.Random(0).sample(SMALL, 8))
def test_a_sample_of_the_corpus(program):
    assert corpus.differences(program) == []
