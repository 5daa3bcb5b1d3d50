"""Runs executables on seeded inputs, and compares what every device computes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import ml_dtypes
import numpy as np
from jax._src.sharding_impls import GSPMDSharding
from numpy.typing import NDArray

from tests.tools.modules import TensorType
from tests.tools.verdict import RefusedError
from tests.tools.xla import Executable

Array = NDArray[Any]


class Tile(NamedTuple):
    """What one device holds of a result."""

    place: tuple[slice, ...]
    data: Array


def _is_exact(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iub"


def random_inputs(
    arguments: list[TensorType], ranges: dict[str, dict[str, Any]], seed: int
) -> list[Array]:
    rng = np.random.default_rng(seed)
    inputs = []
    for position, argument in enumerate(arguments):
        kind, shape = argument.dtype.kind, argument.shape
        low, high = {"b": (0, 1), "i": (0, 7), "u": (0, 7)}.get(kind, (-1, 1))
        if given := ranges.get(str(position)):
            low, high = given["min"], given["max"]
        value: Array
        if _is_exact(argument.dtype):
            value = rng.integers(low, high, shape, endpoint=True)
        else:
            value = rng.uniform(low, high, shape)
        if kind == "c":
            value = value + 1j * rng.uniform(low, high, shape)
        inputs.append(np.asarray(value).astype(argument.dtype))
    return inputs


def _shardings(devices: Sequence[Any], found: Sequence[Any] | None, count: int) -> list[Any]:
    if len(devices) == 1:
        return [GSPMDSharding.get_replicated(devices)] * count
    return [GSPMDSharding(devices, sharding) for sharding in found or []][:count]


def execute(
    executable: Executable, inputs: list[Array], results: list[TensorType]
) -> list[list[Tile]]:
    """For each result, the tile of every device."""
    devices = tuple(executable.local_devices())
    wanted = _shardings(devices, executable.get_parameter_shardings(), len(inputs))
    arrays = [jax.device_put(x.copy(), s) for x, s in zip(inputs, wanted, strict=True)]
    outputs = executable.execute_sharded(arrays).disassemble_into_single_device_arrays()
    placed = _shardings(devices, executable.get_output_shardings(), len(results))
    return [
        [
            Tile(sharding.devices_indices_map(result.shape)[device], np.asarray(data))
            for device, data in zip(devices, tiles, strict=True)
        ]
        for tiles, sharding, result in zip(outputs, placed, results, strict=True)
    ]


def assemble(tiles: list[Tile], result: TensorType) -> Array:
    """The whole tensor. Floating types are widened to complex128."""
    whole = np.empty(result.shape, result.dtype if _is_exact(result.dtype) else np.complex128)
    for tile in tiles:
        whole[tile.place] = tile.data
    return whole


def _relative_error(difference: float, whole: Array, dtype: Any, inputs: list[Array]) -> float:
    """Relative to the result, or to its change from an argument: a small update must be right."""
    finite = np.isfinite(whole)
    size = np.abs(whole[finite]).max()
    changes = [
        np.abs(whole - x.astype(np.complex128))[finite].max()
        for x in inputs
        if whole.ndim and x.shape == whole.shape
    ]
    rounding = 4 * float(ml_dtypes.finfo(dtype).eps) * size
    return float((difference - rounding) / max(min([size, *changes]), 1e-30))


def compare(whole: Array, tiles: list[Tile], inputs: list[Array], tolerance: float) -> float:
    """Checks every device's tile of one result, copies included. Returns the largest error."""
    exact = _is_exact(whole.dtype)
    if not exact and whole.size and not np.isfinite(whole).any():
        raise RefusedError("has no finite value in the reference: set input ranges")
    worst = 0.0
    for device, tile in enumerate(tiles):
        wanted, found = np.asarray(whole[tile.place]), tile.data.astype(whole.dtype)
        differs = ~((found == wanted) | np.isnan(found) & np.isnan(wanted))
        if not differs.any():
            continue
        error = np.inf
        if not exact:
            difference = np.abs(found[differs] - wanted[differs]).max()
            error = _relative_error(difference, whole, tile.data.dtype, inputs)
        if not error <= tolerance:  # Written so that NaN fails.
            raise RefusedError(
                f"differs on device {device} in {differs.sum()} of {found.size} elements; "
                f"largest relative error {error:.2g}"
            )
        worst = max(worst, error)
    return worst
