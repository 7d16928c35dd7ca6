"""Compiles a plain Python function, and those that it calls, to the object file that `plain` loads."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

from fpgasec.jit.cache import names_in
from fpgasec.jit.kernels import helper, uncached_kernel
from fpgasec.jit.plain import c_type_of, kinds_in

_NUMBERS = {int: types.int64, float: types.float64, bool: types.int64}


def compile_plain(function: Callable[..., Any], parameters: Sequence[Any]) -> tuple[bytes, bytes]:
    """The entry's symbol, and the object file."""
    compiled, arguments = _as_helper(function, {}), types.Tuple(list(map(_type_of, parameters)))

    @intrinsic  # type: ignore[untyped-decorator]
    def arguments_at(_typing: Any, _address: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return builder.load(builder.inttoptr(values[0], context.get_value_type(arguments).as_pointer()))

        return arguments(types.intp), emit

    def entry(address: int) -> Any:
        return compiled(*arguments_at(address))

    result = uncached_kernel(entry, (types.intp,))
    return result.fndesc.llvm_func_name.encode(), result.library._get_compiled_object()


def _as_helper(function: Any, helpers: dict[object, Any]) -> Any:
    if function not in helpers:
        names = dict(function.__globals__)
        for name in names.keys() & names_in(function.__code__):
            if isinstance(names[name], FunctionType):
                names[name] = _as_helper(names[name], helpers)
        helpers[function] = helper(FunctionType(function.__code__, names))
    return helpers[function]


def _type_of(kind: Any) -> Any:
    if kind in _NUMBERS:
        return _NUMBERS[kind]
    arrays = [numba.from_dtype(np.dtype(c_type_of(item)))[::1] for item in kinds_in(kind)]
    return types.BaseTuple.from_types(arrays, kind)
