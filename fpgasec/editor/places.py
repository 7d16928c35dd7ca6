"""Between our spans and the protocol's positions, which count in the client's units."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from fpgasec.editor.project import Project, identity
from fpgasec.syntax.source import Source, Span


class Places:
    """Good for one request. pygls' own documents also end lines at form feeds, which clients do not."""

    def __init__(self, project: Project, codec: PositionCodec) -> None:
        self._project, self._codec = project, codec
        self._identity = cache(identity)
        self._characters = cache(self._count_characters)

    def uri(self, path: Path) -> str:
        file = self._identity(path)
        buffer = self._project.buffers.get(file)
        return buffer.uri if buffer else Path(file).as_uri()

    def position(self, source: Source, offset: int) -> types.Position:
        line, column = source.position(offset)
        return types.Position(line - 1, self._characters(source, line)[column - 1])

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.source, span.start), self.position(span.source, span.end))

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.source.path), self.range(span))

    def offset(self, source: Source, position: types.Position) -> int:
        if position.line + 1 >= len(source.line_starts):
            return len(source.text)
        characters = self._characters(source, position.line + 1)
        column = bisect_left(characters, position.character, hi=len(characters) - 1)
        return source.line_starts[position.line] + column

    def whole(self, text: str) -> types.Range:
        lines = re.split(r"\r\n?|\n", text)
        end = types.Position(len(lines) - 1, self._codec.client_num_units(lines[-1]))
        return types.Range(types.Position(0, 0), end)

    def _count_characters(self, source: Source, line: int) -> Sequence[int]:
        """The client's number for each column of a line. Unlike a source, it counts a byte-order mark."""
        text, units = source.line(line), self._codec.client_num_units
        buffer = self._project.buffers.get(self._identity(source.path))
        first = units("\ufeff") if line == 1 and buffer and buffer.text.startswith("\ufeff") else 0
        if text.isascii():
            return range(first, first + len(text) + 1)
        return list(accumulate(map(units, text), initial=first))
