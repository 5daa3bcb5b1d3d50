"""Reads the mesh and the shardings of @main from a module in MLIR's own formatting."""

import re

# For each dimension, the axes that split it.
Spec = list[list[str]]


def first_match(pattern: str, text: str) -> re.Match[str]:
    found = re.search(pattern, text)
    if not found:
        raise ValueError(f"nothing matches {pattern} in {text[:80]!r}")
    return found


def mesh(text: str) -> dict[str, int]:
    """The axis sizes of the first mesh that has axes, major to minor."""
    axes = re.search(r'sdy.mesh @\S+ = <\[(".*?)\]', text)
    pairs = re.findall(r'"(.*?)"=(\d+)', axes[1]) if axes else []
    return {name: int(size) for name, size in pairs}


def device_count(text: str) -> int:
    return int(first_match(r"mhlo.num_partitions = (\d+)", text)[1])


def values(text: str) -> list[list[str]]:
    """The text, from the type on, of each argument and of each result."""
    line = first_match(r"func.func (?:public )?@main\(.*", text)[0]
    return [side.split("tensor<")[1:] for side in line.partition(") -> ")[::2]]


def spec(value: str) -> Spec:
    if dims := re.search(r"#sdy.sharding<@\w+, \[(.*?)\]", value):
        return [
            [name + sub for name, sub in re.findall(r'"(.*?)"(:\(\d+\)\d+)?', dim)]
            for dim in re.findall(r"\{(.*?)\}", dims[1])
        ]
    return [[]] * first_match(r"^(?:\d+x)*", value)[0].count("x")


def is_free(value: str) -> bool:
    """Whether propagation may choose the sharding."""
    return "#sdy.sharding" not in value or "?}" in value
