# The linters of `./dev lint`. Clang's libraries cannot share an environment with the build's.
# clang-tools reads the build's precompiled headers, so it must be of the same major version.
channels: [conda-forge]
dependencies:
  - clang-format=22
  - clang-tools=22
  - biome=2.4
  - buf=1.66
  - buildifier=8.5
  - ruff=0.16
  - shellcheck=0.11
