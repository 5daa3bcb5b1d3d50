"""What jit(auto=...) gives: it searches once for each signature, and runs the plan that it found.

The function is lowered twice. The search reads it with no argument placed. JAX then lowers it with
the shardings that were found, which gives the calling convention, and the search's export takes
the place of that module as under any shardc.jit.
"""

import copy
import dataclasses
import functools
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding

from shardc import _agreement, _jax_internals, _search, _search_jax
from shardc._compile import _read_mesh
from shardc._errors import Error, UnsupportedError
from shardc._jax_internals import Arguments, Dispatcher, Outcome
from shardc._jitted import Jitted, P, R
from shardc._plan import Plan
from shardc._planner import Planner, check_setup
from shardc._search_result import SearchResult
from shardc._signature import signature_of
from shardc._stages import Compiled, Lowered, Traced
from shardc.v1 import service_pb2

T = TypeVar("T")

_PINS = ("in_specs", "out_specs", "arguments", "results")
_OPTIONS = ("mesh", "devices", "free", "tie", *_PINS)


@dataclasses.dataclass(frozen=True)
class Auto:
    """The option `auto`."""

    # Without the program and its options.
    request: service_pb2.SearchRequest
    # Those of _PINS.
    pins: dict[str, Any]
    # The mesh's, or empty.
    sizes: dict[str, int]
    # JAX's, or a mesh of them. None if the caller named none.
    devices: Any

    @classmethod
    def read(cls, auto: bool | Mapping[str, Any], search: bool) -> Self:
        options = {} if auto is True else auto
        if not isinstance(options, Mapping) or not set(options) <= set(_OPTIONS):
            raise TypeError(f"auto is {auto!r}; give True, or a dict of {', '.join(_OPTIONS)}")
        if not search:
            raise ValueError("`auto` chooses layouts, which search=False forbids")
        mesh, devices = options.get("mesh"), options.get("devices")
        request = _search.read_choices(mesh, devices, options.get("free", ()), options.get("tie"))
        request.no_alternatives = True
        request.parts.append(service_pb2.PART_STABLEHLO)
        sizes = {} if mesh is None else _search_jax.sizes_of(_read_mesh(mesh))
        if mesh is not None and not sizes:
            raise ValueError(f"{mesh!r} is not a mesh; give sizes, as in 'data=4,model=2'")
        pins = {name: options[name] for name in _PINS if name in options}
        return cls(request, pins, sizes, _search.devices_named(mesh, devices))

    def scope(self) -> Mesh | None:
        """The mesh that is given, or else the one in scope. None if it is to be chosen."""
        if self.sizes:
            return self._given
        return None if self.request.devices else _with_auto_axes(jax.sharding.get_mesh())

    def devices_for(self, scope: Mesh | None, own: Sequence[Any]) -> list[Any]:
        """`own` are those of the lowered function, which are several if it names a mesh."""
        if self.request.devices:
            return _search_jax.first_devices(self.request.devices, self.devices)
        return list(own if scope is not None or len(own) > 1 else jax.devices())

    @functools.cached_property
    def _given(self) -> Mesh:
        return _search_jax.make_mesh(self.sizes, self.devices)


@dataclasses.dataclass(frozen=True)
class _Found:
    """What was found for one signature."""

    result: SearchResult
    # Of each leaf of the dynamic arguments.
    shardings: list[NamedSharding]
    # The function with those shardings, which runs the result's plan.
    jitted: Jitted[..., Any]


@dataclasses.dataclass(frozen=True)
class _Call:
    """The arguments of a call, with the leaves of those that are not static."""

    arguments: Arguments
    dispatcher: Dispatcher
    leaves: list[Any]
    tree: Any
    # The mesh that the function is traced under. None if the search or the function is to give it.
    scope: Mesh | None

    def having(self, leaves: Sequence[Any]) -> Arguments:
        return self.dispatcher.with_dynamic(*self.arguments, self.tree.unflatten(leaves))

    def types(self, shardings: Sequence[Any]) -> Arguments:
        return self.having([*map(_search_jax.abstract, self.leaves, shardings)])


class AutoJitted(Jitted[P, R]):
    """A function whose shardings are searched for once for each signature.

    A search that fails raises its Error, strict or not: jax.jit would use one device.
    """

    def __init__(
        self, fun: Callable[P, R], planner: Planner, options: dict[str, Any], auto: Auto
    ) -> None:
        # An argument that is not used is placed all the same, so the search must count it.
        super().__init__(fun, planner, {"keep_unused": True, **options})
        self._auto = auto
        # By JAX's lowering of the function with no argument placed.
        self._found: weakref.WeakKeyDictionary[Any, _Found] = weakref.WeakKeyDictionary()
        # By the path and the shape of an argument, its shardings in the searches so far.
        self._placed: dict[Any, list[NamedSharding]] = {}
        # By the digest of a program, what _hold() gave. A process that has dropped the program
        # from its caches must ask again what the others asked.
        self._held: dict[str, dict[int, NamedSharding]] = {}

    def search(self, /, *args: Any, **kwargs: Any) -> SearchResult:
        """What a call with such arguments runs. They may be ShapeDtypeStructs."""
        return self._find(self._read(args, kwargs)).result

    def trace(self, /, *args: Any, **kwargs: Any) -> Traced:
        return self._stage(Jitted.trace, args, kwargs)

    def lower(self, /, *args: Any, **kwargs: Any) -> Lowered:
        return self._stage(Jitted.lower, args, kwargs)

    def compile(self, /, *args: Any, **kwargs: Any) -> Compiled:
        return self._stage(Jitted.compile, args, kwargs)

    def clear_cache(self) -> None:
        super().clear_cache()
        self._found.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return AutoJitted, (self.__wrapped__, self._planner, self._options, self._auto)

    def _do_without_dispatcher(self, error: Error) -> None:
        raise error

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Outcome:
        call = self._read(args, kwargs)
        found = self._find(call, tell_others=True)
        with jax.set_mesh(call.scope):
            if jax.process_count() > 1:
                # Moving arrays takes all processes, so they must have agreed on where to.
                found.jitted._runner_for(*call.types(found.shardings))
            placed = [*map(_place, call.leaves, found.shardings)]
            results, fast_path, forget = found.jitted._run(*call.having(placed))
        is_direct = all(map(_needs_no_move, call.leaves, found.shardings))
        return results, fast_path if is_direct else None, forget

    def _stage(self, method: Callable[..., T], args: tuple[Any, ...], kwargs: dict[str, Any]) -> T:
        """All of it under the mesh of a call, which is part of the key of each of JAX's caches."""
        call = self._read(args, kwargs)
        found = self._find(call)
        with jax.set_mesh(call.scope):
            args, kwargs = call.types(found.shardings)
            return method(found.jitted, *args, **kwargs)

    def _read(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        assert self._dispatcher is not None
        leaves, tree = jax.tree.flatten(self._dispatcher.dynamic(args, kwargs))
        return _Call((args, kwargs), self._dispatcher, leaves, tree, self._auto.scope())

    def _find(self, call: _Call, tell_others: bool = False) -> _Found:
        if not self._found:
            self._planner.prepare()
        with jax.set_mesh(call.scope):
            args, kwargs = call.types([*map(_sharding_on_host, call.leaves)])
            unplaced = self._plain.trace(*args, **kwargs).lower()
        with _jax_internals.checked():
            lowering = _jax_internals.lowering_of(unplaced)
            own = _jax_internals.devices_of(unplaced)
        if lowering not in self._found:
            devices = self._auto.devices_for(call.scope, own)
            try:
                self._found[lowering] = self._search(call, unplaced, devices, len(own) > 1)
            except Error as error:
                if tell_others:
                    _agreement.withdraw(self._name, unplaced, error, devices)
                error.add_note(f"shardc.jit found no shardings for {self._name}")
                raise
        return self._found[lowering]

    def _search(self, call: _Call, unplaced: Any, devices: list[Any], has_mesh: bool) -> _Found:
        check_setup()
        paths = [path for path, _ in jax.tree.leaves_with_path(call.tree.unflatten(call.leaves))]
        names = [(path, np.shape(leaf)) for path, leaf in zip(paths, call.leaves)]
        digest = _agreement.digest_of(f"{unplaced.compiler_ir()} {paths} {call.scope}")
        held = self._held.setdefault(digest, self._hold(names, call.leaves))
        mesh = call.scope or next((sharding.mesh for sharding in held.values()), None)

        request = copy.deepcopy(self._auto.request)
        if mesh is not None:
            request.ClearField("devices")
        elif not has_mesh:
            request.devices = len(devices)
        positions = [leaf.position for leaf in signature_of(unplaced).arguments.leaves]
        options = {**self._planner.options, **self._auto.pins, "mesh": mesh}
        options["arguments"] = {
            **{positions[i]: each for i, each in held.items() if positions[i] is not None},
            **(options.get("arguments") or {}),
        }
        # The function's own mesh keeps the order of its devices.
        on = mesh or (devices if request.devices else Mesh(devices, ("all",)))
        client = self._planner._client()._without_lasting_threads()
        outcome: Plan | Error
        try:
            result = _search.ask(client, copy.deepcopy(request), unplaced, options, on)
            outcome = result.plan
        except UnsupportedError as error:
            if error.code != "NOT_EXPORTABLE":
                raise
            # jax.jit can still run it with the shardings.
            request.parts.remove(service_pb2.PART_STABLEHLO)
            result, outcome = _search.ask(client, request, unplaced, options, on), error

        mesh = result.make_mesh()
        shardings = jax.tree.leaves(result._shardings(mesh)[:2])
        # Under a mesh with Explicit axes, the caller can use only arrays that lie on just that.
        outer = jax.sharding.get_mesh()
        results = result.out_shardings(outer if _with_auto_axes(outer) == mesh else mesh)
        for name, sharding in zip(names, shardings):
            self._placed.setdefault(name, []).append(sharding)
        # The arguments bring their own shardings: jit takes no `in_shardings` beside keywords.
        jax_options = {name: v for name, v in self._options.items() if name != "in_shardings"}
        planner = dataclasses.replace(self._planner, found=outcome)
        jitted = Jitted(self.__wrapped__, planner, {**jax_options, "out_shardings": results})
        return _Found(result, shardings, jitted)

    def _hold(self, names: Sequence[Any], leaves: Sequence[Any]) -> dict[int, NamedSharding]:
        """The leaves that lie where an earlier search put them.

        They stay there, or else the state would move back and forth between batches of two sizes.
        """
        return {
            i: earlier
            for i, (name, leaf) in enumerate(zip(names, leaves))
            for earlier in self._placed.get(name, ())
            if _lies_as(leaf, earlier)
        }


def _with_auto_axes(mesh: Mesh) -> Mesh | None:
    return None if mesh.empty else _search_jax.make_mesh(mesh.shape, mesh)


def _sharding_on_host(leaf: Any) -> Any:
    """An array in the host's memory stays as it lies. Any other is free."""
    sharding = getattr(leaf, "sharding", None)
    return sharding if getattr(sharding, "memory_kind", None) == "pinned_host" else None


def _lies_as(leaf: Any, sharding: NamedSharding) -> bool:
    """Whatever the types of the mesh's axes are."""
    own = getattr(leaf, "sharding", None)
    return (
        isinstance(own, NamedSharding)
        and isinstance(own.mesh, Mesh)
        and own.spec == sharding.spec
        and _with_auto_axes(own.mesh) == sharding.mesh
    )


def _place(leaf: Any, sharding: NamedSharding) -> Any:
    is_there = getattr(leaf, "sharding", None) == sharding
    return leaf if is_there or not _search_jax.is_array(leaf) else jax.device_put(leaf, sharding)


def _needs_no_move(leaf: Any, sharding: NamedSharding) -> bool:
    """Whether JAX's C++ dispatch may have it. That takes an array on the mesh as it lies."""
    if isinstance(leaf, jax.Array) and (leaf.committed or leaf.sharding.num_devices > 1):
        return leaf.sharding.is_equivalent_to(sharding, leaf.ndim)
    return sharding.is_fully_addressable or sharding.is_fully_replicated
