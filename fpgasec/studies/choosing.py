"""Which mitigations to buy. The master problem proposes a set, and the attacker re-plans against it."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from operator import countOf
from typing import Literal, NamedTuple

from fpgasec.model.scenario import RELATIVE_TOLERANCE, Verdict, is_below
from fpgasec.results.studies import FrontPoint, Purchase
from fpgasec.results.wording import number
from fpgasec.studies.master import Master, Minimums, OutOfTime, stops_known_attacks
from fpgasec.studies.queries import Routine, together
from fpgasec.studies.searcher import Searcher
from fpgasec.studies.subproblem import Chosen, Subproblem

_MOST_UNDECIDED = 4
_GAIN = 1 + 3 * RELATIVE_TOLERANCE
"""The next point's minimum, over this point's cost. `is_below` forgives one tolerance of it, and a proved
cost may be one more above the true cost, which leaves one for the gain to be real.
"""


class Choice(NamedTuple):
    status: Literal["optimal", "bounded", "none", "undecided"]
    chosen: Chosen | None = None
    least_price: float | None = None
    front: tuple[FrontPoint, ...] = ()
    front_complete: bool = False


def meet_requirements(minimums: Minimums, master: Master, searcher: Searcher) -> Routine[Choice]:
    """The cheapest set under which no attack is below its scenario's minimum."""
    aims, least_price, undecided, is_hurried = minimums, 0.0, 0, False
    while undecided < _MOST_UNDECIDED:
        try:
            chosen = master.frugal(aims) if is_hurried else master.cheapest(aims)
        except OutOfTime:
            is_hurried = True
            continue
        least_price = least_price if undecided else master.least_price
        if chosen is None:
            break
        searcher.announce(f"trying a set at a price of {number(master.price(chosen))}")
        if (yield from _is_enough(chosen, minimums)):
            return _found(chosen, least_price, master)
        if stops_known_attacks(chosen, minimums):
            undecided += 1
            master.rule_out(chosen)
            aims = {each: max(aims[each], _provable(each, chosen, minimums[each], master)) for each in aims}
    if (yield from _is_enough(master.everything, minimums)):
        return _found(master.everything, least_price, master)
    if not stops_known_attacks(master.everything, minimums):
        return Choice("none")
    return Choice("undecided", None, least_price)


def _provable(scenario: Subproblem, chosen: Chosen, minimum: float, master: Master) -> float:
    """What attacks must cost for a search to prove the minimum, if its bound lags as under `chosen`."""
    _, cost, floor = scenario.known(chosen)
    if not is_below(floor, minimum):
        return minimum
    return min(cost * minimum / floor if floor else math.inf, scenario.known(master.everything).cost)


def _found(chosen: Chosen, least_price: float, master: Master) -> Choice:
    price = master.price(chosen)
    return Choice("bounded", chosen, least_price) if least_price < price else Choice("optimal", chosen, price)


def _is_enough(chosen: Chosen, minimums: Minimums) -> Routine[bool]:
    """Whether the set is proved to meet every minimum."""
    if stops_known_attacks(chosen, minimums):
        yield from together(each.decide(chosen, minimum) for each, minimum in minimums.items())
    return all(each.verdict(chosen, minimum) == "met" for each, minimum in minimums.items())


def meet_most(
    minimums: Minimums, budget: float, bought: Chosen, master: Master, searcher: Searcher
) -> Routine[Purchase | None]:
    """The cheapest of the affordable sets that meet the most minimums, if that is more than `bought` meet."""

    def verdicts(chosen: Chosen) -> dict[Subproblem, Verdict]:
        return {each: each.verdict(chosen, minimum) for each, minimum in minimums.items()}

    if (met := countOf(verdicts(bought).values(), "met")) == len(minimums):
        return None
    searcher.announce("finding the set that meets the most requirements")
    while True:
        chosen, is_exact = _most_by_known_attacks(minimums, budget, master, searcher)
        claimed = {each: minimums[each] for each, found in verdicts(chosen).items() if found != "violated"}
        is_enough = yield from _is_enough(chosen, claimed)
        if stops_known_attacks(chosen, claimed) or not is_exact:
            break
    if countOf(verdicts(chosen).values(), "met") <= met:
        return None
    return Purchase(
        mitigations=master.names(chosen),
        price=master.price(chosen),
        requirements={each.scenario.name: found for each, found in verdicts(chosen).items()},
        proved=is_enough and is_exact,
    )


def _most_by_known_attacks(
    minimums: Minimums, budget: float, master: Master, searcher: Searcher
) -> tuple[Chosen, bool]:
    """Branch on a requirement that the cheapest set for those demanded so far fails: demand or drop it.

    Returns the best set, and whether the time was enough to try every branch.
    """
    deadline, best, best_merit = time.monotonic() + searcher.time_limit, Chosen(), (0, 0.0)
    branches: list[tuple[Minimums, set[Subproblem], Chosen]] = [({}, set(), best)]
    with suppress(OutOfTime):
        while branches and time.monotonic() <= deadline:
            demanded, dropped, chosen = branches.pop()
            failed = [each for each, least in minimums.items() if each.verdict(chosen, least) == "violated"]
            if (merit := (len(minimums) - len(failed), -master.price(chosen))) > best_merit:
                best, best_merit = chosen, merit
            scenario = next((each for each in failed if each not in dropped), None)
            if scenario and (len(minimums) - len(dropped), merit[1]) > best_merit:
                more = {**demanded, scenario: minimums[scenario]}
                # These minimums can be lower than earlier ones, which takes a fresh master.
                dearer = Master(searcher).cheapest(more, budget)
                branches.append((demanded, dropped | {scenario}, chosen))
                branches += [] if dearer is None else [(more, dropped, dearer)]
        return best, not branches
    return best, False


def trace_front(
    budget: float, scenarios: Sequence[Subproblem], master: Master, searcher: Searcher
) -> Routine[Choice]:
    """The front from its cheap end: each point is the cheapest set that beats the one before."""
    yield from together(each.solve(master.everything) for each in scenarios)
    front: dict[Chosen, FrontPoint] = {}
    chosen: Chosen | None = frozenset()
    minimum = next_price = 0.0
    deadline = math.inf
    with suppress(OutOfTime):
        while chosen is not None and time.monotonic() < deadline:
            searcher.announce(f"tracing the front at a price of {number(master.price(chosen))}")
            point = yield from _weakest(chosen, minimum, scenarios, master)
            if not is_below(point.ceiling, minimum):
                front = {fewer: each for fewer, each in front.items() if each.price < point.price}
                front[chosen], minimum = point, point.ceiling * _GAIN or 1.0
                if not point.proved and (minimum == math.inf or budget < point.price):
                    break
            chosen = None if point.floor == math.inf else master.cheapest(dict.fromkeys(scenarios, minimum))
            next_price = math.inf if chosen is None else master.price(chosen)
            if budget < next_price:
                # The answer is settled, so the rest of the front gets one time limit in all.
                deadline = min(deadline, time.monotonic() + searcher.time_limit)
    within = [each for each in front if front[each].price <= budget]
    best = within[-1]
    is_proved = front[best].proved and budget < next_price
    if not front[best].proved:
        best = max(within, key=lambda each: (front[each].floor, front[each].ceiling))
    is_complete = chosen is None and all(point.proved for point in front.values())
    return Choice("optimal" if is_proved else "bounded", best, None, tuple(front.values()), is_complete)


def _weakest(
    chosen: Chosen, minimum: float, scenarios: Sequence[Subproblem], master: Master
) -> Routine[FrontPoint]:
    """The cheapest attack over all scenarios, unless one below the minimum turns up first."""
    level = None
    while True:
        known = {each: each.known(chosen) for each in scenarios}
        weakest = min(scenarios, key=lambda each: known[each].cost)
        if (cost := known[weakest].cost) == level or is_below(cost, minimum):
            floor = min(each.lower_bound for each in known.values())
            names, price, name = master.names(chosen), master.price(chosen), weakest.scenario.name
            return FrontPoint.between(floor, cost, mitigations=names, price=price, weakest=name)
        level = cost
        yield from together(
            each.solve(chosen) if each is weakest else each.decide(chosen, level) for each in scenarios
        )
