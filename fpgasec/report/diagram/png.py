"""A scene as PNG. It goes straight to Matplotlib's rasteriser, since a figure's artists cost far more."""

import functools
import io
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.patches import BoxStyle
from matplotlib.path import Path as Outline
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from PIL import Image

from fpgasec.report.diagram.paints import PAINTS
from fpgasec.report.diagram.shapes import FONT_SIZE, LINE_HEIGHT, Box, Group, Polyline, Scene, Shape, Text
from fpgasec.report.figures import chart_style, font_families
from fpgasec.report.theme import LIGHT

_MOST_PIXELS, _LONGEST_SIDE = 12_000_000, 65_000
_MOST_TEXTS_KEPT = 16_384
_SHIFT = {"start": 0, "middle": 0.5, "end": 1}


def png_file(scene: Scene) -> bytes:
    scale = min(1.5, math.sqrt(_MOST_PIXELS / (scene.width * scene.height)), _LONGEST_SIDE / scene.height)
    width, height = math.ceil(scene.width * scale), math.ceil(scene.height * scale)
    renderer: Any = RendererAgg(width, height, dpi=72 * scale)  # type: ignore[no-untyped-call]
    to_pixels = Affine2D().scale(scale, -scale).translate(0, height)
    paper = Box(-1, -1, scene.width + 3, scene.height + 3, "fill-paper", 0)
    with chart_style():
        for shape, outline in _outlines([paper, *scene.shapes]):
            paint, pen = PAINTS[shape.role], renderer.new_gc()
            pen.set_linewidth(paint.width if paint.stroke else 0)
            pen.set_foreground(LIGHT[paint.stroke or "ink"])
            pen.set_dashes(0, paint.dashes or None)
            pen.set_snap(False if isinstance(shape, Text) else None)
            renderer.draw_path(pen, outline, to_pixels, paint.fill and to_rgba(LIGHT[paint.fill]))
    content = io.BytesIO()
    image = Image.frombytes("RGBA", (width, height), bytes(renderer.buffer_rgba()))
    image.convert("RGB").save(content, "png", compress_level=3)
    return content.getvalue()


def _outlines(shapes: Iterable[Shape]) -> Iterator[tuple[Box | Polyline | Text, Outline]]:
    for shape in shapes:
        match shape:
            case Group():
                yield from _outlines(shape.shapes)
            case Box(x, y, width, height, _, radius):
                yield shape, BoxStyle.Round(pad=0, rounding_size=radius)(x, y, width, height, 1)
            case Polyline(points, _, closed):
                yield shape, Outline([*points, points[0]] if closed else points, closed=closed)
            case Text():
                for at, line in enumerate(filter(None, shape.lines)):
                    letters, width = _lettering(line, shape.bold)
                    origin = shape.x - _SHIFT[shape.anchor] * width, shape.baseline + at * LINE_HEIGHT
                    yield shape, Outline(np.add(letters.vertices, origin), letters.codes)


@functools.lru_cache(maxsize=_MOST_TEXTS_KEPT)
def _lettering(text: str, bold: bool) -> tuple[Outline, float]:
    """A text's outline and width. Setting it is slow, and each scenario's picture has the same names."""
    font = FontProperties(family=font_families("DejaVu Sans Mono"), weight="bold" if bold else "normal")
    points, codes = text_to_path.get_text_path(font, text)
    size = FONT_SIZE / text_to_path.FONT_SCALE
    outline = Outline(np.reshape(points, (-1, 2)) * (size, -size), codes)
    return outline, float(np.max(outline.vertices, axis=0, initial=0)[0])
