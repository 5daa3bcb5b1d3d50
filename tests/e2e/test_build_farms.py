"""What a build depends on: digests, output files, budgets, baselines and many files at once."""

import contextlib
import gzip
import json
import os
import pty
import re
import resource
import stat
import subprocess

import pytest

from tests.e2e.test_cli import CONTRACTING, DYNAMIC, EXAMPLES, MODEL
from tests.tools.programs import ROOT
from tests.tools.server import serving

OUTER = EXAMPLES / "seed_matmul_outer.mlir"
GATHER = ["--result", "0=P('X', None)"]
PROGRAMS = [MODEL, OUTER, EXAMPLES / "loop.json", CONTRACTING, EXAMPLES / "mlp.json"]


def moved_and_renamed(text):
    """The same program, further down its file, with other names and with a location."""
    text = text.replace("%0", "%product").replace('"result"', '"out"')
    return "\n\n" + text.replace("-> tensor<8x32xf32>\n", '-> tensor<8x32xf32> loc("a.py":7:1)\n')


# Digests


def test_the_request_digest_is_found_without_compiling(shardc):
    assert shardc.output("digest", OUTER) == shardc.compile(OUTER)["request_digest"] + "\n"
    assert re.fullmatch(r"[0-9a-f]{64}\n", shardc.output("digest", "-", stdin="not a program"))


def test_the_request_digest_ignores_the_spelling_of_the_request(shardc, tmp_path):
    text = OUTER.read_text()
    parts = ["PART_DIGEST", "PART_SCHEDULE", "PART_BOUNDARY", "PART_UNSEARCHED", "PART_DIGEST"]
    spellings = [
        gzip.compress(text.encode()),
        text.encode("utf-16"),
        json.dumps({"program": {"text": text}}).encode(),
        json.dumps({"parts": parts, "options": {}, "program": {"text": text}}).encode(),
    ]
    for content in spellings:
        (tmp_path / "other").write_bytes(content)
        assert shardc.compile(tmp_path / "other") == shardc.compile(OUTER)


def test_each_flag_that_changes_the_reply_changes_the_request_digest(shardc):
    changes = [
        [],
        GATHER,
        ["--arg", GATHER[1]],
        ["--mesh", "X=2,Y=4"],
        ["--size", "0=0:8"],
        ["--no-search"],
        ["--memory-limit", "1GiB"],
        ["--hardware", "h100"],
        ["--hardware", "a100"],
        ["--hardware", "h100", "--minimize-bytes"],
        ["--values"],
        ["--format", "stablehlo"],
    ]
    assert len({shardc.output("digest", OUTER, *flags) for flags in changes}) == len(changes)


def test_names_and_locations_are_in_the_request_digest_but_not_the_plan_digest(shardc):
    plan = shardc.compile(CONTRACTING)
    moved = shardc.compile("-", stdin=moved_and_renamed(CONTRACTING.read_text()))
    assert moved["schedule"]["collectives"][0]["location"]["origin"]["file"] == "a.py"
    assert moved["plan_digest"] == plan["plan_digest"]
    assert moved["request_digest"] != plan["request_digest"]


def test_a_spec_with_or_without_its_last_none_has_one_plan_digest(shardc):
    plans = [shardc.compile(OUTER, "--result", f"0={spec}") for spec in ["P('X')", "P('X', None)"]]
    assert plans[0]["plan_digest"] == plans[1]["plan_digest"]
    assert plans[0]["plan_digest"] != shardc.compile(OUTER)["plan_digest"]


# Same request, same bytes


@pytest.fixture(scope="module")
def replicas(server_binary):
    with serving(server_binary) as first, serving(server_binary) as second:
        yield first, second


@pytest.mark.parametrize(
    "words",
    [
        ["compile", *PROGRAMS],
        ["compile", *PROGRAMS, "--format", "json", "--values"],
        ["compile", *PROGRAMS, "--format", "json", "--hardware", "h100"],
        ["compile", *PROGRAMS, "--format", "trace", "--hardware", "h100"],
        ["compile", *PROGRAMS, "--format", "stablehlo"],
        ["sweep", MODEL, "--devices", "8", "--hardware", "h100", "--format", "json"],
        ["explain", MODEL, "--format", "json", "--no-suggestions"],
        ["explain", OUTER, *GATHER],
        ["report", MODEL, "--hardware", "h100"],
        ["convert", MODEL],
        ["digest", MODEL],
    ],
    ids=lambda words: " ".join(word for word in words if isinstance(word, str)),
)
def test_outputs_are_identical_across_runs_replicas_and_jobs(shardc, replicas, words):
    ways = [[], [], *(["--server", replica.address] for replica in replicas)]
    if words[0] in ("compile", "sweep"):
        ways = [[*way, "--jobs", jobs] for way, jobs in zip(ways, [1, 8, 2, 5])]
    runs = [shardc.run(*words, *way) for way in ways]
    assert (runs[0].returncode, bool(runs[0].stdout)) == (0, True), runs[0].stderr
    assert len({(run.returncode, run.stdout, run.stderr) for run in runs}) == 1


def test_a_plan_holds_no_path(shardc, tmp_path):
    (tmp_path / "elsewhere.mlir").write_bytes(MODEL.read_bytes())
    for form in ["text", "json", "stablehlo"]:
        here = shardc.output("compile", MODEL, "--format", form)
        assert shardc.output("compile", tmp_path / "elsewhere.mlir", "--format", form) == here


def test_a_plan_from_another_version_is_refused(shardc, replicas):
    words = ["compile", OUTER, "--server", replicas[0].address, "--server-version"]
    version = shardc.output("--version").split()[1]
    assert shardc.output(*words, version) == shardc.output(*words, "same")
    done = shardc.run(*words, "0.0.1")
    assert (done.returncode, done.stdout) == (4, "")
    assert f"from shardc {version}, not 0.0.1" in done.stderr


# Output files


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "plan"
    path.write_text("old")
    return path


def test_an_output_replaces_the_file_behind_a_link_and_keeps_its_mode(shardc, old):
    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to(old.name)
    with old.open() as reader:
        assert shardc.output("compile", OUTER, "-o", link) == ""
        assert reader.read() == "old"
    assert old.read_text() == shardc.output("compile", OUTER)
    assert (link.is_symlink(), stat.S_IMODE(old.stat().st_mode)) == (True, 0o640)


@pytest.mark.parametrize(
    ("words", "exit_code"),
    [
        ([OUTER, "--mesh", "X=0"], 3),
        ([OUTER, "--timeout", "0"], 4),
        ([CONTRACTING, "--max-bytes", "0"], 1),
        ([CONTRACTING, "--strict"], 1),
        ([OUTER, "absent.mlir"], 2),
    ],
)
def test_a_failure_writes_nothing(shardc, old, words, exit_code):
    assert shardc.run("compile", *words, "--output", old).returncode == exit_code
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


def test_a_write_that_fails_halfway_leaves_the_old_file(shardc, old):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    command = [shardc.path, "compile", OUTER, "-o", old]
    done = subprocess.run(command, preexec_fn=limit_files, capture_output=True, check=False)
    assert (done.returncode, b"cannot write" in done.stderr) == (2, True)
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


def test_standard_output_and_pipes_are_written_to(shardc, old):
    plan = shardc.output("compile", OUTER)
    assert shardc.output("compile", OUTER, "-o", "-") == plan
    assert shardc.output("compile", OUTER, "-o", "/dev/stdout") == plan
    with old.open("a") as log:
        subprocess.run([shardc.path, "compile", OUTER, "-o", "/dev/stdout"], stdout=log, check=True)
    assert old.read_text() == "old" + plan
    pipe = old.with_name("pipe")
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        shardc.output("compile", OUTER, "-o", pipe)
        assert (reader.read(), pipe.is_fifo()) == (plan, True)


def test_a_difference_is_a_result_and_is_written(shardc, old):
    assert shardc.run("diff", OUTER, CONTRACTING, "-o", old).returncode == 1
    assert "all_reduce" in old.read_text()


# Budgets and --strict


@pytest.mark.parametrize(
    ("flag", "figure"),
    [
        ("--max-bytes", lambda summary: summary["bytes_per_device"]),
        ("--max-memory", lambda summary: summary["peak_memory_bytes"]),
        ("--max-fused-memory", lambda summary: summary["memory"]["peak_bytes"]),
        ("--max-collectives", lambda summary: summary["collective_count"]),
    ],
)
def test_a_budget_holds_up_to_its_figure(shardc, flag, figure):
    cost = int(figure(shardc.compile(CONTRACTING)["summary"]))
    plan = shardc.output("compile", CONTRACTING, flag, cost)
    for budget in (cost - 1, 0):
        done = shardc.run("compile", CONTRACTING, flag, budget)
        assert (done.returncode, done.stdout) == (1, plan)
        assert re.search(rf" {cost:,} .*, but {flag} is {budget:,}.*\[OVER_BUDGET]\n$", done.stderr)


def test_a_plan_without_traffic_keeps_budgets_of_zero(shardc):
    assert shardc.run("compile", OUTER, "--max-bytes", 0, "--max-collectives", 0).returncode == 0


def test_the_time_budget(shardc):
    step = shardc.compile(MODEL, "--hardware", "h100")["summary"]["timing"]["step_seconds"]
    words = ["compile", MODEL, "--hardware", "h100", "--max-step-seconds"]
    assert [shardc.run(*words, step * share).returncode for share in (1.01, 0.99, 0)] == [0, 1, 1]


@pytest.mark.parametrize(
    "flag", ["--max-bytes", "--max-memory", "--max-fused-memory", "--max-step-seconds"]
)
def test_a_budget_does_not_pass_on_an_inexact_figure(shardc, flag):
    def run(*more):
        return shardc.run("compile", "-", "--hardware", "h100", flag, *more, stdin=DYNAMIC)

    done = run(10**6)
    assert (done.returncode, done.stderr.endswith("[INEXACT_FIGURE]\n")) == (1, True)
    assert run(10**6, "--allow-inexact").returncode == 0
    assert run(10**6, "--size", "0=0:10").returncode == 0
    assert run(0, "--allow-inexact").returncode == 1


@pytest.mark.parametrize("command", ["compile", "verify", "explain"])
def test_strict_fails_on_a_warning_that_is_not_allowed(shardc, command):
    assert shardc.run(command, OUTER, "--strict").returncode == 0
    done = shardc.run(command, CONTRACTING, "--strict", "--allow", "OTHER")
    assert (done.returncode, "add --allow UNUSED_MESH_AXIS" in done.stderr) == (1, True)
    allowed = shardc.run(command, CONTRACTING, "--strict", "--allow", "OTHER,UNUSED_MESH_AXIS")
    assert (allowed.returncode, "[UNUSED_MESH_AXIS]" in allowed.stderr) == (0, True)


@pytest.mark.parametrize(
    "text", ['{"name": "h100", "domain_size": 2}', 'name:"h100" domain_size:2']
)
def test_a_profile_comes_from_a_file(shardc, old, text):
    old.write_text(text)
    slow, fast = (shardc.compile(MODEL, "--hardware", chip)["summary"] for chip in (old, "h100"))
    assert slow["timing"]["step_seconds"] > fast["timing"]["step_seconds"]
    old.write_text(text.replace("domain_size", "domain"))
    done = shardc.run("compile", MODEL, "--hardware", old)
    assert (done.returncode, f"{old} is not a hardware profile" in done.stderr) == (2, True)


# Baselines


def test_a_new_collective_reads_as_a_diff_until_the_baseline_is_updated(shardc, tmp_path):
    path = tmp_path / "baseline.json"
    words = ["compile", OUTER, "--baseline", path, "--format", "stablehlo"]
    assert shardc.output(*words, "--update-baseline") == shardc.export(OUTER)
    assert json.loads(path.read_text())["format_version"] == 1
    assert shardc.run(*words).returncode == 0
    done = shardc.run(*words, *GATHER)
    assert done.returncode == 1
    assert done.stderr.endswith(
        "[BASELINE_DIFFERS]\n\n" + shardc.run("diff", path, OUTER, *GATHER).stdout
    )
    assert re.search(r"\+ +all_gather +Y .* line 3\n", done.stderr)
    assert shardc.run(*words, *GATHER, "--update-baseline", "--max-bytes", 0).returncode == 1
    assert shardc.run(*words).returncode == 0
    shardc.output(*words, *GATHER, "--update-baseline")
    assert shardc.run(*words, *GATHER).returncode == 0


def test_a_baseline_does_not_move_with_lines_or_names_of_values(shardc, tmp_path):
    path = tmp_path / "baseline.json"
    words = ["compile", "-", "--hardware", "h100", "--baseline", path]
    shardc.output(*words, "--update-baseline", stdin=MODEL.read_text())
    before = path.read_text(), path.stat().st_ino
    moved = "\n\n" + re.sub(r"%(\d+)", r"%v\1", MODEL.read_text())
    shardc.output(*words, stdin=moved)
    shardc.output(*words, "--update-baseline", stdin=moved)
    assert (path.read_text(), path.stat().st_ino) == before


def test_a_plan_of_the_first_release_is_a_baseline(shardc):
    path = ROOT / "tests" / "e2e" / "plan_of_first_release.json"
    assert "format_version" not in path.read_text()
    assert shardc.run("compile", CONTRACTING, "--baseline", path).returncode == 0
    assert shardc.run("compile", OUTER, "--baseline", path).returncode == 1


SAVED = ROOT / "tests" / "e2e" / "saved_by_0_2"
PRODUCTION = ROOT / "tests" / "production"


@pytest.mark.parametrize(
    ("program", "flags", "redefined"),
    [
        (PRODUCTION / "limit_that_fits.mlir", [], "peak_memory_bytes"),
        (PRODUCTION / "offload_argument.mlir", [], "host"),
        (PRODUCTION / "f64_rate.mlir", ["--hardware", "a100"], "timing"),
        (SAVED / "fft.mlir", [], "flops_per_device"),
    ],
)
def test_a_redefined_figure_does_not_fail_an_older_baseline(shardc, program, flags, redefined):
    path = SAVED / f"{program.stem}.json"
    saved, summary = (
        json.loads(path.read_text())["summary"],
        shardc.compile(program, *flags)["summary"],
    )
    assert saved.get(redefined, "0") != summary[redefined]
    assert shardc.run("compile", program, *flags, "--baseline", path).returncode == 0
    assert shardc.run("diff", path, program, *flags).returncode == 0


@pytest.mark.parametrize(
    "change",
    [{"flops_per_device": "1"}, {"bytes_per_device": "1"}],
)
def test_an_older_baseline_still_catches_what_kept_its_meaning(shardc, old, change):
    saved = json.loads((SAVED / "limit_that_fits.json").read_text())
    old.write_text(json.dumps(saved | {"summary": saved["summary"] | change}))
    done = shardc.run("compile", PRODUCTION / "limit_that_fits.mlir", "--baseline", old)
    assert (done.returncode, "BASELINE_DIFFERS" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"peak_memory_bytes": "1", "memory": {"peak_bytes": "1"}}, 0),
        ({"timing": {"step_seconds": 1}}, 0),
        ({"flops_per_device": "1"}, 1),
    ],
)
def test_a_baseline_of_the_second_cost_model_holds_only_flops(shardc, old, change, code):
    words = [CONTRACTING, "--hardware", "h100"]
    saved = shardc.compile(*words)
    old.write_text(json.dumps(saved | {"summary": saved["summary"] | {"cost_model": 2} | change}))
    assert shardc.run("compile", *words, "--baseline", old).returncode == code


def test_one_figure_decides_for_limits_budgets_and_the_chip(shardc, tmp_path):
    summary = shardc.compile(PRODUCTION / "limit_that_fits.mlir")["summary"]
    peak = int(summary["peak_memory_bytes"])
    assert peak == int(summary["memory"]["peak_bytes"])
    words = ["compile", PRODUCTION / "limit_that_fits.mlir"]
    chip = tmp_path / "chip.json"
    for bound in (peak, peak - 1):
        for flag in ("--memory-limit", "--max-memory", "--max-fused-memory"):
            assert (shardc.run(*words, flag, bound).returncode == 0) == (bound == peak)
        chip.write_text(json.dumps({"name": "h100", "memory_bytes": bound}))
        timing = shardc.compile(words[1], "--hardware", chip)["summary"]["timing"]
        assert timing["fits"] == (bound == peak)


@pytest.mark.parametrize(
    ("content", "exit_code", "message", "is_replaced"),
    [
        ("", 2, "is not a saved plan", True),
        ('{"meshes": [', 3, "DAMAGED_PLAN", True),
        ('{"format_version": 2, "summary": {}}', 3, "PLAN_TOO_NEW", True),
        (DYNAMIC, 2, "is not a saved plan", False),
    ],
)
def test_a_bad_baseline_is_named(shardc, old, content, exit_code, message, is_replaced):
    old.write_text(content)
    done = shardc.run("compile", OUTER, "--baseline", old)
    assert (done.returncode, str(old) in done.stderr) == (exit_code, True)
    assert message in done.stderr
    shardc.run("compile", OUTER, "--baseline", old, "--update-baseline")
    assert (old.read_text() != content) == is_replaced


@pytest.mark.parametrize(
    "content",
    [b'{"name": "h100", "domain_size": 2}', gzip.compress(DYNAMIC.encode(), mtime=0)[:40]],
    ids=["other JSON", "damaged gzip"],
)
def test_an_update_spares_a_file_that_was_named_by_mistake(shardc, old, content):
    old.write_bytes(content)
    done = shardc.run("compile", OUTER, "--baseline", old, "--update-baseline")
    assert (done.returncode, old.read_bytes()) == (2, content)


def test_a_baseline_is_never_a_standard_stream(shardc):
    done = shardc.run("compile", OUTER, "--baseline", "-")
    assert (done.returncode, "a baseline cannot be -" in done.stderr) == (2, True)


def test_many_programs_have_a_directory_of_baselines(shardc, tmp_path):
    words = ["compile", OUTER, CONTRACTING, "--baseline", f"{tmp_path}/plans/"]
    shardc.output(*words, "--update-baseline")
    shardc.output(*words)
    done = shardc.run(*words, "--result", "0=P()")
    assert (done.returncode, done.stderr.count("BASELINE_DIFFERS")) == (1, 1)
    assert "plans/seed_matmul_outer.plan.json" in done.stderr


# Many files


def test_many_files_are_printed_in_argument_order(shardc):
    each = [f"==> {path} <==\n" + shardc.output("compile", path) for path in PROGRAMS]
    assert shardc.output("compile", *PROGRAMS, "--jobs", 4) == "\n".join(each)


def test_a_bad_file_stops_no_other_and_the_gravest_code_is_returned(shardc, old, tmp_path):
    plans = tmp_path / "a" / "b"
    files = [CONTRACTING, old, "absent.mlir", OUTER]
    done = shardc.run("compile", *files, "--max-bytes=0", "--format=json", "--output-dir", plans)
    assert (done.returncode, done.stdout) == (3, "")
    errors = [line for line in done.stderr.splitlines() if ": error: " in line]
    assert all(str(file) in line for file, line in zip(files[:3], errors, strict=True))
    (made,) = plans.iterdir()
    assert made.name == "seed_matmul_outer.plan.json"
    assert json.loads(made.read_text()) == shardc.compile(OUTER, "--max-bytes=0")


def test_a_terminal_sees_progress_which_is_then_erased(shardc, tmp_path):
    """The first file is a pipe that fills only once the line is due."""
    terminal, device = pty.openpty()
    command = [shardc.path, "compile", "-", OUTER, "--jobs", "1", "-o", tmp_path / "plans"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=device) as process:
        os.close(device)
        # More than a pipe holds, so the wait starts after the command does.
        process.stdin.write(b"\n" * 2**20)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.6)
        process.communicate(OUTER.read_bytes())
    shown = b""
    with open(terminal, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while chunk := screen.read(4096):
            shown += chunk
    assert b"1 of 2 done" in shown
    assert shown.endswith(b"\r\x1b[K")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_flag_files_and_profiles_may_be_saved_on_windows(shardc, old, encoding):
    chip = old.with_name("chip.json")
    chip.write_text('{"name": "h100"}\r\n', encoding=encoding)
    old.write_text(f"--hardware\r\n{chip}\r\n", encoding=encoding)
    expected = shardc.output("compile", CONTRACTING, "--hardware", "h100")
    assert shardc.output("compile", CONTRACTING, f"@{old}") == expected


def test_a_flag_file_has_one_argument_on_each_line(shardc, old):
    old.write_text(f"compile\r\n{OUTER}\n\n--result\n0=P('X', None)\n")
    assert shardc.output(f"@{old}", "--all") == shardc.output("compile", OUTER, *GATHER, "--all")
    assert f"cannot read @{old}" in shardc.run("compile", "--", f"@{old}").stderr
