"""Checks a server's health until standard input closes, then prints the outcomes as JSON.

It is a process of its own, so that what it measures is not the load generator's lock.
"""

import json
import select
import sys
import time

import grpc

from tests.load import calls

_SECONDS_BETWEEN_CHECKS = 0.05


def main(address: str) -> None:
    milliseconds, failures = [], 0
    print("started", flush=True)
    while not select.select([sys.stdin], [], [], _SECONDS_BETWEEN_CHECKS)[0]:
        start = time.perf_counter()
        # A new connection each time, as Kubernetes makes.
        with calls.connect(address) as channel:
            try:
                failures += channel.unary_unary(calls.CHECK)(b"", timeout=30) != calls.SERVING
            except grpc.RpcError:
                failures += 1
            milliseconds.append(1e3 * (time.perf_counter() - start))
    print(json.dumps({"milliseconds": milliseconds, "failures": failures}))


if __name__ == "__main__":
    main(sys.argv[1])
