"""Output files: refused before the work starts, and written whole or not at all."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from fpgasec.errors import InputError


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = (), are_models: bool = False) -> None:
    """Refuse an output that cannot be written, is one of the inputs, or is named twice.

    Only a model may have a model's name, since a slip such as `--csv *.fsml` would otherwise overwrite one.
    """
    existing_inputs = [path for path in inputs if os.path.exists(path)]  # noqa: PTH110 (never raises)
    named: set[str] = set()
    for path in outputs:
        try:
            if (real := os.path.realpath(path)) in named:
                raise _refusal(path, "two outputs would go to it")
            named.add(real)
            if path.exists():
                if not path.is_file():
                    raise _refusal(path, "it is a folder" if path.is_dir() else "it is not a regular file")
                if any(path.samefile(source) for source in existing_inputs):
                    raise _refusal(path, "it is an input")
                if not os.access(path, os.W_OK):
                    raise _refusal(path, "it is read-only")
            if not are_models and any(name.lower().endswith(".fsml") for name in (path.name, real)):
                raise _refusal(path, ".fsml is for models")
            trial = _scratch_beside(Path(real))
            trial.touch(exist_ok=False)
            trial.unlink()
        except FileNotFoundError:
            raise _refusal(path, f"there is no folder {path.parent}") from None
        except OSError as error:
            raise _refusal(path, error.strerror) from None


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that a failure or a kill leaves the earlier one as it was."""
    target = Path(os.path.realpath(path))
    scratch = _scratch_beside(target)
    try:
        try:
            with scratch.open("xb") as file:
                file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise _refusal(path, error.strerror) from None


def as_typed(path: Path) -> str:
    """The path as a word of a suggested command, quoted for this system's shells where it must be."""
    if os.name == "nt":
        return str(path) if re.fullmatch(r"[\w.:\\-]+", str(path)) else f'"{path}"'
    return shlex.quote(str(path))


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".fpgasec-{os.urandom(6).hex()}.tmp")


def _refusal(path: Path, cause: str | None) -> InputError:
    return InputError(f"error: cannot write {path}: {cause}")
