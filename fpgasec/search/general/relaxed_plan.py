"""A derivation of the goal, and the attacks that it suggests."""

import math
from collections.abc import Callable

from fpgasec.search.general.graph import Graph
from fpgasec.search.general.relaxation import FREE, TRUE, Rule
from fpgasec.search.general.schedule import Schedule, schedule
from fpgasec.search.incumbent import Working


class RelaxedPlan:
    """It derives the atoms in `ends`. `maker` gives the rule for an atom."""

    def __init__(self, graph: Graph, ends: list[int], maker: Callable[[int], int]) -> None:
        self.graph, self.relaxation, self._ends = graph, graph.relaxation, ends
        self.rules = self._in_order(maker)
        labels = dict.fromkeys(rule.label for rule in self.rules)
        self.operators = {label: each for label in labels if (each := self.relaxation.labels[label])}

    def cost(self, paid: frozenset[int] = frozenset()) -> float:
        return math.fsum(operator.cost for label, operator in self.operators.items() if label not in paid)

    def schedule(self) -> Working[Schedule]:
        return schedule(self.relaxation, self.rules, self._ends)

    def trimmed(self, paid: frozenset[int]) -> "RelaxedPlan":
        """Without the steps that others can stand in for. The dearest go first."""
        labels = sorted(self.operators, key=lambda label: (label in paid, -self.operators[label].cost))
        return RelaxedPlan(self.graph, *self.graph.derivation_within(labels))

    def neighbourhood(self) -> list[int]:
        """The plan's sends, and all other rules for the atoms that it uses and for what those rules need."""
        rules, labels, makers_of = self.relaxation.rules, self.relaxation.labels, self.graph.makers_of
        atoms = {rule.conclusion for rule in self.rules}
        at_start = {rule.conclusion for rule in self.rules if rule.label == FREE and rule.premises == (TRUE,)}
        atoms.update(atom for number in makers_of(at_start) for atom in rules[number].premises)
        near = [
            number
            for number in makers_of(atoms)
            if rules[number].label in self.operators
            or not ((each := labels[rules[number].label]) and each.fan)
        ]
        wanted = {atom for number in near for atom in rules[number].premises} - atoms
        return sorted([*near, *(number for number in makers_of(wanted) if rules[number].label == FREE)])

    def _in_order(self, maker: Callable[[int], int]) -> list[Rule]:
        """Each rule after those for its premises, and one part of the goal after another."""
        ordered: list[Rule] = []
        seen, stack = {TRUE}, list[int | Rule](reversed(self._ends))
        while stack:
            if isinstance(top := stack.pop(), Rule):
                ordered.append(top)
            elif top not in seen:
                seen.add(top)
                rule = self.relaxation.rules[maker(top)]
                stack += [rule, *rule.premises, rule.copy]
        return ordered
