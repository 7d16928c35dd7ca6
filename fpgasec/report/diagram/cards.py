"""The boxes of a diagram: each slot with its modules, and the outside with the attacker's capabilities."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fpgasec.report.diagram.layout import Size
from fpgasec.report.diagram.shapes import (
    LINE_HEIGHT,
    Box,
    Group,
    Shape,
    Text,
    corner_flag,
    diamond,
    text_width,
    wrapped,
)
from fpgasec.report.diagram.wiring import modules_by_slot
from fpgasec.results.attack import Situation
from fpgasec.results.structure import THE_OUTSIDE, Module, Structure

_PADDING = 6
_CARGO_WIDTH = 36
_SHORTEST_COLUMN = 8
_WIDEST_ROW = 430


class Roles:
    """The paints that a state gives to modules, bitstreams, secrets and capabilities, as the stepper does."""

    def __init__(self, state: Situation) -> None:
        self.chip = dict.fromkeys(state.loaded, "loaded") | dict.fromkeys(
            (*state.controlled, *state.acquired), "controlled"
        )
        self.bitstream = dict.fromkeys(state.tampered, "tampered")
        self.secret = dict.fromkeys(state.carried, "stolen") | dict.fromkeys(state.leaked, "leaked")
        self.copies = Counter([*state.carried.values(), *(THE_OUTSIDE for _ in state.leaked)])


class Chip(NamedTuple):
    """A module or a capability. `held` has the lines of the name of each secret that is not its own."""

    name: str
    lines: Sequence[str]
    marks: str = ""
    own_secret: str | None = None
    held: Sequence[tuple[str, Sequence[str]]] = ()
    tags: Sequence[str] = ()

    @property
    def size(self) -> Size:
        beside = text_width(f" {self.marks}".rstrip()) + 14 * bool(self.own_secret)
        widths = [text_width(*self.lines) + beside, *(text_width(*lines) + 14 for _, lines in self.held)]
        return max(widths) + 18, LINE_HEIGHT * (
            len(self.lines) + sum(len(lines) for _, lines in self.held)
        ) + 5

    def draw(self, box: Box, roles: Roles) -> Group:
        x, y, right = box.x + 10, box.y + 10, box.x + box.width
        shapes: list[Shape] = [
            box._replace(role=roles.chip.get(self.name, "idle")),
            corner_flag(box, roles.bitstream.get(self.name, "intact")),
            Text(x, y, self.lines),
        ]
        if self.marks:
            shapes.append(Text(right - 6 - 14 * bool(self.own_secret), y, [self.marks], "fill-muted", "end"))
        marks = [(self.own_secret, right - 11, y)] if self.own_secret else []
        y += LINE_HEIGHT * len(self.lines)
        for secret, lines in self.held:
            marks.append((secret, x + 5, y))
            shapes.append(Text(x + 14, y, lines, "fill-muted"))
            y += LINE_HEIGHT * len(lines)
        shapes += (
            Group([diamond(x, y, roles.secret.get(name, "secret"))], ("data-secret", name))
            for name, x, y in marks
        )
        return Group(
            shapes, ("data-chip", self.name), " ".join([self.name, *(f"#{tag}" for tag in self.tags[:8])])
        )


class Card:
    """A place with its chips. These stand in rows on a card that `is_wide`, and else in columns."""

    def __init__(self, place: str, chips: Sequence[Chip], notes: Sequence[str], is_wide: bool) -> None:
        self.place, letters = place, _letters(is_wide)
        self.heading = wrapped(place, letters)
        self.notes = [line for note in notes for line in wrapped(note, letters)]
        self.top = LINE_HEIGHT * (len(self.heading) + len(self.notes)) + 10
        widest = max((chip.size[0] for chip in chips), default=0) + _PADDING
        if is_wide:
            columns = min(len(chips), int(_WIDEST_ROW // widest))
        else:
            columns = math.ceil(len(chips) / max(_SHORTEST_COLUMN, 2 * math.sqrt(len(chips))))
        self.columns = max(1, columns)
        self.rows = [chips[first : first + self.columns] for first in range(0, len(chips), self.columns)]
        self.heights = [max(chip.size[1] for chip in row) for row in self.rows]
        width = max(
            self.columns * widest,
            text_width(*self.heading) + _CARGO_WIDTH + _PADDING,
            text_width(*self.notes) + 10,
        )
        self.size: Size = width + _PADDING, max(self.top + sum(self.heights) + 3 * len(self.rows) + 3, 40)

    def draw(self, box: Box, roles: Roles) -> Iterator[Shape]:
        is_outside, copies = self.place == THE_OUTSIDE, roles.copies[self.place]
        x, y = box.x + _PADDING + 2, box.y + 14
        cargo = [f"◆{copies}" if copies else ""]
        shapes: list[Shape] = [
            box._replace(role="outside" if is_outside else "slot", radius=7),
            Text(x, y, self.heading, bold=True),
            Text(x, y + LINE_HEIGHT * len(self.heading), self.notes, "fill-muted"),
            Text(
                box.x + box.width - _PADDING,
                y,
                cargo,
                "fill-bad" if is_outside else "fill-series-1",
                "end",
                True,
            ),
        ]
        yield Group(shapes, ("data-place", self.place))
        y, pitch = box.y + self.top, (box.width - _PADDING) / self.columns
        for row, height in zip(self.rows, self.heights, strict=True):
            for column, chip in enumerate(row):
                yield chip.draw(
                    Box(box.x + _PADDING + column * pitch, y, pitch - _PADDING, height, radius=3), roles
                )
            y += height + 3


def make_cards(structure: Structure, is_wide: bool) -> dict[str, Card]:
    letters = _letters(is_wide)
    held: defaultdict[str, list[str]] = defaultdict(list)
    for secret, holders in structure.holders.items():
        for holder in holders:
            held[holder].append(secret)
    notes: defaultdict[str, list[str]] = defaultdict(list)
    for residue in structure.residues:
        for slot in (a for a, b in residue.links if a == b):
            notes[slot].append(f"residue {residue.name}")

    def chip(module: Module) -> Chip:
        own = (module.placed_name or module.name) if module.secret else None
        marks = " ".join(["io"] * module.io + ["relays"] * module.relays)
        others = [(secret, wrapped(secret, letters)) for secret in held[module.name] if secret != own]
        return Chip(module.name, wrapped(module.name, letters), marks, own, others, module.tags)

    capabilities = [Chip(name, wrapped(name, letters)) for name in structure.capabilities]
    cards = {
        THE_OUTSIDE: Card(
            THE_OUTSIDE, capabilities, ["capabilities"] * bool(capabilities), is_wide and bool(capabilities)
        )
    }
    for slot, modules in modules_by_slot(structure).items():
        cards[slot] = Card(slot, [*map(chip, modules)], notes[slot], is_wide)
    return cards


def _letters(is_wide: bool) -> int:
    """The most on one line of a name."""
    return 34 if is_wide else 20
