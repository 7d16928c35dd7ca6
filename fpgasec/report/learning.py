"""The outline of the runs of `analyse`: a table, what each run found, and charts."""

from collections import defaultdict
from collections.abc import Iterator

from fpgasec.model.scenario import is_below
from fpgasec.report.learning_charts import run_charts, run_name
from fpgasec.report.outline import Cell, Part, Row, Section, Table, Words
from fpgasec.report.phrases import amount, headed, minimum_of
from fpgasec.results.report import Report, ScenarioResult
from fpgasec.results.runs import LEARNER_WORDS, POLICY_WORDS, STOPPED_WORDS, Run
from fpgasec.results.wording import counted, number
from fpgasec.syntax.diagnostics import listed

_MOST_ACTIONS = 80
_KEY = (
    "These figures describe the learner, not the design. An episode is one try at a whole attack, and its "
    "length counts attempts, failed ones too. ε is the share of moves that a run makes at random, to "
    "explore. γ is how much a later cost counts beside one now: 1 is in full."
)
_ADVICE = {
    "budget": "--effort raises the budget",
    "memory": "--memory raises the cap",
    "no_finish": "--effort lets it try for longer",
}


def learning_section(report: Report) -> Section:
    sections = [
        Section(each.name, [*_parts(each, report.structure.unit)], aside=LEARNER_WORDS[each.runs[0].learner])
        for each in report.scenarios
        if each.runs
    ]
    return Section("Learning", [Words(_KEY, "note"), *sections], anchor="learning")


def _parts(scenario: ScenarioResult, unit: str | None) -> Iterator[Part]:
    settings = scenario.runs[0].settings
    rate = "auto" if settings.learning_rate is None else number(settings.learning_rate)
    methods = dict.fromkeys(run.method for run in scenario.runs if run.method)
    summary = (
        f"γ {number(settings.gamma)}, learning rate {rate}, {settings.initial_q} start, seed {settings.seed}."
    )
    yield Words(" ".join([summary, *(methods if len(methods) == 1 else ())]), "note")
    yield Table([_row(scenario, run, unit, with_method=len(methods) > 1) for run in scenario.runs])
    notes: defaultdict[str, list[str]] = defaultdict(list)
    for run in scenario.runs:
        for note in _notes(scenario, run):
            notes[note].append(run_name(run, scenario.runs))
    yield from (Words(f"{_together(runs)}: {note}", "warn") for note, runs in notes.items())
    yield from _attacks(scenario)
    yield from run_charts(scenario).values()


def _together(names: list[str]) -> str:
    """Several runs' names as one, such as ε 0.1 and 0.25."""
    return listed([names[0], *(name.removeprefix("ε ") for name in names[1:])])


def _row(scenario: ScenarioResult, run: Run, unit: str | None, with_method: bool) -> Row:
    best, greedy = (
        None if cost is None else amount(cost, beside=minimum_of(scenario.require))
        for cost in (run.cost, run.policy.cost)
    )
    counts = {
        ">Found in": run.first_best_episode,
        ">Shortest": run.shortest_length,
        ">Median": run.median_length,
    }
    return {
        "ε": number(run.epsilon),
        ">Episodes": f"{run.episodes:,}",
        headed(">Best attack", unit): Words(best, "strong") if best else Words("none", "note"),
        ">Gap": _gap(scenario, run),
        **{heading: "" if count is None else number(count) for heading, count in counts.items()},
        ">Greedy policy": greedy or Words(run.policy.outcome.replace("_", " "), "warn"),
        "Method": (with_method and run.method) or "",
    }


def _gap(scenario: ScenarioResult, run: Run) -> Cell:
    if run.gap is None:
        return ""
    if run.gap == 0:
        return Words("optimal", "good")
    return f"{'+' if scenario.proved else '≤ '}{number(run.gap * 100, 3)}%"


def _notes(scenario: ScenarioResult, run: Run) -> Iterator[str]:
    unreachable = scenario.status == "unreachable"
    if run.stopped not in ("episodes", "settled"):
        advice = f"; {_ADVICE[run.stopped]}" if run.stopped in _ADVICE and not unreachable else ""
        yield f"stopped early, as it {STOPPED_WORDS[run.stopped]}{advice}."
    if run.cost is None and run.episodes:
        yield f"no episode reached the goal{', since no attack can' if unreachable else ''}."
    elif run.cut_off:
        yield f"{counted(run.cut_off, 'episode')} cut off short of the goal."
    if run.learner == "table" and run.stopped in _ADVICE and not unreachable and run.gap != 0:
        yield "the table was too small to learn this design in full. The solver's result stands."
    if run.cost is not None and run.policy.cost is None:
        yield f"the final greedy policy does not finish: it {POLICY_WORDS[run.policy.outcome]}."
    if run.cost is not None and run.shortest_cost and is_below(run.cost, run.shortest_cost):
        cost = amount(run.shortest_cost, beside=run.cost)
        yield f"the shortest episode is dearer, at an expected cost of {cost}."


def _attacks(scenario: ScenarioResult) -> Iterator[Part]:
    """Runs that found the same attack share a line."""
    finders: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for run in scenario.runs:
        if run.actions:
            finders[tuple(step.action for step in run.actions)].append(run_name(run, scenario.runs))
    for names, runs in finders.items():
        heading = Words(f"Best attack of {_together(runs)}, {counted(len(names), 'action')}: ", "note")
        if names == tuple(step.action for step in scenario.actions):
            names = ("the one above",)
        elif len(names) > _MOST_ACTIONS:
            names = (*names[:_MOST_ACTIONS], "… (--json has them all)")
        yield heading, ", ".join(names)
