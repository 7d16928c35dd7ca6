"""Maximum flows that find where a network cannot carry a demand. This runs plain or compiled."""

from typing import NamedTuple

NEGLIGIBLE = 1e-9
WORTH_CUTTING = 1e-3
# Added to every arc once a cut is certain, so that of equally tight cuts the one with fewest arcs is found.
CREEP = 1e-6
MOST_NESTED = 3
# Edges looked at in one call. Past half of this, cuts are not polished; past all of it, one is enough.
BUDGET = 4_000_000


class Graph(NamedTuple):
    """Each arc is an edge at its head and a twin at its tail. Node 0 is the source."""

    first_edge: list[int]
    far_end: list[int]
    twin: list[int]
    is_inward: list[int]


class Scratch(NamedTuple):
    """In: `capacity` by edge, and the demands, largest first. Out: each cut's demand and its nodes."""

    capacity: list[float]
    demand_node: list[int]
    demand_amount: list[float]
    cut_demand: list[int]
    cut_end: list[int]
    members: list[int]
    work: list[int]
    flow: list[float]
    supplied: list[int]
    reached_by: list[int]
    queue: list[int]


def _spread(graph: Graph, scratch: Scratch, queued: int, level: float) -> None:
    """Mark what single arcs can supply with this much, starting from the queue."""
    while queued:
        queued -= 1
        node = scratch.queue[queued]
        scratch.supplied[node] = 1
        for edge in range(graph.first_edge[node], graph.first_edge[node + 1]):
            if scratch.capacity[graph.twin[edge]] >= level and not scratch.supplied[graph.far_end[edge]]:
                scratch.supplied[graph.far_end[edge]] = 1
                scratch.queue[queued] = graph.far_end[edge]
                queued += 1


def _push(graph: Graph, scratch: Scratch, sink: int, creep: float) -> tuple[float, int]:
    """Push flow along one path into the sink. Failing that, leave the nodes that reach it in the queue."""
    queue, reached_by, flow = scratch.queue, scratch.reached_by, scratch.flow
    queue[0], reached_by[sink], queued, place, source = sink, 0, 1, 0, -1
    while place < queued and source < 0:
        begin, end = graph.first_edge[queue[place]], graph.first_edge[queue[place] + 1]
        scratch.work[0] += end - begin
        for edge in range(begin, end):
            tail = graph.far_end[edge]
            if (
                reached_by[tail] < 0
                and scratch.capacity[edge] + creep * graph.is_inward[edge] > flow[edge] + NEGLIGIBLE
            ):
                reached_by[tail], queue[queued] = edge, tail
                queued += 1
                if scratch.supplied[tail]:
                    source = tail
                    break
        place += 1
    pushed = 0.0 if source < 0 else 2.0
    for sending in range(2):
        node = sink if source < 0 else source
        while node != sink:
            edge = reached_by[node]
            if sending:
                flow[edge] += pushed
                flow[graph.twin[edge]] -= pushed
            else:
                pushed = min(pushed, scratch.capacity[edge] + creep * graph.is_inward[edge] - flow[edge])
            node = graph.far_end[graph.twin[edge]]
    for place in range(queued):
        reached_by[queue[place]] = -1
    return pushed, queued


def _cut_off(graph: Graph, scratch: Scratch, demand: int, cuts: int) -> int:
    """Record cuts for one demand, each beyond the last, and return the new count."""
    sink, missing = scratch.demand_node[demand], scratch.demand_amount[demand] - WORTH_CUTTING
    creep, last = 0.0, min(cuts + MOST_NESTED, len(scratch.cut_demand))
    while missing > 0 and cuts < last:
        may_creep = scratch.work[0] < BUDGET // 2
        pushed, queued = _push(graph, scratch, sink, creep * may_creep)
        missing -= pushed
        if pushed:
            continue
        if may_creep and not creep:
            creep = CREEP
            missing += WORTH_CUTTING / 2
            continue
        begin = scratch.cut_end[cuts - 1] if cuts else 0
        if begin + queued > len(scratch.members):
            break
        scratch.cut_demand[cuts], scratch.cut_end[cuts] = demand, begin + queued
        cuts += 1
        for place in range(queued):
            scratch.members[begin + place] = scratch.queue[place]
            scratch.reached_by[scratch.queue[place]] = 0
        opened = False
        for place in range(queued):
            for edge in range(
                graph.first_edge[scratch.queue[place]], graph.first_edge[scratch.queue[place] + 1]
            ):
                if graph.is_inward[edge] and scratch.reached_by[graph.far_end[edge]] < 0:
                    scratch.flow[edge] -= 1.0
                    opened = True
        for place in range(queued):
            scratch.reached_by[scratch.queue[place]] = -1
        if not opened:
            break
    return cuts


def find_cuts(graph: Graph, scratch: Scratch) -> int:
    """A node that can get a larger demand is as good as the source for a smaller one."""
    cuts, level = 0, 2.0
    scratch.supplied[0] = 1
    for demand in range(len(scratch.demand_node)):
        node = scratch.demand_node[demand]
        if scratch.demand_amount[demand] < level:
            level, queued = scratch.demand_amount[demand] - 1e-6, 0
            for other in range(len(scratch.supplied)):
                if scratch.supplied[other]:
                    scratch.queue[queued] = other
                    queued += 1
            _spread(graph, scratch, queued, level)
        if scratch.supplied[node]:
            continue
        for edge in range(len(scratch.flow)):
            scratch.flow[edge] = 0.0
        cuts = _cut_off(graph, scratch, demand, cuts)
        scratch.work[0] += len(scratch.flow) // 8
        if cuts == len(scratch.cut_demand) or (cuts and scratch.work[0] > BUDGET):
            break
        scratch.queue[0] = node
        _spread(graph, scratch, 1, level)
    return cuts
