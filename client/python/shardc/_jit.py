"""jit(): jax.jit, with shardc's plan in place of XLA's. jax is imported when it is called."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypeAlias, TypeVar, overload

from shardc._client import Client
from shardc._compile import (
    HardwareLike,
    _read_hardware,
    _read_kernels_and_loops,
    _read_memory_limit,
)

if TYPE_CHECKING:
    from shardc._jit_auto import AutoJitted
    from shardc._jitted import Jitted

P = ParamSpec("P")
R = TypeVar("R")

_Auto: TypeAlias = Literal[True] | Mapping[str, Any]

_AS_DECORATOR: Any = object()


@overload
def jit(fun: Callable[P, R], /, *, auto: _Auto, **options: Any) -> "AutoJitted[P, R]": ...


@overload
def jit(*, auto: _Auto, **options: Any) -> "Callable[[Callable[P, R]], AutoJitted[P, R]]": ...


@overload
def jit(fun: Callable[P, R], /, **options: Any) -> "Jitted[P, R]": ...


@overload
def jit(**options: Any) -> "Callable[[Callable[P, R]], Jitted[P, R]]": ...


def jit(
    fun: Callable[..., Any] = _AS_DECORATOR,
    /,
    *,
    auto: bool | Mapping[str, Any] = False,
    hardware: HardwareLike | None = None,
    memory_limit: float | None = None,
    search: bool = True,
    solve: bool = False,
    keep_special_values: bool = False,
    kernel_rules: Mapping[str, str] | None = None,
    kernel_flops: Mapping[str, str | float] | None = None,
    trip_counts: Mapping[str, int] | Mapping[int, int] | Mapping[str | int, int] | None = None,
    server: str | Sequence[str] | Client | None = None,
    strict: bool = False,
    **jax_options: Any,
) -> Any:
    """Stands in for `jax.jit`, as a call or a decorator. The devices then run shardc's plan.

    Args:
        fun: The function. Without it, the result is a decorator.
        auto: If true, a search chooses the shardings and the mesh, and arguments are moved to where
            it wants them. A dict gives it options, as for `search`: `mesh` or `devices`, `free`,
            `tie`, and `in_specs`, `out_specs`, `arguments` or `results` to pin some values.
        hardware: The name of a profile, its fields, or a JSON file of them. The plan then minimises
            time, and not bytes.
        memory_limit: The most bytes that the plan may need on one device.
        search: If false, the propagated layouts are partitioned as they are.
        solve: If true, the solver of `search` chooses the layouts, as for `compile`.
        keep_special_values: If true, infinities, NaNs and signs of zero are the function's own.
        kernel_rules: How custom calls can be split, as for `compile`.
        kernel_flops: Their work, as for `compile`.
        trip_counts: How often loops run, as for `compile`.
        server: A Client, or what a Client takes: by default $SHARDC_SERVER, or a private server.
        strict: Where there is no plan to run, raises an `Error`. Otherwise `jax.jit` runs the
            function, after a `NoPlanWarning`.
        **jax_options: All those of `jax.jit`, such as `out_shardings` and `donate_argnums`.
    """
    from shardc._jit_auto import Auto, AutoJitted
    from shardc._jitted import Jitted
    from shardc._planner import Planner

    # Read now, so that an option of the wrong form is an error here, and no reason to fall back.
    options = {
        "hardware": None if hardware is None else _read_hardware(hardware),
        "memory_limit": None if memory_limit is None else _read_memory_limit(memory_limit),
        "search": search,
        "solve": solve,
        "keep_special_values": keep_special_values,
        "overrides": _read_kernels_and_loops(kernel_rules, kernel_flops, trip_counts),
    }
    client = server if server is None or isinstance(server, Client) else Client(server)
    kind = Jitted if auto is False else functools.partial(AutoJitted, auto=Auto.read(auto, search))
    wrap = functools.partial(kind, planner=Planner(options, client, strict), options=jax_options)
    return wrap if fun is _AS_DECORATOR else wrap(fun)
