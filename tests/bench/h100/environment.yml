# XLA's compiler for NVIDIA GPUs, which takes 6 GB. It needs no GPU and no driver.
channels: [conda-forge]
dependencies:
  - python=3.12
  - jax=0.10.2
  - jaxlib=0.10.2=cuda129*
