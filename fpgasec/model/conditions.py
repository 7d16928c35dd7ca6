"""`need` and `cut` lines, each checked by itself."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import cast

from fpgasec.model.goals import fit_together, plural
from fpgasec.model.names import LISTED_AFTER
from fpgasec.model.scenario import Cut, Need, Term, TermState
from fpgasec.model.selectors import Selectors
from fpgasec.model.structure import title_of
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import quoted
from fpgasec.syntax.lexer import on_one_line
from fpgasec.syntax.limits import MAX_CONDITION_PARTS
from fpgasec.syntax.tokens import Token

_Link = tuple[int, int, int]


class Conditions:
    def __init__(self, selectors: Selectors) -> None:
        self.selectors = selectors
        self.design, self.names, self.log = selectors.design, selectors.names, selectors.names.log
        self.parts = 0

    def of(self, body: tuple[tree.Statement, ...]) -> tuple[tuple[Need, ...], tuple[Cut, ...]]:
        """The needs and the cuts of a body, but for those with a mistake."""
        needs = (self.need(line) for line in body if isinstance(line, tree.Need))
        cuts = (self.cut(line) for line in body if isinstance(line, tree.Cut))
        return tuple(filter(None, needs)), tuple(filter(None, cuts))

    def count(self, parts: int, place: Token) -> None:
        self.parts += parts
        if self.parts > MAX_CONDITION_PARTS:
            self.log.exceed(MAX_CONDITION_PARTS, "terms of needs and links of cuts", place.span)

    def need(self, node: tree.Need) -> Need | None:
        groups = [self.terms(term, len(node.terms) > 1) for term in node.terms]
        actions = self.selectors.select(node.selector)
        if not actions or not all(groups):
            return None
        terms = tuple(dict.fromkeys(term for group in groups for term in group))
        self.log.count_matches(len(actions) * (len(terms) - 1), node.keyword)
        clauses = tuple((term,) for term in terms) if _is_all(node.terms[0]) else (terms,)
        text, span = on_one_line(node.keyword, node.last), node.keyword.through(node.last)
        return Need(clauses, actions, text, title_of(node.because), span)

    def terms(self, node: tree.Term, is_beside_or: bool) -> list[Term]:
        """One for each thing that the names stand for. There are none after a mistake."""
        state, span = cast(TermState, node.state.type.lower()), node.state.through(node.names[-1])
        kind = LISTED_AFTER[node.state.type]
        subjects = self.names.expand(node.names, kind, "all", "any")
        if node.quantifier and _is_all(node) and is_beside_or:
            message = "`all` cannot stand beside `or`; write one need for each of the things that it covers"
            self.log.error("condition", message, node.quantifier.span)
            return []
        if subjects is None:
            return []
        if len(subjects) > 1 and node.quantifier is None:
            choices = [f"{state} any"] if is_beside_or else [f"{state} any", f"{state} all"]
            needed = " or ".join(map(quoted, choices))
            message = f"this covers {len(subjects)} {plural(kind)}, so it needs {needed}"
            self.log.error("condition", message, node.state.span, replacements=choices)
            return []
        if kind == "module" and _is_all(node):
            fit_together(subjects, state, self.design, self.names, "condition", span)
        self.count(len(subjects), node.state)
        return [Term(state, subject) for subject in subjects]

    @cached_property
    def links_from(self) -> defaultdict[int, list[_Link]]:
        links = defaultdict(list)
        for index, network in enumerate(self.design.networks):
            for start, end in network.links:
                links[start].append((index, start, end))
        return links

    def cut(self, node: tree.Cut) -> Cut | None:
        ends = {token: self.names.members(token, "slot") for token in node.chain.ends}
        routes = {token: self.names.members(token, "network") for token in node.networks}
        if not all(ends.values()) or not all(routes.values()):
            return None
        hops = list(pairwise(ends.values()))
        hops += [hops[at][::-1] for at, arrow in enumerate(node.chain.arrows) if arrow.type == "BOTH_WAYS"]
        leaving = sum(len(self.links_from[slot]) for starts, _ in hops for slot in starts)
        self.log.count_matches(leaving, node.keyword)
        named = set[int]().union(*routes.values())
        links = frozenset(
            link for hop in hops for link in self.between(*hop) if not named or link[0] in named
        )
        self.count(len(links), node.keyword)
        text, span = on_one_line(node.keyword, node.last), node.keyword.through(node.last)
        used_slots, used_networks = {end for link in links for end in link[1:]}, {link[0] for link in links}
        idle = [token for token, slots in ends.items() if used_slots.isdisjoint(slots)]
        idle += [token for token, networks in routes.items() if used_networks.isdisjoint(networks)]
        if not idle:
            return Cut(links, text, title_of(node.because), span)
        if self.names.doubts.wiring or self.names.doubts.modules:
            return None
        if not links:
            hint = "links have a direction, and only `deny` closes a side channel or a residue"
            self.log.error("condition", f"{quoted(text)} removes no link of a network; {hint}", span)
        for token in idle if links else ():
            message = f"{quoted(token.text)} is on none of the links that {quoted(text)} removes"
            self.log.error("condition", message, token.span)
        return None

    def between(self, starts: Sequence[int], stops: Sequence[int]) -> list[_Link]:
        ends = set(stops)
        return [link for slot in starts for link in self.links_from[slot] if link[2] in ends]


def _is_all(term: tree.Term) -> bool:
    return term.quantifier is not None and term.quantifier.type == "ALL"
