"""Small pieces of arithmetic that the label learner's models share.

Arrays of chances and of log odds are [class, row], because NumPy reduces a short last axis slowly.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from pc_gym.jit import f32, kernel, larger
from pc_gym.protocol import Array

LEAST_LOGIT = -60.0  # lower ones would give subnormal numbers, which are slow


def pooled(weights: Array, opinions: Array) -> Array:
    """The weighted sum of opinions[family, class, row]."""
    flat: Array = weights @ opinions.reshape(len(opinions), -1)
    return flat.reshape(opinions.shape[1:])


def softmax(logits: Array, scale: float = 1e30) -> Array:
    """Chances, in the place of the logits. Those are first drawn in, if a scale is given."""
    to_chances(logits, scale, np.empty(logits.shape[1], np.float32))
    return logits


@kernel
def draw_in(logits: Array, scale: float, highest: Array) -> None:
    """Make them log odds against the likeliest class, which beyond `scale` grow as their root."""
    classes, rows = logits.shape
    for row in range(rows):
        highest[row] = -1e30
    for label in range(classes):
        for row in range(rows):
            highest[row] = larger(highest[row], logits[label, row])
    for label in range(classes):
        for row in range(rows):
            below = logits[label, row] - highest[row]
            logits[label, row] = below / np.sqrt(f32(1) - below * f32(1 / scale))


@kernel
def to_chances(logits: Array, scale: float, total: Array) -> None:
    classes, rows = logits.shape
    draw_in(logits, scale, total)
    for row in range(rows):
        total[row] = 0
    for label in range(classes):
        for row in range(rows):
            logits[label, row] = odds = _exp(larger(logits[label, row], f32(LEAST_LOGIT)))
            total[row] += odds
    for label in range(classes):
        for row in range(rows):
            logits[label, row] /= total[row]


@kernel
def _exp(x: Any) -> Any:
    """To a few parts in a million, from the bits of a float: a call would stop vectorisation."""
    twos = np.floor(x * f32(1.442695) + f32(0.5))
    r = x - twos * f32(0.6931472)
    series = f32(1 / 6) + r * (f32(1 / 24) + r * f32(1 / 120))
    series = f32(1) + r * (f32(1) + r * (f32(0.5) + r * series))
    return series * np.int32((np.int32(twos) + 127) << 23).view(f32)


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_thread() -> Iterator[None]:
    """The matrices are so small that threads slow them, and results would depend on threads.

    threadpoolctl's own `limit` would take a twentieth of a round.
    """
    before = [(library, library.get_num_threads()) for library in _libraries()]
    for library, _ in before:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, threads in before:
            library.set_num_threads(threads)
