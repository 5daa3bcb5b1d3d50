"""Searches a reference program as if nobody had annotated it."""

import dataclasses
import json
import re
from pathlib import Path

from tests.tools import programs
from tests.tools.jury import Case
from tests.tools.programs import Program
from tests.tools.shardc import CommandError, Response, Shardc

# A manual region fixes its tiles, so it cannot be stripped.
SMALL = [each for each in programs.CORPUS if "sdy.manual_computation" not in each.text]


def strip(text: str) -> str:
    """Without the shardings of arguments and results, and with every constraint left open."""
    text = re.sub(r"(, )?sdy\.sharding = #sdy\.sharding<[^>]*>(?(1)|(, )?)", "", text)

    def opened(constraint: re.Match[str]) -> str:
        dims = ", ".join("{?}" for _ in re.findall("{", constraint[2]))
        return f"{constraint[1]}[{dims}]>"

    return re.sub(r"(sdy\.sharding_constraint \S+ <@\w+, )\[([^\]]*)\][^>]*>", opened, text)


def save(program: Program, folder: Path) -> Program:
    """The stripped program, with the ranges of its inputs."""
    path = folder / f"{program.name}.mlir"
    path.write_text(strip(program.text))
    path.with_suffix(".ref.json").write_text(json.dumps({"inputs": program.ranges}))
    return Program(path)


def search(shardc: Shardc, file: object, *flags: object) -> Response:
    """The reply, also if nothing fits."""
    done = shardc.run("search", file, "--format", "json", *flags)
    if done.returncode not in (0, 1):
        raise CommandError(f"exit code {done.returncode}: {done.stderr[-2000:].strip()}")
    return json.loads(done.stdout)


@dataclasses.dataclass(frozen=True)
class Comparison:
    """An annotated plan, and the one that is found without annotations within its memory."""

    stripped: Program
    annotated: Response  # Its summary.
    found: Response  # The search's reply, with the export.

    @classmethod
    def of(cls, shardc: Shardc, program: Program, folder: Path) -> "Comparison":
        annotated = shardc.compile(program.path)["summary"]
        stripped = save(program, folder)
        request = folder / f"{program.name}.request.json"
        request.write_text(
            json.dumps({"program": {"text": stripped.text}, "parts": ["PART_STABLEHLO"]})
        )
        limit = annotated["peak_memory_bytes"]
        found = search(shardc, request, "--memory-limit", limit, "--no-alternatives")
        return cls(stripped, annotated, found)

    def figures(self, name: str) -> tuple[int, int]:
        """The found plan's, and the annotated plan's."""
        return int(self.found["plan"]["summary"][name]), int(self.annotated[name])

    def shortfalls(self) -> list[str]:
        allowed = {"bytes_per_device": 1.0, "flops_per_device": 1.05, "peak_memory_bytes": 1.0}
        figures = {name: self.figures(name) for name in allowed}
        return [
            f"{name} is {found}, not {annotated}"
            for name, (found, annotated) in figures.items()
            if found > allowed[name] * annotated
        ]

    def case(self) -> Case:
        return Case(self.stripped, self.found["plan"]["stablehlo"])
