"""`sweep`: the cheapest attack in each draw of the uncertain numbers, or in each cell of a grid."""

import math
import os
import threading
from collections.abc import Callable, Iterable

import numpy as np

from fpgasec.errors import InputError
from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.replay import Attack
from fpgasec.mdp.table import Task
from fpgasec.model.design import Design
from fpgasec.model.price_checks import check_prices
from fpgasec.model.scenario import Scenario
from fpgasec.results.structure import quote
from fpgasec.results.studies import Input, Sweep
from fpgasec.run.workers.journal import Journal
from fpgasec.search.outcome import Limits, Outcome
from fpgasec.studies.asking import Inquiry, Searches, Settings, StudyProgress, start_searches, together
from fpgasec.studies.describe import heading
from fpgasec.studies.envelope import Envelope
from fpgasec.studies.inputs import Plan, grid, sample
from fpgasec.studies.summary import summarise
from fpgasec.studies.tariff import Floats, Tariff
from fpgasec.syntax.limits import MAX_EXPECTED_COST

DEFAULT_SAMPLES = 1000
_MOST_PRICES = 50_000_000
# Ratios of costs go into linear programs, and HiGHS can crash on numbers beyond its range of 1e15.
_DECADES_A_BAND = 10
_DEFAULTS = Limits()


def sweep(
    design: Design | str | os.PathLike[str],
    *,
    samples: int = DEFAULT_SAMPLES,
    seed: int = 0,
    vary: str | Iterable[str] = (),
    scenarios: str | Iterable[str] = (),
    time_limit: float = _DEFAULTS.seconds,
    memory: int = _DEFAULTS.memory,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    on_progress: Callable[[StudyProgress], None] | None = None,
    stop: threading.Event | None = None,
) -> Sweep:
    """Solve `samples` draws of a design's `~` rules or, with `vary`, a grid instead.

    The settings are those of `fpgasec sweep`, with `memory` in bytes. Setting `stop` ends the work early, and
    the draws that are left then have bounds. While a long sweep is still pricing its draws there is nothing
    to show, so it raises `KeyboardInterrupt`.
    """
    settings = Settings(time_limit, memory, jobs, on_progress, stop or threading.Event())
    design = as_design(design)
    chosen = select_scenarios(design, scenarios)
    axes = [vary] if isinstance(vary, str) else list(vary)
    plan = grid(design, chosen, axes) if axes else sample(design, chosen, samples, seed)
    tariffs = [Tariff(len(design.actions), plan.rules(design, scenario)) for scenario in chosen]
    _check_size(plan, tariffs)
    used_seed = None if axes else seed
    journal = Journal(resume, design, "sweep", {"seed": used_seed, "--vary": axes})
    prices = [_price(design, *pair, plan, settings.stop) for pair in zip(chosen, tariffs, strict=True)]
    mdp = ground(design)
    with start_searches(mdp, settings, scheduler, journal) as searches:
        searches.tell("cells" if axes else "draws", plan.size * len(chosen))
        found = searches.complete(
            together(
                _settle(ground_scenario(mdp, each), tariff, costs, searches)
                for each, tariff, costs in zip(chosen, tariffs, prices, strict=True)
            )
        )
    varied = [word for axis in axes for word in ("--vary", axis)]
    options = varied or ["--samples", str(samples), "--seed", str(seed)]
    return Sweep(
        **heading("sweep", design, chosen, searches, options, used_seed),
        samples=plan.size,
        seed=used_seed,
        inputs=tuple(
            Input(text=line.text, place=None if axes else line.place, values=tuple(values))
            for rule, values in plan.values.items()
            for line in [quote(rule.span, rule.text)]
        ),
        scenarios=tuple(
            summarise(design, scenario, outcomes, _inputs_of(tariff, plan), is_random=not axes)
            for scenario, tariff, outcomes in zip(chosen, tariffs, found, strict=True)
        ),
    )


def _check_size(plan: Plan, tariffs: Iterable[Tariff]) -> None:
    classes = sum(len(tariff.rules_of) for tariff in tariffs)
    if classes * plan.size > _MOST_PRICES:
        raise InputError(
            f"error: these scenarios have {classes:,} different prices, which allows up to "
            f"{_MOST_PRICES // classes:,} draws; ask for fewer, or choose scenarios with --scenario"
        )


def _inputs_of(tariff: Tariff, plan: Plan) -> dict[int, list[float]]:
    return {at: values for at, (rule, values) in enumerate(plan.values.items()) if rule in tariff.narrowed}


def _price(design: Design, scenario: Scenario, tariff: Tariff, plan: Plan, stop: threading.Event) -> Floats:
    """The expected cost of each class in each draw."""
    costs = np.empty((plan.size, len(tariff.rules_of)))
    for draw in range(plan.size):
        if draw > DEFAULT_SAMPLES and stop.is_set():
            raise KeyboardInterrupt
        costs[draw] = tariff.expected_costs(plan.draw(draw))
    # Checking a model cannot rule these out where a distribution has no bounds.
    for index in np.flatnonzero(
        ((costs <= 0) | (costs > MAX_EXPECTED_COST) & (costs < math.inf)).any(axis=1)
    ):
        check_prices(design, scenario, tariff.narrowed, plan.draw(int(index)))
    for index in np.unique(np.isinf(costs), axis=0, return_index=True)[1] if plan.values else ():
        check_prices(design, scenario, tariff.narrowed, plan.draw(int(index)))
    return costs


def _magnitudes(costs: Floats, usual: Floats) -> bytes:
    """Draws that agree in this leave the same actions available, and their costs have moderate ratios."""
    bands: Floats = np.floor((np.log10(costs) - np.log10(usual)) / _DECADES_A_BAND + 0.5)
    return bands.tobytes()


def _settle(task: Task, tariff: Tariff, costs: Floats, searches: Searches) -> Inquiry[list[Outcome]]:
    """Equal draws are settled once, and those that are alike help each other."""
    equal: dict[bytes, list[int]] = {}
    for index, row in enumerate(costs):
        equal.setdefault(row.tobytes(), []).append(index)
    alike: dict[bytes, list[list[int]]] = {}
    usual = np.nan_to_num(costs[0], posinf=1.0)
    for indices in equal.values():
        alike.setdefault(_magnitudes(costs[indices[0]], usual), []).append(indices)
    groups = [
        (Envelope(task, tariff.class_of, costs[[indices[0] for indices in rows]], searches), rows)
        for rows in alike.values()
    ]
    yield from together(envelope.settle(np.array(list(map(len, rows)))) for envelope, rows in groups)
    outcomes: dict[int, Outcome] = {}
    for envelope, rows in groups:
        classes = [tariff.class_of[list(steps)] for steps in envelope.attacks]
        for indices, best, lower in zip(rows, envelope.best.tolist(), envelope.lower.tolist(), strict=True):
            attack = None
            if best >= 0:
                attack = Attack(
                    envelope.attacks[best], (), math.fsum(costs[indices[0], classes[best]].tolist())
                )
            outcomes |= dict.fromkeys(indices, Outcome(attack, lower))
    return [outcomes[index] for index in range(len(costs))]
