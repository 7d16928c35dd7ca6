"""Charts as inline SVG and as files, with the same bytes each time.

A figure is narrow enough for its text to stay legible on a phone. Its parts stand at fixed heights, since
Matplotlib's own layout takes longer than all of the drawing. No text stands where a line could cross it.
"""

import contextlib
import functools
import io
import logging
import re
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any, Literal, assert_never
from xml.etree import ElementTree

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis as FigureAxis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from fpgasec.report.outline import Axis, BarChart, Plot, Series
from fpgasec.report.theme import LIGHT, VARIABLES
from fpgasec.results.wording import number, printable

# Lengths are in inches, and `_LETTERS` fit across a figure.
_WIDTH, _LINE, _PLOT_HEIGHT, _BAR_HEIGHT, _GAP = 3.7, 0.17, 1.9, 0.15, 0.08
_LETTERS = 52
# Matplotlib overflows on an axis that runs to nearly the largest float, as a requirement may.
_FARTHEST = 1e150

_Legend = dict[str, Line2D | Patch]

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
        root = ElementTree.fromstring(_saved(_draw(chart, with_caption=False), "svg"))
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
        figure = _draw(chart, with_caption=True)
        return {f"{stem}.svg": _saved(figure, "svg"), f"{stem}.png": _saved(figure, "png")}


def _saved(figure: Figure, form: Literal["svg", "png"]) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=form, metadata=_NO_METADATA[form])
    return content.getvalue()


def _draw(chart: Plot | BarChart, with_caption: bool) -> Figure:
    """A page sets the title and caption itself, and a file holds them."""
    figure = Figure()
    axes, legend = figure.add_axes((0, 0, 1, 1)), _Legend()
    height = _plot(axes, chart, legend) if isinstance(chart, Plot) else _bars(axes, chart, legend)
    title = _wrapped(chart.title, _LETTERS - 8) if with_caption else []
    caption = _wrapped(chart.caption) if with_caption else []
    across = _wrapped(_label(chart.across), _LETTERS - 8)
    columns = 2 if max(map(len, legend), default=0) <= _LETTERS // 2 - 6 else 1
    names = [_wrapped(name, _LETTERS - 6) for name in legend]
    legend_height = -(-sum(map(len, names)) // columns) * _LINE + _GAP
    below = legend_height + (1.6 + len(across)) * _LINE
    whole = below + height + (len(title) + len(caption)) * _LINE + _GAP * (1 + 2 * with_caption)
    left = 0.42 + _LINE * len(axes.get_ylabel().splitlines()) if isinstance(chart, Plot) else 0.14
    figure.set_size_inches(_WIDTH, whole)
    axes.set_position((left / _WIDTH, below / whole, 1 - (left + 0.18) / _WIDTH, height / whole))
    for at, line in enumerate([*title, *caption]):
        style: dict[str, Any] = {"weight": "bold"} if at < len(title) else {"color": LIGHT["muted"]}
        figure.text(0.02, 1 - (at + 1) * _LINE / whole, line, **style)
    # With its place given, a title or label need not be measured against every tick.
    axes.set_title("", y=1)
    axes.set_xlabel("\n".join(across))
    axes.xaxis.set_label_coords(0.5, -1.5 * _LINE / height)
    if legend:
        labels = map("\n".join, names)
        spacing = {"labelspacing": 0.3, "columnspacing": 1, "handlelength": 1.6, "borderpad": 0.1}
        figure.legend(list(legend.values()), list(labels), loc="lower left", ncols=columns, **spacing)
    return figure


def _wrapped(text: str, letters: int = _LETTERS) -> list[str]:
    return textwrap.wrap(printable(text), letters, break_on_hyphens=False)


def _clipped(values: Any) -> Any:
    return np.clip(np.asarray(values, float), -_FARTHEST, _FARTHEST)


def _label(axis: Axis) -> str:
    return f"{axis.label}, log scale" if axis.is_log else axis.label


def _plot(axes: Axes, chart: Plot, legend: _Legend) -> float:
    for series in chart.series:
        artist = _series(axes, series)
        legend |= {series.name: artist} if series.name else {}
    for mark in chart.marks:
        line = axes.axhline if mark.is_level else axes.axvline
        legend[mark.name] = line(
            _clipped(mark.value), color=LIGHT[mark.colour], linestyle="--", linewidth=1.2
        )
    axes.set(xscale="log" if chart.across.is_log else "linear", yscale="log" if chart.up.is_log else "linear")
    if not chart.up.is_log:
        axes.set_ylim(0, max(axes.get_ylim()[1], chart.up.counts))
    axes.set_ylabel("\n".join(_wrapped(_label(chart.up), 26)))
    axes.yaxis.set_label_coords(-0.145, 0.5)
    _ticks(axes.xaxis, chart.across)
    _ticks(axes.yaxis, chart.up)
    return _PLOT_HEIGHT


def _series(axes: Axes, series: Series) -> Line2D | Patch:
    xs, ys, colour = _clipped(series.xs), _clipped(series.ys), LIGHT[series.colour]
    match series.style:
        case "line":
            return axes.plot(xs, ys, color=colour, marker="o" if len(xs) <= 30 else "", ms=3)[0]
        case "faint":
            return axes.plot(xs, ys, color=colour, linewidth=0.6, alpha=0.35)[0]
        case "steps":
            return axes.step(xs, ys, where="post", color=colour)[0]
        case "bars":
            return axes.stairs(ys, xs, fill=True, facecolor=(colour, 0.2), edgecolor=colour, linewidth=1.3)
        case "points" | "hollow":
            fill = colour if series.style == "points" else LIGHT["paper"]
            return axes.plot(xs, ys, "o", color=colour, mfc=fill, ms=6)[0]
    assert_never(series.style)


def _bars(axes: Axes, chart: BarChart, legend: _Legend) -> float:
    """The vertical axis counts inches from the top."""
    top = 0.0
    for row in chart.rows:
        for line in _wrapped(row.label, _LETTERS - 4):
            top += _LINE
            axes.text(0, top - 0.065, line, transform=axes.get_yaxis_transform())
        for bar in row.bars:
            colour, hatch = LIGHT[bar.colour], "" if bar.is_proved else "///"
            start, end = _clipped([bar.start, bar.end])
            axes.barh(top, end - start, _BAR_HEIGHT, start, align="edge", color=colour, hatch=hatch)
            legend |= {bar.name: Patch(color=colour)} if bar.name else {}
            legend |= {"Only a bound": Patch(facecolor=LIGHT["faint"], hatch=hatch)} if hatch else {}
        for mark in row.marks:
            ends = [_clipped(mark.value)] * 2, [top - 0.01, top + _BAR_HEIGHT + 0.02]
            legend[mark.name] = axes.plot(*ends, color=LIGHT[mark.colour], linewidth=2)[0]
        top += _BAR_HEIGHT + _GAP
    axes.use_sticky_edges = False
    axes.set(ylim=(top + _GAP, 0), yticks=[], xmargin=0.02)
    axes.grid(visible=False)
    axes.spines["left"].set_visible(False)
    _ticks(axes.xaxis, chart.across)
    return top + _GAP


def _ticks(drawn: FigureAxis, axis: Axis) -> None:
    if axis.is_log:
        low, high = drawn.get_view_interval()
        drawn.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,), numticks=7))
        drawn.set_minor_locator(NullLocator())
    else:
        drawn.set_major_locator(MaxNLocator(5, integer=axis.counts, steps=[1, 2, 5, 10], min_n_ticks=1))
    drawn.set_major_formatter(FuncFormatter(_tick))


def _tick(value: float, _: object) -> str:
    """150, 1.5k and 2.5M. Matplotlib's own labels for a log axis are formulas, which our style turns off."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < size * 1000:
            return number(value / size) + suffix
    return number(value)
