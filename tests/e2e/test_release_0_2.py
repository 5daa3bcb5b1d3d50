"""Clients, requests, plans and baselines of 0.2.0 still work. `saved_by_0_2` holds its files."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.tools.programs import ROOT, TESTS
from tests.tools.server import serving

COMMIT = "c71fe618887d10069fab9930e6df682f8bd74452"
SAVED = TESTS / "e2e" / "saved_by_0_2"
# With it, grpcurl knows only the messages of 0.2.0, as a client that was built then does.
OLD_CLIENT = ("-protoset", str(SAVED / "api.binpb"))
BASELINE = SAVED / "matmul.baseline.json"
PROGRAM = ROOT / "examples" / "bazel" / "matmul.mlir"


@pytest.fixture(scope="module")
def server(server_binary):
    with serving(server_binary) as running:
        yield running


@pytest.mark.parametrize("name", ["matmul", "mlp", "loop"])
def test_its_requests_get_the_same_answer_from_every_method(shardc, server, name):
    path = SAVED / f"{name}.request.json"
    request, printed = json.loads(path.read_text()), shardc.compile(path)
    plan = server.call("Compile", request, OLD_CLIENT)
    assert plan["plan_digest"] == printed["plan_digest"]
    assert plan["summary"]["bytes_per_device"] == printed["summary"]["bytes_per_device"]
    assert "planner" not in plan["summary"]
    program = {"program": request["program"]}
    assert server.call("Verify", program, OLD_CLIENT)["verdict"] == "VERDICT_PASSED"
    assert server.call("Explain", program, OLD_CLIENT)["explanation"]["causes"]
    converted = {"program": server.call("Convert", program, OLD_CLIENT)["program"]}
    assert server.call("Compile", converted, OLD_CLIENT)["plan_digest"] == plan["plan_digest"]


def test_its_other_methods_answer(server):
    request = {"mesh": {"spec": "x=2"}, "type": "8xf32"}
    request |= {"source": {"spec": "x"}, "target": {"spec": "P()"}}
    assert server.call("PlanReshard", request, OLD_CLIENT)["summary"]["bytes_per_device"] == "16"
    assert server.call("GetCapabilities", {}, OLD_CLIENT)["ops"]


def test_its_baseline_gates_and_says_what_it_does_not_gate(shardc, server, tmp_path):
    done = shardc.run("compile", PROGRAM, "--baseline", BASELINE)
    assert done.returncode == 0
    assert "gates neither memory nor time; save it again" in done.stderr
    for flags in ([], ["--only-worse"]):
        done = shardc.run("compile", PROGRAM, "--baseline", BASELINE, "--result=0=P()", *flags)
        assert done.returncode == 1
    assert shardc.run("compile", PROGRAM, "--baseline", BASELINE, "--only-worse").returncode == 0

    checks = {"baseline": json.loads(BASELINE.read_text())}
    plan = server.call("Compile", {"program": {"text": PROGRAM.read_text()}, "checks": checks})
    assert [d["code"] for d in plan["diagnostics"]] == ["STALE_BASELINE"]
    assert "violations" not in plan

    renewed = shutil.copy(BASELINE, tmp_path)
    shardc.output("compile", PROGRAM, "--baseline", renewed, "--update-baseline")
    assert shardc.run("compile", PROGRAM, "--baseline", renewed, "--strict").stderr == ""


def test_its_plans_open(shardc):
    assert shardc.output("diff", BASELINE, PROGRAM) == "the plans are the same\n"
    assert shardc.run("diff", BASELINE, PROGRAM, "--result=0=P()").returncode == 1


USE_PACKAGE = """
import sys, shardc
plan = shardc.compile(sys.argv[1], hardware="h100", server=sys.argv[2])
repr(plan), repr(plan.explain()), plan.suggestions()
print(shardc.__version__, plan.digest, [(c.kind, c.received_bytes) for c in plan.schedule])
try:
    shardc.compile(sys.argv[1], mesh="X=0", server=sys.argv[2])
except shardc.InvalidProgramError as error:
    print(error.code)
"""


def test_its_python_package_works_with_this_server(shardc, server, tmp_path):
    wanted = ["git", "archive", COMMIT, "client/python", "core/api/api.h", "proto"]
    archive = subprocess.run(wanted, cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip("this checkout lacks the history of 0.2.0")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    source = tmp_path / "client" / "python"
    subprocess.run([sys.executable, source / "generate.py"], check=True)
    program = ROOT / "examples" / "seed_matmul_contracting.mlir"
    said = subprocess.check_output(
        [sys.executable, "-c", USE_PACKAGE, program, server.address],
        cwd=source,
        env=os.environ | {"PYTHONPATH": str(source)},
        text=True,
    )
    digest = shardc.compile(program, "--hardware", "h100")["plan_digest"]
    assert said == f"0.2.0 {digest} [('all_reduce', 1024)]\nINVALID_MESH\n"
