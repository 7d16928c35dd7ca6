"""The design laid out once, and drawn in any state."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from fpgasec.report.diagram.layout import Size, lay_out
from fpgasec.report.diagram.paints import solid, wire_roles
from fpgasec.report.diagram.shapes import Box, Group, Shape, Text, arrow, corner_flag, diamond, text_width
from fpgasec.report.diagram.wiring import Wiring, modules_by_slot
from fpgasec.results.attack import Situation, Step
from fpgasec.results.structure import THE_OUTSIDE, Module, Structure

Hop = tuple[int, bool]

MOST_WIRES = 1000
_LONGEST_NAME = 24
_ROW, _HEADER, _PADDING = 23, 27, 6
_CARGO_WIDTH = 40
_SHORTEST_COLUMN = 8


class Floorplan:
    """Past `MOST_WIRES` the picture would be solid ink, so only the wires that `steps` use are drawn."""

    def __init__(self, structure: Structure, steps: Iterable[Step]) -> None:
        self.structure = structure
        self.wiring = Wiring(structure)
        self.modules = modules_by_slot(structure)
        self.slot_of = {module.name: module.slot for module in structure.modules}
        self.roles = wire_roles(structure)
        wires = self.wiring.wires
        self.complete = len(wires) <= MOST_WIRES
        used = sorted({wire for step in steps for wire, _ in self.hops(step)})
        shown = range(len(wires)) if self.complete else used
        sizes = {
            THE_OUTSIDE: (96.0, 54.0),
            **{slot: self._slot_size(slot) for slot in structure.slots},
            **{hub.key: (text_width(short(hub.name)) + 44, 40.0) for hub in self.wiring.hubs},
        }
        index = {key: at for at, key in enumerate(sizes)}
        links = [(index[wires[at].tail], index[wires[at].head]) for at in shown]
        self.layout = lay_out(list(sizes.values()), links)
        self.boxes = dict(zip(sizes, self.layout.boxes, strict=True))
        self.lines = dict(zip(shown, self.layout.lines, strict=True))

    def hops(self, step: Step) -> list[Hop]:
        if not step.source or not step.target:
            return []
        return self.wiring.route(step.via or THE_OUTSIDE, step.source, step.target)

    def draw_wires(self) -> Iterator[Shape]:
        for at, line in self.lines.items():
            wire = self.wiring.wires[at]
            yield Group(arrow(line, self.roles[wire.name], wire.two_way), title=wire.caption)

    def draw_boxes(self, state: Situation) -> Iterator[Shape]:
        for hub in self.wiring.hubs:
            box, role = self.boxes[hub.key]._replace(radius=20), self.roles[hub.name]
            name = Text(*box.centre, short(hub.name), solid(role), anchor="middle", bold=True)
            yield Group([box._replace(role=role), name], title=f"{hub.name} links each of these to each")
        outside = self.boxes[THE_OUTSIDE]._replace(role="outside", radius=12)
        x, y = outside.centre
        leaked = f"{len(state.leaked)} leaked" if state.leaked else ""
        name = Text(x, y - 3, THE_OUTSIDE, anchor="middle", bold=True)
        cargo = Text(x, y + 14, leaked, "fill-bad", 11, "middle", bold=True)
        yield Group([outside, name, cargo], ("data-place", THE_OUTSIDE))
        roles = _Roles(state)
        for slot in self.modules:
            yield from self._draw_slot(slot, roles)

    def _columns(self, slot: str) -> tuple[int, int, float]:
        """Columns, rows, and the width of a module."""
        modules = self.modules[slot]
        rows = min(len(modules), max(_SHORTEST_COLUMN, math.ceil(2 * math.sqrt(len(modules)))))
        columns = math.ceil(len(modules) / rows)
        widest = max(text_width(short(each.name)) + 20 + 18 * each.io + 14 * each.secret for each in modules)
        heading = text_width(short(slot), 13) + _CARGO_WIDTH
        return columns, math.ceil(len(modules) / columns), max(widest, heading / columns, 76)

    def _slot_size(self, slot: str) -> Size:
        columns, rows, width = self._columns(slot)
        return columns * (width + _PADDING) + _PADDING, _HEADER + rows * _ROW + _PADDING - 3

    def _draw_slot(self, slot: str, roles: "_Roles") -> Iterator[Shape]:
        box, (_, rows, width) = self.boxes[slot]._replace(radius=7), self._columns(slot)
        y, copies = box.y + _HEADER / 2 + 2, roles.copies.get(slot)
        name = Text(box.x + _PADDING + 2, y, short(slot), size=13, bold=True)
        cargo = f"◆{copies}" if copies else ""
        count = Text(box.x + box.width - _PADDING, y, cargo, "fill-series-1", anchor="end", bold=True)
        yield Group([box, name, count], ("data-place", slot), f"slot {slot}")
        for at, module in enumerate(self.modules[slot]):
            column, row = divmod(at, rows)
            x = box.x + _PADDING + column * (width + _PADDING)
            yield _draw_module(module, Box(x, box.y + _HEADER + row * _ROW, width, _ROW - 3, radius=3), roles)


class _Roles:
    """The roles that a state gives to modules and to their marks. The stepper gives the same."""

    def __init__(self, state: Situation) -> None:
        self.module = dict.fromkeys(state.loaded, "loaded") | dict.fromkeys(state.controlled, "controlled")
        self.bitstream = dict.fromkeys(state.tampered, "tampered")
        self.secret = dict.fromkeys(state.carried, "stolen") | dict.fromkeys(state.leaked, "leaked")
        self.copies = Counter(state.carried.values())


def _draw_module(module: Module, box: Box, roles: _Roles) -> Group:
    name, y, right = module.name, box.centre[1], box.x + box.width
    shapes: list[Shape] = [
        box._replace(role=roles.module.get(name, "idle")),
        corner_flag(box, roles.bitstream.get(name, "intact")),
        Text(box.x + 10, y, short(name)),
    ]
    if module.secret:
        shapes.append(diamond(right - 11, y, roles.secret.get(name, "secret")))
    if module.io:
        shapes.append(Text(right - 6 - 14 * module.secret, y, "io", "fill-muted", 10, "end", bold=True))
    return Group(shapes, ("data-module", name), " ".join([name, *(f"#{tag}" for tag in module.tags[:8])]))


def short(name: str) -> str:
    return name
