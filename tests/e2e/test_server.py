"""shardc-server, as grpcurl and the shardc command see it."""

import json
import signal
import subprocess

import pytest

from tests.tools.programs import ROOT
from tests.tools.server import SERVICE, serving

EXAMPLES = ROOT / "examples"
OUTER = EXAMPLES / "seed_matmul_outer.mlir"
CONTRACTING = EXAMPLES / "seed_matmul_contracting.mlir"
HEALTH = "grpc.health.v1.Health/Check"

# grpcurl's exit codes.
DEADLINE_EXCEEDED = 64 + 4
INVALID_ARGUMENT = 64 + 3
RESOURCE_EXHAUSTED = 64 + 8


@pytest.fixture(scope="module")
def server(server_binary):
    with serving(server_binary) as running:
        yield running


def text_request(path, **fields):
    return {"program": {"text": path.read_text()}, **fields}


def test_list_and_describe(server):
    assert {SERVICE, "grpc.health.v1.Health"} <= set(server.grpcurl("list").stdout.split())
    description = server.grpcurl("describe", SERVICE).stdout
    for method in (
        "Compile",
        "Audit",
        "Explain",
        "PlanReshard",
        "Verify",
        "Diff",
        "Sweep",
        "Report",
        "Convert",
        "Calibrate",
        "Search",
        "GetCapabilities",
    ):
        assert f"rpc {method} (" in description


@pytest.mark.parametrize("service", ["", SERVICE])
def test_health(server, service):
    assert server.call(HEALTH, {"service": service}) == {"status": "SERVING"}


def test_outer_product_needs_no_collective(server):
    plan = server.call("Compile", text_request(OUTER))
    assert plan["results"][0]["sharding"]["spec"] == "P('X', 'Y')"
    assert plan["schedule"] == {}


def test_split_contraction_needs_one_all_reduce(server):
    plan = server.call("Compile", text_request(CONTRACTING))
    assert plan["results"][0]["sharding"]["spec"] == "P(None, None)"
    (collective,) = plan["schedule"]["collectives"]
    assert collective["kind"] == "COLLECTIVE_KIND_ALL_REDUCE"
    assert (collective["axes"], collective["received_bytes"]) == (["X"], "1024")


def test_keys_are_the_same_from_reflection_and_from_the_proto_files(server):
    files = ("-import-path", str(ROOT / "proto"), "-proto", "shardc/v1/service.proto")
    request = text_request(CONTRACTING)
    assert server.call("Compile", request, files) == server.call("Compile", request)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.json")), ids=lambda path: path.name)
def test_example_request(server, shardc, path):
    plan = server.call("Compile", json.loads(path.read_text()))
    assert plan["plan_digest"] == shardc.compile(path)["plan_digest"]


def test_a_sharding_of_a_reply_can_be_sent_back(server):
    sharding = server.call("Compile", text_request(OUTER))["results"][0]["sharding"]
    request = {"mesh": {"spec": "X=2,Y=2"}, "type": "4x4xf32", "source": sharding}
    plan = server.call("PlanReshard", request | {"target": {"spec": "P('X')"}})
    assert [collective["axes"] for collective in plan["schedule"]["collectives"]] == [["Y"]]


@pytest.mark.parametrize(
    ("request_", "exit_code", "code"),
    [
        ({}, INVALID_ARGUMENT, "EMPTY_PROGRAM"),
        ({"program": {"text": "module { ("}}, INVALID_ARGUMENT, "SYNTAX_ERROR"),
        (
            text_request(OUTER, overrides={"mesh": {"spec": "X=0"}}),
            INVALID_ARGUMENT,
            "INVALID_MESH",
        ),
        (
            text_request(OUTER, overrides={"mesh": {"spec": "X=65536,Y=65536"}}),
            RESOURCE_EXHAUSTED,
            "TOO_MANY_DEVICES",
        ),
        (text_request(OUTER, parts=[99]), INVALID_ARGUMENT, "UNKNOWN_FIELD"),
    ],
)
def test_a_bad_request_is_refused_and_the_server_goes_on(server, request_, exit_code, code):
    done = server.grpcurl(f"{SERVICE}/Compile", request=request_)
    assert done.returncode == exit_code
    assert f'"code": "{code}"' in done.stderr
    assert server.call("Compile", text_request(OUTER))["plan_digest"]


@pytest.mark.parametrize(
    "words",
    [
        ["compile", EXAMPLES / "llm_train_fsdp_tp.mlir"],
        ["compile", EXAMPLES / "llm_train_fsdp_tp.mlir", "--format", "json", "--values"],
        ["compile", CONTRACTING, "--format", "stablehlo"],
        ["compile", CONTRACTING, "--arg", "0=P('Z')"],
        ["compile", ROOT / "pyproject.toml"],
        ["reshard", "--mesh", "x=2,y=4", "--type", "8x8xf32", "--from", "x,y", "--to", "y,x"],
        ["verify", EXAMPLES / "loop.json"],
        ["convert", CONTRACTING],
        ["explain", CONTRACTING],
    ],
    ids=lambda words: " ".join(getattr(word, "name", word) for word in words),
)
def test_the_command_prints_the_same_either_way(server, shardc, words):
    local = shardc.run(*words)
    remote = shardc.run(*words, "--server", server.address)
    assert local.stdout or local.stderr
    assert (remote.returncode, remote.stdout) == (local.returncode, local.stdout)
    assert remote.stderr == local.stderr


def test_a_servers_capabilities_add_only_limits(server, shardc):
    local = json.loads(shardc.output("capabilities", "--format", "json"))
    remote = json.loads(
        shardc.output("capabilities", "--format", "json", "--server", server.address)
    )
    assert local.pop("limits").keys() < remote.pop("limits").keys()
    assert local == remote
    assert "max_seconds" in shardc.output("capabilities", "--server", server.address)


def test_a_request_over_four_mebibytes_is_served(server, shardc):
    padded = "// padding\n" * 500_000 + OUTER.read_text()
    assert shardc.compile("-", "--server", server.address, stdin=padded)["plan_digest"]


def test_a_reply_over_four_mebibytes_is_received(server, shardc):
    text = OUTER.read_text().replace('"result"', f'"{"r" * 5_000_000}"')
    plan = shardc.compile("-", "--server", server.address, stdin=text)
    assert len(plan["results"][0]["name"]) == 5_000_000


def test_a_port_in_use_is_refused(server, server_binary):
    command = [server_binary, "--listen", server.address]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert f"cannot listen on {server.address}" in done.stderr


@pytest.mark.parametrize(
    "words", [["--listen", "nowhere"], ["--max-ops", "-1"], ["--workers", "0"], ["--x"], ["x"]]
)
def test_wrong_usage(server_binary, words):
    done = subprocess.run([server_binary, *words], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "see shardc-server --help" in done.stderr


def test_limits_are_flags(server_binary):
    with serving(server_binary, "--max-request-bytes", "500") as server:
        assert server.call("GetCapabilities", {})["limits"]["max_request_bytes"] == "500"
        done = server.grpcurl(f"{SERVICE}/Compile", request=text_request(OUTER))
        assert done.returncode == RESOURCE_EXHAUSTED
        assert "--max-request-bytes" in done.stderr


def test_the_time_limit_stops_a_request(server_binary, shardc):
    with serving(server_binary, "--max-seconds", "0") as server:
        done = server.grpcurl(f"{SERVICE}/Compile", request=text_request(OUTER))
        assert done.returncode == DEADLINE_EXCEEDED
        assert shardc.run("compile", OUTER, "--server", server.address).returncode == 4


def test_a_draining_server_says_so_but_still_serves(server_binary):
    with serving(server_binary, "--drain-notice", "600") as server:
        server.process.send_signal(signal.SIGTERM)
        assert any(server.call(HEALTH, {})["status"] == "NOT_SERVING" for _ in range(100))
        assert server.call("Compile", text_request(OUTER))["plan_digest"]


def test_sigterm_ends_the_server_and_clients_are_told(server_binary, shardc):
    with serving(server_binary) as server:
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(timeout=60) == 0
        done = shardc.run("compile", OUTER, "--server", server.address)
        assert done.returncode == 4
        assert f"no answer from {server.address}" in done.stderr
