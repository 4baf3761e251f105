"""The scores of a threshold query in closed form, for a target that is uniform on an interval.

The information is that of the glaring expert, who tells least. The query's two points around the
hypothesis cut the interval in three, and that expert's reply says which part holds the target.
"""

from typing import Any

import numpy as np

from pc_gym.jit import f32, kernel, larger, quick_log2, select, smaller
from pc_gym.protocol import Array

TILE = 256  # episodes whose scores fit in the fastest cache


@kernel
def surprise(p: Any) -> Any:
    """An outcome's term in an entropy, in bits."""
    return -p * quick_log2(p)


@kernel
def score_all(
    query: Array, low: Array, density: Array, v: Array, answers: Array, scores: Array
) -> None:
    for first in range(0, len(v), TILE):
        _score(query, low, density, v, answers, scores, first)


@kernel
def _score(
    query: Array, low: Array, density: Array, v: Array, answers: Array, scores: Array, first: int
) -> None:
    """Write the answers and the four scores of the tile of episodes that starts at `first`.

    Each array has a column for each episode. `density` is 1 over the interval's width.
    """
    components, tile, zero, one = len(query), slice(first, first + TILE), f32(0), f32(1)
    low, density, v = low[tile], density[tile], v[tile]
    mean, largest = scores[0][tile], scores[1][tile]
    information, correction_chance = scores[2][tile], scores[3][tile]
    # The chances that the target is below the points just left and just right of v. Until the
    # last loop they borrow the rows of the last two scores.
    below_left, below_right = information, correction_chance
    for e in range(len(mean)):
        mean[e], largest[e], below_left[e], below_right[e] = zero, zero, zero, one
    for j in range(components):
        points, labels = query[j][tile], answers[j][tile]
        for e in range(len(mean)):
            is_right = points[e] > v[e]
            below = min(max(f32((points[e] - low[e]) * density[e]), zero), one)
            disagreement = f32(2) * below * (one - below)
            labels[e] = select(is_right, one, zero)
            mean[e] += disagreement * f32(1 / components)
            largest[e] = larger(largest[e], disagreement)
            below_left[e] = larger(below_left[e], select(is_right, zero, below))
            below_right[e] = smaller(below_right[e], select(is_right, below, one))
    scale = f32(1 / np.log2(components + 1))
    for e in range(len(mean)):
        between = below_right[e] - below_left[e]
        bits = surprise(below_left[e]) + surprise(between) + surprise(one - below_right[e])
        information[e], correction_chance[e] = min(max(bits * scale, zero), one), one - between
