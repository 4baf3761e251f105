"""A user's hypotheses and queries, which are numbers or arrays of them."""

from typing import Any

import numpy as np

from pc_gym.protocol import UNSAID, Array

Fact = tuple[Any, int, int]  # a query, one of its components, and the target's answer there


def as_numbers(value: Any) -> Array:
    return np.asarray(value, np.float64).ravel()


def same(a: Any, b: Any) -> bool:
    return bool(np.array_equal(as_numbers(a), as_numbers(b)))


def facts_in(query: Any, revealed: Array) -> dict[tuple[bytes, int], Fact]:
    """What a reply states, keyed so that a repeated fact replaces the earlier one."""
    code, said = as_numbers(query).tobytes(), np.flatnonzero(revealed != UNSAID).tolist()
    return {(code, j): (query, j, int(revealed[j])) for j in said}


def agree(answers: Array, revealed: Array) -> Any:
    """Whether answers give all that a reply reveals. Both may have a row for each of many."""
    return ((answers == revealed) | (revealed == UNSAID)).all(axis=-1)
