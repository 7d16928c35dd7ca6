"""The annealer's working memory.

A *firing* is one use of an event, and *phase* p is the time after p firings. A *stay* is a module's time
in its slot, from the firing that loads it to the one that replaces it. Given an order of firings, an
attack is two forests over the stays: each held stay has a route, perhaps from a parent, and each sending
stay has a link, perhaps to a receiver. One send a stay is enough, since earlier copies can wait for the last.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from fpgasec.search.fabric.problem import NONE, Load, Method, Problem, Take

NEVER = 1 << 30


@dataclass(slots=True)
class Stay:
    slot: int
    module: int
    firing: int
    relays: bool
    first: int = NONE
    """Its first phase, or NONE while its firing is unused."""
    last: int = NONE
    later: int = NONE
    """The next stay in its slot."""
    route: int = NONE
    parent: int = NONE
    link: int = NONE
    receiver: int = NONE
    kept_route: int = NONE
    kept_parent: int = NONE
    kept_link: int = NONE
    kept_receiver: int = NONE
    held_at: int = NEVER
    """The earliest phase that its route allows."""
    sent_at: int = NONE
    """The latest phase that its link allows."""
    hold_credit: float = 0.0
    send_credit: float = 0.0
    hold_mark: int = 0
    send_mark: int = 0
    # The label of a path search.
    visit: int = 0
    place: int = 0
    distance: float = 0.0
    phase: int = 0
    child: int = NONE
    child_route: int = NONE
    sender: int = NONE
    sender_link: int = NONE


@dataclass(slots=True)
class Firing:
    """`begin` and `end` bound its stays, and `twins` its event's firings. Firing 0 is the start."""

    begin: int
    end: int
    twins_begin: int
    twins_end: int
    cost: float
    action: int
    position: int = NONE


@dataclass(slots=True)
class Target:
    """A part of the goal or, with a `firing`, the control that its `only by` asks for."""

    begin: int
    end: int
    firing: int
    take: int = NONE
    source: int = NONE
    holder: int = NONE
    kept_take: int = NONE
    kept_source: int = NONE
    kept_holder: int = NONE


@dataclass(slots=True)
class Choice:
    """A route, link or take: its way, io or method, its module, and its slot or module at the far end."""

    kind: int
    module: int
    other: int
    cost: float
    action: int
    paid: int = 0


@dataclass(slots=True)
class Owner:
    """A module with its routes, or a slot with its links; and the events that load either."""

    begin: int
    end: int
    loaders_begin: int
    loaders_end: int
    slot: int
    latest: int = NONE


@dataclass(slots=True)
class Step:
    """An action of the best attack, which sorts into place by phase, stage and depth."""

    phase: int = 0
    stage: int = 0
    depth: int = 0
    action: int = 0


@dataclass(slots=True)
class Status:
    random: int
    kept_length: int
    goals: int
    length: int = 0
    live: int = 0
    queued: int = 0
    visit: int = 0
    mark: int = 0
    work: int = 0
    unmet: int = NEVER
    cost: float = 0.0
    best_cost: float = float("inf")
    best_steps: int = 0
    # Where the last path search ended.
    found: int = NONE
    found_by: int = NONE
    found_from: int = NONE


class Board(NamedTuple):
    """Stay s is the first in slot s. The plain integer lists are buffers, but for `loaders` and `exits`."""

    status: list[Status]
    stays: list[Stay]
    firings: list[Firing]
    targets: list[Target]
    takes: list[Choice]
    routes: list[Choice]
    links: list[Choice]
    modules: list[Owner]
    slots: list[Owner]
    steps: list[Step]
    loaders: list[int]
    exits: list[int]
    order: list[int]
    kept_order: list[int]
    live: list[int]
    queue: list[int]
    path: list[int]
    deadlines: list[int]
    pending: list[int]


def set_up(problem: Problem, order: Sequence[Load], spare: int, seed: int) -> Board:
    """Start from the events in `order`, with room to fire each event `spare` more times."""
    slot_of = problem.slot_of
    stays = [Stay(slot, module, 0, module in problem.relays) for slot, module in enumerate(problem.initial)]
    firings = [Firing(0, len(stays), 0, 1, 0.0, NONE)]
    takes = [take for options in problem.targets for take in options]
    ends = list(accumulate(map(len, problem.targets), initial=0))
    targets = [Target(begin, end, NONE) for begin, end in pairwise(ends)]
    loaders: list[list[int]] = [[] for _ in slot_of]
    counts, unused = Counter(order), {}
    for load in problem.loads:
        twins = range(len(firings), len(firings) + counts[load] + spare)
        unused[load] = iter(twins)
        takes += (Take(Method.KEEP, module, slot_of[module], 0.0, NONE) for module in load.only_by)
        for module in load.modules:
            loaders[module].append(twins.start)
        for firing in twins:
            begin = len(stays)
            stays += (
                Stay(slot_of[module], module, firing, module in problem.relays) for module in load.modules
            )
            firings.append(Firing(begin, len(stays), twins.start, twins.stop, load.cost, load.action))
            if load.only_by:
                targets.append(Target(len(takes) - len(load.only_by), len(takes), firing))

    routes: list[list[Choice]] = [[] for _ in slot_of]
    for route in problem.routes:
        routes[route.module].append(Choice(int(route.way), *route[1:]))
    links: list[list[Choice]] = [[] for _ in problem.initial]
    for link in problem.links:
        links[link.origin].append(Choice(0, link.io, link.destination, link.cost, link.action))
    slot_loaders: list[list[int]] = [[] for _ in problem.initial]
    for module, slot in enumerate(slot_of):
        slot_loaders[slot] += loaders[module]
    all_loaders: list[int] = []

    def owners(choices: list[list[Choice]], events: list[list[int]], slots: Sequence[int]) -> list[Owner]:
        made, begin = [], 0
        for own, loading, slot in zip(choices, events, slots, strict=True):
            made.append(
                Owner(begin, begin + len(own), len(all_loaders), len(all_loaders) + len(loading), slot)
            )
            begin += len(own)
            all_loaders.extend(loading)
        return made

    return Board(
        status=[Status(1 + seed * 2654435761 % 0xFFFFFFFF, len(order), len(problem.targets))],
        stays=stays,
        firings=firings,
        targets=targets,
        takes=[Choice(int(take.method), *take[1:]) for take in takes],
        routes=[choice for own in routes for choice in own],
        links=[choice for own in links for choice in own],
        modules=owners(routes, loaders, slot_of),
        slots=owners(links, slot_loaders, range(len(links))),
        steps=[Step() for _ in range(2 * len(stays) + len(firings) + len(targets))],
        loaders=all_loaders,
        exits=[link.io for link in problem.links if link.io != NONE],
        order=[0] * len(firings),
        kept_order=[next(unused[load]) for load in order] + [0] * (len(firings) - len(order)),
        live=[0] * len(stays),
        queue=[0] * len(stays),
        path=[0] * len(stays),
        deadlines=[0] * len(stays),
        pending=[0] * len(targets),
    )
