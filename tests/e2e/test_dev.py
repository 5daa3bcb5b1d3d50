"""The ./dev script, in a scratch checkout with a mock installer, Bazel and shardc."""

import dataclasses
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.tools.programs import ROOT

# What ./dev itself needs. PATH holds nothing else, so no real installer can be found.
UTILITIES = ["bash", "cat", "chmod", "cp", "dirname", "find", "flock", "grep", "mkdir", "rm"]

INSTALLER = """
echo "$*" >>"$HOME/installs"
while [[ $1 != --prefix ]]; do shift; done
cat >/dev/null
echo installer noise
mkdir -p "$2/bin"
if [[ -n $INTERRUPT ]]; then : >"$2/debris"; exit 130; fi
cp "$HOME/bazel-real" "$2/bin"
"""
PYTHON = """
if [[ $2 == pip ]]; then echo "$*" >>"$HOME/installs"; exit "${PIP_STATUS:-0}"; fi
mkdir -p "${!#}/bin" && cp "$HOME/its-python" "${!#}/bin/python"
"""
BAZEL = 'cat >/dev/null; echo bazel noise; exit "${BUILD_STATUS:-0}"'
SHARDC = 'echo "$PWD"; printf "[%s]" "$@"; cat; exit 3'


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{shutil.which('bash')}\n{body}\n")
    path.chmod(0o755)


@dataclasses.dataclass
class Machine:
    home: Path

    def add_installer(self, name="micromamba"):
        write_script(self.home / "bin" / name, INSTALLER)

    def dev(self, *args, stdin="", **variables):
        return subprocess.run(
            [self.home / "my checkout/dev", *args],
            cwd=self.home,
            env={"HOME": self.home, "PATH": self.home / "bin", **variables},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=60,
        )

    def installs(self):
        return [line.split(" --")[0] for line in (self.home / "installs").read_text().splitlines()]


@pytest.fixture
def machine(tmp_path):
    write_script(tmp_path / "bazel-real", BAZEL)
    write_script(tmp_path / "my checkout/bazel-bin/client/shardc", SHARDC)
    for name in ("dev", "environment.yml"):
        shutil.copy(ROOT / name, tmp_path / "my checkout")
    (tmp_path / "bin").mkdir()
    for name in UTILITIES:
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    return Machine(tmp_path)


def test_says_how_to_get_an_installer(machine):
    done = machine.dev("build")
    assert done.returncode == 2
    assert "install micromamba" in done.stderr


@pytest.mark.parametrize(
    ("installer", "commands"),
    [
        ("micromamba", ["create", "install"]),
        ("mamba", ["env create", "env update"]),
        ("conda", ["env create", "env update"]),
    ],
)
def test_creates_once_and_updates_when_the_packages_change(machine, installer, commands):
    machine.add_installer(installer)
    for addition, installs in [("", 1), ("# A comment.\n", 1), ("  - zlib\n", 2), ("", 2)]:
        with (machine.home / "my checkout/environment.yml").open("a") as file:
            file.write(addition)
        assert machine.dev("build").returncode == 0
        assert machine.installs() == commands[:installs]


def test_starts_again_after_an_interrupted_creation(machine):
    machine.add_installer()
    cache = machine.home / "elsewhere"
    assert machine.dev("build", INTERRUPT="1", XDG_CACHE_HOME=cache).returncode == 2
    assert (cache / "shardc/build/debris").exists()
    assert machine.dev("build", XDG_CACHE_HOME=cache).returncode == 0
    assert not (cache / "shardc/build/debris").exists()
    assert machine.installs() == ["create", "create"]


def test_run_is_transparent_even_on_first_use(machine):
    machine.add_installer()
    done = machine.dev("run", "P('x', None)", "", "*", stdin="input")
    assert done.stdout == f"{machine.home}\n[P('x', None)][][*]input"
    assert done.returncode == 3


def test_run_stops_at_a_failed_build(machine):
    machine.add_installer()
    done = machine.dev("run", BUILD_STATUS="1")
    assert (done.returncode, done.stdout) == (70, "")
    assert "bazel noise" in done.stderr


def test_the_newest_jax_has_an_environment_of_its_own(machine):
    machine.add_installer()
    write_script(machine.home / "bin/python", PYTHON)
    write_script(machine.home / "its-python", 'printf "[%s]" "$@"; exit 3')
    requirements = machine.home / "my checkout/tests/newest_jax/requirements.txt"
    requirements.parent.mkdir(parents=True)
    requirements.write_text("jax==1\n")
    assert machine.dev("python-in", "newest", PIP_STATUS="1").returncode == 2
    for pin, installs in [("jax==1\n", 2), ("jax==1\n", 2), ("jax==2\n", 3)]:
        requirements.write_text(pin)
        done = machine.dev("python-in", "newest", "a b")
        assert (done.returncode, done.stdout) == (3, "[a b]")
        assert machine.installs().count("-m pip") == installs
    assert (
        "choose newest, flax, transformers, maxtext or cuda"
        in machine.dev("python-in", "oldest").stderr
    )


def test_an_existing_environment_stands_in_for_that_of_cuda(machine):
    machine.add_installer()
    write_script(machine.home / "mine/bin/python", 'echo "mine $*"')
    done = machine.dev("python-in", "cuda", "-V", SHARDC_CUDA_PREFIX=machine.home / "mine")
    assert done.stdout == "mine -V\n"
    assert len(machine.installs()) == 1  # The build's own.
