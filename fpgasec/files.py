"""Output files: refused before the work starts, and written whole or not at all."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fpgasec.errors import InputError, refusal


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = (), are_models: bool = False) -> None:
    """Refuse an output that cannot be written, is one of the inputs, or is named twice.

    Only a model may have a model's name, since a slip such as `--csv *.fsml` would otherwise overwrite one.
    """
    existing_inputs = [path for path in inputs if os.path.exists(path)]  # noqa: PTH110 (never raises)
    named: set[str] = set()
    for path in outputs:
        try:
            if (real := os.path.realpath(path)) in named:
                raise _cannot_write(path, "two outputs would go to it")
            named.add(real)
            if path.exists():
                if not path.is_file():
                    raise _cannot_write(
                        path, "it is a folder" if path.is_dir() else "it is not a regular file"
                    )
                if any(path.samefile(source) for source in existing_inputs):
                    raise _cannot_write(path, "it is an input")
                if not os.access(path, os.W_OK):
                    raise _cannot_write(path, "it is read-only")
            if not are_models and any(name.lower().endswith(".fsml") for name in (path.name, real)):
                raise _cannot_write(path, ".fsml is for models")
            trial = _scratch_beside(Path(real))
            trial.touch(exist_ok=False)
            trial.unlink()
        except OSError as error:
            raise _cannot_write(path, error) from None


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
        raise _cannot_write(path, error) from None


@contextmanager
def reserved(path: Path) -> Iterator[None]:
    """Create an empty file that did not exist, and remove it if filling it fails."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise refusal(f"{path} exists already; choose another name") from None
    except OSError as error:
        raise _cannot_write(path, error) from None
    try:
        yield
    except BaseException:
        path.unlink()
        raise


def make_folder(path: Path, purpose: str, if_a_file: str = "it is not a folder") -> None:
    """Make it unless it exists. `purpose` is what cannot be done otherwise, such as "write plots to"."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = if_a_file if isinstance(error, FileExistsError) else error.strerror
        raise refusal(f"cannot {purpose} {path}: {cause}") from None


def as_typed(path: Path) -> str:
    """The path as a word of a suggested command, quoted for this system's shells where it must be."""
    if os.name == "nt":
        return str(path) if re.fullmatch(r"[\w.:\\-]+", str(path)) else f'"{path}"'
    return shlex.quote(str(path))


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".fpgasec-{os.urandom(6).hex()}.tmp")


def _cannot_write(path: Path, cause: str | OSError) -> InputError:
    if isinstance(cause, FileNotFoundError):
        cause = f"there is no folder {path.parent}"
    return refusal(f"cannot write {path}: {cause.strerror if isinstance(cause, OSError) else cause}")
