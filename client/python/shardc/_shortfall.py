"""What would make a plan fit the chip."""

import dataclasses
from typing import ClassVar, Self

from shardc._diagnostics import Place
from shardc._display import Displayed, Rows, Table, format_bytes, format_seconds, tables_of
from shardc._parts import word
from shardc.v1 import explain_pb2, plan_pb2, program_pb2


@dataclasses.dataclass(frozen=True)
class Activation:
    """`count` like tensors that are saved for the backward pass, and take `bytes` in all."""

    bytes: int
    count: int
    local_type: str
    op: str
    place: Place

    _HEADER: ClassVar[tuple[str, ...]] = ("in all", "count", "per device", "made by", "where")

    @classmethod
    def _read(cls, message: plan_pb2.LiveValue) -> Self:
        place = Place._read(message.location)
        return cls(message.bytes, message.count, message.local_type, message.op, place)

    def _cells(self) -> tuple[str, ...]:
        return format_bytes(self.bytes), str(self.count), self.local_type, self.op, str(self.place)


@dataclasses.dataclass(frozen=True)
class Remedy:
    """A change that lowers the peak of memory, with the figures that the plan then has.

    They are from a trial if `compiled` is set, and otherwise from the model of memory alone. What
    it changes of arguments and results is in `overrides`, for compile(). `activations` are the
    largest of those that it recomputes or offloads.
    """

    kind: str
    text: str
    peak_memory_bytes: int
    fits: bool
    step_seconds: float
    compiled: bool
    overrides: program_pb2.Overrides = dataclasses.field(repr=False, compare=False)
    message: explain_pb2.Remedy = dataclasses.field(repr=False, compare=False)
    activations: Rows[Activation] = dataclasses.field(repr=False, compare=False)

    _HEADER: ClassVar[tuple[str, ...]] = ("peak memory", "fits", "est. step", "change")

    @classmethod
    def _read(cls, message: explain_pb2.Remedy) -> Self:
        overrides = program_pb2.Overrides()
        for change in message.changes:
            overrides.MergeFrom(change.overrides)
        return cls(
            kind=word(explain_pb2.RemedyKind.DESCRIPTOR, message.kind),
            text=message.text,
            peak_memory_bytes=message.peak_bytes,
            fits=message.fits,
            step_seconds=message.step_seconds,
            compiled=message.compiled,
            overrides=overrides,
            message=message,
            activations=Rows("saved activations", map(Activation._read, message.activations)),
        )

    def _cells(self) -> tuple[str, ...]:
        about = "" if self.compiled else "about "
        return (
            about + format_bytes(self.peak_memory_bytes),
            "yes" if self.fits else "no",
            about + format_seconds(self.step_seconds),
            self.text,
        )


@dataclasses.dataclass(frozen=True, repr=False)
class Shortfall(Displayed):
    """By how much a plan is too large for the chip. Remedies that make it fit come first."""

    text: str
    excess_bytes: int
    remedies: Rows[Remedy]

    @classmethod
    def _read(cls, message: explain_pb2.Shortfall) -> Self:
        remedies = Rows("remedies", map(Remedy._read, message.remedies))
        return cls(message.text, message.excess_bytes, remedies)

    def _tables(self) -> list[Table]:
        first = (remedy.activations for remedy in self.remedies[:1])
        return [Table("memory", (), [(self.text,)]), *tables_of(self.remedies, *first)]
