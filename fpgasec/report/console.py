"""The terminal, on which users' text is never markup or an escape code."""

import os
import sys
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segments
from rich.text import Span, Text

from fpgasec.results.wording import printable

Cell = str | Text

_GAP = "  "
_WIDTH_OF_A_PIPE = 200


def make_console(stderr: bool = False) -> Console:
    """It writes plain text under NO_COLOR, and to a pipe."""
    watched = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if watched else _WIDTH_OF_A_PIPE
    return Console(
        stderr=stderr,
        width=width,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        legacy_windows=None if watched else False,
        markup=False,
        emoji=False,
        highlight=False,
    )


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def aligned(rows: Iterable[Sequence[Cell]], alignment: str) -> list[Text]:
    """Lay rows out in columns, with a "<" or ">" for each. Far quicker than a `Table` on a long attack."""
    if not (rows := list(rows)):
        return []
    texts = [[printable(cell) if isinstance(cell, str) else cell.plain for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    lines = []
    for row, row_texts in zip(rows, texts, strict=True):
        line, spans = "", list[Span]()
        for cell, text, width, side in zip(row, row_texts, widths, alignment, strict=True):
            room = " " * (width - cell_len(text))
            start = len(line) + (len(room) if side == ">" else 0)
            if isinstance(cell, Text) and text:
                spans.append(Span(start, start + len(text), cell.style))
                spans += (span.move(start) for span in cell.spans)
            if width:
                line += (room + text if side == ">" else text + room) + _GAP
        lines.append(Text(line.rstrip(), spans=spans))
    return lines


def print_lines(console: Console, lines: Iterable[Cell], indent: int = 0) -> None:
    """A line that is too long for a terminal carries on under its own start."""
    room = max(20, console.width - indent)
    texts = (styled(line) if isinstance(line, str) else line for line in lines)
    if console.is_terminal:
        wrapped = (text.wrap(console, room) if text.cell_len > room else [text] for text in texts)
        texts = (part for parts in wrapped for part in parts)
    margin = " " * indent
    if console.color_system is None:
        whole = Text("".join(f"{margin}{text.plain}\n" if text else "\n" for text in texts))
    else:
        whole = Text.assemble(*(part for text in texts for part in (margin if text else "", text, "\n")))
    console.print(Segments(whole.render(console)), crop=False, end="")
