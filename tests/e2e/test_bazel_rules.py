"""The Bazel rules, from a separate workspace that takes shardc from a git URL."""

import contextlib
import dataclasses
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.tools.packages import package
from tests.tools.programs import ROOT
from tests.tools.server import serving

# What the rules and a build from source need. The test data would only slow the clone.
SOURCES = ["BUILD", "MODULE.bazel", "WORKSPACE", "bazel", "client", "core", "proto", "server"]

# Bazel's own files load these, and it would download them. A user's workspace has the real ones.
FORWARD = "def {0}(**kw):\n    native.{0}(**kw)\n"
BAZELS_OWN = {
    "rules_cc": {
        "cc/BUILD": "",
        "cc/defs.bzl": "".join(
            map(FORWARD.format, ["cc_library", "cc_toolchain", "cc_toolchain_suite"])
        ),
    },
    "rules_python": {
        "python/BUILD": "",
        "python/defs.bzl": "".join(map(FORWARD.format, ["py_binary", "py_library", "py_test"])),
    },
    "bazel_skylib": {"BUILD": "", "bzl_library.bzl": "def bzl_library(**kw):\n    pass\n"},
}

BAZELS_OWN_MODULES = [
    "apple_support",
    "buildozer",
    "platforms",
    "protobuf",
    "rules_cc",
    "rules_java",
    "rules_license",
    "rules_proto",
    "rules_python",
    "zlib",
]

HOST_PLATFORM = 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")'

MODULE = """
bazel_dep(name = "shardc")
git_override(module_name = "shardc", remote = "{url}", commit = "{commit}")
shardc_release = use_repo_rule("@shardc//client/bazel:release.bzl", "shardc_release")
shardc_release(name = "shardc_release", path = "release")
register_toolchains("@shardc_release//:toolchain")
"""

GIT_REPOSITORY = """
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
git_repository(name = "shardc", remote = "{url}", branch = "main")
"""

MORE_TARGETS = """
shardc_plan(
    name = "tuned",
    src = "matmul.mlir",
    allow = ["UNUSED_MESH_AXIS"],
    arguments = {"1": "P()"},
    hardware_file = "chip",
    results = {"0": "P('X', None)"},
    strict = True,
)
shardc_plan(
    name = "dear",
    src = "matmul.mlir",
    max_collectives = 0,
    results = {"0": "P()"},
    tags = ["manual"],
)
shardc_plan(name = "pinned", src = "matmul.mlir", server_version = "9.9", tags = ["manual"])
shardc_test(
    name = "tolerant_test",
    src = "matmul.mlir",
    arguments = {"0": "P('X', 'Y')"},
    baseline = "matmul.baseline.json",
    tags = ["manual"],
    tolerance = "1%",
)
shardc_test(name = "audit_test", src = "dump.txt", audit = True, max_bytes = 0, tags = ["manual"])
cc_library(name = "own", tags = ["manual"])
shardc_test(name = "new_test", src = "matmul.mlir", baseline = "new.json", tags = ["manual"])
"""


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@dataclasses.dataclass
class Workspace:
    path: Path
    output_base: Path

    def bazel(self, *words, status=0):
        """What Bazel says. It cannot see the conda environment, but for its JVM."""
        prefix = os.environ["CONDA_PREFIX"]
        startup = [
            "--nohome_rc",
            "--max_idle_secs=300",
            f"--server_javabase={prefix}/lib/jvm",
            f"--output_user_root={prefix}/share/bazel",
            f"--output_base={self.output_base}",
            "--host_jvm_args=-XX:TieredStopAtLevel=1",
            "--host_jvm_args=-XX:+UseSerialGC",
        ]
        done = subprocess.run(
            [f"{prefix}/bin/bazel-real", *startup, *words],
            cwd=self.path,
            env={"PATH": "/usr/bin:/bin", "HOME": str(self.path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    def append(self, name, text):
        with (self.path / name).open("a") as file:
            file.write(text)


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository of this checkout's sources, committed or not."""
    path = tmp_path_factory.mktemp("git")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", f"--git-dir={path}"]
    for words in (["init", "-b", "main"], ["add", *SOURCES], ["commit", "-m", "Sources"]):
        command = [*git, f"--work-tree={ROOT}", *words]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    return path.as_uri()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, git_url, shardc, server_binary):
    """The example, with a release that is packed. As a module it takes one that is unpacked."""
    top = tmp_path_factory.mktemp("bazel")
    example = Workspace(top / "workspace", top / "output")
    shutil.copytree(
        ROOT / "examples" / "bazel",
        example.path,
        ignore=shutil.ignore_patterns("bazel-*", "release"),
    )
    local = re.compile(r"local_repository\(.*?\)", re.DOTALL)
    text = local.sub(GIT_REPOSITORY.format(url=git_url), (example.path / "WORKSPACE").read_text())
    text = text.replace('path = "release"', 'path = "release.tar.gz"')
    write_tree(example.path, {"WORKSPACE": text, "chip": '{"name": "h100"}'})
    (archive,) = package(top / "dist", shardc.path, server_binary).glob("*.tar.gz")
    shutil.unpack_archive(archive, example.path / "release", filter="data")
    archive.rename(example.path / "release.tar.gz")
    example.append("BUILD", MORE_TARGETS)
    example.append(".bazelrc", "common --repository_disable_download\ntest --test_output=errors\n")
    example.append(".bazelrc", "common --repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1\n")
    # Bazel's own tools come from the environment, which may lie under /tmp.
    example.append(".bazelrc", "common --noincompatible_sandbox_hermetic_tmp\n")
    for name, files in BAZELS_OWN.items():
        write_tree(
            top / name, {"WORKSPACE": "", "MODULE.bazel": f"module(name = {name!r})"} | files
        )
        example.append(".bazelrc", f"common --override_repository={name}={top / name}\n")
    yield example
    example.bazel("shutdown")


@contextlib.contextmanager
def restoring(*paths):
    before = [path.read_bytes() for path in paths]
    try:
        yield
    finally:
        for path, content in zip(paths, before):
            path.write_bytes(content)


def test_plans_are_made_by_one_worker_and_nothing_of_our_build(workspace, shardc):
    said = workspace.bazel("build", "//...", "--worker_verbose")
    assert re.search(r"processes:.* 3 worker", said), said
    assert len(list(workspace.output_base.glob("bazel-workers/*ShardcPlan.log"))) == 1
    made = workspace.path / "bazel-bin"
    program = workspace.path / "matmul.mlir"
    assert json.loads((made / "matmul.plan.json").read_text()) == shardc.compile(program)
    flags = ["--arg=1=P()", "--result=0=P('X', None)", "--hardware=h100"]
    flags += ["--strict", "--allow=UNUSED_MESH_AXIS"]
    assert json.loads((made / "tuned.plan.json").read_text()) == shardc.compile(program, *flags)
    assert '"Y"=4' in (made / "matmul_on_8.stablehlo.mlir").read_text()
    assert not (workspace.output_base / "external" / "prefix").exists()


def test_a_budget_of_zero_fails_the_build_with_or_without_a_worker(workspace):
    for strategy in ["worker", "sandboxed"]:
        said = workspace.bazel("build", "//:dear", f"--strategy=ShardcPlan={strategy}", status=1)
        assert "but --max-collectives is 0" in said


def test_a_new_all_gather_fails_the_test_until_the_baseline_is_updated(workspace):
    program, baseline = workspace.path / "matmul.mlir", workspace.path / "matmul.baseline.json"
    workspace.bazel("test", "//:matmul_test")
    with restoring(program, baseline):
        whole_rows = 'sdy.sharding = #sdy.sharding<@mesh, [{"X"}, {}]>, jax.result_info'
        program.write_text(program.read_text().replace("jax.result_info", whole_rows))
        said = workspace.bazel("test", "//:matmul_test", status=3)
        assert re.search(r"collectives added\n.*\n +\+ +all_gather +Y ", said), said
        assert "bazel run //:matmul_test.update" in said
        workspace.bazel("run", "//:matmul_test.update")
        assert "ALL_GATHER" in baseline.read_text()
        workspace.bazel("test", "//:matmul_test")


def test_a_test_takes_a_tolerance_and_audits_a_dump(workspace):
    shutil.copy(ROOT / "tests" / "compiled" / "llm_mlp_2d.gpu.hlo", workspace.path / "dump.txt")
    said = workspace.bazel("test", "//:tolerant_test", "//:audit_test", status=3)
    assert "(1% is allowed)" in said
    assert "but --max-bytes is 0 bytes" in said


def test_the_update_target_creates_a_baseline(workspace):
    assert "bazel run //:new_test.update" in workspace.bazel("test", "//:new_test", status=3)
    workspace.bazel("run", "//:new_test.update")
    made, kept = workspace.path / "new.json", workspace.path / "matmul.baseline.json"
    assert made.read_text() == kept.read_text()


def test_a_server_is_used_and_its_version_is_pinned(workspace, server_binary):
    with serving(server_binary, "--max-devices", "4") as server:
        remote = f"--@shardc//client/bazel:server={server.address}"
        workspace.bazel("test", remote, "//:matmul", "//:matmul_test")
        said = workspace.bazel("build", "-k", remote, "//:matmul_on_8", "//:pinned", status=1)
    assert "TOO_MANY_DEVICES" in said
    assert ", not 9.9;" in said


def assert_builds_from_source_with_a_compiler_of_its_own(workspace, *flags):
    """As far as analysis: the whole build would take as long as shardc's own."""
    prefix = os.environ["CONDA_PREFIX"]
    flags = [*flags, f"--repo_env=CONDA_PREFIX={prefix}", "--host_cxxopt=-std=c++11"]
    query = 'mnemonic("CppCompile", deps(//:matmul))'
    said = workspace.bazel("aquery", query, "--noinclude_artifacts", *flags)
    compilers = re.findall(r"Command Line: \(exec (\S+)", said)
    assert (set(compilers), len(compilers) > 100) == ({f"{prefix}/bin/clang++"}, True)
    assert "-std=c++11" not in said
    # This workspace has no compiler, and must not have been given ours.
    assert "Unable to find a CC toolchain" in workspace.bazel("build", "//:own", *flags, status=1)


def test_a_build_from_source(workspace):
    path = workspace.path / "WORKSPACE"
    with restoring(path):
        source = 'load("@shardc//client/bazel/source:source.bzl", "shardc_from_source")\n'
        path.write_text(
            path.read_text().split('load("@shardc')[0] + source + "shardc_from_source()"
        )
        assert_builds_from_source_with_a_compiler_of_its_own(workspace)


def test_the_rules_work_as_a_module(workspace, git_url, tmp_path):
    commit = subprocess.check_output(["git", "ls-remote", git_url, "main"], text=True).split()[0]
    (workspace.path / "MODULE.bazel").write_text(MODULE.format(url=git_url, commit=commit))
    flags = ["--enable_bzlmod", "--noenable_workspace", "--lockfile_mode=off"]
    flags.append(f"--registry={tmp_path.as_uri()}")
    shutil.copytree(workspace.output_base / "install" / "platforms", tmp_path / "platforms")
    for name in BAZELS_OWN_MODULES:
        module = f"module(name = {name!r})\n" + (HOST_PLATFORM if name == "platforms" else "")
        write_tree(tmp_path / name, BAZELS_OWN.get(name, {}) | {"MODULE.bazel": module})
        flags.append(f"--override_module={name}={tmp_path / name}")
    workspace.bazel("test", "//:matmul", "//:matmul_test", *flags)
    from_source = "--extra_toolchains=@shardc//client/bazel/source:toolchain"
    assert_builds_from_source_with_a_compiler_of_its_own(workspace, from_source, *flags)
