"""Reads a task's guards and effects as a fabric problem, and says how well that fits.

Each available action must have the effect of a load, route, take or send, and a guard that demands at least
what that move needs. If a guard demands more, the problem is a relaxation: its bounds hold, but its attacks
may not work. Anything else could help the attacker in a way that the fabric search would miss.
"""

import math
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, NOWHERE, place_of
from fpgasec.mdp.replay import unpack
from fpgasec.mdp.table import Clause, Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable
from fpgasec.model.actions import OUTSIDE
from fpgasec.search.fabric.problem import NONE, Link, Load, Method, Problem, Route, Take, Way
from fpgasec.search.incumbent import Working


class Fit(Enum):
    EXACT = "exact"
    RELAXATION = "relaxation"
    UNSUPPORTED = "unsupported"


class Recognised(NamedTuple):
    fit: Fit
    problem: Problem | None = None


class _Unsupported(Exception):
    pass


def recognise(task: Task) -> Working[Recognised]:
    try:
        reader = _Reader(task)
        for action, (guard, effect) in enumerate(zip(task.guards, task.mdp.effects, strict=True)):
            if (cost := task.expected_cost(action)) < math.inf and () not in guard.clauses:
                reader.read(guard, effect, cost, action)
            if action % 256 == 0:
                yield 1500
        return Recognised(reader.fit, reader.problem())
    except _Unsupported:
        return Recognised(Fit.UNSUPPORTED)


def _demand(holds: object) -> None:
    if not holds:
        raise _Unsupported


class _Reader:
    def __init__(self, task: Task) -> None:
        self.layout = layout = task.mdp.layout
        self.fit = Fit.EXACT
        modules = range(len(layout.slot_of))
        self.loaded = {layout.is_loaded(module): module for module in modules}
        self.controlled = {layout.is_controlled(module): module for module in modules}
        self.held = {layout.is_held(slot): slot for slot in range(len(layout.held))}
        self.sender = self.loaded | {fact: ~slot for fact, slot in self.held.items()}
        """A module that relays or, below 0, a slot that is held."""
        self.relays_by_link: list[frozenset[int]] = []
        self.remains: dict[int, int] = {}
        """By target, a made-up module that is always loaded, in a slot of its own. A take that needs no load
        overhears that one."""
        self.unread: list[Clause] = []
        """The clauses of the guard in hand that no move has accounted for yet."""
        start = unpack(layout, task.start)
        self.initial, self.assumed = start.loaded, set(start.tampered)
        _demand(not start.carried and not start.leaked)
        _demand(set(start.controlled) == self.assumed.intersection(start.loaded))
        self.loads: list[Load] = []
        self.links: list[Link] = []
        self.routes = [Route(Way.ASSUMED, module, NONE, 0.0, NONE) for module in start.tampered]
        self.targets: list[list[Take]] = [[] for _ in task.goal.clauses]
        self.target_of: dict[Variable, int] = {}
        self.read_goal(task.goal)

    def read_goal(self, goal: Guard) -> None:
        _demand(goal.clauses and goal.carrying is None)
        facts = [(fact, target) for target, clause in enumerate(goal.clauses) for fact in clause]
        if all(fact in self.controlled for fact, _ in facts):
            for fact, target in facts:
                module = self.controlled[fact]
                self.targets[target].append(Take(Method.KEEP, module, self.layout.slot_of[module], 0.0, NONE))
            return
        for fact, target in facts:
            _demand(fact.variable.role == "copy" and fact == Fact(fact.variable, LEAKED))
            _demand(self.target_of.setdefault(fact.variable, target) == target)

    def problem(self) -> Problem:
        # The methods count on a stay serving one target at most.
        sources = [{take.module for take in takes} for takes in self.targets]
        _demand(sum(map(len, sources)) == len(set[int]().union(*sources)))
        relays, slots = frozenset[int]().union(*self.relays_by_link), len(self.initial)
        for link, own in zip(self.links, self.relays_by_link, strict=True):
            senders = self.layout.residents[link.origin] if link.io == NONE else [link.io]
            if relays and own != relays.intersection(senders):
                self.fit = Fit.RELAXATION
        remains = tuple(self.remains.values())
        return Problem(
            slot_of=(*self.layout.slot_of, *range(slots, slots + len(remains))),
            initial=self.initial + remains,
            loads=tuple(
                load._replace(modules=load.modules + remains) if len(load.modules) == slots else load
                for load in self.loads
            ),
            routes=tuple(self.routes),
            links=tuple(self.links),
            targets=tuple(map(tuple, self.targets)),
            relays=relays,
        )

    def read(self, guard: Guard, effect: Effect, cost: float, action: int) -> None:
        self.unread, carrying = list(guard.clauses), guard.carrying
        match effect:
            case Effect((), (), ((origin, destination),)):
                if not self.target_of:
                    return
                carrying = None if carrying == origin else carrying
                self.send(origin - FIRST_SLOT_PLACE, destination, cost, action)
            case Effect(((variable, value),), (), ()):
                self.skip(Fact(variable, value, equal=False), Fact(variable, 1 - value))
                if not self.write(variable, value, cost, action):
                    return
            case _:
                self.load(effect, cost, action)
        if self.unread or carrying is not None:
            self.fit = Fit.RELAXATION

    def skip(self, *facts: Fact) -> None:
        """Account for clauses that a cheapest attack meets anyway."""
        harmless = [(fact,) for fact in facts if not fact.equal or fact.variable.values == (False, True)]
        self.unread = [clause for clause in self.unread if clause not in harmless]

    def choice(self, meanings: dict[Fact, int], fits: Callable[[list[int]], bool] = bool) -> list[int]:
        """Account for the first clause whose facts all have these meanings, and return those; or none."""
        for position, clause in enumerate(self.unread):
            if all(fact in meanings for fact in clause) and fits(
                found := [meanings[fact] for fact in clause]
            ):
                del self.unread[position]
                return found
        return []

    def module_in(self, meanings: dict[Fact, int], slot: int | None = None) -> list[int]:
        """The module that a clause of one fact names, if there is such a clause."""
        slot_of = self.layout.slot_of
        return self.choice(meanings, lambda found: len(found) == 1 and slot in (None, slot_of[found[0]]))

    def load(self, effect: Effect, cost: float, action: int) -> None:
        layout = self.layout
        _demand(effect.writes and all(Fact(*write) in self.loaded for write in effect.writes))
        modules = tuple(self.loaded[Fact(*write)] for write in effect.writes)
        slots = [layout.slot_of[module] for module in modules]
        _demand(len(set(slots)) == len(slots))
        mirrors = tuple((layout.tampered[module], layout.held[layout.slot_of[module]]) for module in modules)
        _demand(
            effect.mirrors == mirrors and effect.moves == tuple((place_of(slot), NOWHERE) for slot in slots)
        )
        self.loads.append(Load(modules, tuple(self.choice(self.controlled)), cost, action))

    def send(self, slot: int, destination: int, cost: float, action: int) -> None:
        slot_of, relays = self.layout.slot_of, frozenset[int]()
        if destination == LEAKED:
            found = self.module_in(self.controlled, slot)
            relays = frozenset(() if found else self.module_in(self.loaded, slot))
            _demand(found or relays)
            link = Link(slot, OUTSIDE, min(found or relays), cost, action)
        else:
            found = self.choice(
                self.sender, lambda found: all(slot == (slot_of[m] if m >= 0 else ~m) for m in found)
            )
            _demand(found and destination >= FIRST_SLOT_PLACE and destination != place_of(slot))
            relays = frozenset(module for module in found if module >= 0)
            self.fit = self.fit if ~slot in found else Fit.RELAXATION
            link = Link(slot, destination - FIRST_SLOT_PLACE, NONE, cost, action)
        self.links.append(link)
        self.relays_by_link.append(relays)

    def write(self, variable: Variable, value: int, cost: float, action: int) -> bool:
        """Whether the action has become a move. If not, it is of no use in the problem."""
        match variable.role:
            case "acquired":
                return False
            case "copy":
                if variable in self.target_of:
                    self.skip(Fact(variable, LEAKED, equal=False))
                    _demand(value != NOWHERE)
                    target = self.target_of[variable]
                    self.targets[target].append(self.take(target, value, cost, action))
                return variable in self.target_of
            case "tampered" if value:
                module = variable.owner
                updaters = self.choice(self.controlled)
                ways = [(Way.UPDATER, updater) for updater in updaters] or [(Way.STORAGE, NONE)]
            case "held" if value:
                _demand(found := self.module_in(self.loaded, variable.owner))
                [module] = found
                senders = self.choice(self.held, lambda found: variable.owner not in found)
                ways = [(Way.NEIGHBOUR, sender) for sender in senders] or [(Way.ENTRY, NONE)]
            case _:
                raise _Unsupported
        if module not in self.assumed:
            self.routes += (Route(way, module, origin, cost, action) for way, origin in ways)
        return module not in self.assumed

    def take(self, target: int, place: int, cost: float, action: int) -> Take:
        slot = OUTSIDE if place == LEAKED else place - FIRST_SLOT_PLACE
        if place != LEAKED:
            if own := self.module_in(self.controlled, slot):
                return Take(Method.EXTRACT, own[0], slot, cost, action)
            _demand(self.choice(self.held, lambda found: found == [slot]))
        spare = len(self.layout.slot_of) + len(self.remains)
        [module] = self.module_in(self.loaded) or [self.remains.setdefault(target, spare)]
        _demand(module not in self.layout.residents[slot] or place == LEAKED)
        return Take(Method.EMANATE if place == LEAKED else Method.LISTEN, module, slot, cost, action)
