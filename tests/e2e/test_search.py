"""`shardc search`, on programs that have no shardings."""

import json

import jax
import jax.numpy as jnp
import pytest

from tests.tools import programs, stripped, unannotated
from tests.tools.jury import judge_cases
from tests.tools.stripped import search

# `./dev bench search` takes all of the corpus.
SAMPLE = [
    "edge_non_divisible",
    "edge_reshape_subaxes",
    "lib_linen_lstm",
    "llm_decode_kv_cache",
    "llm_gradient_accumulation",
    "llm_train_fsdp",
    "moe_einsum_dispatch",
    "rec_dlrm_train",
    "sci_cond_switch",
    "sci_heat_stencil",
    "vision_spatial_halo",
]
LARGE = {"width": 8192, "hidden": 28672, "heads": 64, "kv_heads": 8, "vocab": 8192}
MLP = programs.named("llm_mlp_megatron").path


def saved(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("search") / "step.mlir"
    path.write_text(text)
    return path


@pytest.fixture(scope="module")
def step(tmp_path_factory):
    text = unannotated.training(**LARGE, layers=4, remat=True, batch=640, length=256)
    return saved(tmp_path_factory, text)


@pytest.fixture(scope="module")
def found(shardc, step):
    return search(
        shardc, step, "--mesh", "x=4,y=4", "--hardware", "h100", "--memory-limit", "30GiB"
    )


def parallelisms(reply):
    uses = reply["strategy"]["axes"]
    return {name.removeprefix("PARALLELISM_") for use in uses for name in use["parallelisms"]}


def specs(tensors):
    return [tensor["sharding"]["spec"] for tensor in tensors]


def peak(summary):
    return int(summary["peak_memory_bytes"])


def test_stripped_programs_get_right_plans_that_are_no_worse(shardc, tmp_path):
    compared = [stripped.Comparison.of(shardc, programs.named(name), tmp_path) for name in SAMPLE]
    assert not any("sdy.sharding =" in each.stripped.text for each in compared)
    assert [each.shortfalls() for each in compared] == [[]] * len(SAMPLE)
    verdicts = judge_cases([each.case() for each in compared])
    assert [verdict.why for verdict in verdicts if not verdict.ok] == []


def test_less_memory_leads_from_data_to_fsdp_to_tensor_parallelism(shardc, step):
    ladder = [
        parallelisms(
            search(shardc, step, "--mesh", "x=4,y=4", "--memory-limit", limit, "--no-alternatives")
        )
        for limit in ("80GiB", "45GiB", "12GiB")
    ]
    assert ladder[0] == {"DATA"}
    assert ladder[1] - {"ZERO"} == {"DATA", "FSDP"}
    assert ladder[2] >= {"DATA", "FSDP", "TENSOR"}


def test_experts_get_an_axis(shardc, tmp_path_factory):
    shape = {"width": 4096, "hidden": 14336, "heads": 32, "kv_heads": 8, "vocab": 8192}
    text = unannotated.training(**shape, layers=2, experts=8, batch=32, length=1024, remat=True)
    flags = ["--devices", 16, "--hardware", "h100", "--no-alternatives"]
    reply = search(shardc, saved(tmp_path_factory, text), *flags)
    assert "EXPERT" in parallelisms(reply)
    assert "expert" in [axis["name"] for axis in reply["overrides"]["mesh"]["axes"]]
    assert reply["plan"]["summary"]["device_count"] == "16"


def test_the_search_for_a_mesh_is_the_same_on_any_number_of_threads(shardc):
    flags = ["--free", "*", "--devices", 16, "--hardware", "h100", "--no-alternatives"]
    reply = search(shardc, MLP, *flags, "--jobs", 1)
    assert len(reply["meshes"]) > 4
    assert reply == search(shardc, MLP, *flags, "--jobs", 5)


def test_decoding_splits_heads_and_cache(shardc, tmp_path_factory):
    path = saved(tmp_path_factory, unannotated.decoding(4096, **LARGE, layers=3, batch=16))
    reply = search(shardc, path, "--devices", 8, "--hardware", "h100")
    rules = {rule["name"]: rule["sharding"]["spec"] for rule in reply["rules"]}
    assert rules["layers[*]['q']"] == "P(None, 'model', None)"
    assert rules["cache[*]['keys']"] == "P(None, None, 'model', None)"
    assert parallelisms(reply) == {"TENSOR", "CACHE"}


def test_a_scanned_model_is_planned_as_well_as_an_unrolled_one(shardc, found, tmp_path_factory):
    text = unannotated.training(**LARGE, layers=4, remat=True, batch=640, length=256, scan=True)
    flags = ["--mesh", "x=4,y=4", "--hardware", "h100", "--memory-limit", "30GiB"]
    reply = search(shardc, saved(tmp_path_factory, text), *flags)
    assert "no_fit" not in reply
    assert reply["bound"]["cost"] < 1.1 * found["bound"]["cost"]


def test_layers_are_folded_and_state_keeps_its_sharding(found):
    plan = found["plan"]
    assert found["bound"]["layers"] == "4"
    assert len(found["ties"]) == len(plan["results"]) - 1
    arguments, results = specs(plan["arguments"]), specs(plan["results"])
    assert all(arguments[tie["argument"]] == results[tie["result"]] for tie in found["ties"])
    of_layers = [rule for rule in found["rules"] if "layers" in rule["name"]]
    assert [len(rule["arguments"]) for rule in of_layers] == [4] * 27
    assert not any(
        "padded_type" in each or ":" in each["sharding"]["spec"] for each in plan["arguments"]
    )


def test_the_bound_is_near(found):
    bound = found["bound"]
    assert 0.95 * bound["cost"] <= bound["lower_bound"] <= bound["cost"]
    assert peak(found["plan"]["summary"]) <= 30 << 30


def test_alternatives_trade_bytes_for_memory(shardc, step):
    reply = search(shardc, step, "--mesh", "x=16", "--memory-limit", "40GiB")
    others = reply["alternatives"]
    assert [other["fits"] for other in others] == [False, True, True]
    plans = sorted([reply["plan"]["summary"], *(other["summary"] for other in others)], key=peak)
    received = [int(summary["bytes_per_device"]) for summary in plans]
    assert received == sorted(set(received), reverse=True)


def test_the_same_request_gets_the_same_bytes(shardc, step):
    flags = ["--devices", 8, "--memory-limit", "60GiB", "--format", "json"]
    assert shardc.output("search", step, *flags) == shardc.output("search", step, *flags)


def test_other_commands_take_what_was_found(shardc, tmp_path):
    path = stripped.save(programs.named("llm_train_fsdp"), tmp_path).path
    flags = ["--memory-limit", "400KiB", "--no-alternatives"]
    reply = search(shardc, path, *flags)
    request = tmp_path / "found.json"
    request.write_text(shardc.output("search", path, *flags, "--format", "request"))
    again = shardc.compile(request)
    assert specs(again["arguments"]) == specs(reply["plan"]["arguments"])
    assert specs(again["results"]) == specs(reply["plan"]["results"])
    assert peak(again["summary"]) <= 400 << 10
    assert shardc.run("verify", request).returncode == 0
    assert shardc.run("explain", request, "--no-suggestions").returncode == 0


def test_annotations_stay_unless_they_are_freed(shardc):
    annotated = shardc.compile(MLP)
    assert specs(search(shardc, MLP)["plan"]["arguments"]) == specs(annotated["arguments"])
    pinned = search(shardc, MLP, "--free", "*", "--free", "0")
    assert int(pinned["plan"]["summary"]["bytes_per_device"]) < int(
        annotated["summary"]["bytes_per_device"]
    )
    freed = specs(search(shardc, MLP, "--free", "1")["plan"]["arguments"])
    assert freed[:1] + freed[2:] == specs(annotated["arguments"][:1] + annotated["arguments"][2:])


def test_an_open_dimension_keeps_its_axes_and_may_get_more(shardc, step):
    flags = ["--mesh", "x=4,y=4", "--memory-limit", "16GiB", "--no-alternatives"]
    reply = search(shardc, step, *flags, "--arg", "state[0]['head']=[{\"y\", ?}, {}]")
    head = next(each for each in reply["plan"]["arguments"] if each["name"] == "state[0]['head']")
    assert head["sharding"]["spec"] in ("P('y', None)", "P(('y', 'x'), None)")


def test_state_without_names_or_donation_is_warned_of_and_tied_by_flag(shardc, tmp_path):
    path = stripped.save(programs.named("llm_train_megatron"), tmp_path).path
    flags = ["--no-alternatives", "--mesh", "x=2"]
    warning = next(
        w
        for w in search(shardc, path, *flags)["plan"]["diagnostics"]
        if w["code"] == "STATE_NOT_TIED"
    )
    reply = search(shardc, path, *flags, *warning["fix"].split()[-2:])
    count = len(reply["ties"])
    assert count > 10
    assert specs(reply["plan"]["arguments"][:count]) == specs(reply["plan"]["results"][:count])


def test_if_nothing_fits_it_says_by_how_much_and_what_would(shardc, step):
    flags = ["--memory-limit", "8GiB", "--no-alternatives"]
    done = shardc.run("search", step, "--mesh", "x=8", *flags, "--format", "json")
    reply = json.loads(done.stdout)
    assert done.returncode == 1
    assert int(reply["no_fit"]["excess_bytes"]) == peak(reply["plan"]["summary"]) - (8 << 30) > 0
    assert "bound" not in reply
    fewest = int(reply["no_fit"]["fewest_devices"])
    assert "no_fit" not in search(shardc, step, "--mesh", f"x=8,y={fewest // 8}", *flags)
    assert "no_fit" in search(shardc, step, "--mesh", f"x=8,y={fewest // 16}", *flags)
    code = shardc.run("search", step, "--mesh", "x=8", *flags, "--format", "python")
    assert (code.returncode, "No plan was found within 8.00 GiB" in code.stderr) == (1, True)


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ([], "NO_MESH"),
        (["--devices", 4, "--mesh", "x=4"], "INVALID_REQUEST"),
        (["--devices", 4, "--tie", "0=2"], "INVALID_TIE"),
        (["--devices", 4, "--tie", "0:2=0"], "INVALID_TIE"),
        (["--devices", 4, "--free", "nothing"], "NOTHING_SELECTED"),
        (["--devices", 4, "--free", "constraint:nowhere"], "NOTHING_SELECTED"),
    ],
)
def test_refuses(shardc, step, flags, code):
    done = shardc.run("search", step, *flags)
    assert done.returncode in (2, 3)
    assert code in done.stderr


def test_annotations_keep_their_mesh_from_being_chosen(shardc):
    done = shardc.run("search", MLP, "--devices", 3)
    assert (done.returncode, "--free '*'" in done.stderr) == (3, True)
    assert (
        search(shardc, MLP, "--devices", 1, "--free", "*")["plan"]["summary"]["bytes_per_device"]
        == "0"
    )


def lowered(tmp_path, function, *args, **options):
    path = tmp_path / "step.mlir"
    path.write_text(jax.jit(function, **options).lower(*args).as_text(debug_info=True))
    return path


def test_state_is_tied_to_its_update_and_not_to_a_namesake(shardc, tmp_path):
    def distil(teacher, student, x):
        grads = jax.grad(
            lambda p: jnp.sum((x @ p["a"] @ p["b"] - x @ teacher["a"] @ teacher["b"]) ** 2)
        )(student)
        return grads, jax.tree.map(lambda p, g: p - 0.1 * g, student, grads)

    params = {"a": jnp.ones((8, 16)), "b": jnp.ones((16, 8))}
    reply = search(
        shardc, lowered(tmp_path, distil, params, params, jnp.ones((32, 8))), "--devices", 2
    )
    ties = {(tie["argument"], tie["result"]) for tie in reply["ties"]}
    assert ties >= {(2, 2), (3, 3)}


def test_the_code_suits_a_random_key(shardc, tmp_path):
    def noisy(state):
        key, use = jax.random.split(state["key"])
        return {"key": key, "x": state["x"] + jax.random.normal(use, state["x"].shape)}

    state = {"key": jax.random.key(0), "x": jnp.ones((64, 8))}
    path = lowered(tmp_path, noisy, state)
    done = shardc.run("search", path, "--devices", 2, "--memory-limit", 1, "--format", "python")
    assert "['key']\": P()," in done.stdout


def test_freed_constraints_go_with_the_overrides_to_any_mesh(shardc, tmp_path):
    path = programs.named("edge_unconstrained_dims").path
    flags = ["--free", "*", "--mesh", "a=4,b=2"]
    request = tmp_path / "found.json"
    request.write_text(shardc.output("search", path, *flags, "--format", "request"))
    found = search(shardc, path, *flags)["plan"]["summary"]
    assert shardc.compile(request)["summary"]["bytes_per_device"] == found["bytes_per_device"]


def test_every_program_in_the_shard_dialect_gets_an_answer(shardc):
    paths = sorted((programs.TESTS / "mlir_mesh").glob("*.mlir"))
    codes = {path.stem: shardc.run("search", path).returncode for path in paths}
    assert set(codes.values()) <= {0, 3}
    assert codes["empty_scalar_only"] == 0


def test_trees_are_tied_by_their_names_and_within_keywords(shardc, tmp_path):
    def average(params, ema):
        return {"ema": {"w": ema["w"] + params["w"]}, "params": {"w": 2 * params["w"]}}

    def wrapped(x, options):
        return {"w": options["state"]["w"] + x}

    tree = {"w": jnp.ones((8, 8))}
    for function, args, ties in [
        (average, (tree, tree), [(1, 0), (0, 1)]),
        (wrapped, (tree["w"], {"state": tree}), [(1, 0)]),
    ]:
        reply = search(shardc, lowered(tmp_path, function, *args), "--devices", 2)
        assert [(tie["argument"], tie["result"]) for tie in reply["ties"]] == ties


def test_an_array_that_lay_on_one_device_is_free(shardc, tmp_path):
    x = jax.device_put(jnp.ones((64, 32)), jax.devices()[0])
    reply = search(shardc, lowered(tmp_path, jnp.tanh, x), "--devices", 8)
    assert reply["plan"]["arguments"][0]["local_type"] == "8x32xf32"
