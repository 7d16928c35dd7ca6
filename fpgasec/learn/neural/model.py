"""The decision process as the neural learners see it, for many states at once.

A move repeats an action until it succeeds, so it has one successor and costs cost / success. Rewards are
shaped by the optimistic estimate h: a move earns minus its regret, cost + h(after) - h(before). An attack's
regrets add up to its cost less h(start), so the cheapest attack is the one of least regret.
"""

import math
import statistics
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpgasec.jit.kernels import helper, lean_kernel
from fpgasec.learn.dynamics import (
    Dynamics,
    Records,
    Words,
    actions_in_use,
    applies,
    copy_words,
    is_goal,
    pack_dynamics,
    pack_state,
    succeed,
)
from fpgasec.learn.estimate import estimate, estimate_once
from fpgasec.learn.observation import observe, pack_features
from fpgasec.learn.relaxation import Relaxation, relax
from fpgasec.learn.stepping import STAY
from fpgasec.mdp.table import Task

Singles = NDArray[np.float32]
Flags = NDArray[np.bool_]

_MOST_REGRET = 1e6
_FINEST_UNIT = 0.01
_DEAD_END_MARGIN = 10


class Views(NamedTuple):
    """A row for each state. The regret of an action is infinite where it is masked.

    A state has `ended` at the goal or at a dead end, and is then worth `end_value`, which is 0 at the goal.
    """

    observation: Singles
    regret: Singles
    ended: Flags
    end_value: Singles


class Model:
    """Actions are numbered by their place in `used`. Regrets are in units of a typical move's cost."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.used = actions_in_use(task, thrifty=True)
        self.costs = np.array([task.expected_cost(action) for action in self.used])
        self.start = pack_state(task, task.start)
        self.features = pack_features(task, thrifty=True)
        self._dynamics = pack_dynamics(task, self.used, thrifty=True)
        self._relaxed = relax(task, dict(zip(self.used, self.costs.tolist(), strict=True)))
        least = estimate_once(self._dynamics, self._relaxed, self.start)
        least = least if 0 < least < math.inf else 1.0
        affordable = self.costs[self.costs <= least].tolist() or [least]
        finest = _FINEST_UNIT * least / len(task.scenario.goal.targets)
        self.unit = max(statistics.geometric_mean(affordable), finest)
        self.costs_in_units = np.minimum(self.costs / self.unit, _MOST_REGRET).astype(np.float32)
        self._dead_end = -least / self.unit - _DEAD_END_MARGIN
        self._scratch = self.start.copy()

    def starts(self, count: int) -> Words:
        return np.tile(self.start, (count, 1))

    def look(self, states: Words) -> Views:
        return self.move(states, np.full(len(states), STAY))

    def move(self, states: Words, actions: Words) -> Views:
        """Change the states in place."""
        count = len(states)
        views = Views(
            np.empty((count, len(self.features)), np.float32),
            np.full((count, len(self.used)), np.inf, np.float32),
            np.ones(count, np.bool_),
            np.zeros(count, np.float32),
        )
        scales = (self.unit, self._dead_end)
        _move(self._dynamics, self._relaxed, self.features, scales, self._scratch, states, actions, views)
        return views


@lean_kernel
def _move(
    dynamics: Dynamics,
    relaxed: Relaxation,
    features: Records,
    scales: tuple[float, float],
    scratch: Words,
    states: Words,
    actions: Words,
    views: Views,
) -> None:
    unit, dead_end = scales
    for row in range(len(states)):
        state = states[row]
        if actions[row] != STAY:
            succeed(dynamics, dynamics.actions[actions[row]], state)
        observe(features, state, views.observation[row])
        if not is_goal(dynamics, state):
            views.ended[row] = not _weigh_actions(dynamics, relaxed, unit, scratch, state, views.regret[row])
            views.end_value[row] = dead_end * views.ended[row]


@helper
def _weigh_actions(
    dynamics: Dynamics, relaxed: Relaxation, unit: float, after: Words, state: Words, regret: Any
) -> bool:
    """Whether any action is left, without those that change nothing or put the goal out of reach."""
    before, found = estimate(dynamics, relaxed, state)[0], False
    for index in range(len(regret)):
        action = dynamics.actions[index]
        if before == np.inf or not applies(action, dynamics.tests, state):
            continue
        copy_words(state, 0, after, 0, len(state))
        succeed(dynamics, action, after)
        changes = 0
        for word in range(len(state)):
            changes |= state[word] ^ after[word]
        if changes:
            left = 0.0 if is_goal(dynamics, after) else estimate(dynamics, relaxed, after)[0]
            if left < np.inf:
                wasted = (action.expected_cost + (left - before)) / unit
                regret[index], found = max(-_MOST_REGRET, min(wasted, _MOST_REGRET)), True
    return found
