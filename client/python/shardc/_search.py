"""search(): from a model with no shardings to a request, and from the reply to a result."""

import inspect
import operator
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from shardc._checks import ChecksLike
from shardc._client import Client, client_for
from shardc._compile import _PARTS, HardwareLike, MeshLike, Source, add_extras, build_request
from shardc._errors import InvalidProgramError
from shardc._search_result import NoFitError, Question, SearchResult
from shardc._search_ties import ties_by_structure
from shardc.v1 import search_pb2, service_pb2

if TYPE_CHECKING:
    from shardc._signature import Signature

Devices: TypeAlias = int | Sequence[Any]

_PLAN_OPTIONS = frozenset(inspect.signature(build_request).parameters) - {"program"}


def search(
    program: Source | Callable[..., Any],
    /,
    *args: Any,
    kwargs: Mapping[str, Any] | None = None,
    mesh: MeshLike | None = None,
    devices: Devices | None = None,
    hardware: HardwareLike | None = None,
    memory_limit: float | None = None,
    free: str | int | Iterable[str | int] = (),
    tie: Mapping[Any, str | int] | None = None,
    alternatives: bool = True,
    platform: str | None = None,
    checks: ChecksLike | None = None,
    stacks: bool = False,
    stablehlo: bool = False,
    server: str | Sequence[str] | Client | None = None,
    **options: Any,
) -> SearchResult:
    """Chooses the shardings that a program leaves open, and its mesh. It needs no devices.

    Args:
        program: A function, jitted or not. Or a program as for `compile`, with no `args`.
        *args: Its arguments, as arrays or ShapeDtypeStructs. Those on a mesh stay as they lie.
        kwargs: Its keyword arguments.
        mesh: The mesh to use, as for `compile`. By default the program's, or the one in scope.
        devices: A number of devices, or a list of them, for which the search chooses a mesh.
        hardware: A profile, as for `compile`. The plan then takes the least time on it, and fits
            its memory. Otherwise it moves the fewest bytes.
        memory_limit: The most bytes that the plan may need on one device.
        free: Annotations to ignore: arguments by name, glob or position, results after "result:",
            constraints by their name scopes after "constraint:", or "*" for all.
        tie: The results that must lie like arguments, as in `{"state*": "result[0]*"}`. Donated
            arguments are tied anyway, and by default so are pytrees that come back with the same
            structure.
        alternatives: If false, saves the time for plans that trade time for memory.
        platform: For which a function is lowered. By default "tpu" for a TPU's profile, and else
            JAX's default.
        checks: As for `compile`.
        stacks: As for `compile`.
        stablehlo: As for `compile`.
        server: As for `compile`.
        **options: The others of `compile`, such as `in_specs` to pin some arguments. For a plain
            function, also those of `jax.jit`, such as `donate_argnums` and `static_argnames`.

    Raises:
        NoFitError: If no plan is within the limit on memory.
        Error: One of its other subclasses, with the place, the cause and the fix.
    """
    request = read_choices(mesh, devices, free, tie)
    request.no_alternatives = not alternatives
    add_extras(request, checks, stacks=stacks, stablehlo=stablehlo)
    client = client_for(server)

    jax_options = {name: options.pop(name) for name in [*options] if name not in _PLAN_OPTIONS}
    named = devices_named(mesh, devices)
    options.update(mesh=mesh, hardware=hardware, memory_limit=memory_limit)
    if callable(program) and not hasattr(program, "args_info"):  # A Traced can be called too.
        from shardc import _search_jax

        if mesh is None and devices is None:
            mesh = options["mesh"] = _search_jax.mesh_in_scope((args, kwargs))
        # From no program, so that a wrong option shows before the long wait for JAX.
        machine, _ = build_request("", hardware=hardware, memory_limit=memory_limit, mesh=mesh)
        if platform is None and machine.options.hardware.name.startswith("tpu"):
            platform = "tpu"
        client._start_early()
        named = named or _search_jax.mesh_of((args, kwargs))
        program = _search_jax.lower(
            program, args, kwargs or {}, jax_options, machine.overrides.mesh, named, platform
        )
    elif unused := [*jax_options, *_named(arguments=args, kwargs=kwargs, platform=platform)]:
        raise TypeError(
            f"search() got {', '.join(unused)}, but no function to lower; "
            "give a function and its arguments, or a lowered program alone"
        )
    return ask(client, request, program, options, named)


def read_choices(
    mesh: MeshLike | None,
    devices: Devices | None,
    free: str | int | Iterable[str | int],
    tie: Mapping[Any, str | int] | None,
) -> service_pb2.SearchRequest:
    """What a search takes, and a compilation does not."""
    if mesh is not None and devices is not None:
        raise TypeError("give `mesh`, or `devices` to have a mesh chosen, but not both")
    request = service_pb2.SearchRequest(parts=_PARTS)
    if devices is not None:
        request.devices = _count(devices)
    request.free.extend(map(str, [free] if isinstance(free, str | int) else free))
    if not isinstance(tie, Mapping | None):
        raise TypeError(f"tie is {tie!r}; give results by arguments: {{'state*': 'result[0]*'}}")
    for arguments, results in (tie or {}).items():
        request.ties.append(search_pb2.Tie(arguments=str(arguments), results=str(results)))
    return request


def ask(
    client: Client,
    request: service_pb2.SearchRequest,
    program: Any,
    options: Mapping[str, Any],
    devices: Any = None,
) -> SearchResult:
    """Completes `request` and sends it. `devices` are as `devices_named` gives them."""
    base, signature = build_request(program, **options)
    request.program.CopyFrom(base.program)
    request.overrides.CopyFrom(base.overrides)
    request.options.CopyFrom(base.options)
    reply = _send(client, request, signature)
    result = SearchResult(reply, Question(request, client, signature, devices))
    if not result.fits:
        raise NoFitError._of(result)
    return result


def _send(
    client: Client, request: service_pb2.SearchRequest, signature: "Signature | None"
) -> service_pb2.SearchResponse:
    if signature is not None and not request.ties:
        request.ties.extend(ties_by_structure(signature))
        try:
            return client.search(request)
        except InvalidProgramError as error:
            if error.code != "INVALID_TIE":
                raise
        request.ClearField("ties")  # What looked like state is annotated to come back otherwise.
    return client.search(request)


def _count(devices: Devices) -> int:
    if isinstance(devices, SupportsIndex) and not getattr(devices, "ndim", 0):
        count = operator.index(devices)
    elif isinstance(devices, Iterable) and all(hasattr(each, "platform") for each in devices):
        count = len(devices)
    else:
        raise TypeError(f"devices is {devices!r}; give a number, or a list of JAX's devices")
    if not 1 <= count < 2**63:
        raise ValueError(f"devices is {devices!r}; give 1 or more")
    return count


def devices_named(mesh: MeshLike | None, devices: Devices | None) -> Any:
    """JAX's devices, or a mesh of them. None if there are only sizes or a count."""
    if isinstance(devices, Iterable):
        return tuple(devices)
    is_jax_mesh = "jax" in sys.modules and isinstance(mesh, sys.modules["jax"].sharding.Mesh)
    return mesh if is_jax_mesh else None


def _named(**values: object) -> list[str]:
    return [name for name, value in values.items() if value]
