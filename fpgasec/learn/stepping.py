"""Many states of one task, each with its observation and its mask of actions, for callers that choose."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numba import int64, typeof

from fpgasec.jit.kernels import inlined, lean_kernel
from fpgasec.learn.dynamics import Words, applies, copy_words, is_goal, pack_dynamics, pack_state, succeed
from fpgasec.learn.observation import observe, pack_features
from fpgasec.mdp.table import Task

STAY, RESTART = -1, -2
GOING, AT_GOAL, STUCK = range(3)


class Stepper:
    """Every action of the design has its column in `masks`, the denied ones too."""

    def __init__(self, task: Task, count: int) -> None:
        actions = range(len(task.success))
        dynamics = pack_dynamics(replace(task, success=(1.0,) * len(actions)), actions, thrifty=False)
        dynamics.actions["success"][:-1] = task.success
        features, start = pack_features(task, thrifty=False), pack_state(task, task.start)
        self.states = np.tile(start, (count, 1))
        self.observations = np.zeros((count, len(features)), np.int8)
        self.masks = np.zeros((count, len(actions)), np.bool_)
        self.standings = np.zeros(count, np.int8)
        self._arrays = dynamics, features, start, self.states, self.observations, self.masks, self.standings
        self.restart()

    def restart(self) -> None:
        self.move(np.full(len(self.states), RESTART))

    def move(self, actions: Words) -> None:
        """For each state an action that succeeds, `STAY` or `RESTART`."""
        _move_all(self._arrays, actions)

    def move_first(self, action: int) -> int:
        """Returns the first state's new standing."""
        if not _entry_points:
            _entry_points.append(cast(Any, _move_one).compile((typeof(self._arrays), int64, int64)))
        return _entry_points[0](self._arrays, 0, action)


# The types are the same for every task, and Numba's look at them would take longer than the step.
_entry_points: list[Callable[[Any, int, int], int]] = []


@lean_kernel
def _move_all(arrays: Any, actions: Words) -> None:
    for row in range(len(actions)):
        if actions[row] != STAY:
            _move(arrays, row, actions[row])


@lean_kernel
def _move_one(arrays: Any, row: int, action: int) -> int:
    return _move(arrays, row, action)


@inlined
def _move(arrays: Any, row: int, taken: int) -> int:
    dynamics, features, start, states, observations, masks, standings = arrays
    state, mask = states[row], masks[row]
    if taken == RESTART:
        copy_words(start, 0, state, 0, len(state))
    else:
        succeed(dynamics, dynamics.actions[taken], state)
    observe(features, state, observations[row])
    standing = AT_GOAL if is_goal(dynamics, state) else STUCK
    for index in range(len(mask)):
        action = dynamics.actions[index]
        mask[index] = standing != AT_GOAL and action.success > 0 and applies(action, dynamics.tests, state)
        standing = GOING if mask[index] else standing
    standings[row] = standing
    return standing
