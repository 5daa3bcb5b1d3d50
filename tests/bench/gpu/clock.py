"""Times work that a device does asynchronously."""

import time
from collections.abc import Callable

# A chip that is kept busy reaches its power limit and lowers its clock, as it does in training.
_BUSY_SECONDS = 0.4


def sustained_seconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    """What one of many calls in a row takes. `wait` returns once all have ended."""

    def each(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        return (time.perf_counter() - start) / calls

    each(2)
    calls = max(3, int(_BUSY_SECONDS / each(2)))
    each(calls)
    return each(calls)
