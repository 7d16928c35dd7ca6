"""The report of `diff`."""

from collections import Counter
from collections.abc import Iterator
from textwrap import shorten

from fpgasec.errors import ExitStatus
from fpgasec.report.outline import Document, Part, Phrase, Row, Section, Steps, Table, Tone, Words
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
    parts = [
        Section("Changes in the cheapest attacks", [Table([*_rows(diff)]), _conclusion(diff)], "conclusion"),
        Section("Changes in the model", [*_edits(diff)]),
        *(section for scenario in diff.scenarios for section in _new_attacks(scenario, diff.unit)),
    ]
    return Document("Comparison", diff.design, None, parts, [diff.old, diff.new])


def _edits(diff: Diff) -> Iterator[Part]:
    rows: list[Row] = []
    for edit in diff.edits:
        text = Words(shorten(edit.text, _LONGEST_EDIT, placeholder=" …"), "code")
        statement = (text, " ", Words(edit.because, "quote")) if edit.because else text
        where = listed(edit.scenarios, most=3) if edit.scenarios else "the design"
        place = Words(edit.place or "", "note")
        rows.append({"Change": edit.change, "Statement": statement, "In": where, "Place": place})
    if rows:
        yield Table(rows, _MOST_EDITS, "change")
    if not diff.edits_complete:
        yield Words(_NO_RULES, "warn")
    elif not rows:
        yield "Nothing changed that the verdict of a scenario on both sides rests on."


def _new_attacks(scenario: ScenarioComparison, unit: str | None) -> Iterator[Section]:
    if scenario.actions and (scenario.change != "same" or scenario.setback == "newly violated"):
        title = f"{scenario.name}: the new attack ({_TRENDS[scenario.change].text})"
        yield Section(title, [Steps(scenario.actions, unit)])
    for secret in scenario.secrets:
        if secret.actions and secret.change != "same":
            title = f"{scenario.name}: the new attack on {secret.name} alone ({_TRENDS[secret.change].text})"
            yield Section(title, [Words(", ".join(secret.actions), "code")], "detail")


def _rows(diff: Diff) -> Iterator[Row]:
    """Secrets that did not change share a row."""

    def row(scenario: str, target: str, costs: Comparison | None, note: Phrase = "") -> Row:
        old, new, change = (costs.old, costs.new, costs.change) if costs else (None, None, "same")
        figures = {
            headed(heading, None if diff.unit_changed else diff.unit): (
                cost_words(side, beside=other.cost if other and change != "same" else None) if side else ""
            )
            for heading, side, other in ((">Old", old, new), (">New", new, old))
        }
        return {"Scenario": scenario, "Attack on": target, **figures, "Change": _TRENDS[change], "Note": note}

    for scenario in diff.scenarios:
        notes = ["the goal changed"] * scenario.goal_changed
        if scenario.setback == "goal changed":
            notes = ["requirement removed: it now guards another goal"]
        elif scenario.setback or scenario.requirement in ("violated", "undecided"):
            notes.append(f"requirement {scenario.setback or scenario.requirement}")
        yield row(
            scenario.name, "the goal", scenario, Words("; ".join(notes), "bad" if scenario.setback else "")
        )
        yield from (row("", each.name, each) for each in scenario.secrets if each.change != "same")
        if same := [each.name for each in scenario.secrets if each.change == "same"]:
            yield row("", listed(same, most=3), None)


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
