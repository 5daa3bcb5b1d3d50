"""CPU time for a step under shardc.jit, over that under jax.jit, on programs scaled up.

python -m tests.bench.jit.steps [REGEX]
"""

import dataclasses
import re
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import jax

from tests.bench.report import geometric_mean, print_table
from tests.jit import corpus
from tests.jit.corpus import Case
from tests.tools.make_corpus import llm, moe, rec, sci, vision
from tests.tools.make_corpus.common import Arg, Recipe, adam_step, sgd_step
from tests.tools.make_corpus.transformer import Decoder

_PAIRS = 15
_LEAST_SECONDS = 0.05
_MOST_RATIO = 1.05


def _resized(recipe: Recipe, sizes: dict[int, int]) -> Case:
    """Each dimension whose size is a key gets that key's value."""

    def resize(arg: Arg) -> Arg:
        return dataclasses.replace(arg, shape=tuple(sizes.get(size, size) for size in arg.shape))

    program = recipe.build()
    args = jax.tree.map(resize, program.args)
    return Case.of(dataclasses.replace(program, args=args), recipe.mesh)


def _decoder(recipe: Recipe, step: Callable[..., Any], **options: Any) -> Case:
    """The recipe's model, wider and on longer sequences."""
    model = Decoder(width=128, hidden=512, vocab=1024, length=64, **options)
    return Case.of(step(*model.training()), recipe.mesh)


_CASES: dict[str, Callable[[], Case]] = {
    "llm_train_megatron": lambda: _decoder(llm.llm_train_megatron, sgd_step, tensor="model"),
    "llm_train_fsdp": lambda: _decoder(llm.llm_train_fsdp, adam_step, fsdp="data"),
    "llm_train_fsdp_tp": lambda: _decoder(
        llm.llm_train_fsdp_tp, adam_step, fsdp="data", tensor="model"
    ),
    "moe_train_expert_parallel": lambda: _decoder(
        moe.moe_train_expert_parallel,
        sgd_step,
        layers=1,
        experts=4,
        data=("fsdp", "expert"),
        fsdp="fsdp",
        expert="expert",
        tensor="model",
    ),
    "llm_mlp_2d": lambda: _resized(llm.llm_mlp_2d, {32: 256, 64: 512, 256: 1024}),
    "llm_context_parallel": lambda: _resized(llm.llm_context_parallel, {128: 1024, 16: 64}),
    "vision_unet_spatial_train": lambda: _resized(
        vision.vision_unet_spatial_train, {64: 512, 16: 128}
    ),
    "rec_two_tower": lambda: _resized(rec.rec_two_tower, {3072: 49152, 96: 1536, 16: 128}),
    "sci_heat_stencil": lambda: _resized(sci.sci_heat_stencil, {96: 1152}),
    "sci_power_iteration": lambda: _resized(sci.sci_power_iteration, {256: 2048}),
}


def _step(case: Case, jitted: Any) -> tuple[float, float]:
    """CPU seconds of all threads, and seconds on the clock."""
    arguments = jax.block_until_ready(case.arguments())
    cpu, clock = time.process_time(), time.perf_counter()
    jax.block_until_ready(jitted(*arguments))
    return time.process_time() - cpu, time.perf_counter() - clock


def _measure(name: str) -> dict[str, Any]:
    case = _CASES[name]()
    jitted = [case.jitted(corpus.planned_jit()), case.jitted(jax.jit)]
    ours: list[tuple[float, float]] = []
    theirs: list[tuple[float, float]] = []
    with jax.set_mesh(case.mesh):
        for each in jitted * 2:
            _step(case, each)
        for pair in range(_PAIRS):
            for times, each in [*zip((ours, theirs), jitted)][:: 1 if pair % 2 else -1]:
                times.append(_step(case, each))
    ratios = [mine / other for (mine, _), (other, _) in zip(ours, theirs)]
    lower, median, upper = statistics.quantiles(ratios)
    return {
        "program": name,
        "jax.jit: clock s": statistics.median(clock for _, clock in theirs),
        "CPU s": statistics.median(cpu for cpu, _ in theirs),
        "shardc.jit: CPU s": statistics.median(cpu for cpu, _ in ours),
        "ratio": median,
        "quartiles": f"{lower:.2f} to {upper:.2f}",
    }


def main(pattern: str = "") -> int:
    corpus.set_up()
    rows = [_measure(name) for name in _CASES if re.search(pattern, name)]
    print_table(rows)
    print(f"Geometric mean of the ratios: {geometric_mean([row['ratio'] for row in rows])}\n")
    slow = [row["program"] for row in rows if row["ratio"] > _MOST_RATIO]
    short = [row["program"] for row in rows if row["CPU s"] < _LEAST_SECONDS]
    for names, what in (slow, f"Above {_MOST_RATIO}"), (short, f"Under {_LEAST_SECONDS} s"):
        if names:
            print(f"{what}: {', '.join(names)}")
    return 1 if slow or short else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
