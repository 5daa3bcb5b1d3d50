"""PART_DEVICE_PROGRAM, as another back end uses it."""

import functools
import json

import numpy as np
import pytest
from google.protobuf import json_format

from tests.backend import devices, tiles
from tests.tools import programs, python_package
from tests.tools.programs import HARD_CASES, TESTS, Program
from tests.tools.server import serving

shardc = python_package.load()

import jax  # noqa: E402

from shardc.v1 import plan_pb2, service_pb2  # noqa: E402
from tests.jit import corpus  # noqa: E402
from tests.tools import modules, numerics, xla  # noqa: E402
from tests.tools.verdict import RefusedError  # noqa: E402

jax.config.update("jax_num_cpu_devices", corpus.DEVICES)

# The back end in NumPy has no convolutions, windows or routines.
NOT_IN_NUMPY = ("stablehlo.convolution", "stablehlo.reduce_window", "stablehlo.fft")
SMALL = [*map(Program, sorted((TESTS / "golden").glob("*.mlir"))), *HARD_CASES]
RUN = [program for program in SMALL if not any(op in program.text for op in NOT_IN_NUMPY)]
RUN += map(
    programs.named,
    (
        "edge_non_divisible",
        "edge_reshape_subaxes",
        "edge_transposed_axis_order",
        "llm_embedding_tied",
        "manual_ring_attention",
        "manual_ulysses",
        "moe_sort_routing",
        "sci_cond_switch",
    ),
)


@pytest.fixture(scope="module")
def client(server_binary):
    with serving(server_binary) as server:
        yield shardc.Client(server.address)


def ask(client, program, **fields):
    program = {"text": program} if isinstance(program, str) else program
    parts = ["PART_DEVICE_PROGRAM"]
    return client.compile(service_pb2.CompileRequest(program=program, parts=parts, **fields))


def ops_of(plan):
    return [op for function in plan.device_program.program.functions for op in function.ops]


@functools.cache
def capabilities(client):
    return client.get_capabilities()


def check(client, plan, inputs, expected, kernels=None):
    """Runs the plan, and compares every device's tile of every result."""
    arguments = [
        [
            tiles.cut(plan, tensor, device, x)
            for tensor, x in zip(plan.arguments, inputs, strict=True)
        ]
        for device in range(plan.summary.device_count)
    ]
    results = devices.run(plan.device_program, capabilities(client), arguments, kernels or {})
    for i, (tensor, whole) in enumerate(zip(plan.results, expected, strict=True)):
        places = [tiles.place(plan, tensor, device) for device in range(len(results))]
        held = [
            numerics.Tile(place, np.asarray(found[i][tuple(map(slice, whole[place].shape))]))
            for place, found in zip(places, results)
        ]
        numerics.compare(whole, held, inputs, 5e-2 if "f16" in tensor.type else 1e-3)


def unpartitioned_run(program):
    """Random arguments, and the results that XLA gets from the program itself."""
    source = modules.reprinted(program.text)
    source = source.replace("module {", "module attributes {mhlo.num_partitions = 1 : i32} {", 1)
    arguments, results = modules.main_types(source)
    inputs = numerics.random_inputs(arguments, program.ranges, seed=0)
    executable = xla.compile_text(modules.unpartitioned(source), xla.Options(quick=True))
    found = numerics.execute(executable, inputs, results)
    return inputs, list(map(numerics.assemble, found, results))


@pytest.mark.parametrize("program", RUN)
def test_numpy_runs_it_to_the_results_of_the_program(client, program):
    check(client, ask(client, program.text), *unpartitioned_run(program))


def test_the_run_notices_devices_in_the_wrong_order(client):
    program = Program(TESTS / "golden/reshard_all_to_all.mlir")
    plan = ask(client, program.text)
    plan.device_program.peers[0].groups[0].devices.reverse()
    with pytest.raises(RefusedError):
        check(client, plan, *unpartitioned_run(program))


@pytest.mark.parametrize("program", programs.EXECUTABLE)
def test_each_collective_and_its_op_name_each_other(client, program):
    plan = ask(client, program.text)
    message = plan.device_program
    linked = [index for op in ops_of(plan) for index in op.collectives]
    assert sorted(linked) == list(range(plan.summary.collective_count))
    for index, collective in enumerate(plan.schedule.collectives):
        op = message.program.functions[collective.device_op.function].ops[collective.device_op.op]
        kind = type(collective).DESCRIPTOR.fields_by_name["kind"].enum_type.values_by_number
        assert index in op.collectives
        assert (
            op.kind == "stablehlo." + kind[collective.kind].name[len("COLLECTIVE_KIND_") :].lower()
        )
        groups = plan.schedule.replica_groups[collective.replica_groups]
        if peers := message.peers[op.peers].groups:
            assert [len(group.devices) for group in peers] == [groups.size] * groups.count
        if collective.op:
            assert message.locations[op.location] == collective.location
    assert len({peers.SerializeToString() for peers in message.peers}) == len(message.peers)
    for op in ops_of(plan):
        assert op.kind.startswith(("stablehlo.", "chlo."))
        assert message.locations[op.location] != plan_pb2.Location()
        assert not any(attribute.HasField("literal") for attribute in op.attributes)


def test_a_mesh_that_lists_its_devices(client):
    program = Program(TESTS / "golden/shift_rotation.mlir")
    mesh = {"spec": "x=4", "device_ids": [2, 0, 3, 1]}
    plan = ask(client, program.text, overrides={"mesh": mesh})
    assert plan.meshes[0].device_ids == mesh["device_ids"]
    check(client, plan, *unpartitioned_run(program))


def test_peers_are_devices_of_all_replicas(client):
    plan = ask(
        client,
        """module attributes {mhlo.num_replicas = 2 : i32, mhlo.num_partitions = 2 : i32} {
          func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
            %b = "stablehlo.collective_permute"(%a) {source_target_pairs = dense<[[0, 1]]>
              : tensor<1x2xi64>} : (tensor<2xf32>) -> tensor<2xf32>
            return %b : tensor<2xf32>
          }
        }""",
    )
    message = plan.device_program
    assert (message.program.replica_count, message.program.partition_count) == (2, 2)
    assert (message.peers[0].sources, message.peers[0].targets) == ([0, 1], [2, 3])


def test_attributes_need_no_mlir_parser(client):
    plan = ask(
        client,
        r"""func.func @main() -> (tensor<2xf32>, tensor<complex<f32>>) {
          %a = stablehlo.constant dense<"0x0000803F000080FF"> : tensor<2xf32>
          %z = stablehlo.constant dense<(1.0, -2.0)> : tensor<complex<f32>>
          %b = stablehlo.custom_call @scale(%a) {by = 0.5 : f32, mode = "a\0Ab", fast,
            count = -3 : i32, tile = array<i64: 8, 128>, config = {x = 1 : i32}}
            : (tensor<2xf32>) -> tensor<2xf32>
          return %b, %z : tensor<2xf32>, tensor<complex<f32>>
        }""",
    )
    found = [
        (a.name, a.text or [*a.ints, *a.reals] or ("raw", a.raw))
        for op in ops_of(plan)
        for a in op.attributes
    ]
    assert sorted(found, key=repr) == [
        ("by", [0.5]),
        ("call_target_name", "scale"),
        ("config", ("raw", "{x = 1 : i32}")),
        ("count", [-3]),
        ("fast", [1]),
        ("mode", "a\nb"),
        ("tile", [8, 128]),
        ("value", [1.0, -2.0]),
        ("value", [1.0, -np.inf]),
    ]


def row_kernel(rule, element):
    return {
        "meshes": [{"spec": "x=2,y=4"}],
        "functions": [
            {
                "arguments": [
                    {"name": "a", "type": f"4x64x{element}", "sharding": {"spec": "x,y"}}
                ],
                "ops": [
                    {
                        "kind": "custom_call",
                        "operands": ["a"],
                        "attributes": [{"name": "call_target_name", "text": "fold"}],
                        "rule": f"([i, k])->([i]) {rule}",
                        "results": [{"name": "b", "type": f"4x{element}"}],
                    }
                ],
                "results": [{"value": "b"}],
            }
        ],
    }


@pytest.mark.parametrize(
    ("combiner", "ufunc"),
    [
        ("sum", np.add),
        ("product", np.multiply),
        ("max", np.maximum),
        ("min", np.minimum),
        ("and", np.bitwise_and),
        ("or", np.bitwise_or),
        ("xor", np.bitwise_xor),
    ],
)
def test_a_rule_names_its_combiner(client, combiner, ufunc):
    plan = ask(client, row_kernel(f"combiner={combiner} reduction={{k}}", "i32"))
    (collective,) = plan.schedule.collectives
    assert (collective.axes, collective.operand_type) == (["y"], "2xi32")
    # Odd numbers keep a product from 0, and one odd column in each tile keeps `and` and `or` apart.
    x = np.full((4, 64), 0xFF01, np.int32)
    x[:, ::16] = np.random.default_rng(0).integers(0, 1 << 20, (4, 4)) | 1
    fold = functools.partial(ufunc.reduce, axis=1, dtype=np.int32)
    check(client, plan, [x], [fold(x)], {"fold": lambda op: fold(op.operands[0])})


@pytest.mark.parametrize(
    ("rule", "element", "advice"),
    [
        ("reduction={k} combiner=mean", "f32", "one of sum, product, max"),
        ("combiner=max", "f32", "as in reduction={k}"),
        ("reduction={k} combiner=xor", "f32", "only on integers"),
        ("reduction={k} combiner=max", "complex<f32>", "not complex"),
    ],
)
def test_a_wrong_combiner(client, rule, element, advice):
    with pytest.raises(shardc.InvalidProgramError, match="sharding rule") as error:
        ask(client, row_kernel(rule, element))
    assert advice in str(error.value)


def test_a_combiner_from_the_command(shardc):
    request = json.dumps({"program": row_kernel("", "f32")})
    rule = "fold=([i, k])->([i]) reduction={k} combiner=max"
    plan = shardc.compile("-", "--kernel-rule", rule, stdin=request)
    assert [c["combiner"] for c in plan["schedule"]["collectives"]] == ["COMBINER_MAX"]
    assert "combiner" not in shardc.output(
        "compile", "-", "--kernel-rule", rule, "--format", "stablehlo", stdin=request
    )


def test_the_command_and_python_give_the_same(client, shardc):
    path = TESTS / "golden/shift_halo.mlir"
    asked = python_package.load().compile(path, server=client).device_program()
    printed = json_format.ParseDict(shardc.compile(path, "--device-program"), type(asked)())
    assert asked.device_program.peers
    assert printed.device_program == asked.device_program
    assert shardc.run("compile", path, "--device-program").returncode == 2


def test_dynamic_shapes_need_their_sizes(client):
    text = "func.func @main(%a: tensor<?xf32>) -> tensor<?xf32> { return %a : tensor<?xf32> }"
    with pytest.raises(shardc.UnsupportedError, match=r"overrides\.sizes"):
        ask(client, text)
    plan = ask(client, text, overrides={"sizes": [{"select": "0", "size": 3}]})
    assert plan.device_program.program.functions[0].arguments[0].type == "3xf32"


def test_an_audit_has_none(client):
    request = service_pb2.CompileRequest(
        program={"text": "HloModule m"}, parts=["PART_DEVICE_PROGRAM"]
    )
    with pytest.raises(shardc.InvalidProgramError, match="XLA has made this one"):
        client.audit(request)
