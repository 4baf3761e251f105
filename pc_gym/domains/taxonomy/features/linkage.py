"""The tree that features suggest. SciPy's average linkage would need n² memory."""

import numpy as np

from pc_gym.jit import loose_kernel
from pc_gym.protocol import Array


def average_linkage(points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Leaves and heights by mean squared distance, with ties broken at random."""
    shuffled = rng.permutation(len(points))
    order, heights = np.zeros((2, len(points)), np.int64)
    work, variance = np.zeros((5, len(points)), np.int64), np.zeros(len(points))
    _agglomerate(points[shuffled], work, variance, order, heights)
    return shuffled[order], heights[:-1]


@loose_kernel
def _agglomerate(centre: Array, work: Array, variance: Array, order: Array, heights: Array) -> None:
    """Follow nearest neighbours until two clusters are each other's, and merge those.

    The mean squared distance between two clusters is that between their centres plus both
    variances. Each cluster's items form a list, linked by `following` and ending at `last`.
    """
    items = len(centre)
    size, last, following, joined_at, chain = work[0], work[1], work[2], work[3], work[4]
    for item in range(items):
        size[item], last[item] = 1, item
    length = merged = 0
    while merged < items - 1:
        if length == 0:
            chain[0], length = 0, 1  # a cluster keeps its lowest number, so 0 always lives
        a = chain[length - 1]
        previous = chain[length - 2] if length > 1 else -1
        b, least, gap = -1, 1e300, 0.0
        for other in range(items):
            if size[other] and other != a:
                squared = 0.0
                for d in range(centre.shape[1]):
                    squared += (centre[a, d] - centre[other, d]) ** 2
                # A slight lead for the previous cluster ends the chain despite rounding.
                distance = squared + variance[a] + variance[other] - 1e-9 * (other == previous)
                if distance < least:
                    b, least, gap = other, distance, squared
        if b != previous:
            chain[length], length = b, length + 1
            continue
        a, b, length, merged = min(a, b), max(a, b), length - 2, merged + 1
        share = size[b] / (size[a] + size[b])
        variance[a] += share * (variance[b] - variance[a] + (1 - share) * gap)
        for d in range(centre.shape[1]):
            centre[a, d] += share * (centre[b, d] - centre[a, d])
        size[a], size[b] = size[a] + size[b], 0
        following[last[a]], joined_at[last[a]], last[a] = b, size[a], last[b]
    item = 0
    for leaf in range(items):
        order[leaf], heights[leaf], item = item, joined_at[item], following[item]
