"""The passes from files or text to a checked design."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from fpgasec.model.design import Design
from fpgasec.model.imports import Importer, Parsed
from fpgasec.model.inheritance import add_scenarios
from fpgasec.model.names import Names
from fpgasec.model.oversights import check_oversights
from fpgasec.model.selectors import Selectors
from fpgasec.model.structure import check_structure
from fpgasec.syntax.diagnostics import Diagnostic, ModelError
from fpgasec.syntax.log import Abandoned, Log
from fpgasec.syntax.reading import Unreadable, read_text
from fpgasec.syntax.source import Source

__all__ = ["Model", "ModelError", "check_file", "design_from_sources", "design_from_text", "load_design"]

NOT_ALONE = "it imports a file by two paths, or through a link; use one plain path for each"


class Model(Struct, frozen=True, eq=False):
    """All that checking found out, which an editor can use even where there are errors."""

    path: Path
    parsed: Parsed
    names: Names
    draft: Design | None
    """The design without what is wrong in it. None if a limit stopped the check."""
    diagnostics: tuple[Diagnostic, ...]

    @property
    def design(self) -> Design | None:
        return None if self.names.log.errors else self.draft

    def design_or_raise(self) -> Design:
        if self.design is None:
            raise ModelError(self.diagnostics)
        return self.design

    @property
    def is_read_whole(self) -> bool:
        return self.draft is not None and not self.parsed.is_incomplete


def check_file(
    file: str | os.PathLike[str],
    read: Callable[[Path], str] = read_text,
    identify: Callable[[Path], str] = os.path.realpath,
) -> Model:
    """`read` gives a file's text, or raises `Unreadable`. `identify` is the same for all paths to a file."""
    path, parsed, log = Path(file), Parsed(), Log()
    names = Names(log)
    draft = None
    try:
        source = Source.of(path, read(path))
    except Unreadable as cause:
        log.error("file", f"cannot read this file: {cause}", Source.of(path, "").start)
    else:
        with suppress(Abandoned):
            Importer(parsed, read, identify, log).add(source)
            draft = add_scenarios(parsed, Selectors(check_structure(parsed, names), names))
            check_oversights(draft, names)
    ranks = {file.source.path: rank for rank, file in enumerate(parsed.files)}
    found = sorted(log.diagnostics, key=lambda d: (ranks.get(d.span.source.path, len(ranks)), d.span.start))
    return Model(path, parsed, names, draft, tuple(found))


def load_design(path: str | os.PathLike[str]) -> Design:
    return check_file(path).design_or_raise()


def design_from_text(text: str, name: str = "design.fsml") -> Design:
    return design_from_sources({name: text})


def design_from_sources(sources: Mapping[str, str]) -> Design:
    """`sources` has the text of each file by its `Source.name`, the top file first. The disk is not read."""
    texts = {os.path.normpath(name): text for name, text in sources.items()}

    def read(path: Path) -> str:
        if (text := texts.get(os.path.normpath(path))) is None:
            raise Unreadable("there is no such file")
        return text

    def identify(path: Path) -> str:
        name = os.path.normpath(path)
        return name if name in texts else next((known for known in texts if _is_detour(name, known)), name)

    return check_file(next(iter(sources)), read, identify).design_or_raise()


def stands_alone(design: Design) -> bool:
    """Whether its files, known by name alone, make the same model as they do on the disk."""
    if len(design.sources) == 1 and "import" not in design.sources[0].text:
        return True
    texts = [(source.name, source.text) for source in design.sources]
    try:
        return texts == [(source.name, source.text) for source in design_from_sources(dict(texts)).sources]
    except ModelError:
        return False


def _is_detour(name: str, other: str) -> bool:
    """Whether two names can be one file, as `a.fsml` and `../top/a.fsml` are in a folder called `top`."""
    near, far = sorted((Path(name).parts, Path(other).parts), key=len)
    levels = far.count("..") - near.count("..")
    return levels > 0 and far[far.count("..") + levels :] == near[near.count("..") :]
