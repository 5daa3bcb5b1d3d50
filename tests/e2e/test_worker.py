"""shardc --persistent_worker, spoken to in Bazel's wire format."""

import dataclasses
import os
import subprocess

import pytest
from google.protobuf import empty_pb2, proto, unknown_fields

from tests.e2e.test_cli import CONTRACTING, EXAMPLES

OUTER = EXAMPLES / "seed_matmul_outer.mlir"
ARGUMENTS, INPUTS, REQUEST_ID, CANCEL, SANDBOX_DIR, FUTURE = 1, 2, 3, 4, 6, 99


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


@dataclasses.dataclass
class Worker:
    process: subprocess.Popen

    def send(self, request_id, *words, more=b""):
        arguments = [field(ARGUMENTS, os.fsencode(word)) for word in words]
        request = b"".join(arguments) + field(REQUEST_ID, request_id) + more
        self.process.stdin.write(varint(len(request)) + request)
        self.process.stdin.flush()

    def receive(self):
        """The id, exit code and output of the next response."""
        response = proto.parse_length_prefixed(empty_pb2.Empty, self.process.stdout)
        fields = {f.field_number: f.data for f in unknown_fields.UnknownFieldSet(response)}
        return fields.get(3, 0), fields.get(1, 0), fields.get(2, b"").decode()


@pytest.fixture
def worker(shardc):
    """At the end it must exit with 0, having written nothing more."""
    command = [shardc.path, "compile", "--persistent_worker"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Worker(process)
            assert (process.communicate(timeout=60)[0], process.returncode) == (b"", 0)
        finally:
            process.kill()


def test_each_request_gets_what_the_command_would_print(worker, shardc):
    for words in ([OUTER, "--mesh=X=2,Y=4"], [OUTER], ["--frobnicate"], [OUTER, "--mesh=X=0"]):
        worker.send(0, *words, more=field(INPUTS, field(2, b"\xff")) + field(FUTURE, 1))
        done = shardc.run("compile", *words)
        assert worker.receive() == (0, done.returncode, done.stdout + done.stderr)


def test_a_slow_request_holds_up_no_other(worker, shardc, tmp_path):
    os.mkfifo(tmp_path / "slow")
    worker.send(7, tmp_path / "slow", "-o", tmp_path / "plan")
    worker.send(8, CONTRACTING, "--max-bytes=0")
    assert worker.receive()[:2] == (8, 1)
    (tmp_path / "slow").write_text(OUTER.read_text())
    assert worker.receive() == (7, 0, "")
    assert (tmp_path / "plan").read_text() == shardc.output("compile", OUTER)


def test_a_flood_is_answered_once_each(worker):
    for request_id in range(1, 201):
        worker.send(request_id, OUTER, "-o", "/dev/stdout" if request_id == 1 else os.devnull)
    assert sorted(worker.receive() for _ in range(200)) == [(i, 0, "") for i in range(1, 201)]


def test_a_late_cancel_gets_no_answer(worker):
    worker.send(1, OUTER)
    assert worker.receive()[:2] == (1, 0)
    worker.send(1, more=field(CANCEL, 1))


@pytest.mark.parametrize(
    ("word", "more", "exit_code", "message"),
    [
        ("-", b"", 3, "EMPTY_PROGRAM"),
        (b"\xff.mlir", b"", 2, "cannot read"),
        (OUTER, field(SANDBOX_DIR, b"box"), 2, "cannot sandbox"),
    ],
)
def test_an_odd_request_fails_alone(worker, word, more, exit_code, message):
    worker.send(1, word, more=more)
    _, code, output = worker.receive()
    assert (code, message in output) == (exit_code, True)
    worker.send(2, OUTER)
    assert worker.receive()[:2] == (2, 0)


def test_another_protocol_is_refused(shardc):
    done = shardc.run("--persistent_worker", stdin='{"arguments": []}')
    assert (done.returncode, done.stdout, "WorkRequest" in done.stderr) == (2, "", True)
