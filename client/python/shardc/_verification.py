"""The answer of Plan.verify()."""

import dataclasses
from typing import Self

from shardc._diagnostics import Diagnostic
from shardc._parts import word
from shardc.v1 import service_pb2


@dataclasses.dataclass(frozen=True)
class Verification:
    """It is true only if it passed, so gate with `assert plan.verify()`.

    `verdict` is "passed", "failed" or "inconclusive", and `reason` says why it did not pass.
    `largest_error` and `tolerance` are shares of a result's scale.
    """

    verdict: str
    reason: Diagnostic | None
    elements_compared: int
    largest_error: float
    tolerance: float
    message: service_pb2.VerifyResponse = dataclasses.field(repr=False, compare=False)

    @classmethod
    def _read(cls, message: service_pb2.VerifyResponse) -> Self:
        return cls(
            verdict=word(service_pb2.Verdict.DESCRIPTOR, message.verdict),
            reason=Diagnostic._read(message.reason) if message.HasField("reason") else None,
            elements_compared=message.elements_compared,
            largest_error=message.largest_error,
            tolerance=message.tolerance,
            message=message,
        )

    def __bool__(self) -> bool:
        return self.verdict == "passed"
