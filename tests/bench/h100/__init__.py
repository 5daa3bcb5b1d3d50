"""XLA's whole pipeline for H100s as the peer, on a machine with no GPU."""
