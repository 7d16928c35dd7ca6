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
import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from fpgasec.errors import InputError
from fpgasec.files import write_whole
from fpgasec.resources import cache_folder

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_log = logging.getLogger("fpgasec")


def path_for(function: Any, settings: object) -> Path:
    """Where the function's machine code is kept, for this processor and for settings with this `repr`."""
    parts = [_compiler(), repr(settings), *_ingredients(function, set())]
    key = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]
    return cache_folder() / "kernels" / f"{function.__name__}-{key}.bin"


def read(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return payload if hashlib.sha256(payload).digest() == checksum else None


def write(path: Path, payload: bytes) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, hashlib.sha256(payload).digest() + payload)
    except (OSError, InputError):
        _say_once(f"Cannot write to {path.parent}, so the next run will compile again.")


def announce_compiling() -> None:
    _say_once("Compiling to machine code. This takes some seconds, on a first run only.")


class Cache:
    """Takes the place of a Numba dispatcher's own cache. Only its methods import Numba."""

    cache_path = None

    def __init__(self, function: FunctionType) -> None:
        self.function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        if (payload := read(self.path(signature, context))) is None:
            announce_compiling()
            return None
        # Numba would first load all that it needs to compile, which takes longer than the rest of start-up.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from numba.core.serialize import dumps

        if compiled.library.has_dynamic_globals:
            raise AssertionError(f"{self.function.__name__} holds an address, so it cannot be cached")
        write(self.path(signature, compiled.target_context), dumps(compiled._reduce()))

    def path(self, signature: Any, context: Any) -> Path:
        import numba

        tools = numba.__version__, context.codegen().magic_tuple(), numba.config.BOUNDSCHECK, numba.config.OPT
        return path_for(self.function, (tools, list(map(_describe_type, signature))))


def _compiler() -> str:
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    switches = sorted(pair for pair in os.environ.items() if pair[0].startswith("NUMBA_"))
    sources = [_file_hash(str(path)) for path in sorted(Path(__file__).parent.glob("*.py"))]
    return repr((sys.version, llvmlite.__version__, llvm.get_host_cpu_name(), features, switches, sources))


@functools.cache
def _say_once(message: str) -> None:
    _log.warning(message)


@functools.cache
def _file_hash(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _describe_type(kind: Any) -> str:
    """Numba's name for a named tuple leaves out the names of its fields."""
    members = getattr(kind, "types", ())
    return f"{kind} {getattr(kind, 'fields', '')} {[_describe_type(member) for member in members]}"


def _ingredients(value: Any, seen: set[FunctionType]) -> Iterator[str]:
    """The source files of a function and of all that it calls, and the constants that they read."""
    value = getattr(value, "py_func", None) or getattr(value, "_defn", value)
    if isinstance(value, FunctionType):
        # Python's version stands for its own library, whose constants may print with their addresses.
        if value not in seen and value.__module__.partition(".")[0] not in sys.stdlib_module_names:
            seen.add(value)
            yield f"{value.__module__}.{value.__qualname__} {_file_hash(value.__code__.co_filename)}"
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            named = [
                value.__globals__[name] for name in names_in(value.__code__) if name in value.__globals__
            ]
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


def names_in(code: CodeType) -> Iterator[str]:
    """Every global that the code reads, and its attributes too, which would be slow to tell apart."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
