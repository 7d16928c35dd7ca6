"""Pieces of GitHub-flavoured Markdown, in which users' text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

from fpgasec.results.wording import printable

# An underscore inside a word is harmless, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|(?<=\d)[.)](?= )")
# Hosts turn addresses, @mentions, #numbers and :emoji: into links and pictures even when they are escaped.
_LINK_STARTS = re.compile(r"(?<=[@#:])(?=[\w/])(?<!\.fsml:)|(?<=www)(?=\.)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def plain(text: str) -> str:
    unlinked = _LINK_STARTS.sub(_WORD_JOINER, printable(text).strip())
    return html.escape(_MARKUP.sub(r"\\\g<0>", unlinked), quote=False)


def code(text: str) -> str:
    """A code span, unless the text could end the span or the table cell around it."""
    return plain(text) if not text or re.search(r"[`|<\\]", text) else f"`{printable(text)}`"


def table(headings: Sequence[str], alignment: Iterable[str], rows: Iterable[Sequence[str]]) -> str:
    """`alignment` has a "<" or ">" for each column. The cells are Markdown already."""
    rules = ["--:" if side == ">" else "---" for side in alignment]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rules, *rows))


def folded(summary: str, blocks: Iterable[str]) -> str:
    opening = f"<details><summary>{html.escape(printable(summary), quote=False)}</summary>"
    return "\n\n".join([opening, *blocks, "</details>"])


def fenced(lines: Iterable[str]) -> str:
    """A block of code, in a fence that is longer than any run of backticks in it."""
    text = "\n".join(map(printable, lines))
    fence = "``" + max(re.findall("`+", text), default="") + "`"
    return f"{fence}\n{text}\n{fence}"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block) + "\n"
