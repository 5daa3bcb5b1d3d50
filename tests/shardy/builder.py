"""Writes StableHLO text, one region at a time."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from tests.shardy.annotations import Annotator, Shape

SIZES = (2, 4, 4, 6, 8, 8, 8, 12, 16, 16, 24)


def tensor(shape: Shape, element: str = "f32") -> str:
    return "tensor<" + "".join(f"{size}x" for size in shape) + element + ">"


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape
    element: str = "f32"

    @property
    def type(self) -> str:
        return tensor(self.shape, self.element)

    @property
    def rank(self) -> int:
        return len(self.shape)


def names(values: Sequence[Value]) -> str:
    return ", ".join(value.name for value in values)


def types(values: Sequence[Value]) -> str:
    return ", ".join(value.type for value in values)


def parameters(values: Sequence[Value]) -> str:
    return ", ".join(f"{value.name}: {value.type}" for value in values)


@dataclass
class Block:
    """A region being written."""

    rng: random.Random
    annotator: Annotator
    # The arguments of main, unless this region cannot see them.
    arguments: list[Value] | None
    named_computations: bool
    counter: Iterator[int] = field(default_factory=itertools.count)
    functions: list[str] = field(default_factory=list)
    depth: int = 0
    values: list[Value] = field(default_factory=list)  # The f32 tensors in sight.
    used: set[Value] = field(default_factory=set)
    lines: list[str] = field(default_factory=list)

    def nested(self, arguments: Sequence[Value], *, isolated: bool) -> "Block":
        return replace(
            self,
            arguments=None if isolated else self.arguments,
            depth=self.depth + 1,
            values=([] if isolated else self.values) + list(arguments),
            lines=[],
        )

    def fresh(self, shape: Shape, element: str = "f32") -> Value:
        return Value(f"%v{next(self.counter)}", shape, element)

    def random_shape(self) -> Shape:
        return tuple(self.rng.choice(SIZES) for _ in range(self.rng.choice([1, 2, 2, 2, 3])))

    def use(self, value: Value) -> Value:
        self.used.add(value)
        return value

    def pick(self) -> Value:
        """Any value, more likely a recent one."""
        if not self.values:
            return self.having(self.random_shape())
        return self.use(self.rng.choice(self.values[-self.rng.choice([1, 3, 99]) :]))

    def having(self, shape: Shape, element: str = "f32") -> Value:
        """A value of this type: one that exists, a new argument or a constant."""
        fitting = [v for v in self.values if (v.shape, v.element) == (shape, element)]
        if fitting and self.rng.random() < 0.6:
            return self.use(self.rng.choice(fitting[-3:]))
        if self.arguments is None or self.rng.random() < 0.15:
            value = self.constant(shape, element)
        else:
            value = self.fresh(shape, element)
            self.arguments.append(value)
        if element == "f32" and shape:
            self.values.append(value)
        return self.use(value)

    def constant(self, shape: Shape, element: str = "f32") -> Value:
        value = self.fresh(shape, element)
        literal = f"constant dense<{'1.0' if element == 'f32' else '1'}>"
        forms = [f"stablehlo.{literal}", f"sdy.{literal}"] + ["stablehlo.iota dim = 0"] * bool(
            shape
        )
        self.lines.append(f"{value.name} = {self.rng.choice(forms)} : {value.type}")
        return value

    def define(self, results: Sequence[Value], text: str) -> None:
        self.lines.append(f"{names(results)} = {text}")
        self.values += [value for value in results if value.element == "f32" and value.shape]

    def op(
        self,
        kind: str,
        operands: Sequence[Value],
        shape: Shape,
        attributes: str = "",
        regions: str = "",
    ) -> Value:
        """A StableHLO op in generic form, at times with a sharding of its own."""
        result = self.fresh(shape)
        entries = [attributes] if attributes else []
        if self.rng.random() < 0.08:
            sharding = self.annotator.draw(shape, unreduced=kind in ("dot_general", "reduce"))
            entries.append(f"sdy.sharding = #sdy.sharding_per_value<[{sharding}]>")
        self.define(
            [result],
            f'"stablehlo.{kind}"({names(operands)}) {regions} {{{", ".join(entries)}}}'
            f" : ({types(operands)}) -> {result.type}",
        )
        return result

    def scalar_region(self, compare: bool = False) -> str:
        """A region that adds or compares two scalars."""
        a, b = self.fresh(()), self.fresh(())
        c = self.fresh((), "i1" if compare else "f32")
        op = "compare LT," if compare else "add"
        return (
            f"{{ ^bb0({parameters([a, b])}):\n"
            f"{c.name} = stablehlo.{op} {names([a, b])} : ({types([a, b])}) -> {c.type}\n"
            f"stablehlo.return {c.name} : {c.type} }}"
        )

    def body(self, terminator: str, results: Sequence[Value]) -> str:
        return "\n".join([*self.lines, f"{terminator} {names(results)} : {types(results)}"])
