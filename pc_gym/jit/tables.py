"""Teaches Numba to read a part's fields from its table, and to call its methods.

The table has one row of four 64-bit words for each field. A row holds a number, the two ends of a
slice, the address of another part's table, or an array's address and up to three lengths.
"""

import functools
import hashlib
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types

from pc_gym.jit.kernels import Method

PLAIN = (np.ndarray, int, float, slice)  # the fields that are not parts
WORDS = 4
_WORD = ir.IntType(64)

typeof_impl = extending.typeof_impl


def encode(value: Any) -> tuple[int, ...]:
    """A field's row."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous or value.ndim >= WORDS:
            raise TypeError("a part's arrays must be C-contiguous, with at most three axes")
        words = value.ctypes.data, *value.shape
    elif isinstance(value, slice):
        words = value.start, value.stop
    elif isinstance(value, float):
        words = struct.unpack("q", struct.pack("d", value))
    else:
        words = (value if isinstance(value, int) else value.address,)
    return (*words, 0, 0, 0)[:WORDS]


def kind_of(value: Any) -> Any:
    """What decides a field's type. It is much quicker to find than the type itself."""
    return (value.dtype, value.ndim) if isinstance(value, np.ndarray) else type(value)


def type_of(kind: Any) -> Any:
    if isinstance(kind, tuple):
        return types.Array(numba.from_dtype(kind[0]), kind[1], "C")
    if kind is slice:
        return types.slice2_type
    return getattr(kind, "numba_type", None) or numba.from_dtype(np.dtype(kind))


class PartType(types.Type):  # type: ignore[misc]
    """Each class of part has a subclass, and each choice of its fields' types an instance."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields, cls = fields, type(self)
        digest = hashlib.sha256(f"{cls.__module__} {cls.__qualname__} {fields}".encode())
        super().__init__(f"{cls.__name__}_{digest.hexdigest()[:12]}")


class _Address(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, part: PartType) -> None:
        super().__init__(manager, part, _WORD)


@extending.unbox(PartType)  # type: ignore[untyped-decorator]
def _unbox(part: PartType, instance: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(instance, "address")
    value = c.pyapi.long_as_longlong(address)
    c.pyapi.decref(address)
    return extending.NativeValue(value, is_error=c.pyapi.c_api_error())


def define_type(owner: type, fields: Sequence[str], methods: Mapping[str, Method]) -> Any:
    """The Numba type for a class of part. The cache finds it again as `owner.NumbaType`."""
    place = {"__module__": owner.__module__, "__qualname__": f"{owner.__qualname__}.NumbaType"}
    part_type = type(owner.__name__, (PartType,), place)
    extending.register_model(part_type)(_Address)
    for row, name in enumerate(fields):
        extending.overload_attribute(part_type, name, strict=False)(_field_reader(row, name))
    for name, method in methods.items():
        register = extending.overload_method(part_type, name, jit_options=method.options)
        register(_method_body(method.function))
    return part_type


def _method_body(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba asks this what to compile, and needs it to have the method's own signature."""
    return functools.wraps(function)(lambda *arguments: function)


def _field_reader(row: int, name: str) -> Callable[..., Any]:
    def choose(part: PartType) -> Any:
        field = part.fields[name]
        if field == types.slice2_type:
            ends = _loader(row, types.UniTuple(types.intp, 2))
            return lambda part: slice(ends(part)[0], ends(part)[1])
        if isinstance(field, types.Array):
            data = _loader(row, types.CPointer(field.dtype))
            shape = _loader(row, types.UniTuple(types.intp, field.ndim), first_word=1)
            return lambda part: numba.carray(data(part), shape(part))
        load = _loader(row, field)
        return lambda part: load(part)

    return choose


def _loader(row: int, result: Any, first_word: int = 0) -> Any:
    """A function that reads a value of some type from a row of a part's table."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, wanted = (
            builder.inttoptr(arguments[0], _WORD.as_pointer()),
            context.get_value_type(result),
        )

        def word(offset: int) -> Any:
            value = builder.load(builder.gep(table, [_WORD(WORDS * row + first_word + offset)]))
            # No kernel writes to the table, so loops need not read it again after each store.
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
            return value

        if isinstance(result, types.UniTuple):
            return context.make_tuple(builder, result, [word(i) for i in range(len(result))])
        if isinstance(result, types.CPointer):
            return builder.inttoptr(word(0), wanted)
        convert = builder.trunc if result == types.boolean else builder.bitcast
        return convert(word(0), wanted)

    return extending.intrinsic(lambda typing_context, part: (result(part), generate))
