"""A document on a terminal."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from rich.console import Console
from rich.text import Text

from fpgasec.report import outline
from fpgasec.report.console import aligned, print_lines, styled
from fpgasec.report.outline import Bar, Cell, Document, Part, Table, Tone, Words, words_of
from fpgasec.report.steps import brief_steps
from fpgasec.results.wording import counted

_STYLES: dict[Tone, str] = {
    "": "",
    "strong": "bold",
    "code": "cyan",
    "quote": "",
    "note": "dim",
    "good": "bold green",
    "warn": "yellow",
    "bad": "bold red",
}
_INDENT = 2
_BAR = 20
_NARROWEST_WRAPPED = 24


def print_document(console: Console, document: Document, parts: slice = slice(None)) -> None:
    """Printing consecutive slices of the `parts` gives the same as printing them all."""
    if not parts.start:
        print_lines(console, [_heading(document.design, document.title, "bold")])
    _Printer(console, document.unit).print(document.ordered(conclusion_first=False)[parts], depth=0)


def _heading(title: str, aside: str | None, style: str) -> Text:
    return Text.assemble(styled(title, style), styled(f"  {aside}" if aside else ""))


class _Printer:
    def __init__(self, console: Console, unit: str | None) -> None:
        self.console, self.unit = console, unit

    def print(self, parts: Iterable[Part], depth: int) -> None:
        """Blank lines separate the parts, but a list stays with the sentence that leads to it."""
        for at, part in enumerate(_shown(parts)):
            if isinstance(part, outline.Section) or (at and not isinstance(part, outline.Bullets)):
                print_lines(self.console, [""])
            self._print_part(part, depth, indent=_INDENT * depth, is_first=not at)

    def _print_part(self, part: Part, depth: int, indent: int, is_first: bool = False) -> None:
        console = self.console
        match part:
            case str() | Words() | tuple():
                print_lines(console, [_text(part)], indent)
            case outline.Section():
                heading = _heading(part.title, part.aside, "bold" if depth else "bold cyan")
                print_lines(console, [heading], indent)
                self.print(part.parts, depth + 1)
            case Table():
                self._print_table(part, indent)
            case outline.Bullets(items, most, noun):
                lines = [*map(_text, items[:most]), *_unshown(len(items), most, noun)]
                print_lines(console, lines, indent if is_first else indent + _INDENT)
            case outline.Listing(lines):
                for line in lines:
                    console.print(styled(" " * indent + line), soft_wrap=True)
            case outline.Steps():
                for each in brief_steps(part, self.unit):
                    self._print_part(each, depth, indent)
            case outline.Plot() | outline.BarChart() | outline.Diagram():
                pass
            case _:
                assert_never(part)

    def _print_table(self, table: Table, indent: int) -> None:
        rows = [[styled(column[1:], "dim") for column in table.columns]]
        rows += ([*map(_text, row)] for row in (*table.rows[: table.most], table.total) if row)
        alignment = "".join(column[0] for column in table.columns)
        room = self.console.width - indent if self.console.is_terminal else math.inf
        lines = (line for row in _fitted(self.console, rows, alignment, room) for line in row)
        print_lines(self.console, [*lines, *_unshown(len(table.rows), table.most, table.noun)], indent)


def _shown(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        match part:
            case outline.Plot():
                yield from part.instead
            case outline.BarChart() | outline.Diagram() | outline.Section(role="background"):
                pass
            case _:
                yield part


def _unshown(count: int, most: int | None, noun: str) -> list[Text]:
    if most is None or count <= most:
        return []
    return [styled(f"{counted(count - most, f'more {noun}')}; --json has them all.", "dim")]


def _fitted(
    console: Console, rows: Sequence[Sequence[Text]], alignment: str, room: float
) -> list[list[Text]]:
    """The lines of each row, the headings first.

    Where a table is too wide, its widest column of text wraps, or else gets lines of its own. A table of
    figures is split in two, one under the other.
    """
    lines = aligned(rows, alignment)
    overflow = int(max(0, max(line.cell_len for line in lines) - room))
    if not overflow or len(alignment) == 1:
        return [[line] if line else [] for line in lines]
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    at = max(range(len(widths)), key=lambda at: widths[at] * (alignment[at] == "<"))
    if alignment[at] == "<" and widths[at] - overflow >= _NARROWEST_WRAPPED:
        return _wrapped(console, rows, alignment, at, widths[at] - overflow)
    if (alignment[at] == "<" and widths[at] > _NARROWEST_WRAPPED) or len(alignment) == 2:
        others = [[*row[:at], *row[at + 1 :]] for row in rows]
        heading, *rests = _fitted(console, others, alignment[:at] + alignment[at + 1 :], room - _INDENT)
        margin, pairs = Text(" " * _INDENT), zip(rows[1:], rests, strict=True)
        if at:
            return [heading, *(rest + [margin + margin + row[at]] * bool(row[at]) for row, rest in pairs)]
        under_first = ([row[0], *(margin + line for line in rest)] for row, rest in pairs)
        return [[margin + line for line in heading], *under_first]
    half = (len(alignment) + 1) // 2
    first = _fitted(console, [row[:half] for row in rows], alignment[:half], room)
    second = _fitted(console, [[row[0], *row[half:]] for row in rows], alignment[0] + alignment[half:], room)
    return [*first[:-1], [*first[-1], Text(), *(line for row in second for line in row)]]


def _wrapped(
    console: Console, rows: Sequence[Sequence[Text]], alignment: str, column: int, width: int
) -> list[list[Text]]:
    blanks = [Text()] * len(alignment)
    pieces = [row[column].wrap(console, width) for row in rows]
    split = [
        [*(blanks if at else row)[:column], piece, *(blanks if at else row)[column + 1 :]]
        for row, wrapped in zip(rows, pieces, strict=True)
        for at, piece in enumerate(wrapped)
    ]
    lines = iter(aligned(split, alignment))
    return [[next(lines) for _ in wrapped] for wrapped in pieces]


def _text(cell: Cell) -> Text:
    if isinstance(cell, outline.Lines):
        return _text(cell.lines[0]) if cell.lines else Text()
    if not isinstance(cell, Bar):
        pieces = [
            styled(f'"{each.text}"' if each.tone == "quote" else each.text, _STYLES[each.tone])
            for each in words_of(cell)
        ]
        return pieces[0] if len(pieces) == 1 else Text.assemble(*pieces)
    start, end = (round(min(1, max(0, share)) * _BAR) for share in (cell.start, cell.end))
    marks = [" "] * start + ["█"] * (end - start) + [" "] * (_BAR - end) * (cell.mark is not None)
    if cell.mark is not None:
        marks.insert(round(cell.mark * _BAR), "│")
    return Text("".join(marks), "blue")
