"""audit(): from what XLA compiled to its plan."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias, Union

from shardc._checks import ChecksLike, read_checks
from shardc._client import Client, client_for
from shardc._compile import (
    _PARTS,
    HardwareLike,
    MeshLike,
    Specs,
    _override,
    _read_hardware,
    _read_kernels_and_loops,
    _read_mesh,
    _read_program,
)
from shardc._diagnostics import Diagnostic
from shardc._errors import UnsupportedError
from shardc._explanation import Explanation
from shardc._plan import Plan
from shardc.v1 import service_pb2

if TYPE_CHECKING:
    import jax

    from shardc._signature import Signature

Compiled: TypeAlias = Union["jax.stages.Compiled", str, bytes, os.PathLike[str]]


class _AuditedPlan(Plan):
    def explain(self, value: str | int | None = None, *, suggest: bool = True) -> Explanation:
        raise UnsupportedError(
            Diagnostic(
                code="NOT_MLIR_TEXT",
                cause="an audited plan is XLA's, whose compiled module gives no reasons",
                fix="read plan.causes, or explain shardc.compile(lowered)",
            )
        )

    def _ask_again(self, request: service_pb2.CompileRequest) -> service_pb2.CompileResponse:
        return self._client.audit(request)


def audit(
    compiled: Compiled,
    *,
    mesh: MeshLike | None = None,
    arguments: Specs | None = None,
    results: Specs | None = None,
    kernel_flops: Mapping[str, str | float] | None = None,
    trip_counts: Mapping[str, int] | Mapping[int, int] | Mapping[str | int, int] | None = None,
    hardware: HardwareLike | None = None,
    checks: ChecksLike | None = None,
    stacks: bool = False,
    server: str | Sequence[str] | Client | None = None,
) -> Plan:
    """Says what the devices exchange in a program that XLA has compiled, as `compile` would.

    Args:
        compiled: What `jitted.lower(*args).compile()` gives, which knows its meshes and shardings.
            Or its HLO as text or bytes, or the path of a file of that.
        mesh: The mesh that it was compiled for, in place of any that it knows: `{"x": 2, "y": 4}`.
        arguments: How arguments lie where the text does not say, by name, glob or position.
        results: The same for results, by position.
        kernel_flops: As for `compile`, like the rest. `hardware` only adds times.

    Raises:
        Error: One of its subclasses, with the place, the cause and the fix.
    """
    request, signature = _read_compiled(compiled, with_shardings=mesh is None)
    request.parts.extend(_PARTS)
    if mesh is not None:
        request.overrides.mesh.CopyFrom(_read_mesh(mesh))
    request.overrides.arguments.extend(_override(*item) for item in (arguments or {}).items())
    request.overrides.results.extend(_override(*item) for item in (results or {}).items())
    if kernel_flops or trip_counts:
        request.overrides.MergeFrom(_read_kernels_and_loops(None, kernel_flops, trip_counts))
    if hardware is not None:
        request.options.hardware.CopyFrom(_read_hardware(hardware))
    if checks is not None:
        request.checks.CopyFrom(read_checks(checks))
    if stacks:
        request.parts.append(service_pb2.PART_CALL_STACKS)
    client = client_for(server)
    return _AuditedPlan(client.audit(request), request, client, signature)


def _read_compiled(
    compiled: object, with_shardings: bool
) -> "tuple[service_pb2.CompileRequest, Signature | None]":
    if isinstance(compiled, str | bytes | os.PathLike):
        return service_pb2.CompileRequest(program=_read_program(compiled)[0]), None
    if "jax" in sys.modules:
        from shardc._executable import read_executable

        if found := read_executable(compiled, with_shardings):
            return found
    raise TypeError(
        f"cannot audit a {type(compiled).__name__}; give jax.jit(f).lower(*args).compile(), its "
        "text, or a path. shardc.compile() takes what is not yet compiled"
    )
