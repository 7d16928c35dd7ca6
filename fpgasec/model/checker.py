"""The passes from text to a checked design."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fpgasec.model.design import Design
from fpgasec.model.imports import Files, Importer, Parsed
from fpgasec.model.inheritance import add_scenarios
from fpgasec.model.names import Names
from fpgasec.model.oversights import check_oversights
from fpgasec.model.selectors import Selectors
from fpgasec.model.structure import check_structure
from fpgasec.syntax.diagnostics import Diagnostic
from fpgasec.syntax.log import Abandoned, Log
from fpgasec.syntax.reading import Unreadable, source_of, start_of


@dataclass(frozen=True, eq=False)
class Model:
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

    @property
    def is_read_whole(self) -> bool:
        return self.draft is not None and not self.parsed.is_incomplete


def check_model(path: Path, files: Files) -> Model:
    parsed, log = Parsed(), Log()
    names = Names(log)
    draft = None
    try:
        source = source_of(path, path.name, files.read(path))
    except Unreadable as cause:
        log.error("file", f"cannot read this file: {cause}", start_of(source_of(path, path.name, "")))
    else:
        with suppress(Abandoned):
            Importer(parsed, files, log).add(source)
            draft = add_scenarios(parsed, Selectors(check_structure(parsed, names), names))
            check_oversights(draft, names)
    return Model(path, parsed, names, draft, _in_reading_order(log.diagnostics, parsed))


def _in_reading_order(diagnostics: list[Diagnostic], parsed: Parsed) -> tuple[Diagnostic, ...]:
    ranks = {file.source.path: rank for rank, file in enumerate(parsed.files)}

    def place(diagnostic: Diagnostic) -> tuple[int, int, int]:
        span = diagnostic.span
        return ranks.get(span.source.path, len(ranks)), span.line, span.column

    return tuple(sorted(diagnostics, key=place))
