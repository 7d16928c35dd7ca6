"""The graph of a whole relaxation. The latest few are kept, as a study's searches differ only in prices."""

from collections.abc import Mapping, Sized
from typing import NamedTuple

from fpgasec.search.general.graph import BYTES_A_RULE, Graph
from fpgasec.search.general.operators import Operators
from fpgasec.search.general.relaxation import Relaxation
from fpgasec.search.incumbent import Working

MOST_KEPT = 4
_WORK_BETWEEN_PAUSES = 1000


class _Built(NamedTuple):
    source: object
    graph: Graph
    """Never searched: each search gets a copy."""
    works: list[int]
    """A search that reuses the graph counts this work too, so that its turns are the same either way."""


_latest: list[_Built] = []


def whole_graph(operators: Operators, layer_of: Mapping[int, int], memory: int) -> Working[Graph | None]:
    """The graph with these layers, or None if it does not fit the memory."""
    source = operators.structure, layer_of
    if built := next((each for each in _latest if each.source == source and _fits(each.graph, memory)), None):
        yield from built.works
    elif not (built := (yield from _build(source, Relaxation(operators, layer_of), memory))):
        return None
    kept = [built, *(each for each in _latest if each is not built)][:MOST_KEPT]
    while 4 * BYTES_A_RULE * sum(len(each.graph) for each in kept) > memory:
        kept.pop()
    _latest[:] = kept
    return built.graph.repriced(operators)


def _fits(rules: Sized, memory: int) -> bool:
    return 2 * BYTES_A_RULE * len(rules) <= memory


def _build(source: object, relaxation: Relaxation, memory: int) -> Working[_Built | None]:
    works = [0]
    for work in relaxation.build():
        if not _fits(relaxation.rules, memory):
            return None
        works[-1] += work
        if works[-1] >= _WORK_BETWEEN_PAUSES:
            yield works[-1]
            works.append(0)
    graph = Graph(relaxation, range(len(relaxation.rules)))
    works[-1] += graph.build_work
    yield works[-1]
    return _Built(source, graph, works)
