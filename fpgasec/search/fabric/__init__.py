"""The search that knows the kinds of action: counting programs, annealing and a reduced A*."""
