"""The cache of compiled kernels.

Numba's own cache misses edits to callees and constants, writes beside the sources, and trusts what it reads.
Here one self-checking file in the user's cache holds each kernel, named by a hash of all that went into it.
A miss is announced as a warning on the `fpgasec` logger, by default on standard error.
"""

import contextlib
import functools
import hashlib
import inspect
import logging
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from fpgasec.errors import InputError
from fpgasec.files import write_whole
from fpgasec.resources import cache_folder

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_log = logging.getLogger("fpgasec")


class Cache(NullCache):  # type: ignore[misc]
    """Takes the place of a dispatcher's own cache."""

    def __init__(self, function: FunctionType) -> None:
        self.function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = self.path(signature, context).read_bytes()
        except OSError:
            stored = b""
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            _say_once("Compiling to machine code. This takes some seconds, on a first run only.")
            return None
        # Numba would first load all that it needs to compile, which takes longer than the rest of start-up.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            raise AssertionError(f"{self.function.__name__} holds an address, so it cannot be cached")
        payload = dumps(compiled._reduce())
        path = self.path(signature, compiled.target_context)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(path, hashlib.sha256(payload).digest() + payload)
        except (OSError, InputError):
            _say_once(f"Cannot write to {path.parent}, so the next run will compile again.")

    def path(self, signature: Any, context: Any) -> Path:
        tools = (sys.version, numba.__version__, llvmlite.__version__, context.codegen().magic_tuple())
        switches = (numba.config.BOUNDSCHECK, numba.config.OPT)
        compiler = (_file_hash(str(path)) for path in sorted(Path(__file__).parent.glob("*.py")))
        parts = [repr((tools, switches)), *compiler, *map(_describe_type, signature)]
        parts += _ingredients(self.function, set())
        key = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]
        return cache_folder() / "kernels" / f"{self.function.__name__}-{key}.bin"


@functools.cache
def _say_once(message: str) -> None:
    _log.warning(message)


@functools.cache
def _file_hash(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _describe_type(kind: Any) -> str:
    """Numba's name for a named tuple leaves out the names of its fields."""
    members = kind.types if isinstance(kind, numba.types.BaseTuple) else ()
    return f"{kind} {getattr(kind, 'fields', '')} {[_describe_type(member) for member in members]}"


def _ingredients(value: Any, seen: set[FunctionType]) -> Iterator[str]:
    """The source files of a function and of all that it calls, and the constants that they read."""
    value = getattr(value, "py_func", None) or getattr(value, "_defn", value)
    if isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            yield f"{value.__module__}.{value.__qualname__} {_file_hash(value.__code__.co_filename)}"
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            named = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
            for used in enclosed + named:
                yield from _ingredients(used, seen)
    elif isinstance(value, ModuleType):
        if value.__name__.startswith("fpgasec"):
            yield _file_hash(inspect.getfile(value))
    elif isinstance(value, type):
        yield f"{value.__qualname__} {getattr(value, '_fields', '')} {getattr(value, '__members__', '')}"
    else:
        with contextlib.suppress(AttributeError):
            value = value.tolist()
        yield repr(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
