"""The cheapest way to leak each secret alone."""

import math
from collections.abc import Callable
from dataclasses import replace

from fpgasec.mdp.ground import with_goal
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import Goal
from fpgasec.search import tiers
from fpgasec.search.budget import Budget
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.general.planner import Planner
from fpgasec.search.outcome import Limits, Outcome

# In work. Each secret gets this much first, so that a hard one holds up no easy one.
_FIRST_TRY = 300_000
# Then one may take a third of the time that is left. Even shares could leave all just short of a proof.
_SHARES = 3
LEAST_SECONDS = 10.0


def price_each_secret(
    task: Task,
    verdict: Outcome,
    limits: Limits,
    on_secret: Callable[[int], None] | None = None,
    in_full: bool = False,
) -> dict[int, Outcome]:
    """By secret, in the design's order. `on_secret` hears how many are proved so far.

    The goal's own secrets go first, and then those with the lowest bounds. Unless it is wanted `in_full`,
    a slow table is given up once its pace shows that the time limit will not do.
    """
    budget, goal = Budget(limits), task.scenario.goal
    known = dict.fromkeys(range(len(task.mdp.design.secrets)), Outcome(None, 0.0))
    own = set(goal.targets if goal.verb in ("leak", "reach") else ())
    if goal.verb == "leak" and len(own) == 1:
        known[goal.targets[0]] = verdict
    if budget.spent:
        return known
    planner = Planner(task)
    tiers.allow(limits)
    if any(budget.spent for _ in planner.survey_secrets(limits.memory)):
        return known
    for is_first in (True, False):
        waiting = sorted(
            (secret for secret in known if not known[secret].proved and (is_first or secret not in own)),
            key=lambda secret: (secret not in own, known[secret].lower_bound),
        )
        for position, secret in enumerate(waiting):
            proved, seconds = sum(outcome.proved for outcome in known.values()), budget.seconds_spent
            is_behind = seconds > LEAST_SECONDS and proved / len(known) < seconds / limits.seconds
            if budget.spent or (is_behind and not in_full):
                return known
            if on_secret:
                on_secret(proved)
            alone = with_goal(task, Goal("leak", "all", (secret,)))
            share = budget.share(min(_SHARES, len(waiting) - position))
            allowed = replace(budget.share(), work=_FIRST_TRY) if is_first and secret not in own else share
            known[secret] = best_of(find_cheapest(alone, allowed, planner=planner), known[secret])
    return known


def best_of(outcome: Outcome, other: Outcome) -> Outcome:
    """Two outcomes for one task as one. A proof stands as it is, so that it is the same on every run."""
    if outcome.proved:
        return outcome
    attack = outcome.attack if outcome.cost <= other.cost else other.attack
    return Outcome(
        attack, min(max(outcome.lower_bound, other.lower_bound), attack.cost if attack else math.inf)
    )
