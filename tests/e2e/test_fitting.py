"""Plans that do not fit the chip: what the planner does, and what `shardc explain` offers."""

import json
import math
import shlex

import jax
import jax.numpy as jnp
import pytest
from jax.ad_checkpoint import checkpoint_name
from jax.sharding import AbstractMesh, NamedSharding
from jax.sharding import PartitionSpec as P

from tests.tools.programs import named

LAYERS, TOKENS, WIDTH = 6, 8192, 256
MESH = AbstractMesh((2, 4), ("data", "model"))
OFFLOAD = jax.checkpoint_policies.save_and_offload_only_these_names(
    names_which_can_be_saved=[],
    names_which_can_be_offloaded=["input"],
    offload_src="device",
    offload_dst="pinned_host",
)


def step(
    *, scan=False, remat=False, policy=None, tokens=TOKENS, donate=True, stream=None, hidden=None
):
    """An MLP with momentum. `stream` and `hidden` are the specs of constraints."""

    def pin(x, spec):
        return x if spec is None else jax.lax.with_sharding_constraint(x, spec)

    def layer(x, w):
        x = checkpoint_name(x, "input")
        inner = pin(jnp.tanh(x @ w["up"]), hidden)
        return pin(x + inner @ w["down"], stream), None

    def loss(weights, x):
        block = jax.checkpoint(layer, policy=policy) if remat else layer
        if scan:
            return jnp.square(jax.lax.scan(block, x, weights)[0]).mean()
        for w in weights:
            x, _ = block(x, w)
        return jnp.square(x).mean()

    def train(weights, momentum, x):
        momentum = jax.tree.map(lambda m, g: 0.9 * m + g, momentum, jax.grad(loss)(weights, x))
        return jax.tree.map(lambda w, m: w - 0.1 * m, weights, momentum), momentum

    def tensor(shape, *spec):
        return jax.ShapeDtypeStruct(shape, jnp.float32, sharding=NamedSharding(MESH, P(*spec)))

    stack, free = ((LAYERS,), (None,)) if scan else ((), ())
    one = {
        "up": tensor((*stack, WIDTH, 16 * WIDTH), *free, None, "model"),
        "down": tensor((*stack, 16 * WIDTH, WIDTH), *free, "model"),
    }
    weights = one if scan else [one] * LAYERS
    out = jax.tree.map(lambda w: w.sharding, (weights, weights))
    with jax.sharding.use_abstract_mesh(MESH):
        jitted = jax.jit(train, out_shardings=out, donate_argnums=(0, 1) if donate else ())
        traced = jitted.trace(weights, weights, tensor((tokens, WIDTH), "data"))
        return traced.lower(lowering_platforms=("tpu",)).as_text(debug_info=True)


@pytest.fixture
def chip(tmp_path):
    """The flags for an H100 that has so many bytes for a program. Not searching saves time."""

    def flags(size, search=False):
        path = tmp_path / f"chip_{size}.json"
        profile = {"name": "h100", "memory_bytes": int(size)}
        path.write_text(json.dumps(profile))
        return ["--hardware", str(path), *([] if search else ["--no-search"])]

    return flags


def peak(shardc, text, *flags):
    return int(shardc.compile("-", *flags, stdin=text)["summary"]["peak_memory_bytes"])


def explained(shardc, text, *flags):
    reply = shardc.output("explain", "-", "--format", "json", *flags, stdin=text)
    return json.loads(reply)["explanation"]


def remedies(shardc, text, flags, kind):
    offered = explained(shardc, text, *flags)["shortfall"]["remedies"]
    return [remedy for remedy in offered if remedy["kind"] == f"REMEDY_KIND_{kind}"]


def flags_of(remedy):
    return [word for change in remedy["changes"] for word in shlex.split(change["flags"])]


def test_the_planner_makes_a_plan_fit(shardc, chip):
    text = named("llm_train_fsdp").text
    usual = peak(shardc, text)
    flags = chip(usual - 1, search=True)
    fitted = shardc.compile("-", *flags, stdin=text)["summary"]
    assert fitted["timing"]["fits"]
    assert int(fitted["peak_memory_bytes"]) < usual
    assert not shardc.compile("-", *flags, "--minimize-bytes", stdin=text)["summary"]["timing"][
        "fits"
    ]
    assert "shortfall" not in explained(shardc, text, *flags, "--no-suggestions")


def test_remedies_are_the_same_on_any_number_of_threads(shardc, chip):
    text = step()
    flags = chip(peak(shardc, text) * 0.9)
    explanation = explained(shardc, text, *flags, "--jobs", 1)
    assert any(remedy["compiled"] for remedy in explanation["shortfall"]["remedies"])
    assert explanation == explained(shardc, text, *flags, "--jobs", 5)


def test_explain_says_first_that_it_does_not_fit(shardc, chip):
    text, flags = step(), chip(1000)
    output = shardc.output("explain", "-", *flags, stdin=text)
    assert output.startswith("The plan does not fit: it needs ")
    assert "No change was found that makes it fit" in " ".join(output.split())
    shortfall = explained(shardc, text, *flags, "--no-suggestions")["shortfall"]
    assert int(shortfall["excess_bytes"]) == peak(shardc, text, *flags) - 1000
    assert shortfall["remedies"] == []


@pytest.mark.parametrize("scan", [False, True], ids=["unrolled", "scanned"])
def test_recomputing_saves_about_what_it_says(shardc, chip, scan):
    flags = chip(1000)
    text = step(scan=scan)
    (remedy,) = remedies(shardc, text, flags, "RECOMPUTE")
    real = peak(shardc, step(scan=scan, remat=True), *flags)
    assert real < 0.85 * peak(shardc, text, *flags)
    assert math.isclose(int(remedy["peak_bytes"]), real, rel_tol=0.25)
    assert "jax.checkpoint around each layer" in remedy["text"]
    assert remedy["activations"][0]["local_type"].endswith(f"{TOKENS // 2}x{4 * WIDTH}xf32")


@pytest.mark.parametrize("scan", [False, True], ids=["unrolled", "scanned"])
def test_what_is_recomputed_already_can_only_be_offloaded(shardc, chip, scan):
    flags = chip(1000)
    offered = explained(shardc, step(scan=scan, remat=True), *flags)["shortfall"]["remedies"]
    by_kind = {remedy["kind"].removeprefix("REMEDY_KIND_"): remedy for remedy in offered}
    assert "RECOMPUTE" not in by_kind
    real = peak(shardc, step(scan=scan, remat=True, policy=OFFLOAD), *flags)
    assert math.isclose(int(by_kind["OFFLOAD"]["peak_bytes"]), real, rel_tol=0.15)


def pyramid(*, remat=False):
    """Three stages of residual layers, each on half the tokens of the last, and a pooled head."""

    def layer(x, w):
        return x + jnp.tanh(x @ w[0]) @ w[1]

    def loss(weights, head, x):
        for stage in weights:
            for w in stage:
                x = (jax.checkpoint(layer) if remat else layer)(x, w)
            x = x.reshape(-1, 2, WIDTH).sum(1)
        return jnp.square(jnp.tanh(x.mean(0, keepdims=True) @ head) @ head).sum()

    w, x = (jax.ShapeDtypeStruct((rows, WIDTH), jnp.float32) for rows in (WIDTH, 8 * TOKENS))
    return jax.jit(jax.grad(loss)).lower([[(w, w)] * 4] * 3, w, x).as_text(debug_info=True)


def test_the_inputs_of_layers_count_at_the_size_of_their_stage(shardc, chip):
    flags = chip(1000)
    (remedy,) = remedies(shardc, pyramid(), flags, "RECOMPUTE")
    real = peak(shardc, pyramid(remat=True), *flags)
    assert real <= int(remedy["peak_bytes"]) < 1.25 * real
    assert remedies(shardc, pyramid(remat=True), flags, "RECOMPUTE") == []


def test_jax_checkpoint_is_not_advised_without_a_backward_pass(shardc, chip):
    def unet(weights, x):
        skips = [x := jnp.tanh(x @ w) for w in weights]
        for w, skip in zip(weights, reversed(skips)):
            x = jnp.tanh((x + skip) @ w)
        return x.sum()

    w, x = (jax.ShapeDtypeStruct((rows, WIDTH), jnp.float32) for rows in (WIDTH, TOKENS))
    for function, advised in ((unet, False), (jax.grad(unet), True)):
        text = jax.jit(function).lower([w] * 12, x).as_text(debug_info=True)
        assert bool(remedies(shardc, text, chip(1000), "OFFLOAD")) == advised


def test_activations_that_are_picked_out_are_all_named(shardc, chip):
    ops = [jnp.tanh, jnp.exp, jax.nn.sigmoid, jnp.sqrt, jnp.expm1, jnp.tan]

    def loss(weights, x):
        for (up, down), op in zip(weights, ops * 2):
            x = op(x @ up) @ down
        return jnp.square(x).sum()

    def tensor(*shape):
        return jax.ShapeDtypeStruct(shape, jnp.float32)

    weights = [(tensor(8, width), tensor(width, 8)) for width in (512, 256) for _ in ops]
    text = jax.jit(jax.grad(loss)).lower(weights, tensor(TOKENS, 8)).as_text(debug_info=True)
    usual, picked = peak(shardc, text), []
    for share in (0.9, 0.4):
        (remedy,) = remedies(shardc, text, chip(share * usual), "RECOMPUTE")
        named_mib = sum(int(value["bytes"]) for value in remedy["activations"]) / 2**20
        picked.append("these" in remedy["text"])
        assert not picked[-1] or f"these {named_mib:.2f} MiB" in remedy["text"]
    assert picked == [True, False]
    output = shardc.output("explain", "-", *chip(0.9 * usual), stdin=text)
    assert "       ... and 2 more; --all lists them" in output


def test_unknown_sizes_decide_whether_a_remedy_is_enough(shardc, chip):
    w, x = "tensor<1024x1024xf32>", "tensor<?x1024xf32>"
    text = f"""sdy.mesh @m = <["data"=8]>
        func.func @main(%x: {x}, %w: {w}) -> {x} {{
        %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : ({x}, {w}) -> {x}
        return %0 : {x} }}"""
    output = " ".join(shardc.output("explain", "-", *chip(2 << 20), stdin=text).split())
    assert "they decide whether a change makes it fit" in output
    assert "KiB, or more" in output
    assert "still too much" not in output


def test_splitting_state_saves_what_it_says(shardc, chip):
    text = step(tokens=64)
    flags = chip(0.85 * peak(shardc, text, "--no-search"))
    splits = remedies(shardc, text, flags, "SPLIT_STATE")
    (state,) = (remedy for remedy in splits if "no product reads" in remedy["text"])
    assert all("momentum[*]" in change["flags"] for change in state["changes"])
    assert len(splits) == 2
    for remedy in splits:
        summary = shardc.compile("-", *flags, *flags_of(remedy), stdin=text)["summary"]
        assert summary["peak_memory_bytes"] == remedy["peak_bytes"]
        assert summary["timing"]["fits"] == remedy["fits"]
    assert splits[0]["fits"]


def test_donating_saves_what_it_says(shardc, chip):
    flags = chip(1000)
    (remedy,) = remedies(shardc, step(tokens=64, donate=False), flags, "DONATE")
    assert int(remedy["peak_bytes"]) == peak(shardc, step(tokens=64), *flags)


def test_remedies_are_combined_where_none_is_enough(shardc, chip):
    text = step(tokens=2048, donate=False)
    offered = explained(shardc, text, *chip(1000))["shortfall"]["remedies"]
    least_alone = min(int(remedy["peak_bytes"]) for remedy in offered[1:])
    first, *others = explained(shardc, text, *chip(0.8 * least_alone))["shortfall"]["remedies"]
    assert (first["kind"], first["fits"]) == ("REMEDY_KIND_COMBINATION", True)
    assert not any(remedy["fits"] for remedy in others)
    assert all(others[part - 1]["text"] in first["text"] for part in first["parts"])


@pytest.mark.parametrize(
    ("wrong", "right", "flags"),
    [
        (dict(hidden=P("data", None)), dict(hidden=P("data", "model")), []),
        # The search gets round this one nearly for free.
        (dict(hidden=P("model", "data")), dict(hidden=P("data", "model")), ["--no-search"]),
        (dict(stream=P(None, None)), dict(stream=P("data", None)), []),
    ],
    ids=["lacks_an_axis", "swaps_axes", "drops_the_batch"],
)
def test_a_wrong_constraint_is_mended(shardc, wrong, right, flags):
    (best, *_) = explained(shardc, step(scan=True, **wrong), *flags)["suggestions"]
    mended = shardc.compile("-", *flags, stdin=step(scan=True, **right))["summary"]
    assert best["annotations"][0]["kind"] == "SITE_KIND_CONSTRAINT"
    assert int(best["summary"]["bytes_per_device"]) <= int(mended["bytes_per_device"])
    assert 0 in best["causes"]


def test_a_constraint_is_blamed_for_a_gather_before_it(shardc):
    x, w, y = "tensor<64x32xf32>", "tensor<32x512xf32>", "tensor<64x512xf32>"
    text = f"""sdy.mesh @m = <["f"=2, "t"=4]>
        func.func @main(%x: {x} {{sdy.sharding = #sdy.sharding<@m, [{{"f"}}, {{}}]>}},
            %w: {w} {{sdy.sharding = #sdy.sharding<@m, [{{"f"}}, {{"t"}}]>}}) -> {y} {{
        %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : ({x}, {w}) -> {y}
        %1 = sdy.sharding_constraint %0 <@m, [{{"f"}}, {{}}]> : {y}
        return %1 : {y} }}"""
    explanation = explained(shardc, text, "--no-search")
    (cause,) = explanation["causes"]
    assert cause["kind"] == "CAUSE_KIND_CONSTRAINT"
    assert "must meet the constraint P('f', None) at line 5, which has no 't'" in cause["text"]
    best = explanation["suggestions"][0]
    assert (best["spec"], best["causes"]) == ("P('f', 't')", [0])
