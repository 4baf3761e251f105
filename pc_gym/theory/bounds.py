"""The main theorem's quantities: ℓ, N, k and the budgets of rounds."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np


def ell(log_size: float, delta: float) -> float:
    """ℓ = ln(|H|/δ), from ln|H|. A VC dimension in place of ln|H| gives the slides' heuristic."""
    return log_size - math.log(delta)


def block_length(ell: float, epsilon: float) -> int:
    """k = ⌈ℓ/ε′⌉ with ε′ = ε/2: how long stick-with-it keeps a hypothesis."""
    return math.ceil(ell / (epsilon / 2))


def phase_length(components: int, ell: float, epsilon: float, k: int = 1) -> float:
    """N = c(ℓ/ε′ + k). The consistent learner has k = 1."""
    return components * (ell / (epsilon / 2) + k)


def budget(components: int, ell: float, epsilon: float, k: int = 1) -> int:
    """⌈2N⌉: with probability 1 − δ, a hypothesis with err ≤ ε is held within this many rounds."""
    return math.ceil(2 * phase_length(components, ell, epsilon, k))


@cache
def log_tree_count(items: int) -> float:
    """ln of the number of rooted trees on named leaves, unresolved nodes allowed."""
    # count[m] is the trees with m internal nodes, rescaled to sum to 1. A new leaf joins one of
    # the m nodes, or makes a node on one of the edges of a tree with m − 1.
    count, log_total = np.ones(1), 0.0
    for leaves in range(1, items):
        nodes = np.arange(leaves)
        count = np.append(count * nodes, 0) + np.append(0, count * (leaves + nodes))
        log_total += math.log(count.sum())
        count /= count.sum()
    return log_total


class Bounds(NamedTuple):
    """The main theorem's quantities for one class, ε and δ."""

    ell: float
    n: float  # the consistent learner's N
    budget: int  # and its ⌈2N⌉
    k: int
    stick_n: float  # the same two for stick-with-it
    stick_budget: int


def _bounds(log_size: float, components: int, epsilon: float, delta: float) -> Bounds:
    if not (0 < epsilon < 1 and 0 < delta < 1 and components >= 1):
        raise ValueError(
            f"{epsilon=} and {delta=} must lie between 0 and 1, and {components=} be at least 1"
        )
    given = components, ell(log_size, delta), epsilon
    k = block_length(*given[1:])
    return Bounds(
        given[1],
        phase_length(*given),
        budget(*given),
        k,
        phase_length(*given, k),
        budget(*given, k),
    )


def for_finite_class(size: int, components: int, epsilon: float, delta: float = 0.05) -> Bounds:
    """For a class of `size` hypotheses."""
    return _bounds(math.log(size), components, epsilon, delta)


def for_vc_class(dimension: int, components: int, epsilon: float, delta: float = 0.05) -> Bounds:
    """With ℓ = d + ln(1/δ). A heuristic: the proof's union bound needs a finite class."""
    return _bounds(dimension, components, epsilon, delta)


def for_trees(items: int, query_size: int, epsilon: float, delta: float = 0.05) -> Bounds:
    """For all rooted trees on `items` leaves, whose components are a query's triplets."""
    return _bounds(log_tree_count(items), math.comb(query_size, 3), epsilon, delta)
