"""What a diagram is made of. Lengths are in CSS pixels from the top left, and each `role` names a paint."""

import itertools
import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fpgasec.report.diagram.paints import solid
from fpgasec.results.wording import printable

Point = tuple[float, float]
Size = tuple[float, float]

# Text is monospaced, so that a layout does not depend on the fonts of the machine that makes it.
FONT_SIZE, LINE_HEIGHT = 12, 15
_CELL_WIDTH = 0.61
_ARROW_LENGTH = 8


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    role: str = "slot"
    radius: float = 4

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def overlaps(self, other: "Box") -> bool:
        across = self.x < other.x + other.width and other.x < self.x + self.width
        return across and self.y < other.y + other.height and other.y < self.y + self.height


class Polyline(NamedTuple):
    points: Sequence[Point]
    role: str
    closed: bool = False


class Text(NamedTuple):
    """`y` is the middle of the first line."""

    x: float
    y: float
    lines: Sequence[str]
    role: str = "fill-ink"
    anchor: Literal["start", "middle", "end"] = "start"
    bold: bool = False

    @property
    def baseline(self) -> float:
        return self.y + FONT_SIZE * 0.35


class Group(NamedTuple):
    """`key` is the attribute by which the stepper finds it, and `title` a tooltip."""

    shapes: Sequence["Shape"]
    key: tuple[str, str] | None = None
    title: str | None = None


Shape = Box | Polyline | Text | Group


class Layout(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    lines: list[list[Point]]


class Scene(NamedTuple):
    width: float
    height: float
    shapes: Sequence[Shape]
    description: str


def text_size(*lines: str) -> Size:
    cells = (sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line) for line in lines)
    return FONT_SIZE * _CELL_WIDTH * max(cells, default=0), LINE_HEIGHT * len(lines)


def wrapped(name: str, letters: int) -> list[str]:
    """Lines that together are the whole name. They end after an underscore or a space where they can."""
    return re.findall(
        rf".{{1,{letters}}}$|.{{{letters // 3},{letters - 1}}}[_@ ]|.{{{letters}}}", printable(name)
    )


def around(centre: Point, width: float, height: float, role: str = "slot", radius: float = 4) -> Box:
    return Box(centre[0] - width / 2, centre[1] - height / 2, width, height, role, radius)


def diamond(x: float, y: float, role: str) -> Polyline:
    return Polyline([(x - 5, y), (x, y - 5.5), (x + 5, y), (x, y + 5.5)], role, closed=True)


def flag(box: Box, role: str) -> Polyline:
    return Polyline([(box.x, box.y), (box.x + 11, box.y), (box.x, box.y + 11)], role, closed=True)


def length(points: Sequence[Point]) -> float:
    return sum(map(math.dist, points, points[1:]))


def beyond(points: Sequence[Point], distance: float) -> list[Point]:
    """What is left of a line after this distance along it."""
    for at, (a, b) in enumerate(itertools.pairwise(points)):
        if distance < (stretch := math.dist(a, b)):
            share = distance / stretch
            return [(a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share), *points[at + 1 :]]
        distance -= stretch
    return [points[-1]]


def arrow(points: Sequence[Point], role: str, two_way: bool = False, scale: float = 1) -> list[Shape]:
    heads: list[Shape] = []
    for _ in range(1 + two_way):
        tip_x, tip_y = points[-1]
        points = beyond(points[::-1], _ARROW_LENGTH * scale)
        x, y = points[0]
        across, down = (tip_y - y) * 0.42, (x - tip_x) * 0.42
        heads.append(
            Polyline([(tip_x, tip_y), (x + across, y + down), (x - across, y - down)], solid(role), True)
        )
    return [Polyline(points, role), *heads]
