"""Evaluates the integer scalars of HLO graphs: loop counters and per-device offsets."""

import functools
import operator
import re
from collections.abc import Callable, Mapping

from tests.tools.hlo import Groups, Node, ints, live_nodes

_MAX_TRIPS = 100_000

# By op, or by direction for a comparison.
_FUNCTIONS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.floordiv,
    "remainder": operator.mod,
    "and": operator.and_,
    "minimum": min,
    "maximum": max,
    "reshape": int,
    "convert": int,
    "select": lambda predicate, a, b: a if predicate else b,
    "clamp": lambda low, x, high: min(max(x, low), high),
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
    "EQ": operator.eq,
    "NE": operator.ne,
}


@functools.cache
def _table(constant: Node) -> list[int]:
    return ints(constant.attrs)


def _evaluate(
    node: Node, known: Mapping[Node, int | None], device: int | None = None
) -> int | None:
    """None if the value depends on anything but constants, `known` and the device."""
    if node in known:
        return known[node]
    if node.op == "partition-id":
        return device
    if node.op == "constant":
        if node.type.startswith("pred[]"):
            return int("true" in node.attrs)
        return ints(node.attrs)[0] if re.match(r"[su]\d+\[1?\]", node.type) else None
    if node.op == "dynamic-slice" and len(node.operands) == 2:
        table, index = node.operands[0], _evaluate(node.operands[1], known, device)
        if index is None or table.op not in ("constant", "iota"):
            return None
        return index if table.op == "iota" else _table(table)[index]
    function = _FUNCTIONS.get(node.attr("direction") if node.op == "compare" else node.op)
    if function is None:
        return None
    values = [_evaluate(operand, known, device) for operand in node.operands]
    return None if None in values else function(*values)


def state_reads(root: Node) -> dict[Node, int]:
    """The nodes of a loop's body or condition that read the loop's state, with their index."""
    return {
        node: int(node.attr("index"))
        for node in live_nodes(root)
        if node.op == "get-tuple-element" and node.operands[0].op == "parameter"
    }


def trip_count(initial: Node, condition: Node, body: Node) -> int:
    """Runs the loop on its constant integers; 1 if that does not decide it."""
    if initial.op != "tuple" or body.op != "tuple":
        return 1
    reads = state_reads(condition) | state_reads(body)
    state = [_evaluate(node, {}) for node in initial.operands]
    for trips in range(_MAX_TRIPS):
        known = {node: state[index] for node, index in reads.items()}
        proceed = _evaluate(condition, known)
        if not proceed:
            return 1 if proceed is None else trips
        state = [_evaluate(node, known) for node in body.operands]
    return 1


@functools.cache
def distinct_slices(offsets: tuple[Node, ...], groups: Groups) -> int:
    """How many different slices the devices of one replica group take."""
    members = [device for device, lowest in enumerate(groups) if lowest == 0]
    return len({tuple(_evaluate(offset, {}, device) for offset in offsets) for device in members})
