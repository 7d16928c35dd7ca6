"""Many states of one task, each with its observation and its mask of actions, for callers that choose."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fpgasec.jit.kernels import entry_point, inlined, lean_kernel, signature_of
from fpgasec.jit.structs import Struct
from fpgasec.learn.dynamics import (
    Dynamics,
    Records,
    Words,
    applies,
    copy_words,
    is_goal,
    pack_dynamics,
    pack_state,
    succeed,
)
from fpgasec.learn.observation import observe, pack_features
from fpgasec.mdp.table import Task

STAY, RESTART = -1, -2
GOING, AT_GOAL, STUCK = range(3)


class Batch(Struct):
    """A row for each state. Every action of the design has its column in `masks`, the denied ones too."""

    dynamics: Dynamics
    features: Records
    start: Words
    states: Words
    observations: NDArray[np.int8]
    masks: NDArray[np.bool_]
    outlooks: NDArray[np.int8]


def new_batch(task: Task, count: int) -> Batch:
    features, start = pack_features(task, with_places=True), pack_state(task, task.start)
    batch = Batch(
        dynamics=pack_dynamics(task, dict(enumerate(task.guards))),
        features=features,
        start=start,
        states=np.tile(start, (count, 1)),
        observations=np.zeros((count, len(features)), np.int8),
        masks=np.zeros((count, len(task.guards)), np.bool_),
        outlooks=np.zeros(count, np.int8),
    )
    move_all(batch, np.full(count, RESTART))
    return batch


@lean_kernel
def move_all(batch: Batch, actions: Words) -> None:
    """For each state an action that succeeds, `STAY` or `RESTART`."""
    for row in range(len(actions)):
        if actions[row] != STAY:
            _move(batch, row, actions[row])


def move_one(batch: Batch, row: int, action: int) -> int:
    """Returns the state's new outlook."""
    if not _entry_points:
        _entry_points.append(entry_point(_move_one, signature_of(batch, 0, 0)))
    return _entry_points[0](batch, row, action)


# The types are the same for every task, and Numba's look at them would take longer than the step.
_entry_points: list[Callable[[Batch, int, int], int]] = []


@lean_kernel
def _move_one(batch: Batch, row: int, action: int) -> int:
    return _move(batch, row, action)


@inlined
def _move(batch: Batch, row: int, taken: int) -> int:
    dynamics, state, mask = batch.dynamics, batch.states[row], batch.masks[row]
    if taken == RESTART:
        copy_words(batch.start, 0, state, 0, len(state))
    else:
        succeed(dynamics, dynamics.actions[taken], state)
    observe(batch.features, state, batch.observations[row])
    outlook = AT_GOAL if is_goal(dynamics, state) else STUCK
    actions, tests = dynamics.actions, dynamics.tests
    for index in range(len(mask)):
        mask[index] = (
            outlook != AT_GOAL and actions[index].success > 0 and applies(actions[index], tests, state)
        )
        outlook = GOING if mask[index] else outlook
    batch.outlooks[row] = outlook
    return outlook
