"""The work of `solve` and `analyse`: scheduling, worker processes and resuming."""
