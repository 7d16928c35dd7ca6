"""The outline of `solve` and `analyse`. `review` is built from the same sections."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from fpgasec.model.actions import Kind
from fpgasec.report.outline import Bullets, Diagram, Document, Listing, Part, Phrase, Section, Steps, Words
from fpgasec.report.phrases import amount, minimum_of, outcome_sentence, quoted, verdict_badge, with_unit
from fpgasec.report.verdicts import anchor_of, secrets_sections, verdicts_section
from fpgasec.results.attack import Spread, Step
from fpgasec.results.report import Assumption, Report, ScenarioResult
from fpgasec.results.structure import THE_STORAGE, Structure
from fpgasec.results.wording import counted, percent
from fpgasec.syntax.diagnostics import listed

_MOST_LINES = 20


class Scope(msgspec.Struct):
    """What every model leaves out, and the titles of the MITRE entries related to each kind of action."""

    left_out: list[str]
    mitre_entries: dict[Kind, dict[str, str]]


SCOPE = msgspec.json.decode(Path(__file__).with_name("scope.json").read_bytes(), type=Scope)
_MITRE_PAGE = "https://{}.mitre.org/data/definitions/{}.html"


def document(report: Report) -> Document:
    """The scenarios' sections come first, so that `analyse` can show them while it learns."""
    parts = [scenario_section(report, position) for position in range(len(report.scenarios))]
    if any(scenario.runs for scenario in report.scenarios):
        from fpgasec.report.learning import learning_section

        parts.append(learning_section(report))
    parts += *secrets_sections(report), *background_sections(report), verdicts_section(report)
    return report_document("Security analysis", report, parts)


def report_document(kind: str, report: Report, parts: Sequence[Part]) -> Document:
    return Document(kind, report.design, report.title, parts, [report.provenance])


def scenario_section(report: Report, position: int, more: Iterable[Part] = ()) -> Section:
    """A scenario's attack, its alternatives, its assumptions, and `more` about it."""
    scenario, structure = report.scenarios[position], report.structure
    parts = [*_attack(structure, scenario), *_alternatives(scenario, structure.unit)]
    if scenario.assumptions:
        title = f"The verdict rests on {counted(len(scenario.assumptions), 'assumption')}"
        parts.append(Section(title, [_lines(scenario.assumptions)], "detail"))
    badge = verdict_badge(scenario.requirement, scenario.at_medians) if scenario.require else None
    return Section(scenario.name, [*parts, *more], "body", scenario.title, badge, anchor_of(position))


def _attack(structure: Structure, scenario: ScenarioResult) -> Iterator[Part]:
    minimum, unit = minimum_of(scenario.require), structure.unit
    yield outcome_sentence(scenario, unit)
    if scenario.require and scenario.require.line.because:
        yield quoted(scenario.require.line)
    for blocker in scenario.blockers[:_MOST_LINES]:
        yield blocker.words + (":" if blocker.lines else ".")
        if blocker.lines:
            yield _lines(blocker.lines)
    if others := scenario.blockers[_MOST_LINES:]:
        causes = [f"{each.words} ({listed([line.line.place for line in each.lines])})" for each in others]
        yield Bullets([cause.removesuffix(" ()") for cause in causes], most=0, noun="cause")
    yield Diagram(structure, scenario)
    if scenario.actions and scenario.spread:
        yield Steps(scenario.actions, unit, minimum)
        yield _luck(scenario.spread, minimum, unit)
        yield from _repeated_break_ins(structure, scenario.actions)
    if scenario.weak_secrets:
        cell = min(scenario.secrets, key=lambda each: each.ceiling)
        cost, actions = with_unit(amount(cell.ceiling, beside=minimum), unit), ", ".join(cell.actions)
        yield f"The weakest secret found, {cell.secret}, leaks alone for {cost}: ", Words(actions, "code")


def _luck(spread: Spread, minimum: float | None, unit: str | None) -> str:
    if spread.first_time == 1:
        return "No step can fail."
    low, median, high = (amount(each, beside=minimum) for each in (spread.p10, spread.p50, spread.p90))
    about = "" if spread.exact else "about "
    return (
        f"Chance that it works first time: {percent(spread.first_time)}. The median attacker pays {about}"
        f"{with_unit(median, unit)}; one in ten pays at most {about}{low}, and nine in ten at most "
        f"{about}{high}."
    )


def _repeated_break_ins(structure: Structure, steps: Sequence[Step]) -> Iterator[Words]:
    """Warns where a real attacker would reuse an exploit or a key, and the model has no capability for it."""
    placed_name = {module.name: module.placed_name or module.name for module in structure.modules}
    paid = Counter(
        "the stored bitstreams" if step.via == THE_STORAGE else placed_name.get(step.subject, step.subject)
        for step in steps
        if (step.kind is Kind.TAMPER_MODULE or step.via == THE_STORAGE) and not step.capabilities
    )
    repeats = [f"{name} {'twice' if n == 2 else f'{n} times'}" for name, n in paid.items() if n > 1]
    if repeats:
        yield Words(
            f"This attack pays to break into {listed(repeats, most=5)}. If one exploit or key would serve "
            "each time, the true cost is lower: declare it as a capability, which is paid for once.",
            "warn",
        )


def _alternatives(scenario: ScenarioResult, unit: str | None) -> Iterator[Part]:
    minimum = minimum_of(scenario.require)
    for position, each in enumerate(scenario.alternatives, start=1):
        cost = with_unit(amount(each.cost, beside=minimum), unit)
        proof = "proved" if each.proved else "not proved"
        parts: list[Part] = [Steps(each.actions, unit, minimum), _luck(each.spread, minimum, unit)]
        yield Section(f"Alternative {position} costs {cost} ({proof} next cheapest)", parts, "extra")
    if scenario.no_more_alternatives and scenario.cost is not None:
        yield "No other attack really differs (proved)."


def _lines(assumptions: Sequence[Assumption]) -> Bullets:
    def origin(each: Assumption) -> str:
        within = each.mitigation and each.kind != "apply"
        return f"{each.line.place}{f', mitigation {each.mitigation}' if within else ''}"

    return Bullets([quoted(each.line, origin(each)) for each in assumptions], _MOST_LINES)


def _doubts(structure: Structure) -> Iterator[Part]:
    for doubt in structure.doubts:
        yield f"The importer could not tell {doubt.text}.{' To settle it:' * bool(doubt.remedies)}"
        if doubt.remedies:
            yield Listing(doubt.remedies)


def background_sections(report: Report) -> Iterator[Section]:
    """What holds for all scenarios alike."""
    if doubts := [*_doubts(report.structure)]:
        yield Section("Assumptions of the draft", doubts)
    caveat = "A verdict holds only as far as the model is true. The model leaves out:"
    parts: list[Part] = [caveat, Bullets(SCOPE.left_out)]
    used = {step.kind for each in report.scenarios for attack in each.attacks for step in attack.actions}
    related: list[Phrase] = [
        (
            Words(kind, "code"),
            ": ",
            Words(entry, link=_MITRE_PAGE.format(*entry.lower().split("-"))),
            f" {title}",
        )
        for kind in Kind
        if kind in used
        for entry, title in SCOPE.mitre_entries[kind].items()
    ]
    if related:
        note = "These are related to the kinds of action that the attacks use. They are not findings."
        parts.append(Section("Related MITRE entries", [note, Bullets(related)]))
    yield Section("Scope", parts, "background", anchor="scope")
