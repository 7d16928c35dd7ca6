"""What each name stands for, where it is used, and what earlier mistakes leave in doubt."""

from dataclasses import dataclass, field
from typing import Literal

from fpgasec.model.design import Design
from fpgasec.syntax.diagnostics import Note, listed, quoted
from fpgasec.syntax.keywords import RESERVED_WORDS
from fpgasec.syntax.log import Log
from fpgasec.syntax.source import Span
from fpgasec.syntax.tokens import Token

Sort = Literal["slot", "module", "network", "side channel", "event", "tag", "scenario", "mitigation"]


@dataclass(slots=True, eq=False)
class Symbol:
    name: str
    sort: Sort
    index: int
    """Into the design's tuple of this sort. A tag has none."""
    span: Span
    modules: list[int] = field(default_factory=list)
    """What a module's or a tag's name stands for."""
    mentions: list[Token] = field(default_factory=list)
    """Declarations and uses alike."""
    is_used: bool = False


@dataclass(slots=True)
class Doubts:
    """What a reported mistake may have changed. A complaint that rests on it would only be an echo."""

    any_name: bool = False
    names: set[str] = field(default_factory=set)
    modules: bool = False
    """Which modules there are, and their tags and secrets."""
    wiring: bool = False
    """Which slot a module is in or configures, and the links."""
    loads: bool = False
    """What the events load."""

    def everything(self) -> None:
        self.modules = self.wiring = self.loads = True


def space_of(sort: Sort) -> str:
    return sort if sort in ("scenario", "mitigation") else "shared"


def with_article(sort: str) -> str:
    return f"an {sort}" if sort[0] in "aeiou" else f"a {sort}"


class Names:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.doubts = Doubts()
        self.spaces: dict[str, dict[str, Symbol]] = {"shared": {}, "scenario": {}, "mitigation": {}}
        self.by_sort: dict[Sort, list[Symbol]] = {}
        self._unknown: dict[tuple[str, str], Span] = {}

    @classmethod
    def of(cls, design: Design, log: Log) -> "Names":
        """The names that a selector can use, in a design that is already checked."""
        names = cls(log)
        for slot in design.slots:
            names._add(slot.name, "slot", slot.span)
        for index, module in enumerate(design.modules):
            names._add(module.name, "module", module.span).modules.append(index)
            for tag in module.tags:
                (names.spaces["shared"].get(tag) or names._add(tag, "tag", module.span)).modules.append(index)
        for network in design.networks:
            names._add(network.name, "network", network.span)
        for channel in design.side_channels:
            names._add(channel.name, "side channel", channel.span)
        for event in design.events:
            names._add(event.name, "event", event.span)
        return names

    def all(self, *sorts: Sort) -> list[Symbol]:
        return [symbol for sort in sorts for symbol in self.by_sort.get(sort, ())]

    def declare(self, token: Token, sort: Sort) -> Symbol | None:
        """None if the name is missing or taken. A tag is declared by each module that has it."""
        if not token.text:
            return None
        symbol = self.spaces[space_of(sort)].get(token.name)
        if symbol is None:
            symbol = self._add(token.name, sort, token.span)
        elif not sort == symbol.sort == "tag":
            message = f"{quoted(token.text)} is already the name of {with_article(symbol.sort)}"
            self.log.error("duplicate", message, token.span, Note("it is declared here", symbol.span))
            self.doubts.names.add(token.name)
            return None
        symbol.mentions.append(token)
        return symbol

    def resolve(self, token: Token, *sorts: Sort, keywords: tuple[str, ...] = ()) -> Symbol | None:
        """None, with the mistake reported, unless the name is of one of these sorts.

        `keywords` could stand in the same place, so the name may be a slip for one.
        """
        symbol = self.spaces[space_of(sorts[0])].get(token.name)
        if symbol is not None:
            symbol.mentions.append(token)
            symbol.is_used = True
            if symbol.sort in sorts:
                return symbol
        if not token.text or token.name in self.doubts.names or token.text in RESERVED_WORDS:
            return None
        if symbol is not None:
            wanted = listed([with_article(sort) for sort in sorts], "or")
            message = f"{quoted(token.text)} is {with_article(symbol.sort)}, but {wanted} is needed here"
            self.log.error("unknown-name", message, token.span, Note("it is declared here", symbol.span))
        elif not self.doubts.any_name and not self.log.is_silenced(token.span):
            self._report_unknown(token, sorts, keywords)
        return None

    def modules(self, tokens: tuple[Token, ...]) -> tuple[int, ...] | None:
        """What some modules and tags stand for, or None if one of them is neither."""
        symbols = [self.resolve(token, "module", "tag") for token in tokens]
        modules: set[int] = set()
        for symbol in filter(None, set(symbols)):
            self.log.count_matches(len(symbol.modules), tokens[0])
            modules.update(symbol.modules)
        return tuple(sorted(modules)) if all(symbols) else None

    def _add(self, name: str, sort: Sort, span: Span) -> Symbol:
        siblings = self.by_sort.setdefault(sort, [])
        symbol = self.spaces[space_of(sort)][name] = Symbol(name, sort, len(siblings), span)
        siblings.append(symbol)
        return symbol

    def _report_unknown(self, token: Token, sorts: tuple[Sort, ...], keywords: tuple[str, ...]) -> None:
        key, span = (space_of(sorts[0]), token.name), token.span
        if key in self._unknown:
            self.log.add_note(self._unknown[key], Note("it is used here too", span))
            return
        what = listed(sorts, "or") if len(sorts) < 3 else "name"
        known = [*(symbol.name for symbol in self.all(*sorts)), *keywords]
        self.log.unknown("unknown-name", f"unknown {what} {quoted(token.text)}", token.name, span, known)
        if span in self.log.errors:
            self._unknown[key] = span
