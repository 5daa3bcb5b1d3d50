"""The MLIR on either side of a plan: the program that is sent, and the export that comes back."""

import math
import re
from typing import Any

import jax
from jax.interpreters.mlir import ir

from shardc import _jax_internals
from shardc._diagnostics import Diagnostic
from shardc._errors import Error, InternalError

# Profiles and XLA's dumps then show whose plan ran.
SUFFIX = "_shardc"
# A plan must keep every attribute of an argument or a result, but for shardings and names.
_FREE_TO_CHANGE = ("sdy.sharding", "mhlo.sharding", "jax.result_info")
_DONATIONS = ("jax.buffer_donor", "tf.aliasing_output")


def with_results_as_under_jax_jit(lowered: jax.stages.Lowered) -> jax.stages.Lowered:
    """The program to plan.

    On one mesh, propagation gives free results the shardings that XLA gives them. Several meshes
    XLA first merges in a way of its own, so it is asked, at the price of compiling the program.
    """
    module: Any = lowered.compiler_ir()
    if _count_meshes(module) < 2 or not _jax_internals.devices_of(lowered):
        return lowered
    results = _tensor_attributes(_main(module), "res_attrs")
    if not any("?" in str(each.get("sdy.sharding", "?")) for each in results):
        return lowered
    try:
        shardings = _jax_internals.result_shardings(lowered.compile())
    except jax.errors.JaxRuntimeError:
        return lowered  # Then jax.jit has no results to be like.
    if len(shardings) == 1:  # XLA gives one for all, if they are equal.
        shardings *= len(results)
    with module.context:
        pinned = ir.Module.parse(lowered.as_text(debug_info=True))
        for attributes, sharding in zip(results, shardings, strict=True):
            attributes.pop("sdy.sharding", None)
            attributes["mhlo.sharding"] = ir.StringAttr.get(sharding)
        _main(pinned).attributes["res_attrs"] = ir.ArrayAttr.get([*map(ir.DictAttr.get, results)])
    return _jax_internals.with_module(lowered, pinned)


def read_export(text: str, original: Any, of_another_lowering: bool = False) -> Any:
    """The export as a module. Raises an Error unless it is called exactly as `original` is."""
    with original.context:
        try:
            module = ir.Module.parse(text)
        except ir.MLIRError as error:
            raise refusal(f"JAX cannot read it: {error}") from error
        if of_another_lowering:
            _take_over_placement(_main(module), _main(original))
        _check_calling_convention(_main(module), _main(original))
        attributes: Any = module.operation.attributes
        for name, value in _as_dict(original.operation.attributes).items():
            if name != "sym_name" and name in attributes and attributes[name] != value:
                raise refusal(f"its {name} is {attributes[name]}, where the program's is {value}")
            attributes[name] = value
        attributes["sym_name"] = ir.StringAttr.get(attributes["sym_name"].value + SUFFIX)
    return module


def refusal(why: str) -> Error:
    cause = f"the plan cannot stand in for the program: {why[:500]}"
    return InternalError(Diagnostic("PLAN_REFUSED", cause, "please report it"))


def _take_over_placement(ours: Any, theirs: Any) -> None:
    """Which donations JAX can use, and which memory kinds it writes, depends on the shardings."""
    placement = *_DONATIONS, "mhlo.memory_kind"
    for side in ("arg_attrs", "res_attrs"):
        merged = [
            {name: value for name, value in mine.items() if name not in placement}
            | {name: value for name, value in other.items() if name in placement}
            for mine, other in zip(_tensor_attributes(ours, side), _tensor_attributes(theirs, side))
        ]
        if merged:
            ours.attributes[side] = ir.ArrayAttr.get([*map(ir.DictAttr.get, merged)])


def _check_calling_convention(ours: Any, theirs: Any) -> None:
    if ours.type != theirs.type:
        raise refusal(f"its type is {ours.type}, where the program's is {theirs.type}")
    for side, what in (("arg_attrs", "argument"), ("res_attrs", "result")):
        kept = _promises(ours, side)
        if changed := kept ^ _promises(theirs, side):
            index, name, _ = first = min(changed)
            raise refusal(f"it {'adds' if first in kept else 'drops'} `{name}` on {what} {index}")


def _promises(function: Any, side: str) -> set[tuple[int, str, str]]:
    """What the caller relies on, such as layouts and memory kinds: position, name and value."""
    return {
        (index, "donation", "") if name in _DONATIONS else (index, name, str(value))
        for index, attributes in enumerate(_tensor_attributes(function, side))
        for name, value in attributes.items()
        if name not in _FREE_TO_CHANGE
    }


def _count_meshes(module: Any) -> int:
    """Of those with more than one device."""
    meshes = {str(op.mesh) for op in module.body.operations if op.operation.name == "sdy.mesh"}
    return sum(math.prod(map(int, re.findall(r'"=(\d+)', mesh))) > 1 for mesh in meshes)


def _main(module: Any) -> Any:
    return ir.SymbolTable(module.operation)["main"]


def _tensor_attributes(function: Any, side: str) -> list[dict[str, Any]]:
    """Those of each argument, or of each result."""
    return [_as_dict(each) for each in _as_dict(function.attributes).get(side, ())]


def _as_dict(attributes: Any) -> dict[str, Any]:
    return {attributes[i].name: attributes[i].attr for i in range(len(attributes))}
