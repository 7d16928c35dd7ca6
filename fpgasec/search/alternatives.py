"""The next-cheapest attacks that really differ: each is the cheapest whose actions include no earlier one's.

Such an attack lacks some action of each earlier one. So the search is best-first over sets of banned actions.
A set whose cheapest attack includes an earlier attack is replaced by one larger set for each action of that
attack. Every allowed attack avoids at least one set in the queue, and banning more never makes an attack
cheaper, so the first allowed attack to reach the head of the queue is the cheapest. A set waits under the
highest cost that is known for a subset, and is searched only if it gets to the head.

Actions that differ only by a like region or an instance count as one throughout, and are banned together.
"""

import heapq
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from fpgasec.mdp.replay import Attack
from fpgasec.mdp.table import Task
from fpgasec.search.budget import Budget
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.incumbent import CLOSE_ENOUGH
from fpgasec.search.likeness import like_actions
from fpgasec.search.outcome import Limits, Outcome


@dataclass(frozen=True, slots=True)
class Ranking:
    """Attacks, cheapest first. The first `proved` are in their true places; `complete` rules out more."""

    attacks: tuple[Attack, ...] = ()
    proved: int = 0
    complete: bool = False


@dataclass(frozen=True, order=True, slots=True)
class _Entry:
    cost: float
    waiting: bool
    arrival: int
    banned: frozenset[int] = field(compare=False)
    attack: Attack = field(compare=False)
    """The set's own cheapest attack or, while it is waiting, that of a subset."""


def rank_attacks(task: Task, cheapest: Outcome, alternatives: int, limits: Limits) -> Ranking:
    """The attack in hand and up to so many more. If it was not proved, another may come before it."""
    if cheapest.attack is None:
        return Ranking(complete=cheapest.proved)
    likeness = like_actions(task.mdp.design)
    queue = _Queue(task, likeness, cheapest, Budget(limits))
    attacks: list[Attack] = []
    proved = 0
    while len(attacks) <= alternatives and (attack := queue.next_attack()):
        attacks.append(attack)
        proved += queue.exact
    if not queue.exact:
        attacks = _in_order(attacks, likeness)
    return Ranking(tuple(attacks), proved, queue.exact and len(attacks) <= alternatives)


def _in_order(attacks: list[Attack], likeness: Sequence[int]) -> list[Attack]:
    """A search that was cut short may miss an attack that a later one finds."""
    kept: list[Attack] = []
    for attack in sorted(attacks, key=lambda attack: attack.cost):
        if not any(_used(attack, likeness) >= _used(earlier, likeness) for earlier in kept):
            kept.append(attack)
    return kept


def _rounded(attack: Attack) -> float:
    """Its cost, such that equal sums tie. Among ties, a set that is already searched goes first."""
    return float(f"{attack.cost:.12g}")


def _used(attack: Attack, likeness: Sequence[int]) -> frozenset[int]:
    return frozenset(likeness[action] for action in attack.actions)


class _Queue:
    def __init__(self, task: Task, likeness: Sequence[int], cheapest: Outcome, budget: Budget) -> None:
        assert cheapest.attack
        self.task, self.likeness, self.budget = task, likeness, budget
        self.exact = cheapest.proved
        """Whether every search so far was proved."""
        self.arrivals = itertools.count()
        self.entries: list[_Entry] = []
        self.seen: set[frozenset[int]] = set()
        self.settled: list[tuple[frozenset[int], Outcome]] = []
        self.earlier: list[frozenset[int]] = []
        self.push(frozenset(), cheapest.attack, waiting=False)

    def push(self, banned: frozenset[int], attack: Attack, waiting: bool) -> None:
        heapq.heappush(self.entries, _Entry(_rounded(attack), waiting, next(self.arrivals), banned, attack))

    def next_attack(self) -> Attack | None:
        while self.entries:
            entry = heapq.heappop(self.entries)
            if entry.waiting:
                subsets = (
                    known.attack for fewer, known in self.settled if fewer <= entry.banned and known.attack
                )
                if _rounded(dearest := max([entry.attack, *subsets], key=_rounded)) > entry.cost:
                    self.push(entry.banned, dearest, waiting=True)
                elif found := self.search(entry.banned, entry.attack.cost):
                    self.push(entry.banned, found, waiting=False)
                continue
            used = _used(entry.attack, self.likeness)
            included = [actions for actions in self.earlier if actions <= used]
            if not included:
                self.earlier.append(used)
                heapq.heappush(self.entries, entry)
                return entry.attack
            self.branch(entry, min(included, key=len))
        return None

    def branch(self, entry: _Entry, actions: frozenset[int]) -> None:
        if self.budget.spent:
            self.exact = self.exact and not actions
            return
        for action in sorted(actions):
            if (banned := entry.banned | {action}) not in self.seen:
                self.seen.add(banned)
                self.push(banned, entry.attack, waiting=True)

    def search(self, banned: frozenset[int], parent_cost: float) -> Attack | None:
        if self.budget.spent:
            self.exact = False
            return None
        for fewer, known in self.settled:
            if fewer <= banned and (
                known.attack is None or banned.isdisjoint(_used(known.attack, self.likeness))
            ):
                return known.attack
        # Once a proof is out of reach, many short searches find more than a few long ones.
        task = self.task.without(action for action, like in enumerate(self.likeness) if like in banned)
        fitting = (
            each.attack
            for _, each in self.settled
            if each.attack and banned.isdisjoint(_used(each.attack, self.likeness))
        )
        best = min(fitting, key=lambda attack: attack.cost, default=None)
        outcome = find_cheapest(
            task,
            self.budget.share(2 if self.exact else 10),
            known_attacks=[best.actions] if best else [],
            floor=parent_cost * CLOSE_ENOUGH if self.exact else 0.0,
        )
        if outcome.proved:
            self.settled.append((banned, outcome))
        self.exact = self.exact and outcome.proved
        return outcome.attack
