"""What `calibrate` prints."""

import itertools
from collections.abc import Iterator, Sequence

from fpgasec.evidence.assumptions import Contradiction, total_of
from fpgasec.evidence.calibration import Calibration, Estimate
from fpgasec.model.design import Design
from fpgasec.report.console import Cell, aligned, headings, styled
from fpgasec.results.wording import counted, percent
from fpgasec.syntax.diagnostics import listed

_MOST_ROWS = 60
_MOST_HARDER = 10


def summary(design: Design, calibration: Calibration) -> Iterator[Cell]:
    records, estimates = calibration.records, calibration.estimates
    attempts = counted(total_of(records.values()).attempts, "attempt")
    heading = f"  {attempts} at {counted(len(records), 'action')}"
    if rates := calibration.rates:
        heading += f", pooled in {counted(len(rates), 'regime')} ({listed([*map(percent, rates)])})"
    yield styled(calibration.scenario.name, "bold") + styled(heading)
    yield ""
    if estimates:
        shown = sorted(estimates, key=lambda estimate: not estimate.counts.attempts)[:_MOST_ROWS]
        rows = [headings("Action", "Succeeded", "Assumed", "Calibrated")]
        yield from aligned(rows + [_row(design, estimate) for estimate in shown], "<>>>")
        if len(estimates) > len(shown):
            yield f"… and {len(estimates) - len(shown):,} more, in the model"
    yield styled(
        f"Kept as the model has them: {counted(len(design.actions) - len(estimates), 'action')}.", "dim"
    )
    yield ""
    for _, alike in itertools.groupby(
        calibration.contradictions, lambda each: (each.assumed, each.is_easier)
    ):
        yield from _flag(design, list(alike))
    if not calibration.contradictions:
        yield "The records agree with every assumption that they bear on."


def _row(design: Design, estimate: Estimate) -> list[Cell]:
    successes, attempts = estimate.counts
    return [
        design.actions[estimate.action].name,
        f"{successes:,} of {attempts:,}" if attempts else styled("untried", "dim"),
        percent(estimate.assumed.success) if estimate.assumed.success else "closed",
        percent(estimate.unmitigated * estimate.assumed.factor),
    ]


def _flag(design: Design, alike: Sequence[Contradiction]) -> Iterator[Cell]:
    """Of one assumption, in one direction. Every action that is easier than assumed is named."""
    assumed, _, _, is_easier = alike[0]
    if not is_easier and len(alike) > _MOST_HARDER:
        actions = tuple(action for each in alike for action in each.actions)
        alike = [Contradiction(assumed, actions, total_of(each.counts for each in alike), is_easier)]
    claim = f"the {percent(assumed.success)} assumed" if assumed.success else "assumed: it was ruled out"
    for _, actions, (successes, attempts), _ in alike:
        names = listed([design.actions[action].name for action in actions], most=4)
        yield styled("Contradicted: ", "bold red" if is_easier else "bold yellow") + styled(
            f"{names} succeeded in {successes:,} of {counted(attempts, 'attempt')}, "
            f"{'more' if is_easier else 'less'} than {claim}."
        )
    for rule in assumed.rules:
        yield f"  {rule.span}: {rule.text}" + (f' because "{rule.because}"' if rule.because else "")
    if not assumed.rules:
        yield "  No rule sets its success, so it was taken as certain."
    if assumed.denial and len(assumed.denial.actions) > 1:
        yield "  Review this rule: what it denies stays denied, unless that too was seen to succeed."
