"""Tables for terminals and notebooks. All text from a program passes through here to be shown."""

import abc
import dataclasses
import heapq
import html
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar, Protocol, TypeVar, overload

_MOST_ROWS = 20
_MOST_CHARACTERS = 600
_TERMINAL_WIDTH = 100
_LEAST_PROSE_WIDTH = 48

# No colours, so that the notebook's own theme holds, be it light or dark.
_CELL_STYLE = "text-align:left;vertical-align:top;padding:2px 8px"
_CODE_STYLE = f"{_CELL_STYLE};font-family:monospace"


def printable(text: str) -> str:
    """Spells out what a terminal would obey and not show, such as escapes and bidi controls."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def format_bytes(count: int | None) -> str:
    if count is None:
        return "?"
    power = max(count.bit_length() - 1, 0) // 10
    return f"{count / 1024**power:.2f} {' KMGTPE'[power]}iB" if power else f"{count} B"


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    for unit, scale in (("s", 1), ("ms", 1e-3)):
        if seconds >= scale:
            return f"{seconds / scale:.2f} {unit}"
    return f"{seconds / 1e-6:.2f} us"


@dataclasses.dataclass(frozen=True)
class Table:
    """Columns that are empty in every row are not shown. The last one may hold prose."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    omitted: int = 0

    def text(self) -> str:
        lines = [self.title]
        grid = self._grid()
        widths = [max(map(len, column)) for column in zip(*grid)][:-1]
        for *cells, last in grid:
            start = "".join(f"  {cell:{width}}" for cell, width in zip(cells, widths)) + "  "
            room = max(_TERMINAL_WIDTH - len(start), _LEAST_PROSE_WIDTH)
            parts = textwrap.wrap(last, room, break_long_words=False, break_on_hyphens=False)
            lines.append((start + f"\n{' ' * len(start)}".join(parts)).rstrip())
        return "\n".join(lines + [f"  {note}" for note in self._notes()])

    def html(self) -> str:
        grid = self._grid()
        head = _html_row("th", grid.pop(0), _CELL_STYLE) if grid and self.header else ""
        body = "".join(_html_row("td", row, _CODE_STYLE) for row in grid)
        notes = "".join(f"<div>{note}</div>" for note in self._notes())
        return (
            f'<div style="margin:8px 0;overflow-x:auto"><b>{self.title}</b>'
            f'<table style="margin:0"><thead>{head}</thead><tbody>{body}</tbody></table>'
            f"{notes}</div>"
        )

    def _grid(self) -> list[list[str]]:
        used = [i for i, column in enumerate(zip(*self.rows)) if any(column)]
        rows = [self.header, *self.rows] if self.header and self.rows else self.rows
        return [[_clip(row[i]) for i in used] for row in rows]

    def _notes(self) -> list[str]:
        if self.omitted:
            return [f"and {self.omitted:,} more"]
        return [] if self.rows else ["none"]


def _clip(text: str) -> str:
    return printable(text[:_MOST_CHARACTERS]) + ("..." if len(text) > _MOST_CHARACTERS else "")


def _html_row(tag: str, cells: Sequence[str], style: str) -> str:
    styles = [f"{style};white-space:pre"] * (len(cells) - 1) + [style]
    inside = "".join(f'<{tag} style="{s}">{html.escape(c)}</{tag}>' for c, s in zip(cells, styles))
    return f"<tr>{inside}</tr>"


class Displayed(abc.ABC):
    """Shows as tables of bounded size."""

    @abc.abstractmethod
    def _tables(self) -> Iterable[Table]: ...

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        tables = "".join(table.html() for table in self._tables())
        # The classes keep MathJax from reading a name with dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{tables}</div>'


class Row(Protocol):
    _HEADER: ClassVar[tuple[str, ...]]

    def _cells(self) -> tuple[str, ...]: ...


T = TypeVar("T", bound=Row, covariant=True)


class Rows(Displayed, Sequence[T]):
    """A sequence that shows as a table. Slice it to see the items that a long one leaves out.

    A long one shows its first items, or with a `size`, the largest.
    """

    def __init__(
        self, title: str, items: Iterable[T], size: Callable[[T], float] | None = None
    ) -> None:
        self._size = size
        self._title = title
        self._items = tuple(items)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> "Rows[T]": ...

    def __getitem__(self, index: int | slice) -> "T | Rows[T]":
        if isinstance(index, slice):
            return Rows(self._title, self._items[index])
        return self._items[index]

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows | tuple | list) and self._items == tuple(other)

    def _tables(self) -> list[Table]:
        title, shown = self._title, self._items[:_MOST_ROWS]
        if self._size is not None and len(self) > _MOST_ROWS:
            title += ", largest first"
            shown = tuple(heapq.nlargest(_MOST_ROWS, self._items, self._size))
        header = shown[0]._HEADER if shown else ()
        rows = [item._cells() for item in shown]
        return [Table(title, header, rows, len(self) - len(shown))]


def tables_of(*parts: Displayed) -> list[Table]:
    """Leaves out those with no rows."""
    return [table for part in parts for table in part._tables() if table.rows]
