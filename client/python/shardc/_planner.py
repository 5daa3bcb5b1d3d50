"""From JAX's module to the plan's: asks a server, and checks that the answer can stand in."""

import dataclasses
import itertools
import re
import sys
import traceback
import warnings
import weakref
from pathlib import Path
from typing import Any

import jax

from shardc import _compile, _cpu, _jax_internals, _modules
from shardc._client import Client
from shardc._diagnostics import Diagnostic
from shardc._errors import Error, NoPlanWarning, UnsupportedError
from shardc._plan import Plan
from shardc._version import __version__

_LIBRARIES = tuple(f"{Path(file).parent}/" for file in (__file__, jax.__file__))


@dataclasses.dataclass(frozen=True)
class Planned:
    plan: Plan
    # The export, parsed.
    module: Any


# By JAX's module, then by Planner.key. Signatures that share a module so share the plan's, and JAX
# compiles that once. An entry goes when JAX drops its module.
_planned: weakref.WeakKeyDictionary[Any, dict[str, Planned]] = weakref.WeakKeyDictionary()


def warn(message: str, kind: type[Warning] = NoPlanWarning) -> None:
    """At the user's line."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    ours = itertools.takewhile(lambda file: file.startswith(_LIBRARIES), files)
    warnings.warn(message, kind, stacklevel=len([*ours]) + 1)


@dataclasses.dataclass(frozen=True)
class Planner:
    """shardc's own options to jit()."""

    # Those that go to compile().
    options: dict[str, Any]
    # None for the default, which is read when a plan is needed.
    server: Client | None
    strict: bool
    # A search's plan with its export, or why it has no export. Then no server is asked.
    found: Plan | Error | None = None

    @property
    def key(self) -> str:
        if isinstance(self.found, Plan):
            return self.found.digest
        return repr((self.options, self._client()._addresses))

    def prepare(self) -> None:
        """Lets a private server start while JAX traces."""
        self._client()._start_early()

    def plan(self, lowered: jax.stages.Lowered) -> Planned:
        """Raises an Error unless the plan is safe to run in place of `lowered`."""
        if isinstance(self.found, Error):
            raise type(self.found)(self.found.diagnostic)
        key, client = self.key, self._client()._without_lasting_threads()
        with _jax_internals.checked():
            check_setup()
            module: Any = lowered.compiler_ir()
            known = _planned.setdefault(module, {})
            if key not in known:
                plan = self.found
                if plan is None:
                    program = _modules.with_results_as_under_jax_jit(lowered)
                    plan = _compile.compile(program, stablehlo=True, server=client, **self.options)
                _check_version(plan.message.compiler_version)
                export = _modules.read_export(plan.message.stablehlo, module, plan is self.found)
                if _jax_internals.platforms_of(lowered) == ("cpu",):
                    _cpu.use_leading_dimensions(export)
                known[key] = Planned(plan, export)
            return known[key]

    def give_up(self, name: str, error: Error) -> None:
        """Returns if jax.jit is to run the function."""
        if self.strict:
            error.add_note(f"shardc.jit has no plan for {name}, and is strict")
            raise error
        warn(f"shardc.jit has no plan for {name}, so jax.jit runs it. {error.code}: {error}")

    def _client(self) -> Client:
        return self.server or Client()


def check_setup() -> None:
    if not jax.config.values.get("jax_use_shardy_partitioner", True):
        cause = "a plan is a program for Shardy, which is turned off"
        fix = "set jax_use_shardy_partitioner"
        raise UnsupportedError(Diagnostic("UNSUPPORTED_JAX_CONFIG", cause, fix))
    if jax.process_count() > 1 and _jax_internals.coordinator() is None:
        cause = "the processes have no way to compare their plans"
        fix = "call jax.distributed.initialize()"
        raise UnsupportedError(Diagnostic("UNSUPPORTED_JAX_CONFIG", cause, fix))


def _check_version(version: str) -> None:
    """An older server exports some plans that are wrong to run, such as those with callbacks."""

    def numbers(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", text)[:3]]

    if numbers(version) < numbers(__version__):
        cause = f"the server, of version {version or 'unknown'}, is older than this package"
        fix = f"use shardc-server {__version__} or later"
        raise UnsupportedError(Diagnostic("SERVER_TOO_OLD", cause, fix))
