"""What each name stands for, where it is used, and what earlier mistakes leave in doubt."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, cast

from msgspec import Struct, field

from fpgasec.model.design import Capability, Design, Event, Module, Network, Secret, Slot
from fpgasec.syntax.diagnostics import Note, listed, quoted
from fpgasec.syntax.keywords import RESERVED_WORDS
from fpgasec.syntax.log import Log
from fpgasec.syntax.source import Span
from fpgasec.syntax.tokens import Token

Sort = (
    Literal["slot", "module", "instance", "secret", "network", "side channel", "residue", "event"]
    | Literal["capability", "tag", "scenario", "mitigation"]
)

LISTED_AFTER: dict[str, Sort] = {
    **dict.fromkeys(["CONTROL", "CONTROLLED", "LOADED", "TAMPERED"], "module"),
    **dict.fromkeys(["LEAK", "LEAKED", "WITH"], "secret"),
    **dict.fromkeys(["ACQUIRE", "ACQUIRED"], "capability"),
}
"""What the names after a keyword of a goal, a need or an `assume` stand for."""
_STAND_INS: dict[Sort, tuple[Sort, ...]] = {"module": ("slot",), "secret": ("module", "slot")}
"""A slot stands for its modules, and a module for its own secret."""


class Symbol(Struct, eq=False):
    name: str
    sort: Sort
    kind: Sort
    """What it stands for: modules for an instance, what it marks for a tag, and otherwise its own sort."""
    span: Span
    members: list[int] = field(default_factory=list)
    """Indices into the design's tuple of that kind. A tag, placed module or `each` event can have several."""
    mentions: list[Token] = field(default_factory=list)
    """Declarations and uses alike."""
    is_used: bool = False

    @property
    def index(self) -> int:
        return self.members[0]

    @property
    def description(self) -> str:
        return f"a tag of {self.kind}s" if self.sort == "tag" else with_article(self.sort)

    @property
    def note(self) -> Note:
        return Note("it is declared here", self.span)


class Doubts(Struct):
    """What a reported mistake may have changed. A complaint that rests on it would only be an echo."""

    any_name: bool = False
    names: set[str] = field(default_factory=set)
    modules: bool = False
    """Which modules, secrets and capabilities there are, and what has which tags."""
    wiring: bool = False
    """Which slot a module is in or configures, and the links."""
    loads: bool = False
    """What the events load."""

    def everything(self) -> None:
        self.modules = self.wiring = self.loads = True


def sort_of(keyword: Token) -> Sort:
    """The sort of name that a keyword declares."""
    return cast(Sort, {"IO": "module", "SIDECHANNEL": "side channel"}.get(keyword.type, keyword.type.lower()))


def space_of(sort: Sort) -> str:
    return sort if sort in ("scenario", "mitigation") else "shared"


def with_article(sort: str) -> str:
    return f"an {sort}" if sort[0] in "aeiou" else f"a {sort}"


class Names:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.doubts = Doubts()
        self.spaces: dict[str, dict[str, Symbol]] = {"shared": {}, "scenario": {}, "mitigation": {}}
        self.by_sort: defaultdict[Sort, list[Symbol]] = defaultdict(list)
        self.declared: dict[Token, Symbol] = {}
        """By the name in a declaration, unless that was missing or taken."""
        self.patterns: dict[Token, list[Symbol]] = {}
        """What each pattern of an `amend` matches."""
        self._residents: defaultdict[int, list[int]] = defaultdict(list)
        self._own_secrets: list[int | None] = []
        self._unknown: dict[tuple[str, str], Span] = {}

    @classmethod
    def of(cls, design: Design, log: Log) -> "Names":
        """The names that a selector can use, in a design that is already checked."""
        names = cls(log)
        names.bind("slot", design.slots)
        names.bind("module", design.modules)
        names.bind_rest(design)
        return names

    def all(self, *sorts: Sort) -> list[Symbol]:
        return [symbol for sort in sorts for symbol in self.by_sort[sort]]

    def usable_as(self, kind: Sort) -> list[Symbol]:
        """The symbols that stand for something where things of this kind are listed."""
        symbols = self.spaces[space_of(kind)].values()
        kinds = (kind, *_STAND_INS.get(kind, ()))
        return [symbol for symbol in symbols if symbol.kind in kinds and self.stands_for(symbol, kind)]

    def declare(self, token: Token, sort: Sort, kind: Sort) -> Symbol | None:
        """None if the name is missing or taken. A tag is declared by each thing that has it."""
        if not token.text:
            return None
        symbol = self.spaces[space_of(sort)].get(token.name)
        if symbol is None:
            symbol = self._add(token.name, sort, kind, token.span)
        elif not sort == symbol.sort == "tag" or kind != symbol.kind:
            why = f", so it cannot mark {kind}s too" if sort == symbol.sort == "tag" else ""
            message = f"{quoted(token.text)} is already the name of {symbol.description}{why}"
            self.log.error("duplicate", message, token.span, symbol.note)
            self.doubts.names.add(token.name)
            return None
        symbol.mentions.append(token)
        self.declared[token] = symbol
        return symbol

    def bind(
        self, kind: Sort, things: Iterable[Slot | Module | Secret | Network | Event | Capability]
    ) -> None:
        """Make these things, in order, the members of their names and tags."""
        for index, thing in enumerate(things):
            sorts: dict[str, Sort] = {thing.name: kind} if thing.name else {}
            if isinstance(thing, Module):
                sorts = {thing.name: "instance", thing.placed_name: "module"}
                self._residents[thing.slot].append(index)
                self._own_secrets.append(thing.secret)
            sorts |= dict.fromkeys(thing.tags if isinstance(thing, Slot | Module | Network) else (), "tag")
            for name, sort in sorts.items():
                symbol = self.spaces["shared"].get(name) or self._add(name, sort, kind, thing.span)
                # The name of a module's own secret stays the module's.
                if symbol.kind == kind:
                    symbol.members.append(index)

    def bind_rest(self, design: Design) -> None:
        """Bind all but the slots and modules, which are needed to build the rest."""
        self.bind("secret", design.secrets)
        self.bind("network", design.networks)
        self.bind("side channel", design.side_channels)
        self.bind("residue", design.residues)
        self.bind("event", design.events)
        self.bind("capability", design.capabilities)

    def resolve(self, token: Token, *kinds: Sort, keywords: tuple[str, ...] = ()) -> Symbol | None:
        """None, with the mistake reported, unless the name stands for things of one of these kinds.

        `keywords` could stand in the same place, so the name may be a slip for one.
        """
        if token.type == "INSTANCE" and not self._is_instance(token):
            return None
        symbol = self.spaces[space_of(kinds[0])].get(token.name)
        if symbol is not None:
            symbol.mentions.append(token)
            symbol.is_used = True
            if symbol.kind in kinds:
                return symbol
        if not token.text or token.name in self.doubts.names or token.text in RESERVED_WORDS:
            return None
        if symbol is not None:
            wanted = listed([with_article(kind) for kind in kinds], "or")
            message = f"{quoted(token.text)} is {symbol.description}, but {wanted} is needed here"
            self.log.error("unknown-name", message, token.span, symbol.note)
        elif not self.doubts.any_name and not self.log.is_silenced(token.span):
            self._report_unknown(token, kinds, keywords)
        return None

    def stands_for(self, symbol: Symbol, kind: Sort) -> Sequence[int]:
        """The things of a kind that a symbol stands for, where those are listed."""
        if symbol.kind == kind:
            return symbol.members
        modules = symbol.members
        if symbol.kind == "slot":
            modules = [module for slot in symbol.members for module in self._residents[slot]]
        if kind == "module":
            return modules
        return [secret for module in modules if (secret := self._own_secrets[module]) is not None]

    def members(self, token: Token, kind: Sort, keywords: tuple[str, ...] = ()) -> Sequence[int]:
        """What one name in a list stands for. It is empty only after a mistake, which is reported."""
        symbol = self.resolve(token, kind, *_STAND_INS.get(kind, ()), keywords=keywords)
        if symbol is None:
            return ()
        self.log.count_matches(len(self.stands_for(symbol, "module" if kind == "secret" else kind)), token)
        members = self.stands_for(symbol, kind)
        if not members and not (self.doubts.modules or (symbol.kind == "slot" and self.doubts.wiring)):
            self._report_empty(token, symbol, kind)
        return members

    def expand(self, tokens: Iterable[Token], kind: Sort, *keywords: str) -> tuple[int, ...] | None:
        """What a list of names stands for, in order of index and once each. None after a mistake."""
        groups = [self.members(token, kind, keywords) for token in tokens]
        return tuple(sorted(set[int]().union(*groups))) if all(groups) else None

    def _add(self, name: str, sort: Sort, kind: Sort, span: Span) -> Symbol:
        siblings = self.by_sort[sort]
        members = [] if space_of(sort) == "shared" else [len(siblings)]
        symbol = self.spaces[space_of(sort)][name] = Symbol(name, sort, kind, span, members)
        siblings.append(symbol)
        return symbol

    def _is_instance(self, token: Token) -> bool:
        """Whether `M@S` exists. Its two halves count as mentions of M and of S."""
        first, second = token.parts()
        module, slot = self.resolve(first, "module"), self.resolve(second, "slot")
        if token.name in self.spaces["shared"]:
            return True
        if module and slot and not self.doubts.wiring:
            known = [each.name for each in self.all("instance") if each.name.startswith(f"{module.name}@")]
            otherwise = "a tag" if module.sort == "tag" else "not placed, so it needs no `@`"
            what = f"placed as {listed([*map(quoted, known)])}" if known else otherwise
            message = f"there is no instance {quoted(token.text)}: {quoted(first.text)} is {what}"
            self.log.error("unknown-name", message, token.span, module.note)
        return False

    def _report_empty(self, token: Token, symbol: Symbol, kind: Sort) -> None:
        name = quoted(token.text)
        if kind != "secret":
            self.log.error("structure", f"{name} stands for no {kind}", token.span, symbol.note)
            return
        which = "" if symbol.sort in ("module", "instance") else "every module of "
        message = f"{which}{name} is stateless, so there is no secret of its own"
        hint = "; name a declared secret itself, not its holder" if self.all("secret") else ""
        self.log.error("goal", message + hint, token.span, symbol.note)

    def _report_unknown(self, token: Token, kinds: tuple[Sort, ...], keywords: tuple[str, ...]) -> None:
        space, span = space_of(kinds[0]), token.span
        if (space, token.name) in self._unknown:
            self.log.add_note(self._unknown[space, token.name], Note("it is used here too", span))
            return
        what = kinds[0] if len(kinds) <= 3 else "name"
        known = [*(name for name, symbol in self.spaces[space].items() if symbol.kind in kinds), *keywords]
        self.log.unknown("unknown-name", f"unknown {what} {quoted(token.text)}", token, known)
        if span in self.log.errors:
            self._unknown[space, token.name] = span
