"""Packs the built binaries as an archive, wheels and an image. `./dev package` runs it."""
