"""A layout in ranks, for a small design. Graphviz sees only sizes, never a name, and so needs no font."""

import json
from collections.abc import Sequence

import pygraphviz

from fpgasec.report.diagram.shapes import Layout, Point, Size, around

# A picture of this size is legible on a sheet of A4.
_PAGE_WIDTH, _PAGE_HEIGHT = 870, 900
_MARGIN = 22
_POINTS_AN_INCH = 72
_SAMPLES = 8
# Graphviz cannot be interrupted, and its work grows fast with these counts.
_MOST_BOXES, _MOST_LINKS = 26, 70


def lay_out_ranks(sizes: Sequence[Size], links: Sequence[tuple[int, int]]) -> Layout | None:
    """From left to right or from the top down, whichever is lower. None if neither fits a page."""
    if len(sizes) > _MOST_BOXES or len(links) > _MOST_LINKS:
        return None
    layouts = (_dot(way, sizes, links) for way in ("rankdir=LR; ranksep=1.2", "rankdir=TB; ranksep=0.8"))
    fitting = [each for each in layouts if each.width <= _PAGE_WIDTH and each.height <= _PAGE_HEIGHT]
    return min(fitting, key=lambda layout: layout.height, default=None)


def _dot(settings: str, sizes: Sequence[Size], links: Sequence[tuple[int, int]]) -> Layout:
    statements = [
        f'{settings}; nodesep=0.55; node [shape=box, fixedsize=true, label=""]; edge [dir=none]',
        *(
            f"{at} [width={width / _POINTS_AN_INCH:.4f}, height={height / _POINTS_AN_INCH:.4f}]"
            for at, (width, height) in enumerate(sizes)
        ),
        *(f"{a} -> {b} [id={at}]" for at, (a, b) in enumerate(links)),
    ]
    graph = pygraphviz.AGraph(string=f"digraph {{ {'; '.join(statements)} }}")
    drawn = json.loads(graph.draw(format="json0", prog="dot"))
    _, _, width, height = map(float, drawn["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(","))
        return _MARGIN + x, _MARGIN + height - y

    boxes = [around(point(node["pos"]), *size) for node, size in zip(drawn["objects"], sizes, strict=True)]
    splines = {int(edge["id"]): edge["pos"] for edge in drawn.get("edges", ())}
    lines = [_flattened([*map(point, splines[at].split())]) for at in range(len(links))]
    return Layout(width + 2 * _MARGIN, height + 2 * _MARGIN, boxes, lines)


def _flattened(controls: Sequence[Point]) -> list[Point]:
    """A chain of cubic Bézier curves as a line, which is easy to trim and to measure."""
    points = [complex(*controls[0])]
    for first in range(0, len(controls) - 1, 3):
        a, b, c, d = (complex(*point) for point in controls[first : first + 4])
        straight = abs(b - a) + abs(c - b) + abs(d - c) < abs(d - a) + 0.05
        for t in [1.0] if straight else [(sample + 1) / _SAMPLES for sample in range(_SAMPLES)]:
            points.append(a * (1 - t) ** 3 + 3 * t * (1 - t) * (b * (1 - t) + c * t) + d * t**3)
    return [(point.real, point.imag) for point in points]
