"""The cheapest way to leak each secret alone."""

import math
from collections.abc import Callable

from fpgasec.mdp.ground import with_goal
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import Goal
from fpgasec.search.budget import Budget
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.clauses import leak_floors
from fpgasec.search.outcome import Limits, Outcome

# A hard secret may take a third of what is left. Even shares could leave them all just short of a proof.
_SHARES = 3


def price_each_secret(
    task: Task, verdict: Outcome, limits: Limits, on_secret: Callable[[int], None] | None = None
) -> dict[int, Outcome]:
    """By secret, in the design's order. `on_secret` hears how many are proved so far.

    Those with the lowest floors go first, so that the weakest secrets are proved when time is short.
    """
    budget = Budget(limits)
    known = {secret: Outcome(None, floor) for secret, floor in leak_floors(task).items()}
    if task.scenario.goal.verb == "leak" and len(task.scenario.goal.targets) == 1:
        known[task.scenario.goal.targets[0]] = best_of(verdict, known[task.scenario.goal.targets[0]])
    for shares in (_SHARES, 1):
        waiting = sorted((s for s in known if not known[s].proved), key=lambda s: known[s].lower_bound)
        for position, secret in enumerate(waiting):
            if budget.spent:
                return known
            if on_secret:
                on_secret(sum(outcome.proved for outcome in known.values()))
            alone = with_goal(task, Goal("leak", "all", (secret,)))
            outcome = find_cheapest(alone, budget.share(min(shares, len(waiting) - position)))
            known[secret] = best_of(outcome, known[secret])
    return known


def best_of(outcome: Outcome, other: Outcome) -> Outcome:
    """Two outcomes for one task as one. A proof stands as it is, so that it is the same on every run."""
    if outcome.proved:
        return outcome
    attack = outcome.attack if outcome.cost <= other.cost else other.attack
    return Outcome(
        attack, min(max(outcome.lower_bound, other.lower_bound), attack.cost if attack else math.inf)
    )
