"""`harden`: the cheapest mitigations that meet every requirement, or the best that a budget buys."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Sequence

from fpgasec.errors import InputError
from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground
from fpgasec.model.design import Design
from fpgasec.results.studies import FrontPoint, Hardening, Offer, Purchase, ScenarioCost
from fpgasec.run.limits import DEFAULT_MEMORY, DEFAULT_SECONDS
from fpgasec.studies.choosing import Choice, meet_most, meet_requirements, trace_front
from fpgasec.studies.closures import rank_closures
from fpgasec.studies.describe import describe_cost, study_fields
from fpgasec.studies.master import Master, Minimums
from fpgasec.studies.queries import Routine, Searcher, StudyProgress, StudySettings, start_searcher, together
from fpgasec.studies.subproblem import Chosen, Subproblem
from fpgasec.syntax.limits import MAX_PRICE

_NOTHING: Chosen = frozenset()


def harden(
    design: Design | str | os.PathLike[str],
    *,
    budget: float | None = None,
    scenarios: str | Iterable[str] = (),
    time_limit: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    on_progress: Callable[[StudyProgress], None] | None = None,
    stop: threading.Event | None = None,
) -> Hardening:
    """Choose among a design's mitigations, with the attacker re-planning against each choice.

    The settings are those of `fpgasec harden`, with `memory` in bytes. Setting `stop` ends the work early,
    and the result then holds what there is.
    """
    settings = StudySettings(time_limit, memory, jobs, on_progress, stop or threading.Event())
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
    subproblems = [Subproblem(mdp, scenario) for scenario in selected]
    minimums = {
        each: each.scenario.requirement.minimum_cost for each in subproblems if each.scenario.requirement
    }
    master = Master([each.price for each in design.mitigations], time_limit, settings.stop)
    # A caller's own sum of prices may have been rounded down.
    affordable = math.inf if budget is None else budget * (1 + 1e-15)
    with start_searcher(mdp, settings) as searcher:
        searcher.announce("solving the model as it is")
        searcher.run(together(each.solve(_NOTHING) for each in subproblems))
        if budget is None:
            choice = searcher.run(meet_requirements(minimums, master, searcher))
        else:
            choice = searcher.run(trace_front(affordable, subproblems, master, searcher))
        shown = master.everything if choice.chosen is None else choice.chosen
        searcher.announce("finding the attacks that remain")
        searcher.run(together(each.solve(shown) for each in subproblems))
        most_met = searcher.run(_most_met(design, minimums, affordable, choice, master, searcher))
        ranking = [] if design.mitigations else searcher.run(rank_closures(subproblems, searcher))
    options = [] if budget is None else ["--budget", f"{budget:.15g}"]
    return Hardening(
        **study_fields("harden", design, selected, searcher, options),
        status=choice.status,
        mitigations=None if choice.chosen is None else _names(design, choice.chosen),
        price=None if choice.chosen is None else master.price(choice.chosen),
        price_lower_bound=choice.least_price,
        budget=None if budget is None else float(budget),
        offers=tuple(
            Offer(name=each.name, title=each.title, price=each.price) for each in design.mitigations
        ),
        before=_costs(subproblems, _NOTHING),
        scenarios=_costs(subproblems, shown),
        most_met=most_met,
        front=tuple(
            FrontPoint.between(
                answer.lower_bound,
                answer.cost,
                mitigations=_names(design, chosen),
                price=price,
                weakest=weakest.scenario.name,
            )
            for chosen, price, weakest, answer in choice.front
        ),
        front_complete=choice.front_complete,
        ranking=tuple(ranking),
    )


def _most_met(
    design: Design, minimums: Minimums, budget: float, choice: Choice, master: Master, searcher: Searcher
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
        mitigations=_names(design, chosen),
        price=master.price(chosen),
        requirements={each.scenario.name: each.verdict(chosen, least) for each, least in minimums.items()},
        proved=is_proved,
    )


def _names(design: Design, chosen: Chosen) -> tuple[str, ...]:
    return tuple(design.mitigations[index].name for index in sorted(chosen))


def _costs(subproblems: Sequence[Subproblem], chosen: Chosen) -> tuple[ScenarioCost, ...]:
    return tuple(describe_cost(each.mdp, each.scenario, each.known(chosen), chosen) for each in subproblems)
