"""`sweep`: the cheapest attack in each draw of the uncertain numbers, or in each cell of a grid."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from fpgasec.errors import InputError
from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground
from fpgasec.mdp.table import Mdp
from fpgasec.model.design import Design
from fpgasec.model.price_checks import check_prices
from fpgasec.model.scenario import Scenario
from fpgasec.results.structure import quote
from fpgasec.results.studies import Input, ScenarioSweep, Sweep
from fpgasec.run.limits import DEFAULT_MEMORY, DEFAULT_SECONDS
from fpgasec.run.workers.journal import Journal
from fpgasec.studies.describe import study_fields
from fpgasec.studies.envelope import Envelope
from fpgasec.studies.inputs import Draws, grid, sample
from fpgasec.studies.price_classes import Floats, PriceClasses, expected_costs
from fpgasec.studies.queries import (
    Actions,
    Answer,
    Routine,
    SavedSearch,
    Searcher,
    StudyProgress,
    StudySettings,
    Variant,
    ground_variant,
    replays,
    start_searcher,
    together,
)
from fpgasec.studies.statistics import summarise
from fpgasec.syntax.limits import MAX_EXPECTED_COST

DEFAULT_SAMPLES = 1000
_MOST_PRICES = 50_000_000
# Ratios of costs go into linear programs, and HiGHS can crash on numbers beyond its range of 1e15.
_DECADES_A_BAND = 10


def sweep(
    design: Design | str | os.PathLike[str],
    *,
    samples: int = DEFAULT_SAMPLES,
    seed: int = 0,
    vary: str | Iterable[str] = (),
    scenarios: str | Iterable[str] = (),
    time_limit: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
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
    settings = StudySettings(time_limit, memory, jobs, on_progress, stop or threading.Event())
    design = as_design(design)
    chosen = select_scenarios(design, scenarios)
    axes = [vary] if isinstance(vary, str) else list(vary)
    draws = grid(design, chosen, axes) if axes else sample(design, chosen, samples, seed)
    classes = {each.name: PriceClasses(len(design.actions), draws.rules(design, each)) for each in chosen}
    _check_size(draws, classes.values())
    used_seed = None if axes else seed
    journal = Journal(resume, design, "sweep", {"seed": used_seed, "--vary": axes})
    # Another release's attacks are a head start. Its bounds may rest on a fault that has since been mended.
    earlier = sorted({saved.actions for saved in journal.earlier(SavedSearch) if saved.actions})
    costs = {each.name: _price(design, each, classes[each.name], draws, settings.stop) for each in chosen}
    mdp = ground(design)

    def examine(scenario: Scenario, searcher: Searcher) -> Routine[ScenarioSweep]:
        priced, rows = classes[scenario.name], costs[scenario.name]
        answers = yield from _settle(mdp, Variant(scenario.name), priced, rows, earlier, searcher)
        inputs = {
            at: values for at, (rule, values) in enumerate(draws.values.items()) if rule in priced.narrowed
        }
        is_uncertain = bool((rows != rows[0]).any() if len(rows) > 1 else inputs)
        return summarise(design, scenario, answers, inputs, is_random=is_uncertain and not axes)

    with start_searcher(mdp, settings, scheduler, journal) as searcher:
        searcher.announce("cells" if axes else "draws", draws.size * len(chosen))
        found = searcher.run(together(examine(each, searcher) for each in chosen))
    varied = [word for axis in axes for word in ("--vary", axis)]
    options = varied or ["--samples", str(samples), "--seed", str(seed)]
    return Sweep(
        **study_fields("sweep", design, chosen, searcher, options, used_seed),
        samples=draws.size,
        seed=used_seed,
        inputs=tuple(
            Input(text=line.text, place=None if axes else line.place, values=tuple(values))
            for rule, values in draws.values.items()
            for line in [quote(rule.span, rule.text)]
        ),
        scenarios=tuple(found),
    )


def _check_size(draws: Draws, classes: Iterable[PriceClasses]) -> None:
    count = sum(len(each.rules_of) for each in classes)
    if count * draws.size > _MOST_PRICES:
        raise InputError(
            f"error: these scenarios have {count:,} different prices, which allows up to "
            f"{_MOST_PRICES // count:,} draws; ask for fewer, or choose scenarios with --scenario"
        )


def _price(
    design: Design, scenario: Scenario, classes: PriceClasses, draws: Draws, stop: threading.Event
) -> Floats:
    """The expected cost of each class in each draw."""
    rules, costs = list(classes.narrowed), np.empty((draws.size, len(classes.rules_of)))
    if draws.values.keys().isdisjoint(rules):
        costs[:] = expected_costs(classes.prices(rules))
        return costs
    for draw in range(draws.size):
        if draw > DEFAULT_SAMPLES and stop.is_set():
            raise KeyboardInterrupt
        costs[draw] = expected_costs(classes.prices(rules, draws.values_in(draw)))
    # Checking a model cannot rule out a price beyond its range where a distribution has no bounds.
    out_of_range = np.flatnonzero(
        ((costs <= 0) | (costs > MAX_EXPECTED_COST) & (costs < math.inf)).any(axis=1)
    )
    for index in (*out_of_range, *np.unique(np.isinf(costs), axis=0, return_index=True)[1]):
        check_prices(design, scenario, rules, draws.values_in(int(index)))
    return costs


def _magnitudes(costs: Floats, usual: Floats) -> bytes:
    """Draws that agree in this leave the same actions available, and their costs have moderate ratios."""
    bands: Floats = np.floor((np.log10(costs) - np.log10(usual)) / _DECADES_A_BAND + 0.5)
    return bands.tobytes()


def _settle(
    mdp: Mdp,
    variant: Variant,
    classes: PriceClasses,
    costs: Floats,
    earlier: Sequence[Actions],
    searcher: Searcher,
) -> Routine[list[Answer]]:
    """The cheapest attack in each draw. Equal draws are settled once, and like ones share their bounds."""
    equal: dict[bytes, list[int]] = {}
    for index, row in enumerate(costs):
        equal.setdefault(row.tobytes(), []).append(index)
    alike: dict[bytes, list[list[int]]] = {}
    usual = np.nan_to_num(costs[0], posinf=1.0)
    for indices in equal.values():
        alike.setdefault(_magnitudes(costs[indices[0]], usual), []).append(indices)
    envelopes = {
        Envelope(variant, classes.class_of, costs[[indices[0] for indices in rows]], searcher): rows
        for rows in alike.values()
    }
    for actions in earlier:
        for envelope in envelopes if replays(ground_variant(mdp, variant), actions) else ():
            envelope.add_attack(actions)
    yield from together(
        envelope.settle(np.array(list(map(len, rows)))) for envelope, rows in envelopes.items()
    )
    answers: dict[int, Answer] = {}
    for envelope, rows in envelopes.items():
        for row, indices in enumerate(rows):
            answers |= dict.fromkeys(indices, envelope.answer(row))
    return [answers[index] for index in range(len(costs))]
