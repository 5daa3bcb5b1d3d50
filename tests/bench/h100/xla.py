"""Compiles programs and exported plans for H100s, 8 to a node. Runs under `./dev python-in cuda`.

For each NAME.mlir it writes the final HLO to NAME.hlo, and then XLA's figures or its error to
NAME.json. Nothing runs and nothing is autotuned, so real chips may get other GEMM kernels.
"""

import argparse
import json
import os
import re
import time
from pathlib import Path
from typing import Any

# The plugin's version check needs a driver. JAX skips it when it is asked for the CPU alone, and
# still registers the plugin's compiler.
os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import numpy as np
from jax._src import compiler  # Private, but nothing public compiles text.
from jax.experimental import topologies
from jaxlib import xla_client

from tests.tools.signature import first_match, is_free

# The figures of an H100 SXM, and the versions of the libraries in environment.yml.
_H100 = """
gpu_device_info {
  threads_per_block_limit: 1024 threads_per_warp: 32 threads_per_core_limit: 2048
  core_count: 132 fpus_per_core: 128 clock_rate_ghz: 1.98
  shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448
  shared_memory_per_core: 233472
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
  memory_bandwidth: 3352320000000 l2_cache_size: 52428800 device_memory_size: 84942979072
  registers_per_core_limit: 65536 registers_per_block_limit: 65536
  cuda_compute_capability { major: 9 feature_extension: ACCELERATED_FEATURES }
}
platform_name: "CUDA" device_description_str: "NVIDIA H100 80GB HBM3"
dnn_version_info { major: 9 minor: 10 patch: 2 } runtime_version { major: 12 minor: 9 }
"""
_CHIPS_PER_NODE = 8
_UNTUNED_GEMM_FAILED = "Couldn't find output tile sizes"


def devices(count: int) -> list[Any]:
    """Devices that can only be compiled for. They serve for a Mesh."""
    nodes = -(-count // _CHIPS_PER_NODE)
    shape = f"{nodes}x1x{min(count, _CHIPS_PER_NODE)}"
    topology = topologies.get_topology_desc("h100", "cuda", target_config=_H100, topology=shape)
    return list(topology.devices)[:count]


def _open_ports(side: str) -> list[bool]:
    """Which arguments or results jax.jit would leave to propagation."""
    return [is_free(port) for port in side.split("tensor<")[1:]] or [False]


def compile_text(text: str, options: dict[str, Any]) -> Any:
    """XLA's executable. `options` are its flags."""
    stated = re.search(r"mhlo.num_partitions = (\d+)", text)
    chips = devices(int(stated[1]) if stated else 1)
    options = {"xla_gpu_autotune_level": 0} | options
    settings = compiler.get_compile_options(
        num_replicas=1,
        num_partitions=len(chips),
        device_assignment=np.array(chips).reshape(1, -1),
        env_options_overrides=options,
    )
    arguments, _, results = first_match(r"(?s)@main\((.*?) \{\n", text)[1].partition(") ->")
    build = settings.executable_build_options
    build.allow_spmd_sharding_propagation_to_parameters = _open_ports(arguments)
    build.allow_spmd_sharding_propagation_to_output = _open_ports(results)
    with jax.interpreters.mlir.make_ir_context():
        module = jax.interpreters.mlir.ir.Module.parse(text)
        return chips[0].client.compile(module, xla_client.DeviceList(tuple(chips)), settings)


def _compile_file(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    start = time.process_time()
    try:
        executable = compile_text(path.read_text(), options)
    except jax.errors.JaxRuntimeError as error:
        if _UNTUNED_GEMM_FAILED in str(error) and "xla_gpu_enable_triton_gemm" not in options:
            return _compile_file(path, options | {"xla_gpu_enable_triton_gemm": False})
        return {"error": str(error)[:400]}
    seconds = time.process_time() - start
    path.with_suffix(".hlo").write_text(executable.hlo_modules()[0].to_string())
    stats = executable.get_compiled_memory_stats()
    return {
        "argument_bytes": stats.argument_size_in_bytes,
        "output_bytes": stats.output_size_in_bytes,
        "alias_bytes": stats.alias_size_in_bytes,
        "temp_bytes": stats.temp_size_in_bytes,
        "cpu_seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--options", type=json.loads, default={}, help="XLA's flags, as JSON")
    flags = parser.parse_args()
    for path in flags.files:
        path.with_suffix(".json").write_text(json.dumps(_compile_file(path, flags.options)))


if __name__ == "__main__":
    main()
