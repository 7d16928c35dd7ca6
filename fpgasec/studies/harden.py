"""`harden`: the cheapest mitigations that meet every requirement, or the best that a budget buys."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Sequence

from fpgasec.errors import InputError
from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground
from fpgasec.model.design import Design
from fpgasec.results.studies import Closure, FrontPoint, Hardening, Offer, Standing
from fpgasec.search.outcome import Limits
from fpgasec.studies.asking import Inquiry, Searches, Settings, StudyProgress, start_searches, together
from fpgasec.studies.choosing import Choice, meet_requirements, spend
from fpgasec.studies.closures import rank_closures
from fpgasec.studies.defence import Chosen, Defence
from fpgasec.studies.describe import bounds, heading, standing
from fpgasec.studies.master import Master
from fpgasec.syntax.limits import MAX_PRICE

_NOTHING: Chosen = frozenset()
_DEFAULTS = Limits()


def harden(
    design: Design | str | os.PathLike[str],
    *,
    budget: float | None = None,
    scenarios: str | Iterable[str] = (),
    time_limit: float = _DEFAULTS.seconds,
    memory: int = _DEFAULTS.memory,
    jobs: int | None = None,
    on_progress: Callable[[StudyProgress], None] | None = None,
    stop: threading.Event | None = None,
) -> Hardening:
    """Choose among a design's mitigations, with the attacker re-planning against each choice.

    The settings are those of `fpgasec harden`, with `memory` in bytes. Setting `stop` ends the work early,
    and the result then holds what there is.
    """
    settings = Settings(time_limit, memory, jobs, on_progress, stop or threading.Event())
    if budget is not None and not 0 <= budget < math.inf:
        raise InputError(f"error: the budget must be a number from 0 up, not {budget}")
    design = as_design(design)
    for each in design.mitigations:
        if each.price > MAX_PRICE:
            raise InputError(
                f"{each.span}: error: the price of {each.name} is over the limit of {MAX_PRICE:g}"
            )
    selected = select_scenarios(design, scenarios)
    mdp = ground(design)
    defences = [Defence(mdp, scenario) for scenario in selected]
    master = Master([each.price for each in design.mitigations], time_limit, settings.stop)
    with start_searches(mdp, settings) as searches:
        choice = searches.complete(_choose(defences, budget, master, searches))
        shown = master.everything if choice.chosen is None else choice.chosen
        searches.tell("finding the attacks that remain")
        searches.complete(together(defence.solve(shown) for defence in defences))
        ranking = [] if design.mitigations else searches.complete(_rank(defences, searches))

    def names(chosen: Chosen) -> tuple[str, ...]:
        return tuple(design.mitigations[index].name for index in sorted(chosen))

    return Hardening(
        **heading(
            "harden", design, selected, searches, [] if budget is None else ["--budget", f"{budget:.15g}"]
        ),
        status=choice.status,
        mitigations=None if choice.chosen is None else names(choice.chosen),
        price=None if choice.chosen is None else master.price(choice.chosen),
        price_lower_bound=choice.least_price,
        budget=None if budget is None else float(budget),
        offers=tuple(
            Offer(name=each.name, title=each.title, price=each.price) for each in design.mitigations
        ),
        before=_standings(defences, _NOTHING),
        scenarios=_standings(defences, shown),
        front=tuple(
            FrontPoint(
                **bounds(outcome), mitigations=names(chosen), price=price, weakest=weakest.scenario.name
            )
            for chosen, price, weakest, outcome in choice.front
        ),
        front_complete=choice.front_complete,
        ranking=tuple(ranking),
    )


def _choose(
    defences: Sequence[Defence], budget: float | None, master: Master, searches: Searches
) -> Inquiry[Choice]:
    searches.tell("solving the model as it is")
    yield from together(defence.solve(_NOTHING) for defence in defences)
    if budget is not None:
        return (yield from spend(budget, defences, master, searches))
    needs = {each: each.scenario.requirement.minimum_cost for each in defences if each.scenario.requirement}
    return (yield from meet_requirements(needs, master, searches))


def _rank(defences: Sequence[Defence], searches: Searches) -> Inquiry[list[Closure]]:
    tasks = [defence.task(_NOTHING) for defence in defences]
    return rank_closures(tasks, [defence.outcome(_NOTHING) for defence in defences], searches)


def _standings(defences: Sequence[Defence], chosen: Chosen) -> tuple[Standing, ...]:
    return tuple(
        Standing(**standing(each.task(chosen), each.outcome(chosen), each.rules(chosen))) for each in defences
    )
