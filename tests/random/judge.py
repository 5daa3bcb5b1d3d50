"""Has the judge rule on the plans of random programs, and exits with 1 if it refuses any.

A program that XLA computes no finite result for proves nothing, and is counted apart.
"""

import argparse
import collections
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.tools import jury
from tests.tools.programs import ROOT, Program
from tests.tools.shardc import Shardc
from tests.tools.verdict import Verdict

# XLA keeps what it compiles, so a process takes only so many.
_BATCH = 100


def _write(generator: Path, first: int, count: int, folder: str) -> list[Program]:
    flags = [f"--first={first}", f"--count={count}", f"--out={folder}"]
    subprocess.run([generator, "--judge", "--write", *flags], check=True)
    return [Program(path) for path in sorted(Path(folder).iterdir())]


def _kind(verdict: Verdict) -> str:
    if verdict.ok:
        return "accepted"
    return "no finite value" if "no finite value" in (verdict.why or "") else "refused"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many seeds to run")
    parser.add_argument("--generator", type=Path, default=ROOT / "bazel-bin/tests/random/random")
    flags = parser.parse_args()
    end = flags.first + flags.count
    counts: collections.Counter[str] = collections.Counter()
    for first in range(flags.first, end, _BATCH):
        with tempfile.TemporaryDirectory() as folder:
            programs = _write(flags.generator, first, min(_BATCH, end - first), folder)
            for program, verdict in jury.judge_programs(Shardc(), programs).items():
                counts[_kind(verdict)] += 1
                if not verdict.ok:
                    print(f"{program.name}: {verdict.why}")
        print(", ".join(f"{count} {kind}" for kind, count in counts.items()), flush=True)
    return 1 if counts["refused"] else 0


if __name__ == "__main__":
    sys.exit(main())
