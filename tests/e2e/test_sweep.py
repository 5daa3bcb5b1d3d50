"""shardc sweep."""

import json
import math

import pytest

from tests.tools.programs import ROOT, named
from tests.tools.samples import identity

MATMUL = ROOT / "examples" / "matmul.json"
MODEL = named("llm_train_fsdp_tp").path


def sweep(shardc, file, *flags, stdin=""):
    return json.loads(shardc.run("sweep", file, "--format", "json", *flags, stdin=stdin).stdout)


def sizes(trial):
    return tuple(int(axis.split("=")[1]) for axis in trial["mesh"].split(","))


def test_every_factorisation_is_tried_once(shardc):
    request = identity("a=1,b=1,c=1", "24xf32", "P(('a', 'b'))")
    ranking = sweep(shardc, "-", "--devices", 12, stdin=request)
    expected = [
        (a, b, 12 // (a * b)) for a in range(1, 13) for b in range(1, 13) if 12 % (a * b) == 0
    ]
    assert sorted(map(sizes, ranking["meshes"])) == expected
    assert int(ranking["factorisations"]) == len(expected)
    fixed = sweep(shardc, "-", "--devices", 12, "--fix", "a=3", "--fix", "c", stdin=request)
    assert [trial["mesh"] for trial in fixed["meshes"]] == ["a=3,b=4,c=1"]


def test_the_winner_is_fastest_and_compiles_to_the_same_figures(shardc):
    flags = ["--hardware", "h100"]
    ranking = sweep(shardc, MODEL, "--devices", 8, *flags)
    times = [trial["step_seconds"] for trial in ranking["meshes"]]
    assert times == sorted(times)
    pasted = shardc.output("sweep", MODEL, "--devices", 8, *flags).splitlines()[-1].split()[1:]
    assert pasted == ["--mesh", ranking["best"]]
    assert shardc.compile(MODEL, *pasted, *flags)["summary"]["timing"]["step_seconds"] == times[0]


def test_repeating_the_work_does_not_win_by_moving_nothing(shardc):
    meshes = sweep(shardc, MATMUL, "--devices", 4)["meshes"]
    assert [(trial["mesh"], trial["standing"]) for trial in meshes] == [
        ("X=4,Y=1", "ranked"),
        ("X=2,Y=2", "wasteful"),
        ("X=1,Y=4", "wasteful"),
    ]
    assert meshes[-1]["bytes_per_device"] == "0"


@pytest.mark.parametrize("by_chip", [False, True])
def test_meshes_that_do_not_fit_are_counted(shardc, tmp_path, by_chip):
    def bound(size):
        chip = tmp_path / "chip.json"
        chip.write_text(json.dumps({"name": "h100", "memory_bytes": size}))
        return ["--hardware", chip] if by_chip else ["--memory-limit", size]

    request = identity("x=2,y=2", "1024xf32", "P('x')")
    text = shardc.output("sweep", "-", "--devices", 4, *bound(2048), stdin=request)
    assert "cannot fit in 2.00 KiB" in text
    assert text.endswith("best: --mesh x=4,y=1\n")
    done = shardc.run("sweep", "-", "--devices", 4, *bound(100), stdin=request)
    assert done.returncode == 1
    assert "3 meshes cannot fit in 100 B; the nearest, x=4,y=1," in done.stdout


def test_meshes_that_do_not_compile_are_counted(shardc):
    request = identity("x=4,y=1", "8xf32", "P('x:(1)2')")
    text = shardc.output("sweep", "-", "--devices", 4, stdin=request)
    assert "1 mesh cannot be compiled, such as x=1,y=4: " in text
    done = shardc.run("sweep", "-", "--devices", 3, stdin=request)
    assert (done.returncode, done.stdout) == (3, "")
    assert "MESH_CHANGE_IMPOSSIBLE" in done.stderr


def test_a_search_among_many_finds_the_best_on_any_number_of_threads(shardc):
    idle = ",".join(f"idle{i}=1" for i in range(10))
    flags = ["--devices", 4096, "--max-meshes", 300, "--mesh", f"{idle},X=1,Y=1"]
    flags += ["--arg", "a=P('X', None)", "--arg", "b=P(None, 'Y')"]
    request = MATMUL.read_text().replace("8x16", "64x16").replace("16x32", "16x64")
    ranking = sweep(shardc, "-", *flags, "--jobs", 1, stdin=request)
    assert ranking == sweep(shardc, "-", *flags, "--jobs", 5, stdin=request)
    assert int(ranking["factorisations"]) == math.comb(23, 11)
    assert len(set(map(sizes, ranking["meshes"]))) == 300
    assert ranking["best"].endswith("X=64,Y=64")
    assert "searched among 1,352,078" in shardc.output("sweep", "-", *flags, stdin=request)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--devices", 0],
        ["--devices", 2**62],
        ["--devices", 4, "--fix", "Z"],
        ["--devices", 4, "--fix", "X=3"],
        ["--devices", 8, "--fix", "X", "--fix", "Y"],
    ],
)
def test_wrong_usage(shardc, flags):
    done = shardc.run("sweep", MATMUL, *flags)
    assert (done.returncode, done.stdout) == (2, "")
