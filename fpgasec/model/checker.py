"""The passes from text to a checked design."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fpgasec.model.design import Design
from fpgasec.model.imports import Files, Importer, Program
from fpgasec.model.inheritance import add_scenarios
from fpgasec.model.names import Names
from fpgasec.model.selectors import Selectors
from fpgasec.model.structure import check_structure
from fpgasec.syntax.diagnostics import Diagnostic, quoted
from fpgasec.syntax.log import Abandoned, Log
from fpgasec.syntax.reading import Unreadable, source_of, start_of


@dataclass(frozen=True, eq=False)
class Model:
    """All that checking found out, which an editor can use even where there are errors."""

    path: Path
    program: Program
    names: Names
    draft: Design | None
    """The design without what is wrong in it. None if a limit stopped the check."""
    diagnostics: tuple[Diagnostic, ...]

    @property
    def design(self) -> Design | None:
        return None if self.names.log.errors else self.draft

    @property
    def is_read_whole(self) -> bool:
        return self.draft is not None and not self.program.is_incomplete


def check_model(path: Path, files: Files) -> Model:
    program, log = Program(), Log()
    names = Names(log)
    draft = None
    try:
        source = source_of(path, path.name, files.read(path))
    except Unreadable as cause:
        log.error("file", f"cannot read this file: {cause}", start_of(source_of(path, path.name, "")))
    else:
        with suppress(Abandoned):
            Importer(program, files, log).add(source)
            hardware, declared = check_structure(program, names)
            draft = add_scenarios(program, declared, Selectors(hardware, names))
            _warn_of_unused_tags(names)
    return Model(path, program, names, draft, _in_reading_order(log.diagnostics, program))


def _warn_of_unused_tags(names: Names) -> None:
    # The use may be in a line that is wrong.
    if not names.log.errors:
        for tag in names.all("tag"):
            if not tag.is_used:
                names.log.warn("unused-tag", f"nothing uses the tag {quoted(tag.name)}", tag.span)


def _in_reading_order(diagnostics: list[Diagnostic], program: Program) -> tuple[Diagnostic, ...]:
    ranks = {file.source.path: rank for rank, file in enumerate(program.files)}

    def place(diagnostic: Diagnostic) -> tuple[int, int, int]:
        span = diagnostic.span
        return ranks.get(span.source.path, len(ranks)), span.line, span.column

    return tuple(sorted(diagnostics, key=place))
