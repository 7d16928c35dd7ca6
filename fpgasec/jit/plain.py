"""Machine code for plain Python functions, which loads from the cache without Numba or NumPy.

Importing those takes twenty times as long as importing LLVM alone. So the cache holds an object file with one
entry, which is given the address of its arguments, in 8-byte words. The function's annotations say what it
takes: numbers, and named tuples of lists, whose items are numbers or dataclasses of numbers. It may return
an int or a bool.
"""

import ctypes
import dataclasses
import functools
import struct
from array import array
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast, get_args, get_type_hints

import llvmlite.binding as llvm

from fpgasec.jit import cache

Columns = TypeVar("Columns", bound=NamedTuple)

_C_TYPES: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
_CODES = {int: "q", float: "d", bool: "q"}
# Numba's own: two words for an owner, then the length, the item size, the address, the shape and the stride.
_ARRAY = struct.Struct("16x qqQ qq")
# Numba's too: a status, from the places for the result and for an exception, and then the arguments.
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)


@functools.cache
def kinds_in(columns: type) -> list[Any]:
    """The type of the items in each of a named tuple's lists."""
    return [get_args(hint)[0] for hint in get_type_hints(columns).values()]


@functools.cache
def c_type_of(kind: Any) -> Any:
    if kind in _C_TYPES:
        return _C_TYPES[kind]
    fields = [(field.name, _C_TYPES[field.type]) for field in dataclasses.fields(kind)]
    return type(kind.__name__, (ctypes.Structure,), {"_fields_": fields})


def pack(columns: Columns) -> Columns:
    """The same tuple as machine code takes it, with C arrays for its lists. NumPy's arrays are shared."""
    kinds = kinds_in(type(columns))
    packed = _with_attributes(type(columns))._make(map(_pack_column, columns, kinds))
    packed.words = b"".join(map(_words_of, packed, kinds))
    return cast(Columns, packed)


@functools.cache
def _with_attributes(columns: type) -> Any:
    return type(columns.__name__, (columns,), {})


def _pack_column(items: Any, kind: Any) -> Any:
    if not isinstance(items, list):
        return items
    if kind in _CODES:
        return array(_CODES[kind], items)
    read = attrgetter(*(field.name for field in dataclasses.fields(kind)))
    return (c_type_of(kind) * len(items))(*map(read, items))


def _words_of(column: Any, kind: Any) -> bytes:
    view, size = memoryview(column), ctypes.sizeof(c_type_of(kind))
    if view.itemsize != size or (view.format == "d") != (kind is float):
        raise TypeError(f"an array of {view.format} cannot stand for a list of {kind.__name__}")
    address = ctypes.addressof(ctypes.c_char.from_buffer(view)) if view else 0
    return _ARRAY.pack(len(view), size, address, len(view), size)


class Kernel:
    """A plain function's machine code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.parameters = [kind for name, kind in get_type_hints(function).items() if name != "return"]
        items = [item for kind in self.parameters if kind not in _CODES for item in kinds_in(kind)]
        layout = [getattr(kind, "__annotations__", kind) for kind in (*self.parameters, *items)]
        self._path = cache.path_for(function, layout)

    def cached_code(self) -> bytes | None:
        return cache.read(self._path)

    def compile(self) -> bytes:
        from fpgasec.jit.plain_compiler import compile_plain

        cache.announce_compiling()
        cache.write(self._path, stored := b"\0".join(compile_plain(self.function, self.parameters)))
        return stored

    def load(self, stored: bytes) -> Callable[..., int]:
        """A function of that code, which takes packed tuples and runs without the GIL."""
        symbol, code = stored.split(b"\0", 1)
        engine = _new_engine()
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        entry = _ENTRY(engine.get_function_address(symbol.decode()))
        encoders: list[Callable[[Any], bytes]] = [
            struct.Struct(_CODES[kind]).pack if kind in _CODES else attrgetter("words")
            for kind in self.parameters
        ]

        def call(*arguments: Any) -> int:
            words = b"".join([encode(each) for encode, each in zip(encoders, arguments, strict=True)])
            result, exception = ctypes.c_int64(), ctypes.c_void_p()
            if entry(ctypes.byref(result), ctypes.byref(exception), words):
                raise AssertionError(f"{self.function.__name__} raised an exception")
            return result.value

        call.engine = engine  # type: ignore[attr-defined]  # The code lasts as long as its engine.
        return call


def _new_engine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
