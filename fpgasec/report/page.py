"""Self-contained HTML pages. Each extends `templates/base.html.jinja` and may use `parts.html.jinja`."""

import base64
import functools
import hashlib

import jinja2
from markupsafe import Markup

from fpgasec.report import phrases, theme
from fpgasec.results.background import RELATED
from fpgasec.results.wording import counted, number, percent, printable


def render_page(template: str, **context: object) -> str:
    """Every string is escaped, unless it is `Markup`."""
    return _environment().get_template(template).render(context)


def label(text: str, most: int = 48) -> str:
    """Users' text for a picture, cut in the middle where it is too long."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fpgasec.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        number=number, percent=percent, counted=counted, frozenset=frozenset, script_hash=_script_hash
    )
    environment.globals.update(phrases=phrases, theme=theme, related=RELATED)
    return environment


def _printable(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _script_hash(script: str) -> str:
    """For the content security policy, which lets this script run and nothing else."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
