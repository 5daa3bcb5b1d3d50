"""The answer of search()."""

import abc
import ast
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

from shardc._client import Client
from shardc._diagnostics import Diagnostic
from shardc._display import (
    _MOST_ROWS,
    Displayed,
    Rows,
    Table,
    format_bytes,
    format_seconds,
    tables_of,
)
from shardc._errors import LimitError
from shardc._parts import Summary
from shardc._plan import Plan, _flat_specs
from shardc._search_parts import Bound, Rule, Strategy, TriedMesh
from shardc._search_ties import returned_leaves
from shardc.v1 import plan_pb2, program_pb2, search_pb2, service_pb2, sharding_pb2

if TYPE_CHECKING:
    from jax.sharding import AbstractMesh, Mesh

    from shardc._signature import Side, Signature

# Of the positional arguments, the keyword arguments and the result.
_Pytrees: TypeAlias = tuple[tuple[Any, ...], dict[str, Any], Any]

_HOW_TO_USE = "give in_shardings() and out_shardings() to shardc.jit or jax.jit, or print its code"


@dataclasses.dataclass(frozen=True)
class Question:
    """What an answer belongs to."""

    request: service_pb2.SearchRequest
    client: Client
    signature: "Signature | None"
    # JAX's, or a mesh of them. None if the caller named none.
    devices: Any

    def to_compile(
        self, overrides: program_pb2.Overrides, memory_limit: int | None
    ) -> service_pb2.CompileRequest:
        """The request that plans an answer again."""
        ours = self.request
        request = service_pb2.CompileRequest(
            program=ours.program, overrides=overrides, options=ours.options, parts=ours.parts
        )
        request.options.solve = True
        request.options.ClearField("memory_limit_bytes")
        if memory_limit is not None:
            request.options.memory_limit_bytes = memory_limit
        return request


class _Shardings(Displayed):
    """One choice of shardings, in JAX's terms. All but `mesh` need jax."""

    _question: Question
    # The mesh and the shardings, for `compile` with `solve=True`.
    overrides: program_pb2.Overrides

    @abc.abstractmethod
    def _boundary(self) -> service_pb2.CompileResponse:
        """With the shardings and the memory kinds of the arguments and results."""

    @property
    def mesh(self) -> dict[str, int]:
        """The size of each axis, major to minor."""
        return {axis.name: axis.size for axis in self.overrides.mesh.axes}

    @property
    def in_specs(self) -> tuple[Any, ...]:
        """A pytree of full-rank PartitionSpecs for each positional argument that is not static."""
        return self._pytrees(_spec)[0]

    @property
    def kwarg_specs(self) -> dict[str, Any]:
        """The same for keyword arguments."""
        return self._pytrees(_spec)[1]

    @property
    def out_specs(self) -> Any:
        """The same for the result. For a program given as text, one spec or a tuple of several."""
        return self._pytrees(_spec)[2]

    def make_mesh(self, devices: Any = None) -> "Mesh":
        """JAX's mesh, with Auto axes. By default on the devices given to the search, or on any."""
        from shardc._search_jax import make_mesh

        return make_mesh(self.mesh, self._question.devices if devices is None else devices)

    def in_shardings(self, mesh: "Mesh | AbstractMesh | None" = None) -> tuple[Any, ...]:
        """`in_specs` as NamedShardings, for jit and device_put. By default on `make_mesh()`."""
        return self._shardings(mesh)[0]

    def kwarg_shardings(self, mesh: "Mesh | AbstractMesh | None" = None) -> dict[str, Any]:
        """The same for `kwarg_specs`."""
        return self._shardings(mesh)[1]

    def out_shardings(self, mesh: "Mesh | AbstractMesh | None" = None) -> Any:
        """The same for `out_specs`."""
        return self._shardings(mesh)[2]

    def _shardings(self, mesh: "Mesh | AbstractMesh | None") -> _Pytrees:
        from jax.sharding import NamedSharding

        on = self.make_mesh() if mesh is None else mesh
        if any(on.shape.get(name) != size for name, size in self.mesh.items()):
            raise ValueError(f"the shardings are for the mesh {self.mesh}, not {dict(on.shape)}")
        return self._pytrees(lambda spec, kind: NamedSharding(on, spec, memory_kind=kind))

    def _pytrees(self, make: Callable[[Any, str | None], Any]) -> _Pytrees:
        """`make` gives a leaf for a spec and a memory kind."""
        reply, signature = self._boundary(), self._question.signature
        if signature is None:
            arguments, results = (
                tuple(map(make, _flat_specs(side), (each.memory_kind or None for each in side)))
                for side in (reply.arguments, reply.results)
            )
            return arguments, {}, results[0] if len(results) == 1 else results

        def leaves(side: "Side", tensors: Sequence[plan_pb2.Tensor]) -> list[Any]:
            kinds: dict[int | None, str | None]
            kinds = {position: each.memory_kind or None for position, each in enumerate(tensors)}
            return [make(leaf.read(tensors), kinds.get(leaf.position)) for leaf in side.leaves]

        ins = leaves(signature.arguments, reply.arguments)
        outs = leaves(signature.results, reply.results)
        # State that a step overwrites unread is dropped by jit, and still arrives as it left.
        for argument, result in itertools.chain(*returned_leaves(signature)):
            if signature.arguments.leaves[argument].position is None:
                ins[argument] = outs[result]
        args, kwargs = signature.arguments.tree.unflatten(ins)
        return args, kwargs, signature.results.tree.unflatten(outs)


def _spec(spec: Any, memory_kind: str | None) -> Any:
    return spec


class Alternative(_Shardings):
    """Other shardings, which trade time or bytes for memory.

    `fits` says whether they are within the search's limit.
    """

    _HEADER: ClassVar[tuple[str, ...]] = (
        "peak memory",
        "fits",
        "est. step",
        "received",
        "strategy",
    )

    def __init__(
        self, message: search_pb2.Alternative, question: Question, best: service_pb2.CompileResponse
    ) -> None:
        self.message = message
        self.overrides = message.overrides
        self.summary = Summary._read(message.summary)
        self.strategy = Strategy._read(message.strategy)
        self.fits = message.fits
        self._question = question
        self._best = best

    @functools.cached_property
    def plan(self) -> Plan:
        """Asks the server to plan these shardings again, within the memory of `summary`."""
        question = self._question
        request = question.to_compile(self.overrides, self.summary.peak_memory_bytes)
        return Plan(question.client.compile(request), request, question.client, question.signature)

    def _boundary(self) -> service_pb2.CompileResponse:
        reply = service_pb2.CompileResponse(
            arguments=self._best.arguments, results=self._best.results
        )
        _apply(self.overrides.arguments, reply.arguments)
        _apply(self.overrides.results, reply.results)
        return reply

    def _cells(self) -> tuple[str, ...]:
        return (
            format_bytes(self.summary.peak_memory_bytes),
            "yes" if self.fits else "no",
            format_seconds(self.summary.step_seconds),
            format_bytes(self.summary.bytes_per_device),
            self.strategy.text,
        )

    def _tables(self) -> list[Table]:
        return tables_of(self.strategy, self.summary)


def _apply(
    overrides: Iterable[program_pb2.ShardingOverride], tensors: Sequence[plan_pb2.Tensor]
) -> None:
    """A reply's overrides select by positions and slices, and write each spec as Python does."""
    for override in overrides:
        call: Any = ast.parse(override.sharding.spec, mode="eval").body
        entries = (ast.literal_eval(each) or () for each in call.args)
        dims = [sharding_pb2.Axes(axes=[e] if isinstance(e, str) else e) for e in entries]
        for part in override.select.split(","):
            bounds = [*map(int, part.split(":"))]
            for position in range(*bounds) if len(bounds) > 1 else bounds:
                tensors[position].sharding.ClearField("dims")
                tensors[position].sharding.dims.extend(dims)


class SearchResult(_Shardings):
    """The shardings that a search found, and their plan.

    `message` is the whole reply, with the fields that have no attribute here.
    """

    def __init__(self, message: service_pb2.SearchResponse, question: Question) -> None:
        self.message = message
        self.overrides = message.overrides
        self._question = question

    @functools.cached_property
    def plan(self) -> Plan:
        question, limit = self._question, self.memory_limit if self.fits else None
        request = question.to_compile(self.overrides, limit)
        return Plan(self.message.plan, request, question.client, question.signature)

    @property
    def fits(self) -> bool:
        """False only for the `closest` of a NoFitError."""
        return not self.message.HasField("no_fit")

    @property
    def memory_limit(self) -> int | None:
        """The bytes that the plan was held to."""
        limited = self.message.HasField("memory_limit_bytes")
        return self.message.memory_limit_bytes if limited else None

    @property
    def strategy(self) -> Strategy:
        return Strategy._read(self.message.strategy)

    @functools.cached_property
    def rules(self) -> Rows[Rule]:
        """One for each family of arguments."""
        return Rows("rules", map(Rule._read, self.message.rules), Rule._elements)

    @property
    def code(self) -> str:
        """Python to paste, which makes the mesh and the shardings with no need of shardc."""
        return self.message.code

    @property
    def ties(self) -> dict[int, int]:
        """By the position of a result, that of the argument which it lies like."""
        return {tie.result: tie.argument for tie in self.message.ties}

    @property
    def bound(self) -> Bound | None:
        """None if the solver proved none, as when nothing fits."""
        return Bound._read(self.message.bound) if self.message.HasField("bound") else None

    @functools.cached_property
    def alternatives(self) -> Rows[Alternative]:
        """From the most memory to the least."""
        others, best = self.message.alternatives, self.message.plan
        return Rows("alternatives", (Alternative(each, self._question, best) for each in others))

    @property
    def meshes(self) -> Rows[TriedMesh]:
        """Those that were tried for a number of devices, the best first."""
        options = self._question.request.options
        timed = options.HasField("hardware") and not options.minimize_bytes
        unit = self.message.bound.unit or ("seconds" if timed else "bytes")
        return Rows("meshes tried", (TriedMesh._read(each, unit) for each in self.message.meshes))

    def _boundary(self) -> service_pb2.CompileResponse:
        return self.message.plan

    def _tables(self) -> list[Table]:
        plan, limit = self.plan, self.memory_limit
        memory = format_bytes(plan.summary.peak_memory_bytes)
        rows = [
            ("mesh", ", ".join(f"{name}={size}" for name, size in self.mesh.items()) or "none"),
            ("strategy", self.strategy.text),
            ("memory", memory if limit is None else f"{memory} of {format_bytes(limit)}"),
        ]
        if self.fits:
            first = Table("found", (), [*rows, ("to use it", _HOW_TO_USE)])
        else:
            first = Table("nothing fits", (), [("why", self.message.no_fit.text), *rows])
        bound = [self.bound] if self.bound else []
        parts = _main_rules(self.rules), plan.summary, *bound, self.alternatives, self.meshes
        return [first, *tables_of(*parts, plan.warnings, plan.violations)]


def _main_rules(rules: Rows[Rule]) -> Rows[Rule]:
    """Of a large model, the optimizer's state would crowd out the weights and the inputs."""
    if len(rules) <= _MOST_ROWS:
        return rules
    others = (rule for rule in rules if rule.role != "optimizer_state")
    return Rows(
        "rules for inputs and weights",
        others,
        lambda rule: math.inf if rule.role == "input" else rule._elements(),
    )


class NoFitError(LimitError):
    """A search found no plan within the limit on memory.

    `closest` is the one that needs least, `excess_bytes` too many. `fewest_devices` are expected to
    do, and are None if more devices do not help.
    """

    closest: SearchResult
    excess_bytes: int
    fewest_devices: int | None

    @classmethod
    def _of(cls, closest: SearchResult) -> Self:
        verdict = closest.message.no_fit
        error = cls(Diagnostic("MEMORY_LIMIT", verdict.text, ""))
        error.closest = closest
        error.excess_bytes = verdict.excess_bytes
        error.fewest_devices = verdict.fewest_devices or None
        return error
