"""shardc compile --tiles and --format trace."""

import collections
import itertools
import json
import re

import pytest

from tests.tools.programs import ROOT, named
from tests.tools.samples import HUGE, TILINGS, identity

LOOP = ROOT / "examples" / "loop.json"
MATMUL = ROOT / "examples" / "matmul.json"
MODEL = named("llm_train_fsdp_tp").path


def boxes(text):
    """The devices in each box of a drawing, under its row and column labels."""
    lines = text.splitlines()
    top = next(i for i, line in enumerate(lines) if "┌" in line)
    labels = [""] if "boxes:" in lines[top - 1] else re.split(r"\s{2,}", lines[top - 1].strip())
    rows = [[cell.strip() for cell in line.split("│")[:-1]] for line in lines if "│" in line]
    return {(row[0], label): cell for row in rows for label, cell in zip(labels, row[1:])}


@pytest.mark.parametrize(("mesh", "tensor_type", "spec", "tiles"), TILINGS)
def test_tiles_name_their_devices(shardc, mesh, tensor_type, spec, tiles):
    text = shardc.output("compile", "-", "--tiles", 0, stdin=identity(mesh, tensor_type, spec))
    assert boxes(text) == tiles
    assert ("partial results along x" in text) == ("unreduced" in spec)


def test_a_huge_mesh_fits_a_terminal(shardc):
    text = shardc.output("compile", "-", "--tiles", 0, stdin=HUGE)
    drawing = text[text.index("argument 0:") :]
    assert "512 tiles of 2x3x8x32x7xbf16, with 16 copies along d" in drawing
    assert boxes(drawing)["6:8, 56:64", "padding"] == "8176, 8177, ..., 8191"
    assert len(drawing.splitlines()) < 30
    assert max(map(len, drawing.splitlines())) <= 120


@pytest.mark.parametrize(
    ("selector", "drawn"),
    [
        ("1", ["argument 1"]),
        ("a", ["argument 0"]),
        ("result:0", ["result 0"]),
        ("arg:1", ["argument 1"]),
        ("*", ["argument 0", "argument 1", "result 0"]),
    ],
)
def test_tensors_are_selected(shardc, selector, drawn):
    text = shardc.output("compile", MATMUL, "--tiles", selector)
    assert re.findall(r"^(\w+ \d+):", text, re.MULTILINE) == drawn


def test_selecting_nothing_is_an_error(shardc):
    done = shardc.run("compile", MATMUL, "--tiles", 2)
    assert (done.returncode, done.stdout) == (3, "")
    assert "NOTHING_SELECTED" in done.stderr


def trace(shardc, file, stdin=""):
    text = shardc.output("compile", file, "--format", "trace", "--hardware", "h100", stdin=stdin)
    return json.loads(text)["traceEvents"]


def test_a_trace_is_the_plans_timeline(shardc):
    plan = shardc.compile(MODEL, "--hardware", "h100")
    events = trace(shardc, MODEL)
    slices = [event for event in events if event["ph"] == "X"]
    starts = {i: event["ts"] for event in slices for i in event["args"].get("collectives", [])}
    expected = [c["start_seconds"] * 1e6 for c in plan["schedule"]["collectives"]]
    assert [starts[i] for i in range(len(starts))] == pytest.approx(expected, abs=1e-3)
    end = max(event["ts"] + event["dur"] for event in slices)
    assert end == pytest.approx(plan["summary"]["timing"]["step_seconds"] * 1e6, abs=2e-3)
    peak = max(event["args"]["bytes"] for event in events if event["ph"] == "C")
    assert peak == int(plan["summary"]["memory"]["peak_bytes"])

    threads = collections.defaultdict(list)
    for event in slices:
        threads[event["tid"]].append(event)
    assert set(threads) == {event["tid"] for event in events if event["name"] == "thread_name"}
    for earlier, later in itertools.chain(*map(itertools.pairwise, threads.values())):
        assert earlier["ts"] + earlier["dur"] <= later["ts"] + 1e-6


def test_a_trace_unrolls_loops(shardc):
    runs = sum(
        int(c["count"])
        for c in shardc.compile(LOOP, "--hardware", "h100")["schedule"]["collectives"]
    )
    assert runs >= 5
    assert sum(event.get("cat") == "collective" for event in trace(shardc, LOOP)) == runs


def test_a_trace_of_a_long_loop_is_cut_and_says_so(shardc):
    events = trace(shardc, "-", LOOP.read_text().replace('"5"', '"2000000000"'))
    assert len(events) < 101_000
    assert "loops show at most" in events[0]["args"]["name"]
