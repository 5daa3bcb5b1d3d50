"""What a user learns from the server alone: reflection, the capabilities, and errors' fixes."""

import json
import re

import pytest

from tests.tools import programs, python_package
from tests.tools.programs import ROOT
from tests.tools.server import SERVICE, serving

shardc = python_package.load()

from shardc.v1 import service_pb2  # noqa: E402

MANUAL = (ROOT / "docs/api.md").read_text()


@pytest.fixture(scope="module")
def server(server_binary):
    with serving(server_binary) as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    return shardc.Client(server.address)


@pytest.fixture(scope="module")
def ops(client):
    return {op.name: op for op in client.get_capabilities().ops}


def section(title):
    return re.search(rf"^#+ {title}\n(.*?)^#", MANUAL, re.M | re.S)[1]


def example(*ops, functions=()):
    """The manual's typed program, with more ops and functions. It returns all that they give."""
    request = json.loads(re.search(r"```json\n(.*?)```", section("The typed program"), re.S)[1])
    (main,) = request["program"]["functions"]
    main["ops"] += ops
    main["results"] += [{"value": value["name"]} for op in ops for value in op["results"]]
    request["program"]["functions"] += functions
    return request


# Reflection


@pytest.mark.parametrize("path", sorted(ROOT.glob("proto/shardc/v1/*")), ids=lambda path: path.name)
def test_reflection_has_the_comments(server, path):
    declared = re.findall(
        r"^// (.*)\n(?:message|enum|service) (\w+) \{\n  // (.*)", path.read_text(), re.M
    )
    for own, name, of_first_member in (declared[0], declared[-1]):
        described = server.grpcurl("describe", f"shardc.v1.{name}").stdout
        assert own in described
        assert of_first_member in described


def test_reflection_describes_methods_fields_and_itself(server):
    assert "// Shards a program" in server.grpcurl("describe", f"{SERVICE}.Compile").stdout
    assert "combiner=max" in server.grpcurl("describe", "shardc.v1.Op.rule").stdout
    assert "rpc ServerReflectionInfo" in server.grpcurl("describe").stdout
    assert "not found" in server.grpcurl("describe", "shardc.v1.Op.nothing").stderr


# Capabilities


def test_what_grpcurl_shows_of_an_op(server):
    shown = {op["name"]: op for op in server.call("GetCapabilities", {})["ops"]}
    assert shown["stablehlo.reduce"] == {
        "name": "stablehlo.reduce",
        "has_rule": True,
        "operands": [
            {"name": "inputs", "variadic": True},
            {"name": "init_values", "variadic": True},
        ],
        "regions": [{"name": "body"}],
        "attributes": [{"name": "dimensions", "field": "ints", "list": True}],
    }
    assert shown["einsum"]["fields"] == ["equation"]
    assert shown["stablehlo.compare"]["attributes"][0]["words"][:2] == ["EQ", "NE"]
    assert shown["stablehlo.sort"]["attributes"][0]["default_value"] == "-1"


def is_fixed(parameters):
    return not any(parameter.variadic for parameter in parameters)


def refusal(client, *ops):
    with pytest.raises(shardc.InvalidProgramError) as error:
        client.compile(service_pb2.CompileRequest(**example(*ops)))
    return str(error.value)


def test_each_op_takes_the_operands_that_it_lists(client, ops):
    fixed = [op for op in ops.values() if is_fixed(op.operands)]
    assert len(fixed) > 100
    for op in fixed:
        # These are checked before the operands are counted.
        attributes = [{"name": "exponent_bits", "ints": [5]}] * op.name.endswith("precision")
        results = [{"name": "r", "type": "f32"}]
        said = refusal(
            client,
            {"kind": op.name, "operands": ["a"] * 7, "attributes": attributes, "results": results},
        )
        assert f"has 7 operands but takes {len(op.operands)};" in said
        assert ", ".join(operand.name for operand in op.operands) in said


def test_real_programs_keep_to_the_capabilities(client, ops):
    for program in programs.EXECUTABLE:
        typed = client.convert(service_pb2.ConvertRequest(program={"text": program.text})).program
        for op in (op for function in typed.functions for op in function.ops):
            known = ops[op.kind]
            for given, listed in ((op.operands, known.operands), (op.regions, known.regions)):
                least = sum(not parameter.variadic for parameter in listed)
                assert len(given) == least if is_fixed(listed) else len(given) >= least, op
            attributes = {attribute.name: attribute for attribute in known.attributes}
            for attribute in op.attributes:
                field = attribute.WhichOneof("value") or "ints"
                if field != "raw" and op.kind != "stablehlo.custom_call":
                    assert attributes[attribute.name].field == field, op
                    assert attributes[attribute.name].list or len(attribute.ints) <= 1, op
            # A product may be given a wider type than it would have.
            if not known.needs_result_types and op.kind != "stablehlo.dot_general":
                for result in op.results:
                    result.type = ""
        client.convert(service_pb2.ConvertRequest(program=typed))


# Recipes and errors


def test_the_recipes_of_the_manual_compile(server):
    spans = re.findall(r"`(\{.*?\})`", section("Recipes"))
    recipes = list(map(json.loads, spans))
    ops = [recipe for recipe in recipes if "kind" in recipe]
    functions = [recipe for recipe in recipes if "kind" not in recipe]
    assert {"custom_call", "reduce", "call"} <= {op["kind"] for op in ops}
    plan = server.call("Compile", example(*ops, functions=functions))
    warned = {warning["code"] for warning in plan["diagnostics"]}
    assert warned <= {"COMPUTE_REPEATED", "WORK_NOT_COUNTED"}
    reduced = {c["op"]: c["combiner"] for c in plan["schedule"]["collectives"] if "combiner" in c}
    assert reduced["stablehlo.custom_call"] == "COMBINER_SUM"
    assert reduced["my.row_max"] == "COMBINER_MAX"
    assert len(plan["results"]) == 1 + len(ops)


def test_the_manual_has_a_field_for_each_flag():
    fields = re.findall(r"^\| `--.*\| `(.+)` \|$", section("Flags in fixes"), re.M)
    assert len(fields) > 5
    for path in fields:
        message = service_pb2.CompileRequest.DESCRIPTOR
        for name in path.split("."):
            message = message.fields_by_name[name].message_type


def op(kind, operands, type="", **fields):
    return {"kind": kind, "operands": operands, "results": [{"name": "r", "type": type}], **fields}


def constant(type, **value):
    return op("constant", [], type, attributes=[{"name": "value", **value}])


ZERO = constant("f32", ints=[0])
TARGET = [{"name": "call_target_name", "text": "mine"}]


@pytest.mark.parametrize(
    ("mistake", "fix"),
    [
        (op("reduce", ["a"], regions=["add"]), "operands as (inputs..., init_values...)"),
        (op("reduce", ["a", "a", "r"], regions=["add"]), "operands as (inputs..., init_values...)"),
        (op("scatter", ["a"], regions=["add"]), "(inputs..., scatter_indices, updates...)"),
        (op("reduce", ["a", "r"], regions=["max"]), "such as add, multiply, maximum"),
        (op("reduce", ["a", "r"]), "regions as (body)"),
        (op("while", ["a"]), "regions as (cond, body)"),
        (op("call", ["a"], regions=["add"]), "add it to program.functions"),
        (op("pad", ["a"]), "operands as (operand, padding_value)"),
        (op("custom_call", ["a"], attributes=TARGET), "give its `type`"),
        (op("custom_call", ["a"], "f32"), "`call_target_name`; give it as an attribute"),
        (op("my.op", ["a"]), "give its `type`"),
        (op("reshape", ["a"]), "give its `type`"),
        (op("constant", [], "f32"), "in `ints`, `reals` or `literal`"),
        (constant("i32", reals=[0.5]), "give them in `ints`"),
        (constant("i8", ints=[300]), "use a wider type"),
        (constant("3xf32", reals=[1, 2]), "give all of them, or one for all"),
        (constant("complex<f32>", reals=[1]), "give two numbers for each"),
        (constant("65537xi8", ints=[1] * 65537), "as `literal`"),
        (constant("65537xf32", reals=[1] * 65537), "as `literal`"),
        (constant("f32", ints=[1], reals=[1]), "one value"),
        (op("transpose", ["a"], attributes=[{"name": "permutation", "reals": [1, 0]}]), "`ints`"),
        (op("negate", ["a"], peers=0), "remove it"),
    ],
)
def test_an_error_names_the_fix(client, mistake, fix):
    assert fix in refusal(client, ZERO, mistake)


@pytest.mark.parametrize(
    ("type", "numbers", "literal"),
    [
        ("2x2xf32", {"reals": [0.5, -1, "-Infinity", 3]}, "[[0.5, -1.0], [0xFF800000, 3.0]]"),
        ("4xbf16", {"ints": [2]}, "2.0"),
        ("2xi1", {"ints": [1, 0]}, "[true, false]"),
        ("ui64", {"ints": [-1]}, "18446744073709551615"),
        ("complex<f32>", {"reals": [1, -2]}, "(1.0,-2.0)"),
        ("0xi32", {}, ""),
    ],
)
def test_a_constant_may_be_numbers(server, type, numbers, literal):
    def elements(**value):
        request = example(constant(type, **value)) | {"parts": ["PART_DEVICE_PROGRAM"]}
        main = server.call("Compile", request)["device_program"]["program"]["functions"][0]
        return [op["attributes"] for op in main["ops"] if op["kind"] == "stablehlo.constant"]

    assert elements(**numbers) == elements(literal=literal) != []
