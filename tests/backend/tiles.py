"""Which part of an argument or a result each device holds, as a CompileResponse says."""

import re

import numpy as np

from tests.backend.devices import Message, read_type
from tests.backend.ops import Array


def _index(mesh: Message, device: int, axes: list[str]) -> int:
    """The device's index over some axes and sub-axes, major to minor."""
    sizes = {axis.name: axis.size for axis in mesh.axes}
    position = list(mesh.device_ids).index(device) if mesh.device_ids else device
    coordinates = dict(zip(sizes, np.unravel_index(position, list(sizes.values()))))
    index = 0
    for axis in axes:
        name, _, part = axis.partition(":")
        before, size = map(int, re.findall(r"\d+", part)) if part else (1, sizes[name])
        index = index * size + int(coordinates[name]) // (sizes[name] // (before * size)) % size
    return index


def place(plan: Message, tensor: Message, device: int) -> tuple[slice, ...]:
    """The tile within the whole tensor. What lies past its end is padding."""
    assert not tensor.sharding.unreduced
    mesh = next(mesh for mesh in plan.meshes if mesh.name == tensor.sharding.mesh)
    shape, _ = read_type(tensor.local_type)
    starts = [_index(mesh, device, dim.axes) * n for dim, n in zip(tensor.sharding.dims, shape)]
    return tuple(slice(start, start + n) for start, n in zip(starts, shape))


def cut(plan: Message, tensor: Message, device: int, whole: Array) -> Array:
    """The device's tile. Its padding would show in any result that it reached."""
    shape, dtype = read_type(tensor.local_type)
    tile = np.full(shape, 77 if dtype.kind in "iub" else np.nan, dtype)
    part = whole[place(plan, tensor, device)]
    tile[tuple(map(slice, part.shape))] = part
    return tile
