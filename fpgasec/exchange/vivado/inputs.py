"""The files of an import, sorted by what they are."""

from collections.abc import Iterable, Sequence
from os.path import realpath
from pathlib import Path
from typing import NamedTuple

from fpgasec.exchange.vivado.handoff import HandoffError

_CONSTRAINTS = (".xdc",)
_ARCHIVES = (".xsa", ".hdf")
_HANDOFFS = (".hwh", *_ARCHIVES)


class Inputs(NamedTuple):
    top: Path
    assigned: list[tuple[str, Path]]
    """Partial files, each with the partition that the user gave for it."""
    partials: list[Path]
    constraints: list[Path]
    optional: set[Path]
    """The archives and constraints that were only found in a folder. They may be of no use."""

    def files(self) -> list[Path]:
        return [self.top, *(file for _, file in self.assigned), *self.partials, *self.constraints]


def find_inputs(top: Path, others: Sequence[Path], assigned: Iterable[tuple[str, Path]]) -> Inputs:
    if _is(top, _CONSTRAINTS):
        raise HandoffError(top, "it is a constraints file; give the hand-off of the top design first")
    placed = [(slot, file) for slot, path in assigned for file in _files_in(path, _HANDOFFS)]
    settled = {realpath(path) for path in (top, *(file for _, file in placed))}
    found = dict.fromkeys(file for path in others for file in _files_in(path, _HANDOFFS + _CONSTRAINTS))
    optional = {file for file in found if _is(file, _ARCHIVES + _CONSTRAINTS)}.difference(others)
    files = [file for file in sorted(found, key=optional.__contains__) if realpath(file) not in settled]
    partials = [file for file in files if not _is(file, _CONSTRAINTS)]
    return Inputs(top, placed, partials, [file for file in files if _is(file, _CONSTRAINTS)], optional)


def _files_in(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The file itself, or each file of these kinds in the folder and below."""
    try:
        if not path.is_dir():
            return [path]
        found = sorted(file for file in path.rglob("[!.]*") if _is(file, suffixes) and not file.is_dir())
    except OSError as error:
        raise HandoffError(path, f"cannot read it: {error.strerror}") from None
    if not found:
        raise HandoffError(path, f"the folder has no .hwh file, nor any {' or '.join(suffixes[1:])}")
    return found


def _is(path: Path, suffixes: tuple[str, ...]) -> bool:
    return path.suffix.lower() in suffixes
