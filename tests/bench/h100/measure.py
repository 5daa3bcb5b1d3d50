"""Sets shardc's plans beside those of XLA's pipeline for H100s, and checks `audit` on both."""

import dataclasses
import json
from collections.abc import Sequence

from tests.bench import report
from tests.bench.h100 import count
from tests.bench.h100.compiled import Compiled, compile_for_h100
from tests.tools import programs
from tests.tools.programs import Program
from tests.tools.shardc import Response, Shardc, bytes_per_device

# Keeps a few large gains from hiding many small losses in the mean.
_BYTES_FLOOR = 0.1
_EXPORT_TOLERANCE = 0.01


@dataclasses.dataclass(frozen=True)
class _Reading:
    """The bytes of one compiled module. They are None if XLA refused it."""

    error: str = ""
    audited: int | None = None
    counted: int | None = None
    exact: bool = False


def _read(compiled: Compiled) -> _Reading:
    if compiled.error:
        return _Reading(compiled.error)
    reply = json.loads(Shardc().output("audit", compiled.hlo, "--format", "json"))
    counted = count.received_bytes(compiled.hlo.read_text())
    return _Reading("", bytes_per_device(reply), counted, _has_exact_bytes(reply))


def _has_exact_bytes(reply: Response) -> bool:
    return not reply["summary"].get("bytes_unknown")


@dataclasses.dataclass(frozen=True)
class _Outcome:
    program: Program
    plan: Response
    xla: _Reading
    export: _Reading

    @property
    def ratio(self) -> float | None:
        """None if one side knows a trip count that the other does not."""
        comparable = _has_exact_bytes(self.plan) == self.xla.exact
        return report.ratio(bytes_per_device(self.plan), self.xla.audited) if comparable else None

    @property
    def export_is_kept(self) -> bool:
        stated, final = bytes_per_device(self.plan), self.export.audited
        return final is not None and abs(final - stated) <= _EXPORT_TOLERANCE * stated

    def row(self) -> dict[str, object]:
        return {
            "program": self.program.name,
            "shardc's bytes": bytes_per_device(self.plan),
            "XLA's": self.xla.audited,
            "shardc / XLA": self.ratio,
            "the export's, compiled": self.export.audited,
        }


def _print_check(label: str, total: int, failures: Sequence[str]) -> None:
    print(f"{label}: {total - len(failures)} of {total}")
    for failure in failures:
        print(" ", failure)


def run(pattern: str) -> bool:
    """Bytes of the corpus's plans against XLA's pipeline for H100s, which also compiles them"""
    chosen = report.select(programs.CORPUS, pattern)
    xla = compile_for_h100([program.text for program in chosen])
    exports = compile_for_h100([Shardc().export(program.path) for program in chosen])
    everything = [
        _Outcome(program, Shardc().compile(program.path), _read(theirs), _read(ours))
        for program, theirs, ours in zip(chosen, xla, exports, strict=True)
    ]
    outcomes = [outcome for outcome in everything if not outcome.xla.error]
    report.print_table([outcome.row() for outcome in outcomes])
    refused = [f"{o.program.name}: {o.xla.error:.200}" for o in everything if o.xla.error]
    _print_check("Programs that XLA compiles", len(everything), refused)
    ratios = [outcome.ratio for outcome in outcomes]
    print("Geometric mean of shardc's bytes over XLA's, without programs where XLA's are zero:")
    print(f"  each ratio floored at {_BYTES_FLOOR}: {report.geometric_mean(ratios, _BYTES_FLOOR)}")
    readings = [(o.program.name, r) for o in outcomes for r in (o.xla, o.export) if not r.error]
    disputed = [f"{n}: {r.audited}, not {r.counted}" for n, r in readings if r.audited != r.counted]
    _print_check("Modules for which `audit` gives the independent count", len(readings), disputed)
    changed = [
        f"{o.program.name}: {o.export.error[:200] or o.export.audited}"
        for o in outcomes
        if not o.export_is_kept
    ]
    _print_check("Exports whose final bytes are within 1% of the plan's", len(outcomes), changed)
    return not disputed and not changed
