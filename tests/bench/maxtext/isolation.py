"""Lets MaxText run without its cloud, checkpoint and data libraries, and off the network."""

import importlib.abc
import importlib.machinery
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

# MaxText imports these whatever its settings, and does not use them to lower a step.
_LEFT_OUT = {
    "PIL",
    "drjax",
    "google",
    "grain",
    "huggingface_hub",
    "maxtext.checkpoint_conversion",
    "maxtext.common.profiler",
    "maxtext.input_pipeline",
    "orbax",
    "pathwaysutils",
    "sentencepiece",
    "sympy",
    "tensorboardX",
    "tiktoken",
    "tokenizers",
    "transformers",
    "xprof",
}

# MaxText's settings for what would reach out of the process.
OFFLINE = (
    "skip_jax_distributed_system=true enable_checkpointing=false dataset_type=synthetic"
    " enable_goodput_recording=false monitor_goodput=false monitor_step_time_deviation=false"
    " enable_gcp_goodput_metrics=false enable_gcp_step_deviation_metrics=false"
    " enable_rolling_window_goodput=false enable_tensorboard=false jax_cache_dir="
)


class _Placeholder(type):
    """A class whose attributes are all such classes: enough for a base class or an annotation."""

    def __getattr__(cls, name: str) -> Any:
        return _placeholder(name)


def _placeholder(name: str) -> type:
    if name.startswith("__"):
        raise AttributeError(name)
    members = {
        "__init__": lambda self, *args, **kwargs: None,
        "__class_getitem__": classmethod(lambda cls, item: cls),
    }
    return _Placeholder(name, (), members)


class _LeftOut(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Finds any module of the libraries that are left out, and fills it with placeholders."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not any(f"{name}.".startswith(f"{package}.") for package in _LEFT_OUT):
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _placeholder


def _refuse_sockets(event: str, arguments: tuple[object, ...]) -> None:
    if event.startswith("socket.") and event != "socket.gethostname":
        raise RuntimeError(f"{event} is refused: lowering needs no connection")


def go_offline() -> None:
    """Refuses Python's sockets for as long as the process lasts. Call it before importing jax."""
    sys.addaudithook(_refuse_sockets)
    # With only the CPU to start, JAX does not look for a cloud machine's TPU.
    os.environ["JAX_PLATFORMS"] = "cpu"


def isolate() -> None:
    """Call it before importing jax or MaxText. It lasts as long as the process."""
    go_offline()
    os.environ["DECOUPLE_GCLOUD"] = "TRUE"
    sys.meta_path.insert(0, _LeftOut())
