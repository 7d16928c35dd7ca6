"""The report as Markdown, for a pull request: the verdicts in view, and the detail folded."""

from collections.abc import Iterator, Sequence

from fpgasec.report import phrases
from fpgasec.report.markup import bullets, code, document, folded, plain, table
from fpgasec.results.attack import Step
from fpgasec.results.background import LEFT_OUT, RELATED
from fpgasec.results.report import Assumption, Report, ScenarioResult
from fpgasec.results.runs import STOPPED_WORDS, Run
from fpgasec.results.structure import Line
from fpgasec.results.wording import counted, number, percent

_MOST_OPEN_ROWS = 25
_VERDICTS = {"met": "met", "violated": "**violated**", "undecided": "**undecided**", None: ""}


def render_markdown(report: Report) -> str:
    blocks = [_heading("#", report.design, report.title), *_verdicts(report), *_secrets(report)]
    for scenario in report.scenarios:
        blocks += _scenario(scenario)
    return document([*blocks, *_background(report)])


def _heading(level: str, name: str, title: str | None) -> str:
    return f"{level} {plain(name)}{f': {plain(title)}' if title else ''}"


def _verdicts(report: Report) -> Iterator[str]:
    if report.interrupted:
        yield "> **Interrupted.** This is what was known at that moment."
    yield table(
        ("Scenario", "Goal", "Cheapest attack", "Proof", "Requirement", "Margin", "Verdict"),
        "<<><<><",
        (
            (
                plain(scenario.name),
                plain(scenario.goal.text),
                phrases.scenario_cost(scenario),
                phrases.PROOF_WORDS[scenario.status],
                code(phrases.required(scenario)),
                phrases.margin_words(scenario),
                _VERDICTS[scenario.requirement],
            )
            for scenario in report.scenarios
        ),
    )
    for scenario in report.scenarios:
        if scenario.weak_secrets:
            yield f"> **{plain(scenario.name)}:** {plain(phrases.weak_secrets_sentence(scenario))}"


def _secrets(report: Report) -> Iterator[str]:
    if cells := phrases.secrets_table(report):
        rows = (
            [plain(secret), *(phrases.cost_words(cell) if cell else "unknown" for cell in row)]
            for secret, row in cells.items()
        )
        names = [plain(scenario.name) for scenario in report.scenarios]
        yield "## Cheapest way to leak each secret alone"
        yield phrases.bounds_note(cells)
        yield _folded_if_long(len(cells), "secret", table(["Secret", *names], "<" + ">" * len(names), rows))


def _folded_if_long(rows: int, noun: str, block: str) -> str:
    return block if rows <= _MOST_OPEN_ROWS else folded(counted(rows, noun), [block])


def _scenario(scenario: ScenarioResult) -> Iterator[str]:
    yield _heading("##", scenario.name, scenario.title)
    yield plain(phrases.outcome_sentence(scenario))
    if scenario.actions and scenario.spread:
        yield steps_table(scenario.actions)
        yield phrases.spread_sentence(scenario.spread)
    for blocker in scenario.blockers:
        yield plain(blocker.words) + (":" if blocker.lines else ".")
        yield bullets(map(_assumption, blocker.lines))
    for position, alternative in enumerate(scenario.alternatives, start=1):
        blocks = [steps_table(alternative.actions), phrases.spread_sentence(alternative.spread)]
        yield folded(phrases.alternative_heading(position, alternative), blocks)
    if scenario.no_more_alternatives and scenario.cost is not None:
        yield phrases.NO_MORE_ALTERNATIVES
    if scenario.assumptions:
        summary = f"The verdict rests on {counted(len(scenario.assumptions), 'assumption')}"
        yield folded(summary, [bullets(map(_assumption, scenario.assumptions))])
    if scenario.runs:
        yield folded("Learning runs, which describe the learner and not the design", [_runs(scenario.runs)])


def steps_table(steps: Sequence[Step]) -> str:
    rows = (
        (
            str(position),
            plain(step.words),
            code(step.action),
            number(step.cost) + (" (default)" if step.default_priced else ""),
            percent(step.success),
            "; ".join(_quoted(line, line.place) for line in (*step.cost_rules, *step.success_rules)),
        )
        for position, step in enumerate(steps, start=1)
    )
    headings = ("#", "Step", "Action", "Cost", "Success", "Set by")
    return _folded_if_long(len(steps), "step", table(headings, "><<>><", rows))


def _assumption(assumption: Assumption) -> str:
    return _quoted(assumption.line, phrases.origin_words(assumption))


def _quoted(line: Line, origin: str) -> str:
    return f"{code(line.text)} ({plain(origin)}){f': “{plain(line.because)}”' if line.because else ''}"


def _runs(runs: Sequence[Run]) -> str:
    def figure(value: float | None) -> str:
        return "none" if value is None else number(value)

    rows = (
        (
            *map(figure, (run.epsilon, run.episodes, run.cost, run.first_best_episode, run.median_length)),
            STOPPED_WORDS[run.stopped],
        )
        for run in runs
    )
    return table(
        ("ε", "Episodes", "Best attack", "First found in", "Median length", "The run"), ">>>>><", rows
    )


def _background(report: Report) -> Iterator[str]:
    attacks = [attack for scenario in report.scenarios for attack in scenario.attacks]
    used = {step.kind for attack in attacks for step in attack.actions}
    related = [
        f"`{kind}`: {', '.join(f'[{entry.id}]({entry.url})' for entry in entries)}"
        for kind, entries in RELATED.items()
        if entries and kind in used
    ]
    yield "---"
    if related:
        yield folded("Related MITRE entries", [bullets(related)])
    yield folded("What the model leaves out", [bullets(LEFT_OUT)])
    origin = report.provenance
    seed = "" if origin.seed is None else f", seed {origin.seed}"
    made = f"fpgasec {plain(origin.version)}{seed}: {code(origin.command)}"
    yield f"{made}. Model SHA-256 {code(origin.model_sha256)}."
