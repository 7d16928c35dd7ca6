"""The key under a diagram."""

from collections.abc import Iterator, Sequence

from fpgasec.report.diagram.floorplan import Floorplan
from fpgasec.report.diagram.shapes import (
    Box,
    Polyline,
    Shape,
    Text,
    around,
    diamond,
    flag,
    text_size,
    wrapped,
)

_MOST_WIRES = 12
_GAP = 6


def draw_key(plan: Floorplan, is_attacked: bool, width: float) -> tuple[list[Shape], float]:
    """Its shapes, which flow in rows of this width, and where they end."""
    shapes: list[Shape] = []
    x, y, bottom = 0.0, plan.height + _GAP, 0.0
    for words, sample in _entries(plan, is_attacked):
        lines = wrapped(words, int((width - 60) / text_size("m")[0]))
        room, height = text_size(*lines)
        if x and x + room + 56 > width:
            x, y = 0, bottom + _GAP
        shapes += (_moved(shape, x + 26, y) for shape in (*sample, Text(17, 0, lines, "fill-muted")))
        x, bottom = x + room + 46, max(bottom, y + height)
    return shapes, bottom


def _moved(shape: Box | Polyline | Text, across: float, down: float) -> Shape:
    if isinstance(shape, Polyline):
        return shape._replace(points=[(x + across, y + down) for x, y in shape.points])
    return shape._replace(x=shape.x + across, y=shape.y + down)


def _entries(plan: Floorplan, is_attacked: bool) -> Iterator[tuple[str, Sequence[Box | Polyline | Text]]]:
    """Each meaning, with a sample drawn around the origin."""
    views, chip, line = plan.views, around((0, 0), 22, 13, radius=3), [(-12.0, 0.0), (12.0, 0.0)]
    yield "loaded", [chip._replace(role="loaded")]
    yield "not loaded", [chip._replace(role="idle")]
    if views.structure.secrets:
        yield "secret", [diamond(4, 0, "secret")]
    # Beside a column, a name that stands on each of its wires needs no entry.
    wires = (wire for at, wire in plan.wires.items() if not (plan.is_column and at in plan.captions))
    fixed = {"io": "io link", "configures": "configures"}
    names = {fixed.get(wire.kind, f"{wire.kind} {wire.name}"): wire.name for wire in wires if not wire.hub}
    for meaning, name in list(names.items())[:_MOST_WIRES]:
        yield meaning, [Polyline(line, views.roles[name])]
    if plan.rails:
        pairs = "each pair" if all(hub.is_mesh for hub in plan.rails.values()) else "not each pair"
        rail, tap = Polyline([(4, -7), (4, 7)], "rail-io"), around((4, 0), 7, 7, "fill-faint", 3.5)
        yield f"bus: {pairs} on it is linked", [rail, tap]
    if is_attacked:
        number = Text(0, 0, ["n"], "fill-paper", "middle", bold=True)
        yield "attack step", [Polyline(line, "attack"), around((0, 0), 16, 16, "fill-bad", 8), number]
        gained = "controlled or acquired" if views.structure.capabilities else "controlled"
        yield gained, [chip._replace(role="controlled")]
        yield "bitstream tampered", [chip._replace(role="loaded"), flag(chip, "tampered")]
        yield "copy carried", [diamond(4, 0, "stolen")]
        yield "leaked", [diamond(4, 0, "leaked")]
    if not plan.is_complete:
        yield f"too many links to draw: {len(plan.lines):,} of {len(views.wiring.wires):,} are shown", []
