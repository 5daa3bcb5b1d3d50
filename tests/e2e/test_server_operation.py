"""shardc-server as an operator sees it: health, admission, drain, connections, log and metrics."""

import gzip
import json
import os
import re
import signal
import subprocess
import threading
import time
import zlib

import grpc
import pytest

from tests.load import calls, http2, limits
from tests.load.calls import CHECK, NOT_SERVING, SERVING, WATCH, connect, outcome, start
from tests.tools.certificates import issue
from tests.tools.programs import ROOT
from tests.tools.server import (
    ANY_PORT,
    SERVICE,
    WITH_METRICS,
    cpu_seconds_of,
    memory_bytes_of,
    serving,
    wait_until,
)

OUTER = ROOT / "examples" / "seed_matmul_outer.mlir"
VERIFY = f"/{SERVICE}/Verify"
ONE_WORKER = ("--workers", 1, "--max-verify-work", 10**15, *WITH_METRICS)
BUSY, WAITING = "shardc_busy_workers", "shardc_queue_length"


def small(padding=0):
    return calls.compile_request(OUTER.read_bytes() + b" " * padding)


def endless():
    """A verification that would take hours, and needs little memory."""
    tensor = "tensor<512x512xf32>"
    text = f"""sdy.mesh @mesh = <["x"=2]>
    func.func @main(%x: {tensor}) -> {tensor} {{
      %0 = stablehlo.negate %x : {tensor}\n"""
    for i in range(2000):
        text += f"%{i + 1} = stablehlo.dot_general %{i}, %x, contracting_dims = [1] x [0]"
        text += f" : ({tensor}, {tensor}) -> {tensor}\n"
    text += f"return %2000 : {tensor} }}"
    return calls.encode("shardc.v1.VerifyRequest", program={"text": text})


def occupy(server, channel, **options):
    call = start(channel, endless(), VERIFY, **options)
    server.await_metric(BUSY, 1)
    return call


def health(channel, service=""):
    return start(channel, calls.health_request(service), CHECK).result()


def watch(channel, service=""):
    return channel.unary_stream(WATCH)(calls.health_request(service), timeout=120)


@pytest.fixture(scope="module")
def server(server_binary):
    flags = ("--max-queue", 2, "--max-queue-bytes", "1MB", "--max-request-bytes", "8MB")
    with serving(server_binary, *ONE_WORKER, *flags) as running:
        yield running


@pytest.fixture
def channel(server):
    """Closing it cancels what a test left running."""
    with connect(server.address) as connected:
        yield connected
    server.await_metric(BUSY, 0)


# Health and reflection


def test_health_of_an_unknown_service(channel):
    assert outcome(start(channel, calls.health_request("other"), CHECK)) == "NOT_FOUND"
    watching = watch(channel, "other")
    assert next(watching) == calls.SERVICE_UNKNOWN
    assert not watching.done()


def test_health_lists_every_service(server):
    listed = server.call(calls.LIST.removeprefix("/"), {})["statuses"]
    assert listed == {name: {"status": "SERVING"} for name in ("", SERVICE, "liveness")}


def test_a_compressed_health_check_is_understood(server):
    with http2.Connection(server.address) as connection:
        request = gzip.compress(calls.health_request("liveness"))
        assert b"\0\0\0\0\2" + SERVING in connection.call(CHECK, request, "gzip")


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_both_versions_of_reflection_answer(channel, version):
    list_services = b"\x3a\x00"
    ask = channel.stream_stream(f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo")
    assert SERVICE.encode() in next(ask(iter([list_services])))


def test_every_caller_of_a_full_queue_can_hold_reflection_open(server_binary):
    """As grpcurl does until its call ends."""
    finished = threading.Event()

    def list_services_and_stay():
        yield b"\x3a\x00"
        finished.wait(120)

    flags = ("--workers", 1, "--max-queue", 64)
    with serving(server_binary, *flags) as server, connect(server.address) as channel:
        ask = channel.stream_stream("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
        try:
            streams = [ask(list_services_and_stay()) for _ in range(65)]
            assert all(SERVICE.encode() in next(stream) for stream in streams)
        finally:
            finished.set()


def test_reflection_can_be_switched_off(server_binary):
    with serving(server_binary, "--no-reflection") as server, connect(server.address) as channel:
        assert "does not support the reflection API" in server.grpcurl("list").stderr
        assert outcome(start(channel, small())) == "OK"


@pytest.mark.parametrize("flag", ["--health-listen", "--metrics-listen"])
def test_any_port_in_use_is_refused(server, server_binary, flag):
    command = [server_binary, "--listen", ANY_PORT, flag, server.address]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert f"cannot listen on {server.address}; give {flag}" in done.stderr


# Errors and sizes


def test_a_long_error_always_arrives(channel):
    request = calls.compile_request(
        OUTER.read_bytes().replace(b"%arg1,", b"%" + b"x" * 99_999 + b",")
    )
    assert {outcome(start(channel, request)) for _ in range(20)} == {"UNDEFINED_VALUE"}


def test_a_name_that_is_not_utf8_leaves_the_reply_readable(server, shardc):
    text = OUTER.read_text().replace('"result"', r'"a\FFb"')
    plan = shardc.compile("-", "--server", server.address, stdin=text)
    assert "a\ufffdb" in json.dumps(plan, ensure_ascii=False)


@pytest.mark.parametrize(
    "message", [b"\xff", b"\x0a\x03\x0a\x01\xff", b"\x0b" * 101 + b"\x0c" * 101], ids=range(3)
)
def test_a_message_that_does_not_parse_is_named_as_such(channel, message):
    assert outcome(start(channel, message)) == "INVALID_REQUEST"


@pytest.mark.parametrize("algorithm", list(grpc.Compression), ids=lambda each: each.name)
def test_compression_changes_neither_the_reply_nor_the_limit(channel, algorithm):
    request = small(padding=5_000_000)
    reply = start(channel, request).result()
    assert start(channel, request, compression=algorithm).result() == reply
    assert outcome(start(channel, small(9_000_000), compression=algorithm)) == "REQUEST_TOO_LARGE"


@pytest.mark.parametrize(
    ("encoding", "spoil", "answer"),
    [
        ("gzip", lambda data: gzip.compress(data)[:-9], b"damaged or cut short"),
        ("deflate", lambda data: zlib.compress(data)[:-1] + b"?", b"damaged or cut short"),
        ("gzip", lambda data: data, b"damaged or cut short"),
        ("gzip", lambda data: gzip.compress(data + bytes(9_000_000)), b"--max-request-bytes"),
    ],
    ids=["short", "checksum", "plain", "long"],
)
def test_bad_compressed_bytes_are_refused(server, encoding, spoil, answer):
    with http2.Connection(server.address) as connection:
        assert answer in connection.call(calls.COMPILE, spoil(small()), encoding)


def test_grpc_buffers_only_so_much_of_a_huge_message(server_binary):
    flags = ("--max-request-bytes", "1MiB", "--max-queue-bytes", "1MiB")
    with serving(server_binary, *flags) as server, connect(server.address) as channel:
        assert start(channel, bytes(250 * limits.MIB)).code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert server.own_peak_mib() < 200
        wait_until(lambda: outcome(start(channel, small())) == "OK")


def test_memory_is_limited_for_each_request_and_given_back(server_binary):
    with (
        serving(server_binary, "--max-memory-bytes", "100MiB", *WITH_METRICS) as server,
        connect(server.address) as channel,
    ):
        fresh = server.memory_mib()
        refused = start(channel, limits.empty_functions())
        assert outcome(refused) == "TOO_MUCH_MEMORY"
        assert refused.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        peak = server.metrics()['shardc_request_memory_bytes_sum{method="Compile"}']
        assert 50 < peak / limits.MIB < 150
        assert outcome(start(channel, calls.corpus_request("scale_llama3_8b"))) == "OK"
        wait_until(lambda: server.memory_mib() < fresh + 25)


def test_an_allocation_that_fails_ends_only_its_request(server_binary):
    cap = ("prlimit", f"--data={500 * limits.MIB}")
    with (
        serving(server_binary, "--max-request-bytes", "1GiB", under=cap) as server,
        connect(server.address) as channel,
    ):
        stating_a_gibibyte = limits.expanding_gzip()[:-1] + b"\x40"
        assert (
            outcome(start(channel, calls.compile_request(stating_a_gibibyte))) == "TOO_MUCH_MEMORY"
        )
        assert outcome(start(channel, small())) == "OK"


def test_capabilities_show_the_servers_own_limits(server):
    shown = server.call("GetCapabilities", {})["limits"]
    assert (shown["workers"], shown["max_queue"], shown["max_queue_bytes"]) == ("1", "2", "1000000")
    assert shown["max_seconds"] == 300
    assert int(shown["max_verify_bytes"]) <= int(shown["max_memory_bytes"])


def test_workers_follow_the_cpus_that_it_may_use(server_binary):
    one_cpu = ("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))
    with serving(server_binary, under=one_cpu) as server:
        assert server.call("GetCapabilities", {})["limits"]["workers"] == "1"


# Admission, deadlines and cancellation


def test_a_full_server_sheds_but_still_says_what_it_is(server, channel):
    running = occupy(server, channel)
    waiting = [start(channel, small()) for _ in range(2)]
    server.await_metric(WAITING, 2)

    shed = start(channel, small())
    assert (shed.code(), outcome(shed)) == (grpc.StatusCode.UNAVAILABLE, "OVERLOADED")
    assert int(calls.trailer(shed, "grpc-retry-pushback-ms")) > 0
    assert {health(channel, name) for name in ("", SERVICE, "liveness")} == {SERVING}
    assert server.call("GetCapabilities", {})["version"]  # Through reflection.

    running.cancel()
    assert [outcome(call) for call in waiting] == ["OK", "OK"]


def test_the_queue_is_bounded_in_bytes(server, channel):
    running = occupy(server, channel)
    first = start(channel, small(600_000))
    server.await_metric(WAITING, 1)
    assert outcome(start(channel, small(600_000))) == "OVERLOADED"
    running.cancel()
    assert outcome(first) == "OK"


def test_cancelled_and_expired_calls_leave_the_queue_unrun(server, channel):
    runs = 'shardc_work_seconds_count{method="Convert"}'
    running = occupy(server, channel)
    cancelled = start(channel, b"", f"/{SERVICE}/Convert")
    server.await_metric(WAITING, 1)
    assert outcome(start(channel, b"", f"/{SERVICE}/Convert", timeout=0.1)) == "DEADLINE_EXCEEDED"
    cancelled.cancel()
    server.await_metric(WAITING, 0)
    assert not running.done()
    assert runs not in server.metrics()


def test_a_deadline_stops_the_work(server, channel):
    assert outcome(start(channel, endless(), VERIFY, timeout=0.2)) == "DEADLINE_EXCEEDED"
    assert outcome(start(channel, small())) == "OK"


def test_the_servers_time_limit_stops_work_that_has_no_deadline(server_binary):
    with serving(server_binary, *ONE_WORKER, "--max-seconds", 0.1) as server:
        with connect(server.address) as channel:
            call = start(channel, endless(), VERIFY, timeout=None)
            assert call.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        assert "--max-seconds" in call.details()


def test_a_client_that_sends_nothing_takes_no_place(server, channel):
    with http2.Connection(server.address) as silent:
        silent.begin_call(calls.COMPILE)
        assert outcome(start(channel, small())) == "OK"
        assert server.metrics()[WAITING] == 0


def test_grpcs_own_retries_apply_to_shedding(server, channel):
    policy = {"maxAttempts": 2, "initialBackoff": "0.01s", "maxBackoff": "0.01s"}
    policy |= {"backoffMultiplier": 1, "retryableStatusCodes": ["UNAVAILABLE"]}
    config = json.dumps({"methodConfig": [{"name": [{}], "retryPolicy": policy}]})
    sheds = 'shardc_errors_total{code="OVERLOADED"}'
    running = occupy(server, channel)
    waiting = [start(channel, small()) for _ in range(2)]
    server.await_metric(WAITING, len(waiting))
    before = server.metrics().get(sheds, 0)
    with connect(server.address, [("grpc.service_config", config)]) as retrying:
        assert outcome(start(retrying, small())) == "OVERLOADED"
    assert server.metrics()[sheds] == before + 2
    running.cancel()


# Workers and unread replies


def test_a_worker_that_dies_takes_only_its_request(server, channel):
    for number, code in [(signal.SIGKILL, "WORKER_LOST"), (signal.SIGUSR1, "INTERNAL")]:
        assert outcome(start(channel, small())) == "OK"
        (worker,) = server.workers()
        running, waiting = occupy(server, channel), start(channel, small())
        before = cpu_seconds_of(worker)
        wait_until(lambda: cpu_seconds_of(worker) > before)  # noqa: B023
        os.kill(worker, number)
        assert (outcome(running), outcome(waiting)) == (code, "OK")


def test_a_worker_that_does_nothing_at_all_is_stopped_too(server, channel):
    assert outcome(start(channel, small())) == "OK"
    (worker,) = server.workers()
    os.kill(worker, signal.SIGSTOP)
    stuck = start(channel, small(), timeout=None)
    server.await_metric(BUSY, 1)
    stuck.cancel()
    assert outcome(start(channel, small())) == "OK"


@pytest.mark.parametrize("killed", ["server", "fork server"])
def test_no_process_outlives_the_others(server_binary, killed):
    with serving(server_binary, *ONE_WORKER) as server, connect(server.address) as channel:
        running = occupy(server, channel)
        wait_until(server.workers)
        others = [server.fork_server(), *server.workers()]
        os.kill(server.process.pid if killed == "server" else server.fork_server(), signal.SIGKILL)
        wait_until(lambda: not any(memory_bytes_of(pid, "VmRSS") for pid in others))
        assert server.process.wait(60) == (-signal.SIGKILL if killed == "server" else 1)
        assert running.code() == grpc.StatusCode.UNAVAILABLE


def test_unread_replies_make_way_for_those_that_are_read(server_binary):
    unread, cut = "shardc_unread_bytes", "shardc_cut_replies_total"
    with (
        serving(server_binary, *ONE_WORKER, "--max-unread-bytes", "100KB") as server,
        connect(server.address) as channel,
        http2.Connection(server.address) as silent,
    ):
        reply = start(channel, limits.large_reply()).result()
        server.await_metric(unread, 0)
        silent.send_request(calls.COMPILE, limits.large_reply())
        server.await_metric(unread, len(reply))
        assert server.metrics()[cut] == 0
        assert start(channel, limits.large_reply()).result() == reply
        assert server.metrics()[cut] == 1
        server.await_metric(unread, 0)


# Drain


def test_a_drain_ends_readiness_but_not_liveness(server_binary):
    with (
        serving(server_binary, "--drain-notice", 600, "--health-listen", ANY_PORT) as server,
        connect(server.health_address) as probes,
    ):
        watching = watch(probes, SERVICE)
        assert next(watching) == SERVING
        server.process.send_signal(signal.SIGTERM)
        assert next(watching) == NOT_SERVING
        assert (health(probes), health(probes, "liveness")) == (NOT_SERVING, SERVING)
        assert outcome(start(probes, small())) == "UNIMPLEMENTED"


def test_a_drain_finishes_waiting_calls_and_is_not_held_by_a_watch(server_binary):
    with (
        serving(server_binary, *ONE_WORKER, "--drain-grace", 600) as server,
        connect(server.address) as channel,
    ):
        watching = watch(channel)
        assert next(watching) == SERVING
        running, waiting = occupy(server, channel), start(channel, small())
        server.await_metric(WAITING, 1)
        server.process.terminate()
        wait_until(lambda: outcome(start(channel, b"", CHECK)) == "UNAVAILABLE")
        running.cancel()
        assert outcome(waiting) == "OK"
        assert server.process.wait(timeout=60) == 0


def test_a_drain_stops_what_outlasts_its_grace(server_binary):
    with (
        serving(server_binary, *ONE_WORKER, "--drain-grace", 0.1) as server,
        connect(server.address) as channel,
    ):
        running = occupy(server, channel)
        assert server.stop() == 0
        assert outcome(running) == "UNAVAILABLE"


# Connections


def test_a_client_that_does_not_answer_pings_is_dropped(server_binary):
    with (
        serving(server_binary, "--keepalive", 0.2) as server,
        http2.Connection(server.address) as connection,
    ):
        assert http2.PING in [frame.kind for frame in iter(connection.receive, None)]


def test_an_idle_client_may_ping(server_binary):
    with (
        serving(server_binary, "--keepalive", 1) as server,
        http2.Connection(server.address) as connection,
    ):
        for _ in range(5):  # By default, gRPC hangs up at the fourth.
            connection.send(http2.PING, payload=bytes(8))
            while (frame := connection.receive())[:2] != (http2.PING, http2.ACK):
                assert frame.kind != http2.GOAWAY
                if frame.kind == http2.PING:
                    connection.send(http2.PING, http2.ACK, frame.payload)
            time.sleep(0.3)


def test_an_old_connection_is_retired_without_cutting_its_call(server_binary):
    with (
        serving(server_binary, *ONE_WORKER, "--max-connection-age", 0.3) as server,
        connect(server.address) as channel,
    ):
        running = occupy(server, channel)
        for _ in range(2):
            with http2.Connection(server.address) as younger:
                assert any(frame.kind == http2.GOAWAY for frame in iter(younger.receive, None))
        assert not running.done()


# Log, metrics and their manual


@pytest.fixture(scope="module")
def observed(server_binary, tmp_path_factory):
    """The log and the metrics of a server under mutual TLS that has had some of everything."""
    folder = tmp_path_factory.mktemp("observed")
    authority = issue(folder, "authority")
    own, client = issue(folder, "server", authority), issue(folder, "builder", authority)
    pems = (authority.certificate, client.key, client.certificate)
    credentials = grpc.ssl_channel_credentials(*(path.read_bytes() for path in pems))
    flags = (*own.flags, "--tls-client-ca", authority.certificate, *WITH_METRICS)
    secret = OUTER.read_bytes().replace(b"%arg0", b"%secret").replace(b'"result"', b'"secret"')
    with (
        (folder / "log").open("w") as log,
        serving(server_binary, *flags, stderr=log) as server,
        connect(server.address, credentials=credentials) as channel,
    ):
        for request in (
            calls.compile_request(secret),
            calls.compile_request(secret.replace(b"%secret,", b"%secret_too,")),
            b"\x0a\x09\x0a\x07secret\xff",
        ):
            outcome(start(channel, request, metadata=[("x-request-id", 'a"b')]))
        outcome(start(channel, b"", "/secret/secret"))
        metrics = server.metrics()
        assert server.stop() == 0
    return (folder / "log").read_text(), metrics


def test_each_request_has_one_line_that_never_quotes_it(observed):
    log, metrics = observed
    lines = [json.loads(line) for line in log.splitlines()]
    requests = [line for line in lines if line["event"] == "request"]
    assert [(line["status"], line.get("code")) for line in requests] == [
        ("OK", None),
        ("INVALID_ARGUMENT", "UNDEFINED_VALUE"),
        ("INVALID_ARGUMENT", "INVALID_REQUEST"),
    ]
    assert {(line["client"], line["request_id"]) for line in requests} == {("builder", 'a"b')}
    assert min(requests[0][name] for name in ("request_bytes", "reply_bytes", "memory_bytes")) > 0
    assert [line["event"] for line in lines[-2:]] == ["draining", "stopped"]
    assert "secret" not in log + str(metrics)


def test_metrics_count_requests(observed):
    _, metrics = observed
    assert metrics['shardc_requests_total{method="Compile",status="OK"}'] == 1
    assert metrics['shardc_requests_total{method="Compile",status="INVALID_ARGUMENT"}'] == 2
    assert metrics['shardc_work_seconds_count{method="Compile"}'] == 3
    days_left = (metrics["shardc_certificate_expiry_timestamp_seconds"] - time.time()) / 86400
    assert round(days_left) == 2


@pytest.mark.parametrize("reader", ["stalled", "gone"])
def test_the_logs_reader_cannot_harm_the_server(server_binary, reader):
    with (
        serving(server_binary, stderr=subprocess.PIPE) as server,
        connect(server.address) as channel,
    ):
        if reader == "gone":
            server.process.stderr.close()
        call, long_id = channel.unary_unary(calls.COMPILE), [("x-request-id", "x" * 400)]
        for _ in range(150):  # More than a pipe holds.
            assert call(small(), metadata=long_id, timeout=60)
        assert outcome(start(channel, b"\x0a\x03\x0a\x01\xff")) == "INVALID_REQUEST"  # It logs.
        assert server.stop() == 0


def test_the_operators_page_misses_nothing(observed, server, server_binary):
    log, metrics = observed
    sources = [path for path in (ROOT / "server").glob("*.cc") if "_test" not in path.name]
    code = "".join(path.read_text() for path in sources)
    usage = subprocess.run([server_binary, "--help"], capture_output=True, text=True).stdout
    service = (ROOT / "proto/shardc/v1/service.proto").read_text()
    kinds = {
        "flags": re.findall(r"^  (--[\w-]+)", usage, re.MULTILINE),
        "metrics": [re.sub(r"(_bucket|_sum|_count)?({.*)?$", "", name) for name in metrics],
        "limits": server.call("GetCapabilities", {})["limits"],
        "log fields": [name for line in log.splitlines() for name in json.loads(line)],
        "log events": re.findall(r'LogLine(?: line)?\("(\w+)"', code),
        "codes": re.findall(r'"(?!FILE")([A-Z][A-Z_]+)"', code),
        "statuses": re.findall(r"^//   ([A-Z_]+) ", service, re.MULTILINE),
    }
    manual = (ROOT / "docs" / "operations.md").read_text()
    for kind, names in kinds.items():
        assert names, kind
        assert [name for name in names if not re.search(f"`{name}[` ]", manual)] == [], kind
