"""JAX's stages of compiling ahead of time, with the plan in place of the program."""

import functools
from collections.abc import Callable
from typing import Any, Self

import jax

from shardc import _agreement, _jax_internals, _modules
from shardc._errors import Error
from shardc._plan import Plan
from shardc._planner import Planned, Planner


class Traced(jax.stages.Traced):
    """As JAX's. Lowering it makes the plan."""

    _planner: Planner
    _unplanned: jax.stages.Traced

    @classmethod
    def _of(cls, traced: jax.stages.Traced, planner: Planner) -> Self:
        return _jax_internals.recast(traced, cls, _planner=planner, _unplanned=traced)

    def lower(self, **options: Any) -> "Lowered":
        return Lowered._of(self._unplanned.lower(**options), self._planner, self.fun_name)


class Lowered(jax.stages.Lowered):
    """As JAX's. Its text and its module are the plan's, unless `plan` is None."""

    _planner: Planner
    _name: str
    _unplanned: jax.stages.Lowered
    _planned: Planned | None

    @classmethod
    def _of(cls, unplanned: jax.stages.Lowered, planner: Planner, name: str) -> Self:
        try:
            planned = planner.plan(unplanned)
            with _jax_internals.checked():
                lowered = _jax_internals.with_module(unplanned, planned.module)
        except Error as error:
            planner.give_up(name, error)
            planned, lowered = None, unplanned
        return _jax_internals.recast(
            lowered, cls, _planner=planner, _name=name, _unplanned=unplanned, _planned=planned
        )

    @property
    def plan(self) -> Plan | None:
        return None if self._planned is None else self._planned.plan

    def compile(self, *args: Any, **options: Any) -> "Compiled":
        planned = self._planned
        if planned is not None:
            try:
                compiled = self._compile_plan(args, options)
            except Error as error:
                self._planner.give_up(self._name, error)
                planned = None
        if planned is None:
            compiled = self._unplanned.compile(*args, **options)
        plan = None if planned is None else planned.plan
        devices = options.get("device_assignment")
        agree = functools.partial(
            _agreement.agree, self._name, self._unplanned, self._planner, plan, devices
        )
        return _jax_internals.recast(compiled, Compiled, plan=plan, _agree=agree)

    def _compile_plan(self, args: Any, options: Any) -> jax.stages.Compiled:
        try:
            compiled = super().compile(*args, **options)
        except Exception as error:
            # If the program fails too, the fault is not the plan's, and JAX's error is the one.
            self._unplanned.compile(*args, **options)
            raise _modules.refusal(f"compiling it failed: {error}") from error
        with _jax_internals.checked():
            _jax_internals.check_name(compiled, _modules.SUFFIX)
        return compiled


class Compiled(jax.stages.Compiled):
    """As JAX's. It runs `plan`, or XLA's own if that is None."""

    plan: Plan | None
    # Left for the first call, as one process may lower and compile without the others.
    _agree: Callable[[], None] | None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if (agree := self._agree) is not None:
            agree()
            self._agree = None
        return jax.stages.Compiled.__call__(self, *args, **kwargs)
