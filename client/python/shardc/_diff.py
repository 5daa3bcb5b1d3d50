"""diff(): what changed between two plans or programs."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from shardc._changes import Diff
from shardc._client import Client, client_for
from shardc._compile import Source, compile
from shardc._plan import Plan
from shardc._saved import read_plan
from shardc.v1 import service_pb2

Side: TypeAlias = Plan | service_pb2.CompileResponse | Source


def diff(
    old: Side, new: Side, *, server: str | Sequence[str] | Client | None = None, **options: Any
) -> Diff:
    """Says what changed from one plan to another.

    Args:
        old: A Plan, the path of a saved one (*.json or *.json.gz), or a program.
        new: The same.
        server: As for `compile`. By default, the one that made a side that is a Plan.
        **options: Those of `compile`, for each side that is a program.
    """
    if options and _is_plan(old) and _is_plan(new):
        raise TypeError(f"both sides are plans, so {', '.join(options)} would have no effect")
    if server is None:
        server = next((side._client for side in (new, old) if isinstance(side, Plan)), None)
    client = client_for(server)

    def plan_of(side: Any) -> service_pb2.CompileResponse:
        return read_plan(side if _is_plan(side) else compile(side, server=client, **options))

    return Diff._read(client.diff(service_pb2.DiffRequest(old=plan_of(old), new=plan_of(new))))


def _is_plan(side: Side) -> bool:
    if isinstance(side, str | os.PathLike):
        return os.fspath(side).endswith((".json", ".json.gz"))
    return isinstance(side, Plan | service_pb2.CompileResponse)
