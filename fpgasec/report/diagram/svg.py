"""A scene as SVG, for a page or as a file."""

from collections.abc import Callable

from markupsafe import Markup, escape

from fpgasec.report.diagram.paints import PAINTS
from fpgasec.report.diagram.shapes import FONT_SIZE, LINE_HEIGHT, Box, Group, Path, Scene, Shape, Text
from fpgasec.report.theme import LIGHT
from fpgasec.results.wording import printable

_FONTS = 'ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace'


def inline_svg(scene: Scene, name: str) -> Markup:
    """For a page that holds `page_style()`. `name` is ours, and is the id of its content."""
    return Markup(_svg(scene, "", "", name))


def page_style() -> Markup:
    return Markup(_style(lambda colour: f"var(--{colour})"))


def svg_file(scene: Scene) -> bytes:
    head = f'<style>{_style(LIGHT.__getitem__)}</style><rect class="fill-paper" width="100%" height="100%"/>'
    return (_svg(scene, ' xmlns="http://www.w3.org/2000/svg"', head, "diagram") + "\n").encode()


def _style(colour: Callable[[str], str]) -> str:
    rules = [f".scene text {{ font: {FONT_SIZE}px {_FONTS}; }}", ".scene .bold { font-weight: bold; }"]
    for role, paint in PAINTS.items():
        settings = f"fill: {colour(paint.fill) if paint.fill else 'none'};"
        if paint.stroke:
            settings += f" stroke: {colour(paint.stroke)}; stroke-width: {paint.width};"
        if paint.dashes:
            settings += f" stroke-dasharray: {' '.join(map(str, paint.dashes))};"
        rules.append(f".scene .{role} {{ {settings} }}")
    return "\n".join(rules)


def _svg(scene: Scene, attributes: str, head: str, name: str) -> str:
    width, height = round(scene.width), round(scene.height)
    frame = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    opening = f'<svg{attributes} class="diagram" {frame} role="img" aria-label="{_text(scene.description)}">'
    return "\n".join(
        [f'{opening}{head}<g id="{name}" class="scene">', *map(_element, scene.shapes), "</g></svg>"]
    )


def _element(shape: Shape) -> str:
    match shape:
        case Box(x, y, width, height, role, radius):
            frame = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.0f}" rx="{radius}"'
            return f'<rect class="{role}" {frame}/>'
        case Path(points, role, closed):
            corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            return f'<path class="{role}" d="M{corners}{"z" * closed}"/>'
        case Text(x, y, lines, role, anchor, bold):
            # One element with nothing between its lines, so that find-in-page finds a wrapped name.
            more = "".join(
                f'<tspan x="{x:.1f}" dy="{LINE_HEIGHT}">{_text(line)}</tspan>' for line in lines[1:]
            )
            setting = f'x="{x:.1f}" y="{y + FONT_SIZE * 0.35:.1f}"' + f' text-anchor="{anchor}"' * (
                anchor != "start"
            )
            return (
                f'<text class="{role}{" bold" * bold}" {setting}>{_text(lines[0])}{more}</text>'
                if lines
                else ""
            )
        case Group(shapes, key, title):
            attribute = f' {key[0]}="{_text(key[1])}"' if key else ""
            tooltip = f"<title>{_text(title)}</title>" if title else ""
            return f"<g{attribute}>{tooltip}{''.join(map(_element, shapes))}</g>"


def _text(text: str) -> str:
    return str(escape(printable(text)))
