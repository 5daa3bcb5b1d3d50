"""The published training runs of steps.csv."""

import csv
import dataclasses
import hashlib
import itertools
from pathlib import Path

HERE = Path(__file__).parent


@dataclasses.dataclass(frozen=True)
class Run:
    """The columns that are used. README.md says what they mean."""

    id: str
    set: str
    framework: str
    hardware: str
    slices: int
    data: int
    fsdp: int
    tensor: int
    zero: int
    layers: int
    width: int
    hidden: int
    heads: int
    kv_heads: int
    head_dim: int
    vocab: int
    mlp: str
    block: str
    tied: int
    embed: str
    length: int
    global_batch: int
    accumulation: int
    remat: str
    offload: str
    step_seconds: float

    @property
    def name(self) -> str:
        return self.id

    @property
    def eager(self) -> bool:
        return self.framework != "maxtext"

    def profile(self) -> dict[str, object]:
        """The machine that it ran on, as a Hardware message."""
        profile: dict[str, object] = {"name": self.hardware.removesuffix("-96gb-hbm2e")}
        if self.hardware.endswith("hbm2e"):
            profile |= {"memory_bytes": 96 << 30, "memory_bytes_per_second": 2.4e12}
        if self.eager:
            profile["eager"] = True
        if self.slices > 1:
            profile["axes"] = [{"axis": "data", "kind": "LINK_KIND_NETWORK"}]
        return profile


def _read(row: dict[str, str]) -> Run:
    return Run(**{name: kind(row[name]) for name, kind in Run.__annotations__.items()})


RUNS = [_read(row) for row in csv.DictReader((HERE / "steps.csv").read_text().splitlines())]


def _held_out_sets(eager: bool) -> list[str]:
    """Sets in the order of the SHA-256 of their names, until they hold a third of the runs."""
    sets = [run.set for run in RUNS if run.eager == eager]
    sets.sort(key=lambda name: hashlib.sha256(name.encode()).digest())
    return [name for name, _ in itertools.groupby(sets[: -(-len(sets) // 3)])]


# No constant of the time model was fitted to these.
HELD_OUT = frozenset(_held_out_sets(eager=False) + _held_out_sets(eager=True))
