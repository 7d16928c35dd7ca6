"""The table's available actions as operators, which have a cost.

An operator may apply where its action does not, but only where that changes nothing or cannot come up.
So a cheapest plan of operators is a cheapest attack.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from fpgasec.mdp.layout import LEAKED, NOWHERE
from fpgasec.mdp.table import Clause, Task
from fpgasec.search.general.conditions import Condition, Literal
from fpgasec.search.general.reading import Cases, Reading, read
from fpgasec.search.incumbent import Working


@dataclass(slots=True, eq=False)
class Operator:
    action: int
    cost: float
    guard: Condition
    assigns: dict[int, Cases]
    moves: dict[int, int]
    fan: dict[int, int] = field(default_factory=dict)
    """Actions that only move the copies of one place, with one guard and cost, share an operator. This has
    the action for each destination. It keeps a mesh of n slots to n operators."""

    def towards(self, destination: int) -> "Operator":
        [origin] = self.moves
        return Operator(self.fan[destination], self.cost, self.guard, {}, {origin: destination})


def list_operators(task: Task) -> Working["Operators"]:
    reading = yield from read(task)
    operators: list[Operator] = []
    for meanings, actions, destinations in reading.groups:
        fans: defaultdict[float, dict[int, int]] = defaultdict(dict)
        for action, destination in zip(actions, destinations or [NOWHERE], strict=True):
            if task.success[action]:
                fans[task.cost[action] / task.success[action]].setdefault(destination, action)
        for cost, fan in fans.items():
            first = next(iter(fan.values()))
            operators += (Operator(first, cost, *each, fan if destinations else {}) for each in meanings)
        yield 3 + len(actions) // 4
    return Operators(reading, [each for each in operators if each.cost < math.inf], task)


class Operators:
    def __init__(self, reading: Reading, operators: list[Operator], task: Task) -> None:
        vocabulary = reading.vocabulary.copy()
        self.vocabulary, self.all, self.task = vocabulary, operators, task
        self.needed: set[int] = set()
        """The copies that matter to more than one part of a goal."""
        self.optional: set[int] = set()
        """The other copies, but for those that are taken at the start."""
        self.keys: set[int] = set()
        """The needed copies that stay leaked once they are."""
        self._wanted_inside: set[int] = set()
        self.wants_nowhere = True
        """Whether wiping a copy can be of use."""
        self._simplify_takes(vocabulary.clauses_of(task.goal))
        actions = [(each.action, *each.fan.values()) for each in operators]
        self.structure = reading, actions, self.needed, self.optional, self._wanted_inside, self.wants_nowhere
        """All that a relaxation depends on, but for its layers and prices."""

    def _undoing_leaks(self) -> set[int]:
        """The needed copies to which some operator can give another place once they are leaked."""
        return {
            copy
            for operator in self.all
            for copy in self.needed.intersection(operator.assigns)
            if dict(operator.guard.literals).get(copy, -1) >> LEAKED & 1
            and any(result != 1 << LEAKED for result, _ in operator.assigns[copy])
        }

    def _simplify_takes(self, goal: tuple[Clause, ...]) -> None:
        """Find the needed copies, and let a take apply to a leaked copy where no plan would make it.

        That is so if only a goal asks for the copy, since a plan then takes it once, from nowhere. It is also
        so if all that asks for the copy is content with it leaked.
        """
        vocabulary, copies = self.vocabulary, self.vocabulary.copies
        if any(place in operator.moves for operator in self.all for place in (NOWHERE, LEAKED)):
            self.needed = set(copies)
            return
        taken = {copy for copy in copies if vocabulary.start[copy] != 1 << NOWHERE}
        takes, asked = [], list[Literal]()
        for operator in self.all:
            is_plain = len(operator.assigns) == 1 and not operator.moves
            self.needed.update(() if is_plain else operator.assigns)
            for variable, values in operator.guard.literals:
                is_own = is_plain and variable in operator.assigns and variable in copies
                if is_own and values == vocabulary.domains[variable] & ~(1 << LEAKED):
                    takes.append((operator, (variable, values)))
                else:
                    asked.append((variable, values))
        for disjunction in {each for operator in self.all for each in operator.guard.disjunctions}:
            asked += vocabulary.disjunctions[disjunction].items()
        self.needed.update(variable for variable, _ in asked)
        aimed = [vocabulary.literal(fact) for clause in goal for fact in clause]
        counts = Counter(variable for clause in goal for variable in {fact.variable for fact in clause})
        self.needed.update(vocabulary.declare(variable) for variable, count in counts.items() if count > 1)
        self.needed.update(
            variable for variable, values in aimed if values >> NOWHERE & 1 or variable in taken
        )
        self.needed.intersection_update(copies)
        self.optional = set(copies) - taken - self.needed
        asked += aimed
        wanted_inside = self.needed.intersection(each for each, values in asked if not values >> LEAKED & 1)
        self._wanted_inside, self.keys = wanted_inside, self.needed - self._undoing_leaks()
        self.wants_nowhere = any(each in copies and values >> NOWHERE & 1 for each, values in asked)
        for operator, literal in takes:
            if literal[0] not in wanted_inside:
                operator.guard = operator.guard._replace(literals=operator.guard.literals - {literal})
