"""The estimate that suits a task: by distances where the task has a topology, and by landmarks otherwise.

Other kernels call it at its address, so it is compiled once for all of them, and beside them.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from fpgasec.jit.intrinsics import call_at
from fpgasec.jit.kernels import Signature, address_of, inlined, signature_of
from fpgasec.jit.structs import Struct
from fpgasec.learn.dynamics import Floats, Words
from fpgasec.learn.estimate.distances import estimate_by_distances
from fpgasec.learn.estimate.landmarks import Rules, estimate_by_landmarks, read_rules
from fpgasec.learn.estimate.topology import Topology, read_topology
from fpgasec.learn.once import once
from fpgasec.learn.thrift import thrifty
from fpgasec.mdp.table import Task


class Estimator(Struct):
    """After an estimate, `work` has what it took, and `slack` at least how much each action adds to it."""

    _kernel: Callable[[Any, Words], float]
    _data: Struct
    kernel_at: int
    data_at: int
    slack: Floats
    work: Words

    def __call__(self, state: Words) -> float:
        return self._kernel(self._data, state)

    @property
    def kernel(self) -> tuple[Any, Signature]:
        return self._kernel, signature_of(self._data, self.work)

    def link(self) -> None:
        """Let kernels call `estimate`."""
        self.kernel_at = address_of(*self.kernel)


def new_estimator(task: Task, counts_actions: bool = False, in_a_row: bool = False) -> Estimator:
    """For a thrifty attacker. With `counts_actions`, each action costs 1.

    For states that come `in_a_row`, an estimate may build on the last one, and so differ from a fresh one.
    """
    data = copy.deepcopy(_read(task, counts_actions, in_a_row))  # An estimate writes to it.
    if isinstance(data, Rules):
        return Estimator(estimate_by_landmarks, data, 0, data.address, data.slack, data.work)
    no_slack = np.zeros(len(thrifty(task)))
    return Estimator(estimate_by_distances, data, 0, data.address, no_slack, data.work)


@once
def _read(task: Task, counts_actions: bool, in_a_row: bool) -> Topology | Rules:
    guards = thrifty(task)
    costs = {action: 1.0 if counts_actions else task.expected_cost(action) for action in guards}
    return read_topology(task, costs) or read_rules(task, guards, costs, in_a_row)


@inlined
def estimate(estimator: Estimator, state: Words) -> float:
    """A cost that no thrifty attack from the state is below. It is infinite only where there is none."""
    return float(call_at(estimator.kernel_at, estimator.data_at, state))
