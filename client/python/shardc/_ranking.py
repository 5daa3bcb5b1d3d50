"""The answer of sweep()."""

import collections
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

from shardc._diagnostics import Diagnostic, read_warnings
from shardc._display import Displayed, Rows, Table, format_bytes, format_seconds, tables_of
from shardc.v1 import sharding_pb2, sweep_pb2

_MOST_ROWS = 10
_NOTES = {"wasteful": "pads or repeats work", "too_large": "does not fit"}


def sizes_of(axes: Iterable[sharding_pb2.MeshAxis]) -> dict[str, int]:
    return {axis.name: axis.size for axis in axes}


@dataclasses.dataclass(frozen=True)
class Trial:
    """One mesh with one choice. Its figures are per device, and None if it failed.

    `standing` is "ranked", "wasteful", "too_large" or "failed". `items_per_second` counts the
    sweep's `tokens` or `examples`. A `doubtful` trial may differ if the model is lowered again.
    """

    mesh: dict[str, int]
    choice: dict[str, Any]
    standing: str
    items_per_second: float | None
    step_seconds: float | None
    exposed_seconds: float | None
    bytes_per_device: int | None
    flops_per_device: int | None
    memory_bytes: int | None
    work: float | None
    exact: bool
    doubtful: bool
    error: Diagnostic | None
    message: sweep_pb2.SweepTrial = dataclasses.field(repr=False, compare=False)

    _HEADER: ClassVar[tuple[str, ...]] = (
        *("mesh", "choice", "per second", "est. step", "received", "memory", "note"),
    )

    @classmethod
    def _read(cls, message: sweep_pb2.SweepTrial, choice: Mapping[str, Any]) -> Self:
        given = {field.name: value for field, value in message.ListFields()}
        return cls(
            mesh=sizes_of(message.axes),
            choice=dict(choice),
            standing=message.standing,
            items_per_second=given.get("items_per_second"),
            step_seconds=given.get("step_seconds"),
            exposed_seconds=given.get("exposed_seconds"),
            bytes_per_device=given.get("bytes_per_device"),
            flops_per_device=given.get("flops_per_device"),
            memory_bytes=given.get("memory_bytes"),
            work=given.get("work"),
            exact=message.exact,
            doubtful=message.doubtful,
            error=Diagnostic(message.code, message.cause) if "code" in given else None,
            message=message,
        )

    def _names(self) -> tuple[str, str]:
        shown = {name: size for name, size in self.mesh.items() if size != 1} or self.mesh
        return _listed(shown), _listed(self.choice)

    def _cells(self) -> tuple[str, ...]:
        if self.error is not None:
            return *self._names(), "", "", "", "", self.error.cause
        notes = [
            _NOTES.get(self.standing),
            None if self.exact else "not exact",
            "may differ if lowered again" if self.doubtful else None,
        ]
        return (
            *self._names(),
            "" if self.items_per_second is None else f"{self.items_per_second:,.0f}",
            format_seconds(self.step_seconds),
            format_bytes(self.bytes_per_device),
            format_bytes(self.memory_bytes),
            "; ".join(filter(None, notes)),
        )


def _listed(values: Mapping[str, Any]) -> str:
    """A function, such as a remat policy, goes by its name."""
    return ",".join(f"{key}={getattr(value, '__name__', value)}" for key, value in values.items())


class Ranking(Displayed):
    """The `trials` of a sweep, in order. Their figures are of shardc's plans.

    `best` is the first, or None if that does not fit or there are `doubts`. `warnings` has the
    doubts, and then those of the first trial.
    """

    def __init__(
        self,
        message: sweep_pb2.SweepResponse,
        noun: str,
        choices: Sequence[Mapping[str, Any]] = ({},),
    ) -> None:
        self.message = message
        read = (Trial._read(trial, choices[int(trial.label or 0)]) for trial in message.meshes)
        self.trials = Rows("trials", read)
        self.best = self.trials[0] if message.HasField("best") else None
        self.doubts = Rows("doubts", map(Diagnostic._read, message.doubts))
        self.warnings = read_warnings(message.diagnostics)
        self._order = {
            "items_per_second": f"estimated {noun} a second",
            "bytes_per_item": f"bytes received for each of the {noun}",
            "step_seconds": "estimated time",
        }.get(message.ranked_by, "bytes received")

    def _tables(self) -> list[Table]:
        rows = [trial._cells() for trial in self.trials[:_MOST_ROWS]]
        ranked = Table(
            f"ranked by {self._order}", Trial._HEADER, rows, len(self.trials) - len(rows)
        )
        counts = collections.Counter(trial.standing for trial in self.trials)
        facts = [("trials", ", ".join(f"{count:,} {name}" for name, count in counts.items()))]
        if len({trial.mesh for trial in self.message.meshes}) < self.message.factorisations:
            among = f"{self.message.factorisations:,} meshes, so the best may be missing"
            facts.append(("searched among", among))
        if self.best is not None:
            facts.append(("best", " ".join(filter(None, self.best._names()))))
        elif self.doubts:
            facts.append(("no winner", "this one program cannot be trusted on other meshes"))
        else:
            facts.append(("no winner", "none fits"))
        return [ranked, *tables_of(self.warnings), Table("outcome", (), facts)]
