"""A* over the reduced states. It suits only small designs, but there it always ends, whatever the costs.

Some choices are spared. Control that needs no neighbour is taken only when it is about to be used, and
through the bitstream if that is no dearer, since that lasts. (Tampering in storage then moves to the
attack's start, where it could always have been.) An extraction that is its target's cheapest take rides on a
send from its module: it can always wait for one, and never gains by passing one up.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from fpgasec.model.actions import OUTSIDE
from fpgasec.search.fabric.problem import NONE, Link, Load, Method, Move, Problem, Route, Take, Way
from fpgasec.search.incumbent import Incumbent, Working

BYTES_A_STATE = 600
MOST_STATES = 2_000_000


class _Fabric(NamedTuple):
    """A state but for the copies, as bit sets of modules."""

    loaded: int
    controlled: int
    tampered: int
    never_reloaded: int


class _Option(NamedTuple):
    """Moves to make together, and their use of the *cargo*: bits for carrying slots and pending targets."""

    moves: tuple[Move, ...]
    cost: float
    fabric: "_Known"
    needs: int = 0
    forbids: int = 0
    clears: int = 0
    sets: int = 0


@dataclass(slots=True, eq=False)
class _Known:
    """All that has been worked out for one fabric."""

    fabric: _Fabric
    floors: list[tuple[int, int, float]]
    """A cost still to come where the cargo has the one bit and lacks the other."""
    options: list[_Option] | None = None
    reached: dict[int, tuple[float, "_Known", int, tuple[Move, ...]]] = field(default_factory=dict)
    """By cargo: the least cost so far, and the fabric, cargo and moves that led here."""


def _bits(members: Iterable[int]) -> int:
    return sum(1 << member for member in set(members))


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


def _carrying(slot: int) -> int:
    return 0 if slot == OUTSIDE else 1 << slot


class Explorer:
    def __init__(self, problem: Problem, incumbent: Incumbent, memory: int) -> None:
        self.problem = problem
        self.incumbent = incumbent
        self.room = min(MOST_STATES, memory // (BYTES_A_STATE + len(problem.slot_of)))
        self.known: dict[_Fabric, _Known] = {}
        self.work = 0
        slots = len(problem.initial)
        self.residents = [0] * slots
        for module, slot in enumerate(problem.slot_of):
            self.residents[slot] |= 1 << module
        self.pending = [1 << slots + target for target in range(len(problem.targets))]
        self.pending_of = {
            take.module: bit
            for bit, takes in zip(self.pending, problem.targets, strict=True)
            for take in takes
        }
        self.riders: dict[int, Take] = {}
        for takes in problem.targets:
            least = min(take.cost for take in takes)
            self.riders.update((t.module, t) for t in takes if t.method is Method.EXTRACT and t.cost == least)
        self.dearest_route = incumbent.cost
        self.routes: defaultdict[tuple[Way, int], list[Route]] = defaultdict(list)
        """By way, and by what they start from or, where that is nothing, by module."""
        for route in problem.routes:
            if route.cost <= self.dearest_route:
                self.routes[route.way, route.module if route.origin == NONE else route.origin].append(route)
        self.loads: defaultdict[int, list[tuple[Load, int, int, int]]] = defaultdict(list)
        for load in problem.loads:
            reloaded = [problem.slot_of[module] for module in load.modules]
            spared = ~sum(self.residents[slot] for slot in reloaded)
            for agent in load.only_by or [NONE]:
                self.loads[agent].append((load, _bits(load.modules), _bits(reloaded), spared))
        self.links: defaultdict[int, list[Link]] = defaultdict(list)
        for link in problem.links:
            self.links[link.origin].append(link)
        self.takes: defaultdict[int, list[Take]] = defaultdict(list)
        for take in chain.from_iterable(problem.targets if problem.is_leak else ()):
            if self.riders.get(take.module) is not take:
                self.takes[take.place].append(take)
        self.to_control = _least((route.module, route.cost) for route in problem.routes)
        self.to_send = _least((link.origin, link.cost) for link in problem.links)
        served = Counter(
            load for load in problem.loads for module in load.modules if module in self.pending_of
        )
        self.to_load = _least(
            (module, load.cost / served[load]) for load in served for module in load.modules
        )

    def explore(self) -> Working[None]:
        problem, incumbent = self.problem, self.incumbent
        initial = _bits(problem.initial)
        stored = _bits(module for module in problem.initial if self.routes[Way.STORAGE, module])
        assumed = _bits(route.module for route in problem.routes if route.way is Way.ASSUMED)
        kept = [] if problem.is_leak else [_bits(take.module for take in takes) for takes in problem.targets]
        start = self._know(_Fabric(initial, initial & assumed, assumed, initial & stored))
        all_pending = sum(self.pending) if problem.is_leak else 0
        start.reached[all_pending] = 0.0, start, all_pending, ()
        queue, aim = [(0.0, 0.0, self.room, start, all_pending)], math.inf
        passed_over = self.dearest_route
        while queue and self.room > 0:
            bound, spent, _, here, cargo = heapq.heappop(queue)
            spent = -spent
            if spent > here.reached[cargo][0]:
                continue
            if not cargo and all(here.fabric.controlled & wanted for wanted in kept):
                incumbent.offer(_actions(here), spent)
                incumbent.prove(min(bound, passed_over) * (1 - 1e-12))
                return
            if here.options is None:
                here.options = list(self._options(here))
                self.room -= len(here.options) // 4
                self.work += 20 + 6 * len(here.options)
            for moves, cost, there, needs, forbids, clears, sets in here.options:
                if cargo & needs == needs and not cargo & forbids:
                    cost, after = cost + spent, cargo & ~clears | sets
                    if (earlier := there.reached.get(after)) is None or cost < earlier[0]:
                        there.reached[after] = cost, here, cargo, moves
                        self.room -= 1
                        at_least = cost
                        for has, lacks, floor in there.floors:
                            if after & has == has and not after & lacks:
                                at_least += floor
                        self.work += 2 + len(there.floors) // 8
                        if at_least < aim:
                            heapq.heappush(queue, (at_least, -cost, self.room, there, after))
                        elif at_least < passed_over:
                            passed_over = at_least
            self.work += 3 + len(here.options) // 4
            if self.work > 500:
                incumbent.prove(min(bound, passed_over) * (1 - 1e-12))
                yield self.work
                self.work, aim = 0, incumbent.aim * (1 + 2e-12)
        if not queue:
            incumbent.prove(passed_over * (1 - 1e-12))

    def _know(self, fabric: _Fabric) -> _Known:
        if fabric not in self.known:
            self.known[fabric] = _Known(fabric, list(self._floors(fabric)))
            self.room -= 1 + len(self.pending) // 4
            self.work += 8 + 2 * len(self.pending_of) + len(self.residents)
        return self.known[fabric]

    def _floors(self, fabric: _Fabric) -> Iterator[tuple[int, int, float]]:
        """Each target has its own module, so no action counts twice, but for an event's shares."""

        def floor(take: Take) -> float:
            bit, cost = 1 << take.module, take.cost
            if not fabric.loaded & bit:
                cost += self.to_load.get(take.module, math.inf)
            if (
                take.method in (Method.EXTRACT, Method.KEEP)
                and not (fabric.controlled | fabric.tampered) & bit
            ):
                cost += self.to_control[take.module]
            return cost + (self.to_send[take.place] if take.method is Method.EXTRACT else 0.0)

        for bit, takes in zip(self.pending, self.problem.targets, strict=True):
            yield bit if self.problem.is_leak else 0, 0, min(map(floor, takes))
        for slot, cost in self.to_send.items():
            module = (fabric.loaded & self.residents[slot]).bit_length() - 1
            if not fabric.controlled >> module & 1 and module not in self.problem.relays:
                cost += self.to_control.get(module, math.inf)
            yield _carrying(slot), self.pending_of.get(module, 0), cost

    def _options(self, here: _Known) -> Iterator[_Option]:
        fabric = here.fabric
        yield from self._enabled(here, NONE)
        for module in _members(fabric.loaded):
            if fabric.controlled >> module & 1:
                yield from self._enabled(here, module)
            elif module in self.problem.relays:
                for link in self.links[self.problem.slot_of[module]]:
                    yield from self._sends(here, link, None) if link.io in (NONE, module) else ()
            for route in self._unaided(fabric, module):
                there = self._know(_followed(fabric, route))
                options = self._enabled(there, module)
                if module in self.pending_of and not self.problem.is_leak:
                    options = iter([_Option((), 0.0, there), *options])
                yield from (o._replace(moves=(route, *o.moves), cost=route.cost + o.cost) for o in options)

    def _unaided(self, fabric: _Fabric, module: int) -> list[Route]:
        if fabric.controlled >> module & 1:
            return []
        stored = self._stored(fabric, module)
        entry = [
            route for route in self.routes[Way.ENTRY, module] if all(route.cost < s.cost for s in stored)
        ]
        return stored + entry

    def _stored(self, fabric: _Fabric, module: int) -> list[Route]:
        return [] if fabric.never_reloaded >> module & 1 else self.routes[Way.STORAGE, module]

    def _enabled(self, here: _Known, agent: int) -> Iterator[_Option]:
        """What control of the agent allows, or with NONE what needs no control."""
        fabric, slot = here.fabric, OUTSIDE if agent == NONE else self.problem.slot_of[agent]
        for load, modules, slots, spared in self.loads[agent]:
            controlled = fabric.controlled & spared | modules & fabric.tampered
            after = _Fabric(
                fabric.loaded & spared | modules, controlled, fabric.tampered, fabric.never_reloaded & spared
            )
            yield _Option((load,), load.cost, self._know(after), forbids=slots)
        for route in self.routes[Way.UPDATER, agent]:
            if not fabric.tampered >> route.module & 1:
                yield _Option((route,), route.cost, self._know(_followed(fabric, route)))
        for route in self.routes[Way.NEIGHBOUR, slot]:
            is_open = (fabric.loaded & ~fabric.controlled) >> route.module & 1
            if is_open and all(route.cost < stored.cost for stored in self._stored(fabric, route.module)):
                yield _Option((route,), route.cost, self._know(_followed(fabric, route)))
        for link in self.links[slot]:
            if link.io in (NONE, agent):
                yield from self._sends(here, link, self.riders.get(agent))
        for take in self.takes[slot]:
            if fabric.loaded >> take.module & 1:
                pending = self.pending_of[take.module]
                yield _Option((take,), take.cost, here, pending, 0, pending, _carrying(slot))

    def _sends(self, here: _Known, link: Link, rider: Take | None) -> Iterator[_Option]:
        origin, destination = _carrying(link.origin), _carrying(link.destination)
        pending = self.pending_of[rider.module] if rider else 0
        yield _Option((link,), link.cost, here, origin, pending, origin, destination)
        if rider:
            yield _Option(
                (rider, link), rider.cost + link.cost, here, pending, 0, origin | pending, destination
            )


def _followed(fabric: _Fabric, route: Route) -> _Fabric:
    bit = 1 << route.module
    controlled = fabric.controlled | bit * (route.way is not Way.UPDATER)
    return _Fabric(
        fabric.loaded, controlled, fabric.tampered | bit * (route.way >= Way.STORAGE), fabric.never_reloaded
    )


def _least(pairs: Iterable[tuple[int, float]]) -> dict[int, float]:
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def _actions(here: _Known) -> list[int]:
    moves: list[Move] = []
    _, here, cargo, last = here.reached[0]
    while last:
        moves[:0] = last
        _, here, cargo, last = here.reached[cargo]
    moves.sort(key=lambda move: not (isinstance(move, Route) and move.way is Way.STORAGE))
    return [move.action for move in moves]
