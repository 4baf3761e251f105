"""Logarithms and exponentials from a float's bits. A call to `log` would stop vectorisation."""

from typing import Any

import numpy as np

from pc_gym.jit.arrays import f32
from pc_gym.jit.kernels import kernel

LN_2 = f32(np.log(2))
FRACTION_BITS, EXPONENT_BIAS = 23, 127  # of a float32


@kernel
def quick_log2(x: Any) -> Any:
    """To within 2e-5. It gives −127 for 0."""
    bits = f32(x).view(np.int32)
    m = np.int32(bits & 0x7FFFFF | 0x3F800000).view(f32) - f32(1)
    tail = f32(0.4152410) + m * (f32(-0.1935104) + m * f32(0.0452655))
    fraction = m * (f32(1.4418798) + m * (f32(-0.7088639) + m * tail))  # a fit to log₂(1 + m)
    return f32(np.int32((bits >> FRACTION_BITS) - EXPONENT_BIAS)) + fraction


@kernel
def quick_log(x: Any) -> Any:
    return quick_log2(x) * LN_2


@kernel
def quick_exp(x: Any) -> Any:
    """For x ≤ 0, to within one part in 10⁴. It gives 0 below −88."""
    power = max(f32(x) / LN_2 + f32(EXPONENT_BIAS), f32(0))
    whole = np.int32(power)
    m = power - f32(whole)
    fraction = f32(1) + m * (f32(0.6951168) + m * (f32(0.2276449) + m * f32(0.0770671)))  # 2^m
    return np.int32(whole << FRACTION_BITS).view(f32) * fraction
