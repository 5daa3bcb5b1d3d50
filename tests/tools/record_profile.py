"""Records the profile that guides the optimiser, by running a build that counts its branches.

Code that these runs seldom reach is optimised for size, so all commands that plan are among them.
The programs whose speed the benchmarks report are left out, but for one that has the full size.
"""

import gzip
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.bench import families
from tests.tools.programs import CORPUS, DEAR_CASES, HARD_CASES, ROOT, TESTS, named
from tests.tools.shardc import Shardc

_PROFILE = ROOT / "bazel" / "shardc.profdata.gz"
_BENCHMARKED = ("llm_train_fsdp_tp", "llm_train_megatron")
_JSON = ("--format", "json")
_H100 = ("--hardware", "h100")
# The usual request weighs as much as the others together.
_PLAIN_RUNS = 12


def _full_size_runs(path: Path) -> Iterator[tuple[object, ...]]:
    yield from [("compile", path, *_JSON)] * _PLAIN_RUNS
    yield "compile", path, *_H100, "--breakdown"
    yield "compile", path, "--format", "stablehlo"
    yield "explain", path
    yield "report", path, "-o", os.devnull
    yield "search", path, *_H100
    yield "sweep", path, "--devices", 256, *_H100


def _runs(folder: Path) -> Iterator[tuple[object, ...]]:
    yield from _full_size_runs(named("scale_llama3_8b").path)
    small = [
        each.path for each in CORPUS + HARD_CASES + DEAR_CASES if each.name not in _BENCHMARKED
    ]
    small += sorted(TESTS.glob("production/*.mlir")) + sorted(TESTS.glob("mlir_mesh/*.mlir"))
    yield "compile", *small, *_JSON
    yield "compile", *small, *_H100
    for path in small[::4]:
        yield "compile", path, "--format", "stablehlo"
        yield from ((command, path) for command in ("explain", "verify", "search"))
    yield from (("audit", path) for path in sorted(TESTS.glob("compiled/*.hlo")))
    for index, family in enumerate(families.FAMILIES):
        path = folder / f"{index}.mlir"
        path.write_text("".join(family.generate(family.size // 10)))
        yield "compile", path, *_JSON


def main(profdata: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["LLVM_PROFILE_FILE"] = str(folder / "%m.profraw")
        # Threads would race for the counters.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        for words in _runs(folder):
            Shardc().run(*words)  # Some of the programs are meant to be refused.
        merged = folder / "merged"
        command = [profdata, "merge", "--sparse", "-o", merged, *folder.glob("*.profraw")]
        subprocess.run(list(map(str, command)), check=True)
        _PROFILE.write_bytes(gzip.compress(merged.read_bytes(), mtime=0))
    print(
        f"wrote {_PROFILE.relative_to(ROOT)}; build, and record the budgets of instructions again"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
