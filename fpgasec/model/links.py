"""The links of networks, side channels and residues."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from fpgasec.model.actions import OUTSIDE
from fpgasec.model.names import Names
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import quoted
from fpgasec.syntax.limits import MAX_LINKS
from fpgasec.syntax.tokens import Token

_Group = tuple[Sequence[int], Sequence[int]]
"""Each of the first slots is linked to each of the second."""


class Links:
    """Counts the links of all declarations together, each before it is expanded."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.log = names.log
        self.count = 0

    def of(self, node: tree.Network) -> tuple[tuple[int, int], ...]:
        keeps_loops = node.keyword.type == "RESIDUE"
        links: list[tuple[int, int]] = []
        for item in node.links:
            ends = [self.end(token, node) for token in item.ends]
            span, before = item.ends[0].through(item.ends[-1]), self.count
            if isinstance(item, tree.Mesh):
                groups = self.mesh(item, ends, keeps_loops)
            else:
                groups = self.chain(item, ends, keeps_loops)
            for starts, stops in groups:
                self.count += len(starts) * len(stops) - (0 if keeps_loops else len({*starts} & {*stops}))
                if self.count > MAX_LINKS:
                    self.log.exceed(MAX_LINKS, "links", span)
                links += [(a, b) for a in starts for b in stops if keeps_loops or a != b]
            if self.count == before and not self.names.doubts.wiring:
                message = "this gives no link, as it stands for only one slot"
                self.log.warn("no-effect", message, span)
        return tuple(dict.fromkeys(links))

    def end(self, token: Token, node: tree.Network) -> Sequence[int]:
        """The slots that one name stands for. There are none after a mistake."""
        may_leave = node.keyword.type != "NETWORK"
        if token.type != "OUTSIDE":
            slots = self.names.members(token, "slot", ("outside",) if may_leave else ())
            self.names.doubts.wiring |= not slots
            return slots
        if may_leave:
            return [OUTSIDE]
        self.refuse("a network cannot reach `outside`; only an `io` module or a side channel can", token)
        return []

    def chain(self, chain: tree.Chain, ends: list[Sequence[int]], keeps_loops: bool) -> Iterator[_Group]:
        arrows = zip(pairwise(chain.ends), chain.arrows, pairwise(ends), strict=True)
        for (first, second), arrow, (starts, stops) in arrows:
            is_both_ways = arrow.type == "BOTH_WAYS"
            if starts == [OUTSIDE] or (stops == [OUTSIDE] and is_both_ways):
                outside = first if starts == [OUTSIDE] else second
                self.refuse("`outside` can only listen, as in `A -> outside`", outside)
            elif first.name == second.name and self.is_slot(second) and not keeps_loops:
                self.refuse(f"this links the slot {quoted(second.text)} to itself", second)
            else:
                yield starts, stops
                if is_both_ways and starts != stops:
                    yield stops, starts

    def mesh(self, mesh: tree.Mesh, ends: list[Sequence[int]], keeps_loops: bool) -> Iterator[_Group]:
        members: dict[int, None] = {}
        first: dict[str, Token] = {}
        for token, slots in zip(mesh.ends, ends, strict=True):
            if slots == [OUTSIDE]:
                self.refuse("`outside` can only listen, so it cannot be in a mesh", token)
            elif first.setdefault(token.name, token) is not token and self.is_slot(token) and not keeps_loops:
                self.refuse(f"this links the slot {quoted(token.text)} to itself", token)
            else:
                members |= dict.fromkeys(slots)
        yield [*members], [*members]

    def is_slot(self, token: Token) -> bool:
        symbol = self.names.spaces["shared"].get(token.name)
        return symbol is not None and symbol.sort == "slot"

    def refuse(self, message: str, token: Token) -> None:
        self.names.doubts.wiring = True
        self.log.error("structure", message, token.span)
