"""Where boxes and lines go. Graphviz sees only sizes and numbers, never a name, and so needs no font."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pygraphviz

from fpgasec.report.diagram.shapes import Box, Point, around

Size = tuple[float, float]
Link = tuple[int, int]

# A picture of this size is legible on a sheet of A4.
_PAGE_WIDTH, _PAGE_HEIGHT = 870, 820
_MARGIN = 22
_GAPS = (72, 62)
_LANE, _LANES_WIDTH = 15, 32
_POINTS_AN_INCH = 72
_SAMPLES = 8
_ROUNDS_OF_SWAPS = 4
# Graphviz cannot be interrupted, and its work grows fast with these counts of boxes and lines.
_MOST_RANKED = (26, 70)
_MOST_ROUTED = (110, 240)
_MOST_PLACED = (300, 1000)


class Layout(NamedTuple):
    """`routed` lines go around boxes. The others are straight, and may pass behind them."""

    width: float
    height: float
    boxes: list[Box]
    lines: list[list[Point]]
    routed: bool


def lay_out(sizes: Sequence[Size], links: Sequence[Link]) -> Layout:
    """In ranks where that fits a page, and else by distance, with linked boxes near each other."""

    def within(most: tuple[int, int]) -> bool:
        return len(sizes) <= most[0] and len(links) <= most[1]

    ranked = []
    if within(_MOST_RANKED):
        settings = (f"rankdir={way}; nodesep=0.55; ranksep={gap}" for way, gap in (("LR", 1.2), ("TB", 0.8)))
        ranked = [_graphviz("dot", each, sizes, links) for each in settings]
        if fitting := [layout for layout in ranked if _oversize(layout) <= 1]:
            return min(fitting, key=lambda layout: layout.height)
    pairs = list(dict.fromkeys((min(link), max(link)) for link in links))
    centres = _grid(sizes, pairs if within(_MOST_PLACED) else None)
    if within(_MOST_ROUTED):
        gridded = _graphviz("nop", 'splines=true; esep="+14"; sep="+16"', sizes, pairs, centres)
    else:
        boxes = [around(centre, *size) for centre, size in zip(centres, sizes, strict=True)]
        gridded = _framed(boxes, [_straight(boxes[a], boxes[b]) for a, b in pairs], routed=False)
    gridded = gridded._replace(lines=list(_lanes(dict(zip(pairs, gridded.lines, strict=True)), links)))
    return min([gridded, *ranked], key=lambda layout: (layout.width > _PAGE_WIDTH, _oversize(layout)))


def _lanes(lines: Mapping[Link, list[Point]], links: Sequence[Link]) -> Iterator[list[Point]]:
    """Links between the same two boxes run side by side, where Graphviz would lay one on the other."""
    counts = Counter((min(link), max(link)) for link in links)
    placed: Counter[Link] = Counter()
    for link in links:
        pair = (min(link), max(link))
        offset = (placed[pair] - (counts[pair] - 1) / 2) * min(_LANE, _LANES_WIDTH / counts[pair])
        placed[pair] += 1
        points = [complex(*point) for point in lines[pair]]
        headings = (b - a for a, b in zip([points[0], *points[:-1]], [*points[1:], points[-1]], strict=True))
        shifted = [at + 1j * offset * way / (abs(way) or 1) for at, way in zip(points, headings, strict=True)]
        yield [(point.real, point.imag) for point in shifted[:: 1 if link == pair else -1]]


def _oversize(layout: Layout) -> float:
    return max(layout.width / _PAGE_WIDTH, layout.height / _PAGE_HEIGHT)


def _grid(sizes: Sequence[Size], links: Sequence[Link] | None) -> list[Point]:
    """Rows and columns like a floor plan's, in the order given or in that of a layout by distance."""
    order = list(range(len(sizes)))
    square = math.ceil(math.sqrt(len(sizes)))
    fitting = int((_PAGE_WIDTH - 2 * _MARGIN) // (max(width for width, _ in sizes) + _GAPS[0] * 0.85))
    columns = min(square, fitting) if fitting >= 0.6 * square else square
    if links is not None:
        spots = [box.centre for box in _graphviz("neato", "splines=none", sizes, links).boxes]
        cells = min(
            (_cells(spots, columns, math.radians(turn)) for turn in range(0, 90, 5)),
            key=lambda cell: sum(math.dist(cell[a], cell[b]) ** 2 for a, b in links),
        )
        _shorten(cells, links)
    else:
        cells = {at: (at % columns, at // columns) for at in order}
    across, down = (
        _tracks([(cells[at][axis], sizes[at][axis]) for at in order], gap) for axis, gap in enumerate(_GAPS)
    )
    return [(across[cells[at][0]], down[cells[at][1]]) for at in order]


def _cells(spots: Sequence[Point], columns: int, angle: float) -> dict[int, tuple[int, int]]:
    turned = [complex(*spot) * complex(math.cos(angle), math.sin(angle)) for spot in spots]
    downwards = sorted(range(len(spots)), key=lambda at: turned[at].imag)
    rows = (downwards[first : first + columns] for first in range(0, len(spots), columns))
    return {
        at: (column, row)
        for row, members in enumerate(rows)
        for column, at in enumerate(sorted(members, key=lambda at: turned[at].real))
    }


def _shorten(cells: dict[int, tuple[int, int]], links: Sequence[Link]) -> None:
    """Swap boxes that are near each other wherever that shortens their links."""
    partners: dict[int, list[int]] = {at: [] for at in cells}
    for a, b in links:
        partners[a].append(b)
        partners[b].append(a)

    def stretch(*boxes: int) -> float:
        return sum(math.dist(cells[at], cells[other]) for at in boxes for other in partners[at])

    for _ in range(_ROUNDS_OF_SWAPS):
        for a, b in itertools.combinations(cells, 2):
            if math.dist(cells[a], cells[b]) < 3:
                before = stretch(a, b)
                cells[a], cells[b] = cells[b], cells[a]
                if stretch(a, b) > before - 1e-6:
                    cells[a], cells[b] = cells[b], cells[a]


def _tracks(extents: Sequence[tuple[int, float]], gap: float) -> list[float]:
    """The middle of each row or column, from the (track, extent) of each box."""
    widest = dict(sorted(extents))
    ends = itertools.accumulate(extent + gap for extent in widest.values())
    return [end - extent / 2 for end, extent in zip(ends, widest.values(), strict=True)]


def _graphviz(
    engine: str, settings: str, sizes: Sequence[Size], links: Sequence[Link], centres: Sequence[Point] = ()
) -> Layout:
    statements = [
        f'{settings}; node [shape=box, fixedsize=true, label=""]; edge [dir=none]',
        *(
            f"{at} [width={width / _POINTS_AN_INCH:.4f}, height={height / _POINTS_AN_INCH:.4f}]"
            for at, (width, height) in enumerate(sizes)
        ),
        *(f'{at} [pos="{x:.1f},{-y:.1f}"]' for at, (x, y) in enumerate(centres)),
        *(f"{a} -> {b} [id={at}]" for at, (a, b) in enumerate(links)),
    ]
    graph = pygraphviz.AGraph(string=f"digraph {{ {'; '.join(statements)} }}")
    drawn = json.loads(graph.draw(format="json0", prog=engine))
    boxes = [around(_point(node["pos"]), *size) for node, size in zip(drawn["objects"], sizes, strict=True)]
    splines = {int(edge["id"]): edge.get("pos") for edge in drawn.get("edges", ())}
    lines = [
        _flattened([*map(_point, splines[at].split())]) if splines[at] else _straight(boxes[a], boxes[b])
        for at, (a, b) in enumerate(links)
    ]
    return _framed(boxes, lines, routed=True)


def _point(text: str) -> Point:
    x, y = text.split(",")
    return float(x), -float(y)


def _flattened(controls: Sequence[Point]) -> list[Point]:
    """A chain of cubic Bézier curves as a line, which is easy to trim and to measure."""
    points = [complex(*controls[0])]
    for first in range(0, len(controls) - 1, 3):
        a, b, c, d = (complex(*point) for point in controls[first : first + 4])
        straight = abs(b - a) + abs(c - b) + abs(d - c) < abs(d - a) + 0.05
        for t in [1.0] if straight else [(sample + 1) / _SAMPLES for sample in range(_SAMPLES)]:
            points.append(a * (1 - t) ** 3 + 3 * t * (1 - t) * (b * (1 - t) + c * t) + d * t**3)
    return [(point.real, point.imag) for point in points]


def _straight(tail: Box, head: Box) -> list[Point]:
    def exit_of(box: Box, towards: Box) -> Point:
        (x, y), (far_x, far_y) = box.centre, towards.centre
        reach = max(2 * abs(far_x - x) / box.width, 2 * abs(far_y - y) / box.height, 1)
        return x + (far_x - x) / reach, y + (far_y - y) / reach

    return [exit_of(tail, head), exit_of(head, tail)]


def _framed(boxes: list[Box], lines: list[list[Point]], routed: bool) -> Layout:
    corners = (point for box in boxes for point in ((box.x, box.y), (box.x + box.width, box.y + box.height)))
    across, down = zip(*corners, *itertools.chain.from_iterable(lines), strict=True)
    left, top = min(across) - _MARGIN, min(down) - _MARGIN
    return Layout(
        max(across) + _MARGIN - left,
        max(down) + _MARGIN - top,
        [box._replace(x=box.x - left, y=box.y - top) for box in boxes],
        [[(x - left, y - top) for x, y in line] for line in lines],
        routed,
    )
