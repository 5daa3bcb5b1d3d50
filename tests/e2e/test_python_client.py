"""How the Python package reaches servers: scripted ones, real ones, and its private one."""

import concurrent.futures
import contextlib
import dataclasses
import os
import re
import select
import signal
import socket
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import pytest

from tests.tools import programs, python_package
from tests.tools.certificates import issue
from tests.tools.programs import ROOT
from tests.tools.server import SERVICE, serving

shardc = python_package.load()

import grpc  # noqa: E402

from shardc.v1 import service_pb2  # noqa: E402

CONTRACTING = ROOT / "examples/seed_matmul_contracting.mlir"
# Past gRPC's own buffer for retries, even when compressed.
LARGE = service_pb2.CompileRequest(program={"data": os.urandom(1 << 20)})


@pytest.fixture(autouse=True)
def no_default_server(monkeypatch):
    monkeypatch.delenv("SHARDC_SERVER", raising=False)


class Scripted:
    """A server that takes each of `steps` for one call, and then answers all others."""

    def __init__(self, steps):
        self.steps, self.requests = list(steps), []
        self.server = grpc.server(concurrent.futures.ThreadPoolExecutor(2))
        methods = {"Compile": grpc.unary_unary_rpc_method_handler(self.compile)}
        self.server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(SERVICE, methods)]
        )
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()

    def compile(self, request, context):
        self.requests.append(request)
        if self.steps:
            self.steps.pop(0)(self, context)
        return service_pb2.CompileResponse(plan_digest=self.address).SerializeToString()


@pytest.fixture
def scripted():
    servers = []
    yield lambda *steps: servers.append(Scripted(steps)) or servers[-1]
    for started in servers:
        started.server.stop(0).wait()


def fail(code, pushback=None):
    def step(_, context):
        if pushback is not None:
            context.set_trailing_metadata([("grpc-retry-pushback-ms", pushback)])
        context.abort(code, "as scripted")

    return step


def hang(_, context):
    ended = threading.Event()
    if context.add_callback(ended.set):
        ended.wait(60)


def die_after_headers(server, context):
    context.send_initial_metadata(())
    server.server.stop(0)
    hang(server, context)


@pytest.fixture
def pauses(monkeypatch):
    """The client's waits, which are skipped."""
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.fixture
def dead_address():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


UNAVAILABLE = grpc.StatusCode.UNAVAILABLE


def test_a_large_request_is_retried_with_backoff(scripted, pauses):
    server = scripted(fail(UNAVAILABLE), fail(grpc.StatusCode.INTERNAL), fail(UNAVAILABLE))
    assert shardc.Client(server.address).compile(LARGE).plan_digest == server.address
    assert server.requests == [LARGE.SerializeToString()] * 4
    assert 0 < pauses[0] < pauses[1] < pauses[2]


def test_pushback_sets_the_wait_and_uses_no_retry(scripted, pauses):
    server = scripted(*[fail(UNAVAILABLE, "7000")] * 3)
    shardc.Client(server.address, retries=1).compile(LARGE)
    assert [7 <= pause < 10 for pause in pauses] == [True] * 3


@pytest.mark.parametrize(
    ("step", "options", "error", "calls"),
    [
        (fail(UNAVAILABLE), {"retries": 2}, "UnavailableError", 3),
        (fail(UNAVAILABLE, "1"), {"retries": 0}, "UnavailableError", 1),
        (fail(UNAVAILABLE, "-1"), {}, "UnavailableError", 1),
        (fail(UNAVAILABLE, "60000"), {"timeout": 50}, "UnavailableError", 1),
        (fail(grpc.StatusCode.RESOURCE_EXHAUSTED), {}, "LimitError", 1),
        (fail(grpc.StatusCode.UNIMPLEMENTED), {}, "UnsupportedError", 1),
    ],
)
def test_when_it_gives_up(scripted, pauses, step, options, error, calls):
    server = scripted(*[step] * 9)
    with pytest.raises(getattr(shardc, error), match="as scripted"):
        shardc.Client(server.address, **options).compile(LARGE)
    assert len(server.requests) == calls


def test_the_deadline_ends_a_call(scripted):
    with pytest.raises(shardc.DeadlineError, match=r"no answer within 0\.2 s"):
        shardc.Client(scripted(hang).address, timeout=0.2).compile(LARGE)


def test_replicas_take_turns(scripted, monkeypatch):
    servers = [scripted() for _ in range(3)]
    monkeypatch.setenv("SHARDC_SERVER", ", ".join(server.address for server in servers))
    for _ in range(6):
        shardc.compile(CONTRACTING)
    assert [len(server.requests) for server in servers] == [2, 2, 2]


def test_a_replica_that_is_dead_or_dies_fails_no_call(scripted, dead_address):
    dying, sound = scripted(die_after_headers), scripted()
    client = shardc.Client([dead_address, dying.address, sound.address], retries=0)
    assert {client.compile(LARGE).plan_digest for _ in range(4)} == {sound.address}
    assert len(dying.requests) == 1


def test_no_server_is_an_error_that_names_the_address(dead_address, pauses):
    with pytest.raises(shardc.UnavailableError, match=f"no answer from {dead_address}"):
        shardc.compile(CONTRACTING, server=dead_address)


@contextlib.contextmanager
def counting_proxy(address):
    """Passes one connection on, and lists the sizes of what the client sends."""
    sizes = []

    def relay():
        host, port = address.split(":")
        with listener.accept()[0] as near, socket.create_connection((host, port)) as far:
            while not done.is_set():
                for source in select.select([near, far], [], [], 0.02)[0]:
                    data = source.recv(1 << 16)
                    if source is near:
                        sizes.append(len(data))
                    (far if source is near else near).sendall(data)

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        thread = threading.Thread(target=relay)
        thread.start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}", sizes
        finally:
            done.set()
            thread.join()


@pytest.mark.parametrize("compress", [True, False])
def test_large_requests_are_compressed(server_binary, compress):
    text = CONTRACTING.read_text() + "// padding\n" * 500_000
    with serving(server_binary) as server, counting_proxy(server.address) as (address, sizes):
        plan = shardc.compile(text, server=shardc.Client(address, compress=compress))
    assert plan.summary.bytes_per_device == 1024
    assert (sum(sizes) < len(text) / 10) == compress


def test_mutual_tls(server_binary, tmp_path):
    ours, foreign = issue(tmp_path, "ours"), issue(tmp_path, "foreign")
    admitted, stranger = issue(tmp_path, "admitted", ours), issue(tmp_path, "stranger", foreign)
    flags = *issue(tmp_path, "compiler", ours).flags, "--tls-client-ca", ours.certificate
    good = shardc.Tls(ours.certificate, admitted.certificate, admitted.key, "compiler")
    refused = [
        None,
        dataclasses.replace(good, cert=None, key=None),
        dataclasses.replace(good, cert=stranger.certificate, key=stranger.key),
        dataclasses.replace(good, ca=foreign.certificate),
        dataclasses.replace(good, server_name="another"),
    ]
    with serving(server_binary, *map(str, flags)) as server:
        assert shardc.Client(server.address, tls=good).get_capabilities().ops
        for tls in refused:
            with pytest.raises(shardc.UnavailableError, match="TLS"):
                shardc.Client(server.address, tls=tls, retries=0).get_capabilities()

        renewed = shardc.Client(server.address, tls=refused[2], retries=0)
        stranger.certificate.write_bytes(admitted.certificate.read_bytes())
        stranger.key.write_bytes(admitted.key.read_bytes())
        assert renewed.get_capabilities().ops

    with pytest.raises(ValueError, match="both `cert` and `key`"):
        shardc.Tls(cert=admitted.certificate)
    with pytest.raises(ValueError, match="needs a server"):
        shardc.Client(tls=good)


def test_an_overloaded_server_fails_no_call(server_binary):
    program = programs.named("llm_train_unconstrained").path
    with (
        serving(server_binary, "--workers", "1", "--max-queue", "1") as server,
        concurrent.futures.ThreadPoolExecutor(6) as threads,
    ):
        plans = threads.map(lambda _: shardc.compile(program, server=server.address), range(6))
        assert len({plan.digest for plan in plans}) == 1


def test_every_method_of_the_service_can_be_called(server_binary):
    for method in service_pb2.DESCRIPTOR.services_by_name["ShardingCompiler"].methods:
        assert hasattr(shardc.Client, re.sub(r"(?<=.)(?=[A-Z])", "_", method.name).lower())
    program = {"text": CONTRACTING.read_text()}
    reshard = {"mesh": {"spec": "x=2"}, "type": "8xi8", "source": {"spec": "x"}}
    with serving(server_binary) as server:
        client = shardc.Client(server.address)
        assert client.get_capabilities().version == shardc.__version__
        verdict = client.verify(service_pb2.VerifyRequest(program=program)).verdict
        assert verdict == service_pb2.VERDICT_PASSED
        request = service_pb2.PlanReshardRequest(**reshard, target={"spec": "P()"})
        assert client.plan_reshard(request).summary.bytes_per_device == 4
        with pytest.raises(TypeError, match=r"shardc\.compile\(program, server=client\)"):
            client.compile(CONTRACTING)


# The private server. Each test has an interpreter of its own.

PRELUDE = f"""
import concurrent.futures, multiprocessing, os, pathlib, signal, sys, threading
import shardc

def received(_=None):
    return shardc.compile({str(CONTRACTING)!r}).summary.bytes_per_device

def started():
    return pathlib.Path(os.environ["STARTED"]).read_text().split()
"""


@pytest.fixture
def python(tmp_path, server_binary):
    """Runs a script with a shardc-server on PATH that notes its process id in $STARTED."""
    wrapper = tmp_path / "shardc-server"
    wrapper.write_text(f'#!/bin/sh\necho $$ >>"$STARTED"\nexec "{server_binary}" "$@"\n')
    wrapper.chmod(0o755)

    def run(script, **variables):
        paths = {"PATH": tmp_path, "PYTHONPATH": python_package.SOURCE, "STARTED": tmp_path / "ids"}
        command = [sys.executable, "-W", "error::ResourceWarning", "-c"]
        return subprocess.run(
            [*command, PRELUDE + textwrap.dedent(script)],
            env=paths | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


def ends(pid):
    """Whether the process is gone, or waits only to be reaped, within a generous time."""
    for _ in range(6000):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.01)
    return False


def test_threads_share_one_server_which_outlives_them_and_needs_no_jax(python):
    done = python("""
        for _ in range(2):
            with concurrent.futures.ThreadPoolExecutor(16) as threads:
                assert set(threads.map(received, range(32))) == {1024}
        assert "jax" not in sys.modules
        print(*started())
    """)
    assert (done.returncode, done.stderr) == (0, "")
    (server,) = done.stdout.split()
    assert ends(server)


def test_the_server_is_restarted_and_dies_with_a_killed_parent(python):
    done = python("""
        received()
        os.kill(int(started()[0]), signal.SIGKILL)
        print(received(), started()[1], flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    """)
    assert done.returncode == -signal.SIGKILL, done.stderr
    received, server = done.stdout.split()
    assert received == "1024"
    assert ends(server)


def test_calls_work_on_both_sides_of_a_fork(python):
    done = python("""
        received()
        forked = threading.Event()
        def keep_calling():
            while not forked.is_set():
                received()
        with concurrent.futures.ThreadPoolExecutor() as threads:
            busy = threads.submit(keep_calling)
            workers = multiprocessing.get_context("fork").Pool(2)
            forked.set()
            busy.result()
        with workers:
            print(workers.map(received, range(2)))
            try:
                workers.apply(shardc.compile, ("",))
            except shardc.InvalidProgramError as error:
                print(error.code, flush=True)
        if os.fork() == 0:
            sys.exit()
        servers = started()
        print(os.wait()[1], received(), started() == servers, *servers)
    """)
    lines = done.stdout.splitlines()
    assert lines[:2] == ["[1024, 1024]", "EMPTY_PROGRAM"], done.stderr
    assert lines[2].startswith("0 1024 True")
    assert all(map(ends, lines[2].split()[3:]))


def test_grpc_may_be_loaded_after_jax(python):
    done = python("import jax; print(received(), [v for v in os.environ if 'GRPC' in v])")
    assert (done.stdout, done.stderr) == ("1024 []\n", "")


def test_a_missing_or_broken_binary_is_explained(python, tmp_path):
    missing = python("received()", PATH=tmp_path / "empty").stderr.splitlines()[-1]
    assert "no shardc-server on PATH" in missing
    assert "set SHARDC_SERVER" in missing

    (tmp_path / "shardc-server").write_text("#!/bin/sh\necho no such library >&2\nexit 127\n")
    assert "did not start (no such library), with status 127" in python("received()").stderr
