"""Independent references for shardc's answers, and what tests and benchmarks share."""
