"""One step of an attack in plain words, and where in the design it happens."""

from collections.abc import Container, Sequence
from typing import assert_never

from fpgasec.mdp.table import Mdp
from fpgasec.model.actions import Action, Kind
from fpgasec.results.attack import Change
from fpgasec.results.structure import THE_OUTSIDE, THE_STORAGE
from fpgasec.syntax.diagnostics import listed


def narrate(
    mdp: Mdp, action: Action, before: int, change: Change, held: Sequence[int], own_secrets: Container[str]
) -> tuple[str, str | None, str | None]:
    """The words, source and target of an action that made this `change` to the state `before` it.

    `held` has the slots whose control let it apply, and `own_secrets` the secrets named after a module.
    """
    design, layout, subject = mdp.design, mdp.layout, action.subject
    name, target, via, secret = action.operands

    def slot_of(module: int) -> str:
        return design.place_name(design.modules[module].slot)

    def taken(preposition: str) -> str:
        is_own = design.modules[subject].secret == action.secret
        return f"the secret of {name}" if is_own else f"the secret {secret} {preposition} {name}"

    def relay_in(slot: int) -> str | None:
        """The module that passes data on from a slot that the attacker does not hold."""
        loaded = layout.loaded[slot]
        return None if layout.held[slot].read(before) else str(loaded.values[loaded.read(before)])

    of = " of" if all(each in own_secrets for each in change.copies) else ""
    cargo = f"the secret{'s' * (len(change.copies) > 1)}{of} {listed([*change.copies], most=4)}"
    match action.kind:
        case Kind.RECONFIGURE:
            guards = design.events[subject].only_by
            trigger = next((each for each in guards if layout.is_controlled(each).holds(before)), None)
            how = "Trigger or wait for" if trigger is None else f"Make {design.modules[trigger].name} trigger"
            words = f"{how} {name}, which loads {listed(change.loaded, most=4)}"
            if change.controlled:
                words += f", and so gain control of {listed(change.controlled, most=4)}"
            return words, None if trigger is None else slot_of(trigger), None
        case Kind.TAMPER_BITSTREAM if via == THE_STORAGE:
            return f"Tamper with the bitstream of {name} in storage", via, slot_of(subject)
        case Kind.TAMPER_BITSTREAM:
            words = f"Make {via} rewrite the stored bitstream of {name}"
            return words, slot_of(action.via or 0), slot_of(subject)
        case Kind.TAMPER_MODULE if via == THE_OUTSIDE:
            return f"Take control of {name} from outside", via, slot_of(subject)
        case Kind.TAMPER_MODULE:
            source = design.place_name(held[0]) if held else None
            words = f"Take control of {name}{f' from {source},' if source else ''} over {via}"
            return words, source, slot_of(subject)
        case Kind.EXTRACT:
            return f"Extract {taken('from')}", slot_of(subject), slot_of(subject)
        case Kind.EAVESDROP:
            return f"Overhear {taken('in')} from {target}, through {via}", slot_of(subject), target
        case Kind.RECOVER:
            words = f"From {target}, recover {taken('held by')} out of the residue {via}"
            return words, slot_of(subject), target
        case Kind.TRANSFER:
            verb = f"Let {relay} relay" if (relay := relay_in(subject)) else "Move"
            return f"{verb} {cargo} from {name} to {target}, over {via}", name, target
        case Kind.LEAK:
            relayed = ", which relays it" if relay_in(design.modules[subject].slot) else ""
            return f"Leak {cargo} through {name}{relayed}", slot_of(subject), THE_OUTSIDE
        case Kind.ACQUIRE:
            title = design.capabilities[subject].title
            return f"Acquire {name}: {title}" if title else f"Acquire {name}", None, None
    assert_never(action.kind)
