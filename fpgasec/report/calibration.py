"""The report of `calibrate`."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from fpgasec.evidence.assumptions import Contradiction, total_of
from fpgasec.evidence.calibration import Calibration
from fpgasec.evidence.writing import CalibratedModel
from fpgasec.files import as_typed
from fpgasec.model.design import Design
from fpgasec.model.scenario import conditions_in_force
from fpgasec.report.outline import Bullets, Document, Listing, Part, Row, Section, Table, Words
from fpgasec.report.phrases import quoted
from fpgasec.results.structure import quote_rule
from fpgasec.results.wording import counted, percent
from fpgasec.syntax.diagnostics import listed

_MOST_ROWS = 60
_MOST_HARDER = 10


def document(design: Design, calibration: Calibration, model: CalibratedModel, out: Path) -> Document:
    records = calibration.records
    aside = f"{counted(total_of(records.values()).attempts, 'attempt')} at {counted(len(records), 'action')}"
    if rates := calibration.rates:
        aside += f", pooled in {counted(len(rates), 'regime')} ({listed([*map(percent, rates)])})"
    path = as_typed(out)
    commands = {"solve": model.means, "sweep": model.uncertain}
    listing = Listing([f"fpgasec {command} {path} --scenario {name}" for command, name in commands.items()])
    findings = [*_rates(design, calibration), *_flags(design, calibration)]
    parts = [
        Section(calibration.scenario.name, findings, aside=aside),
        Section(f"Wrote {out}. Next:", [listing]),
    ]
    return Document("Calibration", design.name, design.title, parts)


def _rates(design: Design, calibration: Calibration) -> Iterator[Part]:
    """The actions that were tried, and then the untried ones that changed."""
    records, changed = calibration.records, {each.action: each for each in calibration.estimates}
    actions = [*dict.fromkeys([*records, *changed])]
    rows: list[Row] = []
    for action in actions[:_MOST_ROWS]:
        name, assumed, estimate = (
            design.actions[action].name,
            calibration.assumed[action],
            changed.get(action),
        )
        seen = "{:,} of {:,}".format(*records[action]) if action in records else "untried"
        after = percent(estimate.unmitigated * assumed.factor) if estimate else "kept"
        before = percent(assumed.success) if assumed.success else "closed"
        rows.append({"Action": name, ">Succeeded": seen, ">Assumed": before, ">Calibrated": after})
    yield Table(rows)
    if len(actions) > _MOST_ROWS:
        yield Words(f"… and {len(actions) - _MOST_ROWS:,} more. Each change is in the model.", "note")
    yield f"Kept as the model has them: {counted(len(design.actions) - len(changed), 'action')}."
    harder = {action for action, each in changed.items() if each.mean < each.assumed.success}
    for need in conditions_in_force(design.mitigations, calibration.scenario)[0]:
        if names := [design.actions[action].name for action in need.actions if action in harder]:
            failures = f"The failures of {listed(names, most=4)} count as attempts made while this held: "
            yield Words(failures, "warn"), Words(need.text, "code")


def _flags(design: Design, calibration: Calibration) -> Iterator[Part]:
    found = calibration.contradictions
    for _, alike in itertools.groupby(found, lambda each: (each.assumed, each.is_easier)):
        yield from _flag(design, list(alike))
    if not found:
        yield "The records agree with every assumption that they bear on."


def _flag(design: Design, alike: Sequence[Contradiction]) -> Iterator[Part]:
    """The contradictions of one assumption, in one direction. Every action that is easier is named."""
    assumed, _, _, is_easier = alike[0]
    if not is_easier and len(alike) > _MOST_HARDER:
        actions = tuple(action for each in alike for action in each.actions)
        alike = [Contradiction(assumed, actions, total_of(each.counts for each in alike), is_easier)]
    claim = f"the {percent(assumed.success)} assumed" if assumed.success else "assumed: it was ruled out"
    for _, actions, (successes, attempts), _ in alike:
        names = listed([design.actions[action].name for action in actions], most=4)
        seen = (
            f"{successes:,} of {counted(attempts, 'attempt')}, {'more' if is_easier else 'less'} than {claim}"
        )
        yield Words("Contradicted: ", "bad" if is_easier else "warn"), f"{names} succeeded in {seen}."
    lines = [quoted(quote_rule(rule)) for rule in assumed.rules]
    if not lines:
        lines.append(("No rule sets its success, so it was taken as certain.",))
    if assumed.denial and len(assumed.denial.actions) > 1:
        lines.append(("Review this rule: what it denies stays denied, unless that too was seen to succeed.",))
    yield Bullets(lines)
