"""Learners with networks in place of a table."""

from fpgasec.extras import from_rl_extra

with from_rl_extra("a neural learner"):
    import torch  # noqa: F401
