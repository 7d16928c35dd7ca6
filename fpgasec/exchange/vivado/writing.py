"""Text from the hardware's files, made safe for a terminal, a comment or a title."""

import re
import textwrap
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import jinja2

from fpgasec.syntax.diagnostics import harmless, listed

NO_BREAK = "\N{NO-BREAK SPACE}"
_WIDTH = 96
_MARGIN = 16


def render(template: str, **context: object) -> str:
    return _templates().get_template(template).render(context)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(comment=_wrapped, section=section, string_literal=_string_literal)
    environment.filters.update(listed=listed, in_full=_in_full)
    return environment


def section(text: str, heading: str) -> str:
    """A paragraph of the summary, with its heading in the margin."""
    return _wrapped(text, heading.ljust(_MARGIN), " " * (_MARGIN + 2))


def _wrapped(text: str, first: str = "// ", rest: str = "// ") -> str:
    """Lines with these two indents, and with no name split."""
    wrapper = textwrap.TextWrapper(_WIDTH, first, rest, break_long_words=False, break_on_hyphens=False)
    lines = wrapper.wrap(harmless(re.sub("[ \n]+", " ", text).strip()))
    return "".join(f"{line.replace(NO_BREAK, ' ').rstrip()}\n" for line in lines)


def _in_full(names: Iterable[str]) -> str:
    return listed(every := list(names), most=len(every))


def _string_literal(text: str) -> str:
    return '"' + harmless(text).replace("\\", "\\\\").replace('"', '\\"') + '"'
