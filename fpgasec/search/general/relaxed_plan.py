"""A derivation of the goal, and the attacks that it suggests."""

import math
from collections.abc import Iterator

from fpgasec.search.general.graph import Graph
from fpgasec.search.general.relaxation import FREE, NO_PLACE, TRUE, Rule


class RelaxedPlan:
    """From the graph's latest bound."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.relaxation = graph, graph.relaxation
        self._ends, self._maker = graph.relaxed_plan()
        self.rules = self._in_order(copy_first=False)
        self.labels = frozenset(rule.label for rule in self.rules) - {FREE}

    def cost(self, paid: frozenset[int] = frozenset()) -> float:
        operators = (self.relaxation.labels[label] for label in self.labels - paid)
        return math.fsum(operator.cost for operator in operators if operator)

    def orders(self) -> Iterator[list[int]]:
        """Lists of actions that may well be attacks. In the last, copies do not wait for each other."""
        yield self._actions(self.rules, together=True)
        rules = self._in_order(copy_first=True)
        yield self._actions(rules, together=True)
        yield self._actions(rules, together=False)

    def neighbourhood(self) -> list[int]:
        """All rules for the atoms that the plan uses or finds true, and for what those rules then need."""
        rules, atoms = self.relaxation.rules, {rule.conclusion for rule in self.rules}
        defining = (rules[number] for number in self.graph.makers_of(atoms) if rules[number].label == FREE)
        at_start = {rule.conclusion for rule in defining if rule.premises == (TRUE,)}
        atoms.update(atom for number in self.graph.makers_of(at_start) for atom in rules[number].premises)
        wanted = {atom for number in self.graph.makers_of(atoms) for atom in rules[number].premises} - atoms
        further = (number for number in self.graph.makers_of(wanted) if rules[number].label == FREE)
        return sorted([*self.graph.makers_of(atoms), *further])

    def _in_order(self, copy_first: bool) -> list[Rule]:
        """Each rule after those for its premises, and one part of the goal after another."""
        ordered: list[Rule] = []
        seen, stack = {TRUE}, list[int | Rule](reversed(self._ends))
        while stack:
            if isinstance(top := stack.pop(), Rule):
                ordered.append(top)
            elif top not in seen:
                seen.add(top)
                rule = self.relaxation.rules[self._maker(top)]
                stack += (
                    [rule, *rule.premises, rule.copy]
                    if copy_first
                    else [rule, rule.copy, *(atom for atom in rule.premises if atom != rule.copy)]
                )
        return ordered

    def _actions(self, rules: list[Rule], together: bool) -> list[int]:
        """Each label's action where it is first needed, but a send where it is last needed."""
        steps: dict[tuple[int, ...], int] = {}
        into_hub: dict[int, int] = {}
        for position, rule in enumerate(rules):
            label = rule.label or into_hub.get(rule.copy, FREE)
            if (operator := self.relaxation.labels[label]) is None:
                continue
            if not operator.fan:
                steps.setdefault((label,), operator.action)
            elif rule.place == NO_PLACE:
                into_hub[rule.conclusion] = label
            elif rule.place in operator.fan:
                steps.pop(key := (label, rule.place if together else position), None)
                steps[key] = operator.fan[rule.place]
        return list(steps.values())
