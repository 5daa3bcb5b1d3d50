"""What a search needs of JAX: a lowering with nothing placed by accident, and meshes to run on."""

import contextlib
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import numpy as np
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding

from shardc._signature import lower_traced
from shardc.v1 import sharding_pb2

_ARRAYS = (jax.Array, jax.ShapeDtypeStruct, np.ndarray, np.generic, int, float, complex)


def lower(
    function: Any,
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
    jax_options: Mapping[str, Any],
    mesh: sharding_pb2.Mesh,
    devices: Any,
    platform: str | None,
) -> jax.stages.Lowered:
    """Under `mesh` if that has axes, so that the function may name them in bare PartitionSpecs."""
    # shardc.jit's function stands for its program.
    jitted = getattr(function, "_plain", function)
    if not isinstance(jitted, jax.stages.Wrapped):
        # An argument that is not used takes memory all the same.
        jitted = jax.jit(function, **{"keep_unused": True, **jax_options})
    elif jax_options:
        raise TypeError(f"the function is jitted already; give {', '.join(jax_options)} to jit")
    args, kwargs = jax.tree.map(_without_device, (args, dict(kwargs)))
    with _under(sizes_of(mesh), devices, (args, kwargs)):
        traced = jitted.trace(*args, **kwargs)
        return traced.lower(lowering_platforms=(platform,)) if platform else lower_traced(traced)


def sizes_of(mesh: sharding_pb2.Mesh) -> dict[str, int]:
    """Empty for text that makes no mesh. The server says what is wrong with it."""
    pairs = [re.fullmatch(r"\s*(\S+?)\s*=\s*([1-9]\d*)\s*", each) for each in mesh.spec.split(",")]
    if all(pairs):
        return {pair[1]: int(pair[2]) for pair in pairs if pair}
    return {axis.name: axis.size for axis in mesh.axes}


@contextlib.contextmanager
def _under(sizes: Mapping[str, int], devices: Any, arguments: Any) -> Iterator[None]:
    """JAX takes one mesh at a time, so one that an argument lies on comes first."""
    if _meshes_of(arguments):
        yield
    elif sizes and isinstance(devices, Mesh) and devices.size == math.prod(sizes.values()):
        with jax.set_mesh(make_mesh(sizes, devices)):
            yield
    else:
        mesh = AbstractMesh(tuple(sizes.values()), tuple(sizes), (AxisType.Auto,) * len(sizes))
        with jax.set_mesh(None), jax.sharding.use_abstract_mesh(mesh):
            yield


def mesh_in_scope(arguments: Any) -> AbstractMesh | None:
    """None if there is none, or if the program gets a mesh from its arguments."""
    mesh = jax.sharding.get_abstract_mesh()
    return None if mesh.empty or _meshes_of(arguments) else mesh


def mesh_of(pytree: Any) -> Mesh | None:
    """The first mesh of real devices that an array or a sharding lies on, or that is in scope."""
    meshes = *_meshes_of(pytree), jax.sharding.get_mesh()
    return next((mesh for mesh in meshes if isinstance(mesh, Mesh) and not mesh.empty), None)


def _meshes_of(pytree: Any) -> list[Mesh | AbstractMesh]:
    shardings = (getattr(leaf, "sharding", leaf) for leaf in jax.tree.leaves(pytree))
    return [s.mesh for s in shardings if isinstance(s, NamedSharding) and not s.mesh.empty]


def _without_device(leaf: Any) -> Any:
    """JAX writes an array that was put on one device as replicated, which would pin it."""
    sharding = getattr(leaf, "sharding", None)
    on_one = not isinstance(sharding, NamedSharding) and getattr(sharding, "num_devices", 0) == 1
    return abstract(leaf) if on_one else leaf


def is_array(leaf: Any) -> bool:
    """Or a number, or an array's type. A Ref is none."""
    return isinstance(leaf, _ARRAYS)


def abstract(leaf: Any, sharding: Any = None) -> Any:
    """The type of an array or a number, with no sharding but the one given."""
    if not is_array(leaf):
        return leaf
    aval = jax.typeof(leaf)
    return jax.ShapeDtypeStruct(aval.shape, aval.dtype, weak_type=aval.weak_type, sharding=sharding)


def make_mesh(sizes: Mapping[str, int], devices: Any) -> Mesh:
    """Of the first devices, in the order that JAX finds best. A mesh's devices keep their order.

    Its axes are Auto: with Explicit ones, the model would have to say how each op is sharded.
    """
    shape, names, count = tuple(sizes.values()), tuple(sizes), math.prod(sizes.values())
    types = (AxisType.Auto,) * len(sizes)
    if isinstance(devices, Mesh) and devices.size == count:
        return Mesh(devices.devices.reshape(shape), names, axis_types=types)
    if isinstance(devices, Mesh):
        devices = devices.devices.flat
    return jax.make_mesh(shape, names, types, devices=first_devices(count, devices))


def first_devices(count: int, devices: Any = None) -> list[Any]:
    devices = list(jax.devices() if devices is None else devices)
    if len(devices) < count:
        raise ValueError(
            f"the mesh is of {count:,} devices, but there are {len(devices):,}; to try it on a "
            f"CPU, first call jax.config.update('jax_num_cpu_devices', {count})"
        )
    return devices[:count]
