"""shardc.search and shardc.jit(auto=...) find shardings that train as one device does."""

import collections
import dataclasses
import functools
import pickle
import socket
import subprocess
import sys

import numpy as np
import pytest

from tests.tools import python_package

shardc = python_package.load()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import P  # noqa: E402
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding  # noqa: E402

from shardc._jitted import Jitted  # noqa: E402
from shardc._search_ties import ties_by_structure  # noqa: E402
from shardc._signature import read_stage  # noqa: E402
from shardc.v1 import service_pb2  # noqa: E402
from tests.jit import corpus  # noqa: E402

jax.config.update("jax_num_cpu_devices", corpus.DEVICES)

pytestmark = [
    pytest.mark.usefixtures("private_server"),
    pytest.mark.filterwarnings("error::shardc.NoPlanWarning"),
]

MESH = {"data": 4, "model": 2}
# Less than the weights and their momentum take on one device.
LIMIT = 100_000


@pytest.fixture
def counts(monkeypatch):
    """Of requests by method, of XLA's compilations, and of calls that JAX's C++ does not run."""
    seen = collections.Counter()

    def count(owner, name, key):
        function = getattr(owner, name)

        def counting(*args, **kwargs):
            seen[key(*args)] += 1
            return function(*args, **kwargs)

        monkeypatch.setattr(owner, name, counting)

    def on_event(event, seconds, **details):
        if event.endswith("backend_compile_duration") and "step" in details["fun_name"]:
            seen["compilations"] += 1

    count(shardc.Client, "_call", lambda client, method, *rest: method)
    count(Jitted, "_on_miss", lambda *args: "misses")
    jax.monitoring.register_event_duration_secs_listener(on_event)
    yield seen
    jax.monitoring.unregister_event_duration_listener(on_event)


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class State:
    params: list
    momentum: list
    count: int
    nothing: None = None


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(0, 0.1, shape).astype(np.float32)


def start(width=32):
    layers = [
        {"up": normal(i, width, 4 * width), "down": normal(9 + i, 4 * width, width)}
        for i in range(2)
    ]
    return State(layers, jax.tree.map(np.zeros_like, layers), 0)


def batch(seed=0, size=64):
    return 10 * normal(seed, size, 32)


def step(state, x):
    def loss(params):
        y = x
        for layer in params:
            y = y + jnp.tanh(y @ layer["up"]) @ layer["down"]
        return jnp.mean(y**2)

    value, grads = jax.value_and_grad(loss)(state.params)
    momentum = jax.tree.map(lambda m, g: 0.9 * m + g, state.momentum, grads)
    params = jax.tree.map(lambda p, m: p - 0.1 * m, state.params, momentum)
    return State(params, momentum, state.count + 1), value


def train(jitted, steps=5):
    state, losses = start(), []
    for seed in range(steps):
        state, loss = jitted(state, batch(seed))
        losses.append(float(loss))
    return state, losses


def assert_trains(jitted):
    state, losses = train(jitted)
    alone = train(jax.jit(step))[1]
    assert alone[-1] < 0.9 * alone[0]
    assert losses == pytest.approx(alone, rel=1e-5)
    return state


def specs_of(arrays):
    return jax.tree.map(lambda x: x.sharding.spec, arrays)


def is_split(specs):
    return all(any(spec) for spec in jax.tree.leaves(specs))


def small_search(**options):
    return shardc.search(step, start(), batch(), **{"mesh": MESH, "memory_limit": LIMIT, **options})


def auto_mesh(order=range(8), **sizes):
    devices = np.array(jax.devices())[list(order)].reshape(*(sizes or MESH).values())
    return Mesh(devices, tuple(sizes or MESH), axis_types=(AxisType.Auto,) * devices.ndim)


# shardc.search


def test_specs_have_the_shape_of_the_arguments_and_state_keeps_its_own():
    found = small_search()
    state, x = found.in_specs
    assert jax.tree.structure(state) == jax.tree.structure(start())
    assert (state.count, state.nothing, len(x)) == (P(), None, 2)
    assert is_split((state.params, state.momentum))
    assert found.out_specs == (state, P())
    assert found.mesh == MESH
    assert found.plan.summary.peak_memory_bytes <= found.memory_limit == LIMIT
    assert found.ties == {i: i for i in range(9)}
    assert sorted(i for rule in found.rules for i in rule.arguments) == [*range(10)]
    assert 0 < found.bound.lower_bound <= found.bound.cost
    assert set(found.strategy.axes) == set(MESH)


@pytest.mark.parametrize("jit", [jax.jit, functools.partial(shardc.jit, solve=True, strict=True)])
def test_it_trains_under_the_found_shardings(jit):
    found = small_search(mesh=None, devices=8, donate_argnums=0)
    shardings = {"in_shardings": found.in_shardings(), "out_shardings": found.out_shardings()}
    state = assert_trains(jit(step, donate_argnums=0, **shardings))
    assert specs_of(state) == found.in_specs[0]


@pytest.mark.parametrize("named", [True, False])
def test_it_trains_under_the_pasted_code(named):
    text = jax.jit(step, donate_argnums=0).lower(start(), batch()).as_text(debug_info=named)
    found, pasted = shardc.search(text, devices=8, memory_limit=LIMIT), {}
    exec(found.code, pasted)
    shardings = pasted["shardings"]
    if named:
        state, x = shardings("state", start()), shardings("x", batch())
    else:
        state, x = shardings(start(), batch())
    for ours, wanted in zip(jax.tree.leaves((state, x)), found.in_shardings(), strict=True):
        assert ours.is_equivalent_to(wanted, len(wanted.spec))
    assert_trains(jax.jit(step, in_shardings=(state, x), out_shardings=(state, None)))


def test_a_large_machine_needs_no_devices():
    state, x = jax.eval_shape(lambda: (start(256), jnp.zeros((2**16, 256))))
    found = shardc.search(step, state, x, devices=64, hardware="tpu-v5e")
    assert np.prod(list(found.mesh.values())) == found.plan.summary.device_count == 64
    assert found.meshes[0].sizes == tuple(found.mesh.values())
    assert (found.memory_limit, found.bound.unit) == (16 * 2**30, "seconds")
    mesh = AbstractMesh(tuple(found.mesh.values()), tuple(found.mesh))
    assert np.prod(found.in_shardings(mesh)[1].shard_shape(x.shape)) == x.size // 64
    with pytest.raises(ValueError, match="the mesh is of 64 devices, but there are 8"):
        found.make_mesh()
    with pytest.raises(ValueError, match="the shardings are for the mesh"):
        found.in_shardings(auto_mesh())


@pytest.mark.parametrize(
    ("options", "platform"),
    [({}, "cpu"), ({"hardware": "tpu-v5e"}, "tpu"), ({"platform": "cuda"}, "cuda")],
)
def test_a_function_is_lowered_for_its_platform(options, platform):
    sizes = {"cpu": 8, "tpu": 16, "cuda": 32}

    def f(x):
        ways = {name: lambda x, n=n: x[:n] @ x.T for name, n in sizes.items()}
        return jax.lax.platform_dependent(
            x, **{name: lambda x, way=way: way(x).sum() for name, way in ways.items()}
        )

    flops = shardc.search(f, batch(), devices=1, **options).plan.summary.flops_per_device
    assert flops // (2 * 64 * 32) == sizes[platform]


def test_every_form_of_a_program_gets_the_same_plan(tmp_path):
    jitted = jax.jit(step, donate_argnums=0)
    lowered = jitted.lower(start(), batch())
    (tmp_path / "step.mlir").write_text(lowered.as_text(debug_info=True))
    on_one_device = jax.device_put((start(), batch()), jax.devices()[1])
    forms = [
        (jitted, start(), batch()),
        (jitted, *on_one_device),
        (shardc.jit(step, donate_argnums=0), *jax.eval_shape(lambda: (start(), batch()))),
        (jitted.trace(start(), batch()),),
        (lowered,),
        (tmp_path / "step.mlir",),
    ]
    meshes = [MESH, "data=4, model=2", auto_mesh(), auto_mesh().abstract_mesh, MESH, MESH]
    wanted = small_search(donate_argnums=0)
    for form, mesh in zip(forms, meshes, strict=True):
        found = shardc.search(*form, mesh=mesh, memory_limit=LIMIT, alternatives=False)
        assert found.plan.summary.bytes_by_axis == wanted.plan.summary.bytes_by_axis
        assert jax.tree.leaves(found.in_shardings()) == jax.tree.leaves(wanted.in_shardings())


def test_static_keyword_and_unused_arguments():
    def f(x, power, unused, *, w, scale):
        return {"y": (x @ w) ** power * scale, "none": None}

    found = shardc.search(
        f,
        *(batch(), 2, [batch()]),
        kwargs={"w": normal(0, 32, 8), "scale": 3},
        static_argnums=1,
        static_argnames="scale",
        mesh={"data": 8},
    )
    assert found.in_specs[0] == P("data", None)
    assert [len(spec) for spec in found.in_specs[1]] == [2]
    assert found.kwarg_specs == {"w": P(None, None)}
    assert found.kwarg_shardings()["w"] == NamedSharding(found.make_mesh(), P(None, None))
    assert found.out_specs == {"y": P("data", None), "none": None}


def test_state_that_jit_drops_lies_as_it_comes_back():
    def f(state, x):
        return {"w": state["w"] * 2, "last": x @ state["w"]}

    lowered = jax.jit(f).lower({"w": normal(0, 32, 32), "last": batch()}, batch())
    found = shardc.search(lowered, mesh={"data": 8})
    assert len(found.plan.arguments) == 2
    assert found.in_specs[0] == found.out_specs
    assert is_split(found.in_specs[0]["last"])


@pytest.mark.parametrize(
    ("f", "ties"),
    [
        (lambda a, b, x: (a, b), [("0:2", "0:2"), ("2:4", "2:4")]),
        (lambda a, b, x: (x, [b[0], a[1] + a[0] + b[1]]), [("0:2", "1:3")]),
        (lambda a, b, x: (x + a[0] + b[0], [a[1], b[1].sum()]), []),
        (lambda a, b, x: {"b": b, "a": a}, []),
    ],
)
def test_pytrees_that_come_back_are_tied(f, ties):
    pair = [batch(), batch()]
    _, signature = read_stage(jax.jit(f).lower(pair, pair, batch()))
    assert [(tie.arguments, tie.results) for tie in ties_by_structure(signature)] == ties


def test_ties_that_names_cannot_tell():
    def apart(state, x):
        state, loss = step(State(*state["both"], 0), x)
        return loss, state.params, state.momentum

    arguments = {"both": (start().params, start().momentum)}, batch()
    found = shardc.search(apart, *arguments, mesh=MESH, memory_limit=LIMIT)
    assert found.ties == {i + 1: i for i in range(8)}
    assert found.out_specs[1:] == found.in_specs[0]["both"]
    pins = {"in_specs": (P(), None), "out_specs": (None, P("data"), P("data"))}
    assert shardc.search(apart, *arguments, mesh=MESH, **pins).ties == {}
    w = normal(0, 32, 32)
    assert shardc.search(lambda x, w: x @ w, batch(), w, mesh=MESH, tie={"x": 0}).ties == {0: 0}


def test_annotations_stay_unless_they_are_freed():
    mesh = auto_mesh(reversed(range(8)))
    x = jax.device_put(batch(), NamedSharding(mesh, P(None, "model")))
    pinned = shardc.search(step, start(), x)
    assert (pinned.in_specs[1], pinned.make_mesh()) == (P(None, "model"), mesh)
    freed = shardc.search(step, start(), x, free="x")
    assert freed.in_specs[1] != P(None, "model")
    assert freed.plan.summary.bytes_per_device <= pinned.plan.summary.bytes_per_device
    assert small_search(in_specs=(None, P("model"))).in_specs[1] == P("model", None)


def constrained(x, w):
    return jax.lax.with_sharding_constraint(x @ w, P(None, "model"))


@pytest.mark.parametrize("mesh", [MESH, "data=4,model=2"])
def test_a_function_may_name_the_axes(mesh):
    found = shardc.search(constrained, batch(), normal(0, 32, 32), mesh=mesh)
    assert found.out_specs[1] == "model"


def test_a_function_may_name_a_mesh_of_its_own():
    pin = NamedSharding(auto_mesh(), P(None, "model"))
    for mesh in (None, MESH, pin.mesh):
        found = shardc.search(
            lambda x: jax.lax.with_sharding_constraint(x.T @ x, pin), batch(), mesh=mesh
        )
        assert (found.mesh, found.out_specs[1]) == (MESH, "model")


def test_alternatives_have_specs_and_plans():
    found = small_search(memory_limit=None)
    assert found.alternatives
    least = found.alternatives[-1]
    assert least.summary.peak_memory_bytes < found.plan.summary.peak_memory_bytes
    assert least.in_specs != found.in_specs
    assert least.out_specs[0] == least.in_specs[0]
    assert least.plan.summary.peak_memory_bytes <= least.summary.peak_memory_bytes
    assert_trains(
        jax.jit(step, in_shardings=least.in_shardings(), out_shardings=least.out_shardings())
    )
    assert not small_search(alternatives=False).alternatives


def test_the_plan_can_be_asked_about_and_made_again():
    found = small_search(checks={"max_bytes": 1})
    assert [violation.check for violation in found.plan.violations] == ["max_bytes"]
    assert found.plan.explain(suggest=False).causes
    lowered = jax.jit(step).lower(start(), batch())
    again = shardc.compile(lowered, overrides=found.overrides, memory_limit=LIMIT, solve=True)
    assert again.in_specs == found.in_specs
    assert again.digest == found.plan.digest


def test_no_fit_is_an_error_with_the_closest_plan():
    with pytest.raises(shardc.NoFitError) as caught:
        small_search(mesh=None, devices=2, memory_limit=50_000)
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, shardc.LimitError)
    assert (error.code, error.closest.fits, error.closest.bound) == ("MEMORY_LIMIT", False, None)
    assert error.excess_bytes == error.closest.plan.summary.peak_memory_bytes - 50_000 > 0
    assert repr(error.closest).startswith("nothing fits\n")
    assert is_split(error.closest.in_specs[0].params)
    assert small_search(mesh=None, devices=error.fewest_devices, memory_limit=50_000).fits


def test_it_shows_as_tables_in_which_names_stay_text():
    found = shardc.search(
        lambda w, x: x @ w["<b>\x1b"], {"<b>\x1b": normal(0, 32, 8)}, batch(), devices=8
    )
    text, page = repr(found), found._repr_html_()
    assert [part.splitlines()[0] for part in text.split("\n\n")][:3] == [
        "found",
        "rules",
        "per device",
    ]
    assert "w['<b>" in text
    assert "w[&#x27;&lt;b&gt;" in page
    assert "\x1b" not in text + page


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"devices": 8}, TypeError, "not both"),
        ({"mesh": None, "devices": 0}, ValueError, "give 1 or more"),
        ({"mesh": None, "devices": "8"}, TypeError, "give a number"),
        ({"mesh": None}, shardc.InvalidProgramError, "mesh"),
        ({"mesh": "data"}, shardc.InvalidProgramError, "data"),
        ({"tie": ["state"]}, TypeError, "give results by arguments"),
        ({"free": "nothing"}, shardc.InvalidProgramError, "nothing"),
        ({"memory_limt": 1}, TypeError, "memory_limt"),
    ],
)
def test_wrong_options(options, kind, words):
    with pytest.raises(kind, match=words):
        small_search(**options)


def test_options_of_jit_need_a_plain_function():
    with pytest.raises(TypeError, match="jitted already; give donate_argnums to jit"):
        shardc.search(jax.jit(step), start(), batch(), devices=8, donate_argnums=0)
    with pytest.raises(TypeError, match="got arguments, but no function"):
        shardc.search(jax.jit(step).lower(start(), batch()), start(), devices=8)


def test_text_needs_no_jax():
    script = """
import sys, shardc
found = shardc.search(sys.stdin.read(), devices=8)
print(bool(repr(found) and found.code), found.plan.summary.device_count, "jax" in sys.modules)
"""
    text = jax.jit(step).lower(start(), batch()).as_text()
    command = [sys.executable, "-c", script]
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, cwd=python_package.SOURCE
    )
    assert (done.stdout, done.stderr) == ("True 8 False\n", "")


# shardc.jit(auto=...)


def fresh(f):
    """So that no test finds what JAX compiled for another."""
    return functools.wraps(f)(lambda *args: f(*args))


@pytest.mark.parametrize("donate", [0, None])
@pytest.mark.parametrize("auto", [True, {"mesh": MESH}, {"devices": 8}], ids=str)
def test_one_search_and_one_compilation_serve_all_steps(auto, donate, counts):
    jitted = shardc.jit(fresh(step), auto=auto, memory_limit=LIMIT, donate_argnums=donate)
    state, _ = train(jitted)
    # The first call has arrays of the host, and the second those that came back.
    assert counts == {"Search": 1, "compilations": 1, "misses": 2}
    found = jitted.search(state, batch())
    assert jax.tree.map(lambda x: x.sharding, state) == found.in_shardings()[0]
    assert is_split(found.in_specs[0].params)
    assert jitted.plan(state, batch()) is found.plan
    assert "jit_step_shardc" in jitted.compile(state, batch()).as_text()
    assert counts == {"Search": 1, "compilations": 1, "misses": 2}
    assert_trains(jitted)
    jitted(state, batch())
    assert state.params[0]["up"].is_deleted() == (donate == 0)


def test_arguments_are_moved_from_wherever_they_lie(counts):
    jitted = shardc.jit(fresh(step), auto=True, memory_limit=LIMIT)
    wanted = float(jax.jit(step)(start(), batch())[1])
    found = jitted.search(start(), batch())
    mesh = found.make_mesh()
    places = [
        jax.devices()[3],
        NamedSharding(mesh, P()),
        NamedSharding(auto_mesh(reversed(range(8)), **found.mesh), found.in_specs[1]),
        NamedSharding(jax.make_mesh((8,), ("all",), (AxisType.Explicit,)), P(None, "all")),
    ]
    for x in [jnp.asarray(batch()), *(jax.device_put(batch(), place) for place in places)]:
        # A second call would take the way of C++, if that were open to it.
        assert [float(jitted(start(), x)[1]) for _ in range(2)] == pytest.approx([wanted] * 2)
    assert counts["Search"] == 1


def test_state_stays_where_it_is_for_a_batch_of_another_size():
    jitted = shardc.jit(step, auto=True)
    state, _ = jitted(start(), batch(size=8))
    large = batch(size=4096)
    assert shardc.jit(step, auto=True).search(start(), large).in_specs[0] != specs_of(state)
    after, _ = jitted(state, large)
    assert [x.sharding for x in jax.tree.leaves(after)] == [
        x.sharding for x in jax.tree.leaves(state)
    ]


def test_state_can_be_made_where_it_will_lie(counts):
    jitted = shardc.jit(fresh(step), auto=True, memory_limit=LIMIT)
    found = jitted.search(*jax.eval_shape(lambda: (start(), batch())))
    state = jax.jit(start, out_shardings=found.in_shardings()[0])()
    for _ in range(3):
        state, _ = jitted(state, batch())
    assert counts == {"Search": 1, "compilations": 1, "misses": 1}


def test_static_and_keyword_arguments_and_keys():
    def f(power, x, key, *, w, scale, unused):
        key, noise = jax.random.split(key)
        return (x @ w + jax.random.normal(noise, (64, 8))) ** power * scale, key

    options = {"static_argnums": 0, "static_argnames": "scale"}
    ours, theirs = shardc.jit(f, auto=True, **options), jax.jit(f, **options)
    keywords = {"w": normal(0, 32, 8), "scale": 3, "unused": batch()}
    keys = [jax.random.key(0)] * 2
    for power in (1, 1, 1, 2):
        y, keys[0] = ours(power, batch(), keys[0], **keywords)
        wanted, keys[1] = theirs(power, batch(), keys[1], **keywords)
        np.testing.assert_allclose(y, wanted, rtol=1e-4, atol=1e-4)
        assert not y.sharding.is_fully_replicated


@pytest.mark.parametrize("way", ["auto", "scope", "in_shardings", "constraint"])
def test_the_users_mesh_and_annotations_are_kept(way):
    mesh = auto_mesh(reversed(range(8)))
    pin = NamedSharding(mesh, P(None, "model"))
    f, options = {
        "auto": (constrained, {"auto": {"mesh": mesh}}),
        "scope": (constrained, {"auto": True}),
        "in_shardings": (
            jnp.dot,
            {"auto": True, "in_shardings": (None, pin), "out_shardings": pin},
        ),
        "constraint": (lambda x, w: jax.lax.with_sharding_constraint(x @ w, pin), {"auto": True}),
    }[way]
    x, w = batch(), normal(0, 32, 32)
    with jax.set_mesh(mesh if way == "scope" else None):
        y = shardc.jit(f, **options)(x, w)
    assert (y.sharding.mesh, y.sharding.spec[1]) == (mesh, "model")
    np.testing.assert_allclose(y, x @ w, atol=1e-5)


def test_results_lie_on_a_mesh_in_scope_that_has_explicit_axes(counts):
    mesh = jax.make_mesh((4, 2), tuple(MESH), (AxisType.Explicit,) * 2)
    wanted = train(jax.jit(step))[0].params[0]["up"].sum().item()
    counts.clear()
    with jax.set_mesh(mesh):
        state, _ = train(shardc.jit(fresh(step), auto=True, memory_limit=LIMIT))
        assert counts == {"Search": 1, "compilations": 1, "misses": 2}
        assert state.params[0]["up"].sum().item() == pytest.approx(wanted, rel=1e-4)
        assert small_search(mesh=None).mesh == MESH


@pytest.mark.filterwarnings("ignore:Some donated buffers were not usable")
def test_what_jax_decides_once_it_knows_the_shardings():
    x, w, mesh = batch(), normal(0, 32, 32), auto_mesh()
    apart = {"mesh": mesh, "in_specs": (P("data"), None), "out_specs": P()}
    np.testing.assert_allclose(
        shardc.jit(jnp.dot, auto=apart, donate_argnums=0)(x, w), x @ w, atol=1e-5
    )
    on_host = jax.device_put(w, NamedSharding(mesh, P(), memory_kind="pinned_host"))
    fetching = shardc.jit(lambda x, w: x @ jax.device_put(w, jax.memory.Space.Device), auto=True)
    np.testing.assert_allclose(fetching(x, on_host), x @ w, atol=1e-5)
    assert fetching.search(x, on_host).in_shardings()[1].memory_kind == "pinned_host"


@pytest.mark.parametrize("devices", [1, 2])
def test_some_of_the_devices(devices):
    chosen = jax.devices()[-devices:]
    state = assert_trains(shardc.jit(step, auto={"devices": chosen}))
    assert state.count.sharding.device_set == set(chosen)


def test_a_callback_runs_once_in_each_call():
    said = []

    def f(x, w):
        jax.debug.callback(said.append, (x @ w).sum())
        return x @ w

    jitted, x, w = shardc.jit(f, auto=True), batch(), normal(0, 32, 8)
    for _ in range(2):
        jitted(x, w)
    jax.effects_barrier()
    assert said == pytest.approx([(x @ w).sum()] * 2, rel=1e-4)


def test_a_failed_search_is_raised_though_not_strict():
    with pytest.raises(shardc.NoFitError):
        shardc.jit(step, auto=True, memory_limit=1000)(start(), batch())
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        absent = shardc.Client(f"127.0.0.1:{unused.getsockname()[1]}", retries=0)
        with pytest.raises(shardc.UnavailableError):
            shardc.jit(step, auto=True, server=absent)(start(), batch())


def test_jax_runs_the_found_shardings_of_a_plan_with_no_export(monkeypatch):
    search = shardc.Client.search

    def refusing(client, request):
        if service_pb2.PART_STABLEHLO in request.parts:
            raise shardc.UnsupportedError(shardc.Diagnostic("NOT_EXPORTABLE", "it cannot be", ""))
        return search(client, request)

    monkeypatch.setattr(shardc.Client, "search", refusing)
    with pytest.warns(shardc.NoPlanWarning, match="NOT_EXPORTABLE") as said:
        state = assert_trains(shardc.jit(step, auto=True, memory_limit=LIMIT))
    assert is_split(specs_of(state.params))
    assert {warning.filename for warning in said} == {__file__}


def test_it_can_be_pickled():
    assert_trains(pickle.loads(pickle.dumps(shardc.jit(step, auto={"mesh": MESH}))))


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"auto": 8}, TypeError),
        ({"auto": {"hardware": "h100"}}, TypeError),
        ({"auto": {"mesh": MESH, "devices": 8}}, TypeError),
        ({"auto": {"mesh": "data"}}, ValueError),
        ({"auto": True, "search": False}, ValueError),
    ],
)
def test_a_wrong_auto_shows_at_once(options, kind):
    with pytest.raises(kind):
        shardc.jit(**options)
