"""A client of the service, in terms of its messages."""

import copy
import dataclasses
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self, TypeVar

from google.protobuf.message import Message

from shardc import _private_server, _relay
from shardc._connection import Call, Connection, Credentials
from shardc._errors import UnavailableError
from shardc.v1 import calibration_pb2, diff_pb2, service_pb2, sweep_pb2

_SERVICE = service_pb2.DESCRIPTOR.services_by_name["ShardingCompiler"]
_Reply = TypeVar("_Reply", bound=Message)


@dataclasses.dataclass(frozen=True)
class Tls:
    """Paths of PEM files. They are read for each call, so they may be replaced at any time.

    Args:
        ca: The authorities to trust, in place of gRPC's defaults.
        cert: For mutual TLS, the client's certificate chain.
        key: Its private key.
        server_name: The name that the server's certificate must have, if not the address's.
    """

    ca: str | os.PathLike[str] | None = None
    cert: str | os.PathLike[str] | None = None
    key: str | os.PathLike[str] | None = None
    server_name: str | None = None

    def __post_init__(self) -> None:
        if (self.cert is None) != (self.key is None):
            raise ValueError("mutual TLS needs both `cert` and `key`")

    def _read(self) -> Credentials:
        ca, key, cert = (_read_pem(path) for path in (self.ca, self.key, self.cert))
        return Credentials(ca, key, cert, self.server_name)


def _read_pem(path: str | os.PathLike[str] | None) -> bytes | None:
    if path is None:
        return None
    data = Path(path).read_bytes()
    # gRPC would take an empty file of authorities to mean its defaults.
    if b"-----BEGIN " not in data:
        raise ValueError(f"{os.fspath(path)!r} is not a PEM file")
    return data


class Client:
    """Calls shardc-server. It may be shared between threads and processes, and needs no closing.

    Args:
        server: "HOST:PORT", or several as a list or with commas. Calls go to each in turn, and to
            each address of a name. The default is $SHARDC_SERVER. If that is not set either, or
            the server is "local", this process starts a private server.
        timeout: The seconds for a call, with all its retries. None waits for ever.
        retries: How many more rounds over the servers are made if none answers. A server that says
            when to come back is tried until the timeout, unless this is 0.
        compress: Whether large requests are gzipped.
        tls: Without it, calls are in plain text.
    """

    def __init__(
        self,
        server: str | Sequence[str] | None = None,
        *,
        timeout: float | None = 600,
        retries: int = 5,
        compress: bool = True,
        tls: Tls | None = None,
    ) -> None:
        if timeout is not None and not timeout > 0:
            raise ValueError(f"timeout is {timeout}; give a positive number of seconds, or None")
        if retries < 0:
            raise ValueError(f"retries is {retries}; give 0 or more")
        self._addresses = _read_addresses(server)
        if tls is not None and not self._addresses:
            raise ValueError("`tls` needs a server; give `server` or set SHARDC_SERVER")
        self._timeout = None if timeout == math.inf else timeout
        self._retries = retries
        self._compress = compress
        self._tls = tls
        self._keep_channels = True

    def compile(self, request: service_pb2.CompileRequest) -> service_pb2.CompileResponse:
        return self._call("Compile", request, service_pb2.CompileResponse)

    def audit(self, request: service_pb2.CompileRequest) -> service_pb2.CompileResponse:
        return self._call("Audit", request, service_pb2.CompileResponse)

    def search(self, request: service_pb2.SearchRequest) -> service_pb2.SearchResponse:
        return self._call("Search", request, service_pb2.SearchResponse)

    def explain(self, request: service_pb2.ExplainRequest) -> service_pb2.ExplainResponse:
        return self._call("Explain", request, service_pb2.ExplainResponse)

    def plan_reshard(
        self, request: service_pb2.PlanReshardRequest
    ) -> service_pb2.PlanReshardResponse:
        return self._call("PlanReshard", request, service_pb2.PlanReshardResponse)

    def verify(self, request: service_pb2.VerifyRequest) -> service_pb2.VerifyResponse:
        return self._call("Verify", request, service_pb2.VerifyResponse)

    def diff(self, request: service_pb2.DiffRequest) -> diff_pb2.DiffResponse:
        return self._call("Diff", request, diff_pb2.DiffResponse)

    def sweep(self, request: service_pb2.SweepRequest) -> sweep_pb2.SweepResponse:
        return self._call("Sweep", request, sweep_pb2.SweepResponse)

    def report(self, request: service_pb2.ReportRequest) -> service_pb2.ReportResponse:
        return self._call("Report", request, service_pb2.ReportResponse)

    def convert(self, request: service_pb2.ConvertRequest) -> service_pb2.ConvertResponse:
        return self._call("Convert", request, service_pb2.ConvertResponse)

    def calibrate(
        self, request: calibration_pb2.CalibrateRequest
    ) -> calibration_pb2.CalibrateResponse:
        return self._call("Calibrate", request, calibration_pb2.CalibrateResponse)

    def get_capabilities(self) -> service_pb2.GetCapabilitiesResponse:
        request = service_pb2.GetCapabilitiesRequest()
        return self._call("GetCapabilities", request, service_pb2.GetCapabilitiesResponse)

    def _without_lasting_threads(self) -> Self:
        """A copy for a process that may fork, as data loaders do: each call connects afresh."""
        client = copy.copy(self)
        client._keep_channels = False
        return client

    def _start_early(self) -> None:
        """If a call will need the private server, starts it and does not wait."""
        if not self._addresses:
            _private_server.start_early()

    def _call(self, method: str, request: Message, reply: type[_Reply]) -> _Reply:
        expected = _SERVICE.methods_by_name[method].input_type
        if getattr(request, "DESCRIPTOR", None) is not expected:
            module = Path(expected.file.name).stem
            raise TypeError(
                f"the request must be a shardc.v1.{module}_pb2.{expected.name}; to compile a "
                "program with this client, call shardc.compile(program, server=client)"
            )
        send = self._send if self._addresses else self._send_privately
        return reply.FromString(send(method, request.SerializeToString()))

    def _send(self, method: str, request: bytes) -> bytes:
        connection = Connection(self._addresses, self._tls._read() if self._tls else None)
        return self._send_over(connection, method, request, self._compress)

    def _send_over(
        self, connection: Connection, method: str, request: bytes, compress: bool
    ) -> bytes:
        limits = self._timeout, self._retries
        call = Call(connection, method, request, *limits, compress, self._keep_channels)
        return _relay.send(call)

    def _send_privately(self, method: str, request: bytes, may_restart: bool = True) -> bytes:
        server = _private_server.shared()
        connection = Connection((server.address,), proxy=False)
        try:
            return self._send_over(connection, method, request, compress=False)
        except UnavailableError:
            if _private_server.is_running(server):
                raise
            if not may_restart:
                raise server.failure("stopped during the call") from None
        return self._send_privately(method, request, may_restart=False)


def _read_addresses(server: str | Sequence[str] | None) -> tuple[str, ...]:
    """Empty for the private server."""
    if server is None:
        server = os.environ.get("SHARDC_SERVER") or "local"
    if server == "local":
        return ()
    addresses = tuple(map(str.strip, server.split(",") if isinstance(server, str) else server))
    if not addresses or not all(map(_is_address, addresses)):
        raise ValueError(f"{server!r} is not a server; give HOST:PORT, or several with commas")
    return addresses


def _is_address(text: str) -> bool:
    host, _, port = text.rpartition(":")
    is_url = host.startswith(("http://", "https://"))
    return bool(host) and not is_url and port.isdecimal() and int(port) < 2**16


def client_for(server: str | Sequence[str] | Client | None) -> Client:
    """Reads the `server` option of `compile` and its like."""
    return server if isinstance(server, Client) else Client(server)
