"""The hardware of a design: its slots, modules, links and events."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, permutations

from fpgasec.model.actions import OUTSIDE
from fpgasec.model.catalogue import list_actions
from fpgasec.model.design import START_EVENT, Design, Event, Module, Network, Secret, Slot
from fpgasec.model.imports import Program
from fpgasec.model.names import Names, Sort, Symbol
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import Note, listed, quoted
from fpgasec.syntax.limits import MAX_LINKS, MAX_MITIGATIONS, MAX_MODULES, MAX_SCENARIOS, MAX_SLOTS
from fpgasec.syntax.log import nearest
from fpgasec.syntax.reading import start_of
from fpgasec.syntax.tokens import Token

_MOST: dict[Sort, int] = {
    "slot": MAX_SLOTS,
    "module": MAX_MODULES,
    "scenario": MAX_SCENARIOS,
    "mitigation": MAX_MITIGATIONS,
}


def check_structure(program: Program, names: Names) -> tuple[Design, dict[Token, Symbol]]:
    """A design without scenarios and mitigations, and the symbol that each declaring name got."""
    _doubt_what_is_unread(program, names)
    structure = _Structure(program, names)
    return structure.design(), structure.declared


def title_of(token: Token | None) -> str | None:
    return token.unquoted if token else None


def _doubt_what_is_unread(program: Program, names: Names) -> None:
    doubts = names.doubts
    if program.is_incomplete:
        doubts.any_name = True
        doubts.everything()
    for damage in (damage for file in program.files for damage in file.damage):
        match damage.declaration and damage.declaration.type:
            case "NETWORK" | "SIDECHANNEL":
                doubts.wiring = True
            case "EVENT":
                doubts.loads = True
            case "SLOT" | "MODULE" | "IO" | "DESIGN" | "IMPORT" | None:
                doubts.everything()
        if damage.declaration is None or damage.declaration.type not in ("SCENARIO", "MITIGATION"):
            doubts.names.update(token.name for token in damage.skipped)


class _Structure:
    def __init__(self, program: Program, names: Names) -> None:
        self.program = program
        self.names = names
        self.log = names.log
        self.doubts = names.doubts
        self.declared: dict[Token, Symbol] = {}
        for declaration in program.declarations:
            for token, sort in _declared_by(declaration):
                self.declare(token, sort)
        self.slots = [Slot(symbol.name, (), symbol.span) for symbol in names.all("slot")]
        self.secrets: list[Secret] = []
        self.modules = [module for node in program.all(tree.Modules) for module in self.place(node)]
        self.links = 0

    def declare(self, token: Token, sort: Sort) -> None:
        symbol = self.names.declare(token, sort)
        if symbol is None:
            if sort not in ("scenario", "mitigation"):
                self.doubts.everything()
            return
        if symbol.index == _MOST.get(sort):
            self.log.exceed(symbol.index, f"{sort}s", token.span)
        if sort == "module":
            symbol.modules.append(symbol.index)
        self.declared[token] = symbol

    def design(self) -> Design:
        networks: dict[str, list[Network]] = {"NETWORK": [], "SIDECHANNEL": []}
        for node in self.program.all(tree.Network):
            links = self.links_of(node)
            if symbol := self.declared.get(node.name):
                networks[node.keyword.type].append(Network(symbol.name, links, (), symbol.span))
        events = [event for node in self.program.all(tree.Event) if (event := self.event(node))]
        heading = next(self.program.all(tree.Design), None)
        design = Design(
            name=heading.name.name if heading else self.program.files[0].source.path.stem,
            title=title_of(heading.title) if heading else None,
            unit=None,
            slots=tuple(self.slots),
            modules=tuple(self.modules),
            secrets=tuple(self.secrets),
            networks=tuple(networks["NETWORK"]),
            side_channels=tuple(networks["SIDECHANNEL"]),
            residues=(),
            capabilities=(),
            events=tuple(events),
            start_event=self.check_loading(events),
            actions=(),
            scenarios=(),
            mitigations=(),
            sources=tuple(file.source for file in self.program.files),
        )
        return replace(design, actions=list_actions(design, self.log))

    def slot(self, token: Token, *keywords: str) -> int | None:
        symbol = self.names.resolve(token, "slot", keywords=keywords)
        self.doubts.wiring |= symbol is None
        return symbol.index if symbol else None

    def place(self, node: tree.Modules) -> Iterator[Module]:
        slot = self.slot(node.slot)
        if slot is None:
            # A nameless slot keeps the modules in the design, so that the rules about them are still checked.
            slot = len(self.slots)
            self.slots.append(Slot("", (), node.slot.span))
        options = self.options(node)
        configured = [self.slot(token) for token in options.get("CONFIGURES", ())]
        configures = tuple(sorted({index for index in configured if index is not None}))
        tags = {tag.name: tag for token in options.get("TAGS", ()) if (tag := self.declared.get(token))}
        symbols = [self.declared[token] for token in node.names if token in self.declared]
        self.log.count_matches(len(symbols) * (len(tags) + len(configures)), node.slot)
        for tag in tags.values():
            tag.modules += [symbol.index for symbol in symbols]
        is_io, has_secret, tag_names = node.keyword.type == "IO", "STATELESS" not in options, tuple(tags)
        for symbol in symbols:
            secret = len(self.secrets) if has_secret else None
            self.secrets += [Secret(symbol.name, (symbol.index,), symbol.span)] * has_secret
            yield Module(
                symbol.name, symbol.name, slot, is_io, False, secret, configures, tag_names, symbol.span
            )

    def options(self, node: tree.Modules) -> dict[str, list[Token]]:
        first: dict[str, Token] = {}
        names: dict[str, list[Token]] = {}
        for keyword, given in node.options:
            if first.setdefault(keyword.type, keyword) is not keyword:
                message = f"{quoted(keyword.text)} is given twice"
                self.log.repeated(message, keyword.span, first[keyword.type].span)
            names.setdefault(keyword.type, []).extend(given)
        return names

    def links_of(self, node: tree.Network) -> tuple[tuple[int, int], ...]:
        links: dict[tuple[int, int], None] = {}
        for item in node.links:
            ends = [self.end(token, node) for token in item.ends]
            self.links += len(ends) * (len(ends) - 1) if isinstance(item, tree.Mesh) else len(item.arrows)
            if self.links > MAX_LINKS:
                self.log.exceed(MAX_LINKS, "links", item.ends[0].through(item.ends[-1]))
            pairs = self.mesh(item, ends) if isinstance(item, tree.Mesh) else self.chain(item, ends)
            links.update(dict.fromkeys(pairs))
        return tuple(links)

    def end(self, token: Token, node: tree.Network) -> int | None:
        may_listen = node.keyword.type == "SIDECHANNEL"
        if token.type != "OUTSIDE":
            return self.slot(token, "outside") if may_listen else self.slot(token)
        if may_listen:
            return OUTSIDE
        self.bad_link("a network cannot reach `outside`; only an `io` module or a side channel can", token)
        return None

    def chain(self, chain: tree.Chain, ends: list[int | None]) -> Iterator[tuple[int, int]]:
        for index, (start, end) in enumerate(pairwise(ends)):
            is_both_ways = chain.arrows[index].type == "BOTH_WAYS"
            if start == OUTSIDE or (end == OUTSIDE and is_both_ways):
                outside = chain.ends[index + (start != OUTSIDE)]
                self.bad_link("`outside` can only listen, as in `A -> outside`", outside)
            elif start is not None and start == end:
                self.self_link(chain.ends[index + 1])
            elif start is not None and end is not None:
                yield from [(start, end), (end, start)][: 1 + is_both_ways]

    def mesh(self, mesh: tree.Mesh, ends: list[int | None]) -> Iterator[tuple[int, int]]:
        members: list[int] = []
        for token, end in zip(mesh.ends, ends, strict=True):
            if end == OUTSIDE:
                self.bad_link("`outside` can only listen, so it cannot be in a mesh", token)
            elif end in members:
                self.self_link(token)
            elif end is not None:
                members.append(end)
        return permutations(members, 2)

    def self_link(self, token: Token) -> None:
        self.bad_link(f"this links the slot {quoted(token.text)} to itself", token)

    def bad_link(self, message: str, token: Token) -> None:
        self.doubts.wiring = True
        self.log.error("structure", message, token.span)

    def event(self, node: tree.Event) -> Event | None:
        only_by = self.names.modules(node.only_by) or ()
        if not node.modules:
            self.doubts.loads = True
            self.log.error("structure", f"the event {quoted(node.name.text)} loads no module", node.name.span)
        loaded: dict[int, Token] = {}
        modules = []
        for token in node.modules:
            symbol = self.names.resolve(token, "module")
            if symbol is None:
                self.doubts.loads = True
                continue
            modules.append(symbol.index)
            slot = self.modules[symbol.index].slot
            if (other := loaded.setdefault(slot, token)) is not token and self.slots[slot].name:
                clash = f"{quoted(other.text)} and {quoted(token.text)} are both in `{self.slots[slot].name}`"
                cause = f"{quoted(token.text)} is listed twice" if other.name == token.name else clash
                message = f"an event loads at most one module a slot, but {cause}"
                self.log.error("structure", message, token.span, Note("the other is here", other.span))
        declared = self.declared.get(node.name)
        return Event(declared.name, tuple(modules), only_by, False, declared.span) if declared else None

    def check_loading(self, events: list[Event]) -> int:
        """The index of the start event."""
        start = next((index for index, event in enumerate(events) if event.name == START_EVENT), None)
        if start is None:
            self.report_missing_start(events)
        elif not self.doubts.loads:
            self.check_coverage(events, events[start])
        return start or 0

    def report_missing_start(self, events: list[Event]) -> None:
        if self.doubts.any_name or START_EVENT in self.doubts.names:
            return
        message = f"there is no event `{START_EVENT}`, which must say what each slot holds at the start"
        spans = {event.name: event.span for event in events}
        if slip := nearest(START_EVENT, spans):
            message += f"; is {quoted(slip)} meant to be it?"
            self.log.error("structure", message, spans[slip], replacements=[START_EVENT])
        elif "" not in (node.name.text for node in self.program.all(tree.Event)):
            self.log.error("structure", message, start_of(self.program.files[0].source))

    def check_coverage(self, events: list[Event], start: Event) -> None:
        filled = {self.modules[module].slot for module in start.modules}
        empty = {index: slot for index, slot in enumerate(self.slots) if slot.name and index not in filled}
        if empty and all(self.slots[slot].name for slot in filled):
            which = listed([quoted(slot.name) for slot in empty.values()])
            note = Note("the slot is declared here", next(iter(empty.values())).span)
            message = f"`{START_EVENT}` must fill every slot, but leaves {which} empty"
            self.log.error("structure", message, start.span, note)
        loaded = {module for event in events for module in event.modules}
        excused = set(empty)
        for index, module in enumerate(self.modules):
            if index in loaded:
                continue
            if module.slot in excused and start.span in self.log.errors:
                # Filling the empty slot with this module would mend both.
                excused.remove(module.slot)
            else:
                self.log.error("structure", f"no event loads the module {quoted(module.name)}", module.span)


def _declared_by(declaration: tree.Declaration) -> Iterator[tuple[Token, Sort]]:
    match declaration:
        case tree.Slots(_, names):
            yield from ((name, "slot") for name in names)
        case tree.Modules(_, names, _, options):
            yield from ((name, "module") for name in names)
            yield from ((tag, "tag") for keyword, tags in options if keyword.type == "TAGS" for tag in tags)
        case tree.Network(keyword, name):
            yield name, "network" if keyword.type == "NETWORK" else "side channel"
        case tree.Event(_, name):
            yield name, "event"
        case tree.Scenario(_, name):
            yield name, "scenario"
        case tree.Mitigation(_, name):
            yield name, "mitigation"
