"""Slots and modules: their options, what `amend` adds to those, and the instances of placed modules."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from fpgasec.model.design import Module, Slot
from fpgasec.model.imports import Parsed
from fpgasec.model.names import Names, Sort, Symbol, sort_of
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import quoted
from fpgasec.syntax.limits import MAX_MODULES
from fpgasec.syntax.tokens import Token


class Options(NamedTuple):
    """The options on one line."""

    keywords: frozenset[str]
    configures: tuple[int, ...]
    tags: tuple[str, ...]


class Placement:
    def __init__(self, parsed: Parsed, names: Names) -> None:
        self.parsed = parsed
        self.names = names
        self.log = names.log
        self.options: defaultdict[Symbol, list[Options]] = defaultdict(list)
        self.slots: list[Slot] = []
        self.modules: list[Module] = []
        self.secrets = 0

        # Slots come first, as their tags say where modules are placed and what those configure.
        for slots in parsed.all(tree.Slots):
            self.add_options(self.symbols(slots.names), slots.options, slots.keyword)
        self.amend("slot")
        self.slots += [Slot(symbol.name, self.tags(symbol), symbol.span) for symbol in names.all("slot")]
        names.bind("slot", self.slots)
        for modules in parsed.all(tree.Modules):
            self.add_options(self.symbols(modules.names), modules.options, modules.keyword)
        self.amend("module")
        for modules in parsed.all(tree.Modules):
            self.place(modules)
        names.bind("module", self.modules)
        self.amend("network")

    def symbols(self, tokens: Iterable[Token]) -> list[Symbol]:
        return [symbol for token in tokens if (symbol := self.names.declared.get(token))]

    def tags(self, symbol: Symbol) -> tuple[str, ...]:
        return tuple(dict.fromkeys(tag for options in self.options[symbol] for tag in options.tags))

    def add_options(self, symbols: list[Symbol], nodes: Sequence[tree.Option], place: Token) -> None:
        self.log.refuse_repeats((node.keyword for node in nodes), "{} is given twice")
        configured = [name for node in nodes if node.keyword.type == "CONFIGURES" for name in node.names]
        tags = [name for node in nodes if node.keyword.type == "TAGS" for name in node.names]
        configures = self.names.expand(configured, "slot")
        self.names.doubts.wiring |= configures is None
        keywords = frozenset(node.keyword.type for node in nodes)
        options = Options(keywords, configures or (), tuple(tag.name for tag in self.symbols(tags)))
        self.log.count_matches(len(symbols) * max(1, len(options.configures) + len(tags)), place)
        for symbol in symbols:
            self.options[symbol].append(options)

    def amend(self, sort: Sort) -> None:
        nodes = [node for node in self.parsed.all(tree.Amend) if sort_of(node.sort) == sort]
        candidates = self.names.all(sort)
        for token in (token for node in nodes for token in node.patterns if token.type == "PATTERN"):
            self.log.count_matches(len(candidates) * len(token.text), token)
        for node in nodes:
            groups = [self.amended(token, sort, candidates) for token in node.patterns]
            if not all(groups):
                self.names.doubts.everything()
            symbols = list(dict.fromkeys(symbol for group in groups for symbol in group))
            self.add_options(symbols, node.options, node.keyword)

    def amended(self, token: Token, sort: Sort, candidates: list[Symbol]) -> list[Symbol]:
        """What one name or pattern of an `amend` stands for. It is empty only after a mistake."""
        name, pattern = quoted(token.text), token.name
        if "@" in pattern:
            message = f"{name} cannot be amended: the instances of a module share its options"
            self.log.error("structure", message, token.span, replacements=[pattern.split("@")[0]])
        elif token.type == "PATTERN":
            # Neither a name nor a pattern can hold a sign that `fnmatch` knows, but for `*`.
            found = self.names.patterns[token] = [s for s in candidates if fnmatchcase(s.name, pattern)]
            if not found and not self.names.doubts.any_name and not self.names.doubts.names:
                near = any(fnmatchcase(each.name.casefold(), pattern.casefold()) for each in candidates)
                hint = "; case matters" if near else ""
                self.log.error("unknown-name", f"the pattern {name} matches no {sort}{hint}", token.span)
            return found
        elif symbol := self.names.resolve(token, sort):
            if symbol.sort == sort:
                return [symbol]
            message = f"{name} is a tag, but `amend` takes declared names and patterns"
            self.log.error("unknown-name", message, token.span, symbol.note)
        return []

    def place(self, node: tree.Modules) -> None:
        slots = self.names.expand(node.slots, "slot")
        is_placed = slots is not None and (
            len(node.slots) > 1 or self.slots[slots[0]].name != node.slots[0].name
        )
        if slots is None:
            # A nameless slot keeps the modules in the design, so that the rules about them are still checked.
            self.names.doubts.wiring = True
            slots = (len(self.slots),)
            self.slots.append(Slot("", (), node.slots[0].span))
        is_io = node.keyword.type == "IO"
        for symbol in self.symbols(node.names):
            if len(self.modules) + len(slots) > MAX_MODULES:
                self.log.exceed(MAX_MODULES, "modules, counting each instance", symbol.span)
            lines, tags = self.options[symbol], self.tags(symbol)
            keywords = {keyword for options in lines for keyword in options.keywords}
            configures = tuple(sorted({slot for options in lines for slot in options.configures}))
            self.log.count_matches((len(slots) - 1) * (len(tags) + len(configures)), symbol.span)
            relays, secret = "RELAYS" in keywords, None if "STATELESS" in keywords else self.secrets
            self.secrets += secret is not None
            for slot in slots:
                name = f"{symbol.name}@{self.slots[slot].name}" if is_placed else symbol.name
                self.modules.append(
                    Module(name, symbol.name, slot, is_io, relays, secret, configures, tags, symbol.span)
                )
