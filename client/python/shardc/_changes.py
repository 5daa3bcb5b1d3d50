"""What changed from one plan to another."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import ClassVar, Self

from shardc._diagnostics import Place
from shardc._display import Displayed, Rows, Table, format_bytes, format_seconds, tables_of
from shardc._parts import Tensor, is_estimated, planner_of, word
from shardc.v1 import diff_pb2, sharding_pb2


def _arrow(old: str, new: str) -> str:
    return new if old == new else f"{old} -> {new}"


@dataclasses.dataclass(frozen=True)
class TensorChange:
    """An argument or a result. `old` is None if it came, and `new` if it went."""

    position: int
    name: str
    old: Tensor | None
    new: Tensor | None

    _HEADER: ClassVar[tuple[str, ...]] = ("", *Tensor._HEADER)

    @classmethod
    def _read(cls, message: diff_pb2.TensorChange) -> Self:
        old = Tensor._read(message.position, message.old) if message.HasField("old") else None
        new = Tensor._read(message.position, message.new) if message.HasField("new") else None
        return cls(message.position, message.name, old, new)

    def _cells(self) -> tuple[str, ...]:
        sides = [tensor._cells()[2:] for tensor in (self.old, self.new) if tensor is not None]
        sign = "+" if self.old is None else "-" if self.new is None else ""
        return sign, str(self.position), self.name, *map(_arrow, sides[0], sides[-1])


@dataclasses.dataclass(frozen=True)
class CollectiveChange:
    """Like collectives that one plan runs `runs` more times, in which a device receives `bytes`.

    Unless `exact`, those are estimates, or take unknown sizes and trip counts as 1.
    """

    kind: str
    axes: tuple[str, ...]
    runs: int
    bytes: int
    exact: bool
    place: Place
    message: diff_pb2.CollectiveChange = dataclasses.field(repr=False, compare=False)

    _HEADER: ClassVar[tuple[str, ...]] = (
        *("collective", "axes", "per device"),
        *("runs", "received", "where"),
    )

    @classmethod
    def _read(cls, message: diff_pb2.CollectiveChange) -> Self:
        example = message.example
        return cls(
            kind=word(sharding_pb2.CollectiveKind.DESCRIPTOR, example.kind),
            axes=tuple(example.axes),
            runs=message.runs,
            bytes=message.bytes,
            exact=message.exact,
            place=Place._read(example.location),
            message=message,
        )

    def _cells(self) -> tuple[str, ...]:
        example = self.message.example
        received = format_bytes(self.bytes) + (" a trip" if example.count_unknown else "")
        if example.bytes_unknown:
            received = f"~{received}" if is_estimated(example) else "?"
        return (
            self.kind,
            ",".join(self.axes),
            _arrow(example.operand_type, example.result_type),
            "?" if example.count_unknown else f"{self.runs:,}",
            received,
            self.place._brief(),
        )


@dataclasses.dataclass(frozen=True)
class Change:
    """A total of both plans. `change` is `new` less `old`."""

    old: float
    new: float
    change: float


def _bytes(count: float) -> str:
    return format_bytes(int(count))


_TOTALS: dict[str, tuple[str, Callable[[float], str]]] = {
    "bytes_per_device": ("received", _bytes),
    "collective_count": ("collectives", "{:,}".format),
    "flops_per_device": ("flops", "{:,}".format),
    "peak_memory_bytes": ("peak memory", _bytes),
    "host_peak_bytes": ("host memory", _bytes),
    "to_host_bytes": ("copied to the host", _bytes),
    "from_host_bytes": ("copied from the host", _bytes),
    "step_seconds": ("estimated step", format_seconds),
}


@dataclasses.dataclass(frozen=True, repr=False)
class Diff(Displayed):
    """What changed from one plan to another. Names, locations and order are not compared.

    `totals` has "bytes_per_device", "collective_count", "flops_per_device" and
    "peak_memory_bytes", and "step_seconds" if both plans have times. If either uses the host, it
    has "host_peak_bytes", "to_host_bytes" and "from_host_bytes" too. `planners` says whose the
    old and the new plan are: "shardc" or "xla".
    """

    differs: bool
    mesh_changed: bool
    arguments: Rows[TensorChange]
    results: Rows[TensorChange]
    added: Rows[CollectiveChange]
    removed: Rows[CollectiveChange]
    totals: dict[str, Change]
    message: diff_pb2.DiffResponse = dataclasses.field(compare=False)

    @property
    def planners(self) -> tuple[str, str]:
        return planner_of(self.message.summary.old), planner_of(self.message.summary.new)

    @classmethod
    def _read(cls, message: diff_pb2.DiffResponse) -> Self:
        fields = {field.name: value for field, value in message.summary.ListFields()}
        totals = {name: fields[name] for name in _TOTALS if name in fields}
        return cls(
            differs=message.differs,
            mesh_changed=message.mesh.changed,
            arguments=Rows("arguments", map(TensorChange._read, message.arguments)),
            results=Rows("results", map(TensorChange._read, message.results)),
            added=Rows("collectives added", map(CollectiveChange._read, message.added)),
            removed=Rows("collectives removed", map(CollectiveChange._read, message.removed)),
            totals={name: Change(t.old, t.new, t.change) for name, t in totals.items()},
            message=message,
        )

    def _tables(self) -> list[Table]:
        if not self.differs:
            return [Table("changes", (), [])]
        mesh = self.message.mesh
        tables = tables_of(self.arguments, self.results, self.added, self.removed)
        if self.mesh_changed:
            tables.insert(0, Table("mesh", (), [(f"{_axes(mesh.old)} -> {_axes(mesh.new)}",)]))
        if not tables and not self.message.summary.changed:
            return [Table("changes", (), [("local ops, or their order",)])]
        rows = []
        for name, total in self.totals.items():
            title, spell = _TOTALS[name]
            change = f"{total.change / total.old:+.1%}" if total.old and total.change else ""
            rows.append((title, spell(total.old), spell(total.new), change))
        rows.append(("planned by", *self.planners, ""))
        title = "per device" if self.message.summary.exact else "per device (not exact)"
        return [*tables, Table(title, ("", "old", "new", "change"), rows)]


def _axes(meshes: Iterable[sharding_pb2.Mesh]) -> str:
    spelled = (",".join(f"{axis.name}={axis.size}" for axis in mesh.axes) for mesh in meshes)
    return "; ".join(spelled) or "no mesh"
