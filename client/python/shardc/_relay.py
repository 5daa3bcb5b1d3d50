"""Makes calls work after fork().

gRPC's threads do not survive a fork, and a child that then uses it hangs. So a child whose parent
had loaded gRPC hands each call to a fresh interpreter.
"""

import os
import pickle
import subprocess
import sys

from shardc._connection import Call
from shardc._diagnostics import Diagnostic
from shardc._errors import Error, InternalError

_RELAY = "import sys; sys.path[:] = sys.argv[1:]; from shardc._relay import serve; serve()"

_grpc_is_inherited = False


def _note_fork() -> None:
    global _grpc_is_inherited
    _grpc_is_inherited = "grpc" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def send(call: Call) -> bytes:
    """The reply's bytes, in any process."""
    if not _grpc_is_inherited:
        from shardc import _transport

        return _transport.send(call)
    command = [sys.executable, "-c", _RELAY, *map(str, sys.path)]
    done = subprocess.run(command, input=pickle.dumps(call), capture_output=True, check=False)
    if done.returncode:
        cause = f"the process that makes calls after a fork failed: {done.stderr[-500:]!r}"
        raise InternalError(Diagnostic("INTERNAL", cause, "start workers with spawn, not fork"))
    outcome: bytes | Error = pickle.loads(done.stdout)
    if isinstance(outcome, Error):
        raise outcome
    return outcome


def serve() -> None:
    """The fresh interpreter's side."""
    outcome: bytes | Error
    try:
        outcome = send(pickle.load(sys.stdin.buffer))
    except Error as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)
