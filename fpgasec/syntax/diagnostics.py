"""Mistakes as data, and their form on a terminal. The editor and SARIF render the same objects."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from fpgasec.errors import InputError
from fpgasec.syntax.source import Span

Code = Literal[
    "file",
    "syntax",
    "number",
    "limit",
    "unknown-name",
    "duplicate",
    "structure",
    "selector",
    "range",
    "goal",
    "condition",
    "scenario",
    "mitigation",
    "setting",
    "overridden-rule",
    "overwritten-rule",
    "unused-tag",
    "unused-capability",
    "no-effect",
]

_EXCERPT_WIDTH = 120
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


class Note(NamedTuple):
    """Another place that bears on a mistake."""

    message: str
    span: Span


class Diagnostic(NamedTuple):
    """`message` stands alone: it names the cause and, where one is known, the cure."""

    severity: Literal["error", "warning"]
    code: Code
    message: str
    span: Span
    notes: tuple[Note, ...] = ()
    replacements: tuple[str, ...] = ()
    """Texts that could stand in place of the span, the likeliest first."""


class ModelError(InputError):
    """A model with at least one error. `diagnostics` has its warnings too."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(render(found) for found in self.diagnostics if found.severity == "error")


def render(diagnostic: Diagnostic) -> str:
    """Plain text without a last line end: the place and message, the marked line, then any notes."""
    lines = _located(diagnostic.severity, diagnostic.message, diagnostic.span)
    for note in diagnostic.notes:
        lines += _located("note", note.message, note.span)
    return "\n".join(lines)


def harmless(text: str) -> str:
    """Text of a model, with each character that could steer a terminal, or hide, replaced by one that shows.

    This is stricter than the reports' `printable`, which keeps the joiners that titles in some scripts need.
    """
    if text.isprintable():
        return text
    return "".join(
        " " if char == "\t" else "\ufffd" if unicodedata.category(char) in _UNSAFE_CATEGORIES else char
        for char in text
    )


def quoted(text: str) -> str:
    """A piece of a model as a message cites it."""
    return f"`{harmless(text if len(text) <= 80 else text[:77] + '...')}`"


def listed(items: Sequence[str], conjunction: str = "and", most: int = 8) -> str:
    """Items as a sentence has them: "a, b and c"."""
    if len(items) > most:
        return f"{', '.join(items[: most - 1])} {conjunction} {len(items) - most + 1:,} more"
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def _located(label: str, message: str, span: Span) -> list[str]:
    from rich.cells import cell_len

    heading = harmless(f"{span}: {label}: {message}")
    line = span.source.line(span.line)
    if not line.strip():
        return [heading]
    start = span.column - 1
    end = span.end_column - 1 if span.end_line == span.line else len(line)
    left = max(0, start - _EXCERPT_WIDTH // 2) if end > _EXCERPT_WIDTH else 0
    right = left + _EXCERPT_WIDTH
    before = ("..." if left else "") + harmless(line[left:start])
    marked = harmless(line[start : min(end, right)])
    after = harmless(line[end:right]) + ("..." if len(line) > right else "")
    return [
        heading,
        f"{span.line:>5} | {before}{marked}{after}".rstrip(),
        f"{'':>{max(5, len(str(span.line)))}} | {' ' * cell_len(before)}{'^' * max(1, cell_len(marked))}",
    ]
