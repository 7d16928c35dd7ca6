"""A task as the fabric search sees it: ways to load, control, take and send, less those that cannot help.

A failed attempt changes nothing, so each action simply costs cost / success. A cheapest attack never
loses a stolen copy or takes a secret twice: leave out the wasted take, and any transfer that then carries
nothing, and the rest still works. So it is enough to know which targets are taken and which slots carry
anything, provided that a slot is never reloaded while it carries.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, TypeVar

from fpgasec.model.actions import OUTSIDE

NONE = -1


class Way(IntEnum):
    """How a module comes to be controlled."""

    ASSUMED = 0
    ENTRY = 1
    NEIGHBOUR = 2
    STORAGE = 3
    UPDATER = 4


class Method(IntEnum):
    """How a target is met."""

    EXTRACT = 0
    LISTEN = 1
    EMANATE = 2
    KEEP = 3


class Load(NamedTuple):
    modules: tuple[int, ...]
    only_by: tuple[int, ...]
    cost: float
    action: int


class Route(NamedTuple):
    """`origin` is the held slot of a NEIGHBOUR route, and the controlled module of an UPDATER route."""

    way: Way
    module: int
    origin: int
    cost: float
    action: int


class Link(NamedTuple):
    """A transfer, or a leak through the module `io` to OUTSIDE."""

    origin: int
    destination: int
    io: int
    cost: float
    action: int


class Take(NamedTuple):
    """Puts the module's secret in `place`, a slot or OUTSIDE. KEEP is to control the module at the end."""

    method: Method
    module: int
    place: int
    cost: float
    action: int


Move = Load | Route | Link | Take


@dataclass(frozen=True, slots=True)
class Problem:
    slot_of: tuple[int, ...]
    initial: tuple[int, ...]
    """The module that each slot starts with."""
    loads: tuple[Load, ...]
    routes: tuple[Route, ...]
    links: tuple[Link, ...]
    targets: tuple[tuple[Take, ...], ...]
    """An attack makes one take of each target. An `any` goal is one target with the takes of all."""
    relays: frozenset[int] = frozenset()
    """The modules that can send without being controlled."""

    @property
    def moves(self) -> list[Move]:
        return [*self.loads, *self.routes, *self.links, *(take for takes in self.targets for take in takes)]

    def is_restart(self, load: Load) -> bool:
        """Whether the event reloads every slot."""
        return len(load.modules) == len(self.initial)

    @property
    def is_leak(self) -> bool:
        return self.targets[0][0].method is not Method.KEEP


def reduced(problem: Problem) -> Problem:
    """Without the moves that cannot help. The goal is unreachable if a target is left without takes."""
    return _without_dead_ends(_without_unreachable(_without_dominated(problem)))


Priced = TypeVar("Priced", Route, Link, Take)


def _cheapest_of_each(items: Iterable[Priced], identity: Callable[[Priced], Hashable]) -> tuple[Priced, ...]:
    cheapest: dict[Hashable, Priced] = {}
    for item in items:
        if item.cost < cheapest.setdefault(identity(item), item).cost:
            cheapest[identity(item)] = item
    return tuple(cheapest.values())


def _without_dominated(problem: Problem) -> Problem:
    """Drop an action where one that costs no more has the same effect and needs no more."""
    free = {(route.way, route.module): route.cost for route in problem.routes if route.origin == NONE}
    without_help = {Way.NEIGHBOUR: Way.ENTRY, Way.UPDATER: Way.STORAGE}
    routes = (
        route
        for route in problem.routes
        if route.origin == NONE or route.cost < free.get((without_help[route.way], route.module), math.inf)
    )
    return replace(
        problem,
        routes=_cheapest_of_each(routes, lambda route: route[:3]),
        links=_cheapest_of_each(problem.links, lambda link: link[:3]),
        targets=tuple(_cheapest_of_each(takes, lambda take: take[:3]) for takes in problem.targets),
    )


def _without_unreachable(problem: Problem) -> Problem:
    """Keep what could apply if nothing were ever undone."""
    loaded, reloaded = set(problem.initial), set[int]()
    controlled, held = set[int](), set[int]()

    def can_fire(load: Load) -> bool:
        return not load.only_by or not controlled.isdisjoint(load.only_by)

    def can_follow(route: Route) -> bool:
        if route.way >= Way.STORAGE:
            return route.module in reloaded and (route.way is Way.STORAGE or route.origin in controlled)
        return route.module in loaded and (route.way is not Way.NEIGHBOUR or route.origin in held)

    known = -1
    while known < (known := len(reloaded) + len(controlled)):
        reloaded.update(module for load in problem.loads if can_fire(load) for module in load.modules)
        loaded |= reloaded
        for route in problem.routes:
            if route.module not in controlled and can_follow(route):
                controlled.add(route.module)
                held.add(problem.slot_of[route.module])

    senders = controlled | loaded & problem.relays
    sending = {problem.slot_of[module] for module in senders}

    def can_take(take: Take) -> bool:
        if take.method in (Method.EXTRACT, Method.KEEP):
            return take.module in controlled
        return take.module in loaded and (take.method is Method.EMANATE or take.place in held)

    return replace(
        problem,
        loads=tuple(
            load._replace(only_by=tuple(module for module in load.only_by if module in controlled))
            for load in problem.loads
            if can_fire(load)
        ),
        routes=tuple(filter(can_follow, problem.routes)),
        links=tuple(
            link
            for link in problem.links
            if (link.origin in sending if link.io == NONE else link.io in senders)
        ),
        targets=tuple(tuple(filter(can_take, takes)) for takes in problem.targets),
    )


def _without_dead_ends(problem: Problem) -> Problem:
    """Never put a copy where it has no way out."""
    drains, known = {OUTSIDE}, 0
    while known < (known := len(drains)):
        drains.update(link.origin for link in problem.links if link.destination in drains)
    return replace(
        problem,
        links=tuple(link for link in problem.links if link.destination in drains),
        targets=tuple(
            tuple(take for take in takes if take.method is Method.KEEP or take.place in drains)
            for takes in problem.targets
        ),
    )


def narrowed(problem: Problem, moves: frozenset[Move]) -> Problem:
    """Only these moves, and others that could stand in for them at no more cost."""
    actions = {move.action for move in moves}
    dearest: dict[int, float] = {}
    for move in moves:
        if isinstance(move, Link):
            dearest[move.origin] = max(move.cost, dearest.get(move.origin, 0.0))
    return replace(
        problem,
        routes=tuple(
            route for route in problem.routes if route.action in actions or route.way is Way.ASSUMED
        ),
        links=tuple(link for link in problem.links if link.cost <= dearest.get(link.origin, 0.0)),
        targets=tuple(
            tuple(t for t in takes if t.action in actions or t.action == NONE) for takes in problem.targets
        ),
    )


def within_slots(problem: Problem, moves: frozenset[Move]) -> Problem:
    """With routes only into the slots that these moves take control of."""
    slots = {problem.slot_of[move.module] for move in moves if isinstance(move, Route)}
    routes = (r for r in problem.routes if problem.slot_of[r.module] in slots or r.way is Way.ASSUMED)
    return replace(problem, routes=tuple(routes))
