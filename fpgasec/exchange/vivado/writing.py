"""Text from the hardware's files, made safe for a terminal, a comment or a title."""

import textwrap
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import jinja2

from fpgasec.syntax.diagnostics import harmless, listed

NO_BREAK = "\N{NO-BREAK SPACE}"
_WIDTH = 96


def render(template: str, **context: object) -> str:
    return _templates().get_template(template).render(context)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(comment=_comment, in_full=in_full, string_literal=_string_literal)
    return environment


def wrap(text: str, first: str, rest: str) -> list[str]:
    """Lines with these two indents, and with no name split."""
    wrapper = textwrap.TextWrapper(_WIDTH, first, rest, break_long_words=False, break_on_hyphens=False)
    return [line.replace(NO_BREAK, " ").rstrip() for line in wrapper.wrap(harmless(text))]


def in_full(names: Iterable[str]) -> str:
    return listed(every := list(names), most=len(every))


def _comment(text: str) -> str:
    return "".join(f"{line}\n" for line in wrap(" ".join(text.split()), "// ", "// "))


def _string_literal(text: str) -> str:
    return '"' + harmless(text).replace("\\", "\\\\").replace('"', '\\"') + '"'
