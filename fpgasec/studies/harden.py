"""`harden`: the cheapest mitigations that meet every requirement, or the best that a budget buys."""

import math
from collections.abc import Sequence
from typing import Unpack

from fpgasec.errors import InputError
from fpgasec.model.design import Design
from fpgasec.results.studies import FrontPoint, Hardening, Offer, Purchase, ScenarioCost
from fpgasec.run.limits import refuse_unless
from fpgasec.studies.choosing import Choice, meet_most, meet_requirements, trace_front
from fpgasec.studies.closures import rank_closures
from fpgasec.studies.describe import describe_cost
from fpgasec.studies.master import Master, Minimums
from fpgasec.studies.queries import Routine, together
from fpgasec.studies.searcher import DesignOrPath, Searcher, StudySettings
from fpgasec.studies.subproblem import Chosen, Subproblem
from fpgasec.syntax.limits import MAX_PRICE

_NOTHING: Chosen = frozenset()


def harden(
    design: DesignOrPath, *, budget: float | None = None, **settings: Unpack[StudySettings]
) -> Hardening:
    """Choose among a design's mitigations, with the attacker re-planning against each choice."""
    refuse_unless(
        budget is None or 0 <= budget < math.inf, f"the budget must be a number from 0 up, not {budget}"
    )
    searcher = Searcher(design, **settings)
    for each in searcher.design.mitigations:
        if each.price > MAX_PRICE:
            limit = f"is over the limit of {MAX_PRICE:g}"
            raise InputError(f"{each.span}: error: the price of {each.name} {limit}")
    return searcher.run(_harden(budget, searcher))


def _harden(budget: float | None, searcher: Searcher) -> Routine[Hardening]:
    design, offers = searcher.design, searcher.design.mitigations
    subproblems = [Subproblem(searcher.mdp, scenario) for scenario in searcher.scenarios]
    minimums = {each: stated.minimum_cost for each in subproblems if (stated := each.scenario.requirement)}
    master = Master([each.price for each in offers], searcher.time_limit, searcher.stop)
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
    most_met = yield from _most_met(minimums, affordable, choice, master, searcher)
    ranking = [] if offers else (yield from rank_closures(subproblems, searcher))
    return Hardening(
        **searcher.study_fields("harden", [] if budget is None else ["--budget", f"{budget:.15g}"]),
        status=choice.status,
        mitigations=None if choice.chosen is None else _names(design, choice.chosen),
        price=None if choice.chosen is None else master.price(choice.chosen),
        price_lower_bound=choice.least_price,
        budget=None if budget is None else float(budget),
        offers=tuple(Offer(name=each.name, title=each.title, price=each.price) for each in offers),
        before=_costs(subproblems, _NOTHING),
        scenarios=_costs(subproblems, shown),
        most_met=most_met,
        front=tuple(
            FrontPoint.between(floor, cost, mitigations=_names(design, chosen), price=price, weakest=weakest)
            for chosen, price, weakest, (_, cost, floor) in choice.front
        ),
        front_complete=choice.front_complete,
        ranking=tuple(ranking),
    )


def _most_met(
    minimums: Minimums, budget: float, choice: Choice, master: Master, searcher: Searcher
) -> Routine[Purchase | None]:
    """The affordable set that meets the most requirements, if that is more than the choice meets."""

    def count_met(chosen: Chosen) -> int:
        return sum(each.verdict(chosen, minimum) == "met" for each, minimum in minimums.items())

    so_far = count_met(choice.chosen or _NOTHING)
    if so_far == len(minimums) or choice.status == "undecided":
        return None
    chosen, is_proved = yield from meet_most(minimums, budget, master, searcher)
    if count_met(chosen) <= so_far:
        return None
    return Purchase(
        mitigations=_names(searcher.design, chosen),
        price=master.price(chosen),
        requirements={each.scenario.name: each.verdict(chosen, least) for each, least in minimums.items()},
        proved=is_proved,
    )


def _names(design: Design, chosen: Chosen) -> tuple[str, ...]:
    return tuple(design.mitigations[index].name for index in sorted(chosen))


def _costs(subproblems: Sequence[Subproblem], chosen: Chosen) -> tuple[ScenarioCost, ...]:
    return tuple(describe_cost(each.mdp, each.scenario, each.known(chosen), chosen) for each in subproblems)
