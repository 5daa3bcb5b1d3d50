"""The parts of a plan. Every figure is per device."""

import dataclasses
import math
from typing import ClassVar, Self

from google.protobuf.descriptor import EnumDescriptor

from shardc._diagnostics import Place
from shardc._display import Displayed, Table, format_bytes, format_seconds
from shardc.v1 import explain_pb2, plan_pb2, sharding_pb2

_MOST_AXES = 16
_WHOSE_PLAN = {
    "shardc": "shardc's, which shardc.jit runs; for that of jax.jit, use shardc.audit",
    "xla": "XLA's, as read from its compiled module",
}


def word(enum: EnumDescriptor, number: int) -> str:
    """Turns COLLECTIVE_KIND_ALL_GATHER into all_gather. A later server may know more values."""
    value = enum.values_by_number.get(number)
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return "unknown" if value is None else value.name.removeprefix(prefix).lower()


def planner_of(summary: plan_pb2.Summary) -> str:
    """A plan of 0.3.0 or earlier names none, and is shardc's."""
    return "xla" if summary.planner == plan_pb2.PLANNER_XLA else "shardc"


def is_estimated(message: plan_pb2.Collective) -> bool:
    """Whether its bytes are inexact because of its kind, and are an estimate all the same."""
    guessed = message.kind in (
        sharding_pb2.COLLECTIVE_KIND_RAGGED_ALL_TO_ALL,
        sharding_pb2.COLLECTIVE_KIND_UNKNOWN_EXCHANGE,
    )
    sized = "?" not in message.operand_type + message.result_type
    return message.bytes_unknown and guessed and sized


@dataclasses.dataclass(frozen=True)
class Tensor:
    """An argument or a result. `spec` is text, such as "P('x', None)".

    `memory_kind` is None unless it lies in the host's memory.
    """

    position: int
    name: str
    type: str
    local_type: str
    spec: str
    message: plan_pb2.Tensor = dataclasses.field(repr=False, compare=False)
    memory_kind: str | None = None

    _HEADER: ClassVar[tuple[str, ...]] = ("#", "name", "type", "spec", "per device")

    @classmethod
    def _read(cls, position: int, message: plan_pb2.Tensor) -> Self:
        spec, kind = message.sharding.spec, message.memory_kind or None
        return cls(position, message.name, message.type, message.local_type, spec, message, kind)

    def _elements(self) -> int:
        return math.prod(int(dim) for dim in self.type.split("x") if dim.isdecimal())

    def _cells(self) -> tuple[str, ...]:
        tile = self.local_type + (f" in {self.memory_kind}" if self.memory_kind else "")
        return str(self.position), self.name, self.type, self.spec, tile


@dataclasses.dataclass(frozen=True)
class Collective:
    """One exchange of data. A figure that is not known is None, as are times with no hardware."""

    position: int
    kind: str
    axes: tuple[str, ...]
    received_bytes: int | None
    count: int | None
    start_seconds: float | None
    duration_seconds: float | None
    place: Place
    why: str
    message: plan_pb2.Collective = dataclasses.field(repr=False, compare=False)
    # Of a ragged or an unknown exchange, whose received_bytes are None.
    estimated_bytes: int | None = None
    max_received_bytes: int | None = None

    _HEADER: ClassVar[tuple[str, ...]] = (
        *("#", "collective", "axes", "received", "runs"),
        *("est. start", "est. time", "where", "why"),
    )

    @classmethod
    def _read(
        cls,
        position: int,
        message: plan_pb2.Collective,
        cause: explain_pb2.Cause,
        timing: plan_pb2.Timing,
    ) -> Self:
        # A result has no line in the user's code, but its cause knows that of the value.
        borrows = cause.location.origin.file and not message.location.origin.file
        timed = message.HasField("duration_seconds")
        estimated = is_estimated(message)
        bounded = message.HasField("max_received_bytes")
        return cls(
            position=position,
            kind=word(sharding_pb2.CollectiveKind.DESCRIPTOR, message.kind),
            axes=tuple(message.axes),
            received_bytes=None if message.bytes_unknown else message.received_bytes,
            count=None if message.count_unknown else message.count,
            start_seconds=message.start_seconds if timed and not timing.seconds_unknown else None,
            duration_seconds=message.duration_seconds
            if timed and (estimated or not message.bytes_unknown)
            else None,
            place=Place._read(cause.location if borrows else message.location),
            why=cause.text,
            message=message,
            estimated_bytes=message.received_bytes if estimated else None,
            max_received_bytes=message.max_received_bytes if bounded else None,
        )

    def _bytes_in_all(self) -> int:
        return self.message.received_bytes * self.message.count

    def _cells(self) -> tuple[str, ...]:
        return (
            str(self.position),
            self.kind,
            ",".join(self.axes),
            format_bytes(self.received_bytes)
            if self.estimated_bytes is None
            else f"~{format_bytes(self.estimated_bytes)}",
            "?" if self.count is None else f"{self.count:,}",
            format_seconds(self.start_seconds),
            format_seconds(self.duration_seconds),
            self.place._brief(),
            self.why,
        )


@dataclasses.dataclass(frozen=True)
class HostUse:
    """What one device keeps in its host's memory, and copies there and back over a step."""

    peak_bytes: int
    to_host_bytes: int
    from_host_bytes: int
    exact: bool
    transfer_seconds: float | None

    @classmethod
    def _read(cls, message: plan_pb2.HostUse) -> Self:
        timed = message.HasField("transfer_seconds") and not message.bytes_unknown
        return cls(
            peak_bytes=message.peak_bytes,
            to_host_bytes=message.to_host_bytes,
            from_host_bytes=message.from_host_bytes,
            exact=not message.bytes_unknown,
            transfer_seconds=message.transfer_seconds if timed else None,
        )

    def _rows(self) -> list[tuple[str, str]]:
        return [
            ("host memory", format_bytes(self.peak_bytes)),
            ("copied to the host", format_bytes(self.to_host_bytes)),
            ("copied from the host", format_bytes(self.from_host_bytes)),
        ]


def _most(summary: plan_pb2.Summary, figure: str) -> int | None:
    if getattr(summary, f"{figure}_unknown") and not getattr(summary, f"max_{figure}_per_device"):
        return None
    return int(max(getattr(summary, f"{kind}{figure}_per_device") for kind in ("", "max_")))


@dataclasses.dataclass(frozen=True, repr=False)
class Summary(Displayed):
    """What a plan costs one device. Times are estimates, and None with no hardware.

    Unless `exact`, the figures take dynamic sizes and unknown trip counts as 1. `peak_memory_bytes`
    is the most that the chip holds: `memory_limit` bounds it, and `fits` says whether it is within
    the hardware's memory. `estimated_memory_bytes` is the same, or None if a size is unknown.
    `host` is None unless the program offloads. `max_bytes_per_device` and `max_flops_per_device`
    are the most that those figures can be, or None if nothing bounds them. Most real steps take a
    time within `step_interval`. `planner` says whose plan it is: "shardc" or "xla".
    """

    bytes_per_device: int
    flops_per_device: int
    bytes_by_axis: dict[str, int | None] = dataclasses.field(hash=False)
    peak_memory_bytes: int
    estimated_memory_bytes: int | None
    fits: bool | None
    collective_count: int
    device_count: int
    exact: bool
    step_seconds: float | None
    exposed_seconds: float | None
    message: plan_pb2.Summary = dataclasses.field(compare=False)
    host: HostUse | None = None
    max_bytes_per_device: int | None = None
    max_flops_per_device: int | None = None
    step_interval: tuple[float, float] | None = None
    planner: str = "shardc"

    @classmethod
    def _read(cls, message: plan_pb2.Summary) -> Self:
        timing, memory = message.timing, message.memory
        timed = message.HasField("timing") and not timing.seconds_unknown
        ranged = timing.HasField("low_seconds")
        estimated = message.HasField("memory") and not memory.bytes_unknown
        traffic = {a.axis: None if a.bytes_unknown else a.received_bytes for a in message.axes}
        return cls(
            bytes_per_device=message.bytes_per_device,
            flops_per_device=message.flops_per_device,
            max_bytes_per_device=_most(message, "bytes"),
            max_flops_per_device=_most(message, "flops"),
            bytes_by_axis=traffic,
            peak_memory_bytes=message.peak_memory_bytes,
            estimated_memory_bytes=memory.peak_bytes if estimated else None,
            fits=timing.fits if timing.HasField("fits") else None,
            collective_count=message.collective_count,
            device_count=message.device_count,
            exact=message.exact,
            step_seconds=timing.step_seconds if timed else None,
            step_interval=(timing.low_seconds, timing.high_seconds) if ranged else None,
            exposed_seconds=timing.exposed_seconds if timed else None,
            planner=planner_of(message),
            host=HostUse._read(message.host) if message.HasField("host") else None,
            message=message,
        )

    def _tables(self) -> list[Table]:
        traffic = [item for item in self.bytes_by_axis.items() if item[1] != 0]
        verdict = " (does not fit)" if self.fits is False else ""
        rows = [
            ("received", format_bytes(self.bytes_per_device)),
            *((f"  along {a or 'no axis'}", format_bytes(n)) for a, n in traffic[:_MOST_AXES]),
            ("collectives", f"{self.collective_count:,}"),
            ("flops", f"{self.flops_per_device:,}"),
            ("peak memory", format_bytes(self.peak_memory_bytes) + verdict),
            *(self.host._rows() if self.host else ()),
        ]
        if self.message.HasField("max_bytes_per_device"):
            rows.append(("received, at most", format_bytes(self.max_bytes_per_device)))
        if self.message.HasField("max_flops_per_device"):
            rows.append(("flops, at most", f"{self.max_flops_per_device:,}"))
        if self.step_seconds is not None:
            step, exposed = format_seconds(self.step_seconds), format_seconds(self.exposed_seconds)
            rows.append(("estimated step", f"{step} on {self.message.timing.hardware}"))
            rows.append(("estimated exposed communication", exposed))
        rows.append(("whose plan", _WHOSE_PLAN[self.planner]))
        unknowns = "unknown sizes and trip counts count as 1; others are estimated or left out"
        if self.flops_per_device == 2**63 - 1 and not self.message.bytes_unknown:
            unknowns = "the flops do not fit 64 bits"
        caveat = "" if self.exact else f" (not exact: {unknowns})"
        return [Table(f"per device{caveat}", (), rows)]
