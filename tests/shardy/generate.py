"""Seeded programs that use all of Shardy's annotation language."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from tests.shardy.annotations import Annotator, Shape, quoted, random_meshes
from tests.shardy.builder import Block, Value, names, parameters, types
from tests.shardy.ops import TENSOR_OPS

MAX_DEPTH = 2


def constraint(b: Block) -> None:
    x = b.pick()
    kind = b.rng.choice(["sharding_constraint"] * 4 + ["reshard"])
    b.define([b.fresh(x.shape)], f"sdy.{kind} {x.name} {b.annotator.draw(x.shape)} : {x.type}")


def propagation_barrier(b: Block) -> None:
    x = b.pick()
    direction = b.rng.choice(["FORWARD", "BACKWARD", "NONE"])
    text = f"sdy.propagation_barrier {x.name} allowed_direction={direction} : {x.type}"
    b.define([b.fresh(x.shape)], text)


def sharding_group(b: Block) -> None:
    x = b.pick()
    group = next(b.counter)
    for member in (x, b.having(x.shape)):
        b.lines.append(f"sdy.sharding_group {member.name} group_id={group} : {member.type}")


def callback(b: Block) -> None:
    """A call on one device that threads a token, as jax.debug.print makes."""
    if b.depth > 0:
        return
    x, before, after = b.pick(), b.fresh(()), b.fresh(())
    b.lines += [
        f"{before.name} = stablehlo.create_token : !stablehlo.token",
        f"{after.name} = stablehlo.custom_call @callback({before.name}, {x.name})"
        " {has_side_effect = true, sdy.sharding = #sdy.sharding_per_value<[<@single, []>]>}"
        f" : (!stablehlo.token, {x.type}) -> !stablehlo.token",
    ]


def some_values(b: Block) -> list[Value]:
    return [b.pick() for _ in range(b.rng.randint(1, 2))]


def like(b: Block, values: Sequence[Value]) -> list[Value]:
    return [b.fresh(value.shape) for value in values]


def optimization_barrier(b: Block) -> None:
    xs = some_values(b)
    b.define(like(b, xs), f"stablehlo.optimization_barrier {names(xs)} : {types(xs)}")


def fill(b: Block, count: int) -> None:
    steps = TENSOR_OPS | ANNOTATIONS | (REGIONS if b.depth < MAX_DEPTH else {})
    for step in b.rng.choices(list(steps), list(steps.values()), k=count):
        step(b)


def computed(b: Block, shapes: Sequence[Shape]) -> list[Value]:
    """Fills a region whose results must have these shapes."""
    fill(b, b.rng.randint(1, 3))
    return [b.use(b.op("add", [b.having(s), b.having(s)], s)) for s in shapes]


def loop(b: Block) -> None:
    initial = some_values(b)
    carries = like(b, initial)
    go_on = b.having((), "i32")
    body = b.nested(carries, isolated=False)
    results = computed(body, [value.shape for value in initial])
    results = [b.rng.choice([new, new, new, old]) for new, old in zip(results, carries)]
    pairs = ", ".join(f"{carry.name} = {value.name}" for carry, value in zip(carries, initial))
    test = b.fresh((), "i1")
    b.define(
        like(b, initial),
        f"stablehlo.while({pairs}) : {types(initial)} cond {{\n"
        f"{test.name} = stablehlo.convert {go_on.name} : ({go_on.type}) -> {test.type}\n"
        f"stablehlo.return {test.name} : {test.type}\n"
        f"}} do {{\n{body.body('stablehlo.return', results)}\n}}",
    )


def case(b: Block) -> None:
    result, index = b.fresh(b.pick().shape), b.having((), "i32")
    branches = [b.nested([], isolated=False) for _ in range(2)]
    regions = ", ".join(
        f"{{\n{branch.body('stablehlo.return', computed(branch, [result.shape]))}\n}}"
        for branch in branches
    )
    b.define(
        [result], f'"stablehlo.case"({index.name}) ({regions}) : ({index.type}) -> {result.type}'
    )


def call(b: Block) -> None:
    """A call, or a named computation."""
    operands = some_values(b)
    arguments = like(b, operands)
    body = b.nested(arguments, isolated=True)
    fill(body, b.rng.randint(1, 3))
    results = [body.values[-1]]
    name, signature = f"f{next(b.counter)}", f"({types(operands)}) -> {types(results)}"
    if b.rng.random() < 0.5 and b.named_computations:
        text = f'sdy.named_computation<"{name}">({names(operands)}) ({parameters(arguments)})'
        text += f" {{\n{body.body('sdy.return', results)}\n}} : {signature}"
    else:
        b.functions.append(
            f"func.func private @{name}({parameters(arguments)}) -> {types(results)}"
            f" {{\n{body.body('return', results)}\n}}"
        )
        text = f"func.call @{name}({names(operands)}) : {signature}"
    b.define(like(b, results), text)


def manual_computation(b: Block) -> None:
    mesh = b.annotator.meshes[0]
    free = b.annotator.free_axes(mesh)
    if not free:
        return
    manual = [axis for axis in free if b.rng.random() < 0.5] or free
    inner = replace(b.annotator, manual=b.annotator.manual | set(manual))

    def deal(shape: Shape, *, dividing: bool) -> tuple[list[list[str]], list[int]]:
        """Manual axes for each dimension, and into how many tiles they cut it."""
        dims: list[list[str]] = [[] for _ in shape]
        tiles = [1] * len(shape)
        for axis in manual:
            d = b.rng.randrange(len(shape))
            fits = not dividing or shape[d] % (tiles[d] * mesh.axes[axis]) == 0
            if fits and b.rng.random() < 0.7:
                dims[d].append(axis)
                tiles[d] *= mesh.axes[axis]
        return dims, tiles

    operands, arguments, in_shardings = some_values(b), [], []
    for operand in operands:
        dims, tiles = deal(operand.shape, dividing=True)
        arguments.append(b.fresh(tuple(size // n for size, n in zip(operand.shape, tiles))))
        in_shardings.append(inner.draw(arguments[-1].shape, leading=dims))
    body = replace(b.nested(arguments, isolated=True), annotator=inner)
    fill(body, b.rng.randint(1, 3))
    tile = body.values[-1]
    dims, tiles = deal(tile.shape, dividing=False)
    result = b.fresh(tuple(map(math.prod, zip(tile.shape, tiles))))
    b.define(
        [result],
        f"sdy.manual_computation({names(operands)}) in_shardings=[{', '.join(in_shardings)}]"
        f" out_shardings=[{inner.draw(tile.shape, leading=dims)}]"
        f" manual_axes={{{', '.join(quoted(manual))}}} ({parameters(arguments)})"
        f" {{\n{body.body('sdy.return', [tile])}\n}} : ({types(operands)}) -> {result.type}",
    )


# With how often each is drawn.
ANNOTATIONS: dict[Callable[[Block], None], int] = {
    constraint: 10,
    propagation_barrier: 3,
    sharding_group: 2,
    optimization_barrier: 2,
    callback: 1,
}
REGIONS: dict[Callable[[Block], None], int] = {loop: 3, case: 2, call: 3, manual_computation: 3}


def generate(seed: int, *, named_computations: bool = True) -> str:
    """Without `named_computations`, the same program has calls in their place."""
    rng = random.Random(seed)
    meshes = random_meshes(rng)
    arguments: list[Value] = []
    main = Block(rng, Annotator(rng, meshes), arguments, named_computations)
    fill(main, rng.randint(2, 12))
    # Most values that nothing uses are returned. The rest are dead code.
    results = [v for v in main.values if rng.random() < (0.05 if v in main.used else 0.9)]
    results = results or [main.pick()]

    def port(value: Value, share: float, unreduced: bool = False) -> str:
        if rng.random() >= share:
            return value.type
        sharding = main.annotator.draw(value.shape, unreduced=unreduced)
        return f"{value.type} {{sdy.sharding = #sdy.sharding{sharding}}}"

    inputs = ", ".join(f"{value.name}: {port(value, 0.55, unreduced=True)}" for value in arguments)
    outputs = ", ".join(port(value, 0.25) for value in results)
    return "\n".join(
        [
            f"module attributes {{mhlo.num_partitions = {meshes[0].devices} : i32}} {{",
            *(mesh.declaration() for mesh in meshes),
            "sdy.mesh @single = <[], device_ids=[0]>",
            f"func.func public @main({inputs}) -> ({outputs}) {{",
            main.body("return", results),
            "}",
            *main.functions,
            "}\n",
        ]
    )
