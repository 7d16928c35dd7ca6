"""What a report says, apart from its form. `terminal`, `markdown` and `html` each render a `Document`.

All text here is plain: the renderers escape it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from fpgasec.results.attack import Step
from fpgasec.results.report import Provenance, ScenarioResult
from fpgasec.results.structure import Structure

Tone = Literal["", "strong", "code", "quote", "note", "good", "warn", "bad"]
VERDICT_TONES: dict[str | None, Tone] = {"met": "good", "violated": "bad", "undecided": "warn", None: ""}


class Words(Struct, frozen=True):
    """Text in one tone. `link` is an address, or "#" and the anchor of a section."""

    text: str
    tone: Tone = ""
    link: str | None = None


Phrase = str | Words | tuple[str | Words, ...]
"""The members of a tuple follow each other with no space between them. As a part, it is a paragraph."""


class Lines(Struct, frozen=True):
    """A cell of several lines. A terminal shows only the first."""

    lines: Sequence[Phrase]


class Bar(Struct, frozen=True):
    """A cell that only a terminal shows, under no heading. The ends and the mark are shares of its width."""

    start: float
    end: float
    mark: float | None = None


Cell = Phrase | Lines | Bar
Row = Mapping[str, Cell]
"""Cells by their headings. A ">" before a heading marks figures, which are aligned on the right."""


class Table(Struct, frozen=True):
    """Rows after the `most` are folded away, or left out on a terminal, and counted by their `noun`."""

    rows: Sequence[Row]
    most: int | None = None
    noun: str = "row"
    total: Row = {}

    def columns(self, with_bars: bool = False) -> list[str]:
        """The headings of those that have something to show."""

        def shows(cell: Cell) -> bool:
            return with_bars if isinstance(cell, Bar) else isinstance(cell, Lines) or bool(words_of(cell))

        return [key for row in self.rows[:1] for key in row if any(shows(each[key]) for each in self.rows)]


class Bullets(Struct, frozen=True):
    """A list. `most` and `noun` are as for a table."""

    items: Sequence[Phrase]
    most: int | None = None
    noun: str = "line"


class Listing(Struct, frozen=True):
    """Lines to copy, which are never wrapped."""

    lines: Sequence[str]


class Steps(Struct, frozen=True):
    """An attack as a table that adds up. Its total is never rounded across the required cost `beside` it."""

    steps: Sequence[Step]
    unit: str | None
    beside: float | None = None


class Diagram(Struct, frozen=True):
    """The design with a scenario's attack on it. Only a page shows it, and steps through the next `Steps`."""

    structure: Structure
    scenario: ScenarioResult


class Axis(Struct, frozen=True):
    """An axis that `counts` has whole ticks."""

    label: str
    counts: bool = False
    is_log: bool = False


Style = Literal["line", "faint", "steps", "bars", "points", "hollow"]


class Series(Struct, frozen=True):
    """Points in a `colour` of the theme. For "bars", `xs` are the edges. Its name goes in the legend."""

    name: str
    xs: Sequence[float]
    ys: Sequence[float]
    style: Style
    colour: str = "series-0"


class Mark(Struct, frozen=True):
    """A line at one value across a chart or, if it `is_level`, at one height."""

    name: str
    value: float
    colour: str = "bad"
    is_level: bool = False


class Plot(Struct, frozen=True):
    """A chart on two axes. Its `caption` says what it shows and which way is good.

    Forms without pictures show the parts in `instead`.
    """

    title: str
    caption: str
    across: Axis
    up: Axis
    series: Sequence[Series]
    marks: Sequence[Mark] = ()
    instead: Sequence["Part"] = ()


class ChartBar(Struct, frozen=True):
    """One bar of a `BarChart`. It is hatched unless it `is_proved`."""

    name: str
    start: float
    end: float
    colour: str = "series-0"
    is_proved: bool = True


class BarRow(Struct, frozen=True):
    """Bars under a label. Later bars are drawn over earlier ones."""

    label: str
    bars: Sequence[ChartBar]
    marks: Sequence[Mark] = ()


class BarChart(Struct, frozen=True):
    """Horizontal bars, which only a page shows."""

    title: str
    caption: str
    across: Axis
    rows: Sequence[BarRow]


class Section(Struct, frozen=True):
    """Parts under a heading, which may have an `aside` and a `badge` after it.

    A "conclusion" comes first on a page, and last on a terminal, where it stays in view. Markdown folds
    "detail", "extra" and "background" away, a page folds "extra", and a terminal leaves "background" out.
    """

    title: str
    parts: Sequence["Part"]
    role: Literal["body", "conclusion", "detail", "extra", "background"] = "body"
    aside: str | None = None
    badge: Words | None = None
    anchor: str | None = None


Part = Phrase | Section | Table | Bullets | Listing | Steps | Diagram | Plot | BarChart


class Document(Struct, frozen=True):
    """`kind` names the sort of report, such as "Hardening"."""

    kind: str
    design: str
    title: str | None
    parts: Sequence[Part]
    provenance: Sequence[Provenance] = ()

    def ordered(self, conclusion_first: bool) -> list[Part]:
        def is_conclusion(part: Part) -> bool:
            return isinstance(part, Section) and part.role == "conclusion"

        return sorted(self.parts, key=lambda part: is_conclusion(part) != conclusion_first)


def words_of(phrase: Phrase) -> list[Words]:
    """The pieces of a phrase that are not empty."""
    pieces = phrase if isinstance(phrase, tuple) else (phrase,)
    return [each for piece in pieces if (each := Words(piece) if isinstance(piece, str) else piece).text]


def walk(parts: Iterable[Part]) -> Iterator[Part]:
    """These parts and all that their sections hold, in reading order."""
    for part in parts:
        yield part
        if isinstance(part, Section):
            yield from walk(part.parts)
