"""All that touches Numba's machinery, so that the rest of the package reads as plain Python.

A *kernel* is a compiled function or method. A *part* is an object whose fields kernels can read.
Kernels check no index, so callers check users' input first.
"""

from pc_gym.jit.approximate import quick_exp, quick_log, quick_log2
from pc_gym.jit.arrays import aligned, borrowed, f32, i64, index
from pc_gym.jit.bits import count_bits
from pc_gym.jit.branchless import larger, select, smaller
from pc_gym.jit.kernels import inlined_kernel, kernel, long_kernel, loose_kernel
from pc_gym.jit.lists import PartList, put
from pc_gym.jit.parts import Part, fused, uncompiled

__all__ = [
    "Part",
    "PartList",
    "aligned",
    "borrowed",
    "count_bits",
    "f32",
    "fused",
    "i64",
    "index",
    "inlined_kernel",
    "kernel",
    "larger",
    "long_kernel",
    "loose_kernel",
    "put",
    "quick_exp",
    "quick_log",
    "quick_log2",
    "select",
    "smaller",
    "uncompiled",
]
