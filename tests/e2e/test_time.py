"""Hardware profiles, and what must hold of every timeline."""

import itertools
import json

import pytest

from tests.tools.programs import EXECUTABLE, TESTS, named

MATMUL = named("seed_matmul_contracting").path
# Slow enough that the small reference programs are bound by flops and bytes, not by latency.
SLOW = {
    "flops_per_second": 1e6,
    "memory_bytes": 2**30,
    "memory_bytes_per_second": 1e7,
    "fast_link": {"bytes_per_second": 1e5, "latency_seconds": 1e-4},
    "network": {"bytes_per_second": 1e4, "latency_seconds": 1e-3},
    "domain_size": 4,
}


def request(path, hardware, **options):
    parts = ["PART_SCHEDULE", "PART_TIMELINE", "PART_DIGEST"]
    options = {"hardware": hardware, **options}
    return json.dumps({"program": {"text": path.read_text()}, "options": options, "parts": parts})


def timed(shardc, path, hardware, **options):
    return shardc.compile("-", stdin=request(path, hardware, **options))


def end(item):
    return item["start_seconds"] + item["duration_seconds"]


def at_most(a, b):
    return a <= b * (1 + 1e-9)


def check_totals(plan):
    timing, collectives = plan["summary"]["timing"], plan["schedule"]["collectives"]
    step, compute = timing["step_seconds"], timing["compute_seconds"]
    assert 0 <= compute <= step
    assert at_most(step, compute + timing["communication_seconds"])
    exposed = sum(c["exposed_seconds"] for c in collectives)
    assert compute + exposed == pytest.approx(step, rel=1e-9, abs=0)
    by_axis = sum(int(axis["received_bytes"]) for axis in plan["summary"]["axes"])
    assert by_axis == int(plan["summary"]["bytes_per_device"])


def check_order(plan, has_branches):
    collectives = plan["schedule"]["collectives"]
    for c in collectives:
        assert at_most(end(c), plan["summary"]["timing"]["step_seconds"])
        assert all(at_most(end(collectives[i]), c["start_seconds"]) for i in c["waits_for"])
        first = collectives[c["combined_with"]] if "combined_with" in c else c
        assert [first[k] for k in ("kind", "axes")] == [c[k] for k in ("kind", "axes")]
        assert end(first) == end(c)
    lanes = [plan["timeline"]["compute"]]
    if not has_branches:  # The arms of a branch all start at the same time.
        leaders = [c for i, c in enumerate(collectives) if c.get("combined_with", i) == i]
        lanes += [[c for c in leaders if link in c["links"]] for link in ("fast", "network")]
    for lane in lanes:
        lane.sort(key=lambda item: item["start_seconds"])
        assert all(at_most(end(a), b["start_seconds"]) for a, b in itertools.pairwise(lane))


def check_memory(plan):
    memory, curve = plan["summary"]["memory"], plan["timeline"]["memory"]
    peak = int(memory["peak_bytes"])
    assert peak == sum(int(memory[f"{role}_bytes"]) for role in ("argument", "result", "temporary"))
    assert peak == max(int(sample["bytes"]) for sample in curve)
    assert 0 < sum(int(value["bytes"]) for value in memory["live"]) <= peak
    times = [sample["seconds"] for sample in curve]
    assert times == sorted(times)


@pytest.mark.parametrize("program", EXECUTABLE)
def test_timeline_is_consistent_and_never_slower(shardc, compiled, program):
    hardware = SLOW if EXECUTABLE.index(program) % 2 else {"name": "tpu-v5e"}
    fastest = timed(shardc, program.path, hardware)
    leanest = timed(shardc, program.path, hardware, minimize_bytes=True)
    assert leanest["plan_digest"] == compiled(program)["plan_digest"]
    steps = [plan["summary"]["timing"]["step_seconds"] for plan in (fastest, leanest)]
    assert steps[0] <= steps[1]
    for plan in (fastest, leanest):
        check_totals(plan)
        check_order(plan, "stablehlo.case" in program.text)
        check_memory(plan)


@pytest.mark.parametrize("name", ["llm_train_fsdp_tp", "llm_train_unconstrained"])
def test_a_plan_for_time_is_faster_and_right(shardc, name):
    path = named(name).path
    plans = [timed(shardc, path, {"name": "h100"}, minimize_bytes=lean) for lean in (False, True)]
    fastest, leanest = (plan["summary"]["timing"]["step_seconds"] for plan in plans)
    assert fastest < leanest
    assert shardc.output("verify", path, "--hardware", "h100").startswith("passed")


def test_overlap_gives_way_to_memory(shardc):
    path = named("llm_train_fsdp").path

    def summary(memory_bytes):
        hardware = SLOW | {"memory_bytes": memory_bytes}
        return timed(shardc, path, hardware, minimize_bytes=True)["summary"]

    cramped, roomy = summary(1), summary(2**30)
    assert (cramped["timing"]["fits"], roomy["timing"]["fits"]) == (False, True)
    assert int(cramped["memory"]["peak_bytes"]) < int(roomy["memory"]["peak_bytes"])
    assert summary(int(cramped["memory"]["peak_bytes"]))["timing"]["fits"]


def test_fields_replace_those_of_a_profile(shardc):
    hardware = {"name": "h100", "fast_link": {"bytes_per_second": 1024}}
    (collective,) = timed(shardc, MATMUL, hardware, no_search=True)["schedule"]["collectives"]
    assert collective["duration_seconds"] == pytest.approx(1 + 4.8e-6 + 2 * 0.8e-6, abs=1e-12)


@pytest.mark.parametrize(
    ("fields", "flops_per_second"),
    [
        ({"peak_rates": True}, 19.5e12),
        ({"flops_per_second_8bit": 1e12, "peak_rates": True}, 19.5e12),
        ({"product_efficiency": 0.5, "ramp_seconds": 0}, 19.5e12 / 2),
        ({"flops_per_second": 312e12, "product_efficiency": 0.5}, 312e12 / 8),
        ({"flops_per_second": 312e12}, 312e12 / 4),
        ({"rates": [{"element_type": "f64", "flops_per_second": 1e12}], "ramp_seconds": 0}, 1e12),
    ],
)
def test_given_rates_replace_those_of_a_profile(shardc, fields, flops_per_second):
    plan = timed(shardc, TESTS / "production" / "f64_rate.mlir", {"name": "a100", **fields})
    seconds = plan["summary"]["timing"]["step_seconds"]
    assert seconds == pytest.approx(2 * 16384**3 / flops_per_second, rel=1e-3)


def test_a_profile_that_an_older_version_saved_gives_the_same_time(shardc):
    hardware = SLOW | {"launch_seconds": 1e-5}
    timing = timed(shardc, MATMUL, hardware, no_search=True)["summary"]["timing"]
    assert timing["step_seconds"] == pytest.approx(0.018642)  # As in 0.3.0.
    assert timing["reserved_memory_bytes"] == "0"


def test_an_estimate_has_an_interval_and_lies_above_the_peak(shardc):
    path = named("llm_train_fsdp_tp").path
    peak, achieved, eager = (
        timed(shardc, path, {"name": "h100", **more}, minimize_bytes=True)["summary"]["timing"]
        for more in ({"peak_rates": True}, {}, {"eager": True})
    )
    assert peak["step_seconds"] < achieved["step_seconds"] < eager["step_seconds"]
    assert achieved["low_seconds"] < achieved["step_seconds"] < achieved["high_seconds"]
    assert "low_seconds" not in peak


@pytest.mark.parametrize(
    ("fields", "fits"),
    [
        ({}, True),
        ({"reserved_memory_bytes": 4 << 30}, False),
        ({"memory_bytes": 77 << 30}, True),
        ({"memory_bytes": 77 << 30, "reserved_memory_bytes": 3 << 30}, False),
    ],
)
def test_the_reserve_lowers_the_capacity_and_not_the_peak(shardc, fields, fits):
    path = TESTS / "production" / "fits_in_an_h100.mlir"
    summary = timed(shardc, path, {"name": "h100", **fields})["summary"]
    assert summary["timing"]["fits"] == fits
    assert summary["peak_memory_bytes"] == shardc.compile(path)["summary"]["peak_memory_bytes"]


def test_a_reshard_takes_the_sum_of_its_collectives(shardc):
    words = ["reshard", "--mesh", "x=2,y=2,z=2", "--type", "8192x16384xi8"]
    words += ["--from", "P('x','y')", "--to", "P('y',None)"]
    plain = json.loads(shardc.output(*words, "--format", "json"))
    plan = json.loads(shardc.output(*words, "--format", "json", "--hardware", "h100"))
    collectives = plan["schedule"]["collectives"]
    assert len(collectives) == len(plain["schedule"]["collectives"]) == 2
    assert "timing" not in plain["summary"]
    assert collectives[1]["start_seconds"] == collectives[0]["duration_seconds"]
    assert plan["summary"]["timing"]["step_seconds"] == end(collectives[1])
    assert "est. time" in shardc.output(*words, "--hardware", "h100")


def test_a_pinned_axis_takes_its_link(shardc):
    hardware = {"name": "h100", "axes": [{"axis": "Y", "kind": "LINK_KIND_NETWORK"}]}
    axes = timed(shardc, MATMUL, hardware)["summary"]["axes"]
    assert [(axis["axis"], axis["links"]) for axis in axes] == [("X", ["fast"]), ("Y", ["network"])]


def pins(*axes, kind="FAST"):
    return {"name": "h100", "axes": [{"axis": a, "kind": f"LINK_KIND_{kind}"} for a in axes]}


@pytest.mark.parametrize(
    ("hardware", "cause"),
    [
        ({"name": "h1000"}, "use one of a100, h100"),
        ({}, "has no flops_per_second"),
        ({"name": "h100", "rates": [{"element_type": "f65"}]}, "no element type `f65`"),
        ({"name": "h100", "rates": [{"element_type": "f8"}]}, "flops_per_second is 0"),
        (
            {"name": "h100", "rates": [{"element_type": "f8", "flops_per_second": 1}] * 2},
            "two rates",
        ),
        (
            {"name": "h100", "host_link": {"bytes_per_second": -1}},
            "host_link.bytes_per_second is -1",
        ),
        ({"name": "h100", "flops_per_second": "NaN"}, "flops_per_second is nan"),
        ({"name": "h100", "product_efficiency": 65}, "product_efficiency is 65"),
        ({"name": "h100", "network": {"efficiency": 0}}, "network.efficiency is 0"),
        ({"name": "h100", "reserved_memory_bytes": 2**40}, "all of the memory is reserved"),
        ({"name": "h100", "memory_bytes": 0}, "memory_bytes is 0"),
        ({"name": "h100", "network": {"bytes_per_second": "Infinity"}}, "bytes_per_second is inf"),
        ({"name": "h100", "fast_link": {"latency_seconds": -1}}, "latency_seconds is -1"),
        ({"name": "tpu-v4", "torus": {"shape": [4, -4]}}, "shape of the torus"),
        ({"name": "h100", "torus": {"dimensions": 7}}, "7 dimensions"),
        (SLOW | {"network": None, "domain_size": 2}, "has no network"),
        (pins("Z"), "`Z`, which no mesh has"),
        (pins("X", "X"), "pinned twice"),
        (pins("X", kind="DEDICATED"), "has no axes[0].link.bytes_per_second"),
        (pins("X", "Y") | {"domain_size": 2}, "span 4 devices, but a domain has 2"),
        (pins("X") | {"torus": {"shape": [3]}}, "has 3, which is no multiple of that"),
    ],
)
def test_bad_hardware_is_refused(shardc, hardware, cause):
    done = shardc.run("compile", "-", stdin=request(MATMUL, hardware))
    assert done.returncode == 3
    assert cause in done.stderr
    assert "options.hardware" in done.stderr
    assert "[INVALID_HARDWARE]" in done.stderr


def test_text_labels_times_as_estimates(shardc):
    text = shardc.output("compile", named("llm_train_fsdp_tp").path, "--hardware", "b200")
    for words in ("estimates for b200", "est. exposed", "by axis", "live at the estimated peak"):
        assert words in text
    assert "estimate" not in shardc.output("compile", MATMUL)


def test_capabilities_list_the_profiles(shardc):
    profiles = json.loads(shardc.output("capabilities", "--format", "json"))["hardware"]
    names = ["a100", "h100", "h200", "b200", "gb200-nvl72", "mi300x"]
    names += ["tpu-v4", "tpu-v5e", "tpu-v5p", "tpu-v6e", "tpu7x", "tpu7x-core"]
    assert [profile["name"] for profile in profiles] == names
    # A listed profile, without its name, is the same hardware.
    for profile in profiles:
        named_step, own_step = (
            timed(shardc, MATMUL, hardware)["summary"]["timing"]["step_seconds"]
            for hardware in ({"name": profile["name"]}, profile | {"name": ""})
        )
        assert named_step == own_step


def test_the_largest_timeline_is_bounded(shardc):
    program = named("scale_llama3_405b")
    options = {"hardware": {"name": "h100"}, "no_search": True}
    text = {"program": {"text": program.text}, "options": options, "parts": ["PART_TIMELINE"]}
    plan = shardc.compile("-", stdin=json.dumps(text))
    spans = plan["timeline"]["compute"]
    assert len(spans) <= 20_000
    assert len(plan["timeline"]["memory"]) <= 4_000
    busy = sum(span["busy_seconds"] for span in spans)
    assert busy == pytest.approx(plan["summary"]["timing"]["compute_seconds"])
    check_memory(plan)
