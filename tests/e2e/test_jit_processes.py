"""shardc.jit in a job of two processes, and in a process that forks."""

import json
import socket
import subprocess
import sys
import textwrap

import pytest

from tests.tools import python_package
from tests.tools.programs import ROOT

shardc = python_package.load()

import jax  # noqa: E402

from tests.jit import corpus, process  # noqa: E402

jax.config.update("jax_num_cpu_devices", corpus.DEVICES)


@pytest.fixture(scope="module")
def start(server_binary):
    """Starts Python with nothing in its environment that names a cluster or a proxy."""
    environment = {
        "PYTHONPATH": f"{ROOT}:{python_package.SOURCE}",
        "SHARDC_SERVER_BINARY": server_binary,
        "JAX_PLATFORMS": "cpu",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    children = []

    def start_one(*args):
        command = [sys.executable, *map(str, args)]
        children.append(subprocess.Popen(command, env=environment, text=True, **pipes))
        return children[-1]

    yield start_one
    for child in children:
        child.kill()
        child.wait()


@pytest.fixture(scope="module")
def job(start):
    """What each of two processes says."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    children = [start("-m", process.__name__, port, 2, index) for index in range(2)]
    outputs = [child.communicate(timeout=600) for child in children]
    assert [child.returncode for child in children] == [0, 0], outputs
    return [json.loads(stdout.splitlines()[-1]) for stdout, _ in outputs]


def test_two_processes_train_to_the_losses_of_one(job):
    alone = process.losses(jax.jit)
    assert alone[-1] < 0.75 * alone[0]
    assert job[0]["losses"] == job[1]["losses"] == pytest.approx(alone, rel=1e-5)
    assert job[0]["searched"] == job[1]["searched"] == pytest.approx(alone, rel=1e-5)


def test_processes_agree_on_a_search_before_they_move_an_array(job):
    assert [said["from the host"] for said in job] == ["ran"] * 2
    assert [said["other shardings"].partition(":")[0] for said in job] == ["PLANS_DIFFER"] * 2
    assert job[1]["one finds none"].startswith("MEMORY_LIMIT")
    assert "process 1 failed to plan cosh" in job[0]["one finds none"]


def test_processes_need_not_lower_alike_or_keep_the_same_caches(job):
    assert job[0]["lowering alone"] == "ran"
    assert [said[part] for said in job for part in ("first time", "after one forgot")] == [
        "ran"
    ] * 4


@pytest.mark.parametrize(
    ("part", "second"),
    [("other plans", "has plan"), ("ahead of time", "has plan"), ("one has none", "has no plan")],
)
def test_processes_with_other_plans_all_fail(job, part, second):
    assert job[0][part] == job[1][part]
    assert job[0][part].startswith("PLANS_DIFFER")
    assert f"but process 1 {second}" in job[0][part]


def test_a_strict_process_tells_the_others_why_it_stops(job):
    _, _, why = job[1]["one is strict"].partition(": ")
    assert why
    assert f"process 1 failed to plan cos ({why})" in job[0]["one is strict"]


def test_processes_fall_back_together(job):
    assert [said["none has one"] for said in job] == ["fell back"] * 2


def test_a_process_does_not_wait_for_ever(job):
    assert job[0]["calling alone"].startswith("PLANS_NOT_COMPARED: process 1 did not")


def test_planning_leaves_no_threads_of_grpc_to_a_fork(start):
    script = """
        import contextlib, multiprocessing, pathlib, sys, time
        import shardc
        shardc.jit
        assert not {"jax", "grpc"} & set(sys.modules)

        def grpc_threads():
            names = []
            for path in pathlib.Path("/proc/self/task").glob("*/comm"):
                with contextlib.suppress(OSError):
                    names.append(path.read_text())
            return [name for name in names if name.startswith(("grpc", "event_engine"))]

        print(shardc.jit(abs, strict=True)(-1))
        print(shardc.jit(abs, memory_limit=1)(-2.0))
        for _ in range(6000):
            if not grpc_threads():
                break
            time.sleep(0.01)
        print(grpc_threads(), flush=True)
        with multiprocessing.get_context("fork").Pool(2) as loaders:
            print(*map(shardc.jit(lambda x: -x, strict=True), loaders.map(abs, [-3, -4])))
        shardc.Client().get_capabilities()
        print(bool(grpc_threads()))
    """
    child = start("-W", "ignore", "-c", textwrap.dedent(script))
    assert child.communicate(timeout=600) == ("1\n2.0\n[]\n-3 -4\nTrue\n", "")
    assert child.returncode == 0
