"""Large training steps, whose estimated memory is compared with XLA's for H100s."""
