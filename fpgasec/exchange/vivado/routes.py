"""The ways from each kept block to the next, through everything that passes data on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import networkx as nx

from fpgasec.exchange.vivado.catalogue import Trait
from fpgasec.exchange.vivado.handoff import Block
from fpgasec.exchange.vivado.wiring import Medium, Port, Wiring


class Carrier(NamedTuple):
    """What a route is named after: the least of those that it meets, so both directions get one name."""

    medium: Medium
    height: int = 0
    """The deeper in the hierarchy, the lower: a peripheral's own interconnect says more than the main one."""
    path: str = ""


@dataclass(frozen=True, slots=True)
class Route:
    """Either end may be a port of the outside."""

    source: Port
    sink: Port
    carrier: Carrier
    through: tuple[Block, ...]


class _Node(NamedTuple):
    """Data on its way into a port, or out of it."""

    port: Port
    is_leaving: bool


def trace_routes(wiring: Wiring) -> list[Route]:
    """One route for each pair of ports and each carrier that some way between them is named after."""
    edges: defaultdict[Carrier, list[tuple[_Node, _Node]]] = defaultdict(list)
    for port, hops in wiring.hops.items():
        for to, medium in hops:
            edges[Carrier(medium)].append((_Node(port, True), _Node(to, False)))
    for block in wiring.ports:
        crossings = ((_Node(entry, False), _Node(exit_, True)) for entry, exit_ in wiring.crossings(block))
        edges[_carrier_of_block(block)].extend(crossings)
    graph = nx.DiGraph()
    routes: dict[tuple[Port, Port, Carrier], Route] = {}
    # A way is named after a carrier if it uses one of its edges and none of a lesser one. So with the lesser
    # carriers' edges not yet added, these are just the ways through the newest edges.
    for carrier in sorted(edges, reverse=True):
        graph.add_edges_from(edges[carrier])
        for route in _routes_over(graph, edges[carrier], carrier, wiring):
            routes.setdefault((route.source, route.sink, carrier), route)
    return list(routes.values())


def _routes_over(
    graph: nx.DiGraph, edges: list[tuple[_Node, _Node]], carrier: Carrier, wiring: Wiring
) -> Iterator[Route]:
    @cache
    def ends(node: _Node, are_sources: bool) -> list[list[_Node]]:
        """The shortest path to the node from each port of a kept block, or from the node to each."""
        search = nx.single_target_shortest_path if are_sources else nx.single_source_shortest_path
        paths = search(graph, node)
        wiring.steps.spend(sum(map(len, paths.values())))
        return [
            path for end, path in paths.items() if end.is_leaving == are_sources and end.port.block.is_kept
        ]

    for tail, head in edges:
        for before, after in product(ends(tail, True), ends(head, False)):
            source, *inner, sink = (node.port for node in (*before, *after))
            wiring.steps.spend(len(inner) // 2)
            yield Route(source, sink, carrier, tuple(port.block for port in inner[::2]))


def _carrier_of_block(block: Block) -> Carrier:
    if block.has(Trait.PASS_THROUGH) or block.marked_by or block.is_container:
        # Its name is that of a module, so no network can have it.
        return Carrier(Medium.DIRECT)
    if not block.has(Trait.FOLDED):
        return Carrier(Medium.INTERRUPTS if block.has(Trait.INTERRUPT_CONTROLLER) else Medium.WIRES)
    medium = Medium.ROUTER if block.has(Trait.ROUTER) else Medium.STAGE
    return Carrier(medium, -block.path.count("/"), block.path)
