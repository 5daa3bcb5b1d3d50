"""Conditions that judge a plan, and those that it fails."""

import dataclasses
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, TypeAlias

from shardc._changes import Diff
from shardc._display import printable
from shardc._saved import PlanLike, read_plan
from shardc.v1 import diff_pb2, service_pb2


@dataclasses.dataclass(frozen=True, kw_only=True)
class Checks:
    """What a plan is held to. They never change it, and those it fails are its `violations`.

    Args:
        max_bytes: The most that a device may receive in a step.
        max_memory: The most bytes that it may hold at once.
        max_collectives: The most collectives in the plan. One in a loop counts once.
        max_step_seconds: The longest that a step may be estimated to take. It needs `hardware`.
        allow_inexact: Whether a budget may pass on a figure that is not exact.
        strict: Whether warnings are a violation.
        allow: The codes of warnings that `strict` lets pass.
        baseline: A Plan, or the path of a saved one, from which the plan must not differ.
        only_worse: Whether it may differ, as long as bytes, flops, memory and time do not go up.
        tolerance: The share by which they may go up, such as 0.02. It implies `only_worse`.
    """

    max_bytes: float | None = None
    max_memory: float | None = None
    max_collectives: int | None = None
    max_step_seconds: float | None = None
    allow_inexact: bool = False
    strict: bool = False
    allow: Iterable[str] = ()
    baseline: PlanLike | None = None
    only_worse: bool = False
    tolerance: float | None = None


ChecksLike: TypeAlias = Checks | Mapping[str, Any] | service_pb2.Checks


def read_checks(checks: ChecksLike) -> service_pb2.Checks:
    if isinstance(checks, service_pb2.Checks):
        return checks
    if not isinstance(checks, Checks):
        checks = Checks(**checks)
    return service_pb2.Checks(
        max_bytes=_read_count("max_bytes", checks.max_bytes),
        max_memory=_read_count("max_memory", checks.max_memory),
        max_collectives=_read_count("max_collectives", checks.max_collectives),
        max_step_seconds=checks.max_step_seconds,
        allow_inexact=checks.allow_inexact,
        strict=checks.strict,
        allow=checks.allow.split(",") if isinstance(checks.allow, str) else checks.allow,
        baseline=None if checks.baseline is None else read_plan(checks.baseline),
        only_worse=checks.only_worse or checks.tolerance is not None,
        tolerance=checks.tolerance,
    )


def _read_count(name: str, budget: float | None) -> int | None:
    if budget is None:
        return None
    if not isinstance(budget, numbers.Real) or not 0 <= float(budget) < 2**63:
        raise ValueError(f"{name} is {budget!r}; give a number of 0 or more, or None")
    return int(budget)


@dataclasses.dataclass(frozen=True)
class Violation:
    """A check that a plan fails. `check` names its field, and `code` is for programs to match.

    A budget has its `figure` and `budget`, `strict` its `warning_codes`, and a baseline its `diff`.
    With `only_worse`, `totals` names those of the diff that are at fault.
    """

    check: str
    code: str
    cause: str
    fix: str
    figure: float | None = None
    budget: float | None = None
    warning_codes: tuple[str, ...] = ()
    diff: Diff | None = dataclasses.field(default=None, repr=False, compare=False)
    totals: tuple[str, ...] = ()

    _HEADER: ClassVar[tuple[str, ...]] = ("check", "code", "what")

    @classmethod
    def _read(cls, message: diff_pb2.Violation) -> Self:
        return cls(
            check=message.check,
            code=message.code,
            cause=message.cause,
            fix=message.fix,
            figure=message.figure if message.HasField("figure") else None,
            budget=message.budget if message.HasField("budget") else None,
            warning_codes=tuple(message.warning_codes),
            diff=Diff._read(message.diff) if message.HasField("diff") else None,
            totals=tuple(message.totals),
        )

    def __str__(self) -> str:
        line = printable(self._cells()[-1])
        return line if self.diff is None else f"{line}\n\n{self.diff}"

    def _cells(self) -> tuple[str, ...]:
        return self.check, self.code, f"{self.cause}; {self.fix}"
