"""An integer program in which every constraint says that one sum of variables is at most another."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

Sum = tuple[int, ...]
"""Variables to add up, so that `+` adds sums."""

ZERO: Sum = ()
ONE: Sum = (0,)
Node = tuple[str, int, int]
"""What it stands for, which one, and in which stretch."""

ANY_TIME = -1
ROOT: Node = ("root", 0, ANY_TIME)


def total(sums: Iterable[Sum]) -> Sum:
    return tuple(variable for part in sums for variable in part)


class Rank(IntEnum):
    """Which variables to branch on first."""

    OUTLINE = 0
    MEANS = 1
    DETAIL = 2


@dataclass(slots=True)
class Network:
    """Each demand must be able to flow from ROOT to its node, on its own, within the arcs' capacities."""

    nodes: dict[Node, int] = field(default_factory=lambda: {ROOT: 0})
    arcs: list[tuple[int, int, Sum]] = field(default_factory=list)
    shares: list[tuple[int, Sum, Sum]] = field(default_factory=list)
    demands: list[tuple[int, Sum]] = field(default_factory=list)

    def arc(self, tail: Node, head: Node, capacity: Sum, part: Sum = ZERO, whole: Sum = ZERO) -> None:
        """Where several arcs have one capacity, this one is likely to use `part` in `whole` of it."""
        if capacity:
            if len(part) < len(whole):
                self.shares.append((len(self.arcs), part, whole))
            self.arcs.append((self._node(tail), self._node(head), capacity))

    def demand(self, node: Node, amount: Sum) -> None:
        if amount:
            self.demands.append((self._node(node), amount))

    def _node(self, name: Node) -> int:
        return self.nodes.setdefault(name, len(self.nodes))


@dataclass(slots=True)
class Program:
    """Minimise the cost. Variable 0 is fixed at 1; the others are whole numbers from 0 to their `upper`."""

    costs: list[float] = field(default_factory=lambda: [0.0])
    upper: list[int] = field(default_factory=lambda: [1])
    ranks: list[Rank] = field(default_factory=lambda: [Rank.DETAIL])
    rows: list[tuple[Sum, Sum]] = field(default_factory=list)
    equations: list[tuple[Sum, Sum]] = field(default_factory=list)
    networks: list[Network] = field(default_factory=list)

    def count(self, most: int, rank: Rank = Rank.DETAIL, cost: float = 0.0) -> Sum:
        if not most:
            return ZERO
        self.costs.append(cost)
        self.upper.append(most)
        self.ranks.append(rank)
        return (len(self.costs) - 1,)

    def flag(self, *needs: Sum, rank: Rank = Rank.DETAIL, cost: float = 0.0) -> Sum:
        """A variable of 0 or 1 that is at most each of `needs`."""
        if not all(needs):
            return ZERO
        flag = self.count(1, rank, cost)
        for need in needs:
            self.at_most(flag, need)
        return flag

    def at_most(self, left: Sum, right: Sum) -> None:
        if left and left != right and not (ONE[0] in right and self.most(left) <= 1):
            self.rows.append((left, right))

    def equal(self, left: Sum, right: Sum) -> None:
        if left or right:
            self.equations.append((left, right))

    def most(self, variables: Sum) -> int:
        return sum(self.upper[variable] for variable in variables)

    def network(self) -> Network:
        self.networks.append(Network())
        return self.networks[-1]


def grouped(pairs: Iterable[tuple[int, Sum]]) -> defaultdict[int, Sum]:
    """The total for each key, and ZERO for any other."""
    totals: defaultdict[int, Sum] = defaultdict(tuple)
    for key, part in pairs:
        totals[key] += part
    return totals
