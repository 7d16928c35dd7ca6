"""One search that proves the lower ends of many rules' ranges.

Say that no attack has a lower slope in a parameter than the present attack has. Lowering that parameter then
takes at least as much off every other attack as off the present one. So if the present attack is still the
cheapest with several such parameters lowered at once, it is the cheapest with each of them lowered alone.
Most rules of a large design are of this kind, since the present attack does not use them at all.
"""

from collections.abc import Iterable

from fpgasec.model.scenario import is_below
from fpgasec.studies.curve import Baseline, Curve
from fpgasec.studies.queries import Routine, cost_of, together

_LARGEST_BATCH = 8
"""With very many steps free at once, a search has too many ties to work through."""
_TIME_SHARE = 0.1
"""Of the time limit. A batch only saves searches, so a hard one is given up."""


def confirm_in_batches(baseline: Baseline, curves: Iterable[Curve]) -> Routine[None]:
    """Prove what can be proved together. The curves do the rest one at a time."""
    batches: list[tuple[set[int], list[Curve]]] = []
    for curve in curves:
        if curve.own and not is_below(curve.least_slope, curve.own.slope):
            # Rules that price the same action would not act independently.
            classes = curve.parameter.terms.keys()
            with_room = (each for each in batches if len(each[1]) < _LARGEST_BATCH)
            if not (batch := next((each for each in with_room if each[0].isdisjoint(classes)), None)):
                batches.append(batch := (set(), []))
            batch[0].update(classes)
            batch[1].append(curve)
    yield from together(_confirm(baseline, members) for _, members in batches)


def _confirm(baseline: Baseline, curves: list[Curve]) -> Routine[None]:
    """Search until the batch is proved. A cheaper attack moves some ends, or takes its rules out of it."""
    ends = {curve: end for curve in curves if not curve.is_confirmed(end := _lower_end(curve))}
    present = baseline.answer.actions
    while len(ends) > 1:
        costs = baseline.costs
        for curve, end in ends.items():
            costs = curve.parameter.costs(costs, end)
        by_action = baseline.by_action(costs)
        if baseline.best_known(by_action) == present:
            answer = yield from baseline.search(costs, cost_of(present, by_action), _TIME_SHARE)
            if answer.actions in (present, None):
                for curve, end in ends.items() if answer.proved else ():
                    curve.note_proof(end)
                return
        best = baseline.best_known(by_action)
        assert best is not None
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
