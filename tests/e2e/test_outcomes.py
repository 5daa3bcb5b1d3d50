"""How a run ended, for scripts and CI systems; and baselines that fail only on what is worse."""

import json
import os
import shutil
from xml.etree import ElementTree

import pytest

from tests.tools.programs import ROOT
from tests.tools.samples import HOSTILE_SHOWN, hostile, identity

CONTRACTING = ROOT / "examples" / "seed_matmul_contracting.mlir"
OUTER = ROOT / "examples" / "seed_matmul_outer.mlir"
MATMUL = ROOT / "examples" / "matmul.json"


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    path = tmp_path_factory.mktemp("outcomes") / "broken,1.mlir"
    path.write_text("module {\n  func.func @main( {\n")
    return path


@pytest.fixture(scope="module")
def baseline(shardc, tmp_path_factory):
    path = tmp_path_factory.mktemp("outcomes") / "outer.json"
    shardc.output("compile", OUTER, "--baseline", path, "--update-baseline")
    return path


def documents(text):
    decoder, found = json.JSONDecoder(), []
    while text := text.lstrip():
        document, end = decoder.raw_decode(text)
        found.append(document)
        text = text[end:]
    return found


@pytest.mark.parametrize(
    "command", [["compile"], ["verify"], ["explain"], ["sweep", "--devices=2"]]
)
def test_an_error_is_json_too(shardc, broken, command):
    done = shardc.run(*command, broken, "--format", "json")
    outcome = json.loads(done.stdout)
    [error] = outcome["diagnostics"]
    assert (outcome["file"], outcome["exit_code"], done.returncode) == (str(broken), 3, 3)
    assert (error["severity"], error["code"]) == ("SEVERITY_ERROR", "SYNTAX_ERROR")
    assert error["location"]["line"] == 2
    assert error["cause"] in done.stderr


def test_an_error_names_the_other_file_that_it_is_in(shardc, tmp_path):
    (tmp_path / "cut.json").write_text('{"meshes": [')
    done = shardc.run("compile", OUTER, "--baseline", tmp_path / "cut.json", "--format", "json")
    outcome = json.loads(done.stdout)
    assert (outcome["file"], outcome["error_in"]) == (str(OUTER), str(tmp_path / "cut.json"))


def test_each_of_many_replies_names_its_file(shardc, broken):
    files = [OUTER, broken, "absent.mlir", CONTRACTING]
    done = shardc.run("compile", *files, "--max-bytes=0", "--format", "json")
    passed, invalid, absent, over = replies = documents(done.stdout)
    assert [reply.pop("file") for reply in replies] == list(map(str, files))
    assert passed == shardc.compile(OUTER, "--max-bytes=0")
    assert (invalid["exit_code"], absent["exit_code"]) == (3, 2)
    assert absent["diagnostics"][0]["code"] == "WRONG_USAGE"
    assert [violation["code"] for violation in over["violations"]] == ["OVER_BUDGET"]


@pytest.mark.parametrize("command", ["compile", "verify", "explain"])
def test_strict_shows_in_every_json(shardc, command):
    done = shardc.run(command, CONTRACTING, "--strict", "--format", "json")
    assert done.stdout.count('"violations"') == 1
    [violation] = json.loads(done.stdout)["violations"]
    assert (done.returncode, violation["warning_codes"]) == (1, ["UNUSED_MESH_AXIS"])


def test_verify_says_whose_plan_it_ran(shardc):
    outcome = json.loads(shardc.output("verify", OUTER, "--format", "json"))
    assert outcome["planner"] == "PLANNER_SHARDC"


def test_junit_has_a_case_for_each_file_and_is_written_whatever_happens(shardc, broken, tmp_path):
    files, path = [OUTER, CONTRACTING, broken, "-"], tmp_path / "junit.xml"
    words = ["compile", *files, "--max-bytes=0", "--format", "junit", "-o", path]
    assert shardc.run(*words, stdin=hostile()).returncode == 3
    [suite] = ElementTree.parse(path).getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "2", "1"]
    passed, over, invalid, odd = suite
    assert (passed.get("name"), [part.tag for part in passed]) == (str(OUTER), ["system-out"])
    assert over.find("failure").get("type") == "OVER_BUDGET"
    assert "UNUSED_MESH_AXIS" in over.findtext("system-err")
    assert invalid.find("error").get("type") == "SYNTAX_ERROR"
    assert HOSTILE_SHOWN in odd.findtext("system-out")


def test_github_annotations_point_at_lines_and_keep_to_one_each(shardc, broken, baseline):
    done = shardc.run("compile", broken, "--format", "github")
    place = f"file={str(broken).replace(',', '%2C')},line=2,col="
    assert done.stdout.startswith(f"::error {place}")
    done = shardc.run("compile", CONTRACTING, "--baseline", baseline, "--format", "github")
    warning, error = done.stdout.splitlines()
    assert warning.startswith(f"::warning file={CONTRACTING},title=shardc UNUSED_MESH_AXIS::mesh")
    assert error.startswith(f"::error file={CONTRACTING},title=shardc BASELINE_DIFFERS::")
    assert "%0Acollectives added%0A" in error
    assert "(+100.0%25)" in error
    assert shardc.output("compile", OUTER, "--format", "github") == ""


def test_markdown_has_the_verdict_and_what_changed(shardc, broken, baseline):
    words = ["--baseline", baseline, "--format", "markdown"]
    same = shardc.output("compile", OUTER, *words)
    assert same.startswith(f"### `{OUTER}`: ok\n\nThe plan is that of the baseline.\n")
    assert "| peak memory | 1.50 KiB |" in same
    changed = shardc.run("compile", CONTRACTING, *words).stdout
    assert changed.startswith(f"### `{CONTRACTING}`: failed\n\n- `")
    assert shardc.run("diff", baseline, CONTRACTING, "--format=markdown").stdout in changed
    assert ": error\n" in shardc.run("compile", broken, "--format", "markdown").stdout


def gate(shardc, tmp_path, before, after, *flags):
    """The outcome for a vector of `after` floats that is gathered, against one of `before`."""
    words = ["compile", "-", "--result=0=P()", "--baseline", tmp_path / "plan.json", *flags]
    shardc.output(*words, "--update-baseline", stdin=identity("x=2", f"{before}xf32", "x"))
    done = shardc.run(*words, "--format", "json", stdin=identity("x=2", f"{after}xf32", "x"))
    violations = json.loads(done.stdout)["violations"]
    assert done.returncode == len(violations)
    return [(v["code"], "bytes_per_device" in v["totals"]) for v in violations]


@pytest.mark.parametrize(
    ("after", "flags", "expected"),
    [
        (98, [], [("BASELINE_DIFFERS", False)]),
        (98, ["--only-worse"], []),
        (102, ["--only-worse"], [("WORSE_THAN_BASELINE", True)]),
        (102, ["--tolerance", "2%"], []),
        (104, ["--tolerance", "2%"], [("WORSE_THAN_BASELINE", True)]),
        ("?", ["--only-worse"], [("INEXACT_FIGURE", True)]),
        ("?", ["--only-worse", "--allow-inexact"], []),
    ],
)
def test_a_baseline_can_fail_only_on_what_is_worse(shardc, tmp_path, after, flags, expected):
    assert gate(shardc, tmp_path, 100, after, *flags) == expected


def test_a_worse_time_or_memory_fails_by_itself(shardc, tmp_path):
    path, flags = tmp_path / "plan.json", ["--hardware", "h100"]
    plan = shardc.compile(OUTER, *flags)
    plan["summary"]["timing"]["step_seconds"] /= 2
    plan["summary"]["memory"]["peak_bytes"] = "1400"
    path.write_text(json.dumps(plan))
    done = shardc.run("compile", OUTER, *flags, "--baseline", path, "--tolerance=5%")
    assert "peak memory up by 9.7%, step time up by 100.0% (5% is allowed)" in done.stderr


@pytest.mark.parametrize(
    "flags", [["--only-worse"], ["--tolerance=2"], ["--tolerance=-1%"], ["--tolerance=nan%"]]
)
def test_a_gate_that_would_check_nothing_is_refused(shardc, baseline, flags):
    more = [] if flags == ["--only-worse"] else ["--baseline", baseline]
    assert shardc.run("compile", OUTER, *flags, *more).returncode == 2


@pytest.mark.parametrize(
    "words",
    [
        "compile in.mlir -o in.mlir",
        "compile in.mlir -o ./link.mlir",
        "report link.mlir -o in.mlir",
        "convert in.mlir -o hard.mlir",
        "diff other.mlir in.mlir -o in.mlir",
        "compile other.mlir --baseline in.mlir -o in.mlir",
        "compile other.mlir --hardware in.mlir -o in.mlir",
        "compile other.mlir other.stablehlo.mlir --format stablehlo --output-dir .",
    ],
)
def test_an_input_is_never_overwritten(shardc, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    for name in ("in.mlir", "other.mlir", "other.stablehlo.mlir"):
        shutil.copy(OUTER, name)
    os.symlink("in.mlir", "link.mlir")
    os.link("in.mlir", "hard.mlir")
    done = shardc.run(*words.split())
    assert (done.returncode, "would overwrite the input" in done.stderr) == (2, True)
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {OUTER.read_bytes()}


@pytest.mark.parametrize(
    "wrapped",
    ["// a request\n%s", "# one\n# two\n%s", "/* a\nrequest */ %s\n// {end}", "```json\n%s\n```\n"],
)
def test_json_is_read_behind_a_comment_or_a_fence(shardc, tmp_path, wrapped):
    plan = shardc.compile(MATMUL)
    assert shardc.compile("-", stdin=wrapped % MATMUL.read_text()) == plan
    assert shardc.run("diff", MATMUL, "-", stdin=wrapped % json.dumps(plan)).returncode == 0
    (tmp_path / "chip.json").write_text(wrapped % '{"name": "h100"}')
    timed = shardc.compile(MATMUL, "--hardware", tmp_path / "chip.json")
    assert timed["summary"]["timing"]["hardware"] == "h100"


def test_json_or_a_fence_in_place_of_mlir_is_named(shardc):
    request = json.dumps({"program": {"text": "// a request\n" + MATMUL.read_text()}})
    assert "the program is JSON, not MLIR" in shardc.run("compile", "-", stdin=request).stderr
    fenced = f"```mlir\n{OUTER.read_text()}```\n"
    assert "a Markdown code block" in shardc.run("compile", "-", stdin=fenced).stderr
