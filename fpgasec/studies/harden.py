"""`harden`: the cheapest mitigations that meet every requirement, or the best that a budget buys."""

import math
from collections.abc import Sequence
from typing import Unpack

from fpgasec.errors import InputError, refusal
from fpgasec.results.studies import Hardening, Offer, ScenarioCost
from fpgasec.studies.choosing import meet_most, meet_requirements, trace_front
from fpgasec.studies.closures import rank_closures
from fpgasec.studies.describe import describe_cost
from fpgasec.studies.master import Master
from fpgasec.studies.queries import Routine, together
from fpgasec.studies.searcher import DesignOrPath, Searcher, StudySettings
from fpgasec.studies.subproblem import Chosen, Subproblem
from fpgasec.syntax.limits import MAX_PRICE

_NOTHING: Chosen = frozenset()


def harden(
    design: DesignOrPath, *, budget: float | None = None, **settings: Unpack[StudySettings]
) -> Hardening:
    """Choose among a design's mitigations, with the attacker re-planning against each choice."""
    options, searcher = budget_options(budget), Searcher(design, **settings)
    for each in searcher.design.mitigations:
        if each.price > MAX_PRICE:
            limit = f"is over the limit of {MAX_PRICE:g}"
            raise InputError(f"{each.span}: error: the price of {each.name} {limit}")
    return searcher.run(_harden(budget, options, searcher))


def budget_options(budget: float | None) -> list[str]:
    """The option that states this budget, which must be valid."""
    if budget is not None and not 0 <= budget < math.inf:
        raise refusal(f"the budget must be a number from 0 up, not {budget}")
    return [] if budget is None else ["--budget", f"{budget:.15g}"]


def _harden(budget: float | None, options: list[str], searcher: Searcher) -> Routine[Hardening]:
    offers = searcher.design.mitigations
    subproblems = [Subproblem(searcher.mdp, scenario) for scenario in searcher.scenarios]
    minimums = {each: stated.minimum_cost for each in subproblems if (stated := each.scenario.requirement)}
    master = Master(searcher)
    # A caller's own sum of prices may have been rounded down.
    affordable = math.inf if budget is None else budget * (1 + 1e-15)
    searcher.announce("solving the model as it is")
    yield from together(each.solve(_NOTHING) for each in subproblems)
    if budget is None:
        choice = yield from meet_requirements(minimums, master, searcher)
    else:
        choice = yield from trace_front(affordable, subproblems, master, searcher)
    shown = master.everything if choice.chosen is None else choice.chosen
    searcher.announce("finding the attacks that remain")
    yield from together(each.solve(shown) for each in subproblems)
    most_met = None
    if choice.status != "undecided":
        most_met = yield from meet_most(minimums, affordable, choice.chosen or _NOTHING, master, searcher)
    ranking = [] if offers else (yield from rank_closures(subproblems, searcher))
    return Hardening(
        **searcher.study_fields("harden", options),
        status=choice.status,
        mitigations=None if choice.chosen is None else master.names(choice.chosen),
        price=None if choice.chosen is None else master.price(choice.chosen),
        price_lower_bound=choice.least_price,
        budget=None if budget is None else float(budget),
        offers=tuple(Offer(name=each.name, title=each.title, price=each.price) for each in offers),
        before=_costs(subproblems, _NOTHING),
        scenarios=_costs(subproblems, shown),
        most_met=most_met,
        front=choice.front,
        front_complete=choice.front_complete,
        ranking=tuple(ranking),
    )


def _costs(subproblems: Sequence[Subproblem], chosen: Chosen) -> tuple[ScenarioCost, ...]:
    return tuple(describe_cost(each.mdp, each.scenario, each.known(chosen), chosen) for each in subproblems)
