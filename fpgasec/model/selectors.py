"""Which actions a selector matches."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from itertools import groupby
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


class Selectors:
    def __init__(self, design: Design, names: Names) -> None:
        self.design = design
        self.names = names
        everything, kinds = tuple(range(len(design.actions))), [action.kind for action in design.actions]
        self._of_kind: dict[str, tuple[int, ...]] = dict.fromkeys(KINDS, ()) | {ANY: everything}
        self._of_kind |= {kind: tuple(group) for kind, group in groupby(everything, kinds.__getitem__)}
        self._by_operand = cache(self._index)

    def _index(self, kind: str, part: int) -> dict[str, list[int]]:
        """The actions of a kind, by the own name of their operand in one part."""
        actions, by_name = self.design.actions, defaultdict[str, list[int]](list)
        for each in Kind if kind == ANY else [kind]:
            # Names are slow to read, so actions are grouped by number first. An event implies its target.
            operand = attrgetter("subject" if each == Kind.RECONFIGURE else _FIELDS[part])
            alike = defaultdict(list)
            for index in self._of_kind[each]:
                alike[operand(actions[index])].append(index)
            for group in alike.values():
                subject, target, via, secret = actions[group[0]].operands
                by_name[(subject, target, via, secret and subject, secret)[part]] += group
        return by_name

    def _operands(self, part: int, name: str, has_holders: bool) -> list[tuple[int, str]]:
        """The operands that answer to a name in one part of a selector, each with its own part."""
        design, symbol = self.design, self.names.spaces["shared"].get(name)
        secrets = [(_SECRET, name)] if part == SUBJECT else []
        if secrets and has_holders:
            return secrets
        answering = [name]
        if symbol and symbol.kind == "network":
            answering = [design.networks[network].name for network in symbol.members]
        elif symbol and (symbol.kind == "module" or (symbol.kind == "slot" and part != ROUTE)):
            answering = [design.modules[module].name for module in self.names.stands_for(symbol, "module")]
            answering += [design.slots[slot].name for slot in symbol.members if symbol.kind == "slot"]
        return [*secrets, *((part, each) for each in answering)]

    def _matching(self, kind: str, operands: list[tuple[int, str]]) -> list[int]:
        return [action for part, name in operands for action in self._by_operand(kind, part).get(name, ())]

    def candidates(self, kind: str, part: int, given: Sequence[Collection[str]]) -> list[str]:
        """The names that would match something in one part, with the names given in the other parts."""
        has_holders = part == HOLDER or any(given[HOLDER:])

        def matching(part: int, name: str) -> list[int]:
            return self._matching(kind, self._operands(part, name, has_holders))

        possible = set(self._of_kind[kind])
        for other, names in enumerate(given):
            if other != part and names:
                possible &= {action for name in names for action in matching(other, name)}
        known = [*_KEYWORDS[part], *self.names.spaces["shared"]]
        return [name for name in known if not possible.isdisjoint(matching(part, name))]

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
        unions = [set[int]().union(*by_name.values()) for by_name in matches if by_name]
        selected = set.intersection(*unions) if unions else set()
        if selected and not any(
            selected.isdisjoint(some) for by_name in matches for some in by_name.values()
        ):
            return tuple(sorted(selected))
        if not self._is_in_doubt(kind, [symbol for symbol in symbols if isinstance(symbol, Symbol)]):
            self._report_mismatch(selector, matches, selected)
        return None

    def _counted(self, selector: tree.Selector, part: int, token: Token) -> list[int]:
        operands = self._operands(part, token.name, bool(selector.holders))
        actions = self._matching(selector.kind.text, operands)
        self.names.log.count_matches(max(len(actions), len(operands) - 1), token)
        return actions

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
        self, selector: tree.Selector, matches: list[dict[Token, list[int]]], selected: set[int]
    ) -> None:
        log, kind = self.names.log, selector.kind.text
        whole = quoted(on_one_line(selector.kind, selector.last))
        form = f": {FORMS[kind]}" if kind != ANY else ""
        culprits = [
            (part, token, bool(actions))
            for part in PARTS
            for token, actions in matches[part].items()
            if (selected.isdisjoint(actions) if selected else not actions)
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
