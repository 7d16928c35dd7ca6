"""Which actions differ only by a like region or by an instance. Regions are alike if the same modules fit."""

from collections.abc import Hashable
from typing import assert_never

from fpgasec.model.actions import Action, Kind
from fpgasec.model.design import Design


def like_actions(design: Design) -> list[int]:
    """For each action, the first that is like it."""
    placed: list[set[str]] = [set() for _ in design.slots]
    for module in design.modules:
        if module.name != module.placed_name:
            placed[module.slot].add(module.placed_name)
    slots = {slot: frozenset(names) for slot, names in enumerate(placed) if names}
    modules = {index: module.placed_name for index, module in enumerate(design.modules)}

    def operands(action: Action) -> Hashable:
        subject, via = action.subject, action.via
        target = None if action.target is None else slots.get(action.target, action.target)
        match action.kind:
            case Kind.RECONFIGURE:
                event = design.events[subject]
                return event.name, event.is_each and modules[event.modules[0]]
            case Kind.TAMPER_BITSTREAM:
                return modules[subject], via is not None and modules.get(via)
            case Kind.TAMPER_MODULE | Kind.EXTRACT | Kind.EAVESDROP | Kind.RECOVER | Kind.LEAK:
                return modules[subject], target, via, action.secret
            case Kind.TRANSFER:
                return slots.get(subject, subject), target, via
            case Kind.ACQUIRE:
                return subject
        assert_never(action.kind)

    first: dict[Hashable, int] = {}
    return [first.setdefault((each.kind, operands(each)), index) for index, each in enumerate(design.actions)]
