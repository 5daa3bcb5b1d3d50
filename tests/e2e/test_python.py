"""shardc.compile() of the Python package, on JAX functions and on text."""

import dataclasses
import doctest
import gzip
import html.parser
import inspect
import pickle

import numpy as np
import pytest

from tests.tools import programs, python_package
from tests.tools.programs import ROOT

shardc = python_package.load()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import P  # noqa: E402
from jax.sharding import AbstractMesh, AxisType, NamedSharding  # noqa: E402

MESH = AbstractMesh((2, 2), ("X", "Y"), axis_types=(AxisType.Auto,) * 2)
CONTRACTING = ROOT / "examples/seed_matmul_contracting.mlir"

pytestmark = pytest.mark.usefixtures("private_server")


def array(shape, spec=None, dtype=jnp.float32, mesh=MESH):
    sharding = None if spec is None else NamedSharding(mesh, spec)
    return jax.ShapeDtypeStruct(shape, dtype, sharding=sharding)


def lower(jitted, *args, **kwargs):
    return jitted.trace(*args, **kwargs).lower(lowering_platforms=("cpu",))


@jax.jit
def matmul(a, b):
    return a @ b


MATMUL_LINE = inspect.getsourcelines(matmul)[1] + 2


def contracting():
    return lower(matmul, array((8, 16), P(None, "X")), array((16, 32), P("X", None)))


@pytest.mark.parametrize(
    ("name", "a", "b", "result", "collectives"),
    [
        ("outer", P("X", None), P(None, "Y"), P("X", "Y"), []),
        ("contracting", P(None, "X"), P("X", None), P(None, None), [("all_reduce", ("X",), 1024)]),
    ],
)
def test_the_two_matmuls(name, a, b, result, collectives):
    lowered = lower(matmul, array((8, 16), a), array((16, 32), b))
    for program in (lowered, ROOT / f"examples/seed_matmul_{name}.mlir"):
        plan = shardc.compile(program)
        assert (plan.in_specs, plan.kwarg_specs, plan.out_specs) == ((a, b), {}, result)
        assert [(c.kind, c.axes, c.received_bytes) for c in plan.schedule] == collectives
        assert plan.mesh == {"X": 2, "Y": 2}


def test_every_form_of_a_program_has_one_plan():
    args = array((8, 16), P(None, "X")), array((16, 32), P("X"))
    text = CONTRACTING.read_text()
    convert = shardc.v1.service_pb2.ConvertRequest(program={"text": text})
    forms = [
        contracting(),
        matmul.trace(*args),
        text,
        gzip.compress(text.encode()),
        str(CONTRACTING),
        shardc.Client().convert(convert).program,
    ]
    assert len({shardc.compile(form).digest for form in forms}) == 1


def test_entry_is_chosen_by_name():
    text = CONTRACTING.read_text()
    two = text.replace("@main", "@main() { return }\nfunc.func @step")
    assert shardc.compile(two, entry="step").digest == shardc.compile(text).digest


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Layer:
    w: object
    unused: object


def step(first_unused, layers, repeats, key, *, x, scale, nothing):
    noise = jax.vmap(lambda k: jax.random.normal(k, (32,)))(key)
    y = x @ layers["one"].w * scale * repeats + noise
    return {"y": y, "more": (y.sum(), None, [jax.vmap(jax.random.split)(key)])}


@pytest.mark.parametrize("stage", ["lowered", "kept", "exported", "exported twice"])
def test_specs_have_the_shape_of_the_function(stage):
    jitted = jax.jit(step, static_argnums=2, keep_unused=stage == "kept")
    layers = {"one": Layer(w=array((16, 32), P(None, "Y")), unused=array((4, 4, 4)))}
    args = array((3,)), layers, 2, array((8,), P("X"), jax.random.key(0).dtype)
    kwargs = {"x": array((8, 16)), "scale": 2.0, "nothing": None}
    if stage.startswith("exported"):
        platforms = ["cpu", "tpu"] if stage == "exported twice" else ["cpu"]
        plan = shardc.compile(jax.export.export(jitted, platforms=platforms)(*args, **kwargs))
    else:
        plan = shardc.compile(lower(jitted, *args, **kwargs))
    assert plan.in_specs == (P(None), {"one": Layer(P(None, "Y"), P(None, None, None))}, P("X"))
    assert plan.kwarg_specs == {"x": P("X", None), "scale": P(), "nothing": None}
    assert plan.out_specs == {"y": P("X", "Y"), "more": (P(), None, [P("X", None)])}


def test_tokens_shift_no_spec():
    @jax.jit
    def chatty(token, x):
        jax.experimental.io_callback(print, None, x[0, 0], ordered=True)
        return x.T, jax.lax.after_all(token)

    lowered = chatty.lower(jax.lax.create_token(), array((4, 8)))
    plan = shardc.compile(lowered, mesh={"X": 2}, arguments={"x": P("X")})
    assert [a.type for a in plan.arguments].count("!stablehlo.token") == 2
    assert (plan.in_specs, plan.out_specs) == ((P(), P("X", None)), (P(None, "X"), P()))


def test_refs_shift_no_spec():
    total = jax.new_ref(jnp.zeros(()))

    @jax.jit
    def accumulate(unused, state, x):
        total[...] += x.sum()
        state[...] *= 2
        return x.T

    x = jnp.ones((4, 8))
    lowered = accumulate.lower(1, jax.new_ref(x), x)
    plan = shardc.compile(lowered, mesh="X=2", in_specs=(None, P(None, "X"), P("X")))
    assert len(plan.results) == 3
    assert (plan.in_specs, plan.out_specs) == ((P(), P(None, "X"), P("X", None)), P(None, "X"))


def test_explicit_axes_and_unreduced_results():
    mesh = AbstractMesh((2, 2), ("X", "Y"), axis_types=(AxisType.Explicit,) * 2)
    partial = P("Y", None, unreduced={"X"})
    specs = P("Y", "X"), P("X", None), P(("X", "Y"), None)
    with jax.sharding.use_abstract_mesh(mesh):
        jitted = jax.jit(lambda a, b, unused: jnp.dot(a, b, out_sharding=partial))
        plan = shardc.compile(jitted.trace(*(array((8, 8), s, mesh=mesh) for s in specs)))
    assert (plan.in_specs, plan.out_specs, plan.schedule) == (specs, partial, [])


@pytest.mark.parametrize("exported", [False, True])
def test_an_unreduced_argument(exported):
    mesh = AbstractMesh((2, 2), ("X", "Y"), axis_types=(AxisType.Explicit,) * 2)
    partial = P("Y", None, unreduced={"X"})
    arguments = {"parts": array((8, 8), partial, mesh=mesh)}, array((8,), P("X"), mesh=mesh)
    with jax.sharding.use_abstract_mesh(mesh):
        jitted = jax.jit(lambda a, b: (jax.reshard(a["parts"], P("Y")), a["parts"], b))
        export = jax.export.export(jitted, platforms=["cpu"])
        stage = export(*arguments) if exported else jitted.trace(*arguments)
        plan = shardc.compile(stage)
        fed_back = shardc.compile(stage, in_specs=plan.in_specs, out_specs=plan.out_specs)
    assert plan.in_specs == ({"parts": partial}, P("X"))
    assert plan.out_specs == (P("Y", None), partial, P("X"))
    assert [(c.kind, c.axes, c.received_bytes) for c in plan.schedule] == [
        ("all_reduce", ("X",), 128)
    ]
    assert fed_back.digest == plan.digest


def test_a_large_constant_shifts_no_spec():
    table = np.arange(4096, dtype=np.float32).reshape(64, 64)
    lowered = lower(jax.jit(lambda unused, x: x + table), array((3,)), array((64, 64), P("X")))
    plan = shardc.compile(lowered, in_specs=(None, P(None, "Y")))
    assert (plan.in_specs, plan.out_specs) == ((P(None), P(None, "Y")), P(None, "Y"))


def test_a_sub_axis_keeps_its_name():
    plan = shardc.compile(CONTRACTING, mesh="X=4,Y=1", results={0: P("X:(2)2", "X:(1)2")})
    assert plan.out_specs == P("X:(2)2", "X:(1)2")


def test_a_program_with_no_shardings_is_sharded_by_options():
    jitted = jax.jit(lambda unused, p, x: {"y": x @ p["w"] + p["b"], "z": x})
    lowered = jitted.lower(1, {"w": array((16, 32)), "b": array((32,))}, array((8, 16)))
    assert shardc.compile(lowered).out_specs == {"y": P(None, None), "z": P(None, None)}

    by_tree = shardc.compile(
        lowered,
        mesh=MESH,
        in_specs=[P(), {"w": NamedSharding(MESH, P(None, "Y")), "b": None}, P("X")],
        out_specs={"y": None, "z": P(("Y", "X"), P.UNCONSTRAINED)},
    )
    assert by_tree.in_specs == (P(), {"w": P(None, "Y"), "b": P("Y")}, P("X", None))
    assert by_tree.out_specs == {"y": P("X", "Y"), "z": P(("Y", "X"), None)}

    by_name = shardc.compile(
        lowered,
        mesh={"X": 2, "Y": 2},
        arguments={"*['w']": "None,Y", "x": P("X")},
        results={"result['z']": P(("Y", "X"))},
    )
    fed_back = shardc.compile(
        lowered, mesh=MESH, in_specs=by_tree.in_specs, out_specs=by_tree.out_specs
    )
    assert by_name.digest == fed_back.digest == by_tree.digest


def test_explanations_name_the_users_line():
    plan = shardc.compile(contracting())
    (cause,), (collective,) = plan.causes, plan.schedule
    assert (cause.kind, cause.collectives, cause.share) == ("split_contraction", (0,), 1)
    assert (cause.place.file, cause.place.line) == (__file__, MATMUL_LINE)
    assert (collective.place, collective.why) == (cause.place, cause.text)
    assert f"test_python.py:{MATMUL_LINE}" in str(plan)

    (value,) = plan.explain("a").values
    assert (value.name, value.spec) == ("a", "P(None, 'X')")
    assert "dimension 1: X" in str(value)
    assert plan.explain(suggest=False).causes == plan.causes


def test_a_suggestion_saves_what_it_says():
    lowered = lower(
        jax.jit(lambda a, b: a + b), array((64, 64), P("X", "Y")), array((64, 64), P("Y", "X"))
    )
    plan = shardc.compile(lowered)
    best = plan.suggestions()[0]
    assert {collective.place.file for collective in plan.schedule} == {__file__}
    changed = shardc.compile(lowered, overrides=best.overrides)
    assert changed.summary.bytes_per_device == best.summary.bytes_per_device == 0
    assert best.before.bytes_per_device == plan.summary.bytes_per_device > 0


def test_a_remedy_names_the_activations_to_give_up():
    def loss(weights, x):
        for up, down in weights:
            x = x + jnp.tanh(x @ up) @ down
        return jnp.square(x).sum()

    weights = [(array((8, 256), P()), array((256, 8), P()))] * 6
    lowered = lower(jax.jit(jax.grad(loss)), weights, array((4096, 8), P(("X", "Y"))))
    chip = shardc.v1.hardware_pb2.Hardware(name="h100", memory_bytes=4 << 20)
    shortfall = shardc.compile(lowered, hardware=chip, search=False).explain().shortfall
    best = shortfall.remedies[0]
    assert (best.kind, best.fits, best.compiled) == ("recompute", True, False)
    assert (best.activations[0].local_type, best.activations[0].place.file) == (
        "1024x256xf32",
        __file__,
    )
    assert "1024x256xf32" in str(shortfall)


def test_a_calibrated_profile_can_be_used_and_saved(tmp_path):
    table = "kind,devices,bytes,seconds\nall_reduce,2,1024,1e-3\n"
    fit = shardc.calibrate(table, hardware="h100")
    assert fit.median_error < 0.02 < fit.median_error_before
    assert all(after > before for before, after in fit.figures.values())
    fit.save(tmp_path / "slow.json")
    for profile in (fit.hardware, tmp_path / "slow.json"):
        summary = shardc.compile(CONTRACTING, hardware=profile, search=False).summary
        assert summary.step_seconds == pytest.approx(1e-3, rel=0.05)
        assert summary.step_interval[0] < summary.step_seconds < summary.step_interval[1]
    with pytest.raises(shardc.InvalidProgramError, match="which chip"):
        shardc.calibrate(table)


def test_hardware_gives_times(tmp_path):
    plain = shardc.compile(CONTRACTING)
    assert plain.summary.step_seconds is plain.schedule[0].duration_seconds is None
    assert plain.summary.bytes_by_axis["X"] == 1024

    timed = shardc.compile(CONTRACTING, hardware="h100")
    assert timed.summary.step_seconds >= timed.schedule[0].duration_seconds > 0
    assert timed.summary.fits
    assert "estimated step" in str(timed)

    (tmp_path / "small.json").write_text('{"name": "h100", "memory_bytes": 100}')
    for small in (tmp_path / "small.json", {"name": "h100", "memory_bytes": 100}):
        assert shardc.compile(CONTRACTING, hardware=small).summary.fits is False


def test_offload_is_reported_apart():
    def fetch(w):
        return jnp.tanh(jax.device_put(w, jax.memory.Space.Device))

    kept = array((64, 64), P("X", "Y"))
    hosted = kept.update(sharding=kept.sharding.with_memory_kind("pinned_host"))
    plan = shardc.compile(jax.jit(fetch).trace(hosted).lower(lowering_platforms=("tpu",)))
    host, tile = plan.summary.host, 64 * 64 * 4 // plan.summary.device_count
    assert (host.peak_bytes, host.to_host_bytes, host.from_host_bytes) == (tile, 0, tile)
    assert (plan.arguments[0].memory_kind, plan.results[0].memory_kind) == ("pinned_host", None)
    assert "host memory" in str(plan)
    assert shardc.compile(lower(jax.jit(fetch), kept)).summary.host is None


def test_a_dynamic_size_leaves_times_unknown():
    (rows,) = jax.export.symbolic_shape("rows")
    function = jax.jit(lambda a, b: a @ b)
    exported = jax.export.export(function, platforms=["tpu"])(
        array((rows, 64), P(None, "X")), array((64, 1), P("X"))
    )
    last = shardc.compile(exported, hardware="h100", search=False).schedule[-1]
    assert last.received_bytes is last.start_seconds is last.duration_seconds is None


def test_an_unknown_figure_is_none():
    def loop(x):
        return jax.lax.while_loop(lambda x: x.sum() < 9, lambda x: x + 1, x)

    plan = shardc.compile(lower(jax.jit(loop), array((8,), P("X"))), hardware="h100")
    assert plan.schedule[0].count is plan.causes[0].bytes is plan.summary.step_seconds is None
    assert "not exact" in str(plan.summary)


def test_warnings_are_diagnostics():
    call = jax.ffi.ffi_call("mystery", array((8, 8)))
    plan = shardc.compile(lower(jax.jit(lambda x: call(x)), array((8, 8), P("X", "Y"))))
    warning = next(w for w in plan.warnings if "mystery" in w.cause)
    assert (warning.code, warning.place.file) == ("OP_WITHOUT_RULE", __file__)
    assert warning.code in str(plan)


def test_errors_have_a_place_a_cause_and_a_fix():
    with pytest.raises(shardc.InvalidProgramError) as caught:
        shardc.compile(CONTRACTING.read_text().replace('[{"X"}, {}]', '[{"Z"}, {}]'))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.place.text_line) == ("UNKNOWN_AXIS", 3)
    assert str(error) == f"line 3: {error.cause}; {error.fix}"
    assert "Z" in error.cause

    with pytest.raises(shardc.LimitError, match="memory"):
        shardc.compile(CONTRACTING, memory_limit=np.int64(100))


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"program": matmul}, TypeError, r"lower\(\*args\)"),
        ({"program": "missing.mlir"}, FileNotFoundError, "missing.mlir"),
        ({"program": ""}, shardc.InvalidProgramError, "empty"),
        ({"program": CONTRACTING, "in_specs": P()}, TypeError, "use `arguments`"),
        ({"in_specs": (P(),)}, ValueError, "in_specs is not a prefix"),
        ({"arguments": {"a": 3}}, TypeError, "not a spec"),
        ({"arguments": {"c": P()}}, shardc.InvalidProgramError, "`a`"),
        ({"mesh": 4}, TypeError, "not a mesh"),
        ({"hardware": {"speed": 1}}, ValueError, "not a profile"),
        ({"hardware": "abacus"}, shardc.InvalidProgramError, "abacus"),
        ({"memory_limit": "80GiB"}, ValueError, "number of bytes"),
        ({"server": "nowhere"}, ValueError, "HOST:PORT"),
    ],
)
def test_a_wrong_option_is_named(options, error, words):
    with pytest.raises(error, match=words):
        shardc.compile(**{"program": contracting(), **options})


def test_a_plan_can_be_sent_to_another_process():
    plan = pickle.loads(pickle.dumps(shardc.compile(contracting())))
    assert plan.out_specs == P(None, None)
    assert plan.explain("b").values[0].spec == "P('X', None)"


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_a_name_stays_text():
    name = '<script>"\\1B[2J\\E2\\80\\AE\\0A</td>'
    text = contracting().as_text(debug_info=True)
    plan = shardc.compile(text.replace('"a"', '"' + name.replace('"', "\\22") + '"'))
    for shown in (plan, plan.arguments, plan.explain(0)):
        page = Page(shown._repr_html_())
        assert page.tags <= {"div", "b", "table", "thead", "tbody", "tr", "th", "td"}
        for output in (page.text, str(shown)):
            assert '<script>"\\x1b[2J\\u202e\\n</td>' in output
            assert output.replace("\n", "").isprintable()


def test_a_large_plan_shows_in_bounded_space():
    plan = shardc.compile(programs.named("llm_train_unconstrained").path)
    assert len(plan.schedule) > 20
    assert f"and {len(plan.schedule) - 20} more" in str(plan.schedule)
    assert plan.schedule[20:][0].position == 20
    assert plan.schedule._repr_html_().count("<tr>") == 21
    assert all(collective.why for collective in plan.schedule)


def test_the_manual(monkeypatch):
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs/python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", "docs/python.md", 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    outcome = doctest.DocTestRunner(optionflags=flags).run(examples)
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_loop_has_a_bound_until_its_count_is_stated():
    def f(a, b):
        return jax.lax.while_loop(
            lambda c: (c[0] < 9) & (c[1][0, 0] > 0), lambda c: (c[0] + 1, c[1] @ b), (0, a)
        )

    program = lower(jax.jit(f), array((8, 8), P()), array((8, 8), P("X")))
    bounded = shardc.compile(program).summary
    assert not bounded.exact
    assert bounded.max_flops_per_device == 9 * bounded.flops_per_device > 0
    assert "at most" in str(bounded)
    stated = shardc.compile(program, trip_counts={0: 4}).summary
    assert stated.exact
    assert stated.max_flops_per_device == stated.flops_per_device == 4 * bounded.flops_per_device


def test_a_ragged_exchange_has_an_estimate_and_a_bound():
    plan = shardc.compile((programs.TESTS / "production" / "ragged_all_to_all.mlir").read_text())
    [exchange] = plan.schedule
    assert (exchange.kind, exchange.received_bytes) == ("ragged_all_to_all", None)
    assert (exchange.estimated_bytes, exchange.max_received_bytes) == (56 * 2**20, 64 * 2**20)
    assert "~56.00 MiB" in str(plan.schedule)
