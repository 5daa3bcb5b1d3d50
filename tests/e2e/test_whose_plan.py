"""Every output says whose plan it is, and what the search changed where that is much."""

import json

import pytest

from tests.tools import python_package
from tests.tools.programs import ROOT

CONTRACTING = ROOT / "examples/seed_matmul_contracting.mlir"
UNCONSTRAINED = ROOT / "tests/corpus/llm_train_unconstrained.mlir"
OURS = "This is shardc's plan, which shardc.jit runs."


def unannotated(rows):
    """Propagation splits nothing in it, and the search for time splits the rows."""
    x, w = f"tensor<{rows}x8192xbf16>", "tensor<8192x8192xbf16>"
    return f"""sdy.mesh @m = <["data"=8]>
    func.func @main(%x: {x}, %w: {w}) -> tensor<bf16> {{
      %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : ({x}, {w}) -> {x}
      %zero = stablehlo.constant dense<0.0> : tensor<bf16>
      %sum = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [0, 1]
          : ({x}, tensor<bf16>) -> tensor<bf16>
      return %sum : tensor<bf16>
    }}"""


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["compile"], OURS),
        (["explain"], OURS),
        (["verify"], OURS),
        (["explain", "0"], OURS),
        (["sweep", "--devices", "4"], "shardc's plans, which shardc.jit runs"),
        (["compile", "--hardware", "h100", "--format", "trace"], "shardc's plan"),
        *(([name, "--format", "json"], "PLANNER_SHARDC") for name in ["compile", "explain"]),
        (["sweep", "--devices", "4", "--format", "json"], "PLANNER_SHARDC"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_an_output_says_whose_plan_it_is(shardc, words, says):
    assert says in shardc.output(words[0], CONTRACTING, *words[1:])


@pytest.mark.parametrize(
    ("old", "planner"),
    [
        ("tests/compiled/llm_mlp_2d.cpu.hlo", "PLANNER_XLA"),
        ("tests/e2e/saved_by_0_2/fft.json", "PLANNER_SHARDC"),
    ],
)
def test_a_diff_as_json_says_whose_plans_it_compares(shardc, old, planner):
    done = shardc.run("diff", ROOT / old, CONTRACTING, "--format", "json")
    assert json.loads(done.stdout)["summary"]["planner"] == {
        "old": planner,
        "new": "PLANNER_SHARDC",
    }


def without_live_values(summary):
    return summary | {"memory": summary["memory"] | {"live": []}}


def test_bytes_as_propagated_are_those_without_search(shardc):
    searched, plain = shardc.compile(UNCONSTRAINED), shardc.compile(UNCONSTRAINED, "--no-search")
    assert searched["unsearched"] == without_live_values(plain["summary"])
    assert "unsearched" not in plain


@pytest.mark.parametrize("flags", [[], ["--hardware", "h100"], ["--memory-limit", "1GiB"]])
def test_nothing_is_added_where_the_search_changed_little(shardc, flags):
    assert "unsearched" not in shardc.compile(CONTRACTING, *flags)
    assert "as propagated" not in shardc.output("compile", CONTRACTING, *flags)


def test_time_as_propagated_is_shown_with_the_way_to_the_better_one(shardc):
    text, flags = unannotated(65536), ["--hardware", "h100"]
    plan = shardc.compile("-", *flags, stdin=text)
    plain = shardc.compile("-", *flags, "--no-search", stdin=text)
    assert plan["unsearched"] == without_live_values(plain["summary"])
    before, after = (plan[part]["timing"]["step_seconds"] for part in ("unsearched", "summary"))
    assert before > 4 * after
    shown = shardc.output("compile", "-", *flags, stdin=text).partition("as propagated\n")[2]
    assert "step time" in shown
    assert "run with shardc.jit" in shown


def test_a_plan_that_fits_only_by_the_search_says_so(shardc):
    text = unannotated(3 << 20)  # 48 GiB, and as much again for the product.
    shown = shardc.output("compile", "-", "--hardware", "h100", stdin=text)
    (row,) = [line for line in shown.splitlines() if line.endswith("(does not fit)")]
    assert row.count("does not fit") == 1
    limited = shardc.compile("-", "--memory-limit", "64GiB", stdin=text)
    peaks = [int(limited[part]["peak_memory_bytes"]) for part in ("summary", "unsearched")]
    assert peaks[0] <= 64 << 30 < peaks[1]


def test_asking_for_it_changes_no_plan(shardc):
    request = {"program": {"text": unannotated(65536)}, "options": {"hardware": {"name": "h100"}}}
    asked, other = (
        shardc.compile("-", stdin=json.dumps(request | {"parts": ["PART_DIGEST", part]}))
        for part in ("PART_UNSEARCHED", "PART_SUMMARY")
    )
    assert ("unsearched" in asked, "unsearched" in other) == (True, False)
    assert (asked["summary"], asked["plan_digest"]) == (other["summary"], other["plan_digest"])


@pytest.mark.parametrize("stablehlo", [False, True])
def test_python_has_both(monkeypatch, server_binary, stablehlo):
    monkeypatch.delenv("SHARDC_SERVER", raising=False)
    monkeypatch.setenv("SHARDC_SERVER_BINARY", str(server_binary))
    package = python_package.load()
    plan = package.compile(unannotated(65536), hardware="h100", stablehlo=stablehlo)
    assert plan.planner == "shardc"
    assert plan.unsearched.step_seconds > 4 * plan.summary.step_seconds
    assert "shardc's, which shardc.jit runs" in str(plan)
    assert ("as propagated, in the layouts" in str(plan)) != stablehlo
    assert package.compile(CONTRACTING).unsearched is None
