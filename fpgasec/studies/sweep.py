"""`sweep`: the cheapest attack in each draw of the uncertain numbers, or in each cell of a grid."""

import itertools
import os
from collections.abc import Iterable
from typing import Unpack

import numpy as np

from fpgasec.errors import refusal
from fpgasec.model.design import Design
from fpgasec.model.price_checks import check_prices
from fpgasec.model.scenario import Scenario
from fpgasec.results.structure import quote_rule
from fpgasec.results.studies import Input, ScenarioSweep, Sweep
from fpgasec.run.workers.journal import Journal
from fpgasec.studies.envelope import Envelope
from fpgasec.studies.inputs import Draws, grid, sample
from fpgasec.studies.price_classes import Floats, PriceClasses
from fpgasec.studies.queries import Routine, Search, Variant, together
from fpgasec.studies.searcher import DesignOrPath, Searcher, StudySettings
from fpgasec.studies.statistics import summarise
from fpgasec.syntax.limits import MAX_EXPECTED_COST

DEFAULT_SAMPLES = 1000
_MOST_PRICES = 50_000_000
# Ratios of costs go into linear programs, and HiGHS can crash on numbers beyond its range of 1e15.
_DECADES_A_BAND = 10


def sweep(
    design: DesignOrPath,
    *,
    samples: int = DEFAULT_SAMPLES,
    seed: int = 0,
    vary: str | Iterable[str] = (),
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    **settings: Unpack[StudySettings],
) -> Sweep:
    """Solve `samples` draws of a design's `~` rules or, with `vary`, a grid instead."""
    searcher = Searcher(design, **settings)
    design, chosen = searcher.design, searcher.scenarios
    axes = [vary] if isinstance(vary, str) else list(vary)
    draws = grid(design, chosen, axes) if axes else sample(design, chosen, samples, seed)
    classes = [PriceClasses(len(design.actions), draws.rules(design, each)) for each in chosen]
    _check_size(draws, classes)
    used_seed = None if axes else seed
    journal = Journal(resume, design, "sweep", {"seed": used_seed, "--vary": axes})
    # Another release's attacks are a head start. Its bounds may rest on a fault that has since been mended.
    earlier = sorted({saved.actions for saved in journal.earlier(Search) if saved.actions})
    costs = [_price(design, *pair, draws) for pair in zip(chosen, classes, strict=True)]

    def examine(scenario: Scenario, priced: PriceClasses, rows: Floats) -> Routine[ScenarioSweep]:
        groups, variant = _group(rows), Variant(scenario.name)
        envelopes = (Envelope(variant, priced, rows[each], searcher) for each in groups)
        found = yield from together(each.settle(earlier) for each in envelopes)
        answers = dict(zip(itertools.chain(*groups), itertools.chain(*found), strict=True))
        inputs = {at: each for at, (rule, each) in enumerate(draws.values.items()) if rule in priced.narrowed}
        is_random = not axes and bool((rows != rows[0]).any() if len(rows) > 1 else inputs)
        return summarise(design, scenario, [answers[at] for at in range(len(rows))], inputs, is_random)

    searcher.announce("cells" if axes else "draws", draws.size * len(chosen))
    found = searcher.run(together(map(examine, chosen, classes, costs)), scheduler, journal)
    options = [word for axis in axes for word in ("--vary", axis)]
    return Sweep(
        **searcher.study_fields("sweep", options or ["--samples", samples, "--seed", seed], used_seed),
        samples=draws.size,
        seed=used_seed,
        inputs=tuple(
            Input(text=line.text, place=None if axes else line.place, values=tuple(values))
            for line, values in zip(map(quote_rule, draws.values), draws.values.values(), strict=True)
        ),
        scenarios=tuple(found),
    )


def _check_size(draws: Draws, classes: Iterable[PriceClasses]) -> None:
    count = sum(len(each.rules_of) for each in classes)
    if count * draws.size > _MOST_PRICES:
        raise refusal(
            f"these scenarios have {count:,} different prices, which allows up to "
            f"{_MOST_PRICES // count:,} draws; ask for fewer, or choose scenarios with --scenario"
        )


def _price(design: Design, scenario: Scenario, classes: PriceClasses, draws: Draws) -> Floats:
    """The expected cost of each class (a column) in each draw (a row)."""
    costs = classes.costs_in_draws(draws.size, draws.values)
    # Checking a model cannot rule out a price beyond its range where a distribution has no bounds.
    in_range = (costs > 0) & (costs <= MAX_EXPECTED_COST) | np.isinf(costs)
    _, closing_others = np.unique(np.isinf(costs), axis=0, return_index=True)
    for index in (*np.flatnonzero(~in_range.all(axis=1)), *closing_others) if draws.values else ():
        numbers = {rule: values[index] for rule, values in draws.values.items()}
        check_prices(design, scenario, classes.narrowed, numbers)
    return costs


def _group(costs: Floats) -> list[list[int]]:
    """Draws that leave the same actions available, and whose costs have moderate ratios."""
    decades = np.log10(costs) - np.log10(np.nan_to_num(costs[0], posinf=1.0))
    groups: dict[bytes, list[int]] = {}
    for index, bands in enumerate(np.floor(decades / _DECADES_A_BAND + 0.5)):
        groups.setdefault(bands.tobytes(), []).append(index)
    return list(groups.values())
