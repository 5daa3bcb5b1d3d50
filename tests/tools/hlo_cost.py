"""Counts the communication and flops of one device's HLO, as tests/corpus/README.md describes."""

import dataclasses
import math
import re
from collections import Counter
from typing import NamedTuple

from tests.tools.hlo import Groups, Module, Node, ints, live_nodes
from tests.tools.hlo_scalars import distinct_slices, state_reads, trip_count
from tests.tools.signature import first_match

_MOVES = ("all-gather", "reduce-scatter", "all-to-all", "collective-permute")
_LAYOUT_OPS = ("reshape", "transpose", "convert")


class Collective(NamedTuple):
    kind: str
    group_size: int
    bytes: int  # Received by one device in one execution.


@dataclasses.dataclass
class Cost:
    collectives: Counter[Collective] = dataclasses.field(default_factory=Counter)
    flops: int = 0

    @property
    def bytes(self) -> int:
        return sum(collective.bytes * count for collective, count in self.collectives.items())


@dataclasses.dataclass
class _Reduction:
    """An all-reduce, of which `scatter` ways are done as a reduce-scatter."""

    bytes: int
    groups: Groups
    reducer: str
    scatter: int = 1
    after_loop: bool = False

    def collectives(self) -> list[Collective]:
        n, k = self.groups.count(0) // self.scatter, self.scatter
        return [
            Collective("reduce-scatter", k, self.bytes * (k - 1) // k),
            Collective("all-reduce", n, 2 * (self.bytes // k) * (n - 1) // n),
        ]

    def absorb(self, earlier: "_Reduction") -> bool:
        """Joins the groups of the reduction that feeds this one, if one all-reduce can do both."""
        if earlier.scatter != 1 or earlier.reducer != self.reducer:
            return False
        joined = tuple(earlier.groups[lowest] for lowest in self.groups)
        if joined.count(0) != earlier.groups.count(0) * self.groups.count(0):
            return False
        self.groups = joined
        return True


def _as_reduction(node: Node) -> _Reduction:
    return _Reduction(node.bytes, node.groups, node.attr("to_apply"))


def _rewrite_reductions(nodes: list[Node], sums: dict[Node, Node]) -> dict[Node, _Reduction]:
    """The all-reduces that remain after the back ends' rewrites.

    `sums` maps each `state += x` of a loop body to its read of the state.
    """
    uses = Counter(operand for node in nodes for operand in node.operands)
    plan: dict[Node, _Reduction] = {}
    origin: dict[Node, Node] = {}  # The all-reduce of which a node is a rearranged result.
    for node in nodes:
        sources = [origin.get(operand) if uses[operand] == 1 else None for operand in node.operands]
        first = sources[0] if sources else None
        if node in sums and uses[node] == uses[sums[node]] == 1:
            for source in filter(None, sources):
                plan[source].after_loop = plan[source].reducer == "add"
        elif node.op == "all-reduce":
            plan[node], origin[node] = _as_reduction(node), node
            if first and len(sources) == 1 and plan[node].absorb(plan[first]):
                del plan[first]
        elif first and node.op in _LAYOUT_OPS:
            origin[node] = first
        elif first and node.op == "dynamic-slice":
            reduction = plan[first]
            ways = reduction.scatter * distinct_slices(node.operands[1:], reduction.groups)
            if ways > reduction.scatter and reduction.groups.count(0) % ways == 0:
                reduction.scatter, origin[node] = ways, first
        elif first and node.op == plan[first].reducer:
            second = sources[1]
            if second and plan.get(second) == plan[first]:
                del plan[second]
                origin[node] = first
    return plan


def _loop_state(body: Node) -> tuple[set[Node], dict[Node, Node]]:
    """The reads of state that never changes, and each `state += x` with its read of the state."""
    unchanged, sums = set(), {}
    for read, index in state_reads(body).items():
        written = body.operands[index]
        if written is read:
            unchanged.add(read)
        elif written.op == "add" and read in written.operands:
            sums[written] = read
    return unchanged, sums


def _move(node: Node) -> Collective:
    operand_bytes = sum(operand.bytes for operand in node.operands)
    if node.op == "collective-permute":
        pairs = ints(first_match(r"source_target_pairs=\{(.*?\})\}", node.attrs)[1])
        return Collective(node.op, 2, operand_bytes if pairs[::2] != pairs[1::2] else 0)
    n = node.groups.count(0)
    whole = node.bytes if node.op == "all-gather" else operand_bytes
    return Collective(node.op, n, whole * (n - 1) // n)


def _flops(node: Node) -> int:
    if node.op == "dot":
        lhs = node.operands[0].dims
        depth = math.prod(lhs[dim] for dim in ints(node.attr("lhs_contracting_dims")))
    elif node.op == "convolution":
        labels = first_match(r"dim_labels=\w+_(\w+)->", node.attrs)[1]
        depth = math.prod(n for n, label in zip(node.operands[1].dims, labels) if label != "o")
    else:
        return 0
    return 2 * math.prod(node.dims) * depth


@dataclasses.dataclass
class _Counting:
    module: Module
    rewrites: bool

    def computation(self, root: Node, trips: int = 1) -> Cost:
        """The cost of running it `trips` times."""
        nodes = live_nodes(root)
        in_loop = self.rewrites and trips > 1 and root.op == "tuple"
        invariant, sums = _loop_state(root) if in_loop else (set(), {})
        if self.rewrites:
            reductions = _rewrite_reductions(nodes, sums)
        else:
            reductions = {node: _as_reduction(node) for node in nodes if node.op == "all-reduce"}
        total = Cost()
        for node in nodes:
            if self.rewrites and node.op != "parameter" and invariant.issuperset(node.operands):
                invariant.add(node)
            reduction = reductions.get(node)
            cost = Cost(Counter(reduction.collectives())) if reduction else self._node(node)
            hoisted = node in invariant or (reduction and reduction.after_loop)
            for collective, count in cost.collectives.items():
                if collective.bytes:
                    total.collectives[collective] += count * (1 if hoisted else trips)
            total.flops += cost.flops * trips
        return total

    def _node(self, node: Node) -> Cost:
        if node.op in _MOVES:
            return Cost(Counter([_move(node)]))
        if node.op == "while":
            condition, body = (self.module.build(node.attr(name)) for name in ("condition", "body"))
            trips = trip_count(node.operands[0], condition, body)
            cost = self.computation(body, trips)
            cost.collectives += self.computation(condition, trips).collectives
            return cost
        if node.op == "conditional":
            names = re.findall(r"%[\w.-]+", node.attrs)
            branches = [self.computation(self.module.build(name)) for name in names]
            dearest = max(branches, key=lambda branch: branch.bytes)
            return Cost(dearest.collectives, max(branch.flops for branch in branches))
        # An all-reduce gets here only when a rewrite has merged it into another.
        if re.match(r"all-(?!reduce$)|collective-|ragged-|async-|send|recv", node.op):
            raise NotImplementedError(f"cannot count {node.op}")
        return Cost(flops=_flops(node))


def count(hlo: str, rewrites: bool) -> Cost:
    """With `rewrites`, credits the collective optimisations of XLA's accelerator back ends."""
    module = Module(hlo)
    return _Counting(module, rewrites).computation(module.build(module.entry))
