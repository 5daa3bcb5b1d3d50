"""Compares shardc with the Shardy inside jaxlib on random annotated programs.

python -m tests.shardy.compare [--first SEED] [--count N]
python -m tests.shardy.compare --print SEED
"""

import argparse
import dataclasses
import itertools
import multiprocessing
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from jaxlib.mlir import ir

from tests.shardy.generate import generate
from tests.tools import signature
from tests.tools.modules import run_shardy
from tests.tools.shardc import CommandError, Shardc, boundary_differences

Boundary = dict[str, list[signature.Spec]]

REQUIRED_SHARE = 0.95


@dataclasses.dataclass
class Comparison:
    equal: int = 0
    different: dict[int, list[str]] = dataclasses.field(default_factory=dict)
    refused_by_shardc: dict[int, str] = dataclasses.field(default_factory=dict)
    refused_by_shardy: list[int] = dataclasses.field(default_factory=list)

    @property
    def compared(self) -> int:
        return self.equal + len(self.different) + len(self.refused_by_shardc)

    @property
    def passed(self) -> bool:
        return not self.refused_by_shardc and self.equal >= REQUIRED_SHARE * self.compared


def shardy_boundary(seed: int) -> Boundary | None:
    """Shardy's pipeline fails on named computations, so it gets calls in their place."""
    try:
        text = run_shardy(generate(seed, named_computations=False)).text
    except ir.MLIRError:
        return None
    arguments, results = ([signature.spec(v) for v in side] for side in signature.values(text))
    return {"arguments": arguments, "results": results}


def shardy_boundaries(first: int) -> Iterator[tuple[int, Boundary | None]]:
    """Shardy aborts on some programs, so it runs in a process that is replaced when it dies."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.tools.modules"])
    seeds = itertools.count(first)
    while True:
        with ProcessPoolExecutor(1, context) as worker:
            worker.submit(int).result()  # A worker that cannot start is not Shardy's fault.
            for seed in seeds:
                try:
                    yield seed, worker.submit(shardy_boundary, seed).result()
                except BrokenProcessPool:
                    yield seed, None
                    break


def compare(shardc: Shardc, first: int, count: int) -> Comparison:
    """Goes through seeds from `first` until Shardy has answered `count` programs."""
    comparison = Comparison()
    for seed, wanted in shardy_boundaries(first):
        if wanted is None:
            comparison.refused_by_shardy.append(seed)
            if len(comparison.refused_by_shardy) > count:
                raise RuntimeError("Shardy fails on most of the programs")
            continue
        try:
            if lines := boundary_differences(shardc.compile("-", stdin=generate(seed)), wanted):
                comparison.different[seed] = lines
            else:
                comparison.equal += 1
        except CommandError as error:
            comparison.refused_by_shardc[seed] = str(error)
        if comparison.compared >= count:
            break
    return comparison


def main() -> int:
    parser = argparse.ArgumentParser(description="Compares shardc with Shardy.")
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="the first seed")
    parser.add_argument("--count", type=int, default=2000, help="how many programs to compare")
    parser.add_argument("--print", type=int, metavar="SEED", help="only print this program")
    flags = parser.parse_args()
    if flags.print is not None:
        print(generate(flags.print), end="")
        return 0
    comparison = compare(Shardc(), flags.first, flags.count)
    for seed, lines in comparison.different.items():
        print(f"seed {seed}: {lines[0]}")
    for seed, error in comparison.refused_by_shardc.items():
        print(f"seed {seed}: {error}")
    print(
        f"{comparison.equal} of {comparison.compared} equal, {len(comparison.different)} different,"
        f" {len(comparison.refused_by_shardc)} refused by shardc;"
        f" Shardy failed on {len(comparison.refused_by_shardy)} more"
    )
    return 0 if comparison.passed else 1


if __name__ == "__main__":
    sys.exit(main())
