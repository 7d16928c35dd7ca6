"""The models that an editor's files belong to, with unsaved buffers standing in for the disk."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import networkx as nx

from fpgasec.model.design import Design
from fpgasec.model.load import Model, check_file
from fpgasec.syntax.lexer import tokenize
from fpgasec.syntax.log import Abandoned, Log
from fpgasec.syntax.reading import SUFFIX, Unreadable, read_text
from fpgasec.syntax.source import Source

_MOST_FOLDERS = 5_000


class Buffer(NamedTuple):
    uri: str
    path: Path
    text: str
    version: int | None


def identity(path: Path) -> str:
    return os.path.realpath(path)


class Project:
    def __init__(self) -> None:
        self.buffers: dict[str, Buffer] = {}
        """By identity, as are the other maps."""
        self._saved_imports: dict[str, set[str]] = {}
        self._checked: dict[str, tuple[Model, dict[Path, str | None]]] = {}

    def scan(self, folders: Iterable[Path]) -> None:
        """Learn which saved files import which: those below the folders, and those beside a buffer."""
        paths = {path for folder in folders for path in _models_below(folder, _MOST_FOLDERS)}
        for folder in {buffer.path.parent for buffer in self.buffers.values()}:
            paths.update(_models_below(folder, 1))
        self._saved_imports = {identity(path): _imports(path, _or_none(read_text, path)) for path in paths}
        in_use = {*self._tops(self.buffers), *self.buffers}
        self._checked = {top: self._checked[top] for top in self._checked.keys() & in_use}

    def read(self, path: Path) -> str:
        buffer = self.buffers.get(identity(path))
        return buffer.text if buffer else read_text(path)

    def model(self, top: str) -> Model:
        """The same object for as long as every file that went into it stays the same."""
        if model := self._unchanged(top):
            return model
        texts: dict[Path, str | None] = {}

        def recorded(path: Path) -> str:
            texts[path] = None
            text = texts[path] = self.read(path)
            return text

        model = check_file(self.buffers[top].path if top in self.buffers else top, recorded)
        self._checked[top] = model, texts
        return model

    def models_of(self, *paths: Path) -> list[Model]:
        """A file is checked as a part of each model that imports it, or else by itself.

        Last come the importers whose check stopped before it got to the file.
        """
        files = {identity(path) for path in paths}
        tops = [self.model(top) for top in self._tops(files)]
        models = [model for model in tops if not files.isdisjoint(model.parsed.by_identity)]
        left_out = files.difference(*(model.parsed.by_identity for model in models))
        stopped = [model for model in tops if model.draft is None]
        return list(dict.fromkeys([*models, *map(self.model, sorted(left_out)), *stopped]))

    def open_models(self) -> list[Model]:
        return [self.model(top) for top in self._tops(self.buffers)]

    def is_current(self, design: Design) -> bool:
        model = self._unchanged(identity(design.sources[0].path))
        return model is not None and model.design is design

    def _unchanged(self, top: str) -> Model | None:
        if top not in self._checked:
            return None
        model, inputs = self._checked[top]
        return model if all(_or_none(self.read, path) == text for path, text in inputs.items()) else None

    def _tops(self, files: Iterable[str]) -> list[str]:
        """The files that bring these in and that nothing imports. Of files that import each other, all."""
        unsaved = {file: _imports(buffer.path, buffer.text) for file, buffer in self.buffers.items()}
        graph = nx.DiGraph({file: to - {file} for file, to in (self._saved_imports | unsaved).items()})
        tops: set[str] = set()
        for file in files:
            reaching = {file, *(nx.ancestors(graph, file) if file in graph else ())}
            tops |= {other for other in reaching if not graph.pred.get(other)} or reaching
        return sorted(tops)


def _models_below(folder: Path, most_folders: int) -> Iterator[Path]:
    for parent, folders, files in islice(os.walk(folder), most_folders):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        yield from (Path(parent, name) for name in files if name.endswith(SUFFIX))


def _or_none(read: Callable[[Path], str], path: Path) -> str | None:
    try:
        return read(path)
    except Unreadable:
        return None


def _imports(path: Path, text: str | None) -> set[str]:
    last = (text or "").rfind(f'{SUFFIX}"')
    if text is None or last < 0:
        return set()
    # Imports mostly stand at the top, so this head is short and seldom changes.
    head = text[: last + len(SUFFIX) + 1]
    return {identity(path.parent / written) for written in _written_imports(head) if "\0" not in written}


@lru_cache(maxsize=64)
def _written_imports(text: str) -> list[str]:
    try:
        tokens = tokenize(Source.of(Path(), text), Log()).tokens
    except Abandoned:
        return []
    return [path.unquoted for word, path in pairwise(tokens) if (word.type, path.type) == ("IMPORT", "TITLE")]
