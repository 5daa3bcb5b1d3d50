"""`shardc explain`, and the causes that Compile can add to a plan."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from tests.tools.programs import EXECUTABLE, named

T = "tensor<8x8xf32>"
DOT = f"stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : ({T}, {T}) -> {T}"
ADD = f"stablehlo.add %a, %b : {T}"


def module(a, b, *ops, result=None):
    """A function of `%a` and `%b`, whose ops stand on lines 3 and up and give %0, %1, ..."""

    def typed(dims):
        return T if dims is None else f"{T} {{sdy.sharding = #sdy.sharding<@m, {dims}>}}"

    return "\n".join(
        [
            'sdy.mesh @m = <["x"=2, "y"=2]>',
            f"func.func @main(%a: {typed(a)}, %b: {typed(b)}) -> ({typed(result)}) {{",
            *(f"%{i} = {op}" for i, op in enumerate(ops)),
            f"return %{len(ops) - 1} : {T} }}",
        ]
    )


def explain(shardc, file, *words, stdin=""):
    return json.loads(shardc.output("explain", file, "--format", "json", *words, stdin=stdin))


def explained(shardc, text, *words):
    return explain(shardc, "-", *words, stdin=text)["explanation"]


def with_causes(shardc, text):
    parts = ["PART_SCHEDULE", "PART_CAUSES"]
    return shardc.compile("-", stdin=json.dumps({"program": {"text": text}, "parts": parts}))


ROWS, COLUMNS, WHOLE = '[{"x"}, {}]', '[{}, {"x"}]', "[{}, {}]"

# What the text of each kind of cause must say.
SPECIFIC = {
    "SPLIT_CONTRACTION": r"contracts a dimension that is split over .* The split over",
    "SPLIT_REDUCTION": r"a dimension that is split over .* The split over",
    "UNREDUCED_ANNOTATION": r"unreduced=",
    "STORED_SPLIT": r"stored as P\(.* gathered over",
    "ANNOTATIONS_DISAGREE": r"comes from .*(to suit|leads to) ",
    "RESULT": r"(pinned to|which gives) P\(.* computed as P\(",
    "CONSTRAINT": r"arrives as P\(.* must meet",
    "LOOP_CARRY": r"carries the value as P\(",
    "BRANCH": r"All branches",
    "MANUAL_BOUNDARY": r"must meet the (in|out)_spec",
    "HALO": r"windows of the (convolution|reduce_window|select_and_scatter) .* The split over",
    "SHIFT": r"The (slice|pad|concatenate|reverse|shift) .* The split over",
    "CANDIDATES": r"The (reduce|top_k) .* The split over",
    "RANDOM_NUMBERS": r"The rng ",
    "NEEDS_WHOLE": r"cannot run with dimension \d",
    "NO_RULE": r"has no sharding rule",
    "WRITTEN": r"with the (all_|reduce_scatter|collective_)",
    "PLANNER_CHOICE": r"arrives as P\(.*(to suit|planner's choice|times as much|leads to|after it)",
}


@pytest.mark.parametrize("program", EXECUTABLE)
def test_every_collective_has_a_specific_cause(shardc, program):
    plan = with_causes(shardc, program.text)
    collectives, causes = plan["schedule"]["collectives"], plan["causes"]
    assert sorted((i, n) for n, cause in enumerate(causes) for i in cause["collectives"]) == [
        (i, collective["cause"]) for i, collective in enumerate(collectives)
    ]
    sizes = [int(cause["bytes"]) for cause in causes]
    assert sizes == sorted(sizes, reverse=True)
    assert sum(sizes) == int(plan["summary"]["bytes_per_device"])
    for cause in causes:
        assert re.search(SPECIFIC[cause["kind"].removeprefix("CAUSE_KIND_")], cause["text"]), cause
        assert cause["location"]["line"] > 0
        for i in cause["collectives"]:
            assert collectives[i]["kind"] == cause["collective_kind"]
            assert collectives[i]["spec_after"] == cause["spec_after"]


@pytest.mark.parametrize(
    ("text", "kind", "names"),
    [
        (module(COLUMNS, WHOLE, DOT, result=WHOLE), "STORED_SPLIT", ["%a", ""]),
        (module(COLUMNS, ROWS, DOT), "SPLIT_CONTRACTION", ["%a"]),
        (module(ROWS, COLUMNS, ADD), "ANNOTATIONS_DISAGREE", ["%b", "%a"]),
        (module(ROWS, ROWS, ADD, result=WHOLE), "RESULT", ["", "%a"]),
        (
            module(ROWS, ROWS, ADD, f"sdy.sharding_constraint %0 <@m, {COLUMNS}> : {T}"),
            "CONSTRAINT",
            ["%1", "%a"],
        ),
        (module(ROWS, None, f"stablehlo.custom_call @f(%a) : ({T}) -> {T}"), "NO_RULE", ["%a"]),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_cause_names_the_annotations(shardc, text, kind, names):
    (cause,) = explained(shardc, text, "--no-suggestions")["causes"]
    assert cause["kind"] == f"CAUSE_KIND_{kind}"
    assert [site["name"] for site in cause["annotations"]] == names
    assert cause["share"] == 1


def test_unknown_trip_count_gives_no_share(shardc):
    causes = with_causes(shardc, named("sci_conjugate_gradient").text)["causes"]
    assert not all(cause["exact"] for cause in causes)
    assert not any("share" in cause for cause in causes)


def test_unrolled_layers_fold(shardc):
    causes = explain(shardc, named("scale_llama3_8b").path, "--no-suggestions")["explanation"][
        "causes"
    ]
    assert sum(len(cause["collectives"]) for cause in causes) > 1000
    assert len(causes) < 100
    assert len(causes[0]["collectives"]) >= 31


def test_chain_leads_from_the_annotation(shardc):
    flip = f"stablehlo.transpose %a, dims = [1, 0] : ({T}) -> {T}"
    text = module(ROWS, None, flip, f"stablehlo.add %0, %b : {T}")
    (value,) = explained(shardc, text, "%b")["values"]
    (axis,) = value["dims"][1]["axes"]
    assert (axis["axis"], axis["annotation"]["name"]) == ("x", "%a")
    hops = [(hop["location"]["line"], hop["backward"], hop["dim"]) for hop in axis["chain"]]
    assert hops == [(3, False, 1), (4, True, 1)]
    assert "argument `%a` leaves the same dimension whole" in value["dims"][0]["text"]


def test_long_chain_is_shortened(shardc):
    ops = [ADD, *(f"stablehlo.negate %{i} : {T}" for i in range(49))]
    (value,) = explained(shardc, module(ROWS, None, *ops), "%49")["values"]
    chain = value["dims"][0]["axes"][0]["chain"]
    assert len(chain) == 6
    assert len(chain) + sum(int(hop["omitted_before"]) for hop in chain) == 50


@pytest.mark.parametrize(
    ("a", "b", "dim", "winner", "victory"),
    [
        ('[{"x"}p1, {}]', COLUMNS, 1, "%b", "PRIORITY"),
        (ROWS, '[{}, {"x", "y"}]', 1, "%b", "SIZE"),
        (ROWS, COLUMNS, 0, "%a", "ORDER"),
    ],
)
def test_winner_names_its_rival(shardc, a, b, dim, winner, victory):
    (value,) = explained(shardc, module(a, b, ADD), "%0")["values"]
    axis = value["dims"][dim]["axes"][0]
    (rival,) = axis["rivals"]
    assert axis["annotation"]["name"] == winner
    assert {winner, rival["annotation"]["name"]} == {"%a", "%b"}
    assert rival["victory"] == f"VICTORY_{victory}"
    assert f"dimension {dim} has taken that axis" in value["dims"][1 - dim]["text"]


@pytest.mark.parametrize(
    ("text", "value", "words"),
    [
        (module(ROWS, '[{"y"}, {}]', ADD), "%0", "so neither gets it"),
        (module(ROWS, '[{?}, {?}], replicated={"x"}', ADD), "%b", "is refused by"),
        (module(ROWS, WHOLE, ADD), "%b", "is annotated so"),
        (module(None, None, ADD), "%0", "no annotation reaches it"),
        (
            module(ROWS, None, f"stablehlo.custom_call @f(%a) : ({T}) -> {T}"),
            "%0",
            "no sharding passes through the custom_call `f` at line 3",
        ),
    ],
    ids=["disputed", "replicated", "closed", "unreached", "no_rule"],
)
def test_why_a_dimension_is_whole(shardc, text, value, words):
    assert words in explained(shardc, text, value)["values"][0]["dims"][0]["text"]


def test_a_manual_axis_does_not_leave_a_dimension_whole(shardc):
    tile = "tensor<4x8xf32>"
    manual = f"""sdy.manual_computation(%a) in_shardings=[<@m, {ROWS}>]
        out_shardings=[<@m, {ROWS}>] manual_axes={{"x"}} (%t: {tile}) {{
        %u = stablehlo.tanh %t : {tile}
        sdy.return %u : {tile} }} : ({T}) -> {T}"""
    for value in ("%t", "%u"):
        dims = explained(shardc, module(ROWS, None, manual), value)["values"][0]["dims"]
        assert "no axis beside the manual ones" in dims[0]["text"]


def test_a_pinned_result_is_no_choice_of_the_planner(shardc):
    (value,) = explained(shardc, module(ROWS, ROWS, ADD, result=WHOLE), "result:0")["values"]
    assert [layout["text"] for layout in value["planned"]] == [
        "The value lies as P('x', None) at first, as it was propagated."
    ]


def test_a_slice_reads_and_does_not_reduce(shardc):
    large, small = "tensor<64x64xf32>", "tensor<7x5xf32>"
    both = '<@m, [{"x"}, {"y"}]>'
    text = f"""sdy.mesh @m = <["x"=4, "y"=2]>
        func.func @main(%a: {large} {{sdy.sharding = #sdy.sharding{both}}}) -> {small} {{
        %0 = stablehlo.slice %a [0:7, 0:5] : ({large}) -> {small}
        %1 = sdy.sharding_constraint %0 {both} : {small}
        return %1 : {small} }}"""
    reply = explain(shardc, "-", "--no-suggestions", stdin=text)
    texts = [cause["text"] for cause in reply["explanation"]["causes"]]
    assert any(text.startswith("The slice at line 3 reads from") for text in texts), texts
    (gathered,) = (d for d in reply["diagnostics"] if d["code"] == "TENSOR_GATHERED_WHOLE")
    assert gathered["fix"].startswith("pad it until P(")


def test_an_op_splits_over_axes_of_its_own_mesh(shardc):
    text = module(ROWS, COLUMNS, ADD, result=ROWS).replace(f"@m, {COLUMNS}", '@n, [{"p"}, {}]')
    (cause, *_) = explained(shardc, 'sdy.mesh @n = <["p"=4]>\n' + text)["causes"]
    assert "splits dimension 0 of operand 0 over 'x'" in cause["text"]


def test_a_cheaper_branch_is_not_called_free(shardc):
    def arm(name, dims):
        constraint = f"{name} = sdy.sharding_constraint %a <@m, {dims}> : {T}"
        return f"{{ {constraint}\n stablehlo.return {name} : {T} }}"

    text = module(
        '[{"x"}, {"y"}]',
        None,
        f'"stablehlo.case"(%i) ({arm("%p", WHOLE)}, {arm("%q", ROWS)}) : (tensor<i32>) -> {T}',
    ).replace(f"%b: {T}", "%i: tensor<i32>")
    dearer, cheaper = explained(shardc, text, "--no-suggestions")["causes"]
    assert (cheaper["bytes"], "cheaper branch" in cheaper["text"]) == ("0", True)
    assert "cheaper branch" not in dearer["text"]


def test_a_dynamic_size_is_not_taken_as_1_in_silence(shardc):
    rows, weights = "tensor<?x64xf32>", "tensor<64x64xf32>"
    split = f"{{sdy.sharding = #sdy.sharding<@m, {ROWS}>}}"
    text = f"""sdy.mesh @m = <["x"=2]>
        func.func @main(%a: {rows} {split}, %b: {weights} {split}) -> {rows} {{
        %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
            : ({rows}, {weights}) -> {rows}
        return %0 : {rows} }}"""
    causes = explained(shardc, text, "--no-suggestions")["causes"]
    assert causes
    assert not any("times as much" in cause["text"] for cause in causes)
    assert "These savings take unknown" in shardc.output("explain", "-", "--no-search", stdin=text)


def test_planner_departure_is_told(shardc):
    (value,) = explained(shardc, module(COLUMNS, ROWS, DOT), "%0")["values"]
    assert [layout["spec"] for layout in value["planned"]] == ["P(None, None, unreduced={'x'})"]


@pytest.mark.parametrize(
    ("selector", "name"),
    [
        ("1", "batch[0]"),
        ("arg:1", "batch[0]"),
        ("%arg1", "batch[0]"),
        ("batch*", "batch[0]"),
        ("params['w[0]']", "params['w[0]']"),
        ("result:1", "result[1]"),
        ("result[1]", "result[1]"),
        ("%0", "%0"),
    ],
)
def test_selects_one_value(shardc, selector, name):
    values = explained(shardc, named("edge_debug_info").text, selector)["values"]
    assert values[0]["name"] == name


def test_selects_lines_and_collectives(shardc):
    text = named("edge_debug_info").text
    values = explained(shardc, text, "edge.py:120")["values"]
    assert {value["location"]["origin"]["line"] for value in values} == {120}
    for selector in ("collective:2", "#2"):
        (cause,) = explained(shardc, text, selector)["causes"]
        assert cause["collectives"] == [2]


@pytest.mark.parametrize(
    ("selector", "fix"),
    [
        ("parms", "`params['w[0]']`"),
        ("%9999", "a name such as `%"),
        ("7", "collective:N"),
        ("collective:99", "from 0 to"),
        ("edge.py:118", "`edge.py:119`"),
        ("egde.py:119", "`edge.py`"),
    ],
)
def test_unknown_value_gets_near_names(shardc, selector, fix):
    done = shardc.run("explain", named("edge_debug_info").path, selector)
    assert done.returncode in (2, 3)
    assert fix in done.stderr
    assert "NOTHING_SELECTED" in done.stderr


def constrained(text, suggestion):
    """The program with a constraint of the suggested spec in place of, or after, each op."""
    entries = re.findall(r"\([^()]*\)|'[^']*'|None|P\.UNCONSTRAINED", suggestion["spec"][2:-1])
    words = {"None": "", "P.UNCONSTRAINED": "?"}
    dims = ", ".join("{" + words.get(e, e.strip("()").replace("'", '"')) + "}" for e in entries)
    lines = text.split("\n")
    for number in {location["line"] - 1 for location in suggestion["locations"]}:
        line = lines[number]
        if "sdy.sharding_constraint" in line:
            lines[number] = re.sub(r"<@mesh, \[.*\]>", f"<@mesh, [{dims}]>", line)
            continue
        name, type_ = line.split()[0], re.findall(r"tensor<[^>]*>", line)[-1]
        constraint = f"{name} = sdy.sharding_constraint %free <@mesh, [{dims}]> : {type_}"
        lines[number] = f"{line.replace(name, '%free', 1)}\n{constraint}"
    return "\n".join(lines)


def test_suggestions_are_the_same_on_any_number_of_threads(shardc):
    path = named("llm_train_unconstrained").path
    reply = explain(shardc, path, "--jobs", 1)
    assert reply["explanation"]["suggestions"]
    assert reply == explain(shardc, path, "--jobs", 5)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("llm_train_unconstrained", []),
        ("edge_debug_info", []),
        ("llm_mlp_2d", []),
        ("edge_transposed_axis_order", ["--hardware", "h100"]),
    ],
)
def test_suggestion_saves_what_it_says(shardc, name, flags):
    text = named(name).text
    reply = explain(shardc, "-", *flags, stdin=text)
    assert reply["explanation"]["suggestions"]
    for suggestion in reply["explanation"]["suggestions"]:
        before = (
            reply["explanation"]["unsearched"] if suggestion["unsearched"] else reply["summary"]
        )
        words = [*flags, *shlex.split(suggestion["flags"])]
        words += ["--no-search"] if suggestion["unsearched"] else []
        after = shardc.compile("-", *words, stdin=constrained(text, suggestion))["summary"]
        for figure in ("bytes_per_device", "flops_per_device", "peak_memory_bytes", "timing"):
            assert after.get(figure) == suggestion["summary"].get(figure)
        if not flags:
            assert int(after["bytes_per_device"]) <= 0.95 * int(before["bytes_per_device"])
        assert int(after["flops_per_device"]) <= 1.05 * int(before["flops_per_device"])
        assert int(after["peak_memory_bytes"]) <= 1.25 * int(before["peak_memory_bytes"])


def test_suggests_no_repeated_work(shardc):
    """Whole operands would need no collective, and twice the flops."""
    for suggestion in explained(shardc, module(COLUMNS, ROWS, DOT))["suggestions"]:
        assert suggestion["summary"]["flops_per_device"] == "512"


def test_no_suggestions_compiles_nothing_more(shardc):
    text = module(ROWS, COLUMNS, ADD)
    assert explained(shardc, text)["suggestions"]
    quick = explained(shardc, text, "--no-suggestions")
    assert (quick["suggestions"], "trial_count" in quick) == ([], False)


def test_names_stay_text(shardc):
    name = r"\1B[2J$(id)='"
    text = module(ROWS, COLUMNS, ADD).replace(", %b:", f' loc("{name}"), %b:')
    for words in ([], ["0"]):
        output = shardc.output("explain", "-", *words, stdin=text)
        assert "\x1b" not in output
        assert r"\x1b[2J" in output
    for suggestion in explained(shardc, text)["suggestions"]:
        assert "$(id)" not in suggestion["flags"]


LIBRARY = """
import jax
@jax.jit
def dense(x, w):
    return jax.nn.relu(x @ w)
"""
MODEL = """
import jax, jax.numpy as jnp
from flax.linen import dense
from jax.sharding import AbstractMesh, NamedSharding, PartitionSpec as P
def loss(layers, x):
    for layer in layers:
        x = dense(x, layer["w"])
    return jnp.cumsum(x, axis=0).var()
mesh = AbstractMesh((4,), ("data",))
def tensor(*shape):
    return jax.ShapeDtypeStruct(shape, jnp.float32, sharding=NamedSharding(mesh, P("data")))
traced = jax.jit(jax.value_and_grad(loss)).trace([{"w": tensor(16, 16)}] * 3, tensor(256, 16))
print(traced.lower(lowering_platforms=("tpu",)).as_text(debug_info=True))
"""


def test_causes_name_the_users_own_line(shardc, tmp_path):
    library = tmp_path / "site-packages" / "flax"
    library.mkdir(parents=True)
    (library / "linen.py").write_text(LIBRARY)
    model = tmp_path / "model.py"
    model.write_text(f"import sys; sys.path.insert(0, {str(library.parent)!r}){MODEL}")
    text = subprocess.run(
        [sys.executable, model], capture_output=True, text=True, check=True
    ).stdout
    causes = with_causes(shardc, text)["causes"]
    origins = [cause["location"]["origin"] for cause in causes]
    assert {(origin["file"], origin["line"]) for origin in origins} == {
        (str(model), 7),
        (str(model), 8),
    }
    (stored,) = [cause for cause in causes if cause["kind"] == "CAUSE_KIND_STORED_SPLIT"]
    assert (stored["annotations"][0]["name"], len(stored["collectives"])) == ("layers[*]['w']", 3)
