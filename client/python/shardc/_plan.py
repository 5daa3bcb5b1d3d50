"""The answer of compile()."""

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from shardc._breakdown import Breakdown
from shardc._checks import Violation
from shardc._client import Client
from shardc._diagnostics import Diagnostic, read_warnings
from shardc._display import Displayed, Rows, Table, format_bytes, format_seconds, tables_of
from shardc._explanation import Cause, Explanation, Suggestion, read_causes
from shardc._parts import Collective, Summary, Tensor
from shardc._saved import write_plan
from shardc._verification import Verification
from shardc.v1 import plan_pb2, service_pb2, sharding_pb2

if TYPE_CHECKING:
    from jax.sharding import PartitionSpec

    from shardc._signature import Signature


class Plan(Displayed):
    """How a program runs on its mesh. Only the three `*_specs` need jax.

    `message` is the whole reply, with the fields that have no attribute here.
    """

    def __init__(
        self,
        message: service_pb2.CompileResponse,
        request: service_pb2.CompileRequest,
        client: Client,
        signature: "Signature | None",
    ) -> None:
        self.message = message
        self._request = request
        self._client = client
        self._signature = signature

    @property
    def in_specs(self) -> tuple[Any, ...]:
        """A pytree of full-rank PartitionSpecs for each positional argument that is not static."""
        return self._argument_specs()[0]

    @property
    def kwarg_specs(self) -> dict[str, Any]:
        """The same for keyword arguments."""
        return self._argument_specs()[1]

    @property
    def out_specs(self) -> Any:
        """The same for the result. For a program given as text, one spec or a tuple of several."""
        if self._signature is not None:
            return self._signature.results.specs(self.message.results)
        specs = _flat_specs(self.message.results)
        return specs[0] if len(specs) == 1 else specs

    @property
    def mesh(self) -> dict[str, int]:
        """The size of each axis of the first mesh that has axes, major to minor."""
        axes = next((mesh.axes for mesh in self.message.meshes if mesh.axes), ())
        return {axis.name: axis.size for axis in axes}

    @functools.cached_property
    def arguments(self) -> Rows[Tensor]:
        """Those of the lowered program, which are flat."""
        return _tensors("arguments", self.message.arguments)

    @functools.cached_property
    def results(self) -> Rows[Tensor]:
        """Those of the lowered program, which are flat."""
        return _tensors("results", self.message.results)

    @functools.cached_property
    def schedule(self) -> Rows[Collective]:
        """In order of execution."""
        causes, timing = self.message.causes, self.message.summary.timing
        numbered = enumerate(self.message.schedule.collectives)
        rows = (Collective._read(i, c, causes[c.cause], timing) for i, c in numbered)
        return Rows("schedule", rows, Collective._bytes_in_all)

    @functools.cached_property
    def causes(self) -> Rows[Cause]:
        """Why the collectives exist, the dearest first, with repeated layers folded together."""
        return read_causes(self.message.causes)

    @property
    def warnings(self) -> Rows[Diagnostic]:
        return read_warnings(self.message.diagnostics)

    @property
    def violations(self) -> Rows[Violation]:
        """The `checks` that it fails. To gate on them, write `assert not plan.violations`."""
        return Rows("violations", map(Violation._read, self.message.violations))

    @property
    def summary(self) -> Summary:
        return Summary._read(self.message.summary)

    @property
    def planner(self) -> str:
        """Whose plan it is: "shardc", which shardc.jit runs, or "xla", as audit() reads it."""
        return self.summary.planner

    @functools.cached_property
    def unsearched(self) -> Summary | None:
        """The totals as propagated, if the search changed bytes, time or fit by a fifth or more."""
        reply = self.message
        if self.planner == "shardc" and service_pb2.PART_UNSEARCHED not in self._request.parts:
            reply = self._ask_for(service_pb2.PART_UNSEARCHED)
        return Summary._read(reply.unsearched) if reply.HasField("unsearched") else None

    @property
    def digest(self) -> str:
        """Equal plans have equal digests, whatever their names and locations."""
        return self.message.plan_digest

    def explain(self, value: str | int | None = None, *, suggest: bool = True) -> Explanation:
        """Asks the server why `value` lies as it does, or with no value, what makes the traffic.

        `value` is a name, a position or a glob, or one of "result:0", "model.py:40" and
        "collective:3". Each suggestion takes the server a compilation.
        """
        request = service_pb2.ExplainRequest(
            program=self._request.program,
            overrides=self._request.overrides,
            options=self._request.options,
            value="" if value is None else str(value),
            no_suggestions=not suggest,
            call_stacks=service_pb2.PART_CALL_STACKS in self._request.parts,
        )
        reply = self._client.explain(request)
        return Explanation._read(reply.explanation, Summary._read(reply.summary))

    def suggestions(self) -> Rows[Suggestion]:
        """Asks the server for changes to annotations that save much, the best first."""
        return self.explain().suggestions

    def breakdown(self) -> Breakdown:
        """Asks the server where the time, flops and memory go, by scope and by pass."""
        return Breakdown._read(self._ask_for(service_pb2.PART_BREAKDOWN).breakdown)

    def device_program(self) -> service_pb2.CompileResponse:
        """Asks the server for the per-device program as data, for a back end of your own.

        The reply has it in `device_program`, beside the tiles and the schedule that it refers to.
        """
        return self._ask_for(service_pb2.PART_DEVICE_PROGRAM)

    def export(self, format: Literal["stablehlo", "shard"] = "stablehlo") -> str:
        """Asks the server for the per-device program: for XLA, or in MLIR's shard dialect."""
        if format == "shard":
            return self._ask_for(service_pb2.PART_SHARD).shard
        if format != "stablehlo":
            raise ValueError(f'format is {format!r}; give "stablehlo" or "shard"')
        return self.message.stablehlo or self._ask_for(service_pb2.PART_STABLEHLO).stablehlo

    def report(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        title: str = "program",
        suggest: bool = True,
    ) -> str | None:
        """Asks the server for the plan as one HTML page. Writes it to `path`, or else gives it."""
        request = service_pb2.ReportRequest(
            compile=self._request, title=title, no_suggestions=not suggest
        )
        page = self._client.report(request).html
        if path is None:
            return page
        Path(path).write_text(page, encoding="utf-8")
        return None

    def verify(
        self,
        *,
        seed: int = 0,
        ranges: Mapping[Any, tuple[float, float]] | None = None,
        dynamic_size: int | None = None,
    ) -> Verification:
        """Has the server run the plan on simulated devices, and compare it with the program.

        `ranges` bounds the random values of arguments, by name, glob or position. `dynamic_size` is
        for the dynamic dimensions that are not bound.
        """
        request = service_pb2.VerifyRequest(
            program=self._request.program,
            overrides=self._request.overrides,
            options=self._request.options,
            seed=seed,
            dynamic_size=dynamic_size,
        )
        for select, (least, most) in (ranges or {}).items():
            request.ranges.add(select=str(select), min=least, max=most)
        return Verification._read(self._client.verify(request))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as JSON, which `diff` and baselines take, in Python and in the command."""
        write_plan(self.message, path)

    def _ask_for(self, part: service_pb2.Part) -> service_pb2.CompileResponse:
        request = service_pb2.CompileRequest(
            program=self._request.program,
            overrides=self._request.overrides,
            options=self._request.options,
            parts=[part],
        )
        return self._ask_again(request)

    def _ask_again(self, request: service_pb2.CompileRequest) -> service_pb2.CompileResponse:
        return self._client.compile(request)

    def _argument_specs(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if self._signature is None:
            return _flat_specs(self.message.arguments), {}
        args, kwargs = self._signature.arguments.specs(self.message.arguments)
        return args, kwargs

    def _tables(self) -> list[Table]:
        meshes = [(mesh.name, _axes_text(mesh)) for mesh in self.message.meshes if mesh.axes]
        mesh = Table("mesh", (), meshes[:1], len(meshes[1:]))
        parts = self.arguments, self.results, self.causes, self.warnings, self.summary
        propagated = [_as_propagated(self.message)] if self.message.HasField("unsearched") else []
        return [mesh, *tables_of(*parts), *propagated, *tables_of(self.violations)]


def _as_propagated(message: service_pb2.CompileResponse) -> Table:
    before = Summary._read(message.unsearched)
    verdict = " (does not fit)" if before.fits is False else ""
    rows = [
        ("received", format_bytes(before.bytes_per_device)),
        ("peak memory", format_bytes(before.peak_memory_bytes) + verdict),
    ]
    if before.step_seconds is not None:
        rows.append(("estimated step", format_seconds(before.step_seconds)))
    rows.append(("to get the plan above", "run with shardc.jit, or try plan.suggestions()"))
    return Table("as propagated, in the layouts that jax.jit starts from", (), rows)


def _axes_text(mesh: sharding_pb2.Mesh) -> str:
    shown = [axis for axis in mesh.axes if axis.size != 1] or mesh.axes
    text = ", ".join(f"{axis.name}={axis.size}" for axis in shown)
    idle = len(mesh.axes) - len(shown)
    return f"{text} ({idle} {'axis' if idle == 1 else 'axes'} of size 1 left out)" if idle else text


def _tensors(title: str, messages: Sequence[plan_pb2.Tensor]) -> Rows[Tensor]:
    tensors = (Tensor._read(i, message) for i, message in enumerate(messages))
    return Rows(title, tensors, Tensor._elements)


def _flat_specs(tensors: Sequence[plan_pb2.Tensor]) -> "tuple[PartitionSpec | None, ...]":
    try:
        from shardc._signature import partition_spec
    except ModuleNotFoundError as error:
        error.add_note("PartitionSpecs need jax; plan.arguments and plan.results have them as text")
        raise
    return tuple(None if t.sharding_unknown else partition_spec(t.sharding) for t in tensors)
