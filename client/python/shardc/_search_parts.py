"""What a search says of its answer: the strategy, the rules, the bound and the meshes it tried."""

import dataclasses
import math
from typing import ClassVar, Self

from shardc._display import Displayed, Table, format_bytes, format_seconds, printable
from shardc._parts import word
from shardc.v1 import search_pb2


def _format_cost(cost: float, unit: str) -> str:
    return format_seconds(cost) if unit == "seconds" else format_bytes(round(cost))


@dataclasses.dataclass(frozen=True, repr=False)
class Strategy(Displayed):
    """How a plan uses the mesh. `axes` has each one's known uses, such as `("data", "fsdp")`."""

    text: str
    axes: dict[str, tuple[str, ...]] = dataclasses.field(hash=False)
    message: search_pb2.Strategy = dataclasses.field(compare=False)

    @classmethod
    def _read(cls, message: search_pb2.Strategy) -> Self:
        kinds = search_pb2.Parallelism.DESCRIPTOR
        axes = {use.axis: tuple(word(kinds, p) for p in use.parallelisms) for use in message.axes}
        return cls(message.text, axes, message)

    def __str__(self) -> str:
        return printable(self.text)

    def _tables(self) -> list[Table]:
        return [Table("strategy", (), [(self.text,)])]


@dataclasses.dataclass(frozen=True)
class Rule:
    """The sharding of a family of arguments, such as one weight in all layers.

    `arguments` are positions in `plan.arguments`. `spec` is text, such as "P('x', None)". `role` is
    "input", "weight", "optimizer_state" or "cache".
    """

    name: str
    arguments: tuple[int, ...]
    type: str
    spec: str
    role: str
    message: search_pb2.ShardingRule = dataclasses.field(repr=False, compare=False)

    _HEADER: ClassVar[tuple[str, ...]] = ("spec", "count", "type", "arguments")

    @classmethod
    def _read(cls, message: search_pb2.ShardingRule) -> Self:
        role = word(search_pb2.ArgumentRole.DESCRIPTOR, message.role)
        spec = message.sharding.spec
        return cls(message.name, tuple(message.arguments), message.type, spec, role, message)

    def _elements(self) -> int:
        sizes = (int(dim) for dim in self.type.split("x") if dim.isdecimal())
        return len(self.arguments) * math.prod(sizes)

    def _cells(self) -> tuple[str, ...]:
        return self.spec, str(len(self.arguments)), self.type, self.name


@dataclasses.dataclass(frozen=True, repr=False)
class Bound(Displayed):
    """How far from the best the answer can be.

    No choice among the candidates that `holds_over` describes costs less than `lower_bound`, or
    saves more than the share `gap` of `cost`. These are the solver's own figures, in the `unit`
    "bytes" or "seconds", with nothing overlapped. The plan's are in its summary.
    """

    unit: str
    cost: float
    lower_bound: float
    gap: float
    holds_over: str
    message: search_pb2.SearchBound = dataclasses.field(compare=False)

    @classmethod
    def _read(cls, message: search_pb2.SearchBound) -> Self:
        figures = message.cost, message.lower_bound, message.gap
        return cls(message.unit, *figures, message.holds_over, message)

    def _tables(self) -> list[Table]:
        cost, least = (_format_cost(each, self.unit) for each in (self.cost, self.lower_bound))
        rows = [
            ("gap", f"at most {self.gap:.1%}: the solver's cost is {cost}, and its bound {least}"),
            ("among", self.holds_over),
        ]
        return [Table("distance from the best", (), rows)]


@dataclasses.dataclass(frozen=True)
class TriedMesh:
    """The sizes of a mesh's axes, and the solver's cost and verdict after a short search on it."""

    sizes: tuple[int, ...]
    cost: float
    unit: str
    fits: bool

    _HEADER: ClassVar[tuple[str, ...]] = ("sizes", "solver's cost", "fits")

    @classmethod
    def _read(cls, message: search_pb2.TriedMesh, unit: str) -> Self:
        return cls(tuple(message.sizes), message.cost, unit, message.fits)

    def _cells(self) -> tuple[str, ...]:
        sizes = " x ".join(map(str, self.sizes))
        return sizes, _format_cost(self.cost, self.unit), "yes" if self.fits else "no"
