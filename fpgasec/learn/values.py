"""The guided learner's Q values, which start at an optimistic estimate and are worked out lazily.

A cell starts at its state's value, which no action can beat, and gets an estimate of its own only when the
learner is about to choose it. A failure changes nothing, so the value of repeating an action until it
succeeds has a closed form. That is the target of each update, and with it a rate of 1 converges.
"""

from typing import Any

import numpy as np

from fpgasec.jit.kernels import helper, inlined
from fpgasec.learn.dynamics import Dynamics, Words, is_goal, succeed
from fpgasec.learn.estimate import estimate
from fpgasec.learn.memory import CELLS, DEAD_END, LOW, VALUE, Memory, add_node, hash_of, load_state, locate
from fpgasec.learn.relaxation import Relaxation
from fpgasec.learn.vectors import greatest

_ESTIMATED = 1
"""In the link of a cell that has its own estimate, but no node yet."""


@helper
def state_value(memory: Memory, node: Any) -> float:
    count = memory.words[node] & LOW
    return (
        greatest(memory.values, node + CELLS, count, -1, 0.0)[0]
        if count
        else float(memory.values[node + VALUE])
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
def update(dynamics: Dynamics, memory: Memory, node: Any, cell: Any) -> None:
    link, rate = memory.words[_link_of(memory.words, node, cell)], memory.status[0].rate
    target = worth(dynamics.actions[link >> 32], state_value(memory, link & LOW))
    memory.values[cell] = (1 - rate) * memory.values[cell] + rate * target


@helper
def load_successor(dynamics: Dynamics, memory: Memory, link: Any) -> None:
    """Make the scratch state the one to which this link of the present node leads."""
    load_state(memory, memory.status[0].node, memory.state)
    succeed(dynamics, dynamics.actions[link >> 32], memory.state)


@helper
def estimate_cell(dynamics: Dynamics, relaxed: Relaxation, memory: Memory, cell: Any) -> None:
    at = _link_of(memory.words, memory.status[0].node, cell)
    link = memory.words[at]
    load_successor(dynamics, memory, link)
    node = locate(memory, hash_of(memory.state))[1] & LOW
    onward = state_value(memory, node) if node else initial_value(dynamics, relaxed, memory)
    memory.values[cell] = min(memory.values[cell], worth(dynamics.actions[link >> 32], onward))
    memory.words[at] = link | (node or _ESTIMATED)
    memory.status[0].work += 150


@helper
def node_of_state(dynamics: Dynamics, relaxed: Relaxation, memory: Memory) -> Any:
    place, entry = locate(memory, hash_of(memory.state))
    if entry & LOW:
        return entry & LOW
    return add_node(dynamics, memory, place, entry, initial_value(dynamics, relaxed, memory))


@helper
def initial_value(dynamics: Dynamics, relaxed: Relaxation, memory: Memory) -> float:
    """Of the scratch state. Under a discount, the estimate counts actions rather than their costs."""
    run = memory.status[0]
    if is_goal(dynamics, memory.state):
        return float(min(max(run.reward / run.gamma, DEAD_END / 2), -DEAD_END))
    if not run.informed:
        return 0.0
    to_come, work = estimate(dynamics, relaxed, memory.state)
    run.work += work
    if to_come == np.inf or run.gamma == 1:
        return max(-to_come, DEAD_END)
    discount = run.gamma ** max(to_come - 1, 0.0)
    least_paid = run.cheapest_attempt * (1 - discount * run.gamma) / (1 - run.gamma)
    return float(max(run.reward, 0.0) * discount - least_paid)
