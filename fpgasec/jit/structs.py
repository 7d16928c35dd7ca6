"""Groups of arrays that kernels pass around as one pointer.

Numba passes a named tuple as seven words for each of its arrays. With thirty arrays, that is most of what it
has to compile, and much of the time of a call.
"""

import dataclasses
from typing import Any, ClassVar, dataclass_transform

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, intrinsic, lower_getattr_generic, models, unbox


@dataclass_transform()
class Struct:
    """A dataclass of arrays, ints, floats, bools and other structs, which kernels read by attribute.

    Python may replace a field by one of the same type between calls, and the `address` stays. A field whose
    name begins with an underscore is Python's alone.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, eq=False)

    def __post_init__(self) -> None:
        fields = self._fields()
        self._words = np.array([word for value in fields.values() for word in _words_of(value)], np.int64)
        kinds = tuple((name, _type_of(value)) for name, value in fields.items())
        self._numba_type_ = _StructType(type(self).__name__, kinds)
        self.address: int = self._words.ctypes.data

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if "address" in vars(self):
            self._words[:] = [word for value in self._fields().values() for word in _words_of(value)]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, name) for name in self.__dataclass_fields__)

    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__ if not name.startswith("_")}


def _type_of(value: Any) -> Any:
    return types.int64 if isinstance(value, int) else numba.typeof(value)


def _words_of(value: Any) -> list[int]:
    """An array is laid out as Numba's own, with no owner."""
    if isinstance(value, np.ndarray):
        return [0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides]
    if isinstance(value, Struct):
        return [value.address]
    return [int(np.float64(value).view(np.int64)) if isinstance(value, float) else value]


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, fields: tuple[tuple[str, Any], ...]) -> None:
        self.fields, self._short_name = dict(fields), name
        super().__init__(f"{name}{fields}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self._short_name, ()


models.register_default(_StructType)(models.OpaqueModel)


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return struct.fields.get(name)


@lower_getattr_generic(_StructType)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: Any, struct: _StructType, pointer: Any, name: str) -> Any:
    layout = context.get_value_type(types.Tuple.from_types(list(struct.fields.values())))
    typed = builder.bitcast(pointer, layout.as_pointer())
    field = builder.load(cgutils.gep_inbounds(builder, typed, 0, list(struct.fields).index(name)))
    field.set_metadata("invariant.load", builder.module.add_metadata([]))  # No kernel can change a field.
    return impl_ret_borrowed(context, builder, struct.fields[name], field)


@unbox(_StructType)  # type: ignore[untyped-decorator]
def _unbox(_: _StructType, instance: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(instance, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


@intrinsic  # type: ignore[untyped-decorator]
def struct_at(_typing: Any, like: Any, address: Any) -> Any:
    """The struct at this address, which has the type of `like`."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[1], context.get_value_type(like))

    return like(like, types.int64), emit
