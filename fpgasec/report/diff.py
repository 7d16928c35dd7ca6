"""A comparison of two designs, on a terminal and as Markdown. Secrets that did not change share a row."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Console

from fpgasec.errors import ExitStatus
from fpgasec.report import phrases
from fpgasec.report.console import Cell, aligned, headings, print_lines, styled
from fpgasec.report.markdown import steps_table
from fpgasec.report.markup import code, document, plain, table
from fpgasec.report.terminal import print_steps
from fpgasec.studies.diff import Change, Comparison, Diff, ScenarioComparison, SecretComparison
from fpgasec.syntax.diagnostics import listed

_HEADINGS = ("Scenario", "Attack on", "Old", "New", "Change", "")
_ALIGNMENT = "<<>><<"
_WORDS: dict[Change, str] = {
    "cheaper": "cheaper",
    "undecided": "cannot tell",
    "dearer": "dearer",
    "added": "added",
    "removed": "removed",
    "same": "same",
}
_STYLES = {"cheaper": "bold red", "cannot tell": "bold yellow", "dearer": "green", "same": "dim"}


def print_diff(console: Console, diff: Diff) -> None:
    for scenario in diff.scenarios:
        if _shows_attack(scenario):
            print_lines(console, [styled(_attack_heading(scenario), "bold cyan")])
            print_steps(console, scenario.actions)
            print_lines(console, [""])
        for secret in filter(_shows_attack, scenario.secrets):
            print_lines(console, [styled(_attack_heading(scenario, secret), "bold")])
            print_lines(console, [", ".join(secret.actions), ""], indent=2)
    rows: list[list[Cell]] = [
        [*cells, styled(change, _STYLES.get(change, "")), note] for *cells, change, note in _rows(diff)
    ]
    print_lines(console, [*aligned([headings(*_HEADINGS), *rows], _ALIGNMENT), "", _conclusion(diff)])


def render_diff_markdown(diff: Diff) -> str:
    rows = (
        [*map(plain, cells), f"**{change}**" if change in ("cheaper", "cannot tell") else change, note]
        for *cells, change, note in _rows(diff)
    )
    blocks = ["# Changes in the cheapest attacks", _conclusion(diff), table(_HEADINGS, _ALIGNMENT, rows)]
    for scenario in diff.scenarios:
        if _shows_attack(scenario):
            blocks += [f"## {plain(_attack_heading(scenario))}", steps_table(scenario.actions)]
        for secret in filter(_shows_attack, scenario.secrets):
            blocks += [
                f"### {plain(_attack_heading(scenario, secret))}",
                ", ".join(map(code, secret.actions)),
            ]
    return document(blocks)


def _shows_attack(comparison: ScenarioComparison | SecretComparison) -> bool:
    is_violation = isinstance(comparison, ScenarioComparison) and comparison.setback == "newly violated"
    return (comparison.change != "same" or is_violation) and bool(comparison.actions)


def _attack_heading(scenario: ScenarioComparison, secret: SecretComparison | None = None) -> str:
    target = f" on {secret.name} alone" if secret else ""
    return f"{scenario.name}: the new attack{target} ({_WORDS[(secret or scenario).change]})"


def _rows(diff: Diff) -> Iterator[list[str]]:
    for scenario in diff.scenarios:
        notes = ["the goal changed"] * scenario.goal_changed
        if scenario.setback or scenario.requirement in ("violated", "undecided"):
            notes.append(f"requirement {scenario.setback or scenario.requirement}")
        yield [scenario.name, "the goal", *_figures(scenario), "; ".join(notes)]
        yield from (
            ["", each.name, *_figures(each), ""] for each in scenario.secrets if each.change != "same"
        )
        if same := [each.name for each in scenario.secrets if each.change == "same"]:
            yield ["", listed(same, most=3), "", "", "same", ""]


def _figures(comparison: Comparison) -> list[str]:
    old, new = comparison.old, comparison.new
    digits = phrases.digits_to_tell_apart(old.cost, new.cost) if old and new else 6
    return [
        *(phrases.cost_words(side, digits) if side else "" for side in (old, new)),
        _WORDS[comparison.change],
    ]


def _conclusion(diff: Diff) -> str:
    counts = Counter(diff.changes())
    tally = ", ".join(f"{counts[change]:,} {word}" for change, word in _WORDS.items() if counts[change])
    if diff.interrupted:
        return f"Interrupted, so the comparison is not complete ({tally})."
    if counts["cheaper"]:
        return f"An attack got cheaper ({tally})."
    if diff.loses_a_requirement:
        return f"A requirement is newly violated, lowered or removed ({tally})."
    if diff.loses_a_scenario:
        return f"A scenario was removed, so it cannot tell ({tally}). --scenario compares only those named."
    if diff.exit_status == ExitStatus.UNDECIDED:
        return f"Bounds overlap, so it cannot tell ({tally}). A longer --time-limit may settle it."
    unmatched = " What was added or removed is not compared." if counts["added"] or counts["removed"] else ""
    return f"No attack got cheaper ({tally}).{unmatched}"
