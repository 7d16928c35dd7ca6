"""The cheapest cost f as a function of one parameter x.

Each attack's cost is a line in x, and f is their lower envelope, which is concave and never falls. The lines
found so far bound it from above, and the chords between the points where it is proved bound it from below.
Each figure is read off the lines. Where the chords do not confirm it, a search at that very x either does or
adds a line.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fpgasec.model.scenario import is_below
from fpgasec.results.report import Bounds
from fpgasec.studies.parameter import Parameter, above_zero
from fpgasec.studies.price_classes import Floats, PriceClasses
from fpgasec.studies.queries import Actions, Answer, Query, Routine, Variant, ask, cost_of

_CLOSE = 1 - 1e-12
"""Well inside the tolerance for equal costs, which the searches may have used up."""


class CostLine(NamedTuple):
    """An attack's cost as a function of x."""

    fixed: float
    slope: float

    def at(self, x: float) -> float:
        return max(0.0, self.fixed + self.slope * x) if self.slope else self.fixed

    def undercuts(self, other: "CostLine", x: float) -> bool:
        if x == math.inf:
            return is_below(self.slope, other.slope)
        return is_below(self.at(x), other.at(x))


class Side(NamedTuple):
    """On one side of the present x: the slope of f, and how far the present attack stays cheapest."""

    slope: float | None
    end: float
    slope_proved: bool
    end_proved: bool


class Baseline:
    """A scenario at its present numbers, which all its curves share. `costs` are by price class."""

    def __init__(self, variant: Variant, classes: PriceClasses, costs: Floats, answer: Answer) -> None:
        self.variant, self.classes, self.costs, self.answer = variant, classes, costs, answer
        self.attacks = {} if answer.actions is None else {answer.actions: None}
        """All that were found, at any numbers."""

    def best_known(self, costs: Floats) -> Actions | None:
        """The cheapest known attack at these costs by action. The present one wins a tie."""
        best, least = None, math.inf
        for actions in self.attacks:
            if is_below(cost := cost_of(actions, costs), least):
                best, least = actions, cost
        return best

    def by_action(self, costs: Floats) -> Floats:
        return self.classes.by_action(above_zero(costs))

    def search(self, costs: Floats, decide_at: float | None = None, share: float = 1.0) -> Routine[Answer]:
        """The cheapest attack at these costs by class. Nothing is searched unless the baseline is proved."""
        if not self.answer.proved:
            return Answer(None, math.inf, 0.0)
        by_action = self.by_action(costs)
        answer = yield from ask(Query(self.variant, by_action, self.best_known(by_action), decide_at, share))
        if answer.actions is not None:
            self.attacks[answer.actions] = None
        return answer


class Curve:
    def __init__(self, baseline: Baseline, parameter: Parameter) -> None:
        self.parameter, self._baseline = parameter, baseline
        self.present = parameter.convert(parameter.rule.value)
        self.least = min(parameter.least, self.present)
        self._lines: dict[Actions, CostLine] = {}
        answer = baseline.answer
        self.own = None if answer.actions is None else self.line(answer.actions)
        """Of the present attack."""
        self._proved = {self.present: answer.cost} if answer.proved else {}
        """f at some values of x."""
        self.least_slope = 0.0
        """Proved of every attack."""

    def side(self, upwards: bool) -> Routine[Side]:
        limit = math.inf if upwards else self.least
        if self.own is None:
            return (yield from self._side_without_attack(limit))
        if limit == self.present:
            return Side(None, limit, True, bool(self._proved))
        line = self.own
        end, successor, end_proved = yield from self._follow(line, limit)
        reach, proved = end, end_proved
        # Where attacks tie, the slope is that of the one that stays the cheapest on this side.
        while reach == self.present and successor:
            line = successor
            reach, successor, proved = yield from self._follow(line, limit)
        return Side(line.slope, end, proved, end_proved)

    def break_even(self, minimum: float) -> Routine[tuple[float | None, bool]]:
        """The least x that meets the requirement, unless all or none do, and whether that is proved."""
        base, searched = self._baseline.answer, None
        if not self.parameter.terms or (minimum == math.inf and self.parameter.rule.verb == "cost"):
            return None, base.verdict(minimum) != "undecided"
        while minimum > 0:
            lines = list(self._known())
            if any(not line.slope and is_below(line.fixed, minimum) for line in lines):
                break
            least = self.parameter.least
            failing = [line for line in lines if is_below(line.at(least), minimum)]
            x = max(((minimum - line.fixed) / line.slope for line in failing), default=least)
            proved = yield from self._decide(x, minimum)
            if not proved or x == searched or not is_below(self._cheapest(x), minimum):
                return x if failing else None, proved
            searched = x
        return None, True

    def cost_at(self, x: float) -> Routine[Bounds]:
        yield from self._decide(x, None)
        if self.is_confirmed(x):
            return Bounds.between(self._cheapest(x), self._cheapest(x))
        # No attack's cost falls by a larger share than that of some action does.
        before = self._baseline.costs
        after = self.parameter.costs(before, x)
        share = min([1.0, *(after[each] / before[each] for each in self.parameter.terms if x < math.inf)])
        floor = float(share) * self._baseline.answer.lower_bound if share > 0 else 0.0
        return Bounds.between(min(floor, self._cheapest(x)), self._cheapest(x))

    def line(self, actions: Actions) -> CostLine:
        if actions not in self._lines:
            terms, costs = self.parameter.terms, self._baseline.costs
            classes = self._baseline.classes.class_of[list(actions)].tolist()
            self._lines[actions] = CostLine(
                math.fsum(terms[each].constant if each in terms else costs[each] for each in classes),
                math.fsum(terms[each].factor for each in classes if each in terms),
            )
        return self._lines[actions]

    def first_crossing(self, line: CostLine, limit: float) -> tuple[float, CostLine | None]:
        """How far towards `limit` no known attack undercuts the line, and which one then does."""
        crossings = [
            (self._crossing(line, other), other) for other in self._known() if other.undercuts(line, limit)
        ]
        nearest = min if limit > self.present else max
        return nearest(crossings, key=lambda each: (each[0], each[1].slope), default=(limit, None))

    def is_confirmed(self, x: float) -> bool:
        """Whether the known attacks are proved to include a cheapest one at x."""
        if x in self._proved or self._proved.get(self.present) == math.inf > self.present:
            return True
        below = max((each for each in self._proved if each < x), default=None)
        if below is None:
            return bool(self._proved) and (not self.parameter.terms or self._cheapest(x) == 0)
        above = min((each for each in self._proved if x < each < math.inf), default=None)
        floor = self._proved[below]
        if above is not None and floor < math.inf:
            floor += (self._proved[above] - floor) * ((x - below) / (above - below))
        elif self.least_slope:
            floor += self.least_slope * (x - below)
        return floor >= self._cheapest(x) * _CLOSE

    def note_proof(self, x: float) -> None:
        """Record that the known attacks include a cheapest one at x."""
        self._proved[x] = self._cheapest(x)

    def _decide(self, x: float, level: float | None) -> Routine[bool]:
        """Find an attack below a level at x or prove that there is none, and say whether that succeeded.

        That is often far quicker than finding the cheapest attack, which is what is done without a level.
        """
        if self.is_confirmed(x):
            return True
        answer = yield from self._baseline.search(self.parameter.costs(self._baseline.costs, x), level)
        if answer.proved:
            self.note_proof(x)
        return answer.settles(level)

    def _known(self) -> Iterator[CostLine]:
        """An attack that another curve found may need an action that only that curve's parameter opens."""
        return (line for line in map(self.line, self._baseline.attacks) if line.fixed < math.inf)

    def _cheapest(self, x: float) -> float:
        return min((line.at(x) for line in self._known()), default=math.inf)

    def _follow(self, line: CostLine, limit: float) -> Routine[tuple[float, CostLine | None, bool]]:
        """How far towards `limit` a line stays the cheapest, which takes over, and whether it is proved."""
        while True:
            end, successor = self.first_crossing(line, limit)
            if end == self.present:
                return end, successor, bool(self._proved)
            proof = self._decide(end, line.at(end)) if end < math.inf else self._bound_slope(line.slope)
            proved = yield from proof
            nearer, other = self.first_crossing(line, limit)
            if not proved:
                return nearer, other, False
            if not (other and other.undercuts(line, end) and nearer != end):
                return end, successor, True

    def _bound_slope(self, slope: float) -> Routine[bool]:
        """Find an attack with a lower slope or prove that there is none, and say whether that succeeded."""
        if not is_below(self.least_slope, slope):
            return bool(self._proved)
        # Closing the rule's actions is the easier search, and mostly settles it.
        if not (yield from self._decide(math.inf, math.inf)):
            return False
        if self._cheapest(math.inf) == math.inf:
            self.least_slope = min(term.factor for term in self.parameter.terms.values())
            if is_below(self.least_slope, slope):
                answer = yield from self._baseline.search(self.parameter.slopes(self._baseline.costs))
                if answer.proved and answer.actions is not None:
                    self.least_slope = self.line(answer.actions).slope
                return answer.proved
        return True

    def _crossing(self, line: CostLine, other: CostLine) -> float:
        if line.slope == other.slope or not is_below(line.at(self.present), other.at(self.present)):
            return self.present
        return (other.fixed - line.fixed) / (line.slope - other.slope)

    def _side_without_attack(self, limit: float) -> Routine[Side]:
        """Only raising a success from 0 can bring an unreachable goal within reach."""
        proved = bool(self._proved)
        if self.present == math.inf and limit < math.inf:
            proved = yield from self._decide(limit, math.inf)
            if self._cheapest(limit) < math.inf:
                return Side(None, self.present, proved, proved)
        return Side(None, limit, proved, proved)
