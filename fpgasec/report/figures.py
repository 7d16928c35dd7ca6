"""Charts as inline SVG and as files, with the same bytes each time."""

import contextlib
import functools
import io
import logging
import re
import warnings
from collections.abc import Iterator
from typing import Any, Literal
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from fpgasec.report.drawing import draw
from fpgasec.report.outline import BarChart, Plot
from fpgasec.report.theme import LIGHT, VARIABLES
from fpgasec.results.wording import printable

_VARIABLE_OF = {LIGHT[name]: variable for name, variable in VARIABLES.items()}
_NO_METADATA = {"svg": dict.fromkeys(("Creator", "Date", "Format", "Type")), "png": {"Software": None}}
_WIDE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Arial Unicode MS")
_STYLE: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": LIGHT["faint"],
    "axes.facecolor": "none",
    "axes.grid": True,
    "axes.labelcolor": LIGHT["muted"],
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.facecolor": LIGHT["paper"],
    "font.size": 9,
    "grid.color": LIGHT["rule"],
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "fpgasec",
    "text.color": LIGHT["ink"],
    "text.parse_math": False,
    "xtick.color": LIGHT["muted"],
    "ytick.color": LIGHT["muted"],
}


@contextlib.contextmanager
def chart_style() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says. A missing glyph is no fault: SVG keeps the text."""
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    style = _STYLE | {"font.family": font_families("DejaVu Sans")}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


@functools.cache
def font_families(first: str) -> list[str]:
    """A font that Matplotlib ships, then the installed ones that cover more scripts."""
    installed = {font.name for font in fontManager.ttflist}
    return [first, *(name for name in _WIDE_FONTS if name in installed)]


def inline_svg(chart: Plot | BarChart, name: str) -> Markup:
    """An element that follows the page's colours. `name` is ours, and makes its ids unique."""
    with chart_style():
        root = ElementTree.fromstring(_saved(draw(chart, with_caption=False), "svg"))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {
            key.rpartition("}")[2]: _adapt(key, value, name)
            for key, value in element.items()
            if (element.tag, key) != ("g", "id")
        }
        # Matplotlib's style sheet would apply to the whole page.
        element[:] = [child for child in element if not child.tag.endswith("}style")]
    root.attrib |= {"class": "chart", "role": "img", "aria-label": printable(chart.title)}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _adapt(key: str, value: str, name: str) -> str:
    if key == "id":
        return f"{name}-{value}"
    if key == "clip-path" or key.endswith("href"):
        return value.replace("#", f"#{name}-")
    if key == "style":
        value = re.sub(r"font-family: [^;]*;? ?", "", value)
        return re.sub("#[0-9a-f]{6}", lambda found: _VARIABLE_OF.get(found[0], found[0]), value)
    return " ".join(value.split())


def chart_files(chart: Plot | BarChart, stem: str) -> dict[str, bytes]:
    with chart_style():
        figure = draw(chart, with_caption=True)
        return {f"{stem}.svg": _saved(figure, "svg"), f"{stem}.png": _saved(figure, "png")}


def _saved(figure: Figure, form: Literal["svg", "png"]) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=form, metadata=_NO_METADATA[form])
    return content.getvalue()
