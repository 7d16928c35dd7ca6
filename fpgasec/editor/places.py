"""Between our spans and the protocol's positions, which count in the client's units."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from fpgasec.editor.project import Project, identity
from fpgasec.syntax.source import Source, Span


class _Shown:
    """A source as the client has it."""

    def __init__(self, uri: str, text: str, has_mark: bool, codec: PositionCodec) -> None:
        self.uri = uri
        self.lines = text.split("\n")
        self._mark = codec.client_num_units("\ufeff") if has_mark else 0
        self._codec = codec
        self._characters: dict[int, Sequence[int]] = {}

    def characters(self, line: int) -> Sequence[int]:
        """The client's number for each column of a line, all counted from 0."""
        if line not in self._characters:
            text, first = self.lines[line], 0 if line else self._mark
            self._characters[line] = (
                range(first, first + len(text) + 1)
                if text.isascii()
                else list(accumulate(map(self._codec.client_num_units, text), initial=first))
            )
        return self._characters[line]


class Places:
    """Good for one request. pygls' own documents also end lines at form feeds, which clients do not."""

    def __init__(self, project: Project, codec: PositionCodec) -> None:
        self.project = project
        self.codec = codec
        self._shown: dict[Path, _Shown] = {}

    def uri(self, path: Path) -> str:
        file = identity(path)
        buffer = self.project.buffers.get(file)
        return buffer.uri if buffer else Path(file).as_uri()

    def character(self, source: Source, line: int, column: int) -> int:
        return self._show(source).characters(line - 1)[column - 1]

    def range(self, span: Span) -> types.Range:
        start = types.Position(span.line - 1, self.character(span.source, span.line, span.column))
        end = types.Position(span.end_line - 1, self.character(span.source, span.end_line, span.end_column))
        return types.Range(start, end)

    def location(self, span: Span) -> types.Location:
        return types.Location(self._show(span.source).uri, self.range(span))

    def offset(self, source: Source, position: types.Position) -> int:
        shown, line = self._show(source), position.line
        if line >= len(shown.lines):
            return len(source.text)
        column = min(bisect_left(shown.characters(line), position.character), len(shown.lines[line]))
        return sum(map(len, shown.lines[:line])) + line + column

    def whole(self, text: str) -> types.Range:
        lines = re.split(r"\r\n?|\n", text)
        return types.Range(
            types.Position(0, 0), types.Position(len(lines) - 1, self.codec.client_num_units(lines[-1]))
        )

    def _show(self, source: Source) -> _Shown:
        if source.path not in self._shown:
            buffer = self.project.buffers.get(identity(source.path))
            has_mark = buffer is not None and buffer.text.startswith("\ufeff")
            self._shown[source.path] = _Shown(self.uri(source.path), source.text, has_mark, self.codec)
        return self._shown[source.path]
