"""Objects that Python and kernels share.

A part lists its fields as class annotations: C-contiguous arrays, numbers, slices and other
parts. A kernel sees the part as the address of a table of those fields. It may write into the
arrays, but only Python may rebind a field.
"""

import inspect
import itertools
from annotationlib import Format, get_annotations
from collections import namedtuple
from collections.abc import Callable
from functools import cache, cached_property
from types import MethodType
from typing import Any, ClassVar, cast

import numpy as np

from pc_gym.jit import tables
from pc_gym.jit.kernels import WITHOUT_GIL, Method

_handle_numbers = itertools.count()


class Part:
    """Attributes without an annotation are Python's alone."""

    field_names: ClassVar[tuple[str, ...]] = ()
    NumbaType: ClassVar[type[tables.PartType]]

    def __init_subclass__(cls) -> None:
        own = get_annotations(cls, format=Format.FORWARDREF)  # a field's class may come later
        cls.field_names = tuple(dict.fromkeys([*cls.field_names, *own]))
        methods = dict(inspect.getmembers(cls, lambda member: isinstance(member, Method)))
        cls.NumbaType = tables.define_type(cls, cls.field_names, methods)

    @cached_property
    def is_compilable(self) -> bool:
        """Whether kernels can read every field."""
        return all(
            value.is_compilable if isinstance(value, Part) else isinstance(value, tables.PLAIN)
            for value in (getattr(self, name) for name in self.field_names)
        )

    @cached_property
    def handle(self) -> Any:
        """What kernels are given in the part's place. It keeps the fields' memory alive."""
        return self.make_handle()

    def make_handle(self) -> Any:
        fields = {name: _for_kernels(getattr(self, name)) for name in self.field_names}
        table = np.array([tables.encode(value) for value in fields.values()], np.int64)
        cls: type = type(self)
        handle_class = _handle_class(cls, tuple(map(tables.kind_of, fields.values())))
        handle = handle_class(table.ctypes.data)
        handle.table, handle.fields = table, fields
        return handle

    @property
    def address(self) -> int:
        return cast(int, self.handle.address)

    def __setattr__(self, name: str, value: Any) -> None:
        """Keep the table up to date, so that no kernel reads an array that has been replaced."""
        if "handle" in self.__dict__ and name in self.field_names:
            handle, new = self.handle, _for_kernels(value)
            if new is not handle.fields[name]:
                if tables.kind_of(new) != tables.kind_of(handle.fields[name]):
                    raise TypeError(f"{type(self).__name__}.{name} must keep its type")
                handle.table[self.field_names.index(name)] = tables.encode(new)
                handle.fields[name] = new
        self.__dict__[name] = value

    def __getstate__(self) -> dict[str, Any]:
        """Without the addresses, which a copy must find anew."""
        return {
            name: value
            for name, value in vars(self).items()
            if name != "handle" and not isinstance(getattr(type(self), name, None), Method)
        }


def _for_kernels(value: Any) -> Any:
    return value.handle if isinstance(value, Part) else value


@cache
def _handle_class(cls: type[Part], kinds: tuple[Any, ...]) -> Any:
    """A named tuple, because Numba recognises those by name without calling Python."""
    name = f"{cls.__name__.lstrip('_')}Handle{next(_handle_numbers)}"
    numba_type = cls.NumbaType(list(zip(cls.field_names, map(tables.type_of, kinds), strict=True)))
    handle_class = type(name, (namedtuple(name, "address"),), {"numba_type": numba_type})
    tables.typeof_impl.register(handle_class)(lambda handle, context: numba_type)
    return handle_class


tables.typeof_impl.register(Part)(lambda part, context: part.handle.numba_type)


class _Fused(Method):
    def __get__(self, part: Any, owner: type) -> Any:
        if part is None or part.is_compilable:
            return super().__get__(part, owner)
        return MethodType(self.function, part)


def fused[F: Callable[..., Any]](method: F) -> F:
    """A method that is a long kernel if every field can be compiled, and otherwise Python."""
    return cast(F, _Fused(method, WITHOUT_GIL))


def uncompiled(method: Any) -> Callable[..., Any]:
    """The Python function behind `SomePart.method`."""
    return cast(Method, method).function
