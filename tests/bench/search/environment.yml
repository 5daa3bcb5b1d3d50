# The integer solver that the search's own is compared with.
channels: [conda-forge]
dependencies:
  - highs=1.15.1
