"""Searches a reference program as if nobody had annotated it."""

import dataclasses
import json

from tests.tools import programs
from tests.tools.programs import Program
from tests.tools.shardc import CommandError, Response, Shardc

# A manual region fixes its tiles, so it cannot be stripped.
SMALL = [each for each in programs.CORPUS if "sdy.manual_computation" not in each.text]


def search(shardc: Shardc, file: object, *flags: object) -> Response:
    """The reply, also if nothing fits."""
    done = shardc.run("search", file, "--format", "json", *flags)
    if done.returncode not in (0, 1):
        raise CommandError(f"exit code {done.returncode}: {done.stderr[-2000:].strip()}")
    return json.loads(done.stdout)


@dataclasses.dataclass(frozen=True)
class Comparison:
    """The summaries of the annotated plan, and of the one that was found within its memory."""

    program: Program
    annotated: Response
    found: Response

    @classmethod
    def of(cls, shardc: Shardc, program: Program) -> "Comparison":
        annotated = shardc.compile(program.path)["summary"]
        found = search(shardc, program.path, *flags_within(annotated))
        return cls(program, annotated, found["plan"]["summary"])

    def figures(self, name: str) -> tuple[int, int]:
        return int(self.found[name]), int(self.annotated[name])

    def shortfalls(self) -> list[str]:
        allowed = {"bytes_per_device": 1.0, "flops_per_device": 1.05, "peak_memory_bytes": 1.0}
        return [
            f"{name} is {found}, not {annotated}"
            for name, share in allowed.items()
            for found, annotated in [self.figures(name)]
            if found > share * annotated
        ]


def flags_within(summary: Response) -> list[str]:
    return ["--free", "*", "--memory-limit", summary["peak_memory_bytes"], "--no-alternatives"]
