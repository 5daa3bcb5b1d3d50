"""compile(): from a program and options in Python's terms to a request."""

import json
import numbers
import operator
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias, Union

from google.protobuf import json_format

from shardc._checks import ChecksLike, read_checks
from shardc._client import Client, client_for
from shardc._errors import InvalidProgramError
from shardc._plan import Plan
from shardc.v1 import hardware_pb2, program_pb2, service_pb2, sharding_pb2

if TYPE_CHECKING:
    import jax
    from jax.sharding import AbstractMesh, Mesh, NamedSharding, PartitionSpec

    from shardc._signature import Side, Signature

Stage: TypeAlias = Union["jax.stages.Lowered", "jax.stages.Traced", "jax.export.Exported"]
Source: TypeAlias = Stage | str | bytes | os.PathLike[str] | program_pb2.Program
Spec: TypeAlias = Union[str, "PartitionSpec", "NamedSharding"]
Specs: TypeAlias = Mapping[str, Spec] | Mapping[int, Spec] | Mapping[str | int, Spec]
MeshLike: TypeAlias = Union[str, Mapping[str, int], "Mesh", "AbstractMesh"]
Sizes: TypeAlias = Mapping[Any, Mapping[int, int]]
HardwareLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | hardware_pb2.Hardware

_PARTS = (
    service_pb2.PART_BOUNDARY,
    service_pb2.PART_SCHEDULE,
    service_pb2.PART_DIGEST,
    service_pb2.PART_CAUSES,
)


def compile(
    program: Source,
    *,
    entry: str | None = None,
    mesh: MeshLike | None = None,
    in_specs: Any = None,
    out_specs: Any = None,
    arguments: Specs | None = None,
    results: Specs | None = None,
    kernel_rules: Mapping[str, str] | None = None,
    kernel_flops: Mapping[str, str | float] | None = None,
    trip_counts: Mapping[str, int] | Mapping[int, int] | Mapping[str | int, int] | None = None,
    sizes: Sizes | None = None,
    overrides: program_pb2.Overrides | None = None,
    hardware: HardwareLike | None = None,
    memory_limit: float | None = None,
    search: bool = True,
    solve: bool = False,
    minimize_bytes: bool = False,
    keep_special_values: bool = False,
    checks: ChecksLike | None = None,
    stacks: bool = False,
    stablehlo: bool = False,
    server: str | Sequence[str] | Client | None = None,
) -> Plan:
    """Shards a program, and says what the devices must exchange and why.

    Args:
        program: What `jitted.lower(*args)`, `jitted.trace(*args)` or `jax.export` gives. Or MLIR
            as text or bytes, the path of a file of it, or a typed program.
        entry: The function to compile, in a program that has several. By default, `main`.
        mesh: Replaces the program's mesh, or gives it one: `{"x": 2, "y": 4}`.
        in_specs: Specs for the positional arguments, as a pytree prefix. None changes nothing.
        out_specs: The same for the result.
        arguments: Specs by name, glob or position in `Plan.arguments`. They win over `in_specs`.
        results: The same for results.
        kernel_rules: How custom calls can be split, by name or glob: `"([i, j])->([i, j])"`.
        kernel_flops: Their work, as a number or a product of dimensions: `"2*a0*a1*b1"`.
        trip_counts: How often loops run, by number or by a glob over their name scopes.
        sizes: Sizes for dynamic dimensions of arguments, by dimension: `{"x": {0: 64}}`.
        overrides: Further changes, such as a suggestion's. They win over all of the above.
        hardware: The name of a profile, its fields, or a JSON file of them. The plan then has
            estimated times, and minimises them.
        memory_limit: The most bytes that the plan may need on one device.
        search: If false, the propagated layouts are partitioned as they are.
        solve: If true, the solver of `shardc.search` chooses the layouts. It takes longer.
        minimize_bytes: If true, `hardware` only times the plan that moves the fewest bytes.
        keep_special_values: If true, infinities, NaNs and signs of zero are the program's own.
        checks: A Checks, or its fields. Those that the plan fails are its `violations`.
        stacks: If true, each `Place` has its call stack.
        stablehlo: If true, `Plan.message.stablehlo` is the plan as a module that XLA runs.
        server: A Client, or what a Client takes: by default $SHARDC_SERVER, or a private server.

    Raises:
        Error: One of its subclasses, with the place, the cause and the fix.
    """
    request, signature = build_request(
        program,
        entry=entry,
        mesh=mesh,
        in_specs=in_specs,
        out_specs=out_specs,
        arguments=arguments,
        results=results,
        kernel_rules=kernel_rules,
        kernel_flops=kernel_flops,
        trip_counts=trip_counts,
        sizes=sizes,
        overrides=overrides,
        hardware=hardware,
        memory_limit=memory_limit,
        search=search,
        solve=solve,
        minimize_bytes=minimize_bytes,
        keep_special_values=keep_special_values,
    )
    request.parts.extend(_PARTS)
    add_extras(request, checks, stacks=stacks, stablehlo=stablehlo)
    client = client_for(server)
    # It takes the server longer, and whoever runs the export has the better plan already.
    reply = client.compile(request) if stablehlo else _compile_with_unsearched(client, request)
    return Plan(reply, request, client, signature)


def add_extras(
    request: service_pb2.CompileRequest | service_pb2.SearchRequest,
    checks: ChecksLike | None,
    *,
    stacks: bool,
    stablehlo: bool,
) -> None:
    """Asks for those options of `compile` that only add to the reply."""
    if stablehlo:
        request.parts.append(service_pb2.PART_STABLEHLO)
    if checks is not None:
        request.checks.CopyFrom(read_checks(checks))
    if stacks:
        request.parts.append(service_pb2.PART_CALL_STACKS)


def build_request(
    program: Source,
    *,
    entry: str | None = None,
    mesh: MeshLike | None = None,
    in_specs: Any = None,
    out_specs: Any = None,
    arguments: Specs | None = None,
    results: Specs | None = None,
    kernel_rules: Mapping[str, str] | None = None,
    kernel_flops: Mapping[str, str | float] | None = None,
    trip_counts: Mapping[str, int] | Mapping[int, int] | Mapping[str | int, int] | None = None,
    sizes: Sizes | None = None,
    overrides: program_pb2.Overrides | None = None,
    hardware: HardwareLike | None = None,
    memory_limit: float | None = None,
    search: bool = True,
    solve: bool = False,
    minimize_bytes: bool = False,
    keep_special_values: bool = False,
) -> "tuple[service_pb2.CompileRequest, Signature | None]":
    """The program with those options of `compile` that change its plan."""
    message, signature = _read_program(program)
    request = service_pb2.CompileRequest(program=message)
    if entry is not None:
        request.program.entry = entry
    if mesh is not None:
        request.overrides.mesh.CopyFrom(_read_mesh(mesh))
    if signature is not None:
        # On an AbstractMesh, JAX does not write on a result that it stays unreduced.
        request.overrides.results.extend(_override(*item) for item in signature.results.unreduced())
    if in_specs is not None or out_specs is not None:
        request.overrides.MergeFrom(_read_pytrees(signature, in_specs, out_specs))
    request.overrides.arguments.extend(_override(*item) for item in (arguments or {}).items())
    request.overrides.results.extend(_override(*item) for item in (results or {}).items())
    if kernel_rules or kernel_flops or trip_counts:
        request.overrides.MergeFrom(
            _read_kernels_and_loops(kernel_rules, kernel_flops, trip_counts)
        )
    for select, dims in (sizes or {}).items():
        for dim, size in dims.items():
            request.overrides.sizes.add(select=str(select), dim=dim, size=size)
    if overrides is not None:
        if overrides.HasField("mesh"):
            request.overrides.ClearField("mesh")
        request.overrides.MergeFrom(overrides)
    if hardware is not None:
        request.options.hardware.CopyFrom(_read_hardware(hardware))
    if memory_limit is not None:
        request.options.memory_limit_bytes = _read_memory_limit(memory_limit)
    if not search:
        request.options.no_search = True
    if solve:
        request.options.solve = True
    if minimize_bytes:
        request.options.minimize_bytes = True
    if keep_special_values:
        request.options.keep_special_values = True
    return request, signature


def _compile_with_unsearched(
    client: Client, request: service_pb2.CompileRequest
) -> service_pb2.CompileResponse:
    request.parts.append(service_pb2.PART_UNSEARCHED)
    try:
        return client.compile(request)
    except InvalidProgramError as error:
        if error.code != "UNKNOWN_FIELD":
            raise
    request.parts.pop()  # A server up to 0.3.0 does not know the part.
    return client.compile(request)


def _read_program(program: Source) -> "tuple[program_pb2.Program, Signature | None]":
    if isinstance(program, program_pb2.Program):
        return program, None
    if isinstance(program, bytes):
        return program_pb2.Program(data=program), None
    # Every function in MLIR has a brace.
    if isinstance(program, str) and (not program or "{" in program or "\n" in program):
        return program_pb2.Program(text=program), None
    if isinstance(program, str | os.PathLike):
        return program_pb2.Program(data=Path(program).read_bytes()), None
    if "jax" in sys.modules:
        from shardc._signature import read_stage

        if stage := read_stage(program):
            return program_pb2.Program(text=stage[0]), stage[1]
    raise TypeError(
        f"cannot compile a {type(program).__name__}; give jax.jit(f).lower(*args), "
        "the text of a program, or a path. shardc.audit() takes what XLA has compiled"
    )


def _read_mesh(mesh: MeshLike) -> sharding_pb2.Mesh:
    if isinstance(mesh, str):
        return sharding_pb2.Mesh(spec=mesh)
    sizes = getattr(mesh, "shape", mesh)
    if not isinstance(sizes, Mapping):
        raise TypeError(f"{mesh!r} is not a mesh; give one of JAX's, or sizes as in {{'x': 2}}")
    return sharding_pb2.Mesh(
        axes=[sharding_pb2.MeshAxis(name=str(name), size=size) for name, size in sizes.items()]
    )


def _read_kernels_and_loops(
    rules: Mapping[str, str] | None,
    flops: Mapping[str, str | float] | None,
    trip_counts: Mapping[Any, int] | None,
) -> program_pb2.Overrides:
    overrides = program_pb2.Overrides()
    for name, rule in (rules or {}).items():
        if not isinstance(rule, str):
            raise TypeError(f'the rule of {name} is {rule!r}; give text, as in "([i])->([i])"')
        overrides.kernels.add(select=str(name), rule=rule)
    for name, work in (flops or {}).items():
        overrides.kernels.add(select=str(name), flops=str(work))
    for loop, count in (trip_counts or {}).items():
        if not isinstance(count, SupportsIndex):
            raise TypeError(f"the trip count of loop {loop} is {count!r}; give a whole number")
        overrides.trip_counts.add(select=str(loop), count=operator.index(count))
    return overrides


def _read_pytrees(
    signature: "Signature | None", in_specs: Any, out_specs: Any
) -> program_pb2.Overrides:
    if signature is None:
        raise TypeError("only a JAX function has pytrees; use `arguments` and `results`")
    positional = tuple(in_specs) if isinstance(in_specs, list) else in_specs
    return program_pb2.Overrides(
        arguments=_spread("in_specs", signature.arguments, (positional, None)),
        results=_spread("out_specs", signature.results, out_specs),
    )


def _spread(option: str, side: "Side", prefix: Any) -> Iterator[program_pb2.ShardingOverride]:
    try:
        specs = list(side.spread(prefix))
    except ValueError as error:
        raise ValueError(f"{option} is not a prefix of the function's pytree: {error}") from None
    return (_override(*item) for item in specs)


def _override(selector: object, spec: object) -> program_pb2.ShardingOverride:
    annotation = sharding_pb2.Annotation(spec=_read_spec(spec))
    return program_pb2.ShardingOverride(select=str(selector), sharding=annotation)


def _read_spec(spec: object) -> str:
    if isinstance(spec, str):
        return spec
    if "jax" in sys.modules:
        from shardc._signature import spec_text

        if text := spec_text(spec):
            return text
    raise TypeError(f"{spec!r} is not a spec; give a PartitionSpec, or text as in \"P('x', None)\"")


def _read_hardware(hardware: HardwareLike) -> hardware_pb2.Hardware:
    if isinstance(hardware, hardware_pb2.Hardware):
        return hardware
    if isinstance(hardware, str) and not hardware.endswith(".json"):
        return hardware_pb2.Hardware(name=hardware)
    fields = hardware if isinstance(hardware, Mapping) else json.loads(Path(hardware).read_bytes())
    try:
        return json_format.ParseDict(dict(fields), hardware_pb2.Hardware())
    except json_format.ParseError as error:
        raise ValueError(f"`hardware` is not a profile: {error}") from None


def _read_memory_limit(limit: float) -> int:
    if not isinstance(limit, numbers.Real) or not 1 <= float(limit) < 2**63:
        raise ValueError(f"memory_limit is {limit!r}; give a number of bytes, as in 80 * 2**30")
    return int(limit)
