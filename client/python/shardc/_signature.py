"""Where the arguments and results of a JAX function lie among those of its MLIR module.

JAX flattens both, drops the arguments that are not used, and adds values of its own: a platform
index, tokens for ordered effects and constants before them, and the state of Refs after them.

This module imports jax, so it is itself imported only when it is needed.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import jax
from jax.sharding import NamedSharding, PartitionSpec

from shardc.v1 import plan_pb2, sharding_pb2

_Types: TypeAlias = tuple[jax.tree_util.PyTreeDef, Sequence[Any]]


@dataclasses.dataclass(frozen=True)
class Leaf:
    # In the module. None if it was dropped.
    position: int | None
    # What the leaf's type says. Its rank is the leaf's, where the module's may be higher: an array
    # of PRNG keys has further dimensions there.
    declared: PartitionSpec
    # The newest jax writes a partial sum as a stack of its parts. These axes split the dimensions
    # that it puts before the leaf's own.
    stacked: tuple[str, ...] = ()
    # Such as "float32[8, 16]".
    type: str = ""

    def read(self, tensors: Sequence[plan_pb2.Tensor]) -> PartitionSpec | None:
        """Its spec, from the module's arguments or results. None if that is not known."""
        if self.position is None:
            return self.declared
        if tensors[self.position].sharding_unknown:
            return None
        first = len(self.stacked)
        spec = partition_spec(tensors[self.position].sharding, first + len(self.declared))
        return self.declared.update(partitions=spec[first:]) if first else spec

    def in_module(self, spec: object) -> object:
        """A spec for the leaf, as one for the module's tensor."""
        inner = spec.spec if isinstance(spec, NamedSharding) else spec
        if self.stacked and isinstance(inner, PartitionSpec):
            return PartitionSpec(*self.stacked, *inner.partitions)
        return spec


@dataclasses.dataclass(frozen=True)
class Side:
    """The pair (args, kwargs), or the result."""

    tree: jax.tree_util.PyTreeDef
    leaves: tuple[Leaf, ...]

    def specs(self, tensors: Sequence[plan_pb2.Tensor]) -> Any:
        return self.tree.unflatten(leaf.read(tensors) for leaf in self.leaves)

    def unreduced(self) -> Iterator[tuple[int, PartitionSpec]]:
        """The position and the spec of each value whose type says that it is a partial sum."""
        for leaf in self.leaves:
            if leaf.declared.unreduced and not leaf.stacked and leaf.position is not None:
                yield leaf.position, leaf.declared

    def spread(self, prefix: Any) -> Iterator[tuple[int, object]]:
        """The position and the spec of each value to which a pytree prefix gives one."""
        pairs: list[tuple[object, Any]] = []
        whole = self.tree.unflatten(self.leaves)
        jax.tree.map(lambda *pair: pairs.append(pair), prefix, whole, is_leaf=lambda n: n is None)
        for spec, subtree in pairs:
            for leaf in jax.tree.leaves(subtree):
                if spec is not None and leaf.position is not None:
                    yield leaf.position, leaf.in_module(spec)


@dataclasses.dataclass(frozen=True)
class Signature:
    arguments: Side
    results: Side


def partition_spec(sharding: sharding_pb2.Sharding, rank: int | None = None) -> PartitionSpec:
    dims = (tuple(dim.axes) for dim in sharding.dims[:rank])
    entries = (axes if len(axes) > 1 else next(iter(axes), None) for axes in dims)
    return PartitionSpec(*entries, unreduced=frozenset(sharding.unreduced))


def spec_text(spec: object) -> str | None:
    """None if it is not a spec of JAX's."""
    inner = spec.spec if isinstance(spec, NamedSharding) else spec
    return repr(inner) if isinstance(inner, PartitionSpec) else None


def read_stage(stage: object) -> tuple[str, Signature] | None:
    """The module's text, with locations. None unless `stage` is Traced, Lowered or Exported."""
    # A stage of shardc.jit stands for its program, and not for the plan that it holds.
    stage = getattr(stage, "_unplanned", stage)
    if isinstance(stage, jax.stages.Traced):
        stage = lower_traced(stage)
    if isinstance(stage, jax.stages.Lowered):
        return stage.as_text(debug_info=True), signature_of(stage)
    if isinstance(stage, jax.export.Exported):
        return stage.mlir_module(), _of_exported(stage)
    return None


def lower_traced(traced: jax.stages.Traced) -> jax.stages.Lowered:
    try:
        return traced.lower()
    except ValueError as error:
        # An AbstractMesh has no devices from which JAX could tell the platform.
        if "lowering_platforms" not in str(error):
            raise
    return traced.lower(lowering_platforms=(jax.default_backend(),))


def signature_of(lowered: Any) -> Signature:
    # JAX has no public record of which arguments it kept. Its own counts constants too.
    facts = lowered._lowering.compile_args
    constants = len(lowered._lowering.const_args)
    tokens = len(facts["ordered_effects"])
    kept = [index - constants for index in facts["kept_var_idx"] if index >= constants]
    infos, tree = jax.tree.flatten(lowered.args_info)
    in_tree, in_avals = _as_written(lowered._in_types) or (tree, [info._aval for info in infos])
    flat_results = lowered.out_tree, facts["global_out_avals"]
    out_tree, out_avals = _as_written(lowered._out_types) or flat_results
    return Signature(
        _side(in_tree, in_avals, kept, tokens + constants), _side(out_tree, out_avals, None, tokens)
    )


def _as_written(types: _Types | None) -> _Types | None:
    """The function's own types, if lowering stacked some of them and split none into several."""
    avals = types[1] if types else ()
    keeps_count = all(len(aval.lo_ty()) == 1 for aval in avals)
    return types if keeps_count and any(map(_stacked, avals)) else None


def _of_exported(exported: jax.export.Exported) -> Signature:
    tokens = len(exported.ordered_effects)
    first = tokens + (len(exported.platforms) > 1)
    return Signature(
        _side(exported.in_tree, exported.in_avals, exported.module_kept_var_idx, first),
        _side(exported.out_tree, exported.out_avals, None, tokens),
    )


def _side(
    tree: jax.tree_util.PyTreeDef, avals: Sequence[Any], kept: Iterable[int] | None, first: int
) -> Side:
    indices = range(tree.num_leaves)
    positions = {
        index: i for i, index in enumerate(indices if kept is None else sorted(kept), first)
    }
    return Side(tree, tuple(_leaf(positions.get(i), avals[i]) for i in indices))


def _leaf(position: int | None, aval: Any) -> Leaf:
    kind = f"{getattr(aval, 'dtype', 'token')}{list(getattr(aval, 'shape', ()))}"
    return Leaf(position, _declared(aval), _stacked(aval), kind)


def _stacked(aval: Any) -> tuple[str, ...]:
    if not _declared(aval).unreduced:
        return ()
    (lowered,) = aval.lo_ty()
    return lowered.sharding.spec.partitions[: lowered.ndim - aval.ndim]


def _declared(aval: Any) -> PartitionSpec:
    """A token has no sharding. Only the Explicit axes of a mesh show in a type."""
    return aval.sharding.spec if hasattr(aval, "sharding") else PartitionSpec()
