"""The report of `sweep`."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from fpgasec.report.outline import Bar, Document, Part, Row, Section, Table, Tone, Words
from fpgasec.report.phrases import cost_words, headed, minimum_of, required, verdict_badge, with_unit
from fpgasec.report.studies import charts
from fpgasec.report.studies.phrases import caveats, proof, study_document, with_verb
from fpgasec.report.verdicts import NOTHING_CHECKED
from fpgasec.results.studies import Failure, ScenarioSweep, Sweep, Winner
from fpgasec.results.wording import counted, number, percent
from fpgasec.syntax.diagnostics import listed

_MOST_SHOWN = 8
_MOST_CELLS = 200
_MOST_CLAUSES = 5
_BINS = 8
_NOTHING_UNCERTAIN = "No rule has a ~ distribution, so every draw is the same. Add one, or use --vary."


def document(result: Sweep) -> Document:
    seed = "" if result.seed is None else f" from seed {result.seed}"
    searches = f"{result.searches:,} search{'' if result.searches == 1 else 'es'}"
    effort = f"{counted(result.samples, _noun(result))}{seed}, in {searches}."
    title = "How likely each requirement is to fail" if result.seed is not None else "Where requirements fail"
    conclusion = [*summary(result), _percentiles(result), Words(effort, "note")]
    body = (Section(each.name, [*scenario_parts(result, each)]) for each in result.scenarios)
    return study_document("Sweep", result, title, conclusion, body)


def summary(result: Sweep) -> Iterator[Part]:
    """How often each requirement fails, the likeliest first. Those that fail as often are named together."""
    failures = [(each.name, each.failure) for each in result.scenarios if each.failure]
    groups: dict[tuple[int, int], list[str]] = {}
    for name, failure in sorted(failures, key=lambda pair: (-pair[1].violated, -pair[1].undecided)):
        groups.setdefault((failure.violated, failure.undecided), []).append(name)
    clauses = [
        f"{with_verb(names, 'fail')} in {_share(result, violated)}"
        + f", with {undecided:,} undecided" * bool(undecided)
        for (violated, undecided), names in groups.items()
    ]
    if clauses[_MOST_CLAUSES:]:
        clauses[_MOST_CLAUSES - 1 :] = ["the others fail less often, or never"]
    if not result.inputs:
        yield Words(_NOTHING_UNCERTAIN, "warn")
    elif failures:
        drawn = "" if result.seed is None else " of the uncertain numbers"
        tried = f"Of {counted(result.samples, _noun(result))}{drawn}"
        yield Words(f"{tried}, {'; '.join(clauses)}.", _tone(*next(iter(groups))))
    if not failures:
        yield Words(NOTHING_CHECKED, "warn")
    yield from caveats(result, all(scenario.proved for scenario in result.scenarios))


def _share(result: Sweep, count: int) -> str:
    if count in (0, result.samples):
        return "all" if count else "none"
    return f"{count:,}" if result.seed is None else percent(count / result.samples)


def _tone(violated: int, undecided: int) -> Tone:
    return "bad" if violated else "warn" if undecided else "good"


def _noun(result: Sweep) -> str:
    return "cell" if result.seed is None else "draw"


def _failure(result: Sweep, failure: Failure) -> Words:
    if failure.interval:
        chance, low, high = (percent(each) if each else "0%" for each in (failure.chance, *failure.interval))
        text = f"{chance} ({low} to {high})"
    elif result.seed is None:
        text = f"{failure.violated:,} of {counted(result.samples, 'cell')}"
    else:
        text = "always" if failure.violated else "unknown" if failure.undecided else "never"
    undecided = f", {failure.undecided:,} undecided" * bool(failure.undecided)
    return Words(text + undecided, _tone(failure.violated, failure.undecided))


def _percentiles(result: Sweep) -> Table:
    shown = {
        "50": headed(">Median cost", result.unit),
        "0": ">Least",
        "5": ">5%",
        "95": ">95%",
        "100": ">Most",
    }
    is_random = any(each.failure and each.failure.interval for each in result.scenarios)
    rows: list[Row] = [
        {
            "Scenario": each.name,
            "Requirement": required(each.require),
            "Fails (95% interval)" if is_random else "Fails": _failure(result, each.failure)
            if each.failure
            else "",
            **{shown[at]: cost_words(each.percentiles[at], beside=minimum_of(each.require)) for at in shown},
            "Proof": proof(each.proved),
        }
        for each in result.scenarios
    ]
    return Table(rows)


def scenario_parts(result: Sweep, scenario: ScenarioSweep) -> Iterator[Part]:
    if scenario.failure:
        interval = " (with the 95% interval)" * bool(scenario.failure.interval)
        yield f"How often the requirement fails{interval}: ", _failure(result, scenario.failure), "."
    yield from charts.sweep_charts(result, scenario, result.unit)
    yield from [_grid(result, scenario)] if result.seed is None else _distribution(scenario, result.unit)
    if scenario.attacks:
        yield _attacks(scenario, _noun(result))
    if any(driver.correlation for driver in scenario.drivers):
        yield _drivers(result, scenario)


def _grid(result: Sweep, scenario: ScenarioSweep) -> Table:
    inputs = {f">{each.text}": each.values for each in result.inputs}
    if len(inputs) < len(result.inputs):
        inputs = {f">{each.text} ({at})": each.values for at, each in enumerate(result.inputs, start=1)}
    rows: list[Row] = [
        {
            **{heading: number(values[index]) for heading, values in inputs.items()},
            headed(">Cheapest attack", result.unit): cost_words(draw, beside=minimum_of(scenario.require)),
            "Verdict": verdict_badge(draw.requirement),
            ">Attack": "" if draw.attack is None else str(draw.attack + 1),
            "Proof": proof(draw.proved),
        }
        for index, draw in enumerate(scenario.draws)
    ]
    return Table(rows, _MOST_CELLS, "cell")


def _distribution(scenario: ScenarioSweep, unit: str | None) -> Iterator[Part]:
    costs = sorted(draw.cost for draw in scenario.draws if draw.cost is not None)
    mean = with_unit(cost_words(scenario.mean, beside=minimum_of(scenario.require)), unit)
    text = f"Mean cost: {mean} ({proof(scenario.mean.proved).text})."
    if unreachable := sum(draw.status == "unreachable" for draw in scenario.draws):
        text = f"The goal is unreachable in {counted(unreachable, 'draw')} (proved)."
    if unproved := sum(not draw.proved for draw in scenario.draws):
        text += f" In {counted(unproved, 'draw')} a cheaper attack than any found is not ruled out."
    yield Words(text, "warn" if unproved else "")
    if costs and number(costs[0]) != number(costs[-1]):
        yield _histogram(costs, headed("Cheapest attack" if scenario.proved else "Best attack found", unit))


def _histogram(costs: list[float], heading: str) -> Table:
    edges, counts = charts.binned(costs, _BINS)
    digits = next((each for each in (3, 4, 6) if len({number(edge, each) for edge in edges}) > _BINS), 9)
    spans = (f"{number(low, digits)} to {number(high, digits)}" for low, high in pairwise(edges))
    rows: list[Row] = [
        {heading: span, ">Draws": f"{count:,}", "bar": Bar(0.0, count / max(counts))}
        for span, count in zip(spans, counts, strict=True)
    ]
    return Table(rows)


def _attacks(scenario: ScenarioSweep, noun: str) -> Table:
    rows: list[Row] = [
        {
            ">Attack": str(place),
            f">{noun.title()}s won": f"{winner.draws:,}",
            ">Share": percent(winner.share),
            "Proof": proof(winner.proved == winner.draws),
            "Steps": Words(_steps(winner, scenario.attacks[0]), "code"),
        }
        for place, winner in enumerate(scenario.attacks, start=1)
    ]
    return Table(rows, _MOST_SHOWN, "attack")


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


def _drivers(result: Sweep, scenario: ScenarioSweep) -> Table:
    rows: list[Row] = [
        {
            "What drives the cost": Words(result.inputs[driver.input].text, "code"),
            ">Rank correlation": f"{driver.correlation:+.2f}",
            "Basis": "of proved costs" if scenario.proved else Words("of the attacks found", "warn"),
            "bar": Bar(0.5 + min(0, driver.correlation) / 2, 0.5 + max(0, driver.correlation) / 2, 0.5),
        }
        for driver in scenario.drivers
    ]
    return Table(rows, _MOST_SHOWN, "number")
