"""What the guided learner makes of its own finished episodes.

An episode is shortened in hindsight, and a cheap one becomes the advice for those that follow. A table
cannot carry what it learned in one state over to a similar one, and advice does. It breaks ties in every
episode. Until the Q values confirm the best attack, some episodes are also variations: they follow the
advice with a stretch of it left out, and perhaps with one action shunned.
"""

import math
from typing import Any

import numpy as np

from fpgasec.jit.kernels import helper, lean_kernel
from fpgasec.jit.structs import Struct
from fpgasec.learn.dynamics import (
    Records,
    Words,
    applies,
    copy_words,
    is_goal,
    record_type,
    succeed,
)
from fpgasec.learn.estimate.estimator import Estimator
from fpgasec.learn.tabular.draws import uniform
from fpgasec.learn.tabular.nodes import load_state
from fpgasec.learn.tabular.values import initial_value, state_value, worth
from fpgasec.learn.tabular.workspace import Workspace, keep_if_cheapest, trail_cost
from fpgasec.model.scenario import RELATIVE_TOLERANCE

PLAIN_SHARE_AT_FIRST = 0.75
PLAIN_SHARE_LATER = 0.1
PLAIN_HEAD_START = 5e8
"""Plain ε-greedy episodes settle a small design soonest, so they get most of the work until they had this."""
LEFT_OUT = 0.25
"""The largest share of the advice that a variation leaves out."""
SHUNNING = 0.5
"""The share of variations that shun an action. The dearer an action, the likelier it is the one."""
LEEWAY = 0.5
"""How much dearer new advice may be than the old, on average, in mean costs of an action."""
FRESH_START = 500
"""Advice is dropped after this many episodes that bring no gain."""

NEVER = 1 << 30
NONE = -1
PLANNING = -2
"""In place of the move that shortening has come to: there is nothing to shorten, only an episode to plan."""

_PLAN = record_type(
    f8="cost lowest_cost",
    i8="length stale shortening plain_work began_at choices shunned",
    b1="varying by_share",
)
_MOVE = record_type(i8="node cell", b1="kept")
_ADVICE = record_type(u4="action again", f8="regret")


class Guide(Struct):
    """`plan` has the counters. `moves` goes with the trail, and `before` is a scratch state for shortening.

    The `regret` of a piece of `advice` is how much of its cost the estimate takes for waste. `turn` has, for
    each action, where the advice next has it, and `again` where it has it after that. `advise_at` is the
    address of `advise`, which is a kernel of its own so that it can be compiled on another core.
    """

    estimator: Estimator
    advise_at: int
    plan: Records
    moves: Records
    advice: Records
    turn: Words
    before: Words


def new_guide(space: Workspace, estimator: Estimator, most_choices: int) -> Guide:
    plan = np.zeros(1, _PLAN)
    plan["cost"] = plan["lowest_cost"] = np.inf
    plan["shortening"] = PLANNING
    return Guide(
        estimator=estimator,
        advise_at=0,
        plan=plan,
        moves=np.zeros(most_choices, _MOVE),
        advice=np.zeros(most_choices, _ADVICE),
        turn=np.zeros(len(space.dynamics.actions), np.int64),
        before=np.zeros(len(space.state), np.int64),
    )


def advise_best(space: Workspace, guide: Guide) -> None:
    """Have the kernel take the best attack as its advice next, in place of what it was doing."""
    moves = int(space.status["best_moves"][0])
    space.trail[:moves] = space.best[:moves]
    space.status["moves"] = guide.plan["shortening"] = moves
    guide.plan["cost"] = guide.plan["lowest_cost"] = np.inf
    guide.plan["stale"] = 0


@lean_kernel
def advise(space: Workspace, guide: Guide) -> float:
    """Do one piece of the work between two episodes. The last sets `shortening` to `NONE`."""
    if 0 <= guide.plan[0].shortening < space.status[0].moves:
        _shorten(space, guide)
    else:
        if guide.plan[0].shortening != PLANNING:
            _consider_as_advice(space, guide)
        _plan_episode(space, guide)
    return 0.0


@helper
def _shorten(space: Workspace, guide: Guide) -> None:
    """Leave out one move, and those that then no longer apply, if the goal is reached all the same."""
    run, plan, state, trail = space.status[0], guide.plan[0], space.state, space.trail
    dynamics = space.dynamics
    copy_words(guide.before, 0, state, 0, len(state))
    for move in range(plan.shortening + 1, run.moves):
        action = dynamics.actions[np.uint64(trail[move] >> 32)]
        guide.moves[move].kept = applies(action, dynamics.tests, state) and not is_goal(dynamics, state)
        if guide.moves[move].kept:
            succeed(space.dynamics, action, state)
    run.work += (10 + len(space.dynamics.copies) // 4) * (run.moves - plan.shortening)
    if is_goal(space.dynamics, state):
        kept = plan.shortening
        for move in range(plan.shortening + 1, run.moves):
            trail[kept] = trail[move]
            kept += guide.moves[move].kept
        run.moves = kept
    else:
        succeed(space.dynamics, space.dynamics.actions[trail[plan.shortening] >> 32], guide.before)
        plan.shortening += 1


@helper
def _consider_as_advice(space: Workspace, guide: Guide) -> None:
    """Take the shortened trail if it is no dearer than the advice or, while variations last, not by much."""
    run, plan = space.status[0], guide.plan[0]
    cost = trail_cost(space.dynamics.actions, space.trail, run.moves)
    if run.rate:
        keep_if_cheapest(run, space, run.moves, cost)
        if run.moves < run.best_moves and cost * (1 - RELATIVE_TOLERANCE) <= run.best_cost:
            run.best_moves = run.moves  # A needless action may cost too little to show in the sum.
            copy_words(space.trail, 0, space.best, 0, run.moves)
    leeway = RELATIVE_TOLERANCE
    if _is_unconfirmed(space):
        leeway -= LEEWAY * math.log1p(-uniform(run)) / max(run.best_moves, 1)
        plan.stale += 1
    if cost < plan.lowest_cost * (1 - RELATIVE_TOLERANCE):
        plan.lowest_cost, plan.stale = cost, 0
    if plan.stale > FRESH_START:
        plan.length, plan.cost, plan.lowest_cost = 0, np.inf, np.inf
    elif cost <= plan.cost + cost * leeway:
        plan.length, plan.cost = run.moves, cost
        weigh = _is_unconfirmed(space)
        load_state(space, run.start, space.state)
        before = initial_value(space, guide.estimator) if weigh else 0.0
        for move in range(run.moves):
            advice = guide.advice[move]
            advice.action = space.trail[move] >> 32
            if weigh:
                action = space.dynamics.actions[advice.action]
                succeed(space.dynamics, action, space.state)
                after = initial_value(space, guide.estimator)
                advice.regret, before = max(0.0, before - worth(action, after)), after


@helper
def _is_unconfirmed(space: Workspace) -> bool:
    """Whether the start's value is a bound on the cost, and still leaves room for a cheaper attack."""
    run = space.status[0]
    is_bound = run.informed and run.gamma == 1 and run.rate > 0
    return bool(is_bound and -state_value(space, run.start) < run.best_cost * (1 - RELATIVE_TOLERANCE))


@helper
def _plan_episode(space: Workspace, guide: Guide) -> None:
    run, plan = space.status[0], guide.plan[0]
    if run.episodes and not plan.varying:
        plan.plain_work += run.work - plan.began_at
    plain_due = min(PLAIN_SHARE_AT_FIRST * run.work, PLAIN_HEAD_START + PLAIN_SHARE_LATER * run.work)
    plan.varying = (not run.episodes or plan.plain_work > plain_due) and _is_unconfirmed(space)
    plan.began_at, plan.choices, plan.shortening, plan.shunned = run.work, 0, NONE, NONE
    run.node, run.length, run.moves = run.start, 0, 0
    gap_start = gap_end = 0.0
    if plan.varying:
        plan.by_share = uniform(run) < 0.5
        gap_start = uniform(run) * plan.length
        gap_end = gap_start + uniform(run) * LEFT_OUT * plan.length
        left = uniform(run) * plan.cost if uniform(run) < SHUNNING else -1.0
        for turn in range(plan.length):
            if left >= 0:
                plan.shunned = guide.advice[turn].action
            left -= space.dynamics.actions[guide.advice[turn].action].expected_cost
    for action in range(len(guide.turn)):
        guide.turn[action] = NEVER
    for turn in range(plan.length - 1, -1, -1):
        advice = guide.advice[turn]
        if not gap_start <= turn < gap_end:
            advice.again, guide.turn[advice.action] = guide.turn[advice.action], turn
    run.work += len(guide.turn) + 4 * plan.length + 100


@helper
def heed(guide: Guide, action: Any) -> None:
    """The action was taken, so its turn in the advice is over."""
    if guide.turn[action] != NEVER:
        guide.turn[action] = guide.advice[guide.turn[action]].again
