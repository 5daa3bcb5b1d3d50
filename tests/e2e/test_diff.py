"""shardc diff."""

import gzip
import json
import re

import pytest

from tests.tools.programs import ROOT, TESTS, named

CONTRACTING = ROOT / "examples" / "seed_matmul_contracting.mlir"
OUTER = ROOT / "examples" / "seed_matmul_outer.mlir"
MATMUL = ROOT / "examples" / "matmul.json"
FIRST_RELEASE = TESTS / "e2e" / "plan_of_first_release.json"
SAME = "the plans are the same\n"


def gathers(*tensors):
    """A request that gathers a vector for each (name, length)."""
    main = {
        "arguments": [
            {"name": name, "type": f"{length}xf32", "sharding": {"spec": "x"}}
            for name, length in tensors
        ],
        "results": [
            {"value": name, "label": name, "sharding": {"spec": "P(None)"}} for name, _ in tensors
        ],
    }
    return json.dumps({"program": {"meshes": [{"spec": "x=2"}], "functions": [main]}})


@pytest.fixture
def diff(shardc, tmp_path):
    """Runs diff on two texts."""

    def run(old, new, *flags):
        (tmp_path / "old").write_text(old)
        return shardc.run("diff", tmp_path / "old", "-", *flags, stdin=new)

    return run


def test_json_has_the_changes(shardc):
    done = shardc.run("diff", CONTRACTING, OUTER, "--format", "json", "--hardware", "h100")
    changes = json.loads(done.stdout)
    assert (done.returncode, changes["differs"], changes["added"]) == (1, True, [])
    [removed] = changes["removed"]
    assert (removed["kind"], removed["bytes"]) == ("COLLECTIVE_KIND_ALL_REDUCE", "1024")
    [result] = changes["results"]
    assert (result["old"]["spec"], result["new"]["spec"]) == ("P(None, None)", "P('X', 'Y')")
    assert changes["summary"]["bytes_per_device"] == {"old": "1024", "new": "0", "change": "-1024"}
    assert changes["summary"]["step_seconds"]["change"] < 0


def test_names_places_and_form_make_no_difference(shardc, diff):
    assert shardc.output("diff", CONTRACTING, MATMUL) == SAME
    text = CONTRACTING.read_text()
    renamed = "\n\n" + text.replace("@mesh", "@grid").replace('"result"', '"out"')
    assert diff(text, renamed).stdout == SAME


def test_another_local_op_is_a_difference(diff):
    text = (ROOT / "examples" / "loop.json").read_text()
    done = diff(text, text.replace("tanh", "sine"))
    assert done.returncode == 1
    assert "local ops" in done.stdout


def test_what_is_put_in_front_shifts_nothing(diff):
    old = [("a", 8), ("b", 16)]
    done = diff(gathers(*old), gathers(("c", 16), ("d", 16), *old), "--format", "json")
    changes = json.loads(done.stdout)
    assert [(c["name"], c["old"]) for c in changes["arguments"]] == [("c", None), ("d", None)]
    assert [(c["result_type"], c["runs"]) for c in changes["added"]] == [("16xf32", "2")]
    assert changes["removed"] == []


def test_the_changes_add_up_and_long_lists_are_cut(shardc, diff):
    program = named("llm_train_scan_remat")
    saved = json.dumps(shardc.compile(program.path, "--no-search"))
    changes = json.loads(diff(saved, program.text, "--format", "json").stdout)
    added, removed = (sum(int(c["bytes"]) for c in changes[side]) for side in ("added", "removed"))
    assert added - removed == int(changes["summary"]["bytes_per_device"]["change"]) != 0

    many = gathers(*((f"w[{i}]", 2 * i + 2) for i in range(40)))
    assert diff(gathers(("w[0]", 2)), many).stdout.count("... and 15 more") == 3
    assert diff(gathers(("w[0]", 2)), many, "--all").stdout.count("all_gather") == 39


def test_a_plan_of_the_first_release_opens(shardc, tmp_path):
    assert shardc.output("diff", FIRST_RELEASE, CONTRACTING) == SAME
    zipped = tmp_path / "plan.json.gz"
    zipped.write_bytes(gzip.compress(FIRST_RELEASE.read_bytes()))
    assert shardc.run("diff", zipped, OUTER).returncode == 1


def test_unknown_fields_are_skipped(shardc, diff):
    plan = shardc.compile(CONTRACTING)
    plan["program"] = {"later": [1, 2]}
    plan["schedule"]["collectives"][0]["later"] = "x"
    assert diff(json.dumps(plan), CONTRACTING.read_text()).stdout == SAME


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda text: text[: len(text) // 2], "DAMAGED_PLAN"),
        (lambda text: text[:1], "DAMAGED_PLAN"),
        (lambda text: "{}", "DAMAGED_PLAN"),
        (lambda text: text.replace('"1024"', '"-1"'), "DAMAGED_PLAN"),
        (lambda text: text.replace('"1024"', "[]"), "DAMAGED_PLAN"),
        (lambda text: text.replace('"collectives"', '"lost"'), "DAMAGED_PLAN"),
        (lambda text: '{"summary": 1, "format_version": 2}', "PLAN_TOO_NEW"),
    ],
)
def test_a_plan_that_cannot_be_read_is_named(diff, damage, code):
    done = diff(CONTRACTING.read_text(), damage(FIRST_RELEASE.read_text()))
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr.startswith("<stdin>: error: the saved plan is ")
    assert code in done.stderr


@pytest.mark.parametrize("files", [[MATMUL], ["-", "-"], [MATMUL, "missing.mlir"]])
def test_wrong_usage(shardc, files):
    assert shardc.run("diff", *files).returncode == 2


def test_markdown_has_the_totals_first_and_names_as_code(diff):
    name = "a|b`c @team <img>"
    done = diff(gathers(("w", 8)), gathers(("w", 8), (name, 16)), "--format", "markdown")
    assert done.returncode == 1
    assert done.stdout.startswith(
        "**per device**\n\n|  | old | new | change |\n|---|--:|--:|--:|\n"
    )
    assert "| received | 16 B | 48 B | +32 B (+200.0%) |\n" in done.stdout
    assert "| + | 1 | `` a\\|b`c @team <img> `` | 16xf32 | `P('x')` | 8xf32 |\n" in done.stdout


def test_an_estimate_is_shown_and_marked(shardc, diff):
    ragged = TESTS / "production" / "ragged_all_to_all.mlir"
    estimate = re.search(r" ~[\d.]+ \w*B ", shardc.output("compile", ragged))[0]
    assert estimate in shardc.run("diff", OUTER, ragged).stdout
    unknown_trips = named("sci_conjugate_gradient").text
    assert re.search(r" \? +[\d.]+ \w*B a trip ", diff(OUTER.read_text(), unknown_trips).stdout)
