"""The files of an import, sorted by what they are."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fpgasec.exchange.vivado.handoff import HandoffError

_CONSTRAINTS = (".xdc",)
_ARCHIVES = (".xsa", ".hdf")
_HANDOFFS = (".hwh", *_ARCHIVES)


@dataclass(frozen=True, slots=True)
class Inputs:
    """A project's folders hold much besides, so less is expected of what was only found in one."""

    top: Path
    assigned: list[tuple[str, Path]]
    """Partial files, each with the partition that the user gave for it."""
    partials: list[Path]
    archives_in_folders: list[Path]
    constraints: list[Path]
    constraints_in_folders: list[Path]

    def files(self) -> list[Path]:
        partials = [*(file for _, file in self.assigned), *self.partials, *self.archives_in_folders]
        return [self.top, *partials, *self.constraints, *self.constraints_in_folders]


def find_inputs(top: Path, others: Sequence[Path], assigned: Iterable[tuple[str, Path]]) -> Inputs:
    if _is(top, _CONSTRAINTS):
        raise HandoffError(top, "it is a constraints file; give the hand-off of the top design first")
    placed = [(slot, file) for slot, path in assigned for file in _files_in(path, _HANDOFFS)]
    settled = {os.path.realpath(path) for path in (top, *(file for _, file in placed))}
    found = dict.fromkeys(file for path in others for file in _files_in(path, _HANDOFFS + _CONSTRAINTS))
    inputs = Inputs(top, placed, [], [], [], [])
    for file in (file for file in found if os.path.realpath(file) not in settled):
        if _is(file, _CONSTRAINTS):
            (inputs.constraints if file in others else inputs.constraints_in_folders).append(file)
        elif _is(file, _ARCHIVES) and file not in others:
            inputs.archives_in_folders.append(file)
        else:
            inputs.partials.append(file)
    return inputs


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
