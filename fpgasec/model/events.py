"""Events, and whether they start the design and load every module."""

from fpgasec.model.design import START_EVENT, Event
from fpgasec.model.placement import Placement
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import Note, listed, quoted
from fpgasec.syntax.limits import MAX_ACTIONS
from fpgasec.syntax.log import nearest
from fpgasec.syntax.tokens import Token


class Events:
    def __init__(self, placement: Placement) -> None:
        self.parsed, self.names, self.log = placement.parsed, placement.names, placement.log
        self.slots, self.modules, self.doubts = placement.slots, placement.modules, placement.names.doubts
        self.all: list[Event] = []
        nodes = list(self.parsed.all(tree.Event))
        self.members = {
            token: self.names.members(token, "module") for node in nodes for token in node.modules
        }
        self.doubts.loads |= not all(self.members.values())
        for node in nodes:
            self.add(node)
        start = next((index for index, event in enumerate(self.all) if event.name == START_EVENT), None)
        if start is None:
            self.report_missing_start()
        elif not self.doubts.loads:
            self.check_coverage(self.all[start])
        self.start = start or 0

    def add(self, node: tree.Event) -> None:
        only_by = self.names.expand(node.only_by, "module") or ()
        modules = self.loaded_by(node)
        if not node.modules:
            self.refuse(f"the event {quoted(node.name.text)} loads no module", node.name)
        if node.each and node.name.name == START_EVENT:
            self.refuse(f"`{START_EVENT}` cannot be an `each` event: it fills every slot at once", node.each)
        if symbol := self.names.declared.get(node.name):
            is_each = bool(node.each and modules)
            count = len(modules) if is_each else 1
            if len(self.all) + count > MAX_ACTIONS:
                self.log.exceed(MAX_ACTIONS, "actions", symbol.span)
            self.log.count_matches((count - 1) * len(only_by), symbol.span)
            loads = [(module,) for module in modules] if is_each else [modules]
            self.all += [Event(symbol.name, loaded, only_by, is_each, symbol.span) for loaded in loads]

    def loaded_by(self, node: tree.Event) -> tuple[int, ...]:
        """In the order written. A module counts once, though a tag or a slot may bring it in again."""
        named_by: dict[int, Token] = {}
        occupant: dict[int, int] = {}
        for token in node.modules:
            for module in self.members[token]:
                named_by.setdefault(module, token)
                slot = self.modules[module].slot
                other = occupant.setdefault(slot, module)
                earlier = named_by[other]
                if node.each or not self.slots[slot].name:
                    continue
                if other != module:
                    both = listed([quoted(self.modules[each].name) for each in (other, module)])
                    cause = f"{both} are both in `{self.slots[slot].name}`"
                elif earlier is not token and earlier.name == token.name:
                    cause = f"{quoted(token.text)} is listed twice"
                else:
                    continue
                is_group = earlier is token and node.name.name != START_EVENT
                cure = "; write `each` before `{` for one event a module" if is_group else ""
                notes = [] if earlier is token else [Note("the other is here", earlier.span)]
                message = f"an event loads at most one module a slot, but {cause}{cure}"
                self.log.error("structure", message, token.span, *notes)
        return tuple(named_by)

    def refuse(self, message: str, token: Token) -> None:
        self.doubts.loads = True
        self.log.error("structure", message, token.span)

    def report_missing_start(self) -> None:
        if self.doubts.any_name or START_EVENT in self.doubts.names:
            return
        message = f"there is no event `{START_EVENT}`, which must say what each slot holds at the start"
        spans = {event.name: event.span for event in self.all}
        if slip := nearest(START_EVENT, spans):
            message += f"; is {quoted(slip)} meant to be it?"
            self.log.error("structure", message, spans[slip], replacements=[START_EVENT])
        elif "" not in (node.name.text for node in self.parsed.all(tree.Event)):
            self.log.error("structure", message, self.parsed.files[0].source.start)

    def check_coverage(self, start: Event) -> None:
        filled = {self.modules[module].slot for module in start.modules}
        empty = {index: slot for index, slot in enumerate(self.slots) if slot.name and index not in filled}
        if empty and all(self.slots[slot].name for slot in filled):
            which = listed([quoted(slot.name) for slot in empty.values()])
            note = Note("the slot is declared here", next(iter(empty.values())).span)
            message = f"`{START_EVENT}` must fill every slot, but leaves {which} empty"
            self.log.error("structure", message, start.span, note)
        loaded = {module for event in self.all for module in event.modules}
        excused = set(empty)
        for index, module in enumerate(self.modules):
            if index in loaded:
                continue
            if module.slot in excused and start.span in self.log.errors:
                # Filling the empty slot with this module would mend both.
                excused.remove(module.slot)
            else:
                self.log.error("structure", f"no event loads the module {quoted(module.name)}", module.span)
