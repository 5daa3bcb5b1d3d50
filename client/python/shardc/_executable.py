"""What a compiled function of JAX's knows and its HLO does not: its meshes, and its shardings."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import jax
from jax.sharding import NamedSharding

from shardc._signature import Signature, _side
from shardc.v1 import program_pb2, service_pb2, sharding_pb2

_Shape: TypeAlias = tuple[int, ...]


class _Meshes:
    """The distinct meshes of some shardings.

    HLO numbers the devices in the order of the first mesh, whatever their own ids are.
    """

    def __init__(self) -> None:
        self.messages: list[sharding_pb2.Mesh] = []
        self._names: dict[object, str] = {}
        self._numbers: dict[object, int] = {}

    def name_of(self, sharding: NamedSharding) -> str:
        mesh, order = sharding.mesh, getattr(sharding, "_logical_device_ids", None)
        if (mesh, order) not in self._names:
            self._names[mesh, order] = self._add(mesh, order)
        return self._names[mesh, order]

    def _add(self, mesh: Any, order: Sequence[int] | None) -> str:
        devices = mesh.devices.flat if isinstance(mesh, jax.sharding.Mesh) else ()
        ids = [self._numbers.setdefault(device, len(self._numbers)) for device in devices]
        ids = list(order or ids)
        axes = [sharding_pb2.MeshAxis(name=str(name), size=n) for name, n in mesh.shape.items()]
        listed = [] if ids == sorted(ids) else ids
        for known in self.messages:
            if (list(known.axes), list(known.device_ids)) == (axes, listed):
                return known.name
        name = f"mesh_{len(self.messages)}" if self.messages else "mesh"
        self.messages.append(sharding_pb2.Mesh(name=name, axes=axes, device_ids=listed))
        return name


def _tiles(text: str) -> tuple[list[_Shape], list[_Shape], int]:
    """The shapes of the module's arguments and results, and how many of each are tokens."""
    layout = re.search(r"entry_computation_layout=\{(.*?)\)->(.*?)\}(?:, [a-z_]+=|$)", text, re.M)
    sides = layout.groups() if layout else ("", "")
    arguments, results = (
        [tuple(map(int, re.findall(r"\d+", dims))) for dims in re.findall(r"\w\[(.*?)\]", side)]
        for side in sides
    )
    return arguments, results, sides[0].count("token[]")


def _overrides(
    avals: Sequence[Any], shardings: Sequence[Any], tiles: list[_Shape], first: int, meshes: _Meshes
) -> Iterator[program_pb2.ShardingOverride]:
    for position, (aval, sharding, found) in enumerate(zip(avals, shardings, tiles[first:]), first):
        if not isinstance(sharding, NamedSharding) or sharding.mesh.empty:
            continue
        name, tile = meshes.name_of(sharding), sharding.shard_shape(aval.shape)
        # A key has more dimensions in the module. Whatever else differs is left unknown.
        if (found if sharding.spec.unreduced else found[: len(tile)]) == tile:
            annotation = sharding_pb2.Annotation(mesh=name, spec=repr(sharding.spec))
            yield program_pb2.ShardingOverride(select=str(position), sharding=annotation)


def _signature(compiled: Any, tokens: int) -> Signature:
    constants, executable = len(compiled._params.const_args), compiled._executable
    kept = [index - constants for index in executable._kept_var_idx if index >= constants]
    avals = [info._aval for info in jax.tree.leaves(compiled.args_info)]
    return Signature(
        _side(compiled.in_tree, avals, kept, tokens + constants),
        _side(compiled.out_tree, executable.out_avals, None, tokens),
    )


def read_executable(
    compiled: Any, with_shardings: bool
) -> tuple[service_pb2.CompileRequest, Signature] | None:
    """None unless it is a Compiled."""
    if not isinstance(compiled, jax.stages.Compiled):
        return None
    text = compiled.as_text()
    if not text:
        raise ValueError("this back end does not give the text of what it compiled")
    arguments, results, tokens = _tiles(text)
    request = service_pb2.CompileRequest(program=program_pb2.Program(text=text))
    if with_shardings:
        # The public `input_shardings` leaves out constants, and fails on a Ref that is closed over.
        executable: Any = compiled._executable
        meshes = _Meshes()
        request.overrides.arguments.extend(
            _overrides(executable.in_avals, executable._in_shardings, arguments, tokens, meshes)
        )
        request.overrides.results.extend(
            _overrides(executable.out_avals, executable._out_shardings, results, tokens, meshes)
        )
        request.program.meshes.extend(meshes.messages)
    return request, _signature(compiled, tokens)
