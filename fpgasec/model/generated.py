"""What a command needs to write a model that imports other files."""

import os
from pathlib import Path

from fpgasec.errors import refusal
from fpgasec.model.load import Model, check_file
from fpgasec.syntax.reading import read_text


def string_literal(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def import_path(path: Path, folder: Path) -> str:
    """The path by which a model in the folder imports this file."""
    # Only folders are resolved: a linked file's own imports are relative to the link.
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:
        raise refusal(f"{path} cannot be imported from another drive") from None


def check_unsaved(path: Path, text: str) -> Model:
    """Check the text as it would read at this path."""
    return check_file(path, lambda file: text if file == path else read_text(file))
