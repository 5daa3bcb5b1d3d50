"""The reference programs, each with what Shardy and XLA make of it."""

import dataclasses
import functools
import gzip
import json
from pathlib import Path
from typing import Any

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parent


def read_text(path: Path) -> str:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


@dataclasses.dataclass(frozen=True)
class Program:
    """NAME.mlir or NAME.mlir.gz, and the NAME.ref.json beside it."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name.removesuffix(".gz").removesuffix(".mlir")

    @property
    def reference_path(self) -> Path:
        return self.path.with_name(f"{self.name}.ref.json")

    @functools.cached_property
    def text(self) -> str:
        return read_text(self.path)

    @functools.cached_property
    def reference(self) -> dict[str, Any]:
        """The fields that tests/corpus/README.md describes; empty if there is no such file."""
        path = self.reference_path
        return json.loads(path.read_text()) if path.exists() else {}

    @property
    def ranges(self) -> dict[str, dict[str, float]]:
        """The "min" and "max" of the arguments that need them, by position."""
        return self.reference.get("inputs", {})


def _find(folder: str, pattern: str) -> list[Program]:
    return [Program(path) for path in sorted((TESTS / folder).glob(pattern))]


CORPUS = _find("corpus", "*.mlir")
HARD_CASES = _find("hard_cases", "*.mlir")
EXECUTABLE = CORPUS + HARD_CASES
SCALE = _find("corpus", "*.mlir.gz")
DEAR_CASES = _find("dear_cases", "*.mlir")
HELD_OUT = _find("fresh", "*.mlir")


def named(name: str) -> Program:
    return next(program for program in EXECUTABLE + SCALE if program.name == name)


def hard_case_limits() -> dict[str, int]:
    """The bytes per device that each hard case needs at most."""
    return json.loads((TESTS / "hard_cases" / "limits.json").read_text())
