"""The folder of `--resume`: a manifest that says whose it is, and one file for each finished piece."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from fpgasec.errors import InputError
from fpgasec.files import check_outputs, write_whole
from fpgasec.model.design import Design
from fpgasec.results.provenance import model_hash
from fpgasec.results.wording import printable
from fpgasec.syntax.diagnostics import listed
from fpgasec.version import VERSION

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
        facts = {"command": command, "model": model_hash(design), _BEGUN_BY: VERSION, **settings}
        self._manifest = _claim(self._folder, msgspec.json.encode(facts)) if self._folder else b""

    def load(self, key: object, kind: type[Saved]) -> Saved | None:
        """None for a piece that is missing, damaged or from another run: it is then done again."""
        if not self._folder:
            return None
        path = self._path(self._folder, key)
        try:
            seal, _, content = path.read_bytes().partition(b"\n")
            return msgspec.json.decode(content, type=kind) if seal == self._seal(path, content) else None
        except (OSError, msgspec.DecodeError):
            return None

    def save(self, key: object, result: object) -> None:
        if self._folder:
            path, content = self._path(self._folder, key), msgspec.json.encode(result)
            write_whole(path, self._seal(path, content) + b"\n" + content)

    @staticmethod
    def _path(folder: Path, key: object) -> Path:
        return folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.piece"

    def _seal(self, path: Path, content: bytes) -> bytes:
        return hashlib.sha256(self._manifest + path.name.encode() + content).hexdigest().encode()


def _claim(folder: Path, manifest: bytes) -> bytes:
    """The folder's own manifest, which seals its pieces. An earlier release may have written it."""

    def refusal(cause: object) -> InputError:
        return InputError(printable(f"error: cannot resume from {folder}: {cause}"))

    path = folder / MANIFEST
    try:
        folder.mkdir(parents=True, exist_ok=True)
        check_outputs([path])
        if not path.exists():
            write_whole(path, manifest)
        stored = path.read_bytes()
        theirs = msgspec.json.decode(stored, type=dict[str, object])
    except OSError as error:
        raise refusal(
            "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        ) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise refusal(f"its {MANIFEST} is damaged; name another folder, or delete this one") from None
    ours = msgspec.json.decode(manifest)
    if changed := [
        name for name in ours | theirs if name != _BEGUN_BY and ours.get(name) != theirs.get(name)
    ]:
        what = "command" if "command" in changed else listed(changed)
        raise refusal(f"it was begun with a different {what}; name another folder, or delete this one")
    return stored
