"""Where time, flops and memory go."""

import json
import re

import pytest

from tests.tools import python_package
from tests.tools.programs import ROOT, TESTS, named
from tests.tools.samples import identity

package = python_package.load()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import P  # noqa: E402
from jax.sharding import AbstractMesh, NamedSharding  # noqa: E402

H100 = ("--hardware", "h100")
PASSES = ("forward", "backward", "recomputed", "other")
MESH = AbstractMesh((4,), ("data",))
LAYERS, BATCH, WIDTH = 6, 4096, 64
# Of one product of a device's batch with a weight.
PRODUCT = 2 * (BATCH // 4) * WIDTH * WIDTH


def array(shape, *spec):
    return jax.ShapeDtypeStruct(shape, jnp.float32, sharding=NamedSharding(MESH, P(*spec)))


X = array((BATCH, WIDTH), "data")


def lowered(function, *args):
    traced = jax.jit(function).trace(*args)
    return traced.lower(lowering_platforms=("cpu",)).as_text(debug_info=True)


def block(x, layer):
    with jax.named_scope("attention"):
        x = jnp.tanh(x @ layer["attention"])
    with jax.named_scope("mlp"):
        return jnp.tanh(jnp.tanh(x @ layer["up"]) @ layer["down"])


def unrolled(layers, x):
    for i, layer in enumerate(layers):
        with jax.named_scope(f"layer_{i}"):
            x = block(x, layer)
    return x


def scanned(body):
    return lambda layers, x: jax.lax.scan(lambda x, layer: (body(x, layer), None), x, layers)[0]


def training(model, layers):
    def step(params, x):
        loss = lambda params, x: jnp.square(model(params, x)).sum()  # noqa: E731
        grads, x_grad = jax.grad(loss, (0, 1))(params, x)
        with jax.named_scope("update"):
            return jax.tree.map(lambda p, g: p - 0.1 * g, params, grads), x_grad

    return lowered(step, layers, X)


@pytest.fixture(scope="module")
def steps():
    layer = dict.fromkeys(("attention", "up", "down"), array((WIDTH, WIDTH)))
    stack = dict.fromkeys(layer, array((LAYERS, WIDTH, WIDTH)))
    return {
        "unrolled": training(unrolled, [layer] * LAYERS),
        "scanned": training(scanned(block), stack),
        "checkpointed": training(scanned(jax.checkpoint(block)), stack),
    }


@pytest.fixture
def compile_text(shardc):
    return lambda text, *flags: shardc.compile("-", "--breakdown", *flags, stdin=text)


def by_path(plan):
    return {scope["path"]: scope for scope in plan["breakdown"]["scopes"]}


def assert_sum(parts, whole):
    assert all(part.keys() == whole.keys() for part in parts)
    for name, figure in whole.items():
        if isinstance(figure, str):
            assert sum(int(part[name]) for part in parts) == int(figure), name
        else:
            assert sum(part[name] for part in parts) == pytest.approx(figure, 1e-9, 1e-15), name


def assert_adds_up(plan):
    summary, scopes = plan["summary"], plan["breakdown"]["scopes"]
    totals = {
        "flops": summary["flops_per_device"],
        "received_bytes": summary["bytes_per_device"],
        "live_bytes": summary["peak_memory_bytes"],
    }
    if timing := summary.get("timing"):
        totals |= {"seconds": timing["step_seconds"], "exposed_seconds": timing["exposed_seconds"]}
    assert_sum([scopes[0]["total"]], totals)
    for index, scope in enumerate(scopes):
        assert_sum([scope[name] for name in PASSES], scope["total"])
        if children := [child for child in scopes if child.get("parent") == index]:
            for name in ("total", *PASSES):
                assert_sum([child[name] for child in children], scope[name])


@pytest.mark.parametrize("flags", [(), H100])
@pytest.mark.parametrize("form", ["unrolled", "scanned", "checkpointed"])
def test_flops_go_to_their_scope_and_pass(compile_text, steps, form, flags):
    plan = compile_text(steps[form], *flags)
    assert_adds_up(plan)
    for name, products in (("attention", 1), ("mlp", 2)):
        scope = by_path(plan)[f"layer_*/{name}" if form == "unrolled" else name]
        forward = LAYERS * products * PRODUCT
        recomputed = forward if form == "checkpointed" else 0
        assert [int(scope[p]["flops"]) for p in PASSES] == [forward, 2 * forward, recomputed, 0]
    assert int(plan["breakdown"]["model_flops_per_device"]) == 9 * LAYERS * PRODUCT
    assert "hint" not in plan["breakdown"]


def test_layers_are_folded_and_the_update_is_no_forward_pass(compile_text, steps):
    scopes = by_path(compile_text(steps["unrolled"], *H100))
    assert scopes["layer_*"]["count"] == str(LAYERS)
    assert scopes["update"]["other"]["seconds"] == scopes["update"]["total"]["seconds"] > 0
    weights = scopes["(arguments)/params/*"]
    assert int(weights["total"]["live_bytes"]) == LAYERS * 3 * WIDTH * WIDTH * 4


def test_what_a_scan_saves_is_named_by_the_op_that_writes_it(shardc, compile_text, steps):
    plan = compile_text(steps["scanned"])
    saved = f"{LAYERS}x{BATCH // 4}x{WIDTH}xf32"
    live = [value for value in plan["summary"]["memory"]["live"] if value["local_type"] == saved]
    assert all(value["stacked"] for value in live)
    writers = {(value["op"], value["location"]["origin"]["short_scope"]) for value in live}
    assert writers >= {("stablehlo.tanh", "attention"), ("stablehlo.tanh", "mlp")}
    held = sum(int(by_path(plan)[name]["forward"]["live_bytes"]) for name in ("attention", "mlp"))
    assert held >= sum(int(value["bytes"]) for value in live)
    assert re.search(
        r"tanh, stacked .* mlp\n", shardc.output("compile", "-", stdin=steps["scanned"])
    )


def test_mfu_leaves_out_recomputation(compile_text, steps):
    plan = compile_text(steps["checkpointed"], *H100)
    use, step = plan["breakdown"]["utilization"], plan["summary"]["timing"]["step_seconds"]
    assert use["mfu"] == pytest.approx(9 * LAYERS * PRODUCT / step / use["peak_flops_per_second"])
    assert use["hfu"] == pytest.approx(use["mfu"] * 4 / 3)
    assert use["element_type"] == "f32"


def test_model_flops_leave_out_what_devices_repeat(compile_text):
    weight = array((WIDTH, WIDTH))
    manual = jax.shard_map(jnp.matmul, mesh=MESH, in_specs=(P("data"), P()), out_specs=P("data"))
    for function, x, done in [(jnp.matmul, array((BATCH, WIDTH)), 4), (manual, X, 1)]:
        plan = compile_text(lowered(function, x, weight), "--no-search")
        assert int(plan["summary"]["flops_per_device"]) == done * PRODUCT
        assert int(plan["breakdown"]["model_flops_per_device"]) == PRODUCT


def test_model_flops_leave_out_the_scores_that_an_attention_kernel_finds_again(compile_text):
    tile = "tensor<1x2x64x16xbf16>"
    three = ", ".join([tile] * 3)
    plan = compile_text(f"""func.func @main(%q: {tile}) -> {tile} {{
      %o:3 = stablehlo.custom_call @__cudnn$fmhaSoftmaxBackward(%q, %q, %q) : ({three}) -> ({three})
      return %o#0 : {tile}
    }}""")
    product = int(plan["summary"]["flops_per_device"]) // 5
    assert int(plan["breakdown"]["model_flops_per_device"]) == 4 * product > 0


class Attention:
    def __call__(self, x, w):
        with jax.named_scope("kernel"):
            y = x @ w
        return y @ w


class Layer:
    def __call__(self, x, w):
        return Attention()(x, w)


class Model:
    def __call__(self, x, w):
        return Layer()(x, w)


def test_a_named_kernel_stands_within_the_classes_of_a_model(compile_text):
    scopes = by_path(compile_text(lowered(Model(), X, array((WIDTH, WIDTH)))))
    assert int(scopes["Model/Layer/Attention"]["total"]["flops"]) == 2 * PRODUCT
    assert int(scopes["Model/Layer/Attention/kernel"]["total"]["flops"]) == PRODUCT


def test_of_a_branch_the_dearest_arm_counts(compile_text):
    def arm(name, products):
        def run(x, w):
            for _ in range(products):
                x = x @ w
            return x

        return jax.named_scope(name)(run)

    def choose(x, w):
        arms = [arm("some", 2), arm("most", 3), arm("least", 1)]
        return jax.lax.switch(w[0, 0].astype(int), arms, x, w)

    plan = compile_text(lowered(choose, X, array((WIDTH, WIDTH))), *H100)
    assert_adds_up(plan)
    assert int(by_path(plan)["most"]["forward"]["flops"]) == 3 * PRODUCT


@pytest.mark.parametrize(
    "path",
    [
        ROOT / "examples" / "loop.json",
        named("llm_train_scan_remat").path,
        named("sci_conjugate_gradient").path,
        *(
            TESTS / "production" / f"{name}.mlir"
            for name in (
                "offload_in_scan",
                "offload_argument",
                "ragged_all_to_all",
                "symbolic_batch",
                "cudnn_attention",
                "replicas",
            )
        ),
    ],
    ids=lambda path: path.stem,
)
def test_the_parts_add_up(shardc, path):
    assert_adds_up(shardc.compile(path, "--breakdown", *H100))


def test_many_scopes_are_merged_and_still_add_up(compile_text):
    names = ["v" + "".join(chr(97 + int(digit)) for digit in str(i)) for i in range(1200)]
    ops = [
        {"kind": "tanh", "operands": [name], "results": [{"name": f"{name}_"}]}
        | {"origin": {"scope": f"model/{name}"}}
        for name in names
    ]
    arguments = [{"name": name, "type": f"{i + 1}xf32"} for i, name in enumerate(names)]
    main = {"arguments": arguments, "ops": ops, "results": [{"value": f"{n}_"} for n in names]}
    plan = compile_text(json.dumps({"program": {"functions": [main]}}))
    assert_adds_up(plan)
    assert len(by_path(plan)) <= 1000
    assert {f"model/{names[-1]}", "model/(rest)"} <= by_path(plan).keys()


def test_a_program_without_names_gets_a_hint(shardc, compile_text):
    bare = ROOT / "examples" / "seed_matmul_contracting.mlir"
    plan = shardc.compile(bare, "--breakdown")
    assert "debug_info=True" in plan["breakdown"]["hint"]
    assert by_path(plan)["dot_general/8x32xf32"]["other"]["flops"] == "4096"
    text = shardc.output("compile", bare, "--breakdown")
    assert "debug_info=True" in text
    assert "but with any that is recomputed" in text

    plan = compile_text(lowered(lambda x, w: x @ w, X, array((WIDTH, WIDTH))))
    assert "jax.named_scope" in plan["breakdown"]["hint"]
    assert any(re.fullmatch(r"test_breakdown\.py/line \d+", path) for path in by_path(plan))
    assert_adds_up(compile_text(identity("x=2", "8xf32", "x"), *H100))


def test_it_is_there_only_when_asked_for_or_with_times_in_text(shardc, steps):
    step = steps["checkpointed"]
    assert "breakdown" not in shardc.compile("-", *H100, stdin=step)
    assert "where it goes" not in shardc.output("compile", "-", stdin=step)
    text = shardc.output("compile", "-", *H100, stdin=step)
    assert re.search(r"\n  recomputed .* 151 MFLOP", text)
    assert re.search(r"\n    mlp .* 403 MFLOP", text)
    assert re.search(r"\n  MFU +[\d.]+% of ", text)


def test_python_has_the_same(compile_text, steps, monkeypatch, server_binary):
    monkeypatch.setenv("SHARDC_SERVER_BINARY", str(server_binary))
    printed = compile_text(steps["unrolled"], *H100)
    breakdown = package.compile(steps["unrolled"], hardware="h100", server="local").breakdown()
    assert list(breakdown.scopes) == list(by_path(printed))
    assert breakdown.mfu == printed["breakdown"]["utilization"]["mfu"]
    layers = breakdown.scopes["layer_*"]
    assert [child.name for child in layers.children] == ["mlp", "attention"]
    assert layers.backward.flops == 6 * LAYERS * PRODUCT
    assert "estimated MFU" in repr(breakdown)
