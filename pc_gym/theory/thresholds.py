"""Closed forms for thresholds under uniform μ. Each takes numbers or arrays.

Steps are those of the laziest consistent learner, at `v`, with the target at 0.
"""

from typing import Any


def component_error(v: Any, target: Any = 0.0) -> Any:
    """err_c = |v − v*|."""
    return abs(v - target)


def error(v: Any, components: int, target: Any = 0.0) -> Any:
    """err = 1 − (1 − err_c)^c."""
    return 1 - (1 - component_error(v, target)) ** components


def _is_largest(expert: str) -> bool:
    if expert not in ("largest", "smallest"):
        raise ValueError(f"expert={expert!r} must be 'largest' or 'smallest'")
    return expert == "largest"


def chance_above(x: Any, v: Any, components: int, expert: str) -> Any:
    """P[the next threshold > x], for x < v."""
    if _is_largest(expert):
        return (1 - v) ** components + 1 - (1 - (v - x)) ** components
    return (1 - x) ** components


def expected_step(v: Any, components: int, expert: str) -> Any:
    """E[v − the next threshold]."""
    if _is_largest(expert):
        return (1 - (1 - v) ** components * (1 + components * v)) / (components + 1)
    return v - (1 - (1 - v) ** (components + 1)) / (components + 1)


def random_label_step(v: Any) -> Any:
    """The expected step from one random labelled point, for scale."""
    return v**2 / 2


def one_query_rounds(components: int) -> int:
    """Rounds to err_c ≤ 1/2 under `mu="grid"`: c/2, rounded up."""
    return -(-components // 2)


def two_query_rounds(components: int, epsilon: float) -> float:
    """Mean rounds to err_c ≤ ε under `mu="two-point"`: c/(4ε) for even c. This is Theorem 1."""
    return one_query_rounds(components) / (2 * epsilon)
