"""Compiles and partitions programs with XLA's CPU back end."""

import dataclasses
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax._src import compiler, xla_bridge
from jaxlib import xla_client
from jaxlib.cpu import _lapack

from tests.tools import signature
from tests.tools.programs import ROOT, Program
from tests.tools.server import cpu_seconds_of

Executable = Any

# XLA starts threads for each device. Past this it swamps the machine, and then refuses.
MAX_DEVICES = 2048


class PartitionError(Exception):
    """XLA cannot partition the program."""


@dataclasses.dataclass(frozen=True)
class Options:
    # The simplifier merges chained dynamic slices with the wrong clamp.
    simplify: bool = True
    # The older code generator compiles five times as fast, but changes buffer sizes a little.
    # The newest jax no longer has it.
    quick: bool = False
    # Orders ops to need little memory, and not to run many at once.
    order_for_memory: bool = False


@dataclasses.dataclass(frozen=True)
class Partitioned:
    propagated: str
    hlo: str
    cpu_seconds: float
    full_rematerializations: int


def configure(devices: int) -> None:
    """Call once, before anything is compiled."""
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", devices)
    jax.config.update("jax_enable_x64", True)
    _lapack.initialize()  # JAX does this while tracing; without it LAPACK custom calls crash.


def compile_text(text: str, options: Options, dump: str = "", passes: str = "") -> Executable:
    """Compiles as jax.jit does, but without LLVM's optimiser: nothing here runs for long.

    The program after each of the `passes`, a regular expression, is written to the folder `dump`.
    """
    devices = jax.devices()[: signature.device_count(text)]
    settings = compiler.get_compile_options(
        num_replicas=1, num_partitions=len(devices), device_assignment=np.array([devices])
    )
    arguments, results = (list(map(signature.is_free, side)) for side in signature.values(text))
    build = settings.executable_build_options
    build.allow_spmd_sharding_propagation_to_parameters = arguments or [False]
    build.allow_spmd_sharding_propagation_to_output = results or [False]
    debug = build.debug_options
    debug.xla_backend_optimization_level = 0
    debug.xla_llvm_disable_expensive_passes = True
    overrides: list[tuple[str, Any]] = []
    if options.quick and jax.__version_info__ < (0, 11):
        overrides.append(("xla_cpu_use_fusion_emitters", False))
    if options.order_for_memory:
        overrides.append(("xla_cpu_scheduler_type", "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"))
    settings.env_option_overrides = overrides
    if not options.simplify:
        debug.xla_disable_hlo_passes = "algsimp"
    if dump:
        debug.xla_dump_to = dump
        debug.xla_dump_hlo_pass_re = passes
        debug.xla_dump_hlo_as_text = True
        debug.xla_dump_disable_metadata = True
    backend: Any = xla_bridge.get_backend()
    return backend.compile_and_load(text, xla_client.DeviceList(tuple(devices)), settings)


def _partitioned_hlo(dump: str) -> str:
    (path,) = Path(dump).glob("*after_spmd-partitioning*")
    return path.read_text()


def compile_with_hlo(text: str, options: Options) -> tuple[Executable, str]:
    """Also returns the HLO of one device, before any optimisation of it."""
    with tempfile.TemporaryDirectory() as dump:
        return compile_text(text, options, dump, "spmd-partitioning"), _partitioned_hlo(dump)


def memory(executable: Executable) -> int:
    """The bytes that one device needs to run it."""
    stats = executable.get_compiled_memory_stats()
    return stats.argument_size_in_bytes + stats.output_size_in_bytes + stats.temp_size_in_bytes


def _follow_partitioner(child: subprocess.Popen[str]) -> tuple[float, int]:
    """Reads XLA's log until the partitioner is done. Returns its CPU seconds and its fallbacks."""
    log = []
    for line in child.stderr or ():
        log.append(line)
        if line.endswith("HLO pass spmd-partitioning\n"):
            start = cpu_seconds_of(child.pid)
        elif line.endswith("HLO pass control-dep-rewriter\n"):
            seconds = cpu_seconds_of(child.pid) - start
            return seconds, sum("Involuntary full remat" in entry for entry in log)
    raise PartitionError("XLA failed:\n" + "".join(log[-20:]))


def partition(program: Program) -> Partitioned:
    """Runs XLA in a child process, which is stopped once the partitioner is done."""
    devices = signature.device_count(program.text)
    if devices > MAX_DEVICES:
        raise PartitionError(f"XLA's CPU back end cannot take {devices} devices")
    environment = os.environ | {
        "JAX_PLATFORMS": "cpu",
        "TF_CPP_MIN_LOG_LEVEL": "0",
        "TF_CPP_VMODULE": "hlo_pass_pipeline=1",
        "XLA_FLAGS": f"--xla_force_host_platform_device_count={devices} --xla_dump_large_constants",
    }
    with tempfile.TemporaryDirectory() as dump:
        command = [sys.executable, "-m", __name__, str(program.path.absolute()), dump]
        with subprocess.Popen(
            command, cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True
        ) as child:
            try:
                seconds, fallbacks = _follow_partitioner(child)
            finally:
                child.kill()
        (propagated,) = Path(dump).glob("shardy/*/*.after_propagation.mlir")
        return Partitioned(propagated.read_text(), _partitioned_hlo(dump), seconds, fallbacks)


if __name__ == "__main__":  # The child process of partition().
    compile_text(
        Program(Path(sys.argv[1])).text, Options(), sys.argv[2], "shardy|spmd-partitioning"
    )
