"""The folder of `--resume`: a manifest that says whose it is, and one file for each finished piece.

A piece's first line has a checksum and then, since release 0.2, the code that wrote it. JSON follows.
"""

import hashlib
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from fpgasec.errors import refusal
from fpgasec.files import check_outputs, make_folder, write_whole
from fpgasec.model.design import Design
from fpgasec.results.provenance import model_hash
from fpgasec.syntax.diagnostics import listed
from fpgasec.version import VERSION, code_id

MANIFEST = "fpgasec-resume.json"
_BEGUN_BY = "version of fpgasec"

Saved = TypeVar("Saved")


class Journal:
    """Without a folder it keeps nothing. `settings` must be those that the folder was begun with."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None,
        design: Design,
        command: str,
        settings: Mapping[str, object],
    ) -> None:
        self._folder = None if folder is None else Path(folder)
        self._lock = threading.Lock()
        """Windows cannot replace a file while another thread reads it."""
        facts = {"command": command, "model": model_hash(design), _BEGUN_BY: VERSION, **settings}
        self._manifest = _claim(self._folder, msgspec.json.encode(facts)) if self._folder else b""

    def load(self, key: object, kind: type[Saved], *, any_release: bool = False) -> Saved | None:
        """The piece that this very code saved, or None. `any_release` is for pieces that hold no bound."""
        if not self._folder:
            return None
        piece, is_ours = self._read(self._path(self._folder, key), kind)
        return piece if is_ours or any_release else None

    def earlier(self, kind: type[Saved]) -> Iterator[Saved]:
        """Every piece of this kind that other code saved. Replay its attacks, and never use its bounds."""
        for path in sorted(self._folder.glob("*.piece")) if self._folder else ():
            piece, is_ours = self._read(path, kind)
            if piece is not None and not is_ours:
                yield piece

    def save(self, key: object, result: object) -> None:
        if self._folder:
            path, content = self._path(self._folder, key), msgspec.json.encode(result)
            with self._lock:
                write_whole(path, b"%s %s\n%s" % (self._seal(path, _prover() + content), _prover(), content))

    def _read(self, path: Path, kind: type[Saved]) -> tuple[Saved | None, bool]:
        """The piece, unless it is missing, damaged or of another kind, and whether this code saved it."""
        with self._lock, suppress(OSError, msgspec.DecodeError):
            first_line, _, content = path.read_bytes().partition(b"\n")
            seal, _, prover = first_line.partition(b" ")
            if seal == self._seal(path, prover + content):
                return msgspec.json.decode(content, type=kind), prover == _prover()
        return None, False

    @staticmethod
    def _path(folder: Path, key: object) -> Path:
        return folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.piece"

    def _seal(self, path: Path, content: bytes) -> bytes:
        return hashlib.sha256(self._manifest + path.name.encode() + content).hexdigest().encode()


@cache
def _prover() -> bytes:
    """All that a bound depends on: a fix to any of it must reach the folders that were begun before."""
    from importlib.metadata import version

    return f"fpgasec {code_id()} highspy {version('highspy')}".encode()


def _claim(folder: Path, manifest: bytes) -> bytes:
    """The folder's own manifest, which seals its pieces. An earlier release may have written it."""
    make_folder(folder, "resume from")
    check_outputs([path := folder / MANIFEST])
    if not path.exists():
        write_whole(path, manifest)
    failure, advice = f"cannot resume from {folder}", "name another folder, or delete this one"
    try:
        stored = path.read_bytes()
        theirs = msgspec.json.decode(stored, type=dict[str, object])
    except OSError as error:
        raise refusal(f"{failure}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise refusal(f"{failure}: its {MANIFEST} is damaged; {advice}") from None
    ours = msgspec.json.decode(manifest)
    changed = [name for name in ours | theirs if name != _BEGUN_BY and ours.get(name) != theirs.get(name)]
    if changed:
        what = "command" if "command" in changed else listed(changed)
        raise refusal(f"{failure}: it was begun with a different {what}; {advice}")
    return stored
