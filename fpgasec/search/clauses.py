"""The decision process as if nothing were ever lost, for questions about all targets at once.

A fact, once true, stays true: no reload unloads a module, ends control or wipes a copy. Whatever an attack
achieves can be derived here too, so what cannot be derived is proved out of reach.
"""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fpgasec.mdp.replay import unpack
from fpgasec.mdp.table import Task
from fpgasec.model.actions import OUTSIDE, STORAGE, Action, Kind
from fpgasec.model.design import Design, Event
from fpgasec.search.restrictions import Restriction

Fact = tuple[str, *tuple[int, ...]]
_LEAKED: Fact = ("copy", OUTSIDE)


class _Clause(NamedTuple):
    """The premises give the conclusion, through `action` if any. A `secret` is the one that it takes."""

    premises: tuple[Fact, ...]
    conclusion: Fact
    action: int | None = None
    secret: int | None = None


def _clauses(task: Task) -> Iterator[_Clause]:
    design, start = task.mdp.design, unpack(task.mdp.layout, task.start)
    for name in ("loaded", "controlled", "tampered"):
        yield from (_Clause((), (name, module)) for module in getattr(start, name))
    for index, module in enumerate(design.modules):
        yield _Clause((("controlled", index),), ("held", module.slot))
    for index, network in enumerate(design.networks):
        yield from (_Clause((("held", a),), ("exposed", index, b)) for a, b in network.links)
    for index, event in enumerate(design.events):
        triggers: list[tuple[Fact, ...]] = [(("controlled", module),) for module in event.only_by]
        yield from (_Clause(premises, ("triggerable", index)) for premises in triggers or [()])
        for member in event.modules:
            yield _Clause((("fired", index),), ("loaded", member))
            yield _Clause((("fired", index), ("tampered", member)), ("controlled", member))
    for index, action in enumerate(design.actions):
        secret = action.secret
        yield _Clause(*_meaning(design, action), index, secret)


def _meaning(design: Design, action: Action) -> tuple[tuple[Fact, ...], Fact]:
    subject = action.subject
    match action:
        case Action(kind=Kind.RECONFIGURE):
            return (("triggerable", subject),), ("fired", subject)
        case Action(kind=Kind.TRANSFER, target=int(receiver)):
            return (("copy", subject), ("held", subject)), ("copy", receiver)
        case Action(kind=Kind.TAMPER_BITSTREAM, via=int(via)):
            return () if via == STORAGE else (("controlled", via),), ("tampered", subject)
    slot = design.modules[subject].slot
    loaded, controlled = ("loaded", subject), ("controlled", subject)
    match action:
        case Action(kind=Kind.TAMPER_MODULE, via=int(via)):
            return (loaded,) if via == OUTSIDE else (loaded, ("exposed", via, slot)), controlled
        case Action(kind=Kind.EAVESDROP, target=int(listener)):
            return (loaded,) if listener == OUTSIDE else (loaded, ("held", listener)), ("copy", listener)
        case Action(kind=Kind.EXTRACT):
            return (controlled,), ("copy", slot)
    return (("copy", slot), controlled), _LEAKED


def _by_premise(clauses: Sequence[_Clause]) -> defaultdict[Fact, list[_Clause]]:
    watchers = defaultdict(list)
    for clause in clauses:
        for premise in clause.premises:
            watchers[premise].append(clause)
    return watchers


def blocking_sets(task: Task, restrictions: Sequence[Restriction]) -> dict[int, tuple[Restriction, ...]]:
    """For each target that cannot be derived, restrictions that are enough to keep it so, with none to spare.

    Each is lifted in turn, and put back for the targets that it frees.
    """
    worlds = _Worlds(task, restrictions)
    blocked = worlds.everywhere & ~worlds.reached()
    needed = [worlds.lift_where_harmless(index, blocked) for index in range(len(restrictions))]
    return {
        target: tuple(each for each, where in zip(restrictions, needed, strict=True) if where >> target & 1)
        for target in task.scenario.goal.targets
        if blocked >> target & 1
    }


class _Worlds:
    """A derivation for each target, side by side: bit t of a fact says that it holds in that of target t."""

    def __init__(self, task: Task, restrictions: Sequence[Restriction]) -> None:
        self.goal = task.scenario.goal
        self.everywhere = sum(1 << target for target in set(task.scenario.goal.targets))
        events = {event.name: index for index, event in enumerate(task.mdp.design.events)}
        gates: defaultdict[int | None, list[Fact]] = defaultdict(list)
        clauses = []
        for index, restriction in enumerate(restrictions):
            if isinstance(restriction.origin, Event):
                clauses.append(
                    _Clause((("lifted", index),), ("triggerable", events[restriction.origin.name]))
                )
            for action in restriction.closes:
                gates[action].append(("lifted", index))
        clauses += (each._replace(premises=(*each.premises, *gates[each.action])) for each in _clauses(task))
        self.watchers = _by_premise(clauses)
        self.facts: defaultdict[Fact, int] = defaultdict(int)
        self.derive([clause for clause in clauses if not clause.premises])

    def reached(self) -> int:
        if self.goal.verb == "leak":
            return self.facts[_LEAKED]
        return sum(self.facts["controlled", target] & 1 << target for target in set(self.goal.targets))

    def lift_where_harmless(self, restriction: int, among: int) -> int:
        """Return the targets for which the restriction has to stay."""
        self.facts["lifted", restriction] = among
        before = self.derive(self.watchers["lifted", restriction])
        freed = self.reached() & among
        self.facts["lifted", restriction] &= ~freed
        for fact, earlier in before.items():
            self.facts[fact] = earlier | self.facts[fact] & ~freed
        return freed

    def derive(self, clauses: Sequence[_Clause]) -> dict[Fact, int]:
        """Draw every conclusion, and return the earlier value of each fact that changed."""
        facts, before, changed, queued = self.facts, dict[Fact, int](), deque[Fact](), set[Fact]()
        while True:
            for premises, conclusion, _, secret in clauses:
                where = self.everywhere if secret is None else self.everywhere & 1 << secret
                for premise in premises:
                    where &= facts[premise]
                if where & ~facts[conclusion]:
                    before.setdefault(conclusion, facts[conclusion])
                    facts[conclusion] |= where
                    if conclusion not in queued:
                        queued.add(conclusion)
                        changed.append(conclusion)
            if not changed:
                return before
            queued.remove(changed[0])
            clauses = self.watchers[changed.popleft()]


def leak_floors(task: Task) -> dict[int, float]:
    """For each secret, a cost below which it cannot be leaked; infinite where it cannot be at all.

    An attack pays for the dearest premise of taking the secret, then for taking it, then for each move of
    the copy. No action counts twice, since each of the three comes after the one before.
    """
    clauses = [each for each in _clauses(task) if each.action is None or task.success[each.action]]
    access = _dearest_premise_costs(task, [each for each in clauses if each.conclusion[0] != "copy"])
    usable = [each for each in clauses if all(fact in access or fact[0] == "copy" for fact in each.premises)]
    moves = [each for each in usable if each.conclusion[0] == "copy" and each.secret is None]
    backwards = [_Clause((move.conclusion,), move.premises[0], move.action) for move in moves]
    way_out = _dearest_premise_costs(task, [_Clause((), _LEAKED), *backwards])
    floors = dict.fromkeys(range(len(task.mdp.design.secrets)), math.inf)
    for premises, place, action, secret in usable:
        if secret is not None and action is not None and place in way_out:
            cost = max(access[fact] for fact in premises) + task.expected_cost(action) + way_out[place]
            floors[secret] = min(floors[secret], cost)
    return floors


def _dearest_premise_costs(task: Task, clauses: Sequence[_Clause]) -> dict[Fact, float]:
    """Dijkstra's algorithm, in which a clause fires when the last of its premises is settled."""

    def price(clause: _Clause) -> float:
        return 0.0 if clause.action is None else task.expected_cost(clause.action)

    watchers, costs = _by_premise(clauses), dict[Fact, float]()
    queue = sorted((price(clause), clause.conclusion) for clause in clauses if not clause.premises)
    while queue:
        cost, fact = heapq.heappop(queue)
        if fact not in costs:
            costs[fact] = cost
            for clause in watchers[fact]:
                if all(premise in costs for premise in clause.premises):
                    heapq.heappush(queue, (cost + price(clause), clause.conclusion))
    return costs
