"""Finds a step's state: the pytrees among its arguments that come back among its results.

The server has only names to go by, and takes an argument as a whole. So it cannot tell that
`state['params']` comes back as `result[1]`.
"""

import collections
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from shardc.v1 import search_pb2

if TYPE_CHECKING:
    from shardc._signature import Side, Signature


class _Subtree(NamedTuple):
    tree: Any
    # Among the leaves of its side.
    leaves: range
    # Whether it has a name in its parent, and not only a position.
    named: bool = False

    def children(self) -> Iterator["_Subtree"]:
        """Those that hold arrays. One bare array tells nothing by its structure."""
        first, parent = self.leaves.start, self.tree.node_data()
        for child in self.tree.children():
            if child.num_leaves and child.num_nodes > 1:
                leaves = range(first, first + child.num_leaves)
                yield _Subtree(child, leaves, parent[0] not in (tuple, list))
            first += child.num_leaves

    def kind(self, side: "Side") -> tuple[Any, ...]:
        return self.tree, *(side.leaves[index].type for index in self.leaves)


def returned_leaves(signature: "Signature") -> Iterator[list[tuple[int, int]]]:
    """For each such pytree, pairs of a leaf of the arguments and one of the results.

    Several of one kind are paired in order, unless they have names, which are the server's to read.
    """
    arguments, results = signature.arguments, signature.results
    returned = collections.defaultdict(list)

    def collect(subtree: _Subtree) -> None:
        returned[subtree.kind(results)].append(subtree)
        for child in subtree.children():
            collect(child)

    collect(_Subtree(results.tree, range(len(results.leaves))))
    taken: set[int] = set()
    both = _Subtree(arguments.tree, range(len(arguments.leaves))).children()
    # Level by level, so that a whole pytree is paired before any part of another is.
    level = [child for each in both for child in each.children()]
    while level:
        by_kind = collections.defaultdict(list)
        for subtree in level:
            by_kind[subtree.kind(arguments)].append(subtree)
        level = []
        for kind, given in by_kind.items():
            back = [each for each in returned[kind] if taken.isdisjoint(each.leaves)]
            if not back:
                level += [child for each in given for child in each.children()]
            elif len(given + back) > 2 and any(each.named for each in given + back):
                continue
            for argument, result in zip(given, back):
                taken.update(result.leaves)
                yield list(zip(argument.leaves, result.leaves))


def ties_by_structure(signature: "Signature") -> Iterator[search_pb2.Tie]:
    """One for each run of leaves that jit has not dropped."""
    arguments, results = signature.arguments.leaves, signature.results.leaves
    for pairs in returned_leaves(signature):
        positions = ((arguments[i].position, results[j].position) for i, j in pairs)
        for is_dropped, run in itertools.groupby(positions, lambda pair: pair[0] is None):
            if not is_dropped:
                ours, theirs = (f"{side[0]}:{side[-1] + 1}" for side in zip(*run))
                yield search_pb2.Tie(arguments=ours, results=theirs)
