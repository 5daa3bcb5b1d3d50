"""sweep(): from a program, or a function that lowers one, to a ranking of meshes."""

import itertools
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeGuard, cast

from shardc._client import Client, client_for
from shardc._compile import MeshLike, Source, _read_mesh, build_request
from shardc._errors import InvalidProgramError, LimitError, UnsupportedError
from shardc._ranking import Ranking, sizes_of
from shardc.v1 import plan_pb2, program_pb2, service_pb2, sharding_pb2, sweep_pb2

Lower: TypeAlias = Callable[..., Source]
Items: TypeAlias = float | Callable[..., float]


def sweep(
    program: Source | Lower,
    *,
    devices: int | None = None,
    fix: Mapping[str, int | None] | Iterable[str] = (),
    max_meshes: int | None = None,
    axes: Sequence[str] | None = None,
    meshes: Iterable[Mapping[str, int]] | None = None,
    choices: Mapping[str, Iterable[Any]] | None = None,
    tokens: Items | None = None,
    examples: Items | None = None,
    server: str | Sequence[str] | Client | None = None,
    **options: Any,
) -> Ranking:
    """Ranks the ways to run a model on a number of devices.

    Args:
        program: A function `lower(mesh, **choice)` that gives the program for a mesh, such as
            `{"data": 8, "model": 2}`. Where it raises, the trial fails and the sweep goes on. Or
            one program as for `compile`, whose mesh is then resized.
        devices: How many to share among the axes.
        fix: Axes to hold at a size. For one program, also names of axes to hold as they are.
        max_meshes: If there are more, this many are searched among them. By default, 500.
        axes: For a function: the names of the axes, major to minor.
        meshes: For a function: the meshes to try, in place of `devices` and `axes`.
        choices: For a function: values of its keyword arguments, as in `{"batch": [8, 16]}`. Every
            combination is tried on each mesh.
        tokens: How many a step takes, to rank by tokens a second. It may be a function with the
            arguments of `lower`.
        examples: The same, in place of `tokens`.
        server: As for `compile`.
        **options: Those of `compile` that change a plan, such as `hardware`.

    Raises:
        Exception: The first error, if every trial fails.
    """
    if tokens is not None and examples is not None:
        raise TypeError("give `tokens` or `examples`, not both")
    items, noun = (examples, "examples") if tokens is None else (tokens, "tokens")
    client = client_for(server)
    request = _read_space(devices, fix, max_meshes)
    if not _is_function(program):
        if axes is not None or meshes is not None or choices or callable(items):
            raise TypeError(
                "`axes`, `meshes`, `choices` and a function for `tokens` need a function that "
                "lowers the model, in place of one program"
            )
        if devices is None:
            raise TypeError("give `devices`, the number to share among the program's axes")
        request.MergeFrom(_request_for(cast("Source", program), items, options))
        return Ranking(client.sweep(request), noun)

    if "mesh" in options:
        raise TypeError("the function is given each mesh; name the axes with `axes`")
    if choices and items is None:
        raise TypeError("give `tokens` or `examples`, since choices may change the size of a step")
    trials = _Trials(program, choices or {}, items, options, client)
    # Only a real program has pytrees.
    ranking_options = options | {"in_specs": None, "out_specs": None}
    request.options.CopyFrom(_request_for(program_pb2.Program(), None, ranking_options).options)
    if meshes is None:
        if devices is None or axes is None or isinstance(axes, str):
            raise TypeError("give `devices` and a list of `axes`, or a list of `meshes`")
        if not isinstance(fix, Mapping) and request.fixed:
            raise TypeError("give `fix` the size of each axis, as in {'model': 8}")
        request.overrides.mesh.CopyFrom(_read_mesh(dict.fromkeys(axes, 1)))
        untried: Sequence[sharding_pb2.Mesh] = client.sweep(request).untried
    else:
        if axes is not None or devices is not None or max_meshes is not None or request.fixed:
            raise TypeError("`meshes` takes the place of `devices`, `axes`, `fix` and `max_meshes`")
        untried = [_read_listed(mesh) for mesh in meshes]
        if not untried:
            raise ValueError("`meshes` is empty")
        # So that the server refuses a wrong option before anything is lowered.
        request.overrides.mesh.CopyFrom(untried[0])
        client.sweep(request)
    while untried:
        for mesh in untried:
            request.known.extend(trials.on(mesh))
        reply = client.sweep(request)
        untried = reply.untried
    return trials.ranking(reply, noun)


def _is_function(program: Source | Lower) -> TypeGuard[Lower]:
    """What `jitted.trace()` gives can be called too."""
    jax = sys.modules.get("jax")
    return callable(program) and not (jax and isinstance(program, jax.stages.Traced))


def _read_space(
    devices: int | None, fix: Mapping[str, int | None] | Iterable[str], max_meshes: int | None
) -> service_pb2.SweepRequest:
    for name, count in (("devices", devices), ("max_meshes", max_meshes)):
        if count is not None and count < 1:
            raise ValueError(f"{name} is {count}; give 1 or more")
    names = [fix] if isinstance(fix, str) else fix
    sizes = fix if isinstance(fix, Mapping) else dict.fromkeys(names)
    fixed = [sweep_pb2.FixedAxis(name=name, size=size) for name, size in sizes.items()]
    return service_pb2.SweepRequest(device_count=devices, fixed=fixed, max_meshes=max_meshes)


def _read_listed(mesh: MeshLike) -> sharding_pb2.Mesh:
    if isinstance(mesh, str):
        raise TypeError(f"a mesh is {mesh!r}; give its sizes, as in {{'x': 2}}")
    return _read_mesh(mesh)


def _request_for(
    program: Source, items: float | None, options: Mapping[str, Any]
) -> service_pb2.SweepRequest:
    one, _ = build_request(program, **options)
    return service_pb2.SweepRequest(
        program=one.program, overrides=one.overrides, options=one.options, items_per_step=items
    )


class _Trials:
    """Lowers and compiles. A trial's label is the number of its choice."""

    def __init__(
        self,
        lower: Lower,
        choices: Mapping[str, Iterable[Any]],
        items: Items | None,
        options: Mapping[str, Any],
        client: Client,
    ) -> None:
        self._lower = lower
        self._choices = [dict(zip(choices, each)) for each in itertools.product(*choices.values())]
        if not self._choices or any(isinstance(values, str) for values in choices.values()):
            raise ValueError("give each of `choices` a list of one value or more")
        self._items = items
        self._options = options
        self._client = client
        self._first_error: Exception | None = None
        self._warnings: dict[tuple[object, ...], Sequence[plan_pb2.Diagnostic]] = {}

    def on(self, mesh: sharding_pb2.Mesh) -> list[sweep_pb2.SweepTrial]:
        trials = []
        for number, choice in enumerate(self._choices):
            trial, warnings = self._try(sizes_of(mesh.axes), choice)
            trial.ClearField("own")
            trial.ClearField("axes")
            trial.axes.extend(mesh.axes)
            trial.label = str(number)
            self._warnings[_key(trial)] = warnings
            trials.append(trial)
        return trials

    def ranking(self, reply: sweep_pb2.SweepResponse, noun: str) -> Ranking:
        first = reply.meshes[0]
        if first.standing == "failed" and self._first_error is not None:
            raise self._first_error
        reply.diagnostics.extend(self._warnings[_key(first)])
        return Ranking(reply, noun, self._choices)

    def _try(
        self, mesh: dict[str, int], choice: Mapping[str, Any]
    ) -> tuple[sweep_pb2.SweepTrial, Sequence[plan_pb2.Diagnostic]]:
        try:
            program = self._lower(dict(mesh), **choice)
        except Exception as error:  # As when a batch does not divide among the devices.
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            return self._failed(error, "LOWERING_FAILED", cause), ()
        items = self._items(dict(mesh), **choice) if callable(self._items) else self._items
        try:
            reply = self._client.sweep(_request_for(program, items, self._options))
        except (InvalidProgramError, LimitError, UnsupportedError) as error:
            return self._failed(error, error.code, error.cause), ()
        [trial] = reply.meshes
        _check_lowered_for(mesh, trial)
        return trial, reply.diagnostics

    def _failed(self, error: Exception, code: str, cause: str) -> sweep_pb2.SweepTrial:
        self._first_error = self._first_error or error
        return sweep_pb2.SweepTrial(standing="failed", code=code, cause=cause)


def _key(trial: sweep_pb2.SweepTrial) -> tuple[object, ...]:
    return trial.label, *sizes_of(trial.axes).items()


def _check_lowered_for(mesh: Mapping[str, int], trial: sweep_pb2.SweepTrial) -> None:
    """The program may have other axes, or other names for them."""
    own = sizes_of(trial.axes)
    resized = any(own.get(name, size) != size for name, size in mesh.items())
    if resized or math.prod(own.values()) != math.prod(mesh.values()):
        raise ValueError(
            f"the function was given the mesh {dict(mesh)}, but lowered for {own or 'one device'}; "
            "shard the program over the mesh that is given"
        )
