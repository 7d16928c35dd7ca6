"""Reading a module that `fpgasec compile` wrote, without running it.

A module carries the text of its model, and that text is what gets loaded. So results equal the model's, and
a release need not understand an earlier one's tables. A fingerprint ties the tables to the text.
"""

import ast
import functools
import hashlib
import re
import warnings
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path

import msgspec

from fpgasec.errors import InputError
from fpgasec.model.design import Design
from fpgasec.model.load import design_from_sources

FORMAT = 1
"""Of `SOURCES` and `FINGERPRINT`. The tables may change without it."""
LARGEST_MODULE = 32 << 20

# An action, the prices of a scenario, or one of those prices, as the template lays them out.
_PIECE = re.compile(
    r"(?<=: )Action\(\n(?: {8}.*\n)*+ {4}\)"
    r"|(?<=prices=)\{\n(?: {12}.*\n)*+ {8}\}"
    r"|(?<=: )Price\([-+.0-9e, ]*+\)(?=,\n)"
)


class Code:
    """A syntax tree takes a hundred times the memory of its text, so tables are parsed a piece at a time.

    In `tree`, a name stands in for each piece. Text in another layout has no pieces, and is parsed whole.
    """

    def __init__(self, text: str) -> None:
        self._pieces: dict[str, str] = {}
        self.tree = ast.parse(_PIECE.sub(self._set_aside, text))

    def fingerprint(self) -> str:
        """A hash that is blind to layout, comments and docstrings, so that a formatter does not change it."""
        digest = hashlib.sha256()
        for lines in self.spell(self.tree):
            digest.update(f"{lines}\n".encode())
        return digest.hexdigest()

    def spell(self, root: ast.AST) -> Iterator[str]:
        """`ast.dump` would not do: it differs between versions of Python, which add fields that are empty."""
        waiting: list[object] = [root]
        while waiting:
            item = waiting.pop()
            if isinstance(item, ast.Constant):
                # Python refuses to write a very wide integer in decimal.
                yield hex(item.value) if type(item.value) is int else ascii(item.value)
            elif isinstance(item, ast.Name) and item.id in self._pieces:
                yield _spell_piece(self._pieces[item.id])
            elif isinstance(item, ast.AST):
                parts = {name: part for name, part in ast.iter_fields(item) if part not in (None, [])}
                yield f"{type(item).__name__}({' '.join(parts)})"
                waiting += parts.values()
            elif isinstance(item, list):
                code = [each for each in item if not _is_docstring(each)]
                yield f"[{len(code)}]"
                waiting += code
            else:
                yield ascii(item)

    def _set_aside(self, piece: re.Match[str]) -> str:
        self._pieces[name := f"_piece_{len(self._pieces)}"] = piece[0]
        return name


@functools.lru_cache
def _spell_piece(text: str) -> str:
    """Most prices are the same as one shortly before them."""
    code = Code(text)
    match code.tree.body:
        case [ast.Expr(value)]:
            return "\n".join(code.spell(value))
    raise SyntaxError("not one expression")


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def load_compiled(path: Path) -> Design:
    content = _read(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            sources = _sources(Code(decode_source(content)), path)
    except (SyntaxError, LookupError, TypeError, ValueError, MemoryError, RecursionError):
        sources = {}
    if not sources:
        raise InputError(f"error: {path} is not a module as 'fpgasec compile' writes them, or is damaged")
    return design_from_sources({name: "\n".join(lines) for name, lines in sources.items()})


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_MODULE or not path.is_file():
            raise InputError(
                f"error: cannot read {path}: it is not a regular file of up to {LARGEST_MODULE >> 20} MB"
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"error: cannot read {path}: {str(error.strerror).lower()}") from None


def _sources(code: Code, path: Path) -> dict[str, list[str]]:
    assigned = {
        statement.targets[0].id: statement
        for statement in code.tree.body
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
    }
    if (written_in := ast.literal_eval(assigned["FORMAT"].value)) > FORMAT:
        raise InputError(f"error: {path} has format {written_in}, from a newer fpgasec; upgrade to read it")
    code.tree.body.remove(assigned["FINGERPRINT"])
    if ast.literal_eval(assigned["FINGERPRINT"].value) != code.fingerprint():
        raise InputError(
            f"error: {path} was edited after it was compiled, so its tables may no longer agree with the "
            "model that it carries; make the change in the .fsml file, and compile that again"
        )
    return msgspec.convert(ast.literal_eval(assigned["SOURCES"].value), dict[str, list[str]])
