"""Training steps of Transformers' GPT-2 and T5, with no word of sharding. Needs those packages.

The models are built from their sizes, so nothing is downloaded.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import transformers
from flax.training.train_state import TrainState
from jax import Array

Batch = dict[str, Any]


def _clip(*args: Any, a_max: Any = None, clip: Any = jnp.clip, **bounds: Any) -> Array:
    """T5 calls jnp.clip with `a_max`, which JAX now calls `max`."""
    return clip(*args, **bounds) if a_max is None else clip(*args, max=a_max)


jnp.clip = _clip


@dataclasses.dataclass(frozen=True)
class Task:
    """A model, and the lengths of the sequences that it takes besides the labels."""

    model: Any
    batch_size: int
    lengths: dict[str, int]
    learning_rate: float = 1e-4

    @functools.cached_property
    def _optimizer(self) -> Any:
        return optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(self.learning_rate))

    def start(self) -> Any:
        params = self.model.init_weights(jax.random.key(0), (1, 1))
        return TrainState.create(apply_fn=self.model, params=params, tx=self._optimizer)

    def batch(self, seed: int) -> Batch:
        """Arithmetic progressions, which there is something to learn from."""
        vocabulary, random = self.model.config.vocab_size, np.random.default_rng(seed)
        start, stride = random.integers((0, 1), (vocabulary, 4), (self.batch_size, 2)).T

        def sequences(first: int, length: int) -> Any:
            steps = np.arange(first, first + length)
            return ((start[:, None] + stride[:, None] * steps) % vocabulary).astype(np.int32)

        batch = {name: sequences(0, length) for name, length in self.lengths.items()}
        return {**batch, "labels": sequences(1, [*self.lengths.values()][-1])}


def train_step(state: Any, batch: Batch) -> tuple[Any, Array]:
    inputs = {name: tokens for name, tokens in batch.items() if name != "labels"}
    dropout = jax.random.fold_in(jax.random.key(1), state.step)

    def loss(params: Any) -> Array:
        logits = state.apply_fn(**inputs, params=params, dropout_rng=dropout, train=True).logits
        logits = logits.astype(jnp.float32)
        return optax.softmax_cross_entropy_with_integer_labels(logits, batch["labels"]).mean()

    value, grads = jax.value_and_grad(loss)(state.params)
    return state.apply_gradients(grads=grads), value


def _gpt2(dtype: Any, **sizes: int) -> Any:
    config = transformers.GPT2Config(**sizes)
    return transformers.FlaxGPT2LMHeadModel(config, dtype=dtype, _do_init=False)


def _t5(dtype: Any, remat: bool = False, **sizes: int) -> Any:
    return transformers.FlaxT5ForConditionalGeneration(
        transformers.T5Config(**sizes), dtype=dtype, gradient_checkpointing=remat, _do_init=False
    )


def _gpt2_xl() -> Task:
    return Task(_gpt2(jnp.bfloat16, n_embd=1600, n_layer=48, n_head=25), 64, {"input_ids": 1024})


def _large_t5(batch_size: int, **sizes: Any) -> Task:
    model = _t5(jnp.bfloat16, d_model=1024, d_kv=128, num_layers=24, **sizes)
    return Task(model, batch_size, {"input_ids": 512, "decoder_input_ids": 128})


def _small_gpt2() -> Task:
    model = _gpt2(jnp.float32, vocab_size=128, n_positions=16, n_embd=64, n_layer=2, n_head=4)
    return Task(model, 16, {"input_ids": 16}, 5e-3)


def _small_t5() -> Task:
    model = _t5(
        jnp.float32, vocab_size=128, d_model=64, d_kv=16, d_ff=256, num_layers=2, num_heads=4
    )
    return Task(model, 16, {"input_ids": 16, "decoder_input_ids": 8}, 5e-3)


LARGE: dict[str, Callable[[], Task]] = {
    "gpt2_xl": _gpt2_xl,
    "t5_3b": functools.partial(_large_t5, 128, d_ff=16384, num_heads=32),
    "t5_11b": functools.partial(_large_t5, 128, d_ff=65536, num_heads=128, remat=True),
}
SMALL: dict[str, Callable[[], Task]] = {"gpt2_small": _small_gpt2, "t5_small": _small_t5}
