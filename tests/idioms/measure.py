"""Compares shardc's bytes with XLA's on random programs of jax.numpy and lax, and verifies them."""

import argparse
import dataclasses
import math
import re
import subprocess
import sys
from collections.abc import Sequence

from tests.bench import report
from tests.tools.programs import Program
from tests.tools.shardc import CommandError, Shardc, boundary_differences, bytes_per_device

_COUNT = 500
_WORST = 20
_DEARER = 1.05
_BYTES_FLOOR = 0.1


@dataclasses.dataclass(frozen=True)
class Outcome:
    program: Program
    # None without a plan for the same argument and result shardings as XLA's.
    bytes: int | None
    # Why there is no such plan, or what `shardc verify` said if it did not pass.
    problem: str = ""
    # Whether shardc had to be given XLA's result shardings.
    pinned: bool = False

    @property
    def xla_bytes(self) -> int:
        return self.program.reference["bytes_per_device"]

    @property
    def dearer(self) -> bool:
        return self.bytes is None or self.bytes > _DEARER * self.xla_bytes

    @property
    def ratio(self) -> float | None:
        return report.ratio(self.bytes, self.xla_bytes)


def _verify(shardc: Shardc, program: Program, flags: Sequence[str]) -> str:
    ranges = [f"--range={arg}={r['min']}:{r['max']}" for arg, r in program.ranges.items()]
    done = shardc.run("verify", program.path, *flags, *ranges)
    if done.returncode == 0 and done.stdout.startswith("passed"):
        return ""
    return f"verify exits with {done.returncode}: {(done.stdout or done.stderr[-500:]).strip()}"


def _xla_results(program: Program) -> list[str]:
    """The flags that shard the results as XLA does."""
    return [
        f"--result={index}=P{tuple(tuple(axes) or None for axes in spec)}"
        for index, spec in enumerate(program.reference["results"])
    ]


def measure(shardc: Shardc, program: Program, verify: bool = True) -> Outcome:
    """XLA simplifies a few ops before it propagates. Where a result then differs, XLA's holds."""
    try:
        plan, flags = shardc.compile(program.path), []
        if boundary_differences(plan, program.reference):
            flags = _xla_results(program)
            plan = shardc.compile(program.path, *flags)
        if differences := boundary_differences(plan, program.reference):
            return Outcome(program, None, "; ".join(differences))
        problem = _verify(shardc, program, flags) if verify else ""
        return Outcome(program, bytes_per_device(plan), problem, pinned=bool(flags))
    except (CommandError, subprocess.TimeoutExpired) as error:
        return Outcome(program, None, str(error))


def _print_program(outcome: Outcome, remark: str) -> None:
    print(f"{outcome.program.path}: {remark}\n  {outcome.program.reference['description']}")


def _print(outcomes: Sequence[Outcome], worst: int) -> None:
    dearer = [outcome for outcome in outcomes if outcome.dearer]
    dearer.sort(key=lambda outcome: outcome.ratio or math.inf, reverse=True)
    for outcome in dearer[:worst]:
        _print_program(outcome, f"{outcome.bytes} bytes, XLA's {outcome.xla_bytes}")
    faulty = [outcome for outcome in outcomes if outcome.problem]
    for outcome in faulty:
        _print_program(outcome, outcome.problem)
    share = len(dearer) / max(len(outcomes), 1)
    print(f"\nOver {_DEARER} of XLA's bytes: {len(dearer)} of {len(outcomes)}, or {share:.1%}")
    print("Free under XLA:", sum(outcome.xla_bytes == 0 for outcome in outcomes))
    mean = report.geometric_mean([outcome.ratio for outcome in outcomes], _BYTES_FLOOR)
    print(f"Geometric mean of the others, each ratio floored at {_BYTES_FLOOR}: {mean}")
    print(f"Wrong, inconclusive or failed: {len(faulty)}")
    pinned = [outcome.program.name for outcome in outcomes if outcome.pinned]
    print("Given XLA's result shardings, as their own differ:", ", ".join(pinned) or "none")


def _run(seeds: Sequence[int], worst: int, verify: bool) -> bool:
    # It imports jax, which would count in the peak memory of other benchmarks' children.
    from tests.idioms import references

    programs = references.programs(seeds, references.cache_folder())
    counted = [program for program in programs if "bytes_per_device" in program.reference]
    outcomes = [measure(Shardc(), program, verify) for program in counted]
    _print(outcomes, worst)
    left_out = [program.name for program in programs if program not in counted]
    print("Not counted, as XLA cannot compile them:", ", ".join(left_out) or "none")
    return not any(outcome.problem for outcome in outcomes)


def run(pattern: str) -> bool:
    """Bytes per device for random programs of jax.numpy and lax, against XLA"""
    seeds = [seed for seed in range(_COUNT) if re.search(pattern, f"seed_{seed}")]
    return _run(seeds, _WORST, verify=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="the first seed")
    parser.add_argument("--count", type=int, default=_COUNT, help="how many seeds")
    parser.add_argument("--worst", type=int, default=_WORST, help="how many dearer ones to list")
    parser.add_argument("--no-verify", action="store_true", help="only count bytes")
    flags = parser.parse_args()
    seeds = range(flags.first, flags.first + flags.count)
    return 0 if _run(seeds, flags.worst, not flags.no_verify) else 1


if __name__ == "__main__":
    sys.exit(main())
