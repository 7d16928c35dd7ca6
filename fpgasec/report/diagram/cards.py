"""The boxes of a diagram: each slot with its modules, and the outside with the attacker's capabilities."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fpgasec.report.diagram.shapes import Box, Group, Shape, Size, Text, diamond, flag, text_size, wrapped
from fpgasec.report.diagram.wiring import modules_by_slot
from fpgasec.results.attack import Situation
from fpgasec.results.structure import THE_OUTSIDE, Module, Structure

_PADDING, _DIAMOND, _CARGO = 6, 14, 42
_SHORTEST_COLUMN = 8
_WIDEST_ROW = 430


class Roles:
    """The paints that a state gives to modules, bitstreams, secrets and capabilities, as the stepper does."""

    def __init__(self, state: Situation) -> None:
        gained = (*state.controlled, *state.acquired)
        self.chip = dict.fromkeys(state.loaded, "loaded") | dict.fromkeys(gained, "controlled")
        self.bitstream = dict.fromkeys(state.tampered, "tampered")
        self.secret = dict.fromkeys(state.carried, "stolen") | dict.fromkeys(state.leaked, "leaked")
        self.copies = Counter([*state.carried.values(), *(THE_OUTSIDE for _ in state.leaked)])

    def mark(self, secret: str, x: float, y: float) -> Group:
        return Group([diamond(x, y, self.secret.get(secret, "secret"))], ("data-secret", secret))


class Chip(NamedTuple):
    """A module or a capability. `held` has each secret that is not its own, and the lines of its name."""

    name: str
    lines: Sequence[str]
    traits: str = ""
    own_secret: str | None = None
    held: Sequence[tuple[str, Sequence[str]]] = ()
    tags: Sequence[str] = ()

    @property
    def size(self) -> Size:
        width, height = text_size(*self.lines)
        width += text_size(f" {self.traits}".rstrip())[0] + _DIAMOND * bool(self.own_secret)
        below = text_size(*(line for _, lines in self.held for line in lines))
        return max(width, below[0] + _DIAMOND) + 18, height + below[1] + 5

    def draw(self, box: Box, roles: Roles) -> Group:
        x, y, right = box.x + 10, box.y + 10, box.x + box.width - _PADDING
        shapes: list[Shape] = [
            box._replace(role=roles.chip.get(self.name, "idle"), radius=3),
            flag(box, roles.bitstream.get(self.name, "intact")),
            Text(x, y, self.lines),
            Text(right - _DIAMOND * bool(self.own_secret), y, self.traits.splitlines(), "fill-muted", "end"),
        ]
        shapes += [roles.mark(self.own_secret, right - 5, y)] if self.own_secret else []
        y += text_size(*self.lines)[1]
        for secret, lines in self.held:
            shapes += [roles.mark(secret, x + 5, y), Text(x + _DIAMOND, y, lines, "fill-muted")]
            y += text_size(*lines)[1]
        title = " ".join([self.name, *(f"#{tag}" for tag in self.tags[:8])])
        return Group(shapes, ("data-chip", self.name), title)


class Card:
    """A place with its chips. These stand in rows on a card that `is_wide`, and else in columns."""

    def __init__(self, place: str, chips: Sequence[Chip], notes: Sequence[str], is_wide: bool) -> None:
        self.place, self.heading = place, _wrapped(place, is_wide)
        self.notes = [line for note in notes for line in _wrapped(note, is_wide)]
        heading_width, self.top = text_size(*self.heading, *self.notes)
        widest = max((chip.size[0] for chip in chips), default=0) + _PADDING
        upright = math.ceil(len(chips) / max(_SHORTEST_COLUMN, 2 * math.sqrt(len(chips))))
        self.columns = max(1, min(len(chips), int(_WIDEST_ROW // widest)) if is_wide else upright)
        self.rows = [chips[first : first + self.columns] for first in range(0, len(chips), self.columns)]
        self.heights = [max(chip.size[1] for chip in row) for row in self.rows]
        height = self.top + sum(self.heights) + 3 * len(self.rows) + 13
        self.size: Size = max(self.columns * widest, heading_width + _CARGO) + _PADDING, max(height, 40)

    def draw(self, box: Box, roles: Roles) -> Iterator[Shape]:
        x, y, copies = box.x + _PADDING, box.y + 14, roles.copies[self.place]
        role, cargo = ("outside", "fill-bad") if self.place == THE_OUTSIDE else ("slot", "fill-series-1")
        shapes: list[Shape] = [
            box._replace(role=role, radius=7),
            Text(x + 2, y, self.heading, bold=True),
            Text(x + 2, y + text_size(*self.heading)[1], self.notes, "fill-muted"),
            Text(box.x + box.width - _PADDING, y, [f"◆{copies}" if copies else ""], cargo, "end", bold=True),
        ]
        yield Group(shapes, ("data-place", self.place))
        y, pitch = box.y + self.top + 10, (box.width - _PADDING) / self.columns
        for row, height in zip(self.rows, self.heights, strict=True):
            for column, chip in enumerate(row):
                yield chip.draw(Box(x + column * pitch, y, pitch - _PADDING, height), roles)
            y += height + 3


def make_cards(structure: Structure, places: Sequence[str], is_wide: bool) -> dict[str, Card]:
    held: defaultdict[str, list[str]] = defaultdict(list)
    for secret, holders in structure.holders.items():
        for holder in holders:
            held[holder].append(secret)
    notes = defaultdict(list, {THE_OUTSIDE: ["capabilities"] * bool(structure.capabilities)})
    for residue in structure.residues:
        for slot in (a for a, b in residue.links if a == b):
            notes[slot].append(f"residue {residue.name}")

    def chip(module: Module) -> Chip:
        own = (module.placed_name or module.name) if module.secret else None
        traits = " ".join(["io"] * module.io + ["relays"] * module.relays)
        others = [(secret, _wrapped(secret, is_wide)) for secret in held[module.name] if secret != own]
        return Chip(module.name, _wrapped(module.name, is_wide), traits, own, others, module.tags)

    modules = modules_by_slot(structure)
    chips = {place: [*map(chip, modules.get(place, ()))] for place in places}
    chips[THE_OUTSIDE] = [Chip(name, _wrapped(name, is_wide)) for name in structure.capabilities]
    return {place: Card(place, chips[place], notes[place], is_wide) for place in places}


def _wrapped(name: str, is_wide: bool) -> list[str]:
    return wrapped(name, 34 if is_wide else 20)
