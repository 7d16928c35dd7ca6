"""The report of `calibrate`."""

import itertools
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from fpgasec.evidence.assumptions import Contradiction, total_of
from fpgasec.evidence.calibration import Calibration
from fpgasec.evidence.writing import CalibratedModel
from fpgasec.model.design import Design
from fpgasec.model.scenario import conditions_in_force
from fpgasec.report.outline import Bullets, Cell, Document, Listing, Part, Section, Table, Words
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
    path = shlex.quote(str(out))
    commands = [
        f"fpgasec solve {path} --scenario {model.means}",
        f"fpgasec sweep {path} --scenario {model.uncertain}",
    ]
    parts = [
        Section(
            calibration.scenario.name,
            [*_rates(design, calibration), *_flags(design, calibration)],
            aside=aside,
        ),
        Section(f"Wrote {out}. Next:", [Listing(commands)], "conclusion"),
    ]
    return Document("Calibration", design.name, design.title, parts)


def _rates(design: Design, calibration: Calibration) -> Iterator[Part]:
    """The actions that were tried, and then the untried ones that changed."""
    records, changed = calibration.records, {each.action: each for each in calibration.estimates}
    actions = [*dict.fromkeys([*records, *changed])]
    rows: list[list[Cell]] = [
        [
            design.actions[action].name,
            "{:,} of {:,}".format(*records[action]) if action in records else Words("untried", "note"),
            percent(assumed.success) if assumed.success else "closed",
            percent(changed[action].unmitigated * assumed.factor)
            if action in changed
            else Words("kept", "note"),
        ]
        for action in actions[:_MOST_ROWS]
        for assumed in [calibration.assumed[action]]
    ]
    yield Table(["<Action", ">Succeeded", ">Assumed", ">Calibrated"], rows)
    if len(actions) > _MOST_ROWS:
        yield Words(f"… and {len(actions) - _MOST_ROWS:,} more. Each change is in the model.", "note")
    yield Words(
        f"Kept as the model has them: {counted(len(design.actions) - len(changed), 'action')}.", "note"
    )
    needs, _ = conditions_in_force(design.mitigations, calibration.scenario)
    needing = set[int]().union(*(need.actions for need in needs))
    if harder := [
        design.actions[at].name
        for at in changed
        if at in needing and changed[at].mean < changed[at].assumed.success
    ]:
        yield Words(
            f"The failures of {listed(harder, most=4)} count as attempts made while its `need` held.", "warn"
        )


def _flags(design: Design, calibration: Calibration) -> Iterator[Part]:
    for _, alike in itertools.groupby(
        calibration.contradictions, lambda each: (each.assumed, each.is_easier)
    ):
        yield from _flag(design, list(alike))
    if not calibration.contradictions:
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
        seen = f"{names} succeeded in {successes:,} of {counted(attempts, 'attempt')}"
        yield (
            Words("Contradicted: ", "bad" if is_easier else "warn"),
            f"{seen}, {'more' if is_easier else 'less'} than {claim}.",
        )
    lines = [quoted(quote_rule(rule)) for rule in assumed.rules] or [
        ("No rule sets its success, so it was taken as certain.",)
    ]
    if assumed.denial and len(assumed.denial.actions) > 1:
        lines.append(("Review this rule: what it denies stays denied, unless that too was seen to succeed.",))
    yield Bullets(lines)
