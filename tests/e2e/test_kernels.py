"""The work of kernels and routines, and ops that only XLA can partition."""

import math

import numpy as np
import pytest

from tests.tools import python_package
from tests.tools.programs import TESTS
from tests.tools.shardc import bytes_per_device

package = python_package.load()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax.experimental import pallas as pl  # noqa: E402
from jax.experimental.pallas.ops.tpu import flash_attention, splash_attention  # noqa: E402
from jax.experimental.pallas.ops.tpu.megablox.gmm import gmm, tgmm  # noqa: E402

MESH = 'sdy.mesh @m = <["x"=4]>\n'
ROWS = '{sdy.sharding = #sdy.sharding<@m, [{"x"}, {}]>}'
COLUMNS = '{sdy.sharding = #sdy.sharding<@m, [{}, {"x"}]>}'
GEMM_RULE = "([i, k], [k, j])->([i, j]) reduction={k}"


def shaped(*dims, dtype=jnp.bfloat16):
    return jax.ShapeDtypeStruct(dims, dtype)


def lowered(function, *args, platform="tpu"):
    return jax.jit(function).trace(*args).lower(lowering_platforms=(platform,)).as_text()


def flops(reply):
    return int(reply["summary"]["flops_per_device"])


def codes(reply):
    return {warning["code"] for warning in reply["diagnostics"]}


def gemm(target="my_gemm", attributes="", a=ROWS, b=""):
    return f"""{MESH}
    func.func @main(%a: tensor<64x32xf32> {a}, %b: tensor<32x16xf32> {b}) -> tensor<64x16xf32> {{
      %c = stablehlo.custom_call @{target}(%a, %b) {{{attributes}}}
          : (tensor<64x32xf32>, tensor<32x16xf32>) -> tensor<64x16xf32>
      return %c : tensor<64x16xf32>
    }}"""


@pytest.fixture
def plan(shardc):
    return lambda text, *flags: shardc.compile("-", *flags, stdin=text)


def test_unknown_work_is_marked_and_the_warning_has_the_fix(plan):
    reply = plan(gemm())
    assert not reply["summary"]["exact"]
    (warning,) = [d for d in reply["diagnostics"] if d["code"] == "WORK_NOT_COUNTED"]
    assert "`my_gemm`" in warning["cause"]
    assert "--kernel-flops 'my_gemm=" in warning["fix"]


def test_unknown_work_does_not_stop_a_budget_of_bytes(shardc):
    assert shardc.run("compile", "-", "--max-bytes", "1MiB", stdin=gemm()).returncode == 0


def test_a_device_does_its_part_of_stated_flops(plan):
    whole = plan(gemm(), "--kernel-flops", "my_*=2*a0*a1*b1")
    assert (flops(whole), codes(whole) & {"WORK_NOT_COUNTED"}) == (2 * 64 * 32 * 16, set())
    for stated in ("2*a0*a1*b1", "65536", "4 * a0 * b0 * b1 / 2", "6.5536e4"):
        flags = ["--kernel-rule", f"my_gemm={GEMM_RULE}", "--kernel-flops", f"my_gemm={stated}"]
        split = plan(gemm(), *flags)
        assert (flops(split), bytes_per_device(split)) == (2 * 16 * 32 * 16, 0)
        assert split["summary"]["exact"]
        assert not codes(split)


def test_stated_figures_survive_conversion_and_stay_out_of_the_export(shardc, plan):
    flags = ["--kernel-rule", f"my_gemm={GEMM_RULE}", "--kernel-flops", "my_gemm=2*a0*a1*b1"]
    converted = plan(shardc.output("convert", "-", *flags, stdin=gemm()))
    assert (flops(converted), converted["plan_digest"]) == (
        16384,
        plan(gemm(), *flags)["plan_digest"],
    )
    export = shardc.output("compile", "-", "--format", "stablehlo", *flags, stdin=gemm())
    assert "my_gemm" in export
    assert "shardc." not in export


def test_python_states_them_too(monkeypatch, server_binary):
    monkeypatch.setenv("SHARDC_SERVER_BINARY", str(server_binary))
    plan = package.compile(
        gemm(), kernel_rules={"my_gemm": GEMM_RULE}, kernel_flops={"my_gemm": 65536}
    )
    assert (plan.summary.flops_per_device, plan.summary.exact) == (16384, True)


@pytest.mark.parametrize(
    ("flag", "value", "says"),
    [
        ("--kernel-flops", "my_gem=1", "`my_gemm`"),
        ("--kernel-flops", "my_gemm=2*c0", "no dimension 0 in operand 2"),
        ("--kernel-flops", "my_gemm=2+2", "INVALID_FLOPS"),
        ("--kernel-flops", "my_gemm=-1", "INVALID_FLOPS"),
        ("--kernel-flops", "my_gemm=1/0", "divide by zero"),
        ("--kernel-rule", "my_gemm=([i, j])->([i, j])", "is for 1 operands"),
    ],
)
def test_a_statement_that_does_not_fit_is_refused(shardc, flag, value, says):
    done = shardc.run("compile", "-", flag, value, stdin=gemm())
    assert done.returncode == 3
    assert says in done.stderr


def test_a_cost_estimate_is_split_with_the_call(plan):
    def double(x):
        def kernel(x_ref, y_ref):
            y_ref[...] = x_ref[...] * 2

        cost = pl.CostEstimate(flops=4000, transcendentals=7, bytes_accessed=9)
        return pl.pallas_call(kernel, out_shape=x, cost_estimate=cost, name="double")(x)

    text = lowered(double, shaped(64, 128, dtype=jnp.float32))
    assert flops(plan(text)) == 4000
    split = ["--mesh", "x=4", "--arg", "0=x", "--kernel-rule", "double=([i, j])->([i, j])"]
    assert flops(plan(text, *split)) == 1000


HEADS, LENGTH, DEPTH, BLOCK = 2, 1024, 128, 128


@pytest.mark.parametrize(
    "mask",
    [
        splash_attention.FullMask((LENGTH, LENGTH)),
        splash_attention.CausalMask((LENGTH, LENGTH)),
        splash_attention.LocalMask((LENGTH, LENGTH), window_size=(200, 0), offset=0),
    ],
    ids=["full", "causal", "local"],
)
def test_splash_attention_runs_the_blocks_that_its_mask_keeps(plan, mask):
    blocks = np.asarray(mask[:, :]).reshape(LENGTH // BLOCK, BLOCK, LENGTH // BLOCK, BLOCK)
    product = 2 * HEADS * blocks.any(axis=(1, 3)).sum() * BLOCK * BLOCK * DEPTH
    kernel = splash_attention.make_splash_mha_single_device(
        splash_attention.MultiHeadMask([mask] * HEADS)
    )
    qkv = [shaped(HEADS, LENGTH, DEPTH)] * 3
    forward = plan(lowered(lambda *xs: kernel(*xs), *qkv))
    assert (flops(forward), forward["summary"]["exact"]) == (2 * product, True)
    gradient = jax.grad(lambda *xs: kernel(*xs).astype(jnp.float32).sum(), argnums=(0, 1, 2))
    # JAX adds one product of the output and its gradient, row by row.
    assert flops(plan(lowered(gradient, *qkv))) == 9 * product + 2 * HEADS * LENGTH * DEPTH


def test_flash_attention_is_estimated_where_the_mask_is_not_shown(plan):
    def loss(*qkv):
        return flash_attention.flash_attention(*qkv, causal=True).astype(jnp.float32).sum()

    qkv = [shaped(1, HEADS, LENGTH, DEPTH)] * 3
    reply = plan(lowered(jax.grad(loss, argnums=(0, 1, 2)), *qkv))
    unmasked = 9 * 2 * HEADS * LENGTH * LENGTH * DEPTH
    assert flops(reply) == unmasked // 2
    assert int(reply["summary"]["max_flops_per_device"]) == unmasked
    assert "WORK_ESTIMATED" in codes(reply)


def test_a_split_flash_attention_is_still_an_estimate(plan):
    def attend(*qkv):
        return flash_attention.flash_attention(*qkv, causal=True)

    text = lowered(attend, *[shaped(4, HEADS, LENGTH, DEPTH)] * 3)
    rule = "tpu_custom_call=([b, h, q, d], [b, h, k, d], [b, h, k, d])->([b, h, q, d])"
    reply = plan(text, "--mesh", "x=4", "--arg", "0:3=x", "--kernel-rule", rule)
    assert flops(reply) == 2 * 2 * HEADS * LENGTH * LENGTH * DEPTH // 2
    assert (reply["summary"]["exact"], codes(reply)) == (False, {"WORK_ESTIMATED"})


@pytest.mark.parametrize(
    ("mask", "window", "share", "exact"),
    [
        ("NO_MASK", 0, 1, True),
        ("CAUSAL", 0, 1 / 2, True),
        ("CAUSAL", 16, 16 * 56 / 64**2, True),
        ("PADDING_CAUSAL", 0, 1 / 2, False),
    ],
)
@pytest.mark.parametrize("dims", ["2x64x128x32", "2x128x64x32"])
def test_cudnn_attention_names_its_mask(plan, dims, mask, window, share, exact):
    config = (
        f'{{"intermediate_tensor_shape": {{"dimensions": ["2", "128", "64", "64"]}}, '
        f'"mask_type": "{mask}", "sliding_window_length": {window}}}'
    ).replace('"', "\\22")
    t = f"tensor<{dims}xbf16>"
    reply = plan(f"""func.func @main(%q: {t}) -> {t} {{
      %o = stablehlo.custom_call @__cudnn$fmhaSoftmax(%q, %q, %q) {{backend_config = "{config}"}}
          : ({t}, {t}, {t}) -> {t}
      return %o : {t}
    }}""")
    assert flops(reply) == 2 * 2 * (2 * 128 * 64 * 64) * 32 * share
    assert reply["summary"]["exact"] == exact


def test_cudnn_attention_with_as_many_heads_as_queries(plan):
    config = "intermediate_tensor_shape: {dimensions: [1, 8, 8, 64]}, mask_type: NO_MASK"
    q, k = "tensor<1x8x8x16xf16>", "tensor<1x8x64x16xf16>"
    reply = plan(f"""func.func @main(%q: {q}, %k: {k}) -> {q} {{
      %o = stablehlo.custom_call @__cudnn$fmhaSoftmax(%q, %k, %k) {{backend_config = "{config}"}}
          : ({q}, {k}, {k}) -> {q}
      return %o : {q}
    }}""")
    assert flops(reply) == 2 * 2 * (8 * 8 * 64) * 16


def test_wrapped_cudnn_attention_runs_on_tiles(shardc):
    reply = shardc.compile(TESTS / "production/cudnn_attention.mlir")
    assert flops(reply) == 2 * 2 * 8 * 1024 * 1024 * 128 // 2
    assert codes(reply) == {"PARTITIONING_ASSUMED", "WORK_ESTIMATED"}


def test_megablox_skips_the_experts_of_other_devices(plan):
    sizes, rows = shaped(8, dtype=jnp.int32), shaped(512, 128)
    each_row_once = 2 * 512 * 128 * 256
    assert flops(plan(lowered(gmm, rows, shaped(8, 128, 256), sizes))) == each_row_once
    assert flops(plan(lowered(tgmm, shaped(128, 512), shaped(512, 256), sizes))) == each_row_once
    some = plan(
        lowered(lambda *xs: gmm(*xs, group_offset=jnp.int32(2)), rows, shaped(2, 128, 256), sizes)
    )
    assert (flops(some), some["summary"]["exact"]) == (each_row_once // 4, False)


def test_other_kernels_with_such_shapes_are_not_taken_for_grouped(plan):
    types = "tensor<8xi32>, tensor<64x16xf32>, tensor<8x16x32xf32>"
    arguments = ", ".join(f"%a{i}: {t}" for i, t in enumerate(types.split(", ")))
    reply = plan(f"""func.func @main({arguments}) -> tensor<64x32xf32> {{
      %y = stablehlo.custom_call @tpu_custom_call(%a0, %a1, %a2) : ({types}) -> tensor<64x32xf32>
      return %y : tensor<64x32xf32>
    }}""")
    assert codes(reply) == {"WORK_NOT_COUNTED"}


def test_an_exported_ragged_dot_meets_each_row_once(plan):
    args = shaped(16, 32), shaped(4, 32, 8), shaped(4, dtype="int32")
    text = jax.export.export(jax.jit(jax.lax.ragged_dot), platforms=["tpu"])(*args).mlir_module()
    assert flops(plan(text)) == 2 * 16 * 32 * 8


def test_a_batch_of_ragged_dots_stays_split(shardc, plan):
    args = [shaped(*dims, dtype="float32") for dims in [(8, 16, 4), (8, 3, 4, 2)]]
    text = lowered(jax.vmap(jax.lax.ragged_dot), *args, shaped(8, 3, dtype="int32"))
    flags = ["--mesh", "x=4", "--arg", "0:3=x"]
    assert bytes_per_device(plan(text, *flags)) == 0
    shardc.output("verify", "-", *flags, "--range", "2=0:5", stdin=text)


@pytest.mark.parametrize("spare", [0, 16])
def test_a_grouped_product_counts_the_rows_that_an_exchange_fills(plan, spare):
    def layer(tokens, weights, sizes):
        buffer = jnp.zeros((32 + spare, 16))
        buffer = jax.lax.ragged_all_to_all(tokens, buffer, *[sizes] * 4, axis_name="x")[:32]
        hidden = jax.lax.ragged_dot(buffer[jnp.argsort(buffer[:, 0])], weights, sizes)
        return jax.lax.ragged_dot(jnp.tanh(hidden), weights, sizes)

    mesh = jax.sharding.AbstractMesh((4,), ("x",))
    mapped = jax.shard_map(
        layer, mesh=mesh, in_specs=jax.P("x"), out_specs=jax.P("x"), check_vma=False
    )
    args = [(32, 16), (16, 16, 16)]
    text = lowered(
        mapped, *(shaped(*a, dtype=jnp.float32) for a in args), shaped(16, dtype="int32")
    )
    reply, sort = plan(text), 32 * 5
    assert flops(reply) == 2 * (2 * 8 * 16 * 16) + sort
    assert int(reply["summary"]["max_flops_per_device"]) == 2 * (2 * 32 * 16 * 16) + sort


N = 48
ROUTINES = {
    "fft": (jnp.fft.fft, jnp.complex64, 5 * N * N * math.log2(N), True),
    "rfft2": (jnp.fft.rfft2, jnp.float32, 2.5 * N * N * math.log2(N * N), True),
    "sort": (jnp.sort, jnp.float32, N * N * 6, True),
    "cholesky": (jax.lax.linalg.cholesky, jnp.float32, N**3 / 3, True),
    "complex cholesky": (jax.lax.linalg.cholesky, jnp.complex64, 4 * N**3 / 3, True),
    "lu": (lambda a: jax.lax.linalg.lu(a)[0], jnp.float32, 2 * N**3 / 3, True),
    "qr": (jax.lax.linalg.qr, jnp.float32, 8 * N**3 / 3, True),
    "solve": (lambda a: jax.lax.linalg.triangular_solve(a, a), jnp.float32, N**3, True),
}


@pytest.mark.parametrize("platform", ["cpu", "tpu"])
@pytest.mark.parametrize("name", ROUTINES)
def test_routines_count_alike_on_every_platform(plan, name, platform):
    function, dtype, each, exact = ROUTINES[name]
    text = lowered(function, shaped(8, N, N, dtype=dtype), platform=platform)
    reply = plan(text, "--mesh", "x=4", "--arg", "0=x")
    assert flops(reply) == pytest.approx(2 * each, abs=1)
    assert (bytes_per_device(reply), reply["summary"]["exact"]) == (0, exact)


def test_an_iteration_is_only_estimated(plan):
    reply = plan(lowered(jnp.linalg.eigh, shaped(N, N, dtype=jnp.float32), platform="cpu"))
    assert (flops(reply), reply["summary"]["exact"]) == (9 * N**3, False)
    assert codes(reply) == {"WORK_ESTIMATED"}


def partitioned(rule, **shardings):
    return gemm(
        "CustomSPMDPartitioning", f"sdy.sharding_rule = #sdy.op_sharding_rule<{rule}>", **shardings
    )


def test_a_callback_is_assumed_to_take_its_operands_as_propagated(plan):
    reply = plan(partitioned("([i, k], [l, j])->([i, j])", b=ROWS))
    assert bytes_per_device(reply) == 0
    assert reply["results"][0]["sharding"]["spec"] == "P('x', None)"
    assert "PARTITIONING_ASSUMED" in codes(reply)
    assert reply["summary"]["bytes_unknown"]


@pytest.mark.parametrize(
    ("rule", "kinds"),
    [
        (GEMM_RULE, ["COLLECTIVE_KIND_ALL_REDUCE"]),
        (GEMM_RULE.replace("reduction", "need_replication"), ["COLLECTIVE_KIND_ALL_GATHER"] * 2),
    ],
)
def test_a_callback_cannot_escape_its_own_rule(plan, rule, kinds):
    reply = plan(partitioned(rule, a=COLUMNS, b=ROWS))
    assert [collective["kind"] for collective in reply["schedule"]["collectives"]] == kinds


def test_a_stated_rule_replaces_the_assumption(plan):
    text = partitioned("([i, k], [l, j])->([i, j])", b=ROWS)
    reply = plan(text, "--kernel-rule", f"CustomSPMDPartitioning={GEMM_RULE}")
    assert bytes_per_device(reply) > 0
    assert "PARTITIONING_ASSUMED" not in codes(reply)


@pytest.mark.parametrize(
    ("target", "attributes", "moves"),
    [
        ("X64SplitHigh", "", False),
        ("xla.megascale.provide_metadata", "", False),
        ("_SPMDInternalOp_RotateRight", 'backend_config = "dimension=1,amount=3"', False),
        ("_SPMDInternalOp_RotateRight", 'backend_config = "dimension=0,amount=3"', True),
        ("InvertDiagBlocksLowerTriangular", "", True),
    ],
)
def test_targets_of_shardy_pass_shardings_on(plan, target, attributes, moves):
    t = "tensor<8x8xf32>"
    reply = plan(f"""{MESH} func.func @main(%a: {t} {ROWS}) -> {t} {{
      %b = stablehlo.custom_call @{target}(%a) {{{attributes}}} : ({t}) -> {t}
      return %b : {t}
    }}""")
    assert reply["results"][0]["sharding"]["spec"] == "P('x', None)"
    assert (bytes_per_device(reply) > 0) == moves


@pytest.mark.parametrize(
    ("dims", "received"),
    [('{"x"}, {}, {}', 0), ('{}, {"x"}, {}', 0), ('{}, {}, {"x"}', 2 * 4 * 16 * 8 * 4 * 3 // 4)],
)
def test_a_block_scaled_product_is_split_and_counted(plan, dims, received):
    operands = ["4x16x128xf8E4M3FN", "4x8x128xf8E4M3FN", "4x16x4xf8E4M3FN", "4x8x4xf8E4M3FN"]
    a, b, a_scales, b_scales = (f"tensor<{operand}>" for operand in operands)
    reply = plan(f"""{MESH}
    func.func @main(%a: {a} {{sdy.sharding = #sdy.sharding<@m, [{dims}]>}}, %b: {b},
                    %s: {a_scales}, %t: {b_scales}) -> tensor<4x16x8xf32> {{
      %c = stablehlo.custom_call @__op$block_scaled_dot(%a, %b, %s, %t)
          : ({a}, {b}, {a_scales}, {b_scales}) -> tensor<4x16x8xf32>
      return %c : tensor<4x16x8xf32>
    }}""")
    assert (flops(reply), bytes_per_device(reply)) == (2 * 4 * 16 * 8 * 128 // 4, received)
    assert reply["summary"]["exact"]
