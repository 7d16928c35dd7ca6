"""Which actions a selector matches."""

from collections import defaultdict
from collections.abc import Collection, Sequence, Set
from functools import cache, reduce
from itertools import chain, groupby
from operator import attrgetter

from fpgasec.model.actions import Kind
from fpgasec.model.design import Design
from fpgasec.model.names import Names, Sort, Symbol
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import listed, quoted
from fpgasec.syntax.lexer import on_one_line
from fpgasec.syntax.tokens import Token

ANY = "any"
KINDS = (*(kind.value for kind in Kind), ANY)
SUBJECT, TARGET, ROUTE, HOLDER = PARTS = range(4)
_SECRET = len(PARTS)
_FIELDS = ("subject", "target", "via", "subject", "secret")
"""The field of an action that each part names."""

FORMS = {
    "reconfigure": "`reconfigure(EVENT)` exists for each event, and `reconfigure(EVENT -> MODULE)` for each "
    "module of an `each` event",
    "tamper_bitstream": "`tamper_bitstream(MODULE via ROUTE)` exists for each module, via `storage` and via "
    "each module that `configures` its slot",
    "tamper_module": "`tamper_module(MODULE via ROUTE)` exists for each `io` via `outside`, and for each "
    "module via each network with a link into its slot",
    "extract": "`extract(SECRET in MODULE)` exists for each secret and each module that holds it",
    "eavesdrop": "`eavesdrop(SECRET in MODULE -> LISTENER via CHANNEL)` exists for each secret, each module "
    "that holds it, and each link of a side channel from that module's slot",
    "recover": "`recover(SECRET in MODULE -> READER via RESIDUE)` exists for each secret, each module that "
    "holds it, and each link of a residue from that module's slot",
    "transfer": "`transfer(SLOT -> SLOT via NETWORK)` exists for each link of a network",
    "leak": "`leak(IO)` exists for each `io` module, and sends out whatever its slot holds",
    "acquire": "`acquire(CAPABILITY)` exists for each capability",
}
_OPERANDS: tuple[Sort, ...] = (
    *("module", "slot", "secret", "event", "capability"),
    *("network", "side channel", "residue"),
)
_KEYWORDS = ((), ("outside",), ("outside", "storage"), ())
_PREFIXES = ("", "-> ", "via ", "in ")
_NONE: Set[int] = frozenset()

_Groups = list[Set[int]]
"""The actions that a name matches, in one set for each operand that answers to it."""


def _among(actions: set[int], groups: _Groups) -> set[int]:
    return set[int]().union(*(actions & group for group in groups))


def _meets(actions: set[int], groups: _Groups) -> bool:
    return not all(map(actions.isdisjoint, groups))


class Selectors:
    def __init__(self, design: Design, names: Names) -> None:
        self.design = design
        self.names = names
        everything, kinds = tuple(range(len(design.actions))), [action.kind for action in design.actions]
        self._of_kind: dict[str, tuple[int, ...]] = dict.fromkeys(KINDS, ()) | {ANY: everything}
        self._of_kind |= {kind: tuple(group) for kind, group in groupby(everything, kinds.__getitem__)}
        self._by_operand = cache(self._index)

    def _index(self, kind: str, part: int) -> dict[str, set[int]]:
        """The actions of a kind, by the own name of their operand in one part."""
        actions, by_name = self.design.actions, defaultdict[str, set[int]](set)
        for each in Kind if kind == ANY else [kind]:
            # Names are slow to read, so actions are grouped by number first. An event implies its target.
            operand = attrgetter("subject" if each == Kind.RECONFIGURE else _FIELDS[part])
            alike = defaultdict(list)
            for index in self._of_kind[each]:
                alike[operand(actions[index])].append(index)
            for group in alike.values():
                subject, target, via, secret = actions[group[0]].operands
                by_name[(subject, target, via, secret and subject, secret)[part]].update(group)
        return by_name

    def _answering(self, part: int, name: str) -> list[str]:
        """The own names of the operands that answer to a name in one part of a selector."""
        design, symbol = self.design, self.names.spaces["shared"].get(name)
        if symbol and symbol.kind == "network":
            return [design.networks[network].name for network in symbol.members]
        if symbol and (symbol.kind == "module" or (symbol.kind == "slot" and part != ROUTE)):
            modules = [design.modules[module].name for module in self.names.stands_for(symbol, "module")]
            return modules + [design.slots[slot].name for slot in symbol.members if symbol.kind == "slot"]
        return [name]

    def _matching(self, kind: str, part: int, name: str, has_holders: bool) -> _Groups:
        secrets = [self._by_operand(kind, _SECRET).get(name, _NONE)] if part == SUBJECT else []
        if secrets and has_holders:
            return secrets
        by_name = self._by_operand(kind, part)
        return secrets + [by_name.get(each, _NONE) for each in self._answering(part, name)]

    def candidates(self, kind: str, part: int, given: Sequence[Collection[str]]) -> list[str]:
        """The names that would match something in one part, with the names given in the other parts."""
        has_holders, possible = part == HOLDER or any(given[HOLDER]), set(self._of_kind[kind])
        for other, names in enumerate(given):
            if other != part and names:
                groups = [group for name in names for group in self._matching(kind, other, name, has_holders)]
                possible = _among(possible, groups)
        known = [*_KEYWORDS[part], *self.names.spaces["shared"]]
        return [name for name in known if _meets(possible, self._matching(kind, part, name, has_holders))]

    def select(self, selector: tree.Selector) -> tuple[int, ...] | None:
        """The matching actions in order, or None after reporting why the selector is wrong."""
        kind = selector.kind.text
        parts = selector.subjects, selector.targets, selector.routes, selector.holders
        symbols = [
            token.type in ("OUTSIDE", "STORAGE")
            or self.names.resolve(token, *_OPERANDS, keywords=_KEYWORDS[part])
            for part in PARTS
            for token in parts[part]
        ]
        if not self._is_kind(selector.kind) or not all(symbols):
            return None
        if not symbols and (whole_kind := self._of_kind[kind]):
            self.names.log.count_matches(len(whole_kind), selector.kind)
            return whole_kind
        matches = [{token: self._counted(selector, part, token) for token in parts[part]} for part in PARTS]
        selected = self._common(selector, matches)
        if selected and all(_meets(selected, groups) for by_name in matches for groups in by_name.values()):
            return tuple(sorted(selected))
        if not self._is_in_doubt(kind, [symbol for symbol in symbols if isinstance(symbol, Symbol)]):
            self._report_mismatch(selector, matches, selected)
        return None

    def _counted(self, selector: tree.Selector, part: int, token: Token) -> _Groups:
        groups = self._matching(selector.kind.text, part, token.name, bool(selector.holders))
        self.names.log.count_matches(len(groups) - 1, token)
        return [group for group in groups if group]

    def _common(self, selector: tree.Selector, matches: list[dict[Token, _Groups]]) -> set[int]:
        """The actions that each given part matches. Starting from the narrowest spares a wide `via Bus`."""
        parts = [[*chain.from_iterable(by_name.values())] for by_name in matches if by_name] or [[]]
        narrowest, *others = sorted(parts, key=lambda groups: sum(map(len, groups)))
        width = sum(map(len, narrowest))
        # Each group has been counted once already.
        work = sum(min(len(group), width) - 1 for group in chain(*parts))
        self.names.log.count_matches(max(work, 0), selector.kind)
        return reduce(_among, others, set[int]().union(*narrowest))

    def _is_kind(self, token: Token) -> bool:
        if token.text and token.text not in KINDS:
            choices = f"; it must be {listed([*map(quoted, KINDS)], 'or', most=len(KINDS))}"
            message = f"unknown action {quoted(token.text)}"
            self.names.log.unknown("selector", message, token, KINDS, choices)
        return token.text in KINDS

    def _is_in_doubt(self, kind: str, symbols: list[Symbol]) -> bool:
        doubts = self.names.doubts
        needs_wiring = kind not in ("reconfigure", "extract", "leak", "acquire") or any(
            s.kind == "slot" for s in symbols
        )
        needs_loads = kind in ("reconfigure", ANY) and any(s.kind in ("module", "slot") for s in symbols)
        return doubts.modules or (doubts.wiring and needs_wiring) or (doubts.loads and needs_loads)

    def _report_mismatch(
        self, selector: tree.Selector, matches: list[dict[Token, _Groups]], selected: set[int]
    ) -> None:
        log, kind = self.names.log, selector.kind.text
        whole = quoted(on_one_line(selector.kind, selector.last))
        form = f": {FORMS[kind]}" if kind != ANY else ""
        culprits = [
            (part, token, bool(groups))
            for part in PARTS
            for token, groups in matches[part].items()
            if not (_meets(selected, groups) if selected else groups)
        ]
        for part, token, matches_alone in culprits:
            name = quoted(_PREFIXES[part] + token.text)
            if matches_alone:
                message = f"{name} matches none of the actions that the rest of {whole} selects"
            elif part == SUBJECT and selector.holders and token.name not in self._by_operand(ANY, _SECRET):
                message = f"{name} is not the name of a secret, and only such a name can stand before `in`"
            else:
                message = f"{name} matches no {'' if kind == ANY else f'`{kind}` '}action{form}"
            log.error("selector", message, token.span)
        if not culprits:
            message = f"{whole} matches no action of this design{form}"
            log.error("selector", message, selector.kind.through(selector.last))
