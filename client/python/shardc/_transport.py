"""Calls over gRPC. This module, and grpc with it, is imported on the first call.

Retries are made here and not by gRPC, which gives up on a large request, and on a call whose server
dies after it has sent its headers. Every method may be repeated, as the service keeps no state.
"""

import contextlib
import dataclasses
import functools
import itertools
import random
import time
from typing import Any

from google.protobuf import any_pb2, empty_pb2, message, unknown_fields

from shardc import _errors
from shardc._connection import Call, Connection
from shardc._diagnostics import Diagnostic
from shardc._grpc import grpc
from shardc.v1 import plan_pb2

_SERVICE = "/shardc.v1.ShardingCompiler"
_LEAST_COMPRESSED_BYTES = 32 << 10
_FIRST_BACKOFF_SECONDS = 0.05
_LONGEST_BACKOFF_SECONDS = 2.0

_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.use_local_subchannel_pool", 1),
    # A replica that comes back is found before the retries run out.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.dns_min_time_between_resolutions_ms", 1_000),
    # For all its name, the time that one attempt to connect may take.
    ("grpc.min_reconnect_backoff_ms", 5_000),
    # Pings find a machine that vanished in the middle of a call.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
)

_ERRORS = {
    grpc.StatusCode.INVALID_ARGUMENT: _errors.InvalidProgramError,
    grpc.StatusCode.UNIMPLEMENTED: _errors.UnsupportedError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: _errors.LimitError,
    grpc.StatusCode.DEADLINE_EXCEEDED: _errors.DeadlineError,
    grpc.StatusCode.UNAVAILABLE: _errors.UnavailableError,
    grpc.StatusCode.CANCELLED: _errors.UnavailableError,
    grpc.StatusCode.UNAUTHENTICATED: _errors.UnavailableError,
    grpc.StatusCode.PERMISSION_DENIED: _errors.UnavailableError,
}

# With no diagnostic, these are how gRPC or a proxy says that the server went away.
_LOST = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
)

# Not the shared generator, whose sequence the caller may rely on.
_random = random.SystemRandom()


@dataclasses.dataclass(frozen=True)
class _Failure:
    error: _errors.Error
    retryable: bool
    # The seconds after which the server asks to be tried again.
    pushback: float | None = None


class _Replicas:
    def __init__(self, connection: Connection) -> None:
        self._channels = [(address, _open(address, connection)) for address in connection.addresses]
        # Short-lived processes must not all start with the same replica.
        self._turns = itertools.count(_random.randrange(len(self._channels)))

    def in_turn(self) -> list[tuple[str, grpc.Channel]]:
        first = next(self._turns) % len(self._channels)
        return self._channels[first:] + self._channels[:first]

    def close(self) -> None:
        while self._channels:
            self._channels.pop()[1].close()


_replicas_of = functools.lru_cache(maxsize=32)(_Replicas)


def send(call: Call) -> bytes:
    """The reply's bytes."""
    if call.keep_channels:
        return _send(call, _replicas_of(call.connection))
    with contextlib.closing(_Replicas(call.connection)) as replicas:
        return _send(call, replicas)


def _send(call: Call, replicas: _Replicas) -> bytes:
    """Tries each replica, then waits and starts another round."""
    end = None if call.timeout is None else time.monotonic() + call.timeout
    retries, backoff = call.retries, _FIRST_BACKOFF_SECONDS
    while True:
        failures = []
        for address, channel in replicas.in_turn():
            outcome = _attempt(call, address, channel, end)
            if isinstance(outcome, bytes):
                return outcome
            if not outcome.retryable:
                raise outcome.error
            failures.append(outcome)

        shed = [failure for failure in failures if failure.pushback is not None]
        pushback = min((failure.pushback or 0 for failure in shed), default=0)
        pause = max(backoff, pushback) * _random.uniform(1, 1.4)
        retries -= 0 if shed else 1
        out_of_time = end is not None and time.monotonic() + pause >= end
        if retries < 0 or call.retries == 0 or out_of_time:
            raise (shed or failures)[-1].error
        time.sleep(pause)
        backoff = min(2 * backoff, _LONGEST_BACKOFF_SECONDS)


def _open(address: str, connection: Connection) -> grpc.Channel:
    options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(connection.proxy))]
    pem = connection.credentials
    if pem is None:
        return grpc.insecure_channel(address, options)
    if pem.server_name:
        options.append(("grpc.ssl_target_name_override", pem.server_name))
    credentials = grpc.ssl_channel_credentials(pem.ca, pem.key, pem.cert)
    return grpc.secure_channel(address, credentials, options)


def _attempt(
    call: Call, address: str, channel: grpc.Channel, end: float | None
) -> bytes | _Failure:
    compress = call.compress and len(call.request) >= _LEAST_COMPRESSED_BYTES
    try:
        reply: bytes = channel.unary_unary(f"{_SERVICE}/{call.method}")(
            call.request,
            timeout=None if end is None else end - time.monotonic(),
            compression=grpc.Compression.Gzip if compress else None,
            # With it, a server can refuse a request before it has been sent.
            metadata=(("shardc-request-bytes", str(len(call.request))),),
        )
    except grpc.RpcError as error:
        return _read_failure(error, call, address)
    return reply


def _read_failure(error: grpc.RpcError, call: Call, address: str) -> _Failure:
    trailers = dict(error.trailing_metadata() or ())
    diagnostic = _read_diagnostic(trailers.get("grpc-status-details-bin", b""))
    if diagnostic is None:
        exception = _in_own_words(error, call, address)
        retryable = error.code() in _LOST
    else:
        exception = _ERRORS.get(error.code(), _errors.InternalError)(diagnostic)
        retryable = error.code() == grpc.StatusCode.UNAVAILABLE
    pushback = trailers.get("grpc-retry-pushback-ms")
    if pushback is None:
        return _Failure(exception, retryable)
    # Anything but a count of milliseconds means: do not try again.
    if not pushback.isdecimal():
        return _Failure(exception, retryable=False)
    return _Failure(exception, retryable, int(pushback) / 1000)


def _read_diagnostic(status: bytes) -> Diagnostic | None:
    # google.rpc.Status is read without its class, which could clash with another package's copy.
    details_field = 3
    diagnostic = plan_pb2.Diagnostic()
    try:
        fields: Any = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(status))
        for field in fields:
            is_detail = field.field_number == details_field and isinstance(field.data, bytes)
            if is_detail and any_pb2.Any.FromString(field.data).Unpack(diagnostic):
                return Diagnostic._read(diagnostic)
    except message.DecodeError:
        pass
    return None


def _in_own_words(error: grpc.RpcError, call: Call, address: str) -> _errors.Error:
    """For a failure that does not come from the compiler."""
    code = grpc.StatusCode.UNAVAILABLE if error.code() in _LOST else error.code()
    cause, fix = f"{address} says: {error.details()}", ""
    match code:
        case grpc.StatusCode.UNAVAILABLE:
            cause = f"no answer from {address} ({error.details()})"
            fix = "check that shardc-server runs there, and that both ends agree on TLS"
        case grpc.StatusCode.DEADLINE_EXCEEDED if call.timeout is not None:
            cause, fix = f"no answer within {call.timeout:g} s", "give the Client a longer timeout"
        case grpc.StatusCode.RESOURCE_EXHAUSTED:
            fix = "raise the server's --max-request-bytes"
        case grpc.StatusCode.UNIMPLEMENTED:
            fix = "check that it is a shardc-server as new as this package"
    return _ERRORS.get(code, _errors.InternalError)(Diagnostic(code.name, cause, fix))
