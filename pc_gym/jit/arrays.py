"""Number types and arrays that suit compiled loops."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import extending

from pc_gym.jit.kernels import kernel

# Casts for kernels, where they give plain numbers; so the type checker is not told otherwise.
f32: Any = np.float32
i64: Any = np.int64
index: Any = np.uint32  # Numba tests a signed index for being negative; this spares loops that

CACHE_LINE = 64  # bytes


@kernel
def _bytes_to_next_line(block: Any) -> Any:
    return -i64(block.ctypes.data) % CACHE_LINE


def aligned(shape: tuple[int, ...], dtype: Any, make: Callable[..., Any] = np.zeros) -> Any:
    """An array that starts on a cache line: vector loads that straddle two take twice as long."""
    block = make(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, block, _bytes_to_next_line(block))


def borrowed(array: Any) -> Any:
    """In a kernel, the same array with no count of references, which each view would change.

    Its caller must keep it alive, so neither it nor a view of it may be returned.
    """
    return array


def _without_owner(context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = context.make_array(array)(context, builder, arguments[0])
        fields.meminfo, fields.parent = fields.meminfo.type(None), fields.parent.type(None)
        return fields._getvalue()

    return array(array), generate


without_owner: Any = extending.intrinsic(_without_owner)
extending.overload(borrowed, strict=False)(lambda array: lambda array: without_owner(array))
