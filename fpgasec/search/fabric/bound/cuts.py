"""The rows that stand for a program's networks. There are too many to state, so they are found as needed.

A cut is a set of nodes without ROOT, and one of them. Its row says that the arcs into the set can carry
that node's demand. This is true of any such set, so cuts can be carried over from case to case.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpgasec.search import tiers
from fpgasec.search.fabric.bound.flows import WORTH_CUTTING, Graph, Scratch, find_cuts
from fpgasec.search.fabric.bound.program import ROOT, Node, Program, Sum
from fpgasec.search.incumbent import Working

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

MOST_CUTS_A_ROUND = 120


class Entries(NamedTuple):
    """The nonzero coefficients of some rows, each of which is to be at least 0."""

    rows: int
    row: Ints
    column: Ints
    value: Floats


class Cuts(NamedTuple):
    node: Ints
    sides: Flags
    """A row for each cut, a column for each node."""

    def select(self, chosen: Flags) -> "Cuts":
        return Cuts(self.node[chosen], self.sides[chosen])

    def joined(self, other: "Cuts") -> "Cuts":
        return Cuts(np.concatenate([self.node, other.node]), np.concatenate([self.sides, other.sides]))


@dataclass(frozen=True, slots=True)
class InheritedCuts:
    """Cuts for a case's children. `divided` is the stretch that the child has cut in two, if any."""

    nodes: dict[tuple[int, Node], int]
    cuts: Cuts
    divided: int | None = None

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        return self.cuts.sides.size + 200 * len(self.nodes)

    def origins(self, names: Sequence[tuple[int, Node]]) -> Iterator[int]:
        for network, (kind, which, stretch) in names:
            if self.divided is not None and stretch > self.divided:
                stretch -= 1
                if (
                    kind == "old"
                    and stretch == self.divided
                    and (network, ("new", which, stretch)) in self.nodes
                ):
                    kind = "new"
            yield self.nodes.get((network, (kind, which, stretch)), 0)


class Sums:
    """Many sums of variables, laid end to end."""

    def __init__(self, sums: Sequence[Sum]) -> None:
        self.lengths = np.fromiter(map(len, sums), np.int64, len(sums))
        self.variables = np.fromiter(chain.from_iterable(sums), np.int64)
        self.owner = np.repeat(np.arange(len(sums)), self.lengths)
        self.starts = np.cumsum(self.lengths) - self.lengths

    def values(self, values: Floats) -> Floats:
        return np.bincount(self.owner, values[self.variables], len(self.lengths)).astype(np.float64)

    def cells(self, rows: Ints, chosen: Ints, width: int) -> Ints:
        """Where the chosen sums' variables fall, if each sum is put in its row of a matrix."""
        lengths = self.lengths[chosen]
        offsets = np.repeat(self.starts[chosen] - (np.cumsum(lengths) - lengths), lengths)
        cells: Ints = np.repeat(rows * width, lengths) + self.variables[offsets + np.arange(len(offsets))]
        return cells


def difference(rows: int, plus: Ints, minus: Ints, width: int) -> Entries:
    cells, cell = np.unique(np.concatenate([plus, minus]), return_inverse=True)
    values = np.bincount(cell, np.repeat([1.0, -1.0], [len(plus), len(minus)]), len(cells)).astype(np.float64)
    row, column = np.divmod(cells[values != 0], width)
    return Entries(rows, row, column, values[values != 0])


class Separator:
    """All of a program's networks as one graph, joined at ROOT."""

    def __init__(self, program: Program) -> None:
        self.width = len(program.costs)
        self.nodes = {(0, ROOT): 0}
        ends, capacities, demands = list[tuple[int, int]](), [], dict[int, Sum]()
        shares: list[tuple[int, Sum, Sum]] = []
        for index, network in enumerate(program.networks):
            number = [
                0,
                *(self.nodes.setdefault((index, name), len(self.nodes)) for name in list(network.nodes)[1:]),
            ]
            shares += [(len(ends) + arc, part, whole) for arc, part, whole in network.shares]
            ends += [(number[tail], number[head]) for tail, head, _ in network.arcs]
            capacities += [capacity for _, _, capacity in network.arcs]
            demands.update((number[node], amount) for node, amount in network.demands)
        self.tail, self.head = np.array(ends, dtype=np.int64).reshape(-1, 2).T
        self.capacities = Sums(capacities)
        self.shared = np.array([arc for arc, _, _ in shares], dtype=np.int64)
        self.parts, self.wholes = Sums([share[1] for share in shares]), Sums([share[2] for share in shares])
        self.demands = Sums([demands.get(node, ()) for node in range(len(self.nodes))])
        self.urgency = np.array([name[0] == "target" for _, name in self.nodes]) * 1e-7
        near, far = np.concatenate([self.head, self.tail]), np.concatenate([self.tail, self.head])
        order = np.argsort(near, kind="stable")
        place, arcs = np.argsort(order), len(self.tail)
        self.edge_of_arc = place[:arcs]
        self.graph: Any = Graph._make(
            (
                np.searchsorted(near[order], np.arange(len(self.nodes) + 1)),
                far[order],
                np.roll(place, arcs)[order],
                (order < arcs).astype(np.int64),
            )
        )
        self.plain_graph: Graph | None = None

    def no_cuts(self) -> Cuts:
        return Cuts(np.zeros(0, np.int64), np.zeros((0, len(self.nodes)), bool))

    def inherit(self, inherited: InheritedCuts) -> Cuts:
        origin = np.fromiter(inherited.origins(list(self.nodes)), np.int64)
        cut, node = np.nonzero((inherited.cuts.node[:, None] == origin) & (self.demands.lengths > 0))
        return Cuts(node, inherited.cuts.sides[cut][:, origin])

    def entries(self, cuts: Cuts) -> Entries:
        """No demand is above 1, so a variable of the arcs need count only once."""
        row, arc = np.nonzero(cuts.sides[:, self.head] & ~cuts.sides[:, self.tail])
        supply = np.unique(self.capacities.cells(row, arc, self.width))
        demand = self.demands.cells(np.arange(len(cuts.node)), cuts.node, self.width)
        return difference(len(cuts.node), supply, demand, self.width)

    def violated(self, values: Floats) -> Working[Cuts]:
        """Flows count a variable once for each of its arcs, so they are tried again with only its shares."""
        capacities, amounts = self.capacities.values(values), self.demands.values(values)
        cuts = yield from self._narrowest(capacities, amounts)
        shares = self.parts.values(values) / np.maximum(self.wholes.values(values), WORTH_CUTTING)
        if np.any(shares * (1 - shares) > WORTH_CUTTING) and np.any(
            capacities[self.shared] % 1 > WORTH_CUTTING
        ):
            capacities[self.shared] *= shares
            likely = yield from self._narrowest(capacities, amounts)
            rows, row, column, value = self.entries(likely)
            cuts = cuts.joined(likely.select(np.bincount(row, value * values[column], rows) < -WORTH_CUTTING))
        return cuts

    def _narrowest(self, capacities: Floats, amounts: Floats) -> Working[Cuts]:
        nodes, edges = len(self.nodes), 2 * len(self.tail)
        capacity = np.zeros(edges)
        capacity[self.edge_of_arc] = capacities
        wanted = np.flatnonzero(amounts > WORTH_CUTTING)
        wanted = wanted[np.argsort(-amounts[wanted] - self.urgency[wanted], kind="stable")]
        scratch: Any = Scratch._make(
            (
                *(capacity, wanted, amounts[wanted]),
                *np.zeros((2, MOST_CUTS_A_ROUND), np.int64),
                np.zeros((min(MOST_CUTS_A_ROUND, nodes) // 4 + 1) * nodes, np.int64),
                np.zeros(1, np.int64),
                *(np.zeros(edges), np.zeros(nodes, np.int64), np.full(nodes, -1), np.zeros(nodes, np.int64)),
            )
        )
        if kernels := tiers.compiled("cuts", edges * (4 + len(wanted) // 4)):
            found = kernels.find_cuts(kernels.pack(self.graph), kernels.pack(scratch))
        else:
            self.plain_graph = self.plain_graph or Graph._make(column.tolist() for column in self.graph)
            scratch = Scratch._make(column.tolist() for column in scratch)
            found = find_cuts(self.plain_graph, scratch)
        yield 300 + edges // 8 + int(scratch.work[0]) // 150
        lengths: Any = np.diff(np.array(scratch.cut_end[:found], np.int64), prepend=0)
        sides = np.zeros((found, nodes), bool)
        sides[np.repeat(np.arange(found), lengths), np.array(scratch.members[: lengths.sum()], np.int64)] = (
            True
        )
        return Cuts(wanted[np.array(scratch.cut_demand[:found], np.int64)], sides)
