"""A comparison of two designs, on a terminal and as Markdown. Secrets that did not change share a row."""

from collections import Counter
from collections.abc import Iterator

from fpgasec.errors import ExitStatus
from fpgasec.report import phrases
from fpgasec.report.outline import Cell, Document, Part, Section, Steps, Table, Tone, Words
from fpgasec.studies.diff import Change, Comparison, Diff, ScenarioComparison, SecretComparison
from fpgasec.syntax.diagnostics import listed

_COLUMNS = ("<Scenario", "<Attack on", ">Old", ">New", "<Change", "<")
_WORDS: dict[Change, str] = {
    "cheaper": "cheaper",
    "undecided": "cannot tell",
    "dearer": "dearer",
    "added": "added",
    "removed": "removed",
    "same": "same",
}
_TONES: dict[str, Tone] = {"cheaper": "bad", "cannot tell": "warn", "dearer": "good", "same": "note"}


def diff_document(diff: Diff) -> Document:
    parts: list[Part] = []
    for scenario in diff.scenarios:
        if _shows_attack(scenario):
            parts.append(Section(_attack_heading(scenario), [Steps(scenario.actions)]))
        for secret in filter(_shows_attack, scenario.secrets):
            parts.append(
                Section(_attack_heading(scenario, secret), [Words(", ".join(secret.actions), "code")])
            )
    rows: list[list[Cell]] = [
        [*cells, Words(change, _TONES.get(change, "")), note] for *cells, change, note in _rows(diff)
    ]
    parts.append(Section("Summary", [Table(_COLUMNS, rows), _conclusion(diff)], "conclusion"))
    return Document("Comparison", "Changes in the cheapest attacks", None, parts)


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
    return [
        *(
            phrases.cost_words(side, beside=other.cost if other else None) if side else ""
            for side, other in ((old, new), (new, old))
        ),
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
