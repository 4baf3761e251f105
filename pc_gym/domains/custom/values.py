"""A user's hypotheses and queries, which are numbers or arrays of them."""

from typing import Any

import numpy as np

from pc_gym.protocol import Array

Fact = tuple[Any, int, int]  # a query, one of its components, and the target's answer there


def as_numbers(value: Any) -> Array:
    return np.asarray(value, np.float64).ravel()


def same(a: Any, b: Any) -> bool:
    return bool(np.array_equal(as_numbers(a), as_numbers(b)))
