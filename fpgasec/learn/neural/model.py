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
from fpgasec.learn.estimate.estimator import Estimator, estimate, new_estimator
from fpgasec.learn.observation import features, observe, pack_features
from fpgasec.learn.stepping import STAY
from fpgasec.learn.thrift import thrift_is_safe, thrifty
from fpgasec.mdp.table import Task

Singles = NDArray[np.float32]
Flags = NDArray[np.bool_]

_MOST_REGRET = 1e6
_FINEST_UNIT = 0.01
_DEAD_END_MARGIN = 10
_WORK_A_MODULE = 200


class Views(NamedTuple):
    """A row for each state. The regret of an action is infinite where it is masked.

    A state has `ended` at the goal or at a dead end, and is then worth `end_value`, which is 0 at the goal.
    """

    observation: Singles
    regret: Singles
    ended: Flags
    end_value: Singles


class _World(Struct):
    """What the kernel needs of a model. `after` is a scratch state."""

    dynamics: Dynamics
    estimator: Estimator
    features: Records
    after: Words
    unit: float
    dead_end: float


class Model:
    """Actions are numbered by their place in `used`. Regrets are in units of a typical move's cost.

    `size` is in proportion to the work of a move, which takes an estimate for each action.
    """

    def __init__(self, task: Task) -> None:
        guards = thrifty(task)
        self.task, self.used = task, list(guards)
        self.costs = np.array([task.expected_cost(action) for action in self.used])
        self.start = pack_state(task, task.start)
        # A thrifty attacker who must get every copy out has no need to know which of them lies where.
        tells_copies_apart = task.scenario.goal.verb == "reach" or not thrift_is_safe(task)
        self.features = pack_features(task, with_places=tells_copies_apart)
        self.feature_names = list(features(task, with_places=tells_copies_apart))
        estimator = new_estimator(task)
        estimator.link()
        least = estimator(self.start)
        self.size = len(self.used) * max(
            len(task.mdp.design.modules), int(estimator.work[0]) // _WORK_A_MODULE
        )
        least = least if 0 < least < math.inf else 1.0
        affordable = self.costs[self.costs <= least].tolist() or [least]
        finest = _FINEST_UNIT * least / len(task.scenario.goal.targets)
        self.unit = max(statistics.geometric_mean(affordable), finest)
        self.costs_in_units = np.minimum(self.costs / self.unit, _MOST_REGRET).astype(np.float32)
        dynamics, dead_end = pack_dynamics(task, guards), -least / self.unit - _DEAD_END_MARGIN
        self._world = _World(dynamics, estimator, self.features, self.start.copy(), self.unit, dead_end)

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
        _move(self._world, states, actions, views)
        return views


@lean_kernel
def _move(world: _World, states: Words, actions: Words, views: Views) -> None:
    for row in range(len(states)):
        state = states[row]
        if actions[row] != STAY:
            succeed(world.dynamics, world.dynamics.actions[actions[row]], state)
        observe(world.features, state, views.observation[row])
        if not is_goal(world.dynamics, state):
            views.ended[row] = not _weigh_actions(world, state, views.regret[row])
            views.end_value[row] = world.dead_end * views.ended[row]


@helper
def _weigh_actions(world: _World, state: Words, regret: Any) -> bool:
    """Whether any action is left, without those that change nothing or put the goal out of reach."""
    dynamics, after = world.dynamics, world.after
    before, found = estimate(world.estimator, state), False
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
            left = 0.0 if is_goal(dynamics, after) else estimate(world.estimator, after)
            if left < np.inf:
                wasted = (action.expected_cost + (left - before)) / world.unit
                regret[index], found = max(-_MOST_REGRET, min(wasted, _MOST_REGRET)), True
    return found
