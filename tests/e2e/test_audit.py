"""`shardc audit`, on what XLA compiled for CPUs and for H100s."""

import gzip
import json
import re

import pytest

from tests.bench.h100 import count
from tests.tools import programs, server
from tests.tools.shardc import bytes_per_device

SAMPLES = programs.TESTS / "compiled"
BYTES = json.loads((SAMPLES / "bytes.json").read_text())
MLP = SAMPLES / "llm_mlp_2d.gpu.hlo"
MLP_PROGRAM = programs.named("llm_mlp_2d").path
MLP_MESH = ("--mesh", "x=2,y=4")


def audit(shardc, file, *flags):
    return json.loads(shardc.output("audit", file, "--format", "json", *flags))


@pytest.mark.parametrize("name", BYTES)
def test_the_bytes_of_the_samples(shardc, name):
    reply = audit(shardc, SAMPLES / name, "--hardware", "h100")
    assert bytes_per_device(reply) == BYTES[name]
    assert count.received_bytes((SAMPLES / name).read_text()) == BYTES[name]
    assert reply["summary"]["planner"] == "PLANNER_XLA"
    # The solver runs until it converges.
    assert reply["summary"]["exact"] == ("conjugate_gradient" not in name)
    assert reply["summary"]["timing"]["step_seconds"] > 0


@pytest.mark.parametrize("back_end", ["cpu", "gpu"])
def test_arguments_and_flops_are_those_of_the_program(shardc, back_end):
    ours = shardc.compile(MLP_PROGRAM)
    theirs = audit(shardc, SAMPLES / f"llm_mlp_2d.{back_end}.hlo", *MLP_MESH)
    for field in ("type", "local_type", "sharding"):
        assert [a[field] for a in theirs["arguments"]] == [a[field] for a in ours["arguments"]]
    assert [a["name"] for a in theirs["arguments"]] == ["x", "gate", "up", "down"]
    assert theirs["summary"]["flops_per_device"] == ours["summary"]["flops_per_device"]


def test_a_product_with_a_vector_keeps_its_flops(shardc):
    """XLA makes it a multiplication and a sum."""
    ours = shardc.compile(programs.named("sci_power_iteration").path)
    theirs = audit(shardc, SAMPLES / "sci_power_iteration.gpu.hlo")
    assert theirs["summary"]["flops_per_device"] == ours["summary"]["flops_per_device"]


@pytest.mark.parametrize(("back_end", "terms"), [("cpu", 32 * 64), ("gpu", 32 * 32)])
def test_so_does_one_that_is_summed_in_stages(shardc, back_end, terms):
    """Two before the loop, and two in it. The CPU gathers the factors, and the GPU the terms."""
    reply = audit(shardc, SAMPLES / f"sci_conjugate_gradient.{back_end}.hlo")
    assert int(reply["summary"]["flops_per_device"]) == 4 * 2 * terms


def test_collectives_have_axes_lines_and_stacks(shardc):
    collectives = audit(shardc, MLP, *MLP_MESH, "--stacks")["schedule"]["collectives"]
    assert [c["axes"] for c in collectives] == [["x"]] * 3 + [["y"]] * 2
    for collective in collectives:
        origin = collective["location"]["origin"]
        assert (origin["file"], origin["line"]) == ("llm.py", 22)
        assert [frame["file"] for frame in origin["stack"]] == ["llm.py", "save_hlo.py"]


def test_offload_and_ragged_exchanges(shardc):
    host = audit(shardc, SAMPLES / "offload_in_scan.gpu.hlo")["summary"]["host"]
    stack = str(16 * 1024 * 8 * 4)
    assert [host[key] for key in ("peak_bytes", "to_host_bytes", "from_host_bytes")] == [stack] * 3
    ragged = audit(shardc, SAMPLES / "ragged_all_to_all.gpu.hlo")
    assert bytes_per_device(ragged) == 8192 * 4096 * 2 * 7 // 8
    assert [warning["code"] for warning in ragged["diagnostics"]] == ["RAGGED_EXCHANGE"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("%", "").encode(),
        lambda text: re.sub(r"^(ENTRY )?(%\S+) \(.*\{$", r"\1\2 {", text, flags=re.M).encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: gzip.compress(text.encode("utf-16")),
    ],
    ids=["no sigils", "no signatures", "windows", "gzip"],
)
def test_the_form_of_the_file_changes_nothing(shardc, tmp_path, save):
    (tmp_path / "step.hlo").write_bytes(save(MLP.read_text()))
    changed, plain = audit(shardc, tmp_path / "step.hlo"), audit(shardc, MLP)
    assert (changed["plan_digest"], changed["summary"]["peak_memory_bytes"]) == (
        plain["plan_digest"],
        plain["summary"]["peak_memory_bytes"],
    )


def test_each_command_names_the_other(shardc):
    lowered = "HloModule f\nENTRY main {\n ROOT x = f32[8] parameter(0), sharding={replicated}\n}"
    for done, advice in [
        (shardc.run("audit", MLP_PROGRAM), "`shardc compile`"),
        (shardc.run("audit", "-", stdin=lowered), "lowered.compile().as_text()"),
        (shardc.run("compile", MLP), "`shardc audit`"),
        (shardc.run("explain", MLP), "`shardc audit`"),
    ]:
        assert done.returncode == 3
        assert advice in done.stderr


def test_a_cut_file_is_an_error_at_its_end(shardc):
    lines = MLP.read_text().splitlines()[:-6]
    done = shardc.run("audit", "-", stdin="\n".join(lines))
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr.startswith(f"<stdin>:{len(lines)}:")


def test_budgets_and_baselines(shardc, tmp_path):
    assert shardc.run("audit", MLP, "--max-bytes", BYTES[MLP.name]).returncode == 0
    assert shardc.run("audit", MLP, "--max-bytes", BYTES[MLP.name] - 1).returncode == 1
    baseline = ("--baseline", tmp_path / "plan.json")
    shardc.output("audit", MLP, *baseline, "--update-baseline")
    assert shardc.run("audit", MLP, *baseline).returncode == 0
    assert shardc.run("audit", SAMPLES / "llm_mlp_2d.cpu.hlo", *baseline).returncode == 1


@pytest.mark.parametrize(("budget", "code"), [(1, "OVER_BUDGET"), (2**40, "INEXACT_FIGURE")])
def test_a_failed_budget_advises_only_what_takes_a_compiled_module(shardc, budget, code):
    done = shardc.run("audit", SAMPLES / "sci_conjugate_gradient.gpu.hlo", "--max-bytes", budget)
    (error,) = (line for line in done.stderr.splitlines() if code in line)
    assert not re.search("shardc explain|--size", error)


def test_diff_names_xlas_axes_by_the_other_sides_mesh(shardc):
    done = shardc.run("diff", SAMPLES / "llm_mlp_2d.cpu.hlo", MLP_PROGRAM, "--no-search")
    assert done.returncode == 1
    assert re.search(r"- +all_reduce +y ", done.stdout)
    assert "_axis_" not in done.stdout
    assert shardc.run("diff", MLP, MLP).returncode == 0


def test_report_and_trace(shardc):
    assert "CAUSE_KIND_CHOSEN_BY_XLA" in shardc.output("report", MLP, *MLP_MESH)
    trace = shardc.output("audit", MLP, "--hardware", "h100", "--format", "trace")
    assert any("all_gather" in event["name"] for event in json.loads(trace)["traceEvents"])


def test_a_server_gives_the_same_bytes(shardc, server_binary):
    words = ("audit", MLP, "--hardware", "h100", "--format", "json")
    with server.serving(server_binary) as running:
        assert shardc.output(*words, "--server", running.address) == shardc.output(*words)
