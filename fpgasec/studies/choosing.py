"""Which mitigations to buy. The master proposes a set, and the attacker re-plans against it."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fpgasec.model.scenario import RELATIVE_TOLERANCE, is_below
from fpgasec.results.wording import number
from fpgasec.search.outcome import Outcome
from fpgasec.studies.asking import Inquiry, Searches, together
from fpgasec.studies.defence import Chosen, Defence
from fpgasec.studies.describe import between
from fpgasec.studies.master import Master, Needs, OutOfTime, stops_known_attacks

_MOST_UNDECIDED = 4
_GAIN = 1 + 3 * RELATIVE_TOLERANCE
"""The next point's need, over this point's cost. `is_below` forgives one tolerance of it, and a proved cost
may be one more above the true cost, which leaves one for the gain to be real.
"""


class Point(NamedTuple):
    chosen: Chosen
    price: float
    weakest: Defence
    outcome: Outcome


@dataclass(slots=True)
class Choice:
    status: Literal["optimal", "bounded", "none", "undecided"]
    chosen: Chosen | None = None
    least_price: float | None = None
    front: list[Point] = field(default_factory=list)
    front_complete: bool = False


def meet_requirements(needs: Needs, master: Master, searches: Searches) -> Inquiry[Choice]:
    """The cheapest set under which no attack is below its scenario's need."""
    with_everything = yield from _verdict(master.everything, needs)
    if with_everything == "violated":
        return Choice("none")
    propose, aims, least_price, undecided = master.cheapest, needs, 0.0, 0
    while undecided < _MOST_UNDECIDED:
        try:
            chosen = propose(aims)
        except OutOfTime:
            propose = master.frugal
            continue
        least_price = least_price if undecided else master.least_price
        if chosen is None:
            break
        searches.tell(f"trying a set at a price of {number(master.price(chosen))}")
        verdict = yield from _verdict(chosen, needs)
        if verdict == "met":
            return _found(chosen, least_price, master)
        if verdict == "undecided":
            undecided += 1
            master.rule_out(chosen)
            aims = {
                each: max(aims[each], _provable(each, chosen, need, master)) for each, need in needs.items()
            }
    if with_everything == "met":
        return _found(master.everything, least_price, master)
    if not stops_known_attacks(master.everything, needs):
        return Choice("none")
    return Choice("undecided", None, least_price)


def _provable(defence: Defence, chosen: Chosen, need: float, master: Master) -> float:
    """What attacks must cost for a search to prove the need, if its bound lags as far as under `chosen`."""
    if not is_below(floor := defence.floor(chosen), need):
        return need
    enough = defence.best_known(chosen)[0] * need / floor if floor else math.inf
    return min(enough, defence.best_known(master.everything)[0])


def _found(chosen: Chosen, least_price: float, master: Master) -> Choice:
    price = master.price(chosen)
    return Choice("bounded", chosen, least_price) if least_price < price else Choice("optimal", chosen, price)


def _verdict(chosen: Chosen, needs: Needs) -> Inquiry[str]:
    if stops_known_attacks(chosen, needs):
        yield from together(defence.decide(chosen, need) for defence, need in needs.items())
    if not stops_known_attacks(chosen, needs):
        return "violated"
    return "undecided" if any(is_below(each.floor(chosen), need) for each, need in needs.items()) else "met"


def spend(budget: float, defences: Sequence[Defence], master: Master, searches: Searches) -> Inquiry[Choice]:
    """The front from its cheap end: each point is the cheapest set that beats the one before."""
    budget *= 1 + 1e-15  # A caller's own sum of prices may have been rounded down.
    yield from together(defence.solve(master.everything) for defence in defences)
    front: list[Point] = []
    chosen: Chosen | None = frozenset()
    need = next_price = 0.0
    deadline = math.inf
    with suppress(OutOfTime):
        while chosen is not None and time.monotonic() < deadline:
            searches.tell(f"tracing the front at a price of {number(master.price(chosen))}")
            point = yield from _weakest(chosen, need, defences, master)
            if not is_below(point.outcome.cost, need):
                front = [*(each for each in front if each.price < point.price), point]
                need = point.outcome.cost * _GAIN or 1.0
                if not point.outcome.proved and (need == math.inf or budget < point.price):
                    break
            chosen = (
                master.cheapest(dict.fromkeys(defences, need))
                if point.outcome.status != "unreachable"
                else None
            )
            next_price = math.inf if chosen is None else master.price(chosen)
            if budget < next_price:
                # The answer is settled, so the rest of the front gets one time limit in all.
                deadline = min(deadline, time.monotonic() + searches.settings.time_limit)
    within = [point for point in front if point.price <= budget]
    best = within[-1]
    is_proved = best.outcome.proved and budget < next_price
    if not best.outcome.proved:
        best = max(within, key=lambda point: (point.outcome.lower_bound, point.outcome.cost))
    is_complete = chosen is None and all(point.outcome.proved for point in front)
    return Choice("optimal" if is_proved else "bounded", best.chosen, None, front, is_complete)


def _weakest(chosen: Chosen, need: float, defences: Sequence[Defence], master: Master) -> Inquiry[Point]:
    """The cheapest attack over all scenarios, unless one below the need turns up first."""
    level = None
    while True:
        costs = {defence: defence.best_known(chosen)[0] for defence in defences}
        weakest = min(defences, key=costs.__getitem__)
        if costs[weakest] == level or is_below(costs[weakest], need):
            floor = min(defence.floor(chosen) for defence in defences)
            return Point(chosen, master.price(chosen), weakest, between(floor, costs[weakest]))
        level = costs[weakest]
        yield from together(
            defence.solve(chosen) if defence is weakest else defence.decide(chosen, level)
            for defence in defences
        )
