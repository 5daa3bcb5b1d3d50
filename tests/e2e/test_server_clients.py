"""How the shardc command reaches servers: addresses, retries and TLS."""

import contextlib
import shutil
import subprocess
import time
import types
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.load import calls, replicas
from tests.tools.certificates import issue
from tests.tools.programs import ROOT
from tests.tools.server import ANY_PORT, SERVICE, WITH_METRICS, reserved_address, serving

OUTER = ROOT / "examples" / "seed_matmul_outer.mlir"
UNAVAILABLE = grpc.StatusCode.UNAVAILABLE
COMPILES = 'shardc_requests_total{method="Compile",status="OK"}'
RECEIVED = 'shardc_request_bytes_total{method="Compile"}'


@pytest.fixture(scope="module")
def server(server_binary):
    with serving(server_binary, *WITH_METRICS) as running:
        yield running


@pytest.fixture(scope="module")
def nobody():
    with reserved_address() as address:
        yield address


def exit_code(shardc, *flags):
    return shardc.run("compile", OUTER, *flags).returncode


# Addresses


def test_the_environment_names_the_default_server(shardc, server, nobody, monkeypatch):
    monkeypatch.setenv("SHARDC_SERVER", nobody)
    assert exit_code(shardc, "--retries", 0) == 4
    assert exit_code(shardc, "--server", server.address) == 0
    assert exit_code(shardc, "--server", "local") == 0
    monkeypatch.setenv("SHARDC_SERVER", "")
    assert exit_code(shardc) == 0
    monkeypatch.setenv("SHARDC_SERVER", "nowhere")
    assert exit_code(shardc) == 2


def test_replicas_that_are_down_cost_no_retry(shardc, server, nobody):
    for address in (f"{nobody},{server.address},{nobody}", f"dns:///{server.address}"):
        assert exit_code(shardc, "--server", address, "--retries", 0) == 0


def test_a_replica_that_drains_is_left_out(shardc, server, server_binary):
    with serving(server_binary, "--drain-notice", 600, *WITH_METRICS) as draining:
        draining.process.terminate()
        draining.await_metric("shardc_ready", 0)
        assert exit_code(shardc, "--server", f"dns:///{draining.address}", "--retries", 0) == 4
        replicas_ = ",".join([draining.address] * 3 + [server.address])
        assert exit_code(shardc, "--server", replicas_, "--retries", 0) == 0
        assert COMPILES not in draining.metrics()
        assert exit_code(shardc, "--server", draining.address) == 0


def test_compression_shrinks_the_request_and_keeps_the_output(shardc, server):
    text = OUTER.read_text() + " " * 100_000
    before = server.metrics().get(RECEIVED, 0)
    plan = shardc.compile("-", "--server", server.address, "--compression", "gzip", stdin=text)
    assert server.metrics()[RECEIVED] - before < 2000
    assert plan == shardc.compile("-", stdin=text)


def test_a_long_error_passes_through_nginx(shardc, server):
    text = OUTER.read_text().replace("%arg1,", "%" + "x" * 99_999 + ",")
    with replicas.nginx([server.address] * 3) as address:
        done = shardc.run("compile", "-", "--server", address, stdin=text)
    assert (done.returncode, done.stderr) == (3, shardc.run("compile", "-", stdin=text).stderr)


# Retries


@contextlib.contextmanager
def failing_first(server, failures, fail):
    """A proxy of `server` that fails its first calls. Gives its address and the calls' times."""
    times = []

    def handle(request, context):
        times.append(time.monotonic())
        if len(times) <= failures:
            fail(context)
        with calls.connect(server.address) as channel:
            return calls.start(channel, request).result()

    methods = {"Compile": grpc.unary_unary_rpc_method_handler(handle)}
    handlers = [grpc.method_handlers_generic_handler(SERVICE, methods)]
    proxy = grpc.server(ThreadPoolExecutor(1), handlers, options=[("grpc.so_reuseport", 0)])
    port = proxy.add_insecure_port(ANY_PORT)
    proxy.start()
    try:
        yield f"127.0.0.1:{port}", times
    finally:
        proxy.stop(None).wait()


def refuse(code=UNAVAILABLE, pushback=None, after_headers=False):
    def fail(context):
        if after_headers:
            context.send_initial_metadata([("begun", "yes")])
        if pushback is not None:
            context.set_trailing_metadata([("grpc-retry-pushback-ms", pushback)])
        context.abort(code, "no")

    return fail


@pytest.mark.parametrize(
    ("fail", "flags", "attempts", "code"),
    [
        (refuse(), (), 3, 0),
        (refuse(after_headers=True), (), 3, 0),
        (refuse(grpc.StatusCode.INTERNAL), (), 3, 0),
        (refuse(), ("--retries", 1), 2, 4),
        (refuse(pushback="-1"), (), 1, 4),
        (refuse(pushback="soon"), (), 1, 4),
        (refuse(pushback="900000"), ("--timeout", 100), 1, 4),
        (refuse(grpc.StatusCode.INVALID_ARGUMENT), (), 1, 3),
    ],
    ids=["shed", "mid-call", "reset", "too few", "stop", "malformed", "too late", "our fault"],
)
def test_retries_of_a_request_larger_than_grpcs_buffer(shardc, server, fail, flags, attempts, code):
    text = OUTER.read_text() + " " * 1_000_000
    with failing_first(server, 2, fail) as (address, times):
        done = shardc.run("compile", "-", "--server", address, *flags, stdin=text)
    assert (len(times), done.returncode) == (attempts, code)


def test_a_retry_never_comes_before_the_pushback(shardc, server):
    with failing_first(server, 1, refuse(pushback="300")) as (address, times):
        assert exit_code(shardc, "--server", address) == 0
    assert times[1] - times[0] >= 0.3


# TLS


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    """Two authorities, `ours` and `foreign`, each with a server and a client."""

    def family(name):
        folder = tmp_path_factory.mktemp(name)
        authority = issue(folder, name)
        server, client = (issue(folder, each, authority) for each in ("shardc.test", "client"))
        trust = ("--tls-ca", authority.certificate)
        return types.SimpleNamespace(
            ca=authority.certificate, server=server, client=client, trust=trust
        )

    return types.SimpleNamespace(ours=family("ours"), foreign=family("foreign"))


def admitted(shardc, server, *flags):
    code = exit_code(shardc, "--server", server.address, "--retries", 0, *flags)
    assert code in (0, 4)
    return code == 0


def test_a_client_verifies_the_server(shardc, server_binary, pki):
    with serving(server_binary, *pki.ours.server.flags) as server:
        assert admitted(shardc, server, *pki.ours.trust)
        assert admitted(shardc, server, *pki.ours.trust, "--tls-server-name", "shardc.test")
        assert not admitted(shardc, server, *pki.ours.trust, "--tls-server-name", "other.test")
        assert not admitted(shardc, server, *pki.foreign.trust)
        assert not admitted(shardc, server, "--tls")
        assert not admitted(shardc, server)


def test_tls_never_falls_back_to_plain_text(shardc, server):
    assert not admitted(shardc, server, "--tls")


def test_mutual_tls_admits_only_our_clients(shardc, server_binary, pki):
    flags = (*pki.ours.server.flags, "--tls-client-ca", pki.ours.ca, "--health-listen", ANY_PORT)
    with serving(server_binary, *flags) as server, calls.connect(server.health_address) as probes:
        assert admitted(shardc, server, *pki.ours.trust, *pki.ours.client.flags)
        assert not admitted(shardc, server, *pki.ours.trust)
        assert not admitted(shardc, server, *pki.ours.trust, *pki.foreign.client.flags)
        assert calls.start(probes, b"", calls.CHECK).result() == calls.SERVING


def test_rotation_is_picked_up_and_never_leaves_a_gap(shardc, server_binary, pki, tmp_path):
    old, new = pki.ours, pki.foreign
    certificate = shutil.copy(old.server.certificate, tmp_path / "tls.crt")
    key = shutil.copy(old.server.key, tmp_path / "tls.key")
    ca = shutil.copy(old.ca, tmp_path / "ca.crt")
    flags = ("--tls-cert", certificate, "--tls-key", key, "--tls-client-ca", ca)
    with serving(server_binary, *flags, stderr=subprocess.PIPE) as server:
        shutil.copy(new.server.certificate, certificate)
        assert admitted(shardc, server, *old.trust, *old.client.flags)
        shutil.copy(new.server.key, key)
        assert admitted(shardc, server, *new.trust, *old.client.flags)
        shutil.copy(new.ca, ca)
        assert not admitted(shardc, server, *new.trust, *old.client.flags)
        key.unlink()
        assert admitted(shardc, server, *new.trust, *new.client.flags)
        assert server.stop() == 0
        log = server.process.stderr.read()
    assert (log.count('"tls_reloaded"'), log.count('"tls_reload_failed"')) == (2, 2)


def test_a_broken_configuration_is_refused_by_both_ends(shardc, server_binary, pki, nobody):
    certificate, key = pki.ours.server.certificate, pki.ours.server.key
    whole = pki.ours.server.flags
    weak = key.with_name("weak.key")
    subprocess.run(["openssl", "genrsa", "-out", weak, "1024"], check=True, capture_output=True)
    for flags, code, cause in [
        (("--tls-cert", certificate), 2, "both --tls-cert and --tls-key"),
        (("--tls-key", key), 2, "both --tls-cert and --tls-key"),
        (("--tls-client-ca", pki.ours.ca), 2, "both --tls-cert and --tls-key"),
        ((*whole, "--tls-key", key.with_name("missing")), 1, "cannot read"),
        ((*whole, "--tls-key", pki.ours.client.key), 1, "is not the key of"),
        ((*whole, "--tls-key", weak), 1, "too weak a key"),
        ((*whole, "--tls-key", certificate), 1, "holds no private key"),
        ((*whole, "--tls-cert", key), 1, "holds no certificate"),
        ((*whole, "--tls-client-ca", OUTER), 1, "holds no certificate"),
    ]:
        command = [server_binary, "--listen", ANY_PORT, *flags]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert (done.returncode, cause in done.stderr) == (code, True), flags
        if "--tls-client-ca" not in flags:
            done = shardc.run("compile", OUTER, "--server", nobody, *flags)
            assert (done.returncode, cause in done.stderr) == (2, True), flags
