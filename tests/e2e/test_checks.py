"""Checks, diffs, sweeps, audits and reports through every door: the command, grpcurl and Python."""

import concurrent.futures
import gzip
import json

import pytest

from tests.tools import python_package
from tests.tools.programs import ROOT, TESTS
from tests.tools.server import ANY_PORT, SERVICE, serving

package = python_package.load()

import grpc  # noqa: E402
from google.protobuf import any_pb2, json_format  # noqa: E402

from shardc.v1 import plan_pb2, service_pb2, sweep_pb2  # noqa: E402

CONTRACTING = ROOT / "examples" / "seed_matmul_contracting.mlir"
OUTER = ROOT / "examples" / "seed_matmul_outer.mlir"
FIRST_RELEASE = TESTS / "e2e" / "plan_of_first_release.json"
FAILURES = [
    ("max_bytes", "OVER_BUDGET"),
    ("baseline", "BASELINE_DIFFERS"),
    ("strict", "STRICT_WARNINGS"),
]


@pytest.fixture(scope="module")
def server(server_binary):
    with serving(server_binary) as running:
        yield running


@pytest.fixture(scope="module")
def baseline(shardc, tmp_path_factory):
    path = tmp_path_factory.mktemp("checks") / "outer.json"
    shardc.output("compile", OUTER, "--baseline", path, "--update-baseline")
    return path


@pytest.fixture(scope="module")
def gate(baseline):
    """Flags under which CONTRACTING has FAILURES."""
    return ["--max-bytes", 1000, "--max-collectives", 1, "--strict", "--baseline", baseline]


@pytest.fixture(scope="module")
def request_with_checks(baseline):
    checks = {"max_bytes": 1000, "max_collectives": 1, "strict": True}
    checks["baseline"] = json.loads(baseline.read_text())
    return {"program": {"text": CONTRACTING.read_text()}, "checks": checks}


def test_every_door_gives_the_same_violations(shardc, server, baseline, gate, request_with_checks):
    done = shardc.run("compile", CONTRACTING, *gate, "--format", "json")
    printed = json.loads(done.stdout)
    assert done.returncode == 1
    assert [(v["check"], v["code"]) for v in printed["violations"]] == FAILURES
    assert printed["request_digest"] + "\n" == shardc.output("digest", CONTRACTING, *gate)

    called = server.call("Compile", request_with_checks, flags=("-emit-defaults",))
    assert [v["cause"] for v in called["violations"]] == [v["cause"] for v in printed["violations"]]
    assert called["request_digest"] == printed["request_digest"]

    checks = package.Checks(max_bytes=1e3, max_collectives=1, strict=True, baseline=baseline)
    plan = package.compile(CONTRACTING, checks=checks, server=server.address)
    over, differs, strict = plan.violations
    assert [(v.check, v.code) for v in plan.violations] == FAILURES
    assert (over.figure, over.budget, strict.warning_codes) == (1024, 1000, ("UNUSED_MESH_AXIS",))
    assert [(c.kind, c.bytes) for c in differs.diff.added] == [("all_reduce", 1024)]
    assert "OVER_BUDGET" in repr(plan)


def test_a_request_file_brings_checks_and_flags_win(shardc, request_with_checks):
    def codes(*flags):
        done = shardc.run("compile", "-", *flags, stdin=json.dumps(request_with_checks))
        assert done.returncode == 1
        return [code for _, code in FAILURES if f"[{code}]" in done.stderr]

    assert codes() == [code for _, code in FAILURES]
    assert codes("--max-bytes", "1KiB", "--allow", "UNUSED_MESH_AXIS") == ["BASELINE_DIFFERS"]
    # The summary of its baseline does not make it a saved plan.
    assert (
        shardc.run("diff", CONTRACTING, "-", stdin=json.dumps(request_with_checks)).returncode == 0
    )


def test_violations_in_a_saved_plan_are_no_part_of_it(shardc, gate, tmp_path):
    path = tmp_path / "failed.json"
    path.write_text(shardc.run("compile", CONTRACTING, *gate, "--format", "json").stdout)
    assert shardc.compile(CONTRACTING, "--baseline", path)["violations"] == []


@pytest.fixture(scope="module")
def older_server(server):
    """Refuses what 0.3.0 did not know, as that did, and passes all else to `server`."""

    def refuse(context, status, code, cause):
        detail = any_pb2.Any()
        detail.Pack(plan_pb2.Diagnostic(code=code, cause=cause))
        # A google.rpc.Status with that code and that detail.
        head = bytes([0x08, status.value[0], 0x1A, detail.ByteSize()])
        context.set_trailing_metadata(
            [("grpc-status-details-bin", head + detail.SerializeToString())]
        )
        context.abort(status, cause)

    def compile(data, context):
        request = service_pb2.CompileRequest.FromString(data)
        new_parts = [part for part in request.parts if part > service_pb2.PART_CALL_STACKS]
        if request.HasField("checks") or new_parts:
            refuse(context, grpc.StatusCode.INVALID_ARGUMENT, "UNKNOWN_FIELD", "0.3.0 lacks it")
        try:
            return package.Client(server.address).compile(request).SerializeToString()
        except package.LimitError as error:
            refuse(context, grpc.StatusCode.RESOURCE_EXHAUSTED, error.code, "it is past a limit")
        except package.InvalidProgramError as error:
            refuse(context, grpc.StatusCode.INVALID_ARGUMENT, error.code, "it is not valid")

    methods = {"Compile": grpc.unary_unary_rpc_method_handler(compile)}
    handlers = [grpc.method_handlers_generic_handler(SERVICE, methods)]
    older = grpc.server(concurrent.futures.ThreadPoolExecutor(1), handlers)
    port = older.add_insecure_port(ANY_PORT)
    older.start()
    yield f"127.0.0.1:{port}"
    older.stop(None).wait()


def test_the_command_gates_against_an_older_server(shardc, older_server, gate):
    for words, exit_code in [
        (["compile", CONTRACTING, *gate], 1),
        (["compile", OUTER, *gate, "--hardware", "h100"], 0),
        (["compile", CONTRACTING, *gate, "--only-worse"], 1),
        (["diff", OUTER, CONTRACTING], 1),
    ]:
        here, there = shardc.run(*words), shardc.run(*words, "--server", older_server)
        assert (there.returncode, there.stderr) == (exit_code, here.stderr)
    done = shardc.run("compile", OUTER, "--breakdown", "--server", older_server)
    assert (done.returncode, "too old" in done.stderr) == (4, True)


def test_the_command_sweeps_and_reports_with_an_older_server(shardc, older_server):
    for words in [
        ["sweep", CONTRACTING, "--devices", 8, "--hardware", "h100", "--format", "json"],
        ["sweep", CONTRACTING, "--devices", 4, "--memory-limit", 3400, "--all"],
    ]:
        here, there = shardc.run(*words), shardc.run(*words, "--server", older_server)
        assert (there.returncode, there.stdout, there.stderr) == (0, here.stdout, here.stderr)
    assert "does not fit" in there.stdout
    words = ["sweep", TESTS / "e2e" / "sweep_with_shard_map.mlir", "--devices", 8]
    assert "no winner" in shardc.output(*words, "--server", older_server)
    page = shardc.output("report", CONTRACTING, "--no-suggestions", "--server", older_server)
    assert "COLLECTIVE_KIND_ALL_REDUCE" in page
    with pytest.raises(package.UnsupportedError, match="as new as this package"):
        package.sweep(CONTRACTING, devices=4, server=older_server)


def test_every_door_fails_only_on_what_is_worse(shardc, server, baseline):
    flags = ["--baseline", baseline, "--tolerance", "105%", "--format", "json"]
    [printed] = json.loads(shardc.run("compile", CONTRACTING, *flags).stdout)["violations"]
    assert printed["totals"] == ["bytes_per_device", "collective_count", "peak_memory_bytes"]
    checks = {"baseline": json.loads(baseline.read_text()), "tolerance": 1.05}
    request = {"program": {"text": CONTRACTING.read_text()}, "checks": checks}
    [called] = server.call("Compile", request)["violations"]
    checks["baseline"] = baseline
    [own] = package.compile(CONTRACTING, checks=checks, server=server.address).violations
    assert called["cause"] == own.cause == printed["cause"]
    assert called["totals"] == list(own.totals) == printed["totals"]


def test_every_door_gives_the_same_sweep(shardc, server):
    flags = ["--devices", 8, "--hardware", "h100", "--items-per-step", 8, "--format", "json"]
    printed = json_format.Parse(shardc.output("sweep", OUTER, *flags), sweep_pb2.SweepResponse())
    request = {"program": {"text": OUTER.read_text()}, "device_count": 8, "items_per_step": 8}
    called = server.call("Sweep", request | {"options": {"hardware": {"name": "h100"}}})
    assert json_format.ParseDict(called, sweep_pb2.SweepResponse()) == printed
    ranking = package.sweep(OUTER, devices=8, hardware="h100", tokens=8, server=server.address)
    assert (ranking.message, len(ranking.trials)) == (printed, 4)
    assert ",".join(f"{name}={size}" for name, size in ranking.best.mesh.items()) == printed.best


def test_every_door_gives_the_same_audit(shardc, server):
    module = TESTS / "compiled" / "llm_mlp_2d.gpu.hlo"
    done = shardc.run("audit", module, "--max-bytes", 0, "--format", "json")
    printed = json_format.Parse(done.stdout, service_pb2.CompileResponse())
    assert (done.returncode, printed.violations[0].code) == (1, "OVER_BUDGET")
    request = {"program": {"text": module.read_text()}, "checks": {"max_bytes": 0}}
    called = json_format.ParseDict(server.call("Audit", request), service_pb2.CompileResponse())
    own = package.audit(module, checks={"max_bytes": 0}, server=server.address).message
    for field in ("summary", "violations", "arguments", "plan_digest"):
        assert getattr(called, field) == getattr(own, field) == getattr(printed, field)


def test_every_door_gives_the_same_report_and_export(shardc, server, tmp_path):
    page = shardc.output("report", CONTRACTING)
    request = {"compile": {"program": {"text": CONTRACTING.read_text()}}}
    assert server.call("Report", request | {"title": str(CONTRACTING)})["html"] == page
    plan = package.compile(CONTRACTING, server=server.address)
    plan.report(tmp_path / "plan.html", title=str(CONTRACTING))
    assert (tmp_path / "plan.html").read_text() == page
    assert plan.export() == shardc.export(CONTRACTING)
    assert plan.export("shard") == shardc.output("compile", CONTRACTING, "--format", "shard")
    module = TESTS / "compiled" / "llm_mlp_2d.gpu.hlo"
    audited = package.audit(module, server=server.address)
    assert audited.report(title=str(module)) == shardc.output("report", module)


def test_python_has_the_options_of_the_command(shardc, server):
    text = CONTRACTING.read_text().replace("8x16x", "?x16x").replace("8x32x", "?x32x")
    flags = ["--size", "0=0:6", "--hardware", "h100", "--minimize-bytes"]
    options = {"sizes": {0: {0: 6}}, "hardware": "h100", "minimize_bytes": True}
    plan = package.compile(text, **options, server=server.address)
    assert (plan.digest, plan.summary.exact) == (
        shardc.compile("-", *flags, stdin=text)["plan_digest"],
        True,
    )
    flags += ["--seed", 3, "--range", "1=2:5", "--format", "json"]
    printed = shardc.output("verify", "-", *flags, stdin=text)
    verification = plan.verify(seed=3, ranges={1: (2, 5)})
    assert verification
    assert verification.message == json_format.Parse(printed, service_pb2.VerifyResponse())


def test_every_door_gives_the_same_diff(shardc, server):
    printed = json.loads(shardc.run("diff", OUTER, CONTRACTING, "--format", "json").stdout)
    plans = {"old": shardc.compile(OUTER), "new": shardc.compile(CONTRACTING)}
    called = server.call("Diff", plans, flags=("-emit-defaults",))
    diff = package.diff(OUTER, CONTRACTING, server=server.address)
    assert (printed["differs"], called["differs"], diff.differs) == (True, True, True)
    assert len(diff.totals) == 4
    for name, total in diff.totals.items():
        assert called["summary"][name] == printed["summary"][name]
        assert total.change == int(printed["summary"][name]["change"]) != 0
    assert [c["bytes"] for c in called["added"]] == [c["bytes"] for c in printed["added"]]
    specs = [c["new"]["spec"] for c in printed["arguments"]]
    assert [c["new"]["sharding"]["spec"] for c in called["arguments"]] == specs
    assert [change.new.spec for change in diff.arguments] == specs
    assert "P('X', None) -> P(None, 'X')" in repr(diff)


def test_python_saves_plans_and_reads_those_of_any_release(shardc, server, tmp_path):
    plan = package.compile(CONTRACTING, server=server.address)
    plan.save(tmp_path / "plan.json")
    assert shardc.run("compile", CONTRACTING, "--baseline", tmp_path / "plan.json").returncode == 0
    zipped = tmp_path / "first.json.gz"
    zipped.write_bytes(gzip.compress(FIRST_RELEASE.read_bytes()))
    assert not package.diff(zipped, plan).differs
    assert package.diff(plan, CONTRACTING, mesh="X=4,Y=1").mesh_changed
    assert not package.compile(
        CONTRACTING, checks={"baseline": plan}, server=server.address
    ).violations
    for damage in (zipped.read_bytes()[:40], b"{}", b"{"):
        zipped.write_bytes(damage)
        with pytest.raises(package.InvalidProgramError, match="the saved plan is damaged"):
            package.diff(zipped, plan)
    with pytest.raises(TypeError, match="no effect"):
        package.diff(plan, plan, hardware="h100")
    with pytest.raises(ValueError, match="max_memory is '80GiB'"):
        package.compile(CONTRACTING, checks={"max_memory": "80GiB"}, server=server.address)
