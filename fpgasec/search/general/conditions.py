"""Conditions on states, in the form that the general search works with.

Variables are numbered, and a slot's module and held bit are one variable. A *literal* says that a variable
has one of a set of values, given as bits. A *disjunction* of literals on several variables gets a number too.
"""

import copy
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fpgasec.mdp.layout import Layout
from fpgasec.mdp.table import Clause, Guard
from fpgasec.mdp.variables import Fact, Variable

Literal = tuple[int, int]
Literals = dict[int, int]
"""By variable, a set of values."""
Part = Literal | int
"""A literal, or the number of a disjunction."""


class Condition(NamedTuple):
    """Holds when each of its literals and disjunctions does."""

    literals: frozenset[Literal] = frozenset()
    disjunctions: frozenset[int] = frozenset()

    @property
    def parts(self) -> list[Part]:
        return [*sorted(self.literals), *sorted(self.disjunctions)]


def members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


class Vocabulary:
    """The numbers of variables and of disjunctions. A slot's variable has the number of the slot."""

    def __init__(self, layout: Layout, start: int) -> None:
        self.layout, self.start_state = layout, start
        self.variables: list[Variable] = []
        self.number: dict[Variable, int] = {}
        self.domains: list[int] = []
        self.start: list[int] = []
        """Each variable's value at the start, as a set of one."""
        self.disjunctions: list[Literals] = []
        self._disjunction_numbers: dict[frozenset[Literal], int] = {}
        self._literals: dict[Fact, Literal] = {}
        self._clauses: dict[int, tuple[Clause, Part | None]] = {}
        for variable in (*layout.controlled, *layout.copy):
            self.declare(variable)
        self.copies = range(len(layout.controlled), len(self.variables))

    def copy(self) -> "Vocabulary":
        """One that can grow apart from this, so that no search depends on the ones before it."""
        twin = copy.copy(self)
        vars(twin).update(
            (name, value.copy()) for name, value in vars(self).items() if isinstance(value, list | dict)
        )
        return twin

    def clauses_of(self, guard: Guard) -> tuple[Clause, ...]:
        if guard.carrying is None:
            return guard.clauses
        return (*guard.clauses, tuple(Fact(each, guard.carrying) for each in self.layout.copy))

    def declare(self, variable: Variable) -> int:
        """The number of the variable, or of the one that it is a part of."""
        if variable not in self.number:
            self.number.update(dict.fromkeys((variable, *variable.parts), len(self.variables)))
            self.variables.append(variable)
            first = variable.parts[0] if variable.parts else variable
            values = (1 << len(first.values)) - 1
            self.domains.append(values | values << (1 << first.width) if variable.parts else values)
            self.start.append(1 << variable.read(self.start_state))
        return self.number[variable]

    def literal(self, fact: Fact) -> Literal:
        if (known := self._literals.get(fact)) is None:
            number = self.declare(fact.variable)
            whole, domain = self.variables[number], self.domains[number]
            if whole is fact.variable:
                values = domain & 1 << fact.value if fact.equal else domain & ~(1 << fact.value)
            else:
                values = sum(1 << value for value in members(domain) if fact.holds(value << whole.offset))
            known = self._literals[fact] = number, values
        return known

    def condition(self, clauses: Iterable[Clause]) -> Condition | None:
        """The condition that all the clauses hold, or None if they never can."""
        literals: Literals = {}
        disjunctions = set()
        for clause in clauses:
            if id(clause) not in self._clauses:
                self._clauses[id(clause)] = clause, self.either(map(self.literal, clause))
            match self._clauses[id(clause)][1]:
                case int(disjunction):
                    disjunctions.add(disjunction)
                case (variable, values):
                    literals[variable] = literals.get(variable, values) & values
        return self.simplified(literals, disjunctions)

    def either(self, options: Iterable[Literal]) -> Part | None:
        """The part that holds when one of these does; None if always, and a literal of no values if never."""
        merged: Literals = {}
        for variable, values in options:
            if values:
                merged[variable] = merged.get(variable, 0) | values
                if merged[variable] == self.domains[variable]:
                    return None
        if len(merged) < 2:
            return next(iter(merged.items()), (0, 0))
        number = self._disjunction_numbers.setdefault(frozenset(merged.items()), len(self.disjunctions))
        if number == len(self.disjunctions):
            self.disjunctions.append(merged)
        return number

    def simplified(self, literals: Literals, disjunctions: Iterable[int]) -> Condition | None:
        """Leave out what the literals settle. None if they contradict something. This changes `literals`."""
        waiting, kept = list(disjunctions), set[int]()
        while waiting:
            options = self.disjunctions[number := waiting.pop()]
            shared = options.keys() & literals.keys()
            if any(not literals[variable] & ~options[variable] for variable in shared):
                continue
            if all(literals[variable] & options[variable] for variable in shared):
                kept.add(number)
                continue
            match self.either(each for each in options.items() if literals.get(each[0], -1) & each[1]):
                case int(shorter):
                    waiting.append(shorter)
                case (variable, values):
                    literals[variable] = literals.get(variable, values) & values
                    waiting, kept = [*waiting, *kept], set()
        if not all(literals.values()):
            return None
        return Condition(frozenset(literals.items()), frozenset(kept))

    def options_of(self, part: Part) -> Iterable[Literal]:
        return self.disjunctions[part].items() if isinstance(part, int) else (part,)

    def holds(self, condition: Condition, state: int) -> bool:
        variables = self.variables
        return all(
            any(values >> variables[variable].read(state) & 1 for variable, values in self.options_of(part))
            for parts in condition
            for part in parts
        )
