"""From JAX's module to the plan's: asks a server, and checks that the answer can stand in."""

import dataclasses
import re
import warnings
import weakref
from pathlib import Path
from typing import Any

import jax

from shardc import _compile, _jax_internals
from shardc._client import Client
from shardc._diagnostics import Diagnostic
from shardc._errors import Error, InternalError, NoPlanWarning, UnsupportedError
from shardc._plan import Plan
from shardc._version import __version__

# Profiles and XLA's dumps then show whose plan ran.
_SUFFIX = "_shardc"
# The plan settles these. It must keep every other attribute of an argument or a result.
_PLANNED_ATTRIBUTES = ("sdy.sharding", "mhlo.sharding")
_DONATIONS = ("jax.buffer_donor", "tf.aliasing_output")
_LIBRARIES = tuple(f"{Path(file).parent}/" for file in (__file__, jax.__file__))


@dataclasses.dataclass(frozen=True)
class Planned:
    plan: Plan
    # The export, parsed, and its name.
    module: Any
    name: str


# By JAX's module, then by Planner.key. Signatures that share a module so share the plan's, and JAX
# compiles that once. An entry goes when JAX drops its module.
_planned: weakref.WeakKeyDictionary[Any, dict[str, Planned]] = weakref.WeakKeyDictionary()


def warn(message: str, kind: type[Warning] = NoPlanWarning) -> None:
    """At the user's line."""
    warnings.warn(message, kind, stacklevel=2, skip_file_prefixes=_LIBRARIES)


@dataclasses.dataclass(frozen=True)
class Planner:
    """shardc's own options to jit()."""

    # Those that go to compile().
    options: dict[str, Any]
    # None for the default, which is read when a plan is needed.
    server: Client | None
    strict: bool

    @property
    def key(self) -> str:
        return repr((self.options, self._client()._addresses))

    def prepare(self) -> None:
        """Lets a private server start while JAX traces."""
        self._client()._start_early()

    def plan(self, lowered: jax.stages.Lowered) -> Planned:
        """Raises an Error unless the plan is safe to run in place of `lowered`."""
        key, client = self.key, self._client()._without_lasting_threads()
        with _jax_internals.checked():
            _check_setup()
            module: Any = lowered.compiler_ir()
            known = _planned.setdefault(module, {})
            if key not in known:
                plan = _compile.compile(lowered, stablehlo=True, server=client, **self.options)
                _check_version(plan.message.compiler_version)
                known[key] = _read_export(plan, module)
            return known[key]

    def give_up(self, name: str, error: Error) -> None:
        """Returns if jax.jit is to run the function."""
        if self.strict:
            error.add_note(f"shardc.jit has no plan for {name}, and is strict")
            raise error
        warn(f"shardc.jit has no plan for {name}, so jax.jit runs it. {error.code}: {error}")

    def _client(self) -> Client:
        return self.server or Client()


def _check_setup() -> None:
    if not jax.config.values.get("jax_use_shardy_partitioner", True):
        cause = "a plan is a program for Shardy, which is turned off"
        fix = "set jax_use_shardy_partitioner"
        raise UnsupportedError(Diagnostic("UNSUPPORTED_JAX_CONFIG", cause, fix))
    if jax.process_count() > 1 and _jax_internals.coordinator() is None:
        cause = "the processes have no way to compare their plans"
        fix = "call jax.distributed.initialize()"
        raise UnsupportedError(Diagnostic("UNSUPPORTED_JAX_CONFIG", cause, fix))


def _check_version(version: str) -> None:
    """An older server exports plans that are wrong to run, and passes over options it lacks."""

    def numbers(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", text)[:3]]

    if numbers(version) < numbers(__version__):
        cause = f"the server, of version {version or 'unknown'}, is older than this package"
        fix = f"use shardc-server {__version__} or later"
        raise UnsupportedError(Diagnostic("SERVER_TOO_OLD", cause, fix))


def _read_export(plan: Plan, original: Any) -> Planned:
    from jax.interpreters.mlir import ir

    with original.context:
        try:
            module = ir.Module.parse(plan.message.stablehlo)
        except ir.MLIRError as error:
            raise unusable(f"JAX cannot read it: {error}") from error
        ours, theirs = _main(module), _main(original)
        if ours.type != theirs.type:
            raise unusable(f"its type is {ours.type}, where the program's is {theirs.type}")
        for side, what in (("arg_attrs", "argument"), ("res_attrs", "result")):
            kept = _convention(ours, side)
            for index, name, value in sorted(_convention(theirs, side) ^ kept):
                verb = "adds" if (index, name, value) in kept else "drops"
                raise unusable(f"it {verb} `{name}` on {what} {index}")
        attributes, wanted = module.operation.attributes, _attributes(original.operation.attributes)
        for name, value in wanted.items():
            if name != "sym_name" and name in attributes and attributes[name] != value:
                raise unusable(f"its {name} is {attributes[name]}, where the program's is {value}")
            attributes[name] = value
        name = wanted["sym_name"].value + _SUFFIX
        attributes["sym_name"] = ir.StringAttr.get(name)
    return Planned(plan, module, name)


def unusable(why: str) -> Error:
    cause = f"the plan cannot stand in for the program: {why[:500]}"
    return InternalError(Diagnostic("PLAN_REFUSED", cause, "please report it"))


def _main(module: Any) -> Any:
    from jax.interpreters.mlir import ir

    return ir.SymbolTable(module.operation)["main"]


def _attributes(attributes: Any) -> dict[str, Any]:
    return {attributes[i].name: attributes[i].attr for i in range(len(attributes))}


def _convention(function: Any, side: str) -> set[tuple[int, str, str]]:
    """What the caller relies on, such as layouts and memory kinds: position, name and value."""
    tensors = function.attributes[side] if side in function.attributes else ()  # noqa: SIM401
    return {
        (index, "donation", "") if name in _DONATIONS else (index, name, str(value))
        for index, attributes in enumerate(tensors)
        for name, value in _attributes(attributes).items()
        if name not in _PLANNED_ATTRIBUTES
    }
