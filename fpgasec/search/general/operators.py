"""The table's available actions as operators, whose effects all read the state before.

An operator may apply where its action does not, but only where that changes nothing or cannot come up.
So a cheapest plan of operators is a cheapest attack.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from fpgasec.mdp.layout import LEAKED, NOWHERE
from fpgasec.mdp.table import Clause, Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable
from fpgasec.search.general.conditions import Condition, Literal, Vocabulary, members
from fpgasec.search.incumbent import Working

Cases = tuple[tuple[int, Literal | None], ...]
"""Each value that a variable may get, as a set of one, and when: always, or if a literal held before."""

_Sources = dict[Variable, int | Variable]
"""For each variable without parts that changes, its new value or the variable that it is read from."""


@dataclass(slots=True, eq=False)
class Operator:
    action: int
    cost: float
    guard: Condition
    assigns: dict[int, Cases]
    moves: dict[int, int]
    """From place to place, for the copies that are not assigned."""
    fan: dict[int, int] = field(default_factory=dict)
    """Actions that only move the copies of one place, with one guard and cost, share an operator. This has
    the action for each destination. It keeps a mesh of n slots to n operators."""

    def towards(self, destination: int) -> "Operator":
        [origin] = self.moves
        return Operator(self.fan[destination], self.cost, self.guard, {}, {origin: destination})


class Operators:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.vocabulary = Vocabulary(task.mdp.layout, task.start)
        self.all: list[Operator] = []
        self.needed: set[int] = set()
        """The copies that matter to more than a goal."""
        self.wants_nowhere = True
        """Whether wiping a copy can be of use."""

    def read(self) -> Working[None]:
        task, fans = self.task, dict[tuple[int, int, float], dict[int, int]]()
        columns = zip(task.guards, task.mdp.effects, task.cost, task.success, strict=True)
        for action, (guard, effect, cost, success) in enumerate(columns):
            if not success or (cost := cost / success) == math.inf:
                continue
            if len(effect.moves) != 1 or effect.writes or effect.mirrors:
                self.all += self._read(action, cost, guard, effect)
                yield 20 + sum(map(len, guard.clauses))
                continue
            [(origin, destination)] = effect.moves
            if (fan := fans.get(key := (id(guard), origin, cost))) is None:
                fan = fans[key] = {}
                self.all += (replace(each, fan=fan) for each in self._read(action, cost, guard, effect))
                yield 20
            fan.setdefault(destination, action)
        self._simplify_takes()

    def clauses_of(self, guard: Guard) -> tuple[Clause, ...]:
        if guard.carrying is None:
            return guard.clauses
        return (*guard.clauses, tuple(Fact(copy, guard.carrying) for copy in self.vocabulary.layout.copy))

    def _simplify_takes(self) -> None:
        """Find the needed copies, and let a take apply to a leaked copy where no plan would make it.

        That is so if only a goal asks for the copy, since a plan then takes it once, from nowhere. It is also
        so if all that asks for the copy is content with it leaked.
        """
        vocabulary, copies = self.vocabulary, self.vocabulary.copies
        if any(place in operator.moves for operator in self.all for place in (NOWHERE, LEAKED)):
            self.needed = set(copies)
            return
        self.needed = {copy for copy in copies if vocabulary.start[copy] != 1 << NOWHERE}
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
        goal = self.clauses_of(self.task.goal)
        aimed = [vocabulary.literal(fact) for clause in goal for fact in clause]
        counts = Counter(variable for clause in goal for variable in {fact.variable for fact in clause})
        self.needed.update(vocabulary.declare(variable) for variable, count in counts.items() if count > 1)
        self.needed.update(variable for variable, values in aimed if values >> NOWHERE & 1)
        self.needed.intersection_update(copies)
        asked += aimed
        wanted_inside = self.needed.intersection(each for each, values in asked if not values >> LEAKED & 1)
        self.wants_nowhere = any(each in copies and values >> NOWHERE & 1 for each, values in asked)
        for operator, literal in takes:
            if literal[0] not in wanted_inside:
                operator.guard = operator.guard._replace(literals=operator.guard.literals - {literal})

    def _read(self, action: int, cost: float, guard: Guard, effect: Effect) -> Iterator[Operator]:
        moves: dict[int, int] = {}
        arrived: defaultdict[int, list[int]] = defaultdict(list)
        for origin, destination in effect.moves:
            for first in arrived.pop(origin, []) + [origin] * (origin not in moves):
                moves[first] = destination
                arrived[destination].append(first)
        sources: _Sources = {}
        for variable, value in effect.writes:
            for part, number, _ in Fact(variable, value).split():
                sources[part] = moves.get(number, number) if part.role == "copy" else number
        for flag, variable in effect.mirrors:
            sources[variable] = sources.get(flag, flag)
        changes_nothing_unless_carrying = not sources and set(moves) == {guard.carrying}
        clauses = guard.clauses if changes_nothing_unless_carrying else self.clauses_of(guard)
        for variant, assigns in self._variants(clauses, sources):
            if (condition := self._guard(variant, {} if moves else assigns)) is not None:
                yield Operator(action, cost, condition, assigns, moves)

    def _guard(self, clauses: tuple[Clause, ...], assigns: dict[int, Cases]) -> Condition | None:
        """An operator that only sets one variable may also apply where that is set already.

        Fewer subgoals then differ, and on a mesh all slots with one module have the same senders.
        """
        vocabulary = self.vocabulary
        if [len(cases) for cases in assigns.values()] != [1]:
            return vocabulary.condition(clauses)
        [(variable, [(result, _)])] = assigns.items()
        is_set = Fact(vocabulary.variables[variable], result.bit_length() - 1)
        is_flag = vocabulary.domains[variable].bit_count() == 2
        return vocabulary.condition(
            (*clause, is_set)
            if (is_flag if len(clause) != 1 else vocabulary.declare(clause[0].variable) == variable)
            else clause
            for clause in clauses
        )

    def _variants(
        self, clauses: tuple[Clause, ...], sources: _Sources
    ) -> Iterator[tuple[tuple[Clause, ...], dict[int, Cases]]]:
        """Guards and assignments, split on flags until each new value depends on one variable at most."""
        vocabulary = self.vocabulary
        if (guard := vocabulary.condition(clause for clause in clauses if len(clause) == 1)) is None:
            return
        allowed, assigns = dict(guard.literals), {}
        for number in dict.fromkeys(map(vocabulary.declare, sources)):
            whole = vocabulary.variables[number]
            parts = {part: sources.get(part, part) for part in whole.parts or (whole,)}
            read = [source for source in parts.values() if isinstance(source, Variable)]
            if len({vocabulary.declare(source) for source in read}) > 1:
                flag = next(source for source in read if source not in parts)
                for value in (0, 1):
                    known = {part: value if source is flag else source for part, source in sources.items()}
                    yield from self._variants((*clauses, (Fact(flag, value),)), known)
                return
            origin = vocabulary.declare(read[0]) if read else None
            values = 1 if origin is None else allowed.get(origin, vocabulary.domains[origin])
            results: defaultdict[int, int] = defaultdict(int)
            for value in members(values):
                before = 0 if origin is None else value << vocabulary.variables[origin].offset
                after = sum(
                    (source if isinstance(source, int) else source.read(before)) << part.offset - whole.offset
                    for part, source in parts.items()
                )
                results[1 << after] |= 1 << value
            assigns[number] = tuple(
                (result, None if origin is None or len(results) == 1 else (origin, when))
                for result, when in results.items()
            )
        yield clauses, assigns
