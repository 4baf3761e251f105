"""Lets Numba compile the methods of ordinary classes, so that all else reads as Python.

A `Part` lists its fields as class annotations: C-contiguous arrays, numbers and other parts.
Kernels see it as a pointer to a table of those fields. They may write into its arrays but not
rebind a field. The Python object owns the memory, so kernels count no references.
"""

import inspect
import math
import struct
from collections.abc import Callable
from functools import cache, cached_property
from types import MethodType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import imputils
from numba.core.typing import templates
from numba.np.arrayobj import populate_array

from pc_gym.cache import attach

F = TypeVar("F", bound=Callable[..., Any])

# Casts for kernels, where they give plain numbers; so the type checker is not told otherwise.
f32: Any = np.float32
i64: Any = np.int64
index: Any = np.uint32  # Numba tests a signed index for being negative; this spares loops that

_LINE = 64
_WORD = ir.IntType(64)
_WORDS_A_FIELD = 4  # a number, or an address and up to three lengths


def kernel(function: F, **options: Any) -> F:
    """Compile a function, or a method of a part, on first use and keep it on disk."""
    dispatcher = numba.njit(error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)(
        function
    )
    attach(dispatcher, function)
    return cast(F, dispatcher)


def vector_kernel(function: F) -> F:
    """A kernel that meets no NaN, which lets `min` and `max` use vector instructions."""
    return kernel(function, fastmath={"nsz", "nnan"})


def loose_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, for speed. Its last bits depend on the processor."""
    return kernel(function, fastmath={"reassoc", "nsz", "nnan", "contract"})


@kernel
def _misalignment(block: Any) -> Any:
    return -i64(block.ctypes.data) % _LINE


def aligned(shape: tuple[int, ...], dtype: Any, make: Callable[..., Any] = np.zeros) -> Any:
    """An array that starts on a cache line: vector loads that straddle two take twice as long."""
    block = make(math.prod(shape) * np.dtype(dtype).itemsize + _LINE, np.uint8)
    return np.ndarray(shape, dtype, block, _misalignment(block))


class _Fused:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.dispatcher = function, kernel(function)

    def __get__(self, part: "Part | None", owner: type) -> Any:
        if part is None:
            return self.dispatcher
        return MethodType(self.dispatcher if part.compilable else self.function, part)


def fused(method: F) -> F:
    """A method that is compiled when every field is, and otherwise runs as Python."""
    return cast(F, _Fused(method))


@cache
def _field_names(cls: type) -> tuple[str, ...]:
    bases = reversed(cls.__mro__[: cls.__mro__.index(Part)])
    return tuple(dict.fromkeys(n for b in bases for n in inspect.get_annotations(b)))


class Part:
    """State that Python and kernels share. Attributes without an annotation are Python's."""

    @cached_property
    def compilable(self) -> bool:
        return all(
            isinstance(v, np.ndarray | int | float) or (isinstance(v, Part) and v.compilable)
            for v in self._fields()
        )

    def _fields(self) -> list[Any]:
        cls: type = type(self)
        return [getattr(self, name) for name in _field_names(cls)]

    @cached_property
    def _numba_type_(self) -> Any:
        cls: type = type(self)
        return _part_type(cls, tuple(map(_kind, self._fields())))

    @cached_property
    def _table(self) -> Any:
        return np.array([_words(value) for value in self._fields()], np.int64)

    @cached_property
    def _address(self) -> int:
        return cast(int, self._table.ctypes.data)

    def rebind(self, **fields: Any) -> None:
        """Replace fields by others of the same kind, such as longer arrays."""
        vars(self).update(fields)
        self._table[:] = [_words(value) for value in self._fields()]

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in vars(Part)}


def _kind(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        return value.dtype, value.ndim
    return (
        value._numba_type_ if isinstance(value, Part) else numba.from_dtype(np.dtype(type(value)))
    )


def _words(value: Any) -> tuple[int, ...]:
    if isinstance(value, np.ndarray):
        return (value.ctypes.data, *value.shape, 0, 0, 0)[:_WORDS_A_FIELD]
    if isinstance(value, float):
        return (struct.unpack("q", struct.pack("d", value))[0], 0, 0, 0)
    return (value._address if isinstance(value, Part) else value, 0, 0, 0)


class PartType(types.Type):  # type: ignore[misc]
    def __init__(self, cls: type, fields: dict[str, Any]) -> None:
        self.cls, self.fields = cls, fields
        super().__init__(f"{cls.__module__}.{cls.__name__}({list(map(str, fields.values()))})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return self.cls.__name__, tuple(self.fields.values())


@cache
def _part_type(cls: type, kinds: tuple[Any, ...]) -> PartType:
    fields = [
        types.Array(numba.from_dtype(k[0]), k[1], "C") if isinstance(k, tuple) else k for k in kinds
    ]
    return PartType(cls, dict(zip(_field_names(cls), fields, strict=True)))


@extending.register_model(PartType)
class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, part: PartType) -> None:
        super().__init__(manager, part, _WORD)


def _unbox(part: PartType, instance: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(instance, "_address")
    value = c.pyapi.long_as_longlong(address)
    c.pyapi.decref(address)
    return extending.NativeValue(value, is_error=c.pyapi.c_api_error())


def _load_field(context: Any, builder: Any, part: PartType, address: Any, name: str) -> Any:
    def word(offset: int) -> Any:
        index = _WORDS_A_FIELD * list(part.fields).index(name) + offset
        table = builder.inttoptr(address, _WORD.as_pointer())
        value = builder.load(builder.gep(table, [_WORD(index)]))
        # No kernel writes to the table, so loops need not read it again after each store.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    field = part.fields[name]
    if isinstance(field, types.Array):
        array = context.make_array(field)(context, builder)
        shape = [word(1 + axis) for axis in range(field.ndim)]
        strides = [_WORD(context.get_abi_sizeof(context.get_data_type(field.dtype)))]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        data = builder.inttoptr(word(0), array.data.type)
        return populate_array(array, data, shape, strides, strides[-1], None)._getvalue()
    if field == types.boolean:
        return builder.trunc(word(0), ir.IntType(1))
    return builder.bitcast(word(0), context.get_value_type(field))


@cache
def _method(part: PartType, name: str) -> Any:
    """The type of `part.name`: a call to the kernel that Python would call."""
    dispatcher = getattr(part.cls, name)

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compiled = dispatcher.overloads[signature.args]
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, values)

    class Method(templates.AbstractTemplate):  # type: ignore[misc]
        key = (part, name)

        def generic(self, args: Any, keywords: Any) -> Any:
            arguments = (part, *map(types.unliteral, args))
            dispatcher.compile(arguments)
            result = dispatcher.overloads[arguments].signature.return_type
            return templates.signature(result, *arguments[1:], recvr=part)

    imputils.lower_builtin(Method.key, part, types.VarArg(types.Any))(call)
    dispatcher.targetctx.refresh()
    return types.BoundFunction(Method, part)


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = PartType

    def generic_resolve(self, part: PartType, name: str) -> Any:
        return part.fields[name] if name in part.fields else _method(part, name)


extending.unbox(PartType)(_unbox)
extending.lower_getattr_generic(PartType)(_load_field)
