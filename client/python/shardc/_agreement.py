"""Makes sure that the processes of a job run one plan.

Each process plans for itself, and a request always gets the same plan. But one may have other
options, another server or none, and devices that run different collectives hang or mix up data. So
before a program first runs, its processes compare digests in jax.distributed's key-value store:
each writes its own, and the first reads them all and writes the verdict.

Processes launch programs on a set of devices in the same order, so a count tells which exchange is
which. A program that was agreed on is remembered by its text, and not exchanged again. So the
counts stay in step if only some processes have dropped it from their caches.
"""

import collections
import contextlib
import hashlib
import json
import re
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax

from shardc import _jax_internals
from shardc._diagnostics import Diagnostic
from shardc._errors import DeadlineError, Error, InvalidProgramError
from shardc._plan import Plan
from shardc._planner import Planner

_FIX = "give every process the same function, options, versions of jax and shardc, and server"
# custom_partitioning finds its callbacks by an address, which is another at each lowering.
_ADDRESS = re.compile(r'backend_config = "\d+"')


class _Stance(NamedTuple):
    # What must be equal, and the same in words.
    digest: str
    text: str


_lock = threading.Lock()
# By the digest of the devices.
_exchanges: collections.Counter[str] = collections.Counter()
# By that, the program's digest and the options.
_agreed: dict[tuple[str, str, str], _Stance] = {}


def agree(
    name: str,
    unplanned: jax.stages.Lowered,
    planner: Planner,
    plan: Plan | None,
    devices: Sequence[Any] | None = None,
) -> None:
    """Raises unless all processes that have one of the devices are about to run the same."""
    group = _Group.of(unplanned, devices)
    if group is None:
        return
    stance = _Stance("jax.jit", f"has no plan for {name}")
    if plan is not None:
        version = plan.message.compiler_version
        text = f"has plan {plan.digest[:8]} for {name}, from shardc {version}"
        stance = _Stance(f"{plan.digest} {version}", text)
    subject = group.digest, digest_of(unplanned.compiler_ir()), planner.key
    if subject not in _agreed:
        group.exchange(name, stance)
        _agreed[subject] = stance
    elif _agreed[subject].digest != stance.digest:
        raise _differ(f"this process {stance.text}, but each of the others {_agreed[subject].text}")


def withdraw(
    name: str, unplanned: jax.stages.Lowered, error: Error, devices: Sequence[Any] | None = None
) -> None:
    """Tells the other processes that this one will run nothing, so that they do not wait."""
    with contextlib.suppress(Error):
        if group := _Group.of(unplanned, devices):
            group.exchange(name, _Stance("nothing", f"failed to plan {name} ({error})"))


def digest_of(content: object) -> str:
    """A module prints without its locations, which may differ between hosts."""
    return hashlib.sha256(_ADDRESS.sub("", str(content)).encode()).hexdigest()


def _differ(how: str) -> Error:
    cause = f"the processes would not run the same plan: {how}"
    return InvalidProgramError(Diagnostic("PLANS_DIFFER", cause, _FIX))


class _Group:
    """The processes that run a program."""

    def __init__(self, store: Any, devices: Sequence[Any]) -> None:
        self._store = store
        self._processes = sorted({device.process_index for device in devices})
        self.digest = digest_of(sorted((device.platform, device.id) for device in devices))

    @staticmethod
    def of(unplanned: jax.stages.Lowered, devices: Sequence[Any] | None) -> "_Group | None":
        """None if there is nobody to agree with."""
        if jax.process_count() == 1:
            return None
        with _jax_internals.checked():
            store = _jax_internals.coordinator()
            group = _Group(store, devices or _jax_internals.devices_of(unplanned))
        is_shared = len(group._processes) > 1 and jax.process_index() in group._processes
        # Without a store, no process has a plan.
        return group if is_shared and store is not None else None

    def exchange(self, name: str, stance: _Stance) -> None:
        with _lock:
            _exchanges[self.digest] += 1
            folder = f"shardc/{self.digest}/{_exchanges[self.digest]}"
        first, *others = self._processes
        if jax.process_index() == first:
            verdict = ""
            for process in others:
                theirs = _Stance(*self._await(name, folder, process))
                if theirs.digest != stance.digest:
                    verdict = f"process {first} {stance.text}, but process {process} {theirs.text}"
                    break
            self._post(folder, verdict)
        else:
            self._post(folder, stance)
            verdict = self._await(name, folder, first)
        if verdict:
            raise _differ(verdict)

    def _post(self, folder: str, value: object) -> None:
        self._store.key_value_set(f"{folder}/{jax.process_index()}", json.dumps(value))

    def _await(self, name: str, folder: str, process: int) -> Any:
        # How long JAX itself waits for another process to compile.
        wait = jax.config.values["jax_share_binary_between_hosts_timeout_ms"]
        try:
            return json.loads(self._store.blocking_key_value_get(f"{folder}/{process}", wait))
        except jax.errors.JaxRuntimeError as error:
            cause = f"process {process} did not compare plans for {name} within {wait / 1000:g} s"
            fix = "call it through shardc.jit in every process"
            raise DeadlineError(Diagnostic("PLANS_NOT_COMPARED", cause, fix)) from error
