# llvm-profdata, for `./dev profile`. Its version is that of `clangxx` in environment.yml.
channels: [conda-forge]
dependencies:
  - llvm-tools=22
