"""Writes a plan's collectives as XLA's CPU back end runs them fastest. They move the same bytes.

That back end gathers and scatters whole buffers only. For any other dimension it gives the tensor a
layout with that dimension outermost, and copies it there and back one element at a time. A
collective along a new leading dimension needs one copy, of whole rows. For 4 devices:

    reduce_scatter of [8, 64] along 1    reshape to [8, 4, 16], transpose to [4, 8, 16],
                                         reduce_scatter along 0 to [1, 8, 16], reshape to [8, 16]
"""

import math
from typing import Any

from jax.extend.mlir.dialects import stablehlo
from jax.interpreters.mlir import ir

_DIMENSION = {
    "stablehlo.all_gather": "all_gather_dim",
    "stablehlo.reduce_scatter": "scatter_dimension",
}


def use_leading_dimensions(module: Any) -> None:
    collectives = []

    def collect(op: Any) -> Any:
        if op.name in _DIMENSION and len(op.operands) == 1:
            collectives.append(op)
        return ir.WalkResult.ADVANCE

    module.operation.walk(collect)
    for op in collectives:
        with module.context, op.location:
            _rewrite(op)


def _rewrite(op: Any) -> None:
    operand, result = op.operands[0], op.result
    dimension = op.attributes[_DIMENSION[op.name]].value
    tile, whole = sorted((operand.type.shape, result.type.shape))
    if math.prod(tile[:dimension]) == 1 or 0 in tile:
        return
    count, wanted = whole[dimension] // tile[dimension], result.type

    def typed(*shape: int) -> Any:
        return ir.RankedTensorType.get(shape, wanted.element_type)

    def move(value: Any, source: int, target: int) -> Any:
        order = [d for d in range(len(tile) + 1) if d != source]
        order.insert(target, source)
        return stablehlo.transpose(value, order)

    gathers, users = op.name == "stablehlo.all_gather", [*result.uses]
    with ir.InsertionPoint(op):
        if gathers:
            op.operands[0] = stablehlo.reshape(typed(1, *tile), operand)
        else:
            split = stablehlo.reshape(typed(*tile[:dimension], count, *tile[dimension:]), operand)
            op.operands[0] = move(split, dimension, 0)
    op.attributes[_DIMENSION[op.name]] = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), 0)
    result.set_type(typed(count if gathers else 1, *tile))
    with ir.InsertionPoint.after(op):
        final = stablehlo.reshape(wanted, move(result, 0, dimension) if gathers else result)
    for use in users:
        use.owner.operands[use.operand_number] = final
