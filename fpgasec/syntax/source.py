"""Model files and places in them."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Source:
    """One file of a model.

    `path` is for messages, as the user would type it. `name` is relative to the top file's folder, with
    forward slashes, so results that quote it do not depend on where the command was run.
    """

    path: Path
    name: str
    text: str

    @classmethod
    def of(cls, path: Path, text: str, name: str = "") -> "Source":
        """A source has no byte-order mark, and all its line ends are `\\n`."""
        return cls(
            path, name or path.name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        )

    @property
    def start(self) -> "Span":
        """The place for what is said of a file as a whole."""
        return Span(self, 0, 0)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column of an offset. Both count from 1, and columns count code points."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        return self.text[self.line_starts[number - 1] : self.line_starts[number] - 1]


class Span(NamedTuple):
    """A stretch of a source, by offsets. The end is exclusive."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        return self.source.position(self.start)[1]

    @property
    def end_line(self) -> int:
        return self.source.position(self.end)[0]

    @property
    def end_column(self) -> int:
        return self.source.position(self.end)[1]

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}:{self.column}"
