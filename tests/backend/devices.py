"""Runs a DeviceProgram. Each device is a generator, which yields when it comes to a collective."""

import dataclasses
import functools
import re
from collections.abc import Callable, Generator, Mapping
from typing import Any

import ml_dtypes
import numpy as np

from tests.backend.ops import OPS, Array, Call

# Messages of shardc.v1, whose code is generated when the tests start.
Message = Any
Kernels = Mapping[str, Callable[[Call], Any]]
# It yields the op that it waits at, and is sent the results.
Run = Generator[tuple[Message, Call], list[Array], list[Array]]

_DTYPES = {"i1": bool, "bf16": ml_dtypes.bfloat16, "complex<f32>": np.complex64}
_KINDS = {"f": "float", "i": "int", "ui": "uint"}


@functools.cache
def read_type(text: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The shape and the element type of, say, "8x16xf32"."""
    *sizes, element = re.split(r"(?<=\d)x", text)
    spelled = re.sub(r"^(f|i|ui)", lambda found: _KINDS[found[1]], element)
    return tuple(map(int, sizes)), np.dtype(_DTYPES.get(element, spelled))


def _attributes(op: Message, capability: Message, rank: int) -> dict[str, Any]:
    """Those that the op has, and the defaults of the others."""
    given = {}
    for attribute in op.attributes:
        field = attribute.WhichOneof("value")
        given[attribute.name] = (
            getattr(attribute, field) if field else [*attribute.ints, *attribute.reals]
        )
    for known in capability.attributes:
        if known.field == "ints":
            default = [known.default_value] * max(rank, not known.list)
            values = given.get(known.name, default if known.HasField("default_value") else [])
            given[known.name] = values if known.list or not values else values[0]
    return given


@dataclasses.dataclass
class _Device:
    partition: int
    functions: dict[str, Message]
    capabilities: dict[str, Message]
    kernels: Kernels
    # No two values have one name, so one table serves all regions.
    values: dict[str, Array] = dataclasses.field(default_factory=dict)

    def run(self, name: str, arguments: list[Array], on_scalars: bool = False) -> Run:
        function = self.functions[name]
        self._define(function.arguments, arguments, on_scalars)
        for op in function.ops:
            self._define(op.results, (yield from self._op(op)), on_scalars)
        return [self.values[result.value] for result in function.results]

    def _define(self, declared: list[Message], arrays: list[Array], on_scalars: bool) -> None:
        for value, array in zip(declared, arrays, strict=True):
            shape, dtype = read_type(value.type)
            assert on_scalars or np.shape(array) == shape, value
            self.values[value.name] = np.asarray(array).astype(dtype, copy=False)

    def _scalar_region(self, name: str, *arguments: Array) -> list[Array]:
        try:
            next(self.run(name, list(arguments), on_scalars=True))
        except StopIteration as end:
            return end.value
        raise AssertionError(f"{name} has a collective")

    def _op(self, op: Message) -> Run:
        kind = op.kind.partition(".")[2]
        operands = [self.values[name] for name in op.operands]
        if kind == "while":
            while (yield from self.run(op.regions[0], operands))[0]:
                operands = yield from self.run(op.regions[1], operands)
            return operands
        if kind == "case":
            taken = int(operands[0]) if 0 <= operands[0] < len(op.regions) else -1
            return (yield from self.run(op.regions[taken], []))
        if kind == "partition_id":
            return [np.array(self.partition)]
        call = Call(
            operands,
            _attributes(op, self.capabilities[op.kind], operands[0].ndim if operands else 0),
            [functools.partial(self._scalar_region, name) for name in op.regions],
            *read_type(op.results[0].type),
        )
        if op.HasField("peers"):
            return (yield op, call)
        result = (self.kernels[call["call_target_name"]] if kind == "custom_call" else OPS[kind])(
            call
        )
        return result if isinstance(result, list) else [result]


def _receive(kind: str, call: Call, tiles: list[Array], place: int) -> Array:
    """What the device at `place` in a group gets, when the group brings `tiles`."""
    if kind == "stablehlo.all_gather":
        return np.concatenate(tiles, call["all_gather_dim"])
    if kind == "stablehlo.all_to_all":
        pieces = [np.split(tile, len(tiles), call["split_dimension"])[place] for tile in tiles]
        return np.concatenate(pieces, call["concat_dimension"])
    combined = functools.reduce(lambda a, b: call.regions[0](a, b)[0], tiles)
    if kind == "stablehlo.reduce_scatter":
        return np.split(combined, len(tiles), call["scatter_dimension"])[place]
    assert kind == "stablehlo.all_reduce"
    return combined


def _exchange(op: Message, peers: Message, calls: dict[int, Call]) -> dict[int, list[Array]]:
    """The results of those devices at `op` for which all that they wait for are at it too."""
    if not peers.groups:
        senders = dict(zip(peers.targets, peers.sources, strict=True))
        if any((source in calls) != (target in calls) for target, source in senders.items()):
            return {}
        return {
            device: calls[senders[device]].operands
            if device in senders
            else [np.zeros_like(call.operands[0])]
            for device, call in calls.items()
        }
    return {
        device: [
            _receive(op.kind, calls[device], [calls[d].operands[i] for d in group.devices], place)
            for i in range(len(op.operands))
        ]
        for group in peers.groups
        if all(device in calls for device in group.devices)
        for place, device in enumerate(group.devices)
    }


def run(
    message: Message, capabilities: Message, tiles: list[list[Array]], kernels: Kernels
) -> list[list[Array]]:
    """The results of each device, from the arguments of each."""
    functions = {function.name: function for function in message.program.functions}
    ops = {op.name: op for op in capabilities.ops}
    runs = [
        _Device(device % message.program.partition_count, functions, ops, kernels).run(
            message.program.functions[0].name, arguments
        )
        for device, arguments in enumerate(tiles)
    ]
    results: dict[int, list[Array]] = {}
    waiting: dict[int, tuple[Message, Call]] = {}
    ready: dict[int, Any] = dict.fromkeys(range(len(runs)))
    with np.errstate(all="ignore"):  # Padding holds anything.
        while ready:
            for device, received in ready.items():
                try:
                    waiting[device] = runs[device].send(received)
                except StopIteration as end:
                    results[device] = end.value
                    waiting.pop(device, None)
            ready = {}
            for name, op in {op.results[0].name: op for op, _ in waiting.values()}.items():
                calls = {d: call for d, (at, call) in waiting.items() if at.results[0].name == name}
                ready |= _exchange(op, message.peers[op.peers], calls)
    assert not waiting, "the devices wait for one another"
    return [results[device] for device in range(len(runs))]
