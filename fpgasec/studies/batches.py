"""One search that proves the lower ends of many rules' ranges.

Say that no attack has a lower slope in a parameter than the present attack has. Lowering that parameter then
takes at least as much off every other attack as off the present one. So if the present attack is still the
cheapest with several such parameters lowered at once, it is the cheapest with each of them lowered alone.
Most rules of a large design are of this kind, since the present attack does not use them at all.
"""

from collections.abc import Iterable

from fpgasec.model.scenario import is_below
from fpgasec.studies.curve import Baseline, Curve
from fpgasec.studies.queries import Routine, together


def confirm_in_batches(baseline: Baseline, curves: Iterable[Curve]) -> Routine[None]:
    """Prove what can be proved together. The curves do the rest one at a time."""
    batches: list[tuple[set[int], list[Curve]]] = []
    for curve in curves:
        if curve.own and not is_below(curve.least_slope, curve.own.slope):
            # Rules that price the same action would not act independently.
            groups = curve.parameter.terms.keys()
            if not (batch := next((each for each in batches if each[0].isdisjoint(groups)), None)):
                batches.append(batch := (set(), []))
            batch[0].update(groups)
            batch[1].append(curve)
    yield from together(_confirm(baseline, members) for _, members in batches)


def _confirm(baseline: Baseline, curves: list[Curve]) -> Routine[None]:
    """Search until the batch is proved. A cheaper attack moves some ends, or takes its rules out of it."""
    ends = {curve: end for curve in curves if not curve.is_confirmed(end := _lower_end(curve))}
    while len(ends) > 1:
        costs = baseline.costs
        for curve, end in ends.items():
            costs = curve.parameter.costs(costs, end)
        best = baseline.best_known(baseline.by_action(costs))
        if best == baseline.answer.actions:
            answer = yield from baseline.search(costs)
            if not answer.proved:
                return
            best = answer.actions
        assert best is not None
        if best == baseline.answer.actions:
            for curve, end in ends.items():
                curve.note_proof(end)
            return
        before = ends
        ends = {
            curve: end
            for curve in before
            if (end := _lower_end(curve)) != before[curve]
            or not is_below(curve.least_slope, curve.line(best).slope)
        }
        if ends == before:
            return


def _lower_end(curve: Curve) -> float:
    assert curve.own
    return curve.first_crossing(curve.own, curve.least)[0]
