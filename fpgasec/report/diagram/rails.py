"""A layout for large designs: boxes in one column, with the buses as rails on their left.

Other links run in lanes on the right. Every line is level or upright, and none passes behind a box.
"""

from collections import defaultdict
from collections.abc import Sequence

from fpgasec.report.diagram.shapes import Box, Layout, Size

STUB = 58
"""How far a line runs from its box before anything else, which leaves room for a step's number."""
_MARGIN, _GAP, _PITCH, _LANE = 14, 14, 19, 15


def lay_out_rails(
    sizes: Sequence[Size], rails: Sequence[Size], links: Sequence[tuple[int, int]], caption_width: float
) -> Layout:
    """`rails` has the size of each bus's name. `links` join positions in `sizes` followed by `rails`.

    A rail's box is that of its name. The rail runs down from that box's left edge.
    """
    count = len(sizes)
    left = _MARGIN + _LANE * max(0, len(rails) - 1) + STUB * bool(rails)
    right = left + max(width for width, _ in sizes)
    y, names = float(_MARGIN), []
    for at, size in enumerate(rails):
        names.append(Box(_MARGIN + _LANE * at, y, *size))
        y += size[1] + 3
    y += _GAP / 2
    # Each box has its taps on the left and on the right: (position of the other end, link).
    taps: defaultdict[tuple[int, bool], list[tuple[int, int]]] = defaultdict(list)
    for index, (a, b) in enumerate(links):
        for end, other in ((a, b), (b, a)):
            taps[end, other >= count].append((other, index))
    boxes, heights = [], dict[tuple[int, int], float]()
    for at, (_, least) in enumerate(sizes):
        height = max(least, _PITCH * max(len(taps[at, True]), len(taps[at, False])) + 4)
        boxes.append(Box(left, y, right - left, height))
        for on_left in (True, False):
            # Links that go up leave above those that go down, and the nearest outermost, so they cross less.
            ends = sorted(taps[at, on_left], key=lambda tap: (tap[0] > at, -tap[0]))
            for place, (_, index) in enumerate(ends):
                heights[at, index] = y + height / 2 + _PITCH * (place - (len(ends) - 1) / 2)
        y += height + _GAP
    spans = {at: (heights[a, at], heights[b, at]) for at, (a, b) in enumerate(links) if max(a, b) < count}
    lanes = {
        at: right + STUB + caption_width + _GAP + _LANE * lane for at, lane in _assign_lanes(spans).items()
    }
    lines = []
    for at, (a, b) in enumerate(links):
        if at in spans:
            first, last = spans[at]
            lines.append([(right, first), (lanes[at], first), (lanes[at], last), (right, last)])
        else:
            level = heights[min(a, b), at]
            tap = [(left, level), (names[max(a, b) - count].x, level)]
            lines.append(tap if a < b else tap[::-1])
    extent = max([right, *lanes.values(), *(name.x + name.width for name in names)])
    return Layout(extent + _MARGIN, y + _GAP / 2, [*boxes, *names], lines)


def _assign_lanes(spans: dict[int, tuple[float, float]]) -> dict[int, int]:
    """Short links take the inner lanes."""
    used: list[list[tuple[float, float]]] = []
    lanes = {}
    for at, ends in sorted(spans.items(), key=lambda item: abs(item[1][0] - item[1][1])):
        low, high = sorted(ends)
        free = (lane for lane, taken in enumerate(used) if all(high < a or b < low for a, b in taken))
        lanes[at] = next(free, len(used))
        if lanes[at] == len(used):
            used.append([])
        used[lanes[at]].append((low, high))
    return lanes
