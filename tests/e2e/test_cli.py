"""The shardc command: its flags, formats, diagnostics and exit codes."""

import copy
import gzip
import json
import re
import subprocess

import pytest

from tests.tools import ops_page
from tests.tools.programs import ROOT

EXAMPLES = ROOT / "examples"
CONTRACTING = EXAMPLES / "seed_matmul_contracting.mlir"
MODEL = EXAMPLES / "llm_train_fsdp_tp.mlir"
MATMUL = json.loads((EXAMPLES / "matmul.json").read_text())
RESHARD = ["reshard", "--mesh", "x=2,y=2,z=2", "--type", "8x16xi8", "--from", "P(('x','y'),'z')"]
UNJOINED_GATHER = {"kind": "all_gather", "axes": ["X"]}

DYNAMIC = """
sdy.mesh @mesh = <["x"=2]>
func.func @main(%a: tensor<?x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>})
    -> (tensor<?x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
  return %a : tensor<?x4xf32>
}
"""


def commands(shardc):
    return re.findall(r"^  (\w+)  ", shardc.output("--help"), re.MULTILINE)


def flags_of(shardc, command):
    return re.findall(r"^  (--[\w-]+)", shardc.output(command, "--help"), re.MULTILINE)


def manual():
    return "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))


def matmul_with(change):
    """The matmul example as JSON, after `change` has seen its one function."""
    request = copy.deepcopy(MATMUL)
    change(request["program"]["functions"][0])
    return json.dumps(request)


@pytest.mark.parametrize(
    "path", sorted([*EXAMPLES.glob("*.mlir"), *EXAMPLES.glob("*.json")]), ids=lambda path: path.name
)
def test_example_verifies(shardc, path):
    assert shardc.output("verify", path).startswith("passed: ")


def test_a_long_plan_is_grouped_unless_all_is_asked_for(shardc):
    count = int(shardc.compile(MODEL)["summary"]["collective_count"])
    rows = re.compile(r"^ +[\d,]+ +(all_\w+|reduce_scatter|collective_permute) ", re.MULTILINE)
    assert len(rows.findall(shardc.output("compile", MODEL, "--all"))) == count
    grouped = shardc.output("compile", MODEL)
    assert len(rows.findall(grouped)) < count
    assert "--all" in grouped


def test_json_has_zeros_and_empty_lists(shardc):
    plan = shardc.compile(EXAMPLES / "seed_matmul_outer.mlir")
    assert plan["results"][0]["sharding"] == {
        "mesh": "mesh",
        "dims": [{"axes": ["X"]}, {"axes": ["Y"]}],
        "unreduced": [],
        "spec": "P('X', 'Y')",
    }
    assert (plan["schedule"]["collectives"], plan["diagnostics"]) == ([], [])
    assert (plan["summary"]["bytes_per_device"], plan["summary"]["exact"]) == ("0", True)


def test_the_typed_matmul_has_the_plan_of_the_text(shardc):
    typed, text = shardc.compile(EXAMPLES / "matmul.json"), shardc.compile(CONTRACTING)
    for plan in (typed, text):
        del plan["summary"]["memory"]["live"]  # It has names and places.
    assert typed["summary"] == text["summary"]
    assert typed["results"][0]["sharding"] == text["results"][0]["sharding"]


@pytest.mark.parametrize("form", ["json", "textproto", "binary"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_request_file_is_known_by_its_content(shardc, tmp_path, form, pack):
    command = [shardc.path, "convert", MODEL, "--format", form]
    path = tmp_path / "request.mlir"
    path.write_bytes(pack(subprocess.run(command, capture_output=True, check=True).stdout))
    assert shardc.compile(path)["plan_digest"] == shardc.compile(MODEL)["plan_digest"]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests" / "mlir_mesh").glob("*.mlir")), ids=lambda path: path.stem
)
def test_a_program_of_the_mesh_dialect_converts(shardc, path):
    converted = shardc.compile("-", stdin=shardc.output("convert", path))
    assert converted["plan_digest"] == shardc.compile(path)["plan_digest"]


def test_overrides_and_padding(shardc):
    flags = ["--mesh", "X=3,Y=2", "--arg", "*=P()", "--result", "0=X,Y"]
    plan = shardc.compile(EXAMPLES / "matmul.json", *flags)
    (result,) = plan["results"]
    assert (result["local_type"], result["padded_type"]) == ("3x16xf32", "9x32xf32")
    assert plan["summary"]["device_count"] == "6"


def test_a_dynamic_size_is_unknown_until_it_is_bound(shardc):
    plan = shardc.compile("-", stdin=DYNAMIC)
    assert plan["schedule"]["collectives"][0]["bytes_unknown"]
    assert not plan["summary"]["exact"]
    bound = shardc.compile("-", "--size", "0=0:10", stdin=DYNAMIC)["summary"]
    assert (bound["bytes_per_device"], bound["exact"]) == ("80", True)


def test_reshard(shardc):
    plan = json.loads(shardc.output(*RESHARD, "--to", "P('x',('y','z'))", "--format", "json"))
    assert (plan["summary"]["bytes_per_device"], plan["largest_tile_bytes"]) == ("20", "16")
    assert plan["schedule"]["collectives"][-1]["spec_after"] == "P('x', ('y', 'z'))"


def test_control_characters_are_escaped(shardc):
    request = matmul_with(lambda main: main["arguments"][0].update(label="\x1b[2J\x9b\n\u202e"))
    assert r"\x1b[2J\x9b\x0a\u202e" in shardc.output("compile", "-", stdin=request)


def test_a_name_that_is_not_utf8_is_replaced(shardc):
    text = CONTRACTING.read_text().replace('info = "result"', r'info = "a\FFb"')
    assert shardc.compile("-", stdin=text)["results"][0]["name"] == "a\ufffdb"


def test_like_warnings_are_folded_and_an_opaque_op_is_inconclusive(shardc):
    op = {"kind": "my.op", "operands": ["a"], "results": [{"name": "a", "type": "8x16xf32"}]}
    split = {"kind": "negate", "operands": ["a"], "results": [{"name": "a"}]}
    split["results"][0]["sharding"] = {"spec": "X"}
    request = matmul_with(lambda main: main.update(ops=[op, split] * 30 + main["ops"]))
    warnings = shardc.compile("-", stdin=request)["diagnostics"]
    assert len(warnings) < 10
    assert sum(int(warning["count"]) for warning in warnings) >= 30
    done = shardc.run("verify", "-", stdin=request)
    assert (done.returncode, done.stdout.split(":")[0]) == (1, "inconclusive")


def test_an_error_in_text_has_its_line_and_column(shardc, tmp_path):
    path = tmp_path / "bad.mlir"
    path.write_text(CONTRACTING.read_text().replace("[1] x [0]", "[0] x [0]"))
    done = shardc.run("compile", path)
    assert (done.returncode, done.stdout) == (3, "")
    assert re.fullmatch(rf"{re.escape(str(path))}:4:\d+: error: .+; .+\n", done.stderr)


@pytest.mark.parametrize(
    ("change", "field", "code"),
    [
        (lambda f: f["ops"][0].update(kind="matmul"), "ops[0].kind", "UNKNOWN_OP"),
        (lambda f: f["ops"][0].update(kind="add"), "ops[0].equation", "INVALID_REQUEST"),
        (lambda f: f["ops"][0].update(kind="add", equation=""), "ops[0]", "ILL_TYPED"),
        (lambda f: f["ops"][0]["results"][0].update(type="f32"), "ops[0].results[0]", "ILL_TYPED"),
        (lambda f: f["arguments"][1].update(type="16xfloat"), "arguments[1].type", "INVALID_TYPE"),
        (lambda f: f["arguments"][1].pop("type"), "arguments[1]", "INVALID_TYPE"),
        (
            lambda f: f["arguments"][0].update(sharding={"dims": [{}, {"axes": ["Z"]}]}),
            "arguments[0].sharding.dims[1]",
            "UNKNOWN_AXIS",
        ),
        (
            lambda f: f["arguments"][0].update(sharding={"spec": "X,X"}),
            "arguments[0].sharding",
            "AXIS_REUSED",
        ),
        (
            lambda f: f["ops"].append({"kind": "collective", "step": UNJOINED_GATHER}),
            "ops[1].step",
            "INVALID_REQUEST",
        ),
        (lambda f: f["results"][0].update(value="d"), "results[0]", "UNDEFINED_VALUE"),
        (
            lambda f: f["ops"].append({"kind": "call", "regions": ["f"]}),
            "ops[1].regions",
            "UNDEFINED_FUNCTION",
        ),
    ],
)
def test_an_error_in_a_typed_program_has_its_field(shardc, change, field, code):
    done = shardc.run("compile", "-", stdin=matmul_with(change))
    assert done.returncode == 3
    assert done.stderr.startswith(f"<stdin>:program.functions[0].{field}: error: ")
    assert done.stderr.endswith(f"[{code}]\n")


@pytest.mark.parametrize(
    ("words", "exit_code", "message"),
    [
        ([], 2, "Usage: shardc COMMAND"),
        (["frobnicate"], 2, "unknown command `frobnicate`"),
        (["compile"], 2, "no FILE"),
        (["verify", CONTRACTING, CONTRACTING], 2, "unexpected"),
        (["compile", "-", "-"], 2, "standard input is named twice"),
        (["compile", MODEL, MODEL, "--output-dir", ROOT], 2, "would share"),
        (["compile", MODEL, "--output-dir", MODEL], 2, "cannot create the directory"),
        (["compile", MODEL, "--output-dir", ROOT, "-o", "-"], 2, "choose one"),
        (["compile", MODEL, "-o", EXAMPLES], 2, "cannot write"),
        (["compile", MODEL, "-o", EXAMPLES / "absent" / "plan"], 2, "cannot write"),
        (["compile", MODEL, "--baseline", EXAMPLES / "absent"], 2, "there is no baseline"),
        (["compile", MODEL, CONTRACTING, "--baseline", "one"], 2, "name a directory"),
        (["compile", MODEL, "--update-baseline"], 2, "add --baseline"),
        (["compile", MODEL, "--max-bytes", "-1"], 2, "--max-bytes takes BYTES"),
        (["compile", MODEL, "--max-step-seconds", "1"], 2, "add --hardware"),
        (["compile", MODEL, "--format", "trace"], 2, "add --hardware"),
        (["compile", MODEL, "--format", "json", "--tiles", "0"], 2, "only in text"),
        (["compile", MODEL, "--hardware", "absent.json"], 2, "cannot read absent.json"),
        (["compile", MODEL, "--hardware", "abacus"], 3, "INVALID_HARDWARE"),
        (["completion", "csh"], 2, "unknown shell"),
        (["compile", EXAMPLES / "absent.mlir"], 2, "cannot read"),
        (["compile", EXAMPLES], 2, "cannot read"),
        (["compile", CONTRACTING, "--form", "json"], 2, "unknown flag --form"),
        (["compile", CONTRACTING, "--format", "yaml"], 2, "text|json|stablehlo|shard"),
        (["compile", CONTRACTING, "--mesh"], 2, "--mesh needs a value"),
        (["compile", CONTRACTING, "--arg", "P('X')"], 2, "--arg takes N=SPEC"),
        (["compile", CONTRACTING, "--memory-limit", "lots"], 2, "--memory-limit takes BYTES"),
        (["verify", CONTRACTING, "--range", "0=2:1"], 2, "--range takes N=MIN:MAX"),
        (RESHARD, 2, "--to is required"),
        (["compile", CONTRACTING, "--mesh", "X=0"], 3, "INVALID_MESH"),
        (["compile", CONTRACTING, "--arg", "7=P()"], 3, "overrides.arguments[0]"),
        (["compile", CONTRACTING, "--max-devices", "2"], 3, "TOO_MANY_DEVICES"),
        (["compile", CONTRACTING, "--max-request-bytes", "100"], 3, "REQUEST_TOO_LARGE"),
        (["verify", CONTRACTING, "--range", "7=0:1"], 3, "ranges[0]"),
        ([*RESHARD, "--to", "P('w')"], 3, "UNKNOWN_AXIS"),
        (["compile", CONTRACTING, "--timeout", "0"], 4, "no answer within"),
    ],
)
def test_exit_codes(shardc, words, exit_code, message):
    done = shardc.run(*words)
    assert (done.returncode, done.stdout) == (exit_code, "")
    assert message in done.stderr


@pytest.mark.parametrize("request_", ['{"program": {"txet": ""}}', "program { txet: '' }"])
def test_an_unknown_field_in_a_request_file_is_named(shardc, request_):
    done = shardc.run("compile", "-", stdin=request_)
    assert done.returncode == 3
    assert "txet" in done.stderr


def test_the_manual_has_every_command_and_flag_of_the_help(shardc):
    reference, pages = (ROOT / "docs" / "cli.md").read_text(), manual()
    flags = {flag for command in commands(shardc) for flag in flags_of(shardc, command)}
    assert {"--server", "--baseline", "--devices"} <= flags
    assert [name for name in commands(shardc) if f"shardc {name} " not in reference] == []
    assert sorted(flag for flag in flags if not re.search(rf"`{flag}[` ]", pages)) == []


def test_the_list_of_ops_is_current(shardc):
    assert ops_page.PATH.read_text() == ops_page.page(shardc), ops_page.__doc__


def test_the_manual_has_every_diagnostic_code():
    literal = re.compile(r'"([A-Z]+(?:_[A-Z]+)+)"')
    files = [path for top in ("core", "client", "server") for path in (ROOT / top).rglob("*")]
    sources = [path for path in files if path.suffix in (".cc", ".h") and "_test" not in path.name]
    codes = {code for path in sources for code in literal.findall(path.read_text())}
    codes = {code for code in codes if "_KIND_" not in code and not code.startswith("SHARDC_")}
    other_words = {"NO_TRANSPOSE", "THREE_FRY"}
    pages = manual()
    assert {"AXIS_REUSED", "OVER_BUDGET"} <= codes
    assert sorted(code for code in codes - other_words if f"`{code}`" not in pages) == []
