"""The report on a terminal. The verdicts come last, where they stay in view."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from fpgasec.report import phrases
from fpgasec.report.console import VERDICT_STYLES, Cell, aligned, headings, print_lines, styled, titled
from fpgasec.results.attack import Step
from fpgasec.results.report import Assumption, Report, ScenarioResult, SecretResult
from fpgasec.results.wording import counted, number, percent
from fpgasec.syntax.diagnostics import listed

_MOST_SECRETS = 20
_MOST_BLOCKERS = 20


def print_report(console: Console, report: Report) -> None:
    structure = report.structure
    sizes = (
        (len(structure.slots), "slot"),
        (len(structure.modules), "module"),
        (len(structure.secrets), "secret"),
    )
    summary = styled(", ".join(counted(*size) for size in sizes), "dim")
    print_lines(console, [titled(report.design, report.title, "bold"), summary])
    for scenario in report.scenarios:
        _print_scenario(console, scenario)
    _print_secrets(console, report)
    _print_verdicts(console, report)


def _print_scenario(console: Console, scenario: ScenarioResult) -> None:
    print_lines(console, ["", titled(scenario.name, scenario.title, "bold cyan")])
    print_lines(console, [phrases.outcome_sentence(scenario)], indent=2)
    if scenario.actions and scenario.spread:
        print_lines(console, [""])
        print_steps(console, scenario.actions)
        print_lines(console, ["", phrases.spread_sentence(scenario.spread)], indent=2)
    for blocker in scenario.blockers[:_MOST_BLOCKERS]:
        print_lines(console, [f"{blocker.words}{':' if blocker.lines else '.'}"], indent=2)
        print_lines(console, map(_assumption, blocker.lines), indent=4)
    if (unshown := len(scenario.blockers) - _MOST_BLOCKERS) > 0:
        print_lines(
            console, [styled(f"{counted(unshown, 'more cause')}; --json has them all.", "dim")], indent=2
        )
    for cell in scenario.secrets:
        if scenario.weak_secrets[:1] == (cell.secret,):
            heading = f"The weakest secret, {cell.secret}, leaks alone for {number(cell.ceiling)}:"
            print_lines(console, ["", styled(heading, "yellow")], indent=2)
            print_lines(console, [styled(", ".join(cell.actions), "cyan")], indent=4)
    _print_alternatives(console, scenario)
    if scenario.runs:
        from fpgasec.report.terminal_runs import print_runs

        print_runs(console, scenario)


def print_steps(console: Console, steps: Sequence[Step], indent: int = 2, legend: bool = True) -> None:
    """A step's words stand beside its action where there is room, and under it otherwise."""
    risky = any(step.success < 1 for step in steps)
    rows: list[list[Cell]] = [
        headings("#", "Cost ", *(["Success", "Expected"] if risky else ["", ""]), "Action", "")
    ]
    for position, step in enumerate(steps, start=1):
        cost = Text.assemble(number(step.cost), ("*" if step.default_priced else " ", "yellow"))
        luck = [percent(step.success), number(step.expected_cost)] if risky else ["", ""]
        rows.append([styled(str(position), "dim"), cost, *luck, styled(step.action, "cyan"), step.words])
    told = aligned(rows, ">>>><<")
    if not console.is_terminal or indent + max(line.cell_len for line in told) <= console.width:
        print_lines(console, told, indent)
    else:
        heading, *lines = aligned((row[:-1] for row in rows), ">>>><")
        print_lines(console, [heading], indent)
        for line, step in zip(lines, steps, strict=True):
            print_lines(console, [line], indent)
            print_lines(console, [step.words], indent + heading.cell_len - len("Action"))
    if legend and any(step.default_priced for step in steps):
        print_lines(console, [Text.assemble(("* ", "yellow"), (phrases.DEFAULT_PRICE, "dim"))], indent)


def _assumption(assumption: Assumption) -> Text:
    because = f'  "{assumption.line.because}"' if assumption.line.because else ""
    origin = styled(f"  {phrases.origin_words(assumption)}", "dim")
    return Text.assemble(styled(assumption.line.text, "cyan"), styled(because), origin)


def _print_alternatives(console: Console, scenario: ScenarioResult) -> None:
    explained = any(step.default_priced for step in scenario.actions)
    for position, alternative in enumerate(scenario.alternatives, start=1):
        print_lines(
            console, ["", styled(phrases.alternative_heading(position, alternative), "bold")], indent=2
        )
        print_steps(console, alternative.actions, legend=not explained)
    if scenario.no_more_alternatives and scenario.cost is not None:
        print_lines(console, ["", phrases.NO_MORE_ALTERNATIVES], indent=2)


def _print_secrets(console: Console, report: Report) -> None:
    table = phrases.secrets_table(report)
    if not table:
        return
    shown = list(table)
    if len(table) > _MOST_SECRETS:
        shown = sorted(table, key=lambda secret: min(map(_weakness, table[secret])))[:_MOST_SECRETS]
    print_lines(console, ["", styled("Cheapest way to leak each secret alone", "bold")])
    columns = [
        [styled(scenario.name, "dim"), *(_cell(table[secret][index], scenario) for secret in shown)]
        for index, scenario in enumerate(report.scenarios)
    ]
    names = [styled("Secret", "dim"), *map(styled, shown)]
    for index, band in enumerate(_bands(columns, console.width - 2 - _width(names))):
        lines = aligned(zip(names, *band, strict=True), "<" + ">" * len(band))
        print_lines(console, [""] * (index > 0) + list[Cell](lines), indent=2)
    notes = []
    if len(shown) < len(table):
        notes.append(f"{len(shown)} of {len(table)} secrets, the weakest known first; --csv has them all.")
    if note := phrases.bounds_note(table):
        notes.append(note)
    print_lines(console, (styled(note, "dim") for note in notes), indent=2)


def _weakness(cell: SecretResult | None) -> tuple[int, float]:
    """Secrets with an attack come first, the cheapest on top."""
    if cell is None or cell.lower_bound is None:
        return 2, 0.0
    return (1, cell.lower_bound) if cell.cost is None else (0, cell.cost)


def _cell(cell: SecretResult | None, scenario: ScenarioResult) -> Text:
    if cell is None:
        return styled("unknown", "dim")
    return styled(phrases.cost_words(cell), "yellow" if cell.secret in scenario.weak_secrets else "")


def _width(column: Sequence[Text]) -> int:
    return max(cell.cell_len for cell in column)


def _bands(columns: Sequence[list[Text]], room: int) -> list[list[list[Text]]]:
    """Split a table that is too wide into several, one under the other."""
    bands: list[list[list[Text]]] = []
    left = 0
    for column in columns:
        if _width(column) + 2 > left:
            bands.append([])
            left = room
        bands[-1].append(column)
        left -= _width(column) + 2
    return bands


def _print_verdicts(console: Console, report: Report) -> None:
    gated = any(scenario.require for scenario in report.scenarios)
    rows = [headings("Scenario", "Cheapest attack", "", "Requirement", "Margin", "")]
    rows += (
        [
            scenario.name,
            styled(phrases.scenario_cost(scenario), "bold"),
            styled(phrases.PROOF_WORDS[scenario.status], "" if scenario.proved else "yellow"),
            phrases.required(scenario),
            phrases.margin_words(scenario),
            styled(scenario.requirement, VERDICT_STYLES[scenario.requirement])
            if scenario.requirement
            else "",
        ]
        for scenario in report.scenarios
    )
    columns = "<><<><" if gated else "<><"
    print_lines(console, ["", styled("Verdicts", "bold")])
    print_lines(console, aligned((row[: len(columns)] for row in rows), columns), indent=2)
    notes = [
        f"{scenario.name}: {phrases.weak_secrets_sentence(scenario)}"
        for scenario in report.scenarios
        if scenario.weak_secrets
    ]
    undecided = [scenario.name for scenario in report.scenarios if scenario.requirement == "undecided"]
    if report.interrupted:
        notes.append("Interrupted: this is what was known at that moment.")
    elif undecided:
        notes.append(f"A longer --time-limit or more --memory may decide {listed(undecided)}.")
    if notes:
        print_lines(console, ["", *(styled(note, "yellow") for note in notes)])
