"""shardc sweep."""

import json
import math

import pytest

from tests.tools.programs import ROOT, named
from tests.tools.samples import identity
from tests.tools.server import serving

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


@pytest.mark.parametrize("jobs", [1, 5])
@pytest.mark.parametrize("flags", [[], ["--hardware", "h100"]])
def test_the_warnings_are_those_of_the_winner(shardc, flags, jobs):
    ranking = sweep(shardc, MODEL, "--devices", 12, "--jobs", jobs, *flags)
    warnings = shardc.compile(MODEL, "--mesh", ranking["best"], *flags)["diagnostics"]
    assert "UNEVEN_SHARDING" in [warning["code"] for warning in warnings]
    assert ranking["diagnostics"] == warnings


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


def test_each_mesh_has_the_figures_of_a_compilation(shardc):
    for trial in sweep(shardc, MODEL, "--devices", 8)["meshes"]:
        summary = shardc.compile(MODEL, "--mesh", trial["mesh"])["summary"]
        assert trial["memory_bytes"] == summary["peak_memory_bytes"]
        for figure in ("bytes_per_device", "flops_per_device", "collective_count"):
            assert trial[figure] == summary[figure]


def test_a_shard_map_leaves_no_winner(shardc):
    program = ROOT / "tests" / "e2e" / "sweep_with_shard_map.mlir"
    done = shardc.run("sweep", program, "--devices", 8)
    assert (done.returncode, "best" in done.stdout) == (0, False)
    assert "no winner" in done.stdout
    assert "3 of 4 meshes cannot be tried" in done.stdout
    assert "best" not in sweep(shardc, program, "--devices", 8)
    assert shardc.run("sweep", program, "--devices", 8, "--strict").returncode == 1
    held = ["--mesh", "a=2,b=4,c=1", "--fix", "a", "--fix", "b"]
    assert sweep(shardc, program, "--devices", 16, *held)["best"] == "a=2,b=4,c=2"


def test_an_axis_that_the_specs_may_have_dropped_leaves_no_winner(shardc):
    dropped = identity("x=4,y=1", "8x8xf32", "P('x', None)")
    ranking = sweep(shardc, "-", "--devices", 4, stdin=dropped)
    assert ("best" in ranking, [d["code"] for d in ranking["doubts"]]) == (
        False,
        ["SWEEP_UNUSED_AXIS"],
    )
    assert [sizes(t) for t in ranking["meshes"] if not t.get("doubtful")] == [(4, 1)]
    for flags in (["--fix", "y"], ["--arg", "0=P('x', 'y')"]):
        assert "best" in sweep(shardc, "-", "--devices", 4, *flags, stdin=dropped)
    kept = identity("x=4,y=1", "8x8xf32", "P('x', 'y')")
    assert "best" in sweep(shardc, "-", "--devices", 4, stdin=kept)


def test_items_are_counted_by_the_second(shardc):
    flags = ["--devices", 4, "--hardware", "h100", "--items-per-step", 8]
    first = sweep(shardc, MATMUL, *flags)["meshes"][0]
    assert first["items_per_second"] == 8 / first["step_seconds"]
    assert f" {first['items_per_second']:.0f} " in shardc.output("sweep", MATMUL, *flags)


def test_an_axis_whose_name_is_not_utf8(shardc):
    text = (ROOT / "examples" / "seed_matmul_outer.mlir").read_text()
    odd = sweep(shardc, "-", "--devices", 4, stdin=text.replace('"X"', '"a\\FF\\C3b"'))["meshes"]
    plain = sweep(shardc, "-", "--devices", 4, stdin=text)["meshes"]
    assert [(sizes(t), t["memory_bytes"]) for t in odd] == [
        (sizes(t), t["memory_bytes"]) for t in plain
    ]


def test_a_sweep_stops_at_its_deadline_in_process_and_on_a_server(shardc, server_binary):
    words = ["sweep", MODEL, "--devices", 2**12, "--timeout", 0]
    assert shardc.run(*words).returncode == 4
    with serving(server_binary) as server:
        for jobs in (1, 2):
            assert shardc.run(*words, "--server", server.address, "--jobs", jobs).returncode == 4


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
