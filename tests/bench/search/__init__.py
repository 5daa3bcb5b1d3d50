"""The search for shardings, beside hand-written ones and other solvers."""
