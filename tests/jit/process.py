"""One process of a job on this machine. It prints what happens in each part, as JSON.

python -m tests.jit.process PORT PROCESSES INDEX
"""

import json
import sys
import warnings
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import P
from jax._src import distributed, xla_bridge
from jax._src.lib import _jax
from jax.sharding import AxisType, Mesh, NamedSharding

import shardc

_LOOPBACK = "127.0.0.1"
DEVICES = 4
STEPS = 10


def join(port: int, processes: int, index: int) -> None:
    """Looks for no cluster, and listens on loopback only."""
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", DEVICES // processes)
    jax.distributed.initialize(
        coordinator_address=f"{_LOOPBACK}:{port}",
        coordinator_bind_address=f"{_LOOPBACK}:{port}",
        num_processes=processes,
        process_id=index,
        local_device_ids=list(range(DEVICES // processes)),
        cluster_detection_method="deactivate",
    )

    def make_client() -> Any:
        # Left to itself, gloo listens on the address of the host's name.
        store: Any = distributed.global_state.client
        gloo = _jax.make_gloo_tcp_collectives(store, hostname=_LOOPBACK)
        return xla_bridge.make_cpu_client(gloo)

    xla_bridge.register_backend_factory("cpu", make_client, fail_quietly=False)


def _array(seed: int, shape: tuple[int, ...], spec: P) -> jax.Array:
    devices = np.array(jax.devices()[:DEVICES]).reshape(2, 2)
    mesh = Mesh(devices, ("data", "model"), axis_types=(AxisType.Auto,) * 2)
    whole = np.random.default_rng(seed).normal(0, 0.3, shape).astype(np.float32)
    return jax.make_array_from_callback(shape, NamedSharding(mesh, spec), whole.__getitem__)


def _step(params: list[jax.Array], x: jax.Array) -> tuple[list[jax.Array], jax.Array]:
    def loss(params: list[jax.Array]) -> jax.Array:
        return jnp.mean((jnp.tanh(x @ params[0]) @ params[1] - x) ** 2)

    value, grads = jax.value_and_grad(loss)(params)
    return [p - 0.5 * g for p, g in zip(params, grads)], value


def losses(jit: Callable[..., Any]) -> list[float]:
    params = [_array(0, (16, 32), P("data", "model")), _array(1, (32, 16), P("model", "data"))]
    step, found = jit(_step, donate_argnums=0), []
    for seed in range(STEPS):
        params, loss = step(params, _array(2 + seed, (64, 16), P("data")))
        found.append(float(loss))
    return found


def _outcome(call: Callable[[], Any]) -> str:
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            jax.block_until_ready(call())
        except shardc.Error as error:
            return f"{error.code}: {error}"
    return "fell back" if said else "ran"


def main(port: int, processes: int, index: int) -> None:
    join(port, processes, index)
    found: dict[str, Any] = {"losses": losses(lambda f, **o: shardc.jit(f, strict=True, **o))}
    found["searched"] = losses(lambda f, **o: shardc.jit(f, auto=True, strict=True, **o))
    x = _array(0, (16, 16), P("data", "model"))
    # No plan keeps within one byte.
    only_second = 1 if index == 1 else None

    def square(x: jax.Array) -> jax.Array:
        return x @ x

    if index == 0:
        found["lowering alone"] = _outcome(lambda: shardc.jit(jnp.sum).compile(x).as_text())
    found["first time"] = _outcome(lambda: shardc.jit(square)(x))
    if index == 1:
        jax.clear_caches()
    found["after one forgot"] = _outcome(lambda: shardc.jit(square)(x))
    found["other plans"] = _outcome(lambda: shardc.jit(lambda x: x.sum(index))(x))
    found["ahead of time"] = _outcome(lambda: shardc.jit(lambda x: x.max(index)).compile(x)(x))
    found["one has none"] = _outcome(lambda: shardc.jit(jnp.sin, memory_limit=only_second)(x))
    found["one is strict"] = _outcome(
        lambda: shardc.jit(jnp.cos, memory_limit=only_second, strict=True)(x)
    )
    found["none has one"] = _outcome(lambda: shardc.jit(jnp.tan, memory_limit=1)(x))
    on_host: Any = np.ones((16, 16), np.float32)
    found["from the host"] = _outcome(lambda: shardc.jit(square, auto=True)(on_host))
    pins = {"in_specs": P(*[None] * index, "data"), "mesh": {"data": DEVICES}}
    found["other shardings"] = _outcome(lambda: shardc.jit(jnp.sinh, auto=pins)(on_host))
    found["one finds none"] = _outcome(
        lambda: shardc.jit(jnp.cosh, auto=True, memory_limit=only_second)(on_host)
    )
    if index == 0:
        jax.config.update("jax_share_binary_between_hosts_timeout_ms", 100)
        found["calling alone"] = _outcome(lambda: shardc.jit(jnp.exp)(x))
    print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
