"""What the judge says of a plan."""

import dataclasses


class RefusedError(Exception):
    """The plan is malformed or wrong."""


@dataclasses.dataclass(frozen=True)
class Verdict:
    """The figures are per device, and None for a plan that was refused."""

    ok: bool
    why: str | None = None
    error: float | None = None
    bytes_per_device: int | None = None
    flops_per_device: int | None = None
    # Measured only on request: of the plan, and of XLA's own partitioning of the program.
    memory: int | None = None
    xla_memory: int | None = None
