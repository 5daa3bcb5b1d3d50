# Everything that builds, runs and tests shardc. `./dev` creates it on first use.
channels: [conda-forge]
dependencies:
  # Build
  - bazel=7.7.1
  - clangxx=22
  - compiler-rt=22
  - lld=22
  - libgcc-devel_linux-64=14
  - libstdcxx-devel_linux-64=14
  # The oldest C library that the binaries run on.
  - sysroot_linux-64=2.28
  - pkg-config=0.29
  - libgrpc=1.78
  - libprotobuf=6.33
  - libprotobuf-static=6.33
  - libabseil=20260107
  - zlib=1
  - zlib-ng=2
  - openssl=3
  - prometheus-cpp=1.3
  # Tests and benchmarks
  - gtest=1.17
  - gmock=1.17
  - benchmark=1.9
  - grpcurl=1.9
  - python=3.12
  - pytest=9
  - grpcio=1.78
  - protobuf=6.33
  - jax=0.10.2
  - jaxlib=0.10.2=cpu*
  - mypy=1.20
  - nginx=1
  - kustomize=5
  - selenium=4
  - pyyaml=6
  # Packages
  - patchelf=0
  - grpcio-tools=1.78
  - pip
  - setuptools
  - types-protobuf
