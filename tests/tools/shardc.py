"""Runs the shardc command as a user does."""

import dataclasses
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from tests.tools.programs import ROOT

Response = dict[str, Any]

# Far above what any command takes; it turns a hang into a failure.
_TIMEOUT_SECONDS = 300


class CommandError(Exception):
    """shardc failed where it was expected to succeed."""


def _binary(variable: str, built: str) -> Path:
    return Path(os.environ.get(variable) or ROOT / "bazel-bin" / built).absolute()


def server_path() -> Path:
    """$SHARDC_SERVER_BINARY, or else the server that `./dev build` leaves."""
    return _binary("SHARDC_SERVER_BINARY", "server/shardc-server")


@dataclasses.dataclass(frozen=True)
class Shardc:
    """$SHARDC, or else the command that `./dev build` leaves."""

    path: Path = dataclasses.field(default_factory=lambda: _binary("SHARDC", "client/shardc"))

    def run(self, *args: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Runs to the end, whatever the exit code."""
        return subprocess.run(
            [self.path, *map(str, args)],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )

    def output(self, *args: object, stdin: str = "") -> str:
        """The standard output of a command that must succeed."""
        done = self.run(*args, stdin=stdin)
        if done.returncode:
            raise CommandError(f"exit code {done.returncode}: {done.stderr[-2000:].strip()}")
        return done.stdout

    def compile(self, file: object, *flags: object, stdin: str = "") -> Response:
        return json.loads(self.output("compile", file, "--format", "json", *flags, stdin=stdin))

    def export(self, file: object, *flags: object) -> str:
        """The plan as a StableHLO module."""
        return self.output("compile", file, "--format", "stablehlo", *flags)


def bytes_per_device(response: Response) -> int:
    return int(response["summary"]["bytes_per_device"])


def boundary_differences(response: Response, reference: dict[str, Any]) -> list[str]:
    """One line for each argument or result whose sharding is not that of a .ref.json."""
    differences = []
    for side in ("arguments", "results"):
        for index, (value, wanted) in enumerate(zip(response[side], reference[side], strict=True)):
            axes = [dim["axes"] for dim in value["sharding"]["dims"]]
            if axes != wanted:
                differences.append(f"{side}[{index}] is {axes}, Shardy has {wanted}")
    return differences
