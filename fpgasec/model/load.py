"""From files or text to a checked design."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from fpgasec.model.checker import Model, check_model
from fpgasec.model.design import Design
from fpgasec.model.imports import Files
from fpgasec.syntax.diagnostics import ModelError
from fpgasec.syntax.reading import Unreadable, read_text

__all__ = ["ModelError", "check_file", "design_from_sources", "design_from_text", "load_design"]

NOT_ALONE = "it imports a file by two paths, or through a link; use one plain path for each"


def check_file(path: str | os.PathLike[str], read: Callable[[Path], str] = read_text) -> Model:
    """`read` gives the text of the file and of each import, or raises `Unreadable`."""
    return check_model(Path(path), Files(read))


def load_design(path: str | os.PathLike[str]) -> Design:
    return _design_of(check_file(path))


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

    return _design_of(check_model(Path(next(iter(sources))), Files(read, identify)))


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


def _design_of(model: Model) -> Design:
    if model.design is None:
        raise ModelError(model.diagnostics)
    return model.design
