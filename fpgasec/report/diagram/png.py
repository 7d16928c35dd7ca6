"""A scene as PNG. It goes straight to Matplotlib's rasteriser, since a figure's artists cost far more."""

import functools
import io
import math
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
from fpgasec.report.diagram.shapes import FONT_SIZE, LINE_HEIGHT, Box, Group, Path, Scene, Shape, Text
from fpgasec.report.figures import chart_style, font_families
from fpgasec.report.theme import LIGHT

_MOST_PIXELS, _LONGEST_SIDE = 12_000_000, 65_000
_MOST_TEXTS_KEPT = 16_384
_SHIFT = {"start": 0, "middle": 0.5, "end": 1}


def png_file(scene: Scene) -> bytes:
    scale = min(1.5, math.sqrt(_MOST_PIXELS / (scene.width * scene.height)), _LONGEST_SIDE / scene.height)
    canvas = _Canvas(math.ceil(scene.width * scale), math.ceil(scene.height * scale), scale)
    with chart_style():
        canvas.draw(Group([Box(-1, -1, scene.width + 3, scene.height + 3, "fill-paper", 0), *scene.shapes]))
    content = io.BytesIO()
    image = Image.frombytes("RGBA", canvas.size, bytes(canvas.renderer.buffer_rgba()))
    image.convert("RGB").save(content, "png", compress_level=3)
    return content.getvalue()


class _Canvas:
    def __init__(self, width: int, height: int, scale: float) -> None:
        self.size = width, height
        self.renderer: Any = RendererAgg(width, height, dpi=72 * scale)  # type: ignore[no-untyped-call]
        self.to_pixels = Affine2D().scale(scale, -scale).translate(0, height)

    def draw(self, shape: Shape) -> None:
        match shape:
            case Group(shapes):
                for part in shapes:
                    self.draw(part)
            case Box(x, y, width, height, role, radius):
                self._outline(BoxStyle.Round(pad=0, rounding_size=radius)(x, y, width, height, 1), role)
            case Path(points, role, closed):
                self._outline(Outline([*points, points[0]] if closed else points, closed=closed), role)
            case Text(lines=lines):
                for at, line in enumerate(filter(None, lines)):
                    self._text(shape._replace(y=shape.y + at * LINE_HEIGHT), line)

    def _outline(self, outline: Outline, role: str) -> None:
        paint, pen = PAINTS[role], self.renderer.new_gc()
        pen.set_linewidth(paint.width if paint.stroke else 0)
        pen.set_foreground(LIGHT[paint.stroke or "ink"])
        pen.set_dashes(0, paint.dashes or None)
        self.renderer.draw_path(
            pen, outline, self.to_pixels, to_rgba(LIGHT[paint.fill]) if paint.fill else None
        )

    def _text(self, text: Text, line: str) -> None:
        outline, width = _lettering(line, text.bold)
        size = FONT_SIZE / text_to_path.FONT_SCALE
        x, y = text.x - _SHIFT[text.anchor] * width * size, text.baseline
        placed = Affine2D().scale(size, -size).translate(x, y) + self.to_pixels
        pen = self.renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        self.renderer.draw_path(pen, outline, placed, to_rgba(LIGHT[PAINTS[text.role].fill or "ink"]))


@functools.lru_cache(maxsize=_MOST_TEXTS_KEPT)
def _lettering(text: str, bold: bool) -> tuple[Outline, float]:
    """A text's outline and width. Setting it is slow, and each scenario's picture has the same names."""
    font = FontProperties(family=font_families("DejaVu Sans Mono"), weight="bold" if bold else "normal")
    points, codes = text_to_path.get_text_path(font, text)
    outline = Outline(np.reshape(points, (-1, 2)), codes)
    return outline, float(np.max(outline.vertices, axis=0, initial=0)[0])
