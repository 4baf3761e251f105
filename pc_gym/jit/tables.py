"""Teaches Numba to read a part's fields from its table.

The table has one row of four 64-bit words for each field. A row holds a number, the two ends of a
slice, the address of another part's table, or an array's address and up to three lengths.
"""

import functools
import hashlib
import struct
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.experimental import structref

from pc_gym.jit.calls import define_methods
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


class PartType(types.StructRef):  # type: ignore[misc]
    """Each class of part has a subclass, and each choice of its fields' types an instance.

    It borrows the typing of fields from StructRef, but not the storage: counting references to
    each array would keep loops from vectorising.
    """

    def __init__(self, fields: Sequence[tuple[str, Any]]) -> None:
        super().__init__(fields)
        # Compiled functions are told apart by this name, so it must say everything, and be short.
        cls = type(self)
        digest = hashlib.sha256(f"{cls.__module__} {cls.__qualname__} {fields}".encode())
        self.name = f"{cls.__name__}_{digest.hexdigest()[:12]}"


structref.define_attributes(PartType)


class _Address(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, part: PartType) -> None:
        super().__init__(manager, part, _WORD)


@extending.unbox(PartType)  # type: ignore[untyped-decorator]
def _unbox(part: PartType, instance: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(instance, "address")
    value = c.pyapi.long_as_longlong(address)
    c.pyapi.decref(address)
    return extending.NativeValue(value, is_error=c.pyapi.c_api_error())


def define_type(owner: type, fields: Sequence[str], methods: dict[str, Method]) -> Any:
    """The Numba type for a class of part. The cache finds it again as `owner.NumbaType`."""
    place = {"__module__": owner.__module__, "__qualname__": f"{owner.__qualname__}.NumbaType"}
    part_type = type(owner.__name__, (PartType,), place)
    extending.register_model(part_type)(_Address)
    for row, name in enumerate(fields):
        extending.lower_getattr(part_type, name)(functools.partial(_load_field, row, name))
    define_methods(part_type, methods)
    return part_type


def _load_field(
    row: int, name: str, context: Any, builder: Any, part: PartType, address: Any
) -> Any:
    """Generate the code for `part.name`."""
    field, table = part.field_dict[name], builder.inttoptr(address, _WORD.as_pointer())

    def word(offset: int) -> Any:
        value = builder.load(builder.gep(table, [_WORD(WORDS * row + offset)]))
        # No kernel writes to the table, so loops need not read it again after each store.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(field, types.Array):
        array = cgutils.create_struct_proxy(field)(context, builder)
        shape, strides = [word(1 + axis) for axis in range(field.ndim)], list[Any]()
        array.itemsize = stride = _WORD(np.dtype(field.dtype.name).itemsize)
        for length in reversed(shape):
            strides.insert(0, stride)
            stride = builder.mul(stride, length)
        array.data, array.nitems = (
            builder.inttoptr(word(0), array.data.type),
            functools.reduce(builder.mul, shape),
        )
        array.shape, array.strides = (
            cgutils.pack_array(builder, axes) for axes in (shape, strides)
        )
        return array._getvalue()
    if field == types.slice2_type:
        ends = cgutils.create_struct_proxy(field)(context, builder)
        ends.start, ends.stop, ends.step = word(0), word(1), _WORD(1)
        return ends._getvalue()
    convert = builder.trunc if field == types.boolean else builder.bitcast
    return convert(word(0), context.get_value_type(field))
