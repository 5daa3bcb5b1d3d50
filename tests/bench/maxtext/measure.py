"""Sends MaxText's training steps to a server, and checks the figures that come back."""

import dataclasses
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tests.bench import calls, measure, report
from tests.bench.maxtext.flops import expected_tflop
from tests.bench.maxtext.variants import VARIANTS
from tests.tools import server
from tests.tools.programs import ROOT, Program
from tests.tools.shardc import Response, server_path

_FLOPS_TOLERANCE = 0.1
_MAX_SECONDS = 1.0
_SECONDS_OF_CALLS = 1
_MOST_BYTES_RATIO = 1.02


def _gib(size: str | None) -> float | None:
    return None if size is None else int(size) / 2**30


@dataclasses.dataclass(frozen=True)
class _Step:
    facts: dict[str, Any]
    reply: Response
    cpu_ms: float
    xla_bytes: int | None
    peer_ms: float | None

    def figure(self, name: str) -> int:
        return int(self.reply["summary"][name])

    @property
    def flops_ratio(self) -> float:
        return self.figure("flops_per_device") / 1e12 / expected_tflop(self.facts)

    @property
    def bytes_ratio(self) -> float | None:
        return report.ratio(self.figure("bytes_per_device"), self.xla_bytes)

    @property
    def exchanges_of_experts(self) -> list[dict[str, Any]]:
        collectives = self.reply["schedule"]["collectives"]
        return [each for each in collectives if each["kind"].endswith("RAGGED_ALL_TO_ALL")]

    def row(self) -> dict[str, object]:
        summary = self.reply["summary"]
        return {
            "MaxText's TFLOP": self.facts["tflop"],
            "expected": expected_tflop(self.facts),
            "shardc's": self.figure("flops_per_device") / 1e12,
            "shardc / expected": self.flops_ratio,
            "GiB moved": _gib(summary["bytes_per_device"]),
            "over XLA's": self.bytes_ratio,
            "chip GiB": _gib(summary["peak_memory_bytes"]),
            "host GiB": _gib((summary.get("host") or {}).get("peak_bytes")),
            "exact": "yes" if summary["exact"] else "no",
            "CPU ms": self.cpu_ms,
            "peers' CPU ms": self.peer_ms,
            "peers / CPU": report.ratio(self.peer_ms, self.cpu_ms),
        }


def lowered(names: list[str]) -> Path:
    """The folder that holds them. They are lowered again when what lowers them has changed."""
    sources = ("requirements.txt", "isolation.py", "lower.py", "variants.py")
    version = hashlib.sha256(b"".join(Path(__file__).with_name(n).read_bytes() for n in sources))
    folder = Path(os.environ["SHARDC_DEV_CACHE"], "lowered", version.hexdigest()[:16])
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [name for name in names if not (folder / f"{name}.json").exists()]:
        command = ["python-in", "maxtext", "-m", "tests.bench.maxtext.lower", str(folder), *missing]
        subprocess.run([ROOT / "dev", *command], cwd=ROOT, stdout=sys.stderr, check=True)
    return folder


def _xla_bytes(path: Path) -> int | None:
    """None if XLA's CPU back end cannot partition the step, or its exchanges cannot be counted."""
    if not Program(path).reference:
        command = [sys.executable, "-m", "tests.tools.reference", str(path)]
        subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    return Program(path).reference.get("bytes_per_device")


def _compile(running: server.Server, path: Path) -> _Step:
    program = Program(path)
    reply = running.call("Compile", {"program": {"text": program.text}}, flags=("-emit-defaults",))
    facts = json.loads(path.with_suffix(".json").read_text())
    xla_bytes = _xla_bytes(path)
    peer_ms = None if xla_bytes is None else calls.peer_ms(program)
    cpu_ms = calls.server_ms(running, calls.compile_load(program), _SECONDS_OF_CALLS)
    return _Step(facts, reply, cpu_ms, xla_bytes, peer_ms)


def _exchange_rows(steps: Mapping[str, _Step]) -> list[dict[str, object]]:
    return [
        {
            "experts' exchange in": name,
            "axes": ", ".join(exchange["axes"]),
            "times": exchange["count"],
            "GiB at even routing": _gib(exchange["received_bytes"]),
            "at most": _gib(exchange.get("max_received_bytes")),
        }
        for name, step in steps.items()
        for exchange in step.exchanges_of_experts
    ]


def _conditions(steps: Mapping[str, _Step]) -> Iterator[tuple[str, bool]]:
    """Those that the chosen steps allow to be checked."""
    near = all(abs(step.flops_ratio - 1) <= _FLOPS_TOLERANCE for step in steps.values())
    yield f"Flops are within {_FLOPS_TOLERANCE:.0%} of those expected", near
    if splash := steps.get("llama3_splash"):
        for name, step in steps.items():
            if "offload" in name:
                saves = step.figure("peak_memory_bytes") < splash.figure("peak_memory_bytes")
                yield f"{name} needs less of the chip's memory than llama3_splash", saves
        if cudnn := steps.get("llama3_cudnn"):
            no_more = cudnn.figure("bytes_per_device") <= splash.figure("bytes_per_device")
            yield "llama3_cudnn moves no more than llama3_splash", no_more
    for name, step in steps.items():
        if step.facts["num_experts"] > 1:
            listed = any(int(each["received_bytes"]) for each in step.exchanges_of_experts)
            yield f"{name} lists its experts' exchanges", listed
    ratios = [step.bytes_ratio for step in steps.values() if step.bytes_ratio is not None]
    cheap = all(ratio <= _MOST_BYTES_RATIO for ratio in ratios)
    yield f"The {len(ratios)} with a count of XLA's move at most {_MOST_BYTES_RATIO} of that", cheap
    quick = all(step.cpu_ms < 1e3 * _MAX_SECONDS for step in steps.values())
    yield f"Each compiles in under {_MAX_SECONDS:g} s", quick


def run(pattern: str) -> bool:
    """MaxText's training steps for 64 devices over gRPC, against MaxText's own count of flops"""
    names = [variant.name for variant in report.select(list(VARIANTS.values()), pattern)]
    folder = lowered(names)
    with server.serving(server_path()) as running:
        steps = {name: _compile(running, folder / f"{name}.mlir") for name in names}
    report.print_table([{"step": name} | step.row() for name, step in steps.items()])
    report.print_table(_exchange_rows(steps))
    warnings = [
        f"  {name}: {each['cause']} [{each['code']}]"
        for name, step in steps.items()
        for each in step.reply["diagnostics"]
    ]
    print("Warnings, which only a reader can judge:", *warnings or ["  none"], "", sep="\n")
    conditions = dict(_conditions(steps))
    for condition, holds in conditions.items():
        print(f"{condition}: {'yes' if holds else 'NO'}")
    print(f"\nAll for one device. CPU: the server's mean over {_SECONDS_OF_CALLS} s of calls.")
    print(f"Peers: Shardy and XLA's partitioner, the median of {measure.RUNS} runs.")
    print(f"The programs are in {folder}")
    return all(conditions.values())
