"""Puts servers of its own under load, on loopback, and prints what it saw.

    ./dev python -m tests.load.main soak --seconds 600

It exits with 1 if an outcome was wrong. Times are printed, and never judged.
"""

import argparse
import sys

from tests.bench.report import print_table
from tests.load import cancel, limits, replicas, soak
from tests.tools.shardc import Shardc, server_path

_PARTS = ("soak", "replicas", "cancel", "limits")
_LARGEST = "scale_llama3_405b"
_SOAK_PROGRAMS = [
    *["llm_train_fsdp_tp", "moe_train_expert_parallel", "vision_vit_train"] * 2,
    *["scale_llama3_8b"] * 3,
    _LARGEST,
]


def _run(part: str, seconds: float, seed: int) -> list[dict[str, object]]:
    binary, shardc = server_path(), Shardc()
    if part == "soak":
        return [soak.run(binary, shardc, _SOAK_PROGRAMS, seconds, seed)]
    if part == "replicas":
        return [
            replicas.run(binary, shardc, "scale_llama3_8b", through_nginx=proxied, rounds=5)
            for proxied in (True, False)
        ]
    if part == "cancel":
        return cancel.run(binary, _LARGEST, points=40)
    return limits.run(binary)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", choices=_PARTS, help="all if none is named")
    parser.add_argument("--seconds", type=float, default=40, help="of the soak (default 40)")
    parser.add_argument("--seed", type=int, default=0, help="of the soak's calls")
    arguments = parser.parse_args()
    all_ok = True
    for part in arguments.parts or _PARTS:
        rows = _run(part, arguments.seconds, arguments.seed)
        all_ok &= all(row["ok"] for row in rows)
        if len(rows) == 1:
            rows = [{part: name, "value": value} for name, value in rows[0].items()]
        print_table(rows)
    return 0 if all_ok else 1


if __name__ == "__main__":
    sys.exit(main())
