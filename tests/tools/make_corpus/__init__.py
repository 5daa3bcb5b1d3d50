"""Writes the reference programs with JAX; each module but `common` is one family."""
