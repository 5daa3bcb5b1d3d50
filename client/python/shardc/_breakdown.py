"""Where a plan's time, flops and memory go. Every figure is per device."""

import dataclasses
from collections.abc import Iterator
from typing import Self

from shardc._display import Displayed, Table, format_bytes, format_seconds
from shardc._parts import word
from shardc.v1 import breakdown_pb2

# A scope is shown if it has this much of the time, the flops, the traffic or the memory.
_LEAST_SHARE = 0.02
# Deep enough to tell weights from the optimizer's state.
_DEEPEST_ARGUMENTS = 3
_PASSES = ("forward", "backward", "recomputed", "other")
_HEADER = ("est. time", "exposed", "flops", "received", "live at peak")


@dataclasses.dataclass(frozen=True)
class Cost:
    """A share of the totals. `seconds` include the exposed ones; with no hardware both are None.

    `live_bytes` were written here, and are live at the peak of memory.
    """

    seconds: float | None
    exposed_seconds: float | None
    flops: int
    received_bytes: int
    live_bytes: int

    @classmethod
    def _read(cls, message: breakdown_pb2.Cost) -> Self:
        timed = message.HasField("seconds")
        return cls(
            seconds=message.seconds if timed else None,
            exposed_seconds=message.exposed_seconds if timed else None,
            flops=message.flops,
            received_bytes=message.received_bytes,
            live_bytes=message.live_bytes,
        )

    def _is_large_in(self, whole: "Cost") -> bool:
        names = ("seconds", "flops", "received_bytes", "live_bytes")
        pairs = ((getattr(self, name), getattr(whole, name)) for name in names)
        return any(part and part >= _LEAST_SHARE * total for part, total in pairs)

    def _cells(self) -> tuple[str, ...]:
        return (
            format_seconds(self.seconds or None),
            format_seconds(self.exposed_seconds or None),
            f"{self.flops:.3g}" if self.flops else "",
            format_bytes(self.received_bytes) if self.received_bytes else "",
            format_bytes(self.live_bytes) if self.live_bytes else "",
        )


@dataclasses.dataclass(frozen=True)
class Scope:
    """What a scope costs, with all that is in it. Its passes add up to `total`, as do `children`.

    `kind` is "program", "scope", "unscoped", "arguments" or "rest". `count` scopes that differ only
    in their numbers are folded into it. `other` has the arguments and the optimizer's update.
    """

    kind: str
    name: str
    path: str
    count: int
    total: Cost
    forward: Cost
    backward: Cost
    recomputed: Cost
    other: Cost
    children: tuple["Scope", ...] = dataclasses.field(repr=False)

    def _walk(self, depth: int = 0) -> Iterator[tuple[int, "Scope"]]:
        yield depth, self
        for child in self.children:
            yield from child._walk(depth + 1)


@dataclasses.dataclass(frozen=True, repr=False)
class Breakdown(Displayed):
    """The plan's totals by scope and by pass. They are as exact as its summary.

    `program` is the root of the tree, and `scopes` has all of it by path. `mfu` and `hfu` are the
    shares of the chip's peak rate that `model_flops` and all flops use, or None with no hardware.
    `hint` says how to give names to a program that has none.
    """

    program: Scope
    scopes: dict[str, Scope]
    model_flops: int
    mfu: float | None
    hfu: float | None
    hint: str | None
    message: breakdown_pb2.Breakdown = dataclasses.field(compare=False)

    @classmethod
    def _read(cls, message: breakdown_pb2.Breakdown) -> Self:
        program = _read_tree(message)
        timed = message.HasField("utilization")
        return cls(
            program=program,
            scopes={scope.path: scope for _, scope in program._walk()},
            model_flops=message.model_flops_per_device,
            mfu=message.utilization.mfu if timed else None,
            hfu=message.utilization.hfu if timed else None,
            hint=message.hint or None,
            message=message,
        )

    def _tables(self) -> list[Table]:
        passes = [(name, *getattr(self.program, name)._cells()) for name in _PASSES]
        scopes = [
            ("  " * depth + (scope.name or "whole program"), *scope.total._cells())
            for depth, scope in self.program._walk()
            if scope.total._is_large_in(self.program.total)
            and (scope.kind != "arguments" or depth <= _DEEPEST_ARGUMENTS)
        ]
        notes = [("model flops", f"{self.model_flops:,}")]
        if self.mfu is not None:
            notes.append(("estimated MFU", f"{self.mfu:.1%}"))
        if self.hint:
            notes.append(("hint", self.hint))
        return [
            Table("by pass", ("", *_HEADER), [row for row in passes if any(row[1:])]),
            Table("by scope", ("", *_HEADER), scopes, len(self.message.scopes) - len(scopes)),
            Table("per device", (), notes),
        ]


def _read_tree(message: breakdown_pb2.Breakdown) -> Scope:
    """Children follow their parent, so from the end each is made before it is needed."""
    children: list[list[Scope]] = [[] for _ in message.scopes]
    for index, entry in reversed(list(enumerate(message.scopes))):
        scope = Scope(
            kind=word(breakdown_pb2.ScopeKind.DESCRIPTOR, entry.kind),
            name=entry.name,
            path=entry.path,
            count=entry.count,
            children=tuple(reversed(children[index])),
            **{name: Cost._read(getattr(entry, name)) for name in ("total", *_PASSES)},
        )
        children[entry.parent].append(scope)
    return scope
