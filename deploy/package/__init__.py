"""Packs the built binaries as an archive, a wheel and an image. `./dev package` runs it."""
