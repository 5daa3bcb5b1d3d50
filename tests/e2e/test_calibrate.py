"""shardc calibrate: what it reads, and that its profile gives the measured times back."""

import gzip
import json

import pytest

SIZES = [4**power for power in range(5, 17)]


def seconds_of(size, devices, passes, rate):
    """A machine with a latency of 40 us."""
    return 40e-6 + passes * size * (devices - 1) / devices / rate


def nccl_log(test="all_reduce", hosts=1, chips=8, rate=150e9, named=True, root=True):
    devices, passes = hosts * chips, 2 if test == "all_reduce" else 1
    lines = [f"# Collective test starting: {test}_perf"] if named else []
    lines.append("# Using devices")
    for rank in range(devices):
        lines.append(
            f"#  Rank {rank:2} Group  0 Pid 41 on node{rank // chips} device  {rank % chips} "
            "[0x18] NVIDIA H100 80GB HBM3"
        )
    lines.append("#                    out-of-place                       in-place")
    lines.append("#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw")
    for size in SIZES:
        seconds = seconds_of(size, devices, passes, rate)
        algbw = size / seconds / 1e9
        figures = f"{seconds * 1e6:.2f} {algbw:.2f} {algbw * passes * (1 - 1 / devices):.2f} 0"
        redop = "sum" if "reduce" in test else "none"
        lines.append(f"  {size} {size // 4} float {redop} {'-1' * root} {figures} {figures}")
    return "\n".join([*lines, "# Avg bus bandwidth    : 91.2", ""])


def calibrate(shardc, text, *flags):
    return json.loads(shardc.output("calibrate", "-", "--format", "json", *flags, stdin=text))


def read(shardc, text, *flags):
    found = calibrate(shardc, text, *flags)["measurements"]
    return [(one["subject"], pytest.approx(one["measured_seconds"], rel=1e-3)) for one in found]


def all_reduce_seconds(shardc, profile, devices, size):
    flags = ["--mesh", f"x={devices}", "--type", f"{size // 4}xf32", "--hardware", profile]
    ends = ["--from", "P(None, unreduced={'x'})", "--to", "P(None)"]
    plan = json.loads(shardc.output("reshard", *flags, *ends, "--format", "json"))
    (collective,) = plan["schedule"]["collectives"]
    assert collective["duration_seconds"] == plan["summary"]["timing"]["step_seconds"]
    return collective["duration_seconds"]


@pytest.mark.parametrize("rate", [40e9, 150e9, 900e9])
def test_the_profile_gives_the_times_back(shardc, tmp_path, rate):
    logs = [tmp_path / "a.log", tmp_path / "b.log.gz"]
    logs[0].write_text(nccl_log("all_gather", rate=rate))
    logs[1].write_bytes(gzip.compress(nccl_log(rate=rate).encode()))
    profile = tmp_path / "cluster.json"
    done = shardc.run("calibrate", *logs, "-o", profile)
    assert "fitted to 24 timings" in done.stderr
    assert json.loads(profile.read_text())["name"] == "h100"
    for size in (3 << 10, 3 << 20, 3 << 28):
        seconds = all_reduce_seconds(shardc, profile, 8, size)
        assert seconds == pytest.approx(seconds_of(size, 8, 2, rate), rel=0.05)


def test_a_slow_network_leaves_the_rest_alone(shardc, tmp_path):
    fit = calibrate(shardc, nccl_log(hosts=4, chips=1, rate=5e9))
    assert fit["median_error"] < 0.03 < 0.3 < fit["median_error_before"]
    changed = {figure["field"].split(".")[0] for figure in fit["figures"]}
    assert "network" in changed
    assert changed <= {"network", "launch_seconds"}
    (tmp_path / "cluster.json").write_text(json.dumps(fit["hardware"]))
    again = calibrate(
        shardc, nccl_log(hosts=4, chips=1, rate=5e9), "--hardware", tmp_path / "cluster.json"
    )
    assert again["median_error_before"] == pytest.approx(fit["median_error"])


def test_each_type_of_product_gets_its_rate(shardc):
    rows = [
        f"{dtype},{n},{n},{n},{2 * n**3 / rate}"
        for dtype, rate in (("torch.bfloat16", 500e12), ("fp32", 50e12))
        for n in (8192, 16384, 32768)
    ]
    fit = calibrate(shardc, "\n".join(["dtype,m,n,k,seconds", *rows]), "--hardware", "h100")
    after = {figure["field"]: figure["after"] for figure in fit["figures"]}
    assert after["product_efficiency"] == pytest.approx(500 / 990, rel=0.03)
    assert after["rates[f32].efficiency"] == pytest.approx(50 / 495, rel=0.03)


@pytest.mark.parametrize(
    "change",
    [
        lambda log: log.replace("\n", "\r\n"),
        lambda log: log.replace("\n", "\n[1,0]<stdout>:"),
        lambda log: log.replace("\n", "\n 0: "),
        lambda log: log.replace("\n", "\nnode0:41:41 [0] NCCL INFO comm 0x7f rank 0 nranks 8\n"),
        lambda log: nccl_log(named=False, root=False),
        lambda log: log.replace("sum -1", "sum -1[1,0]<stdout>:"),
        lambda log: log.replace("sum -1", "sum -1[0]"),
    ],
)
def test_logs_as_jobs_leave_them(shardc, change):
    wanted = [
        (f"all_reduce of {size} bytes on 8 devices in 1 node", seconds_of(size, 8, 2, 150e9))
        for size in SIZES
    ]
    assert read(shardc, change(nccl_log())) == wanted


def test_one_log_may_hold_several_tests(shardc):
    fit = calibrate(shardc, nccl_log("alltoall") + nccl_log("broadcast") + nccl_log(hosts=2))
    subjects = [one["subject"] for one in fit["measurements"]]
    assert subjects[:: len(SIZES)] == [
        "all_to_all of 1024 bytes on 8 devices in 1 node",
        "all_reduce of 1024 bytes on 16 devices in 2 nodes",
    ]
    assert "no model of broadcast_perf" in fit["diagnostics"][0]["cause"]


@pytest.mark.parametrize(
    "table",
    [
        "kind,devices,bytes,seconds\nall_gather,8,1048576,0.0012345\n",
        '\ufeffRun 7\n\nOp,GPUs,Size (B),Time (us),Why\nAllGather,8,"1,048,576","1,234.5","a, b"\n',
        "op;gpus;size [MiB];latency_ms\rall-gather;8;1;1,2345\r;;;\r",
        "op;gpus;bytes;time_us\nall_gather;8;1.048.576;1.234,5\n",
        "| op | ranks | size | time |\n|---|---|---|---|\n| all_gather | 8 | 1M | 1234.5 µs |\n",
        "# op  ranks  size  time (ms)\nall_gather   8  1024KiB  1.2345\n",
        "collective\tworld_size\tbytes\tbusbw\nall_gather\t8\t1048576\t0.74322\n",
        "op,gpus,size,algbw (GB/s)\nall_gather,8,1M,0.84939\n",
    ],
)
def test_tables_as_people_save_them(shardc, table):
    wanted = [("all_gather of 1048576 bytes on 8 devices", 0.0012345)]
    assert read(shardc, table, "--hardware", "h100") == wanted


def test_a_rate_stands_for_the_time_of_a_product(shardc):
    table = "M,N,K,dtype,TFLOP/s\n1000,2000,4000,bf16,400\n"
    wanted = [("matmul of 16000000000 flops in bf16", 40e-6)]
    assert read(shardc, table, "--hardware", "h100") == wanted


@pytest.mark.parametrize(
    ("chip", "profile"),
    [
        ("NVIDIA A100-SXM4-80GB", "a100"),
        ("NVIDIA GB200", "gb200-nvl72"),
        ("AMD Instinct MI300X", "mi300x"),
        ("TPU v5 lite", "tpu-v5e"),
        ("NVIDIA A100-SXM4-40GB", None),
        ("NVIDIA A100 80GB PCIe", None),
        ("NVIDIA H100 NVL", None),
        ("NVIDIA GH200 144G HBM3e", None),
    ],
)
def test_another_model_of_a_chip_is_not_taken_for_it(shardc, chip, profile):
    log = nccl_log().replace("NVIDIA H100 80GB HBM3", chip)
    done = shardc.run("calibrate", "-", stdin=log)
    if profile is None:
        assert f"{chip}, which has no built-in profile" in done.stderr
    else:
        assert json.loads(done.stdout)["name"] == profile


@pytest.mark.parametrize(
    ("seconds", "doubt"), [(1.7e-3, None), (1.7, "as slow"), (1.7e-6, "as fast")]
)
def test_a_time_in_the_wrong_unit_is_doubted(shardc, seconds, doubt):
    table = f"dtype,m,n,k,seconds\nbf16,8192,8192,8192,{seconds}\n"
    warnings = calibrate(shardc, table, "--hardware", "h100")["diagnostics"]
    causes = [each["cause"] for each in warnings if each["code"] == "UNLIKELY_TIMING"]
    assert [doubt in cause for cause in causes] == [True] if doubt else causes == []


HEADER = "kind,devices,nodes,bytes,seconds\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello\n", "no timing that can be used"),
        (HEADER + "all_reduce,8,1,1024,1e-5\n", "which chip was timed"),
        (HEADER + "all_reduce,8,3,1024,1e-5\n", "<stdin>:2:1: error: 8 devices do not lie evenly"),
        (HEADER + "all_reduce,8,1,1,024,1e-5\n", "more cells than the header"),
        (HEADER + "all_reduce,8,1,1024,-1\n", "`-1` is not a figure"),
        (HEADER + "all_reduce,8,1,1024,1e999\n", "too large"),
        (HEADER + "all_reduce,1,1,1024,1\n", "fewer than two devices"),
        (HEADER + ",8,1,1024,1\n", "nothing says what the row times"),
        ("kind,devices,bytes,time\nall_reduce,8,1024,12\n", "`12` has no unit"),
        ("kind;devices;bytes;us\nall_reduce;8;1024;1,234\n", "may have a decimal comma"),
        ("dtype,m,n,k,us\nf17,8,8,8,3\n", "no element type `f17`"),
        ("m,n,k,us\n8,8,8,3\n", "the row has no element type"),
        (nccl_log("all_gather", named=False), "--kind all_gather"),
        (nccl_log().replace("Rank  7", ""), "on the 7 devices that are listed"),
        (nccl_log().replace("Rank", ""), "which devices ran"),
        (nccl_log(chips=16), "the profile's domain has 8"),
    ],
    ids=lambda text: "log" if len(text) > 99 else None,
)
def test_what_cannot_be_read_is_refused(shardc, text, message):
    done = shardc.run("calibrate", "-", stdin=text)
    assert (done.returncode, done.stdout) == (3, "")
    assert message in done.stderr
    assert "[INVALID_MEASUREMENTS]" in done.stderr


def test_doubts_are_warnings(shardc):
    rows = "all_reduce,8,1,1024,1e-5\nall_reduce,8,1,1024,1e-2\nall_reduce,8,1,2048,n/a\n"
    done = shardc.run("calibrate", "-", "--hardware", "h100", stdin=HEADER + rows)
    assert "<stdin>:4:1: warning: a row is left out, as it has no time" in done.stderr
    assert "[POOR_FIT]" in done.stderr
    other = shardc.run("calibrate", "-", "--hardware", "a100", stdin=nccl_log())
    assert "[OTHER_CHIP]" in other.stderr
