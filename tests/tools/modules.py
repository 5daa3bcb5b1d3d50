"""Parses, prints and propagates programs with the MLIR and Shardy inside jaxlib."""

import contextlib
import dataclasses
import re
import time
from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np
from jax._src.interpreters import mlir
from jaxlib.mlir import ir, passmanager

_NAMED_DTYPES: dict[str, type] = {
    "i1": bool,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
_IDENTITIES = ("sdy.sharding_constraint", "sdy.reshard", "sdy.propagation_barrier")


@dataclasses.dataclass(frozen=True)
class TensorType:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


@dataclasses.dataclass(frozen=True)
class Propagated:
    text: str
    ops: int
    cpu_seconds: dict[str, float]


@contextlib.contextmanager
def parsed(text: str) -> Iterator[Any]:
    """The module's operation, which lives as long as the `with` block."""
    with mlir.make_ir_context() as context:
        context.enable_multithreading(False)
        module = ir.Module.parse(text)
        yield module.operation


def operations(op: Any) -> Iterator[Any]:
    """Everything nested in `op`."""
    for region in op.regions:
        for block in region:
            for child in block:
                yield child.operation
                yield from operations(child.operation)


def main_function(module: Any) -> Any:
    return ir.SymbolTable(module)["main"]


def reprinted(text: str, generic: bool = False) -> str:
    """The module in MLIR's own formatting."""
    with parsed(text) as module:
        return module.get_asm(print_generic_op_form=generic)


def _tensor_type(type_: Any) -> TensorType:
    name = str(type_.element_type)
    spelled = re.sub(r"^(f|i|ui)", lambda m: {"f": "float", "i": "int", "ui": "uint"}[m[1]], name)
    return TensorType(tuple(type_.shape), np.dtype(_NAMED_DTYPES.get(name, spelled)))


def main_types(text: str) -> tuple[list[TensorType], list[TensorType]]:
    """Of the arguments and of the results."""
    with parsed(text) as module:
        type_ = main_function(module).type
        return [_tensor_type(t) for t in type_.inputs], [_tensor_type(t) for t in type_.results]


def unpartitioned(text: str) -> str:
    """The program for one device. Manual regions have no such form and stay as they are."""
    if "sdy.manual_computation" in text:
        return text
    with parsed(text) as module:
        for op in list(operations(module)):
            if op.name in _IDENTITIES:
                op.results[0].replace_all_uses_with(op.operands[0])
            if op.name in (*_IDENTITIES, "sdy.sharding_group", "sdy.mesh"):
                op.erase()
                continue
            for name in ("arg_attrs", "res_attrs", "sdy.sharding"):
                if name in op.attributes:
                    del op.attributes[name]
        return re.sub(r"mhlo.num_partitions = \d+", "mhlo.num_partitions = 1", str(module))


def run_shardy(text: str) -> Propagated:
    """Shardy alone. It has no rules for most chlo ops; inside XLA it sees them expanded."""
    start = time.process_time()
    with parsed(text) as module:
        seconds = {"shardy_parse": time.process_time() - start}
        ops = sum(op.name not in ("func.func", "sdy.mesh") for op in operations(module))
        start = time.process_time()
        passmanager.PassManager.parse("builtin.module(sdy-propagation-pipeline)").run(module)
        seconds["shardy_propagation"] = time.process_time() - start
        return Propagated(str(module), ops, seconds)
