"""The grounded decision process: guards and effects over a packed state, and each scenario's columns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from fpgasec.mdp.layout import Layout
from fpgasec.mdp.variables import Fact, Variable
from fpgasec.model.design import Design
from fpgasec.model.scenario import Scenario

Clause = tuple[Fact, ...]
"""Holds when one of its facts does, so the empty clause never holds."""


class Guard(NamedTuple):
    """Holds when each clause does. `carrying` is short for one more: some secret's copy is in this place."""

    clauses: tuple[Clause, ...] = ()
    carrying: int | None = None

    @classmethod
    def of(cls, *facts: Fact) -> "Guard":
        return cls(tuple((fact,) for fact in facts))

    @property
    def facts(self) -> tuple[Fact, ...]:
        """What the clauses of one fact demand."""
        return tuple(clause[0] for clause in self.clauses if len(clause) == 1)

    @property
    def choices(self) -> tuple[Clause, ...]:
        """The other clauses."""
        return tuple(clause for clause in self.clauses if len(clause) != 1)


class Effect(NamedTuple):
    """Write each (variable, value), mirror each (from, to) flag, move the copies at each (from, to) place."""

    writes: tuple[tuple[Variable, int], ...] = ()
    mirrors: tuple[tuple[Variable, Variable], ...] = ()
    moves: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Mdp:
    """One guard and one effect for each of `design.actions`. A scenario may tighten the guards."""

    design: Design
    layout: Layout
    guards: tuple[Guard, ...]
    effects: tuple[Effect, ...]

    def holds(self, guard: Guard, state: int) -> bool:
        return all(any(fact.holds(state) for fact in clause) for clause in guard.clauses) and (
            guard.carrying is None or self.layout.copies_at(state, guard.carrying) != 0
        )

    def successor(self, state: int, action: int) -> int:
        """The state after the action succeeds. The parts of its effect act one after another."""
        effect = self.effects[action]
        for variable, value in effect.writes:
            state = variable.write(state, value)
        for origin, variable in effect.mirrors:
            state = variable.write(state, origin.read(state))
        for place, destination in effect.moves:
            state ^= self.layout.copies_at(state, place) * (place ^ destination)
        return state


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """One scenario on the table: each action's guard, cost and success, which is 0 if it is denied."""

    mdp: Mdp
    scenario: Scenario
    start: int
    goal: Guard
    guards: tuple[Guard, ...]
    cost: tuple[float, ...]
    success: tuple[float, ...]

    def applies(self, action: int, state: int) -> bool:
        return self.success[action] > 0 and self.mdp.holds(self.guards[action], state)

    def is_goal(self, state: int) -> bool:
        return self.mdp.holds(self.goal, state)

    def expected_cost(self, action: int) -> float:
        """Of repeating the action until it succeeds."""
        return self.cost[action] / self.success[action] if self.success[action] else math.inf

    def without(self, actions: Iterable[int]) -> "Task":
        success = list(self.success)
        for action in actions:
            success[action] = 0.0
        return replace(self, success=tuple(success))
