"""The quality of plans: what the judge counts in them, against XLA's figures."""

import dataclasses
from collections.abc import Sequence

from tests.bench import report
from tests.tools import jury, programs
from tests.tools.programs import Program
from tests.tools.shardc import CommandError, Shardc, boundary_differences
from tests.tools.verdict import Verdict

# Keeps a few large gains from hiding many small losses in the mean.
_BYTES_FLOOR = 0.1


@dataclasses.dataclass(frozen=True)
class _Outcome:
    program: Program
    verdict: Verdict

    @property
    def xla_bytes(self) -> int | None:
        return self.program.reference.get("bytes_per_device")

    @property
    def bytes_ratio(self) -> float | None:
        return report.ratio(self.verdict.bytes_per_device, self.xla_bytes)

    @property
    def flops_ratio(self) -> float | None:
        theirs = self.program.reference.get("flops_per_device")
        return report.ratio(self.verdict.flops_per_device, theirs)

    @property
    def memory_ratio(self) -> float | None:
        return report.ratio(self.verdict.memory, self.verdict.xla_memory)

    def row(self) -> dict[str, object]:
        return {
            "program": self.program.name,
            "bytes": self.verdict.bytes_per_device,
            "XLA's": self.xla_bytes,
            "bytes / XLA": self.bytes_ratio,
            "flops / XLA": self.flops_ratio,
            "memory / XLA": self.memory_ratio,
        }


def _measure(chosen: Sequence[Program]) -> list[_Outcome]:
    verdicts = jury.judge_programs(Shardc(), chosen, measure_memory=True)
    return [_Outcome(program, verdict) for program, verdict in verdicts.items()]


def _print_names(label: str, outcomes: Sequence[_Outcome]) -> None:
    print(f"{label}:", ", ".join(outcome.program.name for outcome in outcomes) or "none")


def _print_judgement(outcomes: Sequence[_Outcome]) -> None:
    refused = [outcome for outcome in outcomes if not outcome.verdict.ok]
    print(f"Accepted by the judge: {len(outcomes) - len(refused)} of {len(outcomes)}")
    for outcome in refused:
        print(f"  {outcome.program.name}: {outcome.verdict.why}")


def _print_comparison(outcomes: Sequence[_Outcome]) -> None:
    report.print_table([outcome.row() for outcome in outcomes])
    _print_judgement(outcomes)
    print("Geometric means, without refused plans and programs where XLA's figure is zero:")
    bytes_mean = report.geometric_mean([o.bytes_ratio for o in outcomes], _BYTES_FLOOR)
    print(f"  bytes, each ratio floored at {_BYTES_FLOOR}: {bytes_mean}")
    print("  flops:", report.geometric_mean([o.flops_ratio for o in outcomes]))
    print("  memory:", report.geometric_mean([o.memory_ratio for o in outcomes]))
    dearer = [
        o
        for o in outcomes
        if o.xla_bytes is not None and (o.verdict.bytes_per_device or 0) > 1.05 * o.xla_bytes
    ]
    _print_names("Over 1.05 of XLA's bytes", dearer)
    _print_names("Over 1.05 of XLA's flops", [o for o in outcomes if (o.flops_ratio or 0) > 1.05])
    _print_names("Over 1.5 of XLA's memory", [o for o in outcomes if (o.memory_ratio or 0) > 1.5])


def _print_hard_cases(outcomes: Sequence[_Outcome]) -> None:
    limits = programs.hard_case_limits()
    report.print_table([o.row() | {"limit": limits[o.program.name]} for o in outcomes])
    _print_judgement(outcomes)
    over = [o for o in outcomes if (o.verdict.bytes_per_device or 0) > limits[o.program.name]]
    _print_names("Over their limit", over)


def run(pattern: str) -> bool:
    """Bytes, flops and memory per device for the corpus and the hard cases, against XLA"""
    outcomes = _measure(report.select(programs.EXECUTABLE, pattern))
    _print_comparison([o for o in outcomes if o.program in programs.CORPUS])
    print()
    _print_hard_cases([o for o in outcomes if o.program in programs.HARD_CASES])
    return all(outcome.verdict.ok for outcome in outcomes)


def _boundary_problems(program: Program) -> list[str]:
    try:
        return boundary_differences(Shardc().compile(program.path), program.reference)
    except CommandError as problem:
        return [str(problem)]


def run_held_out(pattern: str) -> bool:
    """Boundaries, verdicts and costs for the programs of tests/fresh"""
    chosen = report.select(programs.HELD_OUT, pattern)
    outcomes = _measure(chosen)
    _print_comparison(outcomes)
    different = {program: lines for program in chosen if (lines := _boundary_problems(program))}
    print(f"Boundary equal to Shardy's: {len(chosen) - len(different)} of {len(chosen)}")
    for program, lines in different.items():
        print(f"  {program.name}: {'; '.join(lines)}")
    return all(outcome.verdict.ok for outcome in outcomes)
