"""A document as one self-contained page, and a diagram as SVG. The markup is in `templates/`."""

import base64
import functools
import hashlib
import itertools
import re

import jinja2
from markupsafe import Markup, escape

from fpgasec.report import theme
from fpgasec.report.diagram import shapes
from fpgasec.report.diagram.paints import PAINTS
from fpgasec.report.documents import as_document
from fpgasec.report.outline import BarChart, Diagram, Part, Plot, walk, words_of
from fpgasec.report.steps import full_steps
from fpgasec.results.wording import counted, printable

_MOST_CHARTS = 60


def render_html(result: object) -> str:
    document = as_document(result)
    parts = document.ordered(conclusion_first=True)
    diagrams = [part for part in walk(parts) if isinstance(part, Diagram)]
    charts = [part for part in walk(parts) if isinstance(part, Plot | BarChart)][:_MOST_CHARTS]
    steppers, pictures = {}, {}
    # Graphviz and Matplotlib are slow to import, so only a page that needs one loads it.
    if diagrams:
        from fpgasec.report.diagram.stepper import make_steppers

        made = zip(diagrams, make_steppers(diagrams), strict=True)
        steppers = {id(part): stepper for part, stepper in made if stepper}
    if charts:
        from fpgasec.report.figures import inline_svg

        pictures = {id(chart): inline_svg(chart, f"chart-{at}") for at, chart in enumerate(charts)}
    page = _environment().get_template("page.html.jinja")
    return page.render(document=document, parts=parts, steppers=steppers, pictures=pictures)


def svg_file(scene: shapes.Scene) -> bytes:
    picture = vars(_environment().get_template("diagram.svg.jinja").module)["picture"]
    return str(picture(scene, "diagram", theme.LIGHT)).encode()


@functools.cache
def _environment() -> jinja2.Environment:
    """It escapes every string that is not `Markup`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fpgasec.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        counted=counted, script_hash=_script_hash, kind=_kind, id=id, words=words_of, breakable=_breakable
    )
    environment.globals.update(
        theme=theme, full_steps=full_steps, grouped=_grouped, shapes=shapes, PAINTS=PAINTS
    )
    return environment


def _kind(part: object) -> str:
    return "Chart" if isinstance(part, Plot | BarChart) else type(part).__name__


def _grouped(parts: list[Part]) -> list[tuple[str, list[Part]]]:
    """Neighbours of one kind, so that charts can stand side by side."""
    return [(kind, list(alike)) for kind, alike in itertools.groupby(parts, _kind)]


def _breakable(text: str) -> Markup:
    """Escaped text in which a long name may break after an underscore, or else anywhere late in it."""
    escaped = escape(printable(text))
    return Markup(re.sub(r"\w{20,}", lambda name: re.sub(r"_|[^_]{20}", r"\g<0><wbr>", name[0]), escaped))


def _script_hash(script: str) -> str:
    """For the content security policy, which lets this script run and nothing else."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
