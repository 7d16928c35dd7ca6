"""The outline of `sweep`."""

from collections import Counter
from collections.abc import Iterator

from fpgasec.report.phrases import cost_words
from fpgasec.report.studies.charts import bin_edges, sweep_charts
from fpgasec.report.studies.outline import (
    VERDICT_TONES,
    Bar,
    Cell,
    Heading,
    Part,
    Table,
    Words,
    caveats,
    proof,
    required,
)
from fpgasec.results.studies import ScenarioSweep, Sweep, Winner
from fpgasec.results.wording import counted, number, percent
from fpgasec.syntax.diagnostics import listed

MOST_SHOWN = 8
_MOST_CELLS = 200
_BINS = 8


def outline(result: Sweep) -> Iterator[Part]:
    unit = "cell" if result.seed is None else "draw"
    seed = "" if result.seed is None else f" from seed {result.seed}"
    searches = f"{result.searches:,} search{'' if result.searches == 1 else 'es'}"
    yield Words(f"{counted(result.samples, unit)}{seed}, in {searches}.", "note")
    for scenario in result.scenarios:
        yield Heading(scenario.name)
        yield from sweep_charts(result, scenario, None)
        yield from _grid(result, scenario) if result.seed is None else _distribution(scenario)
        yield from _attacks(scenario, unit)
        yield from _drivers(result, scenario)
    yield Heading("Summary", is_conclusion=True)
    yield _summary(result)
    if not result.inputs:
        yield Words(
            "No rule has a ~ distribution, so every draw is the same. Add one, or use --vary.", "warn"
        )
    yield from caveats(result, all(scenario.proved for scenario in result.scenarios))


def _chance(value: float) -> str:
    return percent(value) if value else "0%"


def _summary(result: Sweep) -> Table:
    is_gated = any(scenario.require for scenario in result.scenarios)
    shown = {"0": "Least", "5": "5%", "50": "Median", "95": "95%", "100": "Most"}
    rows: list[list[Cell]] = [
        [
            scenario.name,
            *(cost_words(scenario.percentiles[name], 4) for name in shown),
            proof(scenario.proved),
            *([required(scenario), _failure(scenario, result.samples)] if is_gated else []),
        ]
        for scenario in result.scenarios
    ]
    fails = "<Fails in" if result.seed is None else "<Fails (95% interval)"
    return Table(
        ["<Scenario", *(f">{name}" for name in shown.values()), "<", *(["<Requirement", fails] * is_gated)],
        rows,
    )


def _failure(scenario: ScenarioSweep, samples: int) -> Cell:
    if (failure := scenario.failure) is None:
        return ""
    text = f"{failure.violated:,} of {counted(samples, 'cell')}"
    if failure.interval:
        text = f"{_chance(failure.chance)} ({' to '.join(map(_chance, failure.interval))})"
    if failure.undecided:
        text += f", {failure.undecided:,} undecided"
    return Words(text, "bad" if failure.violated else "warn" if failure.undecided else "good")


def _grid(result: Sweep, scenario: ScenarioSweep) -> Iterator[Part]:
    rows: list[list[Cell]] = [
        [
            *(number(each.values[index]) for each in result.inputs),
            cost_words(draw),
            proof(draw.proved),
            "" if draw.attack is None else str(draw.attack + 1),
            Words(draw.requirement or "", VERDICT_TONES[draw.requirement]),
        ]
        for index, draw in enumerate(scenario.draws[:_MOST_CELLS])
    ]
    yield Table([*(f">{each.text}" for each in result.inputs), ">Cheapest attack", "<", ">Attack", "<"], rows)
    if result.samples > _MOST_CELLS:
        yield Words(f"{counted(result.samples - _MOST_CELLS, 'more cell')}; --json has them all.", "note")


def _distribution(scenario: ScenarioSweep) -> Iterator[Part]:
    costs = sorted(draw.cost for draw in scenario.draws if draw.cost is not None)
    unreachable = sum(draw.status == "unreachable" for draw in scenario.draws)
    text = f"Mean cost: {cost_words(scenario.mean)} ({proof(scenario.mean.proved).text})."
    if unreachable:
        text = f"The goal is unreachable in {counted(unreachable, 'draw')} (proved)."
    if unproved := sum(not draw.proved for draw in scenario.draws):
        text += f" In {counted(unproved, 'draw')} a cheaper attack than any found is not ruled out."
    yield Words(text, "warn" if unproved else "")
    if costs and number(costs[0]) != number(costs[-1]):
        yield _histogram(costs, "<Cheapest attack" if scenario.proved else "<Best attack found")


def _histogram(costs: list[float], heading: str) -> Table:
    edges = bin_edges(costs, _BINS)
    counts = Counter(sum(cost >= edge for edge in edges[1:-1]) for cost in costs)
    digits = next((each for each in (4, 6) if len({number(edge, each) for edge in edges}) > _BINS), 9)
    rows: list[list[Cell]] = [
        [
            f"{number(edges[at], digits)} to {number(edges[at + 1], digits)}",
            f"{counts[at]:,}",
            Bar(0.0, counts[at] / max(counts.values())),
        ]
        for at in range(_BINS)
    ]
    return Table([heading, ">Draws", "<"], rows)


def _attacks(scenario: ScenarioSweep, unit: str) -> Iterator[Part]:
    if not scenario.attacks:
        return
    rows: list[list[Cell]] = [
        [
            str(place),
            f"{winner.draws:,}",
            percent(winner.share),
            proof(winner.proved == winner.draws),
            Words(_steps(winner, scenario.attacks[0]), "code"),
        ]
        for place, winner in enumerate(scenario.attacks[:MOST_SHOWN], start=1)
    ]
    yield Table([">Attack", f">{unit.title()}s won", ">", "<", "<Steps"], rows)
    if (unshown := len(scenario.attacks) - MOST_SHOWN) > 0:
        yield Words(f"{counted(unshown, 'more attack')}; --json has them all.", "note")


def _steps(winner: Winner, first: Winner) -> str:
    if winner is first or len(winner.actions) <= 6:
        return ", ".join(winner.actions) or "none: the goal holds at the start"
    own, other = Counter(winner.actions), Counter(first.actions)
    changes = [
        f"{word} {listed([f'{n} × {name}' if n > 1 else name for name, n in counts.items()], most=6)}"
        for word, counts in (("with", own - other), ("without", other - own))
        if counts
    ]
    return f"as attack 1, {'; '.join(changes) or 'in another order'}"


def _drivers(result: Sweep, scenario: ScenarioSweep) -> Iterator[Part]:
    if not any(driver.correlation for driver in scenario.drivers):
        return
    rows: list[list[Cell]] = [
        [
            Words(result.inputs[driver.input].text, "code"),
            f"{driver.correlation:+.2f}",
            Words("of proved costs") if scenario.proved else Words("of the attacks found", "warn"),
            Bar(0.5 + min(0, driver.correlation) / 2, 0.5 + max(0, driver.correlation) / 2, 0.5),
        ]
        for driver in scenario.drivers[:MOST_SHOWN]
    ]
    yield Table(["<What drives the cost", ">Rank correlation", "<", "<"], rows)
