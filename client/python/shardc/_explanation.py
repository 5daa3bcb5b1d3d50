"""Why a plan is as it is."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import ClassVar, Self

from shardc._diagnostics import Place
from shardc._display import Displayed, Rows, Table, format_bytes, format_seconds, tables_of
from shardc._parts import Summary, word
from shardc._shortfall import Shortfall
from shardc.v1 import explain_pb2, program_pb2, sharding_pb2

_MOST_VALUES = 8
_MOST_REASONS = 60


@dataclasses.dataclass(frozen=True)
class Cause:
    """One reason for traffic. `collectives` are the positions in the schedule that it accounts for.

    `bytes` and `share`, from 0 to 1, are None if they are not known.
    """

    kind: str
    text: str
    collectives: tuple[int, ...]
    bytes: int | None
    share: float | None
    place: Place
    message: explain_pb2.Cause = dataclasses.field(repr=False, compare=False)

    _HEADER: ClassVar[tuple[str, ...]] = ("share", "received", "collectives", "where", "why")

    @classmethod
    def _read(cls, message: explain_pb2.Cause) -> Self:
        return cls(
            kind=word(explain_pb2.CauseKind.DESCRIPTOR, message.kind),
            text=message.text,
            collectives=tuple(message.collectives),
            bytes=message.bytes if message.exact else None,
            share=message.share if message.HasField("share") else None,
            place=Place._read(message.location),
            message=message,
        )

    def _cells(self) -> tuple[str, ...]:
        kind = word(sharding_pb2.CollectiveKind.DESCRIPTOR, self.message.collective_kind)
        return (
            "?" if self.share is None else f"{self.share:.1%}",
            format_bytes(self.bytes),
            f"{len(self.collectives):,} {kind}",
            self.place._brief(),
            self.text,
        )


def read_causes(messages: Iterable[explain_pb2.Cause]) -> Rows[Cause]:
    return Rows("causes", map(Cause._read, messages))


@dataclasses.dataclass(frozen=True, repr=False)
class Value(Displayed):
    """Why a value, or `count` like ones, lie as they do. `message` has the chain of each axis."""

    name: str
    text: str
    type: str
    spec: str
    count: int
    place: Place
    message: explain_pb2.ValueExplanation = dataclasses.field(compare=False)

    @classmethod
    def _read(cls, message: explain_pb2.ValueExplanation) -> Self:
        spec, place = message.sharding.spec, Place._read(message.location)
        return cls(message.name, message.text, message.type, spec, message.count, place, message)

    def _tables(self) -> list[Table]:
        like = f", and {self.count - 1:,} like it" if self.count > 1 else ""
        rows = [(self.name, f"{self.text}{like}"), (self.type, self.spec), *self._reasons()]
        return [Table("value", (), rows[:_MOST_REASONS], len(rows[_MOST_REASONS:]))]

    def _reasons(self) -> Iterator[tuple[str, str]]:
        for number, dim in enumerate(self.message.dims):
            if not dim.axes:
                yield f"dimension {number}", dim.text
            for axis in dim.axes:
                yield f"dimension {number}: {axis.axis}", axis.text
                for hop in axis.chain:
                    if hop.omitted_before:
                        yield "", f"({hop.omitted_before:,} more ops)"
                    yield "", hop.text
                yield from (("", rival.text) for rival in axis.rivals)
        yield from (("in the plan", layout.text) for layout in self.message.planned)


@dataclasses.dataclass(frozen=True)
class Suggestion:
    """A change to an annotation. `summary` was found by compiling it, and `before` without it.

    A change to arguments or results has `overrides` for compile(). One to constraints has `places`.
    """

    text: str
    spec: str
    overrides: program_pb2.Overrides = dataclasses.field(repr=False, compare=False)
    places: tuple[Place, ...]
    before: Summary = dataclasses.field(repr=False)
    summary: Summary = dataclasses.field(repr=False)
    message: explain_pb2.Suggestion = dataclasses.field(repr=False, compare=False)

    _HEADER: ClassVar[tuple[str, ...]] = ("received", "peak memory", "est. step", "change")

    @classmethod
    def _read(cls, message: explain_pb2.Suggestion, before: Summary) -> Self:
        places = tuple(map(Place._read, message.locations))
        summary = Summary._read(message.summary)
        return cls(message.text, message.spec, message.overrides, places, before, summary, message)

    def _cells(self) -> tuple[str, ...]:
        both = self.before, self.summary
        return (
            " to ".join(format_bytes(s.bytes_per_device if s.exact else None) for s in both),
            " to ".join(format_bytes(s.peak_memory_bytes) for s in both),
            " to ".join(format_seconds(s.step_seconds) for s in both if s.step_seconds is not None),
            self.text + (" Both figures are with search=False." if self.message.unsearched else ""),
        )


@dataclasses.dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    """The answer of Plan.explain(). Causes and suggestions come with the dearest and best first.

    `shortfall` is None unless the plan is too large for the chip of its profile.
    """

    values: tuple[Value, ...]
    causes: Rows[Cause]
    suggestions: Rows[Suggestion]
    message: explain_pb2.Explanation = dataclasses.field(compare=False)
    shortfall: Shortfall | None = None

    @classmethod
    def _read(cls, message: explain_pb2.Explanation, summary: Summary) -> Self:
        unsearched = Summary._read(message.unsearched)
        suggestions = (
            Suggestion._read(s, unsearched if s.unsearched else summary)
            for s in message.suggestions
        )
        values = tuple(map(Value._read, message.values))
        shortfall = Shortfall._read(message.shortfall) if message.HasField("shortfall") else None
        causes = read_causes(message.causes)
        return cls(values, causes, Rows("suggestions", suggestions), message, shortfall)

    def _tables(self) -> list[Table]:
        tables = self.shortfall._tables() if self.shortfall else []
        tables += tables_of(*self.values[:_MOST_VALUES])
        if omitted := len(self.values[_MOST_VALUES:]) + self.message.values_omitted:
            tables.append(Table("other values", (), (), omitted))
        return tables + self.causes._tables() + tables_of(self.suggestions)
