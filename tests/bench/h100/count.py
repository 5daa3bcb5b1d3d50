"""Counts the bytes that a device receives in compiled HLO. It shares no code with `shardc audit`.

It reads only what XLA's back ends for CPUs and GPUs print, and takes an unknown trip count as 1.
"""

import functools
import math
import re
from typing import NamedTuple

from tests.tools.signature import first_match

_COMPUTATION = re.compile(r"(ENTRY )?%(\S+) \(.*\{$")
_INSTRUCTION = re.compile(r"\s+(?:ROOT )?%(\S+) = (.*?) ([a-z][\w-]*)\((.*?)\)(.*)")
_NAME = re.compile(r"%([\w.-]+)")


class _Instruction(NamedTuple):
    type: str
    op: str
    operands: str
    attributes: str


def _bytes(type_: str) -> int:
    arrays = re.findall(r"\b[a-z]+(\d*)\w*\[(.*?)\]", type_)
    return sum(
        math.prod(map(int, re.findall(r"\d+", dims))) * int(bits or 8) // 8 for bits, dims in arrays
    )


def _group_size(attributes: str, devices: int) -> int:
    spelling = attributes.partition("replica_groups=")[2]
    if m := re.match(r"mesh\[(.*?)\].*?\{(.*?)\}", spelling):
        sizes = dict(re.findall(r"'(\w+)'=(\d+)", m[1]))
        axes = re.findall(r"'(\w+)'(?::\(\d+\)(\d+))?", m[2])
        return math.prod(int(part or sizes[axis]) for axis, part in axes)
    if m := re.match(r"\[\d+,(\d+)\]<=", spelling):
        return int(m[1])
    m = re.match(r"\{\{([\d,]+)\}", spelling)
    return m[1].count(",") + 1 if m else devices


def _received(kind: str, tile: int, n: int) -> int:
    formulas = {"all-gather": tile * (n - 1), "all-reduce": 2 * tile * (n - 1) // n}
    return tile if kind == "collective-permute" else formulas.get(kind, tile * (n - 1) // n)


def received_bytes(hlo: str) -> int:
    stated = re.search(r"num_partitions=(\d+)", hlo)
    devices = int(stated[1]) if stated else 1
    computations: dict[str, dict[str, _Instruction]] = {}
    for line in hlo.splitlines():
        if m := _COMPUTATION.match(line):
            body = computations["ENTRY" if m[1] else m[2]] = {}
        elif m := _INSTRUCTION.match(line):
            body[m[1]] = _Instruction(*m.groups()[1:])

    def of_instruction(computation: str, instruction: _Instruction) -> int:
        op, attributes = instruction.op.removesuffix("-start"), instruction.attributes
        if op in ("all-gather", "all-reduce", "reduce-scatter", "all-to-all", "collective-permute"):
            n, operands = _group_size(attributes, devices), _NAME.findall(instruction.operands)
            tiles = [_bytes(computations[computation][name].type) for name in operands]
            in_pieces = op == "all-to-all" and "dimensions=" not in attributes
            return sum(_received(op, tile, n) for tile in ([sum(tiles)] if in_pieces else tiles))
        if re.match(r"ragged-all-to-all|collective-broadcast|send|recv", op):
            raise NotImplementedError(op)
        if op not in ("while", "conditional", "call", "fusion", "async"):
            return 0
        named = first_match(r"(.*?)(, (control-predecessors|metadata)|$)", attributes)[1]
        inner = [of_computation(name) for name in _NAME.findall(named)]
        if trips := re.search(r'"known_trip_count":\{"n":"(\d+)"', attributes):
            condition, body = inner
            return condition + int(trips[1]) * (condition + body)
        return max(inner) if op == "conditional" else sum(inner)

    @functools.cache
    def of_computation(name: str) -> int:
        return sum(of_instruction(name, each) for each in computations[name].values())

    return of_computation("ENTRY")
