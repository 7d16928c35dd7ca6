"""A file and all that it imports, as one run of declarations."""

import os
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, field

from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import quoted
from fpgasec.syntax.limits import MAX_FILES, MAX_IMPORT_DEPTH, MAX_MODEL_BYTES
from fpgasec.syntax.log import Log
from fpgasec.syntax.parser import parse
from fpgasec.syntax.reading import SUFFIX, Unreadable
from fpgasec.syntax.source import Source
from fpgasec.syntax.tokens import Token

_Node = TypeVar("_Node", bound=tree.Declaration)


class Parsed(Struct):
    """The syntax trees of a model's files."""

    by_identity: dict[str, tree.File] = field(default_factory=dict)
    declarations: list[tree.Declaration] = field(default_factory=list)
    """In order, with each import replaced by what it brings in."""
    imported: dict[Token, Path] = field(default_factory=dict)
    """The file that each import's path names."""
    is_incomplete: bool = False
    """Whether text that could declare anything has not been read."""

    @property
    def files(self) -> list[tree.File]:
        """The top file first."""
        return list(self.by_identity.values())

    def all(self, kind: type[_Node]) -> Iterator[_Node]:
        return (declaration for declaration in self.declarations if isinstance(declaration, kind))

    def only(self, kind: type[_Node], log: Log, message: str) -> _Node | None:
        """The first declaration of a kind. Any other is reported with this message."""
        nodes = list(self.all(kind))
        log.refuse_repeats((node.keyword for node in nodes), message)
        return nodes[0] if nodes else None


class Importer(Struct):
    parsed: Parsed
    read: Callable[[Path], str]
    identify: Callable[[Path], str]
    log: Log
    size: int = 0

    def add(self, source: Source, depth: int = 0) -> None:
        self.size += len(source.text.encode(errors="replace"))
        if self.size > MAX_MODEL_BYTES:
            self.log.exceed(MAX_MODEL_BYTES, "bytes, imports included", source.start)
        file = self.parsed.by_identity[self.identify(source.path)] = parse(source, self.log)
        self.parsed.is_incomplete |= file.is_cut_short
        headings = (node.keyword for node in file.declarations if isinstance(node, tree.Design))
        self.log.refuse_repeats(headings, "a file has at most one `design` line")
        for node in file.declarations:
            if isinstance(node, tree.Import):
                self.follow(node.path, source, depth + 1)
            elif not (depth and isinstance(node, tree.Design)):
                self.parsed.declarations.append(node)

    def follow(self, written: Token, importer: Source, depth: int) -> None:
        try:
            path = self.parsed.imported[written] = self.locate(written.unquoted, importer.path.parent)
            if self.identify(path) in self.parsed.by_identity:
                return
            if depth > MAX_IMPORT_DEPTH:
                self.log.exceed(MAX_IMPORT_DEPTH, "levels of `import`", written.span)
            if len(self.parsed.by_identity) == MAX_FILES:
                self.log.exceed(MAX_FILES, "files", written.span)
            text = self.read(path)
        except Unreadable as cause:
            self.parsed.is_incomplete = True
            self.log.error("file", f"cannot import {quoted(written.unquoted)}: {cause}", written.span)
            return
        name = posixpath.normpath(posixpath.join(posixpath.dirname(importer.name), written.unquoted))
        self.add(Source.of(path, text, name), depth)

    def locate(self, written: str, folder: Path) -> Path:
        if not written.endswith(SUFFIX):
            raise Unreadable(f"the name must end in `{SUFFIX}`")
        if Path(written).anchor:
            raise Unreadable("the path must be relative to the importing file")
        path = folder / written
        try:
            identity = self.identify(path)
        except ValueError:
            raise Unreadable("no file can have this name") from None
        # Messages quote lines, so a link must not turn an import into a way to print any file.
        if not identity.endswith(SUFFIX):
            raise Unreadable(f"it is a link to a file that does not end in `{SUFFIX}`")
        tidy = Path(os.path.normpath(path))
        return tidy if self.identify(tidy) == identity else path
