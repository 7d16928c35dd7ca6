"""A document as GitHub's Markdown: the conclusion first, and the detail folded. Users' text stays text."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar, assert_never

from fpgasec.report import outline
from fpgasec.report.documents import as_document
from fpgasec.report.outline import Cell, Part, Row, Table, Words, words_of
from fpgasec.report.steps import full_steps
from fpgasec.results.report import Provenance
from fpgasec.results.wording import counted, printable

_MOST_OPEN_STEPS = 25
_EMPHASIS = {"strong": "**{}**", "bad": "**{}**", "quote": "“{}”"}
# An underscore inside a word is harmless, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|(?<=\d)[.)](?= )")
# Hosts turn addresses, @mentions, #numbers and :emoji: into links and pictures even when they are escaped.
_LINK_STARTS = re.compile(r"(?<=[@#:])(?=[\w/])(?<!\.fsml:)|(?<=www)(?=\.)", re.IGNORECASE)
_WORD_JOINER = "\u2060"

_Item = TypeVar("_Item")


def render_markdown(result: object) -> str:
    whole = as_document(result)
    blocks = _blocks(whole.ordered(conclusion_first=True), 2)
    made = ["---", *map(_provenance, whole.provenance)] if whole.provenance else []
    return "\n\n".join(filter(None, [_heading(1, whole.design, whole.title), *blocks, *made])) + "\n"


def _heading(level: int, title: str, aside: str | None) -> str:
    return f"{'#' * level} {plain(title)}{f': {plain(aside)}' if aside else ''}"


def _blocks(parts: Iterable[Part], level: int) -> Iterator[str]:
    for part in parts:
        match part:
            case Words(text, "warn"):
                yield f"> {plain(text)}"
            case str() | Words() | tuple():
                yield _cell(part)
            case outline.Section(role="detail" | "extra" | "background"):
                yield _folded(part.title, _blocks(part.parts, level + 1))
            case outline.Section():
                yield _heading(level, part.title, part.aside)
                yield from _blocks(part.parts, level + 1)
            case Table():
                yield from _table(part)
            case outline.Steps():
                yield from _table(full_steps(part, _MOST_OPEN_STEPS))
            case outline.Bullets(items, most, noun):
                yield from _with_folded_tail(items, most, noun, _bullets)
            case outline.Listing(lines):
                text = "\n".join(map(printable, lines))
                fence = "``" + max(re.findall("`+", text), default="") + "`"
                yield f"{fence}\n{text}\n{fence}"
            case outline.Plot():
                yield from _blocks(part.instead, level)
            case outline.BarChart() | outline.Diagram():
                pass
            case _:
                assert_never(part)


def _table(part: Table) -> Iterator[str]:
    def write(rows: Sequence[Row]) -> str:
        columns = part.columns()
        cells = ([_cell(row.get(key, "")) for key in columns] for row in (*rows, part.total) if row)
        headings = [plain(key.removeprefix(">")) for key in columns]
        rules = ["--:" if key.startswith(">") else "---" for key in columns]
        return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rules, *cells))

    if part.total and part.most and len(part.rows) > part.most:
        # A total under only some of the rows would not add up.
        yield _folded(counted(len(part.rows), part.noun), [write(part.rows)])
    else:
        yield from _with_folded_tail(part.rows, part.most, part.noun, write)


def _with_folded_tail(
    items: Sequence[_Item], most: int | None, noun: str, write: Callable[[Sequence[_Item]], str]
) -> Iterator[str]:
    yield write(items[:most])
    if most is not None and (tail := items[most:]):
        yield _folded(counted(len(tail), f"more {noun}"), [write(tail)])


def _folded(summary: str, blocks: Iterable[str]) -> str:
    opening = f"<details><summary>{html.escape(printable(summary), quote=False)}</summary>"
    return "\n\n".join([opening, *blocks, "</details>"])


def _bullets(items: Sequence[Cell]) -> str:
    return "\n".join(f"- {_cell(item)}" for item in items)


def _cell(cell: Cell) -> str:
    if isinstance(cell, outline.Lines):
        return "<br>".join(map(_cell, cell.lines))
    return "" if isinstance(cell, outline.Bar) else "".join(map(_words, words_of(cell)))


def _words(words: Words) -> str:
    """Markup goes inside the spaces at either end, which Markdown would not take for part of it."""
    before, text, after = re.split(r"(?s)(\S(?:.*\S)?|$)", words.text, maxsplit=1)
    if words.link and not words.link.startswith("#"):
        text = f"[{plain(text)}]({words.link})"
    elif words.tone == "code":
        text = code(text)
    else:
        text = _EMPHASIS.get(words.tone, "{}").format(plain(text))
    return " " * bool(before) + text + " " * bool(after)


def plain(text: str) -> str:
    unlinked = _LINK_STARTS.sub(_WORD_JOINER, printable(text).strip())
    return html.escape(_MARKUP.sub(r"\\\g<0>", unlinked), quote=False)


def code(text: str) -> str:
    """A code span, unless the text could end the span or the table cell around it."""
    return plain(text) if not text or re.search(r"[`|<\\]", text) else f"`{printable(text)}`"


def _provenance(origin: Provenance) -> str:
    seed = "" if origin.seed is None else f", seed {origin.seed}"
    made = f"fpgasec {plain(origin.version)}{seed}: {code(origin.command)}"
    return f"{made}. Model SHA-256 {code(origin.model_sha256)}."
