"""Installs the packages as a user does. Unlike the tests, it lets pip fetch what it needs."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench.report import print_table
from tests.tools.packages import package
from tests.tools.programs import ROOT
from tests.tools.shardc import Shardc, server_path

# The oldest and the newest that the package supports.
_PYTHONS = ("3.11", "3.15")

# Plans a product with JAX's own objects, and runs the plan.
_JOB = """
import jax, numpy, shardc
jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), "x")
a = jax.device_put(numpy.ones((8, 16), "f"), jax.NamedSharding(mesh, jax.P(None, "x")))
b = jax.device_put(numpy.ones((16, 32), "f"), jax.NamedSharding(mesh, jax.P("x")))
(collective,) = shardc.compile(jax.jit(jax.numpy.matmul).lower(a, b)).schedule
assert (collective.kind, collective.received_bytes) == ("all_reduce", 1024)
assert (shardc.jit(jax.numpy.matmul)(a, b) == 16).all()
"""


def _run(folder: Path, *command: str | Path, path: str = os.defpath) -> str:
    """With nothing of the checkout or of the build environment in sight."""
    ours = re.compile("PYTHON|SHARDC|CONDA")
    variables = {name: value for name, value in os.environ.items() if not ours.match(name)}
    return subprocess.check_output(command, cwd=folder, env=variables | {"PATH": path}, text=True)


def _try(python: Path, requirement: str, programs: str, folder: Path) -> dict[str, object]:
    """`programs` is the folder that holds the command and the server, if the package does not."""
    _run(folder, python, "-m", "venv", "--clear", "venv")
    scripts = folder / "venv/bin"
    start = time.monotonic()
    _run(folder, scripts / "pip", "install", "--quiet", requirement)
    seconds = time.monotonic() - start
    path = os.pathsep.join(filter(None, (str(scripts), programs)))
    example = ROOT / "examples/seed_matmul_contracting.mlir"
    for command in (["shardc"], ["python", "-m", "shardc"]):
        plan = _run(folder, *command, "compile", example, "--format", "json", path=path)
        assert json.loads(plan)["summary"]["bytes_per_device"] == "1024"
    _run(folder, scripts / "pip", "install", "--quiet", "--no-compile", "jax")
    _run(folder, "python", "-W", "error::UserWarning", "-c", _JOB, path=path)
    versions = dict(re.findall(r"(\S+)==(\S+)", _run(folder, scripts / "pip", "freeze")))
    return {"seconds": seconds} | {name: versions[name] for name in ("grpcio", "protobuf", "jax")}


def run(pattern: str) -> bool:
    """Each package in a new virtual environment, with plain pip, on two Pythons"""
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        dist = package(folder / "dist", Shardc().path, server_path())
        shutil.unpack_archive(next(dist.glob("*.tar.gz")), folder / "archive", filter="data")
        programs = str(next(folder.glob("archive/*/bin")))
        ways = {
            "wheel": (str(next(dist.glob("*manylinux*.whl"))), ""),
            "client wheel": (str(next(dist.glob("*-any.whl"))), programs),
            "git URL": (f"git+{ROOT.as_uri()}#subdirectory=client/python", programs),
        }
        for version in _PYTHONS:
            chosen = [way for way in ways if re.search(pattern, f"{way} {version}")]
            prefix = folder / version
            if chosen:
                flags = "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"
                _run(folder, installer, "create", *flags, "--prefix", prefix, f"python={version}")
            for way in chosen:
                figures = _try(prefix / "bin/python", *ways[way], folder)
                rows.append({"package": way, "Python": version} | figures)
    print_table(rows)
    return True
