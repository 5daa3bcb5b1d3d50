"""The training steps that are measured, as settings of MaxText."""

import dataclasses

DEVICES = 64


@dataclasses.dataclass(frozen=True)
class Variant:
    name: str
    # What differs from MaxText's defaults, as on its command line.
    settings: str
    # As JAX names it when it lowers.
    platform: str = "tpu"


_LLAMA3 = "model_name=llama3-8b max_target_length=8192"
_SPLASH = f"{_LLAMA3} attention=flash"
_MIXTRAL = "model_name=mixtral-8x7b max_target_length=4096 attention=flash ici_expert_parallelism=8"

VARIANTS = {
    variant.name: variant
    for variant in [
        Variant("llama3_splash", _SPLASH),
        Variant("mixtral_megablox", f"{_MIXTRAL} megablox=true"),
        Variant("llama3_cudnn", f"{_LLAMA3} attention=cudnn_flash_jax hardware=gpu", "cuda"),
        Variant("llama3_offload", f"{_SPLASH} remat_policy=custom decoder_layer_input=offload"),
        Variant("mixtral_ragged_dot", f"{_MIXTRAL} megablox=false"),
        Variant(
            "llama2_pipeline",
            "model_name=llama2-7b max_target_length=4096 attention=flash per_device_batch_size=2"
            " ici_pipeline_parallelism=4 num_layers_per_pipeline_stage=2"
            " num_pipeline_microbatches=8",
        ),
        Variant(
            "llama3_explicit_accumulation",
            f"{_SPLASH} shard_mode=explicit gradient_accumulation_steps=2",
        ),
        Variant("llama3_fp8", f"{_SPLASH} quantization=fp8"),
        Variant("llama3_no_remat", f"{_SPLASH} remat_policy=none"),
        Variant("llama3_offload_optimizer", f"{_SPLASH} optimizer_memory_host_offload=true"),
    ]
}
