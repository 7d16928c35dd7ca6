"""The design as the optimistic estimate sees it: the cheapest means to each end, by module and slot."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpgasec.learn.dynamics import Records
from fpgasec.mdp.table import Task
from fpgasec.model.actions import OUTSIDE, STORAGE, Action, Kind


def _record(floats: str, counts: str, flags: str = "") -> np.dtype[np.void]:
    kinds = {"f8": floats, "u4": counts, "?": flags}
    return np.dtype([(name, kind) for kind, names in kinds.items() for name in names.split()], align=True)


# What `relax` leaves at zero is the estimate's scratch space. A module's lists are runs of `ways`.
_MODULE = _record(
    "break_in bitstream extract overhear leak leave paid own reload share",
    "slot position tampered_at copy_at loads triggers break_ins bitstreams overhears end",
    "target needs_restart loaded tampered wanted",
)
_SLOT = _record(
    "toll bare_toll onward bare_onward route bare_route", "loaded_at loaded_mask held_at", "held laden"
)
_EVENT = _record("cost size left", "")
_WAY = np.dtype([("cost", "f8"), ("by", "u4")], align=True)
_LINK = np.dtype([("cost", "f8"), ("origin", "u4"), ("target", "u4")], align=True)


class Relaxation(NamedTuple):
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
    reach: NDArray[np.float64]
    leaks: bool
    needs_all: bool


def relax(task: Task, costs: Mapping[int, float]) -> Relaxation:
    """`costs` has the actions in use."""
    design, layout = task.mdp.design, task.mdp.layout
    means = _Means(task)
    for action, cost in costs.items():
        means.add(design.actions[action], cost)
    modules = np.zeros(len(design.modules), _MODULE)
    ways: list[tuple[float, int]] = []
    for index, row in enumerate(modules):
        for name in ("loads", "triggers", "break_ins", "bitstreams", "overhears"):
            row[name] = len(ways)
            ways += [(cost, by) for by, cost in means.of(name, index).items()]
        row["end"] = len(ways)
        for name in ("break_in", "bitstream", "extract", "overhear", "leak"):
            row[name] = _least(means.of(f"{name}s", index).values())
        row["leave"] = min(row["leak"], _least(means.of("transfers", design.modules[index].slot).values()))
        row["needs_restart"] = all(
            len(design.events[event].modules) == len(design.slots) for event in means.of("loads", index)
        )
        row["copy_at"] = 0 if (secret := design.modules[index].secret) is None else layout.copy[secret].offset
    modules["slot"] = [module.slot for module in design.modules]
    modules["position"] = layout.position
    modules["tampered_at"] = [field.offset for field in layout.tampered]
    goal = task.scenario.goal
    modules["target"][[design.secrets[t].holders[0] if goal.verb == "leak" else t for t in goal.targets]] = (
        True
    )

    slots = np.zeros(len(design.slots) + 1, _SLOT)
    slots["loaded_at"][:-1] = [field.offset for field in layout.loaded]
    slots["loaded_mask"][:-1] = [(1 << field.width) - 1 for field in layout.loaded]
    slots["held_at"][:-1] = [field.offset for field in layout.held]
    events = [(means.event_costs[index], len(event.modules), 0) for index, event in enumerate(design.events)]
    return Relaxation(
        modules=modules,
        slots=slots,
        events=np.array(events, _EVENT),
        ways=np.array(ways, _WAY),
        links=np.array(means.links_from_the_exits(), _LINK),
        load_order=np.argsort(modules["triggers"] - modules["loads"], kind="stable").astype(np.uint32),
        reach=np.zeros(len(slots) + len(modules)),
        leaks=goal.verb == "leak",
        needs_all=goal.quantifier == "all",
    )


def _least(costs: Iterable[float]) -> float:
    return min(costs, default=math.inf)


class _Means:
    """By list and subject, the least cost of each way."""

    def __init__(self, task: Task) -> None:
        self.design = task.mdp.design
        self.outside = len(self.design.slots)
        self.ways: defaultdict[tuple[str, int], dict[int, float]] = defaultdict(dict)
        self.event_costs: defaultdict[int, float] = defaultdict(lambda: math.inf)
        self.senders: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for index, network in enumerate(self.design.networks):
            for origin, slot in network.links:
                self.senders[index, slot].append(origin)

    def of(self, name: str, subject: int) -> dict[int, float]:
        return self.ways[name, subject]

    def offer(self, name: str, subject: int, by: int, cost: float) -> None:
        ways = self.ways[name, subject]
        ways[by] = min(cost, ways.get(by, cost))

    def row(self, module: int) -> int:
        return self.outside + 1 + module

    def add(self, action: Action, cost: float) -> None:
        subject = action.subject
        match action:
            case Action(kind=Kind.RECONFIGURE):
                self.event_costs[subject] = cost
                event = self.design.events[subject]
                for module in event.modules:
                    self.offer("loads", module, subject, cost)
                    for trigger in [*map(self.row, event.only_by)] or [self.outside]:
                        self.offer("triggers", module, trigger, 0.0)
            case Action(kind=Kind.TAMPER_BITSTREAM, via=int(via)):
                self.offer("bitstreams", subject, self.outside if via == STORAGE else self.row(via), cost)
            case Action(kind=Kind.TAMPER_MODULE, via=int(via)):
                slot = self.design.modules[subject].slot
                for sender in [self.outside] if via == OUTSIDE else self.senders[via, slot]:
                    self.offer("break_ins", subject, sender, cost)
            case Action(kind=Kind.EAVESDROP, target=int(listener)):
                self.offer("overhears", subject, self.outside if listener == OUTSIDE else listener, cost)
            case Action(kind=Kind.TRANSFER, target=int(receiver)):
                self.offer("transfers", subject, receiver, cost)
            case _:
                self.offer(f"{action.kind}s", subject, self.outside, cost)

    def links_from_the_exits(self) -> list[tuple[float, int, int]]:
        """The links that lead to a leak, nearest first, so that few sweeps settle the distances."""
        into: defaultdict[int, list[tuple[float, int, int]]] = defaultdict(list)
        for origin in range(self.outside):
            for target, cost in self.of("transfers", origin).items():
                into[target].append((cost, origin, target))
        exits = (module.slot for index, module in enumerate(self.design.modules) if self.of("leaks", index))
        met = dict.fromkeys(exits)
        queue, links = list(met), []
        for slot in queue:
            for link in into[slot]:
                links.append(link)
                if link[1] not in met:
                    met[link[1]] = None
                    queue.append(link[1])
        return links
