"""All that touches Numba's machinery, so that the rest of the package reads as plain Python.

A *kernel* is a compiled function or method. A *part* is an object whose fields kernels can read.
Kernels check no index, so callers check users' input first.
"""

from pc_gym.jit.arrays import aligned, f32, i64, index
from pc_gym.jit.branchless import larger, select, smaller
from pc_gym.jit.kernels import kernel, loose_kernel
from pc_gym.jit.parts import Part, fused, uncompiled

__all__ = [
    "Part",
    "aligned",
    "f32",
    "fused",
    "i64",
    "index",
    "kernel",
    "larger",
    "loose_kernel",
    "select",
    "smaller",
    "uncompiled",
]
