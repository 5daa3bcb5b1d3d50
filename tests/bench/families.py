"""Programs of any size, in shapes that would expose superlinear work.

All have shardings that conflict, so that the planner has choices. They are generated in pieces,
since Linux counts a parent's memory in the peak of its children.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

Text = Iterator[str]
Spec = Sequence[str]  # For each dimension, the one-letter axes that split it.

_MATRIX = "tensor<64x64xf32>"
_COUNTER = "tensor<i32>"
_SPECS: Sequence[Spec] = [("x", "y"), ("y", "x"), ("xy", ""), ("", "z"), ("z", "yx")]


def _sharding(spec: Spec) -> str:
    dims = ("{" + ", ".join(f'"{axis}"' for axis in axes) + "}" for axes in spec)
    return f"<@mesh, [{', '.join(dims)}]>"


def _annotated(tensor: str, spec: Spec) -> str:
    return f"{tensor} {{sdy.sharding = #sdy.sharding{_sharding(spec)}}}"


def _begin(arguments: Sequence[tuple[str, Spec]], axes: str = "xyz") -> str:
    """Arguments are %a0, %a1 and so on. The result is like the first."""
    mesh = ", ".join(f'"{axis}"=2' for axis in axes)
    listed = ", ".join(f"%a{i}: {_annotated(*argument)}" for i, argument in enumerate(arguments))
    return (
        f"module {{\nsdy.mesh @mesh = <[{mesh}]>\n"
        f"func.func public @main({listed}) -> ({_annotated(*arguments[0])}) {{\n"
    )


def _end(value: str, tensor: str = _MATRIX) -> str:
    return f"return {value} : {tensor}\n}}\n}}\n"


def _matrices(count: int) -> list[tuple[str, Spec]]:
    return [(_MATRIX, _SPECS[i % len(_SPECS)]) for i in range(count)]


def _dot(result: str, left: str, right: str, sizes: tuple[int, int, int] = (64, 64, 64)) -> str:
    m, k, n = sizes
    return (
        f"{result} = stablehlo.dot_general {left}, {right}, contracting_dims = [1] x [0] : "
        f"(tensor<{m}x{k}xf32>, tensor<{k}x{n}xf32>) -> tensor<{m}x{n}xf32>\n"
    )


def _perceptron(widths: Sequence[int], specs: Sequence[Spec]) -> Text:
    """A residual layer for each width, whose two weights take the next two specs."""
    shapes = [shape for width in widths for shape in (f"64x{width}", f"{width}x64")]
    weights = [(f"tensor<{shape}xf32>", spec) for shape, spec in zip(shapes, specs, strict=True)]
    yield _begin(_matrices(1) + weights)
    last = "%a0"
    for i, width in enumerate(widths):
        yield _dot(f"%up{i}", last, f"%a{2 * i + 1}", (64, 64, width))
        yield f"%act{i} = stablehlo.tanh %up{i} : tensor<64x{width}xf32>\n"
        yield _dot(f"%down{i}", f"%act{i}", f"%a{2 * i + 2}", (64, width, 64))
        yield f"%v{i} = stablehlo.add {last}, %down{i} : {_MATRIX}\n"
        last = f"%v{i}"
    yield _end(last)


def _repeated_layers(count: int) -> Text:
    return _perceptron([256] * count, [("x", "z"), ("z", "x")] * count)


def different_layers(count: int) -> Text:
    widths = [64 + 8 * i for i in range(count)]
    return _perceptron(widths, random.Random(0).choices(_SPECS, k=2 * count))


def _chain(length: int) -> Text:
    """Elementwise ops, of which every hundredth takes in another argument."""
    count = length // 100
    yield _begin(_matrices(count))
    last = "%a0"
    for i in range(length):
        op = f"tanh {last}" if i % 100 else f"add {last}, %a{i // 100}"
        yield f"%v{i} = stablehlo.{op} : {_MATRIX}\n"
        last = f"%v{i}"
    yield _end(last)


def _users(count: int) -> Text:
    """%shared is used by products and sums, in runs that end in different shardings."""
    yield _begin(_matrices(2))
    yield _dot("%shared", "%a0", "%a1")
    last = "%a0"
    for i in range(count):
        if i % 10:
            yield f"%v{i} = stablehlo.add {last}, %shared : {_MATRIX}\n"
        else:
            sharding = _sharding(_SPECS[i // 10 % len(_SPECS)])
            yield _dot(f"%d{i}", last, "%shared")
            yield f"%v{i} = sdy.sharding_constraint %d{i} {sharding} : {_MATRIX}\n"
        last = f"%v{i}"
    yield _end(last)


def _arguments(count: int) -> Text:
    yield _begin(_matrices(count))
    last = "%a0"
    for i in range(1, count):
        yield f"%v{i} = stablehlo.add {last}, %a{i} : {_MATRIX}\n"
        last = f"%v{i}"
    yield _end(last)


def _nested_loops(depth: int) -> Text:
    """Each loop runs twice, and has 50 products before the loop within it."""
    yield _begin(_matrices(len(_SPECS)))
    for number in range(3):
        yield f"%c{number} = stablehlo.constant dense<{number}> : {_COUNTER}\n"
    last = "%a0"
    for level in range(depth):
        yield (
            f"%loop{level}:2 = stablehlo.while(%i{level} = %c0, %x{level} = {last}) : "
            f"{_COUNTER}, {_MATRIX}\ncond {{\n"
            f"%more{level} = stablehlo.compare LT, %i{level}, %c2, SIGNED : "
            f"({_COUNTER}, {_COUNTER}) -> tensor<i1>\n"
            f"stablehlo.return %more{level} : tensor<i1>\n}} do {{\n"
        )
        last = f"%x{level}"
        for i in range(50):
            yield _dot(f"%v{level}_{i}", last, f"%a{(level + i) % len(_SPECS)}")
            last = f"%v{level}_{i}"
    for level in reversed(range(depth)):
        yield f"%next{level} = stablehlo.add %i{level}, %c1 : {_COUNTER}\n"
        yield f"stablehlo.return %next{level}, {last} : {_COUNTER}, {_MATRIX}\n}}\n"
        last = f"%loop{level}#1"
    yield _end(last)


def _twelve_axes(count: int) -> Text:
    """A product of matrices, each split over the axes in an order of its own."""
    axes = "abcdefghijkl"
    generator = random.Random(0)
    orders = ["".join(generator.sample(axes, len(axes))) for _ in range(count + 1)]
    tensor = "tensor<4096x4096xf32>"
    yield _begin([(tensor, (order[:6], order[6:])) for order in orders], axes)
    last = "%a0"
    for i in range(count):
        yield _dot(f"%v{i}", last, f"%a{i + 1}", (4096, 4096, 4096))
        last = f"%v{i}"
    yield _end(last, tensor)


def _constant(megabytes: int) -> Text:
    """The size is that of the values, whose text is twice as long."""
    rows = megabytes * 1000
    yield _begin([("tensor<64x250xf32>", ("x", "y")), (f"tensor<64x{rows}xf32>", ("y", "x"))])
    yield '%table = stablehlo.constant dense<"0x'
    generator = random.Random(0)
    for _ in range(rows):
        yield generator.randbytes(1000).hex().upper()
    yield f'"> : tensor<{rows}x250xf32>\n'
    yield _dot("%v", "%a1", "%table", (64, rows, 250))
    yield _end("%v", "tensor<64x250xf32>")


class Family(NamedTuple):
    name: str
    generate: Callable[[int], Text]
    size: int  # The largest to measure.


FAMILIES = [
    Family("repeated layers", _repeated_layers, 10_000),
    Family("different layers", different_layers, 2_000),
    Family("ops in a chain", _chain, 100_000),
    Family("users of a value", _users, 100_000),
    Family("arguments", _arguments, 10_000),
    Family("nested loops", _nested_loops, 20),
    Family("products on 12 axes", _twelve_axes, 100),
    Family("MB of a constant", _constant, 100),
]
