"""Text from the hardware's files, made safe for a terminal, a comment or a title."""

import re
import textwrap
from collections.abc import Callable, Iterable

from fpgasec.mdp.templates import source_template
from fpgasec.model.generated import string_literal
from fpgasec.syntax.diagnostics import harmless, listed

NO_BREAK = "\N{NO-BREAK SPACE}"
_WIDTH = 96
_MARGIN = 16


def render(name: str, /, **context: object) -> str:
    filters: dict[str, Callable[..., str]] = {"comment": _wrapped, "string_literal": _string_literal}
    template = source_template(__package__, name, section=section, listed=listed, in_full=_in_full, **filters)
    return template.render(context)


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
    return string_literal(harmless(text))
