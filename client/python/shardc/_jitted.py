"""What jit() gives."""

import functools
import operator
import os
import types
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

import jax
from jax.extend import source_info_util

from shardc import _agreement, _jax_internals
from shardc._diagnostics import Diagnostic
from shardc._errors import Error, UnsupportedError
from shardc._jax_internals import Dispatcher, Outcome, Runner
from shardc._plan import Plan
from shardc._planner import Planner, warn
from shardc._stages import Compiled, Lowered, Traced

# Else JAX takes this package's frames for the user's, and they show in every op's scope and stack.
source_info_util.register_exclusion(os.path.dirname(__file__) + os.sep)

P = ParamSpec("P")
R = TypeVar("R", covariant=True)


class Jitted(Generic[P, R]):
    """A function that is planned and compiled once for each signature, as jax.jit's is."""

    def __init__(self, fun: Callable[P, R], planner: Planner, options: dict[str, Any]) -> None:
        self._plain: Any = jax.jit(fun, **options)
        # As under jax.jit, the function's attributes are kept, unless they would hide a method.
        attributes = getattr(fun, "__dict__", {}).items()
        vars(self).update(item for item in attributes if not hasattr(type(self), item[0]))
        functools.update_wrapper(self, self._plain, updated=())
        self.__wrapped__ = fun
        self._name = getattr(self._plain, "__name__", repr(fun))
        self._planner = planner
        self._options = options
        # By JAX's lowering. None where jax.jit runs it.
        self._runners: weakref.WeakKeyDictionary[Any, Runner | None] = weakref.WeakKeyDictionary()
        self._dispatcher: Dispatcher | None = None
        self._call: Callable[..., R]
        try:
            with _jax_internals.checked():
                self._dispatcher = Dispatcher(self._plain, self._on_miss)
            self._call = self._dispatcher.call
        except Error as error:
            self._do_without_dispatcher(error)

    if TYPE_CHECKING:

        def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R: ...

    else:
        # A method would put a Python frame before each call, which shows in the cheapest ones.
        __call__ = property(operator.attrgetter("_call"))

    def trace(self, /, *args: Any, **kwargs: Any) -> Traced:
        self._planner.prepare()
        return Traced._of(self._plain.trace(*args, **kwargs), self._planner)

    def lower(self, /, *args: Any, **kwargs: Any) -> Lowered:
        return self.trace(*args, **kwargs).lower()

    def compile(self, /, *args: Any, **kwargs: Any) -> Compiled:
        """Short for `lower(...).compile()`."""
        return self.lower(*args, **kwargs).compile()

    def plan(self, /, *args: Any, **kwargs: Any) -> Plan | None:
        """Short for `lower(...).plan`. After a call with such arguments, it asks no server."""
        return self.lower(*args, **kwargs).plan

    def eval_shape(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._plain.eval_shape(*args, **kwargs)

    def clear_cache(self) -> None:
        self._plain.clear_cache()
        self._runners.clear()
        if self._dispatcher is not None:
            self._dispatcher.clear()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return Jitted, (self.__wrapped__, self._planner, self._options)

    def __repr__(self) -> str:
        return f"<shardc.jit of {self.__wrapped__!r}>"

    def _do_without_dispatcher(self, error: Error) -> None:
        self._call = functools.partial(self._call_without_dispatcher, error.diagnostic)

    def _call_without_dispatcher(self, why: Diagnostic, /, *args: Any, **kwargs: Any) -> R:
        self._planner.give_up(self._name, UnsupportedError(why))
        return self._plain(*args, **kwargs)

    def _on_miss(self, /, *args: Any, **kwargs: Any) -> Outcome:
        if _jax_internals.is_transformed():
            warn(
                f"{self._name} is called under jit, grad, vmap or the like, so this call has no "
                "plan of its own; put shardc.jit outermost, as in shardc.jit(jax.grad(f))"
            )
            return self._plain(*args, **kwargs), None, False
        return self._run(args, kwargs)

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Outcome:
        assert self._dispatcher is not None
        runner = self._runner_for(args, kwargs)
        if runner is None:
            return self._dispatcher.run_plain(*args, **kwargs)
        try:
            return runner.run(*self._dispatcher.dynamic(args, kwargs))
        except Exception as error:
            _jax_internals.explain_nan(error, self.__wrapped__, args, kwargs)
            raise

    def _runner_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Runner | None:
        """JAX's caches decide which calls are alike, so there is no second key to get wrong."""
        if getattr(jax.config, "jax_no_tracing", False):
            return None  # jax.jit raises the error.
        if not self._runners:
            self._planner.prepare()
        traced = self._plain.trace(*args, **kwargs)
        unplanned = traced.lower()
        try:
            with _jax_internals.checked():
                _check_call(traced)
                lowering = _jax_internals.lowering_of(unplanned)
                is_known = lowering in self._runners
        except Error as error:
            self._planner.give_up(self._name, error)
            return None
        if not is_known:
            try:
                plan, runner = self._plan_and_compile(traced, unplanned)
            except Error as error:
                _agreement.withdraw(self._name, unplanned, error)
                raise
            _agreement.agree(self._name, unplanned, self._planner, plan)
            self._runners[lowering] = runner
        return self._runners[lowering]

    def _plan_and_compile(
        self, traced: Any, unplanned: jax.stages.Lowered
    ) -> tuple[Plan, Runner] | tuple[None, None]:
        compiled = Lowered._of(unplanned, self._planner, self._name).compile()
        if compiled.plan is None:
            return None, None
        try:
            with _jax_internals.checked():
                runner = Runner(traced, compiled)
        except Error as error:
            self._planner.give_up(self._name, error)
            return None, None
        if jax.config.values.get("jax_enable_pgle"):
            warn(f"jax_enable_pgle has no effect on the plan of {self._name}", UserWarning)
        return compiled.plan, runner


def _check_call(traced: Any) -> None:
    """For what jax.jit handles only by interpreting the call."""
    if getattr(jax.config, "jax_debug_key_reuse", False):
        cause, fix = "only jax.jit can mark keys as used", "turn jax_debug_key_reuse off"
        raise UnsupportedError(Diagnostic("UNSUPPORTED_JAX_CONFIG", cause, fix))
    if _jax_internals.closes_over_traced_values(traced):
        cause, fix = "it closes over a tracer or a Box", "pass that as an argument"
        raise UnsupportedError(Diagnostic("NOT_EXPORTABLE", cause, fix))
