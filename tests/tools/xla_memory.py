"""Prints a line of JSON for each exported plan: the bytes that XLA needs for it on one device.

The figures are those of `compiled.memory_analysis()`: arguments, results and temporaries, less
what results share with donated arguments. XLA's CPU back end orders ops for concurrency unless it
is asked to order them for memory. A line has both figures.
"""

import json
import sys
from pathlib import Path

from tests.tools import cache, signature, xla


def _needed(plan: str, options: xla.Options) -> int:
    executable = xla.compile_text(plan, options)
    return xla.memory(executable) - executable.get_compiled_memory_stats().alias_size_in_bytes


def _figures(plan: str) -> list[int]:
    return cache.remembered(
        ("plan memory", plan),
        lambda: [_needed(plan, xla.Options(order_for_memory=lean)) for lean in (False, True)],
    )


def main() -> None:
    plans = [Path(path).read_text() for path in sys.argv[1:]]
    xla.configure(max(map(signature.device_count, plans)))
    for plan in plans:
        print(json.dumps(_figures(plan)), flush=True)


if __name__ == "__main__":
    main()
