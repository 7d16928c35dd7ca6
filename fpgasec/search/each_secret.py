"""The cheapest way to leak each secret alone."""

import math
from collections.abc import Callable

from fpgasec.mdp.ground import with_goal
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import Goal
from fpgasec.search.budget import Budget
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.general.planner import Planner
from fpgasec.search.outcome import Limits, Outcome

# First each gets a little of the time that is left, so that a hard secret holds up no easy one.
_SHARES = (1.0, 0.1, 0.0)


def price_each_secret(
    task: Task, verdict: Outcome, limits: Limits, on_secret: Callable[[int], None] | None = None
) -> dict[int, Outcome]:
    """By secret, in the design's order. `on_secret` hears how many are proved so far.

    The goal's own secrets go first, and then those with the lowest bounds.
    """
    budget, planner, goal = Budget(limits), Planner(task), task.scenario.goal
    known = dict.fromkeys(range(len(task.mdp.design.secrets)), Outcome(None, 0.0))
    own = set(goal.targets if goal.verb in ("leak", "reach") else ())
    if goal.verb == "leak" and len(own) == 1:
        known[goal.targets[0]] = verdict
    for share in _SHARES:
        waiting = sorted(
            (secret for secret in known if not known[secret].proved),
            key=lambda secret: (secret not in own, known[secret].lower_bound),
        )
        for position, secret in enumerate(waiting):
            if budget.spent:
                return known
            if on_secret:
                on_secret(sum(outcome.proved for outcome in known.values()))
            alone = with_goal(task, Goal("leak", "all", (secret,)))
            parts = min(len(waiting) - position, 1 + round(share * 30))
            known[secret] = best_of(find_cheapest(alone, budget.share(parts), planner=planner), known[secret])
    return known


def best_of(outcome: Outcome, other: Outcome) -> Outcome:
    """Two outcomes for one task as one. A proof stands as it is, so that it is the same on every run."""
    if outcome.proved:
        return outcome
    attack = outcome.attack if outcome.cost <= other.cost else other.attack
    return Outcome(
        attack, min(max(outcome.lower_bound, other.lower_bound), attack.cost if attack else math.inf)
    )
