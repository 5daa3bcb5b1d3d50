"""Warnings and errors: a place, a cause and a fix."""

import dataclasses
from collections.abc import Iterable
from typing import ClassVar, Self

from shardc._display import Rows, printable
from shardc.v1 import plan_pb2


@dataclasses.dataclass(frozen=True)
class Place:
    """Where something stands. What is not known is None."""

    # In the code that made the program.
    file: str | None = None
    line: int | None = None
    column: int | None = None
    scope: str | None = None
    # In the program's text, or else in the request.
    text_line: int | None = None
    text_column: int | None = None
    field: str | None = None

    @classmethod
    def _read(cls, location: plan_pb2.Location) -> Self:
        origin = location.origin
        return cls(
            file=origin.file or None,
            line=origin.line or None,
            column=origin.column if origin.line else None,
            scope=origin.scope or None,
            text_line=location.line or None,
            text_column=location.column or None,
            field=location.field or None,
        )

    def __str__(self) -> str:
        if self.file:
            return printable(f"{self.file}:{self.line}" if self.line else self.file)
        return f"line {self.text_line}" if self.text_line else printable(self.field or "")

    def _brief(self) -> str:
        """Without the file's folders."""
        return str(self).rpartition("/")[2]


@dataclasses.dataclass(frozen=True)
class Diagnostic:
    """`code` is for programs to match. `count` is how many like ones this stands for."""

    code: str
    cause: str
    fix: str = ""
    place: Place = Place()
    count: int = 1

    _HEADER: ClassVar[tuple[str, ...]] = ("code", "times", "where", "what")

    @classmethod
    def _read(cls, message: plan_pb2.Diagnostic) -> Self:
        place = Place._read(message.location)
        return cls(message.code, message.cause, message.fix, place, message.count)

    def __str__(self) -> str:
        return ": ".join(filter(None, (str(self.place), printable(self._advice()))))

    def _advice(self) -> str:
        return f"{self.cause}; {self.fix}" if self.fix else self.cause

    def _cells(self) -> tuple[str, ...]:
        times = f"{self.count:,}" if self.count > 1 else ""
        return self.code, times, self.place._brief(), self._advice()


def read_warnings(messages: Iterable[plan_pb2.Diagnostic]) -> Rows[Diagnostic]:
    return Rows("warnings", map(Diagnostic._read, messages))
