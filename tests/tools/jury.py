"""Has the judge rule on many plans, in few processes: importing jax costs more than most plans."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests.tools import cache
from tests.tools.programs import ROOT, Program
from tests.tools.shardc import CommandError, Shardc
from tests.tools.verdict import Verdict

# Far above what any plan takes. A wrong plan may loop, or wait in a collective, for ever.
_SECONDS_PER_PLAN = 300


class Case(NamedTuple):
    program: Program
    plan: str


def _run_judge(pairs: Sequence[tuple[Path, Path]], measure_memory: bool) -> Iterator[Verdict]:
    """Yields verdicts in order. If the process dies or hangs, it refuses that plan and stops."""
    command = [sys.executable, "-m", "tests.tools.judge", *(["--memory"] if measure_memory else [])]
    command += [str(path.absolute()) for pair in pairs for path in pair]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=log, text=True) as child,
    ):
        assert child.stdout
        for _ in pairs:
            watchdog = threading.Timer(_SECONDS_PER_PLAN, child.kill)
            watchdog.start()
            line = child.stdout.readline()
            watchdog.cancel()
            if not line:
                status = child.wait()
                log.seek(0)
                yield Verdict(ok=False, why=f"the judge ended with {status}: {log.read()[-1500:]}")
                return
            fields = json.loads(line)
            del fields["program"]
            yield Verdict(**fields)


def _judge_share(cases: list[Case], measure_memory: bool) -> dict[Case, Verdict]:
    verdicts: list[Verdict] = []
    with tempfile.TemporaryDirectory() as folder:
        pairs = [(case.program.path, Path(folder, f"{i}.mlir")) for i, case in enumerate(cases)]
        for case, (_, path) in zip(cases, pairs, strict=True):
            path.write_text(case.plan)
        while len(verdicts) < len(cases):
            verdicts += _run_judge(pairs[len(verdicts) :], measure_memory)
    return dict(zip(cases, verdicts, strict=True))


def judge_cases(cases: Sequence[Case], measure_memory: bool = False) -> list[Verdict]:
    """Uses two processes, or $SHARDC_JUDGE_WORKERS."""

    def key(case: Case) -> object:
        return case.program.text, case.program.ranges, case.plan, measure_memory

    verdicts = {case: found for case in cases if (found := cache.load(key(case)))}
    pending = sorted((case for case in cases if case not in verdicts), key=lambda c: len(c.plan))
    workers = int(os.environ.get("SHARDC_JUDGE_WORKERS", "2"))
    shares = [pending[first::workers] for first in range(workers)]
    with ThreadPoolExecutor(workers) as pool:
        for share in pool.map(_judge_share, shares, [measure_memory] * workers):
            verdicts |= share
    for case in pending:
        if verdicts[case].ok:  # A refusal may come from a killed process, so it is not kept.
            cache.store(key(case), verdicts[case])
    return [verdicts[case] for case in cases]


def judge_programs(
    shardc: Shardc, programs: Sequence[Program], measure_memory: bool = False
) -> dict[Program, Verdict]:
    """The verdict on shardc's plan for each program, in order."""
    verdicts, cases = {}, []
    for program in programs:
        try:
            cases.append(Case(program, shardc.export(program.path)))
        except CommandError as problem:
            verdicts[program] = Verdict(ok=False, why=f"shardc: {problem}")
    verdicts |= zip((case.program for case in cases), judge_cases(cases, measure_memory))
    return {program: verdicts[program] for program in programs}
