"""The table's guards and effects in the general search's terms, in which all effects read the state before.

A reading is the same for any prices, so the studies' many searches share the latest one.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fpgasec.mdp.table import Clause, Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable
from fpgasec.search.general.conditions import Condition, Literal, Vocabulary, members
from fpgasec.search.incumbent import Working

Cases = tuple[tuple[int, Literal | None], ...]
"""Each value that a variable may get, as a set of one, and when: always, or if a literal held before."""

_Sources = dict[Variable, int | Variable]
"""For each variable without parts that changes, its new value or the variable that it is read from."""


class Meaning(NamedTuple):
    """Its guard may hold where the action's does not, but only where the effect then changes nothing."""

    guard: Condition
    assigns: dict[int, Cases]
    moves: dict[int, int]
    """From place to place, for the copies that are not assigned."""


class Group(NamedTuple):
    """One action or, with `destinations`, all with one guard that only move the copies of one place."""

    meanings: list[Meaning]
    actions: list[int]
    destinations: list[int]


_latest: list["Reading"] = []


def read(task: Task) -> Working["Reading"]:
    """Read the task, or reuse the latest reading. Pauses count as no work, so reuse changes no turns."""
    source = task.start, task.mdp.layout, task.guards, task.mdp.effects
    for reading in _latest:
        if reading.source == source:
            return reading
    _latest.clear()
    reading = Reading(task, source)
    yield from reading.fill(task)
    _latest[:] = [reading]
    return reading


class Reading:
    def __init__(self, task: Task, source: object) -> None:
        self.source, self.vocabulary = source, Vocabulary(task.mdp.layout, task.start)
        self.groups: list[Group] = []

    def fill(self, task: Task) -> Working[None]:
        # Equal guards make one group. Most are the same object, and identity is far quicker to look up.
        sends: dict[tuple[Guard | int, int], Group] = {}
        for action, (guard, effect) in enumerate(zip(task.guards, task.mdp.effects, strict=True)):
            if len(effect.moves) != 1 or effect.writes or effect.mirrors:
                self.groups.append(Group(list(self._read(guard, effect)), [action], []))
                yield 0
                continue
            [(origin, destination)] = effect.moves
            if (group := sends.get((id(guard), origin))) is None:
                if (guard, origin) not in sends:
                    sends[guard, origin] = Group(list(self._read(guard, effect)), [], [])
                    self.groups.append(sends[guard, origin])
                group = sends[id(guard), origin] = sends[guard, origin]
                yield 0
            group.actions.append(action)
            group.destinations.append(destination)

    def _read(self, guard: Guard, effect: Effect) -> Iterator[Meaning]:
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
        clauses = guard.clauses if changes_nothing_unless_carrying else self.vocabulary.clauses_of(guard)
        for variant, assigns in self._variants(clauses, sources):
            if (condition := self._guard(variant, {} if moves else assigns)) is not None:
                yield Meaning(condition, assigns, moves)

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
