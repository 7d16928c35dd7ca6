"""Q-learning with what the field has added since, for an `auto` rate or a `heuristic` start.

A greedy action is repeated until it succeeds, with the number of attempts drawn at once, so a rare success
takes no longer than a certain one. An exploring action is tried once, unless it is known to be part of no
better attack. Each episode is replayed backwards at its end. `values` has the updates, and `advice` what is
made of finished episodes.
"""

import math
from typing import Any

import numpy as np

from fpgasec.jit.intrinsics import call_at
from fpgasec.jit.kernels import helper, lean_kernel
from fpgasec.learn.tabular.advice import NEVER, NONE, PLANNING, Guide, heed
from fpgasec.learn.tabular.draws import HALF_DRAWS, RANDOM_STRIDE, draw_at, explores, pick, uniform
from fpgasec.learn.tabular.nodes import CELLS, DEAD_END, GOAL, LEAST_NODE, LOW, VALUE, has_room, load_state
from fpgasec.learn.tabular.values import (
    estimate_cell,
    load_successor,
    lower_loop,
    node_of_state,
    state_value,
    update,
)
from fpgasec.learn.tabular.workspace import MOST_STEPS, Workspace, keep_if_cheapest, log_episode, trail_cost
from fpgasec.model.scenario import RELATIVE_TOLERANCE

DEVIATIONS = 1.5
"""The exploring actions that a variation takes on average, where epsilon allows as many."""
OVERDUE = 1.3
"""A variation this many times as long as its advice shuns nothing any more, and heads for the goal."""

_SHUNNED_WASTE = 1e150


@lean_kernel
def learn_guided(space: Workspace, guide: Guide) -> None:
    """Go on until the work reaches `pause_at`, the episodes end, or an array is full.

    At a rate of 0 nothing is learned: one episode is played, and left in the trail.
    """
    run, plan = space.status[0], guide.plan[0]
    if not run.states:
        node_of_state(space, guide.estimator)
    while run.work < run.pause_at and has_room(run, space.directory):
        if plan.shortening != NONE:
            call_at(guide.advise_at, space, guide)
        elif run.episodes == run.episode_limit or run.steps >= MOST_STEPS or run.logged == len(space.lengths):
            break
        else:
            if space.words[run.node] & LOW:
                _step(space, guide)
            at_limit = run.length == run.max_steps or plan.choices == len(guide.moves)
            if at_limit or not space.words[run.node] & LOW:
                if not run.rate:
                    run.episode_limit = run.episodes
                    break
                _end_episode(space, guide)


@helper
def _step(space: Workspace, guide: Guide) -> None:
    run, plan, words = space.status[0], guide.plan[0], space.words
    count = words[run.node] & LOW
    draw = draw_at(run.random + RANDOM_STRIDE)
    epsilon = min(run.epsilon, DEVIATIONS / (plan.length + 1)) if plan.varying else run.epsilon
    exploring = explores(draw, np.int64(epsilon * HALF_DRAWS))
    cell = run.node + CELLS + pick(draw, count)
    # Only greedy choices are sure to learn their way out of a loop, so a variation makes them on coming back.
    varying = plan.varying and not _was_left(space, run.node)
    refreshes = 2 * count if run.rate == 1 else 0
    while True:
        if not exploring:
            cell = _greedy(space, guide, draw, varying)
        run.work += 4 * count + 30
        known = words[cell + count] & LOW != 0
        if not known:
            estimate_cell(space, guide.estimator, cell)
        if exploring or not run.informed:
            break
        if not known:
            return  # Estimates can take long, so the run may pause before it chooses again by the same draw.
        # The successor may have been learned about since, which can make another action the greedy one.
        before, refreshes = space.values[cell], refreshes - 1
        if refreshes >= 0 and words[cell + count] & LOW >= LEAST_NODE:
            update(space, run.node, cell)
            run.work += 40
        if not space.values[cell] < before:
            break
    run.random += RANDOM_STRIDE
    plan.choices += 1
    index = words[cell + count] >> 32
    pointless = space.values[cell] <= DEAD_END or space.dynamics.actions[index].expected_cost > run.best_cost
    if exploring and run.informed and pointless:
        return

    success = space.dynamics.actions[index].success
    failures = np.floor(math.log1p(-uniform(run)) / math.log1p(-success)) if success < 1 else 0.0
    allowed = run.max_steps - run.length
    if exploring or not known:
        allowed = min(allowed, run.exploring_attempts)
    if failures >= allowed:
        run.length += allowed
        return
    run.length += np.int64(failures) + 1

    if words[cell + count] & LOW < LEAST_NODE:
        load_successor(space, words[cell + count])
        words[cell + count] = index << 32 | node_of_state(space, guide.estimator)
        if not run.rate and _was_left(space, words[cell + count] & LOW):
            return
    update(space, run.node, cell)
    heed(guide, index)
    words[run.node] = ~run.episodes << 32 | count
    move = guide.moves[run.moves]
    space.trail[run.moves], move.node, move.cell = words[cell + count], run.node, cell
    run.node, run.moves = words[cell + count] & LOW, run.moves + 1
    if run.rate and run.gamma == 1 and not exploring and _was_left(space, run.node):
        lower_loop(space)


@helper
def _was_left(space: Workspace, node: Any) -> bool:
    """Whether this episode has moved on from the node before."""
    return bool(space.words[node] >> 32 == ~space.status[0].episodes << 32 >> 32)


@helper
def _greedy(space: Workspace, guide: Guide, draw: Any, varying: bool) -> Any:
    """Of the cells with the greatest Q, the one that the advice has soonest, or else any.

    A variation looks at what each action wastes against the state's first value, in full or as a share of its
    cost. The share leads out of places where the estimate is far too low. Advice is forgiven its regret.
    Without a discount no loop can be of use, so the final policy shuns a way back.
    """
    run, plan, words, values = space.status[0], guide.plan[0], space.words, space.values
    first, count = run.node + CELLS, words[run.node] & LOW
    level = values[run.node + VALUE] if varying else state_value(space, run.node)
    level -= abs(level) * RELATIVE_TOLERANCE
    overdue = plan.choices > OVERDUE * plan.length + 10
    by_share, shunned = overdue or plan.by_share, plan.shunned if varying and not overdue else NONE
    chosen, soonest, least, is_final = first, 0, np.inf, not run.rate and run.gamma == 1
    for cell in range(first, first + count):
        index = words[np.uint64(cell + count)] >> 32 & LOW
        turn, waste = guide.turn[index], level - values[np.uint64(cell)]
        if turn == NEVER:
            turn += pick(draw_at(draw + np.uint64(cell) * RANDOM_STRIDE), NEVER)
        elif varying:
            waste -= guide.advice[np.uint64(turn)].regret
        after = words[np.uint64(cell + count)] & LOW
        is_shunned = index == shunned or (is_final and (after == run.node or _was_left(space, after)))
        waste = max(waste, _SHUNNED_WASTE if is_shunned else 0.0)
        if varying and by_share:
            waste /= space.dynamics.actions[index].expected_cost
        if (waste < least) | (waste == least) & (turn < soonest):
            chosen, soonest, least = cell, turn, waste
    return chosen


@helper
def _end_episode(space: Workspace, guide: Guide) -> None:
    run = space.status[0]
    for move in range(run.moves - 1, -1, -1):
        update(space, guide.moves[move].node, guide.moves[move].cell)
    run.work += 40 * run.moves
    run.steps += run.length
    finished, cost = space.words[run.node] == GOAL, trail_cost(space.dynamics.actions, space.trail, run.moves)
    log_episode(run, space.lengths, run.length, finished, cost)
    run.length = 0
    if finished:
        # Shortening takes quadratic time, and a rambling episode seldom repays it.
        promising = run.best_cost == np.inf or run.moves < 3 * run.best_moves + 20
        guide.plan[0].shortening = 0 if promising else run.moves
        load_state(space, run.start, guide.before)
        keep_if_cheapest(run, space, run.moves, cost)
    else:
        guide.plan[0].shortening = PLANNING
