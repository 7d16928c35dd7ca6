"""A document on a terminal, where it is coloured and fitted to the width, or as plain text in a pipe."""

import math
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import assert_never

from rich.cells import cell_len

from fpgasec.report import outline
from fpgasec.report.documents import as_document
from fpgasec.report.outline import Bar, Cell, Part, Table, Tone, Words
from fpgasec.report.steps import brief_steps
from fpgasec.results.wording import counted, printable

StyledLine = list[tuple[str, str]]
"""Pieces of printable text, each with its style."""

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
_NARROWEST_TEXT, _NARROWEST_COLUMN = 20, 24


def print_document(result: object, parts: slice = slice(None)) -> None:
    """Printing consecutive slices of the `parts` gives the same as printing them all."""
    document, is_watched = as_document(result), sys.stdout.isatty()
    room = shutil.get_terminal_size().columns if is_watched else math.inf
    lines = [] if parts.start else _wrapped(_heading(document.design, document.title, "bold"), room)
    lines += _flow(document.ordered(conclusion_first=False)[parts], room, "bold cyan")
    if is_watched and not os.environ.get("NO_COLOR"):
        from rich.console import Console
        from rich.segment import Segment, Segments
        from rich.style import Style

        pieces = (piece for line in lines for piece in (*line, ("\n", "")))
        Console().print(Segments(Segment(text, Style.parse(style)) for text, style in pieces), crop=False)
    else:
        sys.stdout.writelines(_plain(line).rstrip() + "\n" for line in lines)
        sys.stdout.flush()


def _flow(parts: Iterable[Part], room: float, heading_style: str = "bold") -> Iterator[StyledLine]:
    """Blank lines separate the parts, but a list stays with the sentence that leads to it."""
    for at, part in enumerate(_shown(parts)):
        if at and isinstance(part, outline.Bullets):
            yield from _indented(_lines(part, room - _INDENT))
            continue
        if at or isinstance(part, outline.Section):
            yield []
        yield from _lines(part, room, heading_style)


def _shown(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        match part:
            case outline.Plot():
                yield from part.instead
            case outline.BarChart() | outline.Diagram() | outline.Section(role="background"):
                pass
            case _:
                yield part


def _lines(part: Part, room: float, heading_style: str = "bold") -> Iterator[StyledLine]:
    match part:
        case str() | Words() | tuple():
            yield from _wrapped(_line(part), room)
        case outline.Section():
            yield from _wrapped(_heading(part.title, part.aside, heading_style), room)
            yield from _indented(_flow(part.parts, room - _INDENT))
        case Table():
            yield from _table(part, room)
        case outline.Bullets(items, most, noun):
            yield from (line for item in items[:most] for line in _lines(item, room))
            yield from _unshown(len(items), most, noun, room)
        case outline.Listing(lines):
            yield from map(_line, lines)
        case outline.Steps():
            yield from (line for each in brief_steps(part) for line in _lines(each, room))
        case outline.Plot() | outline.BarChart() | outline.Diagram():
            pass
        case _:
            assert_never(part)


def _table(table: Table, room: float) -> Iterator[StyledLine]:
    columns, headed = table.columns(with_bars=True), table.columns()
    rows = [[_line(Words(key.removeprefix(">"), "note")) if key in headed else [] for key in columns]]
    rows += (
        [_line(row.get(key, "")) for key in columns]
        for row in (*table.rows[: table.most], table.total)
        if row
    )
    for lines in _fitted(rows, [key.startswith(">") for key in columns], room):
        yield from (piece for line in lines for piece in _wrapped(line, room))
    yield from _unshown(len(table.rows), table.most, table.noun, room)


def _unshown(count: int, most: int | None, noun: str, room: float) -> Iterator[StyledLine]:
    if most is not None and count > most:
        yield from _lines(
            Words(f"{counted(count - most, f'more {noun}')}; --json has them all.", "note"), room
        )


def _fitted(rows: Sequence[list[StyledLine]], are_figures: list[bool], room: float) -> list[list[StyledLine]]:
    """The lines of each row, the headings first.

    Where a table is too wide, its widest column of text wraps, or else gets lines of its own. A table of
    figures is split in two, one under the other.
    """

    def only(columns: Sequence[int], room: float) -> list[list[StyledLine]]:
        return _fitted(
            [[row[at] for at in columns] for row in rows], [are_figures[at] for at in columns], room
        )

    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    count, overflow = len(widths), sum(widths) + _INDENT * (len(widths) - 1) - room
    if overflow <= 0 or count == 1:
        return [[_aligned(row, widths, are_figures)] for row in rows]
    of_text = [0 if is_figure else width for width, is_figure in zip(widths, are_figures, strict=True)]
    at = of_text.index(text_width := max(of_text))
    if text_width - overflow >= _NARROWEST_COLUMN:
        widths[at] = int(text_width - overflow)
        return [
            [_aligned(cells, widths, are_figures) for cells in zip_longest(*stacks, fillvalue=StyledLine())]
            for stacks in ([*map(_wrapped, row, widths)] for row in rows)
        ]
    if text_width > _NARROWEST_COLUMN or count == 2:
        heading, *rests = only([column for column in range(count) if column != at], room - _INDENT)
        pairs = zip((row[at] for row in rows[1:]), rests, strict=True)
        if at:
            return [heading, *(rest + _indented(_indented([own] if own else [])) for own, rest in pairs)]
        return [_indented(heading), *([own, *_indented(rest)] for own, rest in pairs)]
    half = (count + 1) // 2
    *upper, last = only(range(half), room)
    return [*upper, [*last, [], *(line for row in only([0, *range(half, count)], room) for line in row)]]


def _aligned(row: Sequence[StyledLine], widths: Sequence[int], are_figures: Sequence[bool]) -> StyledLine:
    line: StyledLine = []
    spaces = 0
    for cell, width, is_figure in zip(row, widths, are_figures, strict=True):
        spare = width - _width(cell)
        if cell:
            line += [(" " * (spaces + spare * is_figure), ""), *cell]
            spaces = 0 if is_figure else spare
        else:
            spaces += width
        spaces += _INDENT
    return line


def _wrapped(line: StyledLine, room: float) -> list[StyledLine]:
    if room == math.inf or _width(line) <= room:
        return [line]
    from rich.console import Console
    from rich.text import Text

    console = Console()
    wrapped = Text.assemble(*line).wrap(console, max(_NARROWEST_TEXT, int(room)))
    return [[(each.text, str(each.style or "")) for each in text.render(console)] for text in wrapped]


def _indented(lines: Iterable[StyledLine]) -> list[StyledLine]:
    return [line and [(" " * _INDENT, ""), *line] for line in lines]


def _width(line: StyledLine) -> int:
    text = _plain(line)
    return len(text) if text.isascii() else cell_len(text)


def _plain(line: StyledLine) -> str:
    return line[0][0] if len(line) == 1 else "".join([text for text, _ in line])


def _heading(title: str, aside: str | None, style: str) -> StyledLine:
    return [(printable(title), style), *_line(f"  {aside}" if aside else "")]


def _line(cell: Cell) -> StyledLine:
    match cell:
        case str():
            return [(printable(cell), "")] if cell else []
        case Words(text, tone):
            return [(printable(f'"{text}"' if tone == "quote" else text), _STYLES[tone])] if text else []
        case tuple():
            return [piece for each in cell for piece in _line(each)]
        case outline.Lines(lines):
            return _line(lines[0]) if lines else []
        case Bar(start, end, mark):
            first, last = (round(min(1, max(0, share)) * _BAR) for share in (start, end))
            bar = " " * first + "█" * (last - first)
            if mark is not None:
                bar = bar.ljust(_BAR)
                bar = f"{bar[: round(mark * _BAR)]}│{bar[round(mark * _BAR) :]}"
            return [(bar, "blue")]
    assert_never(cell)
