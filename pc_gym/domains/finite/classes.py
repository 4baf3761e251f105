"""Finite classes as arrays of hypotheses × queries × components."""

import math
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from pc_gym.protocol import Array

MAX_ANSWERS = 2**29  # in the whole array
MAX_CELLS = 2**20  # queries × components
MAX_DISTINCT = 256


def arcs() -> Array:
    """The default class: the 1,000 arcs of 1 to 25 points on a circle of 40, asked 4 at a time."""
    patterns = np.array(
        [[0, 1, 2, 3], [0, 2, 5, 9], [0, 4, 11, 19], [0, 7, 15, 29], [0, 9, 20, 33]]
    )
    queries = (patterns[:, None] + np.arange(40)[:, None]).reshape(-1, 4)
    length, start = np.divmod(np.arange(1000), 40)
    return np.asarray((queries - start[:, None, None]) % 40 <= length[:, None, None], np.uint8)


def staircase(components: int, epsilon: float) -> dict[str, Any]:
    """Options for a class that makes the learner slow.

    Only one query, a little more likely than ε, tells hypotheses apart. Hypothesis i has its
    first i components right, so an unhelpful expert needs c sightings of it.
    """
    rare = np.arange(components) < np.arange(components + 1)[:, None]
    answers = np.stack([rare, np.zeros_like(rare)], axis=1)
    return {"answers": answers, "mu": [1.1 * epsilon, 1 - 1.1 * epsilon], "target": components}


def load_array(name: str, source: Any) -> Array:
    """An array, or a .npy file, which is mapped so that its size is known before it is read."""
    try:
        if isinstance(source, str | Path):
            return np.lib.format.open_memmap(source, mode="r")
        return np.asarray(source)
    except (ValueError, EOFError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        where = f"the file {source}" if isinstance(source, str | Path) else "the value given"
        raise ValueError(
            f"{name}: {where} is not a whole .npy array of numbers ({error})"
        ) from None


def read_answers(source: Any) -> tuple[Array, Array]:
    """The answers as codes from 0, and the value that each code stands for."""
    given = load_array("answers", source)
    if given.ndim != 3 or not given.size:
        raise ValueError(
            f"answers has shape {given.shape}; it must be hypotheses x queries x components"
        )
    if given.size > MAX_ANSWERS or given[0].size > MAX_CELLS:
        raise ValueError(
            f"answers of shape {given.shape} is over the limit of {MAX_ANSWERS:,} numbers,"
            f" or of {MAX_CELLS:,} for each hypothesis"
        )
    if given.dtype.kind not in "biuf":
        raise ValueError(f"answers has type {given.dtype}; it must hold whole numbers")
    rows = math.ceil(2**20 / given[0].size)  # at a time, so that no copy is as large as the whole
    blocks = [slice(first, first + rows) for first in range(0, len(given), rows)]
    labels = np.zeros(0, given.dtype)
    for block in blocks:
        labels = np.union1d(labels, np.unique(given[block]))
        if len(labels) > MAX_DISTINCT or not (
            np.isfinite(labels).all() and (labels // 1 == labels).all()
        ):
            raise ValueError(
                f"answers must hold whole numbers, at most {MAX_DISTINCT} distinct ones"
            )
    codes = np.empty(given.shape, np.uint8)
    for block in blocks:
        codes[block] = np.searchsorted(labels, given[block])
    return codes, labels.astype(np.int64)
