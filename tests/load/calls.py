"""Calls that send and receive bytes, so that the caller spends next to no time on messages."""

import functools
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import descriptor_pb2, json_format, message_factory

from tests.tools.programs import ROOT, named
from tests.tools.server import SERVICE, TIMEOUT_SECONDS
from tests.tools.shardc import Shardc

COMPILE = f"/{SERVICE}/Compile"
CHECK = "/grpc.health.v1.Health/Check"
WATCH = "/grpc.health.v1.Health/Watch"
LIST = "/grpc.health.v1.Health/List"
# The replies of Check and Watch.
SERVING, NOT_SERVING, SERVICE_UNKNOWN = b"\x08\x01", b"\x08\x02", b"\x08\x03"


@functools.cache
def _message_types() -> dict[str, Any]:
    files = ["shardc/v1/service.proto", "google/rpc/status.proto", "grpc/health/v1/health.proto"]
    with tempfile.NamedTemporaryFile() as output:
        command = ["protoc", "-I.", "--include_imports", f"-o{output.name}", *files]
        subprocess.run(command, cwd=ROOT / "proto", check=True)
        descriptors = descriptor_pb2.FileDescriptorSet.FromString(output.read())
    return message_factory.GetMessages(descriptors.file)


def encode(type_name: str, **fields: object) -> bytes:
    return _message_types()[type_name](**fields).SerializeToString()


def decode(type_name: str, data: bytes) -> Any:
    return _message_types()[type_name].FromString(data)


def request_type(method: str) -> str:
    """Of a method of the compiler."""
    file = _message_types()["shardc.v1.CompileRequest"].DESCRIPTOR.file
    return str(file.pool.FindMethodByName(f"{SERVICE}.{method}").input_type.full_name)


def plan_of_json(text: str | bytes) -> Any:
    return json_format.Parse(text, _message_types()["shardc.v1.CompileResponse"]())


def health_request(service: str) -> bytes:
    return encode("grpc.health.v1.HealthCheckRequest", service=service)


def compile_request(program: bytes, **fields: object) -> bytes:
    parts = ["PART_BOUNDARY", "PART_SCHEDULE", "PART_DIGEST"]
    return encode("shardc.v1.CompileRequest", program={"data": program}, parts=parts, **fields)


def corpus_request(name: str) -> bytes:
    return compile_request(named(name).path.read_bytes())


def reply_in_process(shardc: Shardc, request: bytes) -> bytes:
    """What the command compiles without a server, as a server would send it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "request.binpb"
        path.write_bytes(request)
        text = shardc.output("compile", path, "--format", "json", "--server", "local")
    return plan_of_json(text).SerializeToString()


def connect(
    address: str, options: Sequence[tuple[str, object]] = (), credentials: object = None
) -> Any:
    """A channel with a connection of its own."""
    assert address.startswith("127.0.0.1:"), "load stays on loopback"
    own = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    every = [*own, ("grpc.max_receive_message_length", -1), *options]
    if credentials is None:
        return grpc.insecure_channel(address, every)
    return grpc.secure_channel(address, credentials, every)


def start(channel: Any, request: bytes, method: str = COMPILE, **options: Any) -> Any:
    """The future of a call."""
    options.setdefault("timeout", TIMEOUT_SECONDS)
    return channel.unary_unary(method).future(request, **options)


def trailer(call: Any, name: str) -> Any:
    return dict(call.trailing_metadata() or ()).get(name)


def outcome(call: Any) -> str:
    """Waits for the call. The code of its diagnostic, or else the name of its status."""
    details = trailer(call, "grpc-status-details-bin")
    if details is None:
        return call.code().name
    (diagnostic,) = decode("google.rpc.Status", details).details
    return decode("shardc.v1.Diagnostic", diagnostic.value).code
