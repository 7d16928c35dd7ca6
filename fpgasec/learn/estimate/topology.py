"""A task as the estimate by distances sees it: the cheapest means to each end, by module and slot.

It is read from the guards and effects. A task that has any other kind of them has no topology.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from fpgasec.jit.structs import Struct
from fpgasec.learn.dynamics import Floats, Records, Words, is_absence, record_type
from fpgasec.learn.thrift import thrift_is_safe
from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, NOWHERE, place_of
from fpgasec.mdp.table import Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable

# What `read_topology` leaves at zero is the estimate's scratch space. A module's lists are runs of `ways`.
_MODULE = record_type(
    f8="break_in bitstream extract overhear leak leave paid own reload share",
    u4="slot position tampered_at copy_at loads triggers break_ins bitstreams overhears end",
    b1="target needs_restart loaded tampered wanted",
)
_SLOT = record_type(
    f8="toll bare_toll onward bare_onward route bare_route",
    u4="loaded_at loaded_mask held_at",
    b1="held carrying",
)
_EVENT = record_type(f8="cost size left")
_WAY = record_type(f8="cost", u4="by")
_LINK = record_type(f8="cost", u4="origin target")


class Topology(Struct):
    """`slots` ends with a row for the outside. `reach` has a row for each slot, the outside and each module.

    A way is `by` an event to load a module, by a row of `reach` to trigger that, break in or rewrite its
    bitstream, and by a slot to overhear it. Modules with the fewest events come first in `load_order`.
    """

    modules: Records
    slots: Records
    events: Records
    ways: Records
    links: Records
    load_order: NDArray[np.uint32]
    reach: Floats
    work: Words
    leaks: bool
    needs_all: bool
    carrying: int
    place_mask: int


def read_topology(task: Task, costs: Mapping[int, float]) -> Topology | None:
    """`costs` has the actions of a thrifty attacker."""
    layout, means = task.mdp.layout, _Means(task)
    if not (thrift_is_safe(task) and all(means.add(action, cost) for action, cost in costs.items())):
        return None
    if not (targets := means.targets(task.goal)):
        return None
    modules = np.zeros(len(layout.slot_of), _MODULE)
    ways: list[tuple[float, int]] = []
    for index, row in enumerate(modules):
        for name in ("loads", "triggers", "break_ins", "bitstreams", "overhears"):
            row[name] = len(ways)
            ways += [(cost, by) for by, cost in means.ways[name, index].items()]
        row["end"] = len(ways)
        for name in ("break_in", "bitstream", "extract", "overhear", "leak"):
            row[name] = _least(means.ways[f"{name}s", index].values())
        row["leave"] = min(row["leak"], _least(means.ways["transfers", layout.slot_of[index]].values()))
        loads = means.ways["loads", index]
        row["needs_restart"] = all(means.events[event][1] == len(layout.held) for event in loads)
    modules["slot"], modules["position"] = layout.slot_of, layout.position
    modules["tampered_at"] = [flag.offset for flag in layout.tampered]
    modules["copy_at"][list(means.holders.values())] = [copy.offset for copy in means.holders]
    modules["target"][targets] = True

    slots = np.zeros(len(layout.held) + 1, _SLOT)
    slots["loaded_at"][:-1] = [loaded.offset for loaded in layout.loaded]
    slots["loaded_mask"][:-1] = [(1 << loaded.width) - 1 for loaded in layout.loaded]
    slots["held_at"][:-1] = [held.offset for held in layout.held]
    return Topology(
        modules=modules,
        slots=slots,
        events=np.array(means.events, _EVENT),
        ways=np.array(ways, _WAY),
        links=np.array(means.links_from_the_exits(), _LINK),
        load_order=np.argsort(modules["triggers"] - modules["loads"], kind="stable").astype(np.uint32),
        reach=np.zeros(len(slots) + len(modules)),
        work=np.zeros(1, np.int64),
        leaks=bool(means.holders),
        needs_all=not task.goal.choices,
        carrying=layout.bits,
        place_mask=(1 << layout.place_width) - 1,
    )


def _least(costs: Iterable[float]) -> float:
    return min(costs, default=math.inf)


class _Means:
    """`ways` has, by list and subject, the least cost of each way."""

    def __init__(self, task: Task) -> None:
        self.task, self.layout = task, task.mdp.layout
        self.outside = len(self.layout.held)
        self.ways: defaultdict[tuple[str, int], dict[int, float]] = defaultdict(dict)
        self.events: list[tuple[float, int, int]] = []
        self.holders: dict[Variable, int] = {}
        modules = range(len(self.layout.slot_of))
        self.subjects = {self.layout.is_held(slot): slot for slot in range(self.outside)}
        self.subjects |= {self.layout.is_loaded(module): module for module in modules}
        self.subjects |= {self.layout.is_controlled(module): module for module in modules}

    def add(self, action: int, cost: float) -> bool:
        """Take in an action. False if it is of no kind that the estimate knows."""
        demands: dict[str, list[int]] = {}
        for clause in self.task.guards[action].clauses:
            if not any(map(is_absence, clause)):
                role = clause[0].variable.role
                if role in demands or any(f.variable.role != role or f not in self.subjects for f in clause):
                    return False
                demands[role] = [self.subjects[fact] for fact in clause]
        slot_of, effect, outside = self.layout.slot_of, self.task.mdp.effects[action], [self.outside]
        helpers = [self.outside + 1 + module for module in demands.get("controlled", ())] or outside
        needs_only_control = demands.keys() <= {"controlled"}
        match effect, demands:
            case Effect([(Variable("tampered", module), 1)], (), ()), _ if needs_only_control:
                return self.offer("bitstreams", module, helpers, cost)
            case Effect([(Variable("held", slot), 1)], (), ()), {"loaded": [module], **rest}:
                self.offer("break_ins", module, rest.pop("held", outside), cost)
                return slot == slot_of[module] and not rest
            case Effect([(Variable("copy") as copy, place)], (), ()), {"controlled": [module], **rest}:
                self.offer("extracts", module, outside, cost)
                is_holder = self.holders.setdefault(copy, module) == module
                return is_holder and place == place_of(slot_of[module]) and not rest
            case Effect([(Variable("copy") as copy, place)], (), ()), {"loaded": [module], **rest}:
                listener = outside if place == LEAKED else [place - FIRST_SLOT_PLACE]
                self.offer("overhears", module, listener, cost)
                is_holder = self.holders.setdefault(copy, module) == module
                return is_holder and rest.pop("held", outside) == listener and not rest
            case Effect((), (), [(origin, place)]), {"held": [slot], **rest} if place >= FIRST_SLOT_PLACE:
                self.offer("transfers", slot, [place - FIRST_SLOT_PLACE], cost)
                return origin == place_of(slot) and not rest
            case Effect((), (), [move]), {"controlled": [module], **rest}:
                self.offer("leaks", module, outside, cost)
                return move == (place_of(slot_of[module]), LEAKED) and not rest
        return needs_only_control and self.add_event(effect, helpers, cost)

    def add_event(self, effect: Effect, triggers: list[int], cost: float) -> bool:
        if not effect.writes or any(variable.role != "loaded" for variable, _ in effect.writes):
            return False
        loaded = {variable.owner: self.subjects[Fact(variable, value)] for variable, value in effect.writes}
        for module in loaded.values():
            self.offer("loads", module, [len(self.events)], cost)
            self.offer("triggers", module, triggers, 0.0)
        self.events.append((cost, len(loaded), 0))
        mirrors = {(self.layout.tampered[module], self.layout.held[slot]) for slot, module in loaded.items()}
        return set(effect.mirrors) == mirrors and set(effect.moves) == {
            (place_of(s), NOWHERE) for s in loaded
        }

    def offer(self, name: str, subject: int, means: list[int], cost: float) -> bool:
        ways = self.ways[name, subject]
        ways.update({by: min(cost, ways.get(by, cost)) for by in means})
        return True

    def targets(self, goal: Guard) -> list[int]:
        """The modules to control, or whose one secret to leak. Empty for any other goal."""
        facts = [fact for clause in goal.clauses for fact in clause]
        if goal.choices and len(goal.clauses) > 1:
            return []
        if all(fact.variable.role == "controlled" and fact in self.subjects for fact in facts):
            return [self.subjects[fact] for fact in facts]
        leaks = {Fact(copy, LEAKED): module for copy, module in self.holders.items()}
        if any(fact.variable.role != "copy" or fact.value != LEAKED for fact in facts):
            return []
        is_covered = leaks.keys() == set(facts) or (goal.choices and leaks.keys() < set(facts))
        return list(leaks.values()) if is_covered and len(set(leaks.values())) == len(leaks) else []

    def links_from_the_exits(self) -> list[tuple[float, int, int]]:
        """The links that lead to a leak, nearest first, so that few sweeps settle the distances."""
        into: defaultdict[int, list[tuple[float, int, int]]] = defaultdict(list)
        for origin in range(self.outside):
            for target, cost in self.ways["transfers", origin].items():
                into[target].append((cost, origin, target))
        met = dict.fromkeys(slot for m, slot in enumerate(self.layout.slot_of) if self.ways["leaks", m])
        queue, links = list(met), []
        for slot in queue:
            for link in into[slot]:
                links.append(link)
                if link[1] not in met:
                    met[link[1]] = None
                    queue.append(link[1])
        return links
