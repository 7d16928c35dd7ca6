"""The guided learner's Q values, which start at an optimistic estimate and are worked out lazily.

A cell starts at its state's value less the action's slack, and gets an estimate of its own only when the
learner is about to choose it. A failure changes nothing, so the value of repeating an action until it
succeeds has a closed form. That is the target of each update, and with it a rate of 1 converges.
"""

from typing import Any

import numpy as np

from fpgasec.jit.intrinsics import greatest
from fpgasec.jit.kernels import helper, inlined
from fpgasec.learn.dynamics import Words, is_goal, succeed
from fpgasec.learn.estimate.estimator import Estimator, estimate
from fpgasec.learn.tabular.nodes import (
    CELLS,
    DEAD_END,
    GREEDY_LINK,
    LOW,
    VALUE,
    add_node,
    hash_of,
    load_state,
    locate,
)
from fpgasec.learn.tabular.workspace import Workspace

_LONGEST_LOOP = 100
_ESTIMATED = 1
"""In the link of a cell that has its own estimate, but no node yet."""


@helper
def state_value(space: Workspace, node: Any) -> float:
    count = space.words[node] & LOW
    return (
        greatest(space.values, node + CELLS, count, -1, 0.0)[0]
        if count
        else float(space.values[node + VALUE])
    )


@inlined
def _link_of(words: Words, node: Any, cell: Any) -> Any:
    """Where the link is that goes with the Q at `cell`."""
    return cell + (words[node] & LOW)


@inlined
def worth(action: Any, onward: float) -> float:
    """Of repeating an action until it leads to a state of this value."""
    return DEAD_END if onward <= DEAD_END else float(action.own_value + action.onward_share * onward)


@helper
def update(space: Workspace, node: Any, cell: Any) -> None:
    link, rate = space.words[_link_of(space.words, node, cell)], space.status[0].rate
    target = worth(space.dynamics.actions[link >> 32], state_value(space, link & LOW))
    space.values[cell] = (1 - rate) * space.values[cell] + rate * target


@helper
def lower_loop(space: Workspace) -> None:
    """The trail has come back to a node. Value each way round that loop at no more than the best way out.

    Updates would get there only by the loop's cost each round, or never, where that is lost in rounding.
    """
    run, words, values = space.status[0], space.words, space.values
    first, mark, best_exit = run.moves - 1, ~run.work, DEAD_END
    for move in range(max(run.moves - _LONGEST_LOOP, 0), run.moves):
        first = min(first, move + 1 if space.trail[move] & LOW == run.node else first)
    first = 0 if run.node == run.start and run.moves <= _LONGEST_LOOP else first
    for move in range(first, run.moves):
        words[(space.trail[move] & LOW) + GREEDY_LINK] = mark
    for is_lowering in range(2):
        for move in range(first, run.moves):
            node = space.trail[move] & LOW
            run.work += 4 * (words[node] & LOW)
            for cell in range(node + CELLS, node + CELLS + (words[node] & LOW)):
                link = words[_link_of(words, node, cell)]
                if words[(link & LOW) + GREEDY_LINK] != mark:
                    best_exit = max(best_exit, values[cell])
                elif is_lowering:
                    values[cell] = min(values[cell], worth(space.dynamics.actions[link >> 32], best_exit))


@helper
def load_successor(space: Workspace, link: Any) -> None:
    """Make the scratch state the one to which this link of the present node leads."""
    load_state(space, space.status[0].node, space.state)
    succeed(space.dynamics, space.dynamics.actions[link >> 32], space.state)


@helper
def estimate_cell(space: Workspace, estimator: Estimator, cell: Any) -> None:
    at = _link_of(space.words, space.status[0].node, cell)
    link = space.words[at]
    load_successor(space, link)
    node = locate(space, hash_of(space.state))[1] & LOW
    onward = state_value(space, node) if node else initial_value(space, estimator)
    space.values[cell] = min(space.values[cell], worth(space.dynamics.actions[link >> 32], onward))
    space.words[at] = link | (node or _ESTIMATED)
    space.status[0].work += 150


@helper
def node_of_state(space: Workspace, estimator: Estimator) -> Any:
    place, entry = locate(space, hash_of(space.state))
    if entry & LOW:
        return entry & LOW
    node = add_node(space, place, entry, initial_value(space, estimator))
    if space.status[0].informed and space.status[0].gamma == 1:
        for cell in range(node + CELLS, node + CELLS + (space.words[node] & LOW)):
            space.values[cell] -= estimator.slack[space.words[_link_of(space.words, node, cell)] >> 32]
    return node


@helper
def initial_value(space: Workspace, estimator: Estimator) -> float:
    """Of the scratch state. Under a discount, the estimate counts actions rather than their costs."""
    run = space.status[0]
    if is_goal(space.dynamics, space.state):
        return float(min(max(run.reward / run.gamma, DEAD_END / 2), -DEAD_END))
    if not run.informed:
        return 0.0
    to_come = estimate(estimator, space.state)
    run.work += estimator.work[0]
    if to_come == np.inf or run.gamma == 1:
        return max(-to_come, DEAD_END)
    discount = run.gamma ** max(to_come - 1, 0.0)
    least_paid = run.cheapest_attempt * (1 - discount * run.gamma) / (1 - run.gamma)
    return float(max(run.reward, 0.0) * discount - least_paid)
