"""Imports grpc in a way that is safe beside jax.

Each of them initialises Abseil's logging. Where they share one Abseil, as in conda-forge's builds,
doing that twice aborts the process, so grpc is told to leave it be.
"""

import os

_OPT_OUT = "GRPC_PYTHON_DISABLE_ABSL_INIT_LOG"

_was_set = _OPT_OUT in os.environ
os.environ.setdefault(_OPT_OUT, "1")
try:
    import grpc
finally:
    if not _was_set:
        del os.environ[_OPT_OUT]

__all__ = ["grpc"]
