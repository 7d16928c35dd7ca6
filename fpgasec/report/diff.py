"""The report of `diff`."""

from collections import Counter
from collections.abc import Iterator
from textwrap import shorten

from fpgasec.errors import ExitStatus
from fpgasec.report.outline import Cell, Document, Part, Section, Steps, Table, Tone, Words
from fpgasec.report.phrases import cost_words, headed
from fpgasec.studies.diff import Comparison, Diff, ScenarioComparison, Trend
from fpgasec.syntax.diagnostics import listed

_LONGEST_EDIT = 400
_MOST_EDITS = 200
_REMEDY = "A longer --time-limit may settle it, or results saved with --each-secret."
_NO_RULES = "Results saved by 0.1.0 do not list their rules, so changed costs and successes are not shown."
_TRENDS: dict[Trend, Words] = {
    "cheaper": Words("cheaper", "bad"),
    "undecided": Words("cannot tell", "warn"),
    "not compared": Words("not compared", "warn"),
    "dearer": Words("dearer", "good"),
    "added": Words("added"),
    "removed": Words("removed"),
    "same": Words("same", "note"),
}


def document(diff: Diff) -> Document:
    costs = [f">{headed(side, diff.unit if not diff.unit_changed else None)}" for side in ("Old", "New")]
    table = Table(["<Scenario", "<Attack on", *costs, "<Change", "<Note"], [*_rows(diff)])
    parts = [
        Section("Changes in the cheapest attacks", [table, _conclusion(diff)], "conclusion"),
        Section("Changes in the model", [*_edits(diff)]),
        *(section for scenario in diff.scenarios for section in _new_attacks(scenario)),
    ]
    return Document("Comparison", diff.design, None, parts, [diff.old, diff.new], diff.unit)


def _edits(diff: Diff) -> Iterator[Part]:
    rows: list[list[Cell]] = []
    for edit in diff.edits:
        text = Words(shorten(edit.text, _LONGEST_EDIT, placeholder=" …"), "code")
        statement = (text, " ", Words(edit.because, "quote")) if edit.because else text
        where = listed(edit.scenarios, most=3) if edit.scenarios else "the design"
        rows.append([edit.change, statement, where, Words(edit.place or "", "note")])
    if rows:
        yield Table(["<Change", "<Statement", "<In", "<Place"], rows, _MOST_EDITS, "change")
    if not diff.edits_complete:
        yield Words(_NO_RULES, "warn")
    elif not rows:
        yield "Nothing changed that the verdict of a scenario on both sides rests on."


def _new_attacks(scenario: ScenarioComparison) -> Iterator[Section]:
    if scenario.actions and (scenario.change != "same" or scenario.setback == "newly violated"):
        title = f"{scenario.name}: the new attack ({_TRENDS[scenario.change].text})"
        yield Section(title, [Steps(scenario.actions)])
    for secret in scenario.secrets:
        if secret.actions and secret.change != "same":
            title = f"{scenario.name}: the new attack on {secret.name} alone ({_TRENDS[secret.change].text})"
            yield Section(title, [Words(", ".join(secret.actions), "code")], "detail")


def _rows(diff: Diff) -> Iterator[list[Cell]]:
    """Secrets that did not change share a row."""
    for scenario in diff.scenarios:
        notes = ["the goal changed"] * scenario.goal_changed
        if scenario.setback == "goal changed":
            notes = ["requirement removed: it now guards another goal"]
        elif scenario.setback or scenario.requirement in ("violated", "undecided"):
            notes.append(f"requirement {scenario.setback or scenario.requirement}")
        note = Words("; ".join(notes), "bad" if scenario.setback else "")
        yield [scenario.name, "the goal", *_figures(scenario), note]
        for secret in scenario.secrets:
            if secret.change != "same":
                yield ["", secret.name, *_figures(secret), ""]
        if same := [each.name for each in scenario.secrets if each.change == "same"]:
            yield ["", listed(same, most=3), "", "", _TRENDS["same"], ""]


def _figures(comparison: Comparison) -> list[Cell]:
    old, new = comparison.old, comparison.new
    costs = (
        cost_words(side, beside=other.cost if other and comparison.change != "same" else None) if side else ""
        for side, other in ((old, new), (new, old))
    )
    return [*costs, _TRENDS[comparison.change]]


def _conclusion(diff: Diff) -> Words:
    counts = Counter(diff.changes())
    tally = ", ".join(
        f"{counts[change]:,} {words.text}" for change, words in _TRENDS.items() if counts[change]
    )
    if diff.interrupted:
        text = f"Interrupted, so the comparison is not complete ({tally})."
    elif counts["cheaper"]:
        text = f"An attack got cheaper ({tally})."
    elif diff.loses_a_requirement:
        text = f"A requirement is newly violated, lowered or removed, or guards another goal ({tally})."
    elif diff.loses_a_scenario:
        text = f"A scenario was removed, so it cannot tell ({tally}). --scenario compares only those named."
    elif diff.unit_changed:
        text = f"The unit of costs changed, so it cannot tell ({tally})."
    elif diff.exit_status == ExitStatus.UNDECIDED:
        text = f"Bounds overlap, so it cannot tell ({tally}). {_REMEDY}"
    elif counts["added"] or counts["removed"]:
        text = f"No attack got cheaper ({tally}). What was added or removed is not compared."
    else:
        text = f"No attack got cheaper ({tally})."
    tones: dict[ExitStatus, Tone] = {ExitStatus.DONE: "good", ExitStatus.VIOLATED: "bad"}
    return Words(text, tones.get(diff.exit_status, "warn"))
