"""All that jit() needs of JAX's private names.

JAX keeps jaxprs, lowerings, modules and executables in caches that every jax.jit of a function
shares. Nothing here writes to any of them: the plan gets a module, a lowering and a dispatcher of
its own, which JAX's code builds from the parts of the originals. So the calling convention stays
JAX's, and a plain jax.jit cannot come upon the plan.

Private names are looked up when they are used, so that a JAX without them is an Error to fall back
from, and not a failed import.
"""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import jax
from jax import _src as _untyped

from shardc._diagnostics import Diagnostic
from shardc._errors import Error, UnsupportedError

T = TypeVar("T")

_jax: Any = _untyped

# What the C++ dispatcher takes from a call in Python: the results, what it needs to make the next
# such call by itself (None if it cannot), and whether to forget the call.
Outcome: TypeAlias = tuple[Any, Any, bool]
# Positional and keyword.
Arguments: TypeAlias = tuple[tuple[Any, ...], dict[str, Any]]


@contextlib.contextmanager
def checked() -> Iterator[None]:
    """Any exception in the block, other than an Error, says that this JAX breaks the route."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        cause = f"jax {jax.__version__} does not work as shardc.jit expects ({error!r})"
        fix = "use a jax that this shardc is tested with, or a later shardc"
        raise UnsupportedError(Diagnostic("UNSUPPORTED_JAX", cause, fix)) from error


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise RuntimeError(otherwise)


def lowering_of(lowered: Any) -> Any:
    """The same object for all calls that JAX would give one executable, while it caches that."""
    return lowered._lowering


def with_module(lowered: Any, module: Any) -> jax.stages.Lowered:
    """A Lowered that compiles `module`, and is otherwise like `lowered`, which stays as it is."""
    old, before = lowered._lowering, lowered.compiler_ir()
    new = type(old)(
        old._name,
        module,
        old.const_args,
        old._donated_invars,
        old._platforms,
        old._compiler_options_kvs,
        old._device_list,
        **old.compile_args,
    )
    for name, value in vars(old).items():
        if name not in ("_hlo", "_executable", "compile_args"):
            _expect(getattr(new, name) is value, f"a copy of a lowering has another {name}")
    result = recast(lowered, jax.stages.Lowered, _lowering=new)
    _expect(result.compiler_ir() is module, "a lowering does not keep the module it is given")
    _expect(lowered.compiler_ir() is before, "a lowering does not keep one module")
    return result


def recast(stage: Any, kind: type[T], **changes: Any) -> T:
    """A shallow copy of one of JAX's stages, as an instance of `kind`."""
    state: Any = object.__getstate__(stage)
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    copy = object.__new__(kind)
    for name, value in {**(attributes or {}), **slots, **changes}.items():
        setattr(copy, name, value)
    return copy


def check_name(compiled: Any, suffix: str) -> None:
    """Checks that XLA compiled a module whose name ends so, on back ends that can tell."""
    try:
        modules = compiled.runtime_executable().hlo_modules()
    except jax.errors.JaxRuntimeError:
        return
    for module in modules[:1]:
        _expect(module.name.endswith(suffix), f"given the plan, it compiled {module.name}")


def result_shardings(compiled: Any) -> list[str]:
    """Of each result of the module, as HLO writes it."""
    read = _jax.lib.xla_client.HloSharding.from_proto
    return [str(read(each)) for each in compiled.runtime_executable().get_output_shardings()]


def devices_of(lowered: Any) -> Sequence[Any]:
    """Empty on an AbstractMesh."""
    return tuple(lowered._lowering._device_list or ())


def platforms_of(lowered: Any) -> tuple[str, ...]:
    return tuple(lowered._lowering._platforms)


def coordinator() -> Any:
    """The client of jax.distributed's key-value store, or None."""
    return _jax.distributed.global_state.client


def is_transformed() -> bool:
    """Whether this thread is inside jit, grad, vmap or the like."""
    return not _jax.core.trace_state_clean()


def closes_over_traced_values(traced: Any) -> bool:
    return bool(traced._consts)


class Dispatcher:
    """JAX's C++ dispatch for a function, with a cache of its own.

    `call` looks a call up by the types and shardings of its arguments, its static values, the mesh
    in scope and jax.config, exactly as `plain` would. It runs what it knows, and hands the rest to
    `on_miss`. Calls with effects or Refs always go there, as they go to Python under jax.jit.
    """

    def __init__(self, plain: Any, on_miss: Callable[..., Outcome]) -> None:
        self._static_numbers = plain._jit_info.static_argnums
        self._static_names = plain._jit_info.static_argnames
        self.run_plain: Callable[..., Outcome] = plain._cache_miss
        pxla = _jax.interpreters.pxla
        self.call = _jax.lib._jax.pjit(
            function_name=plain.__name__,
            fun=plain._fun,
            cache_miss=on_miss,
            static_argnums=self._static_numbers,
            static_argnames=self._static_names,
            global_cache_key=pxla.JitGlobalCppCacheKeys(),
            pytree_registry=_jax.tree_util.dispatch_registry,
            shard_arg_fallback=pxla.cc_shard_arg,
            cache=_jax.lib._jax.PjitFunctionCache(),
        )
        # With jax_debug_nans, JAX runs this again op by op.
        self.call._fun = plain._fun
        is_transformed()  # Fails here, and not in the middle of a call, if JAX lacks it.

    def dynamic(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
        """Without the static arguments."""
        if self._static_numbers:
            static = self._static_positions(args)
            args = tuple(arg for i, arg in enumerate(args) if i not in static)
        return args, {name: arg for name, arg in kwargs.items() if name not in self._static_names}

    def with_dynamic(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], dynamic: Arguments
    ) -> Arguments:
        """The static ones of `args` and `kwargs`, with other dynamic arguments."""
        static, others = self._static_positions(args), iter(dynamic[0])
        args = tuple(arg if i in static else next(others) for i, arg in enumerate(args))
        return args, {**kwargs, **dynamic[1]}

    def clear(self) -> None:
        self.call._clear_cache()

    def _static_positions(self, args: tuple[Any, ...]) -> set[int]:
        return {i + len(args) if i < 0 else i for i in self._static_numbers}


class Runner:
    """Runs an executable from Python, as jax.jit does when its C++ dispatch misses."""

    def __init__(self, traced: Any, compiled: Any) -> None:
        # Without what ties it to JAX's lowering, which must be free to go.
        self._compiled: Any = recast(compiled, jax.stages.Compiled, _agree=None)
        self._executable = compiled._executable
        self._unchecked_call = self._executable.unsafe_call
        self._call = self._executable.call
        self._flatten = _jax.tree_util.tracing_registry.flatten
        self._check_argument = _jax.dispatch.check_arg
        self._constants = self._executable.shard_const_args(compiled._params.const_args)
        # Values of such types stand for several arrays, or for one of another shape.
        jaxpr = traced.jaxpr
        self._has_composite_types = any(a.is_high for a in (*jaxpr.in_avals, *jaxpr.out_avals))
        self._fast_path = _fast_path_of(self._executable, traced.lojax.jaxpr, self._constants)

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Outcome:
        """Takes the dynamic arguments."""
        if self._has_composite_types:
            return self._compiled(*args, **kwargs), None, False
        arguments, _ = self._flatten((args, kwargs))
        for argument in arguments:
            self._check_argument(argument)
        results = self._call(*self._constants, *arguments)
        # That call compared each argument's type, sharding and layout with the executable's. Once
        # shows that they are passed in the right order.
        self._call = self._unchecked_call
        tree = self._compiled.out_tree
        fast_path = self._fast_path(out_tree=tree, args_flat=arguments, out_flat=results)
        return tree.unflatten(results), fast_path, False


def _fast_path_of(executable: Any, jaxpr: Any, constants: Sequence[Any]) -> Callable[..., Any]:
    """JAX's own function for what the C++ dispatch needs, given all but the facts of one call."""
    function = _jax.pjit._get_fastpath_data
    known = {
        "executable": executable,
        "effects": jaxpr.effects,
        "consts_for_constvars": jaxpr.consts,
        "pgle_profiler": None,
        "const_args": constants,
    }
    # Versions differ in which of these they take.
    wanted = set(inspect.signature(function).parameters)
    _expect(
        wanted - set(known) == {"out_tree", "args_flat", "out_flat"},
        f"its fast path takes {sorted(wanted)}",
    )
    return functools.partial(function, **{name: known[name] for name in wanted & set(known)})


def explain_nan(error: Exception, fun: Callable[..., Any], args: Any, kwargs: Any) -> None:
    """If `error` is that of jax_debug_nans, raises the one that names the op, as jax.jit does."""
    if isinstance(error, _jax.api_util.InternalFloatingPointError):
        _jax.api_util.maybe_recursive_nan_check(error, fun, args, kwargs)
