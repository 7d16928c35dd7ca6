"""Optimistic estimates of the cost still to come, from one state."""
