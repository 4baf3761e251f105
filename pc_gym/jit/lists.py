"""Lists that read alike in Python and in kernels, so that a fused loop is written once."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import extending, types

from pc_gym.jit.parts import Part
from pc_gym.protocol import Array


class PartList(Part):
    """Parts whose fields all have the same types. Kernels may read it by index."""

    addresses: Array
    example: Any  # tells kernels the parts' type

    def __init__(self, length: int, example: Part) -> None:
        self.addresses, self.example = np.zeros(length, np.int64), example
        self.parts = [example] * length

    def __len__(self) -> int:
        return len(self.parts)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.parts)

    def __getitem__(self, i: int) -> Any:
        return self.parts[i]

    def __setitem__(self, i: int, part: Part) -> None:
        self.parts[i] = self.example = part  # which refuses a part of another type
        if "handle" in vars(self):
            self.addresses[i] = part.address

    def make_handle(self) -> Any:
        self.addresses[:] = [part.address for part in self.parts]
        return super().make_handle()


def _part_at(context: Any, example: Any, address: Any) -> Any:
    return example(example, address), lambda context, builder, signature, arguments: arguments[1]


part_at: Any = extending.intrinsic(_part_at)


def _get_item(parts: Any, i: Any) -> Any:
    if isinstance(parts, PartList.NumbaType):
        return lambda parts, i: part_at(parts.example, parts.addresses[i])
    return None


def put(container: Any, i: int, value: Any) -> None:
    """`container[i] = value`. Numba's own assignment of an array takes seconds to compile."""
    container[i] = value


def _put_number(container: Any, i: Any, value: Any) -> None:
    container[i] = value


def _put_row(container: Any, i: Any, value: Any) -> None:
    for j in range(len(value)):
        container[i, j] = value[j]


def _put_rows(container: Any, i: Any, value: Any) -> None:
    for k in range(len(value)):
        for j in range(value.shape[1]):
            container[i, k, j] = value[k, j]


def _put_for(container: Any, i: Any, value: Any) -> Any:
    if not isinstance(value, types.Array):
        return _put_number
    return _put_row if value.ndim == 1 else _put_rows


extending.overload(operator.getitem, strict=False)(_get_item)
extending.overload(put, strict=False)(_put_for)
