"""Valid programs in which one thing is very large: a list, a name, a mesh or a tensor.

Each takes a size, and the work that it needs is in proportion to that, unless its row says
otherwise. All have shardings that conflict, so that the plan has collectives.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

_MATRIX, _SCALAR, _INDEX = "tensor<8x8xf32>", "tensor<f32>", "tensor<i32>"
_MESH = '["x"=2, "y"=4]'
_LAYOUTS = ('{"x"}, {"y"}', '{"y"}, {"x"}', '{"x", "y"}, {}', '{}, {"y", "x"}')
_SPLIT = '{"x"}'
_ZERO = f"%zero = stablehlo.constant dense<0.0> : {_SCALAR}"
_CHANNEL = "channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>"

Tensor = tuple[str, str]  # A type, and how its dimensions are split.


def _f32(*dims: int) -> str:
    return f"tensor<{'x'.join(map(str, dims))}xf32>"


def _list(pattern: str, count: int, first: int = 0) -> str:
    """`pattern` for each number, which stands for its `$`."""
    return ", ".join(pattern.replace("$", str(i)) for i in range(first, first + count))


def _module(
    arguments: Sequence[Tensor],
    body: Iterable[str],
    results: Sequence[str],
    mesh: str = _MESH,
    returned: str = "%r",
    rest: str = "",
) -> str:
    """The arguments are %a0, %a1 and so on."""
    listed = ", ".join(
        f"%a{i}: {tensor} {{sdy.sharding = #sdy.sharding<@mesh, [{dims}]>}}"
        for i, (tensor, dims) in enumerate(arguments)
    )
    types = ", ".join(results)
    head = f"module {{\nsdy.mesh @mesh = <{mesh}>\nfunc.func public @main({listed}) -> ({types}) {{"
    return "\n".join([head, *body, f"return {returned} : {types}\n}}\n}}", rest])


def _matrices(count: int) -> list[Tensor]:
    return [(_MATRIX, _LAYOUTS[i % len(_LAYOUTS)]) for i in range(count)]


def _region(op: str = "add") -> str:
    body = f"%o = stablehlo.{op} %p, %q : {_SCALAR}\nstablehlo.return %o : {_SCALAR}"
    return f"{{\n^bb0(%p: {_SCALAR}, %q: {_SCALAR}):\n{body}\n}}"


def _comparator(operands: int = 1) -> str:
    return f"""{{\n^bb0({_list(f"%p$: {_SCALAR}", 2 * operands)}):
        %o = stablehlo.compare LT, %p0, %p1 : ({_SCALAR}, {_SCALAR}) -> tensor<i1>
        stablehlo.return %o : tensor<i1>\n}}"""


def _dot(result: str, left: str, right: str) -> str:
    signature = f"({_MATRIX}, {_MATRIX}) -> {_MATRIX}"
    dims = "contracting_dims = [1] x [0]"
    return f"{result} = stablehlo.dot_general {left}, {right}, {dims} : {signature}"


# Long lists


def concatenate(count: int) -> str:
    whole = _f32(8 * count, 8)
    signature = f"({_list(_MATRIX, count)}) -> {whole}"
    op = f"%r = stablehlo.concatenate {_list('%a$', count)}, dim = 0 : {signature}"
    return _module(_matrices(count), [op], [whole])


def _variadic(count: int, op: str, result: str = _MATRIX, before: Sequence[str] = ()) -> str:
    body = [*before, f"%r:{count} = {op}"]
    return _module(_matrices(count), body, [result] * count, returned=_list("%r#$", count))


def _barrier(count: int) -> str:
    op = f"stablehlo.optimization_barrier {_list('%a$', count)} : {_list(_MATRIX, count)}"
    return _variadic(count, op)


def _custom_call(count: int) -> str:
    types = _list(_MATRIX, count)
    op = f"stablehlo.custom_call @kernel({_list('%a$', count)}) : ({types}) -> ({types})"
    return _variadic(count, op)


def _sort_of_many(count: int) -> str:
    types = _list(_MATRIX, count)
    op = f'"stablehlo.sort"({_list("%a$", count)}) <{{dimension = 0 : i64}}>'
    return _variadic(count, f"{op} ({_comparator(count)}) : ({types}) -> ({types})")


def _reduce_of_many(count: int) -> str:
    sums = "\n".join(
        f"%s{i} = stablehlo.add %p{i}, %p{count + i} : {_SCALAR}" for i in range(count)
    )
    op = f""""stablehlo.reduce"({_list("%a$", count)}, {_list("%zero", count)})
        <{{dimensions = array<i64: 0>}}> ({{\n^bb0({_list(f"%p$: {_SCALAR}", 2 * count)}):\n{sums}
        stablehlo.return {_list("%s$", count)} : {_list(_SCALAR, count)}
        }}) : ({_list(_MATRIX, count)}, {_list(_SCALAR, count)}) -> ({_list(_f32(8), count)})"""
    return _variadic(count, op, _f32(8), [_ZERO])


def _carries(count: int) -> str:
    """Each trip passes every value on to the place of the one before it."""
    types = f"{_list(_MATRIX, count)}, {_INDEX}"
    body = [
        *(f"%c{i} = stablehlo.constant dense<{i}> : {_INDEX}" for i in range(3)),
        f"%r:{count + 1} = stablehlo.while({_list('%x$ = %a$', count)}, %i = %c0) : {types}",
        f"cond {{\n%more = stablehlo.compare LT, %i, %c2 : ({_INDEX}, {_INDEX}) -> tensor<i1>",
        "stablehlo.return %more : tensor<i1>\n} do {",
        f"%next = stablehlo.add %i, %c1 : {_INDEX}",
        f"stablehlo.return {_list('%x$', count - 1, 1)}, %x0, %next : {types}\n}}",
    ]
    return _module(_matrices(count), body, [_MATRIX] * count, returned=_list("%r#$", count))


def _branches(count: int) -> str:
    branch = f"{{\n{_dot('%b$', '%a0', '%a1')}\nstablehlo.return %b$ : {_MATRIX}\n}}"
    op = f'%r = "stablehlo.case"(%a2) ({_list(branch, count)}) : ({_INDEX}) -> {_MATRIX}'
    return _module([*_matrices(2), (_INDEX, "")], [op], [_MATRIX])


def _manual_ports(count: int) -> str:
    layouts, tile = _list(f"<@mesh, [{_LAYOUTS[0]}]>", count), _f32(4, 2)
    op = f"""sdy.manual_computation({_list("%a$", count)}) in_shardings=[{layouts}]
        out_shardings=[{layouts}] manual_axes={{"x", "y"}} ({_list(f"%t$: {tile}", count)}) {{
        sdy.return {_list("%t$", count)} : {_list(tile, count)}
        }} : ({_list(_MATRIX, count)}) -> ({_list(_MATRIX, count)})"""
    return _variadic(count, op)


def _slices(count: int) -> str:
    """Of one tensor, put together again in the opposite order."""
    whole, row = _f32(count, 8), _f32(1, 8)
    body = [
        f"%s{i} = stablehlo.slice %a0 [{count - i - 1}:{count - i}, 0:8] : ({whole}) -> {row}"
        for i in range(count)
    ]
    signature = f"({_list(row, count)}) -> {whole}"
    body.append(f"%r = stablehlo.concatenate {_list('%s$', count)}, dim = 0 : {signature}")
    return _module([(whole, _LAYOUTS[0])], body, [whole])


# Long texts


def _products(count: int, suffix: str = "", rest: str = "", axis: str = "x") -> str:
    names = ["%a0", *(f"%v{i}" for i in range(count))]
    body = [f"{_dot(names[i + 1], names[i], '%a1')} {suffix}" for i in range(count)]
    text = _module(_matrices(2), body, [_MATRIX], returned=names[-1], rest=rest)
    return text.replace('"x"', f'"{axis}"')


def location(length: int) -> str:
    """One for all of as many ops as it has kilobytes."""
    rest = f'#f = loc("{"d" * length}.py":1:1)\n#l = loc("{"n" * length}"(#f))'
    return _products(length // 1000, "loc(#l)", rest)


def _axis_name(length: int) -> str:
    return _products(100, axis="x" * length)


def _call_stack(depth: int) -> str:
    frames = [f'#l{i + 1} = loc(callsite("f{i}"("m.py":{i}:1) at #l{i}))' for i in range(depth)]
    rest = "\n".join(['#l0 = loc("m.py":1:1)', *frames])
    return _products(depth // 100, f"loc(#l{depth})", rest)


def _with_constant(literal: str, count: int) -> str:
    tensor = _f32(count)
    body = [
        f"%c = stablehlo.constant dense<{literal}> : {tensor}",
        f"%r = stablehlo.add %a0, %c : {tensor}",
    ]
    return _module([(tensor, _SPLIT)], body, [tensor])


def _decimal_constant(count: int) -> str:
    return _with_constant(f"[{', '.join(['1.5', '-0.25'] * (count // 2))}]", count)


def hex_constant(count: int) -> str:
    return _with_constant(f'"0x{"0000C03F000080BE" * (count // 2)}"', count)


def _attribute(length: int) -> str:
    config = f'backend_config = "{"c" * length}"'
    op = f"%r = stablehlo.custom_call @kernel(%a0) {{{config}}} : ({_MATRIX}) -> {_MATRIX}"
    return _module(_matrices(1), [op], [_MATRIX])


# Large meshes


def _on_devices(count: int, body: Sequence[str], result: str, order: str = "") -> str:
    return _module([(_f32(4 * count), _SPLIT)], body, [result], f'["x"={count}]{order}')


def _sum(size: int) -> list[str]:
    op = "stablehlo.reduce(%a0 init: %zero) applies stablehlo.add across dimensions = [0]"
    return [_ZERO, f"%r = {op} : ({_f32(size)}, {_SCALAR}) -> {_SCALAR}"]


def devices(count: int) -> str:
    return _on_devices(count, _sum(4 * count), _SCALAR)


def _device_order(count: int) -> str:
    order = f", device_ids={list(reversed(range(count)))}"
    return _on_devices(count, _sum(4 * count), _SCALAR, order)


def _shifts(count: int) -> str:
    size = 4 * count
    whole, most = _f32(size), _f32(size - 5)
    body = [
        _ZERO,
        f"%s = stablehlo.slice %a0 [5:{size}] : ({whole}) -> {most}",
        f"%b = stablehlo.reverse %s, dims = [0] : {most}",
        "%r = stablehlo.pad %b, %zero, low = [2], high = [3], interior = [0]",
        f": ({most}, {_SCALAR}) -> {whole}",
    ]
    return _on_devices(count, body, whole)


def _window(size: int, width: int) -> list[str]:
    op = f'"stablehlo.reduce_window"(%a0, %zero) <{{window_dimensions = array<i64: {width}>}}>'
    signature = f"({_f32(size)}, {_SCALAR}) -> {_f32(size - width + 1)}"
    return [_ZERO, f"%r = {op} ({_region('maximum')}) : {signature}"]


def _halos(count: int) -> str:
    return _on_devices(count, _window(4 * count, 3), _f32(4 * count - 2))


def _own_collectives(count: int) -> str:
    whole, tile, layout = _f32(4 * count), _f32(4), f"[<@mesh, [{_SPLIT}]>]"
    pairs = f"dense<{[[i, (i + 1) % count] for i in range(count)]}> : tensor<{count}x2xi64>"
    groups = f"dense<[{list(range(count))}]> : tensor<1x{count}xi64>"
    op = f"""%r = sdy.manual_computation(%a0) in_shardings={layout} out_shardings={layout}
        manual_axes={{"x"}} (%t: {tile}) {{
        %m = "stablehlo.collective_permute"(%t) <{{{_CHANNEL}, source_target_pairs = {pairs}}}>
        : ({tile}) -> {tile}
        %s = "stablehlo.all_reduce"(%m) <{{{_CHANNEL}, replica_groups = {groups},
        use_global_device_ids}}> ({_region()}) : ({tile}) -> {tile}
        sdy.return %s : {tile}
        }} : ({whole}) -> {whole}"""
    return _on_devices(count, [op], whole)


# Large tensors, which only `verify` makes


def _on_tensors(types: Sequence[str], body: Sequence[str], result: str) -> str:
    """Each argument is split along its first dimension."""
    arguments = [(each, _SPLIT + ", {}" * (len(re.findall(r"\dx", each)) - 1)) for each in types]
    return _module(arguments, body, [result], '["x"=2]')


def _unary(tensor: str, op: str, result: str = "") -> str:
    result = result or tensor
    return _on_tensors([tensor], [f"%r = {op} : ({tensor}) -> {result}"], result)


def _elementwise(size: int) -> str:
    return _unary(_f32(size), "stablehlo.tanh %a0")


def _transpose(size: int) -> str:
    op = "stablehlo.transpose %a0, dims = [1, 0]"
    return _unary(_f32(size // 1000, 1000), op, _f32(1000, size // 1000))


def _iota(size: int) -> str:
    return _on_tensors([], [f"%r = stablehlo.iota dim = 0 : {_f32(size)}"], _f32(size))


def _reduction(size: int) -> str:
    return _on_tensors([_f32(size)], _sum(size), _SCALAR)


def _inner_product(size: int) -> str:
    op = "%r = stablehlo.dot_general %a0, %a0, contracting_dims = [0] x [0]"
    return _on_tensors([_f32(size)], [f"{op} : ({_f32(size)}, {_f32(size)}) -> {_SCALAR}"], _SCALAR)


def _convolution(size: int) -> str:
    image, kernel, result = _f32(size, 1, 1), _f32(4, 1, 1), _f32(size - 3, 1, 1)
    op = f"""%r = stablehlo.convolution(%a0, %a1) dim_numbers = [0, b, f]x[0, i, o]->[0, b, f],
        window = {{}} {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}}
        : ({image}, {kernel}) -> {result}"""
    return _on_tensors([image, kernel], [op], result)


def _wide_window(size: int) -> str:
    return _on_tensors([_f32(size)], _window(size, size - 3), _f32(4))


def _select_and_scatter(size: int) -> str:
    whole, source = _f32(size), _f32(2)
    op = f"""%r = "stablehlo.select_and_scatter"(%a0, %a1, %zero)
        <{{window_dimensions = array<i64: {size - 1}>}}> ({_comparator()}, {_region()})
        : ({whole}, {source}, {_SCALAR}) -> {whole}"""
    return _on_tensors([whole, source], [_ZERO, op], whole)


def _gather(size: int) -> str:
    table, indices = _f32(8), f"tensor<{size}x1xi32>"
    op = f"""%r = "stablehlo.gather"(%a0, %a1) <{{dimension_numbers = #stablehlo.gather<
        collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
        slice_sizes = array<i64: 1>}}> : ({table}, {indices}) -> {_f32(size)}"""
    return _on_tensors([table, indices], [op], _f32(size))


def _scatter(size: int) -> str:
    types = [_f32(8), f"tensor<{size}x1xi32>", _f32(size)]
    op = f"""%r = "stablehlo.scatter"(%a0, %a1, %a2) <{{scatter_dimension_numbers =
        #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
        index_vector_dim = 1>}}> ({_region()}) : ({", ".join(types)}) -> {types[0]}"""
    return _on_tensors(types, [op], types[0])


def _map(size: int) -> str:
    """Of a hundred ops."""
    steps = "\n".join(f"%m{i + 1} = stablehlo.tanh %m{i} : {_SCALAR}" for i in range(100))
    region = f"{{\n^bb0(%m0: {_SCALAR}):\n{steps}\nstablehlo.return %m100 : {_SCALAR}\n}}"
    return _unary(_f32(size), f'"stablehlo.map"(%a0) <{{dimensions = array<i64: 0>}}> ({region})')


def _sort(size: int) -> str:
    return _unary(_f32(size), f'"stablehlo.sort"(%a0) <{{dimension = 0 : i64}}> ({_comparator()})')


def _top_k(size: int) -> str:
    op = f"%r, %i = chlo.top_k(%a0, k = 2) : {_f32(size)} -> ({_f32(2)}, tensor<2xi32>)"
    return _on_tensors([_f32(size)], [op], _f32(2))


def _fft(size: int) -> str:
    """Of the first prime length from `size` on."""
    while any(size % factor == 0 for factor in range(2, int(size**0.5) + 1)):
        size += 1
    op = f"stablehlo.fft %a0, type = FFT, length = [{size}]"
    return _unary(f"tensor<{size}xcomplex<f32>>", op)


def _square(work: int) -> tuple[int, str]:
    """The side of a matrix whose cube is `work`, and its type."""
    side = round(work ** (1 / 3))
    return side, _f32(side, side)


def _cholesky(work: int) -> str:
    """Of a matrix that is positive definite, so that it does not stop early."""
    side, matrix = _square(work)
    body = [
        *(f"%i{dim} = stablehlo.iota dim = {dim} : {matrix}" for dim in range(2)),
        f"%one = stablehlo.constant dense<1.0> : {matrix}",
        f"%least = stablehlo.minimum %i0, %i1 : {matrix}",
        f"%m = stablehlo.add %least, %one : {matrix}",
        f"%r = stablehlo.cholesky %m, lower = true : {matrix}",
    ]
    return _on_tensors([_f32(side)], body, matrix)


def _triangular_solve(size: int) -> str:
    side = round(size**0.5)
    types = [_f32(side, side), _f32(side, 1)]
    op = f"""%r = "stablehlo.triangular_solve"(%a0, %a1) <{{left_side = true, lower = true,
        transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = true}}>
        : ({", ".join(types)}) -> {types[1]}"""
    return _on_tensors(types, [op], types[1])


def _batch_norm(size: int) -> str:
    types = [_f32(size // 2, 2), _f32(2), _f32(2)]
    op = f"""%r, %mean, %variance = "stablehlo.batch_norm_training"(%a0, %a1, %a2)
        <{{epsilon = 1.0e-03 : f32, feature_index = 1 : i64}}>
        : ({", ".join(types)}) -> ({", ".join(types)})"""
    return _on_tensors(types, [op], types[0])


# Compiled HLO


def _hlo(devices: int, body: Iterable[str]) -> str:
    add = "%add (a: f32[], b: f32[]) -> f32[] {\n%a = f32[] parameter(0)\n%b = f32[] parameter(1)"
    lines = [
        f"HloModule step, is_scheduled=true, num_partitions={devices}\n",
        f"{add}\nROOT %sum = f32[] add(%a, %b)\n}}\n",
        "ENTRY %main (v0: f32[8]) -> f32[8] {\n%v0 = f32[8]{0} parameter(0)",
        *body,
        "ROOT %r = f32[8]{0} negate(%v1)\n}\n",
    ]
    return "\n".join(lines)


def _all_reduce(i: int, groups: str = "{{0,1}}", more: str = "") -> str:
    head = f"%v{i + 1} = f32[8]{{0}} all-reduce(%v{i}), channel_id={i + 1}"
    return f"{head}, replica_groups={groups}, use_global_device_ids=true, to_apply=%add{more}"


def _hlo_collectives(count: int) -> str:
    return _hlo(2, map(_all_reduce, range(count)))


def _hlo_group(count: int) -> str:
    return _hlo(count, [_all_reduce(0, f"{{{{{_list('$', count)}}}}}")])


def _hlo_tuple(count: int) -> str:
    whole = f"%t = ({_list('f32[8]{0}', count)}) tuple({_list('%v0', count)})"
    parts = (f"%v{i + 1} = f32[8]{{0}} get-tuple-element(%t), index={i}" for i in range(count))
    return _hlo(2, [whole, *parts])


def _hlo_name(length: int) -> str:
    return _hlo(2, [_all_reduce(0, more=f', metadata={{op_name="{"n" * length}"}}')])


class Shape(NamedTuple):
    name: str
    generate: Callable[[int], str]
    size: int  # The largest to measure.


PROGRAMS = [
    Shape("operands of a concatenate", concatenate, 20_000),
    Shape("operands of a barrier", _barrier, 20_000),
    Shape("operands of a custom call", _custom_call, 20_000),
    Shape("operands of a sort", _sort_of_many, 10_000),
    Shape("operands of a reduce", _reduce_of_many, 10_000),
    Shape("carries of a loop", _carries, 20_000),
    Shape("branches of a case", _branches, 20_000),
    Shape("ports of a manual region", _manual_ports, 20_000),
    Shape("slices of a tensor", _slices, 20_000),
    Shape("bytes of a location", location, 10_000_000),
    Shape("bytes of an axis's name", _axis_name, 1_000),
    Shape("frames of a call stack", _call_stack, 200_000),
    Shape("decimals of a constant", _decimal_constant, 10_000_000),
    Shape("floats of a constant in hex", hex_constant, 10_000_000),
    Shape("bytes of an attribute", _attribute, 100_000_000),
    Shape("devices of a sum", devices, 1_000_000),
    Shape("devices in an order", _device_order, 1_000_000),
    Shape("devices of shifts", _shifts, 1_000_000),
    Shape("devices with halos", _halos, 1_000_000),
    Shape("devices of its own collectives", _own_collectives, 1_000_000),
]

TENSORS = [
    Shape("elements of a tanh", _elementwise, 20_000_000),
    Shape("elements of a transpose", _transpose, 20_000_000),
    Shape("elements of an iota", _iota, 20_000_000),
    Shape("elements of a sum", _reduction, 20_000_000),
    Shape("elements of an inner product", _inner_product, 20_000_000),
    Shape("elements of a convolution", _convolution, 10_000_000),
    Shape("elements of a window", _wide_window, 2_000_000),
    Shape("elements of a select-and-scatter", _select_and_scatter, 2_000_000),
    Shape("indices of a gather", _gather, 10_000_000),
    Shape("indices of a scatter", _scatter, 10_000_000),
    Shape("elements of a map", _map, 500_000),
    Shape("elements of a sort", _sort, 1_000_000),
    Shape("elements of a top-k", _top_k, 1_000_000),
    Shape("elements of a prime FFT", _fft, 300_000),
    Shape("steps of a Cholesky", _cholesky, 2_000_000_000),
    Shape("elements of a triangular solve", _triangular_solve, 20_000_000),
    Shape("elements of a batch norm", _batch_norm, 20_000_000),
]

MODULES = [
    Shape("collectives of a module", _hlo_collectives, 100_000),
    Shape("devices of a group", _hlo_group, 1_000_000),
    Shape("parts of a tuple", _hlo_tuple, 100_000),
    Shape("bytes of an op's name", _hlo_name, 100_000_000),
]
