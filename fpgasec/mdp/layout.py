"""Which variables a design's states have, and how they are packed into one integer of any width.

Each slot has the position of its loaded module and, just above that, a bit for whether it is held. Each
module has a bit for a tampered bitstream, each secret the place of its stolen copy, and each capability a
bit. No variable crosses a 64-bit boundary, so kernels can treat a state as an array of words.
"""

from dataclasses import dataclass

from fpgasec.mdp.variables import Fact, Role, Value, Variable
from fpgasec.model.design import Design

WORD_BITS = 64
NOWHERE = 0
LEAKED = 1
FIRST_SLOT_PLACE = 2

_FLAG = (False, True)


def place_of(slot: int) -> int:
    return FIRST_SLOT_PLACE + slot


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    bits: int
    residents: tuple[tuple[int, ...], ...]
    """For each slot, its modules. `loaded` holds a position in this."""
    slot_of: tuple[int, ...]
    position: tuple[int, ...]
    """For each module, where it stands among its slot's residents."""
    loaded: tuple[Variable, ...]
    held: tuple[Variable, ...]
    controlled: tuple[Variable, ...]
    tampered: tuple[Variable, ...]
    copy: tuple[Variable, ...]
    acquired: tuple[Variable, ...]
    places: tuple[str, ...]
    """The values of each `copy`."""
    place_width: int
    copy_ones: int
    """The lowest bit of each `copy`."""

    @property
    def words(self) -> int:
        return -(-self.bits // WORD_BITS)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Those that have bits of their own, in the order of these."""
        slots = (part for slot in self.controlled for part in slot.parts)
        return (*slots, *self.tampered, *self.copy, *self.acquired)

    def is_loaded(self, module: int) -> Fact:
        return Fact(self.loaded[self.slot_of[module]], self.position[module])

    def is_controlled(self, module: int) -> Fact:
        slot = self.slot_of[module]
        return Fact(self.controlled[slot], self.position[module] | 1 << self.loaded[slot].width)

    def is_held(self, slot: int) -> Fact:
        return Fact(self.held[slot], 1)

    def copies_at(self, state: int, place: int) -> int:
        """The lowest bit of each `copy` that holds the place, found for all of them at once."""
        tops = self.copy_ones << self.place_width - 1
        below, differing = tops - self.copy_ones, state ^ place * self.copy_ones
        return (tops & ~((differing & below) + below | differing)) >> self.place_width - 1


def lay_out(design: Design) -> Layout:
    used = 0

    def allocate(width: int) -> int:
        nonlocal used
        if used % WORD_BITS + width > WORD_BITS:
            used += -used % WORD_BITS
        used += width
        return used - width

    def declare(role: Role, owners: list[str], values: tuple[Value, ...]) -> tuple[Variable, ...]:
        width = (len(values) - 1).bit_length()
        return tuple(
            Variable(role, index, f"{role}({owner})", allocate(width), width, values)
            for index, owner in enumerate(owners)
        )

    residents: list[list[int]] = [[] for _ in design.slots]
    position = []
    for index, module in enumerate(design.modules):
        position.append(len(residents[module.slot]))
        residents[module.slot].append(index)
    controlled = []
    for index, slot in enumerate(design.slots):
        names = tuple(design.modules[module].name for module in residents[index])
        width = (len(names) - 1).bit_length()
        offset = allocate(width + 1)
        loaded = Variable("loaded", index, f"loaded({slot.name})", offset, width, names)
        held = Variable("held", index, f"held({slot.name})", offset + width, 1, _FLAG)
        name = f"controlled({slot.name})"
        controlled.append(Variable("controlled", index, name, offset, width + 1, parts=(loaded, held)))
    places = ("nowhere", "leaked", *(f"in {slot.name}" for slot in design.slots))
    tampered = declare("tampered", [module.name for module in design.modules], _FLAG)
    copy = declare("copy", [secret.name for secret in design.secrets], places)
    acquired = declare("acquired", [capability.name for capability in design.capabilities], _FLAG)
    return Layout(
        bits=used,
        residents=tuple(map(tuple, residents)),
        slot_of=tuple(module.slot for module in design.modules),
        position=tuple(position),
        loaded=tuple(slot.parts[0] for slot in controlled),
        held=tuple(slot.parts[1] for slot in controlled),
        controlled=tuple(controlled),
        tampered=tampered,
        copy=copy,
        acquired=acquired,
        places=places,
        place_width=(len(places) - 1).bit_length(),
        copy_ones=sum(1 << variable.offset for variable in copy),
    )
