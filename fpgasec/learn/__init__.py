"""Learners on the grounded table. None of them sees an answer of the solver."""
