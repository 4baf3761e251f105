"""Checks on users' options, each with a message that says what is allowed."""

import difflib
import reprlib
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from pc_gym.protocol import Array


def whole(name: str, value: Any, least: int, most: int) -> int:
    """`value`, if it is an integer in the range."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise ValueError(f"{name}={value!r} must be a whole number from {least:,} to {most:,}")
    return int(value)


def number(name: str, value: Any, allowed: Callable[[float], bool], wanted: str) -> float:
    """`value`, if it is a real number that `allowed` accepts."""
    if isinstance(value, bool) or not isinstance(value, Real) or not allowed(float(value)):
        raise ValueError(f"{name}={value!r} must be {wanted}")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[Any], otherwise: str = "") -> None:
    """Refuse a value that is not among the choices."""
    if not (isinstance(value, str | None) and value in choices):
        listed = ", ".join(map(repr, choices)) + (f", or {otherwise}" if otherwise else "")
        raise ValueError(f"{name}={value!r} must be one of {listed}")


def refuse_unknown(given: Collection[str], known: Collection[str], owner: str) -> None:
    """Refuse a mistyped option, suggesting the nearest real one."""
    for name in given:
        if name not in known:
            hint = "".join(
                f" Did you mean {n!r}?" for n in difflib.get_close_matches(name, known, 1)
            )
            raise ValueError(
                f"{owner} has no option {name!r}.{hint} It takes: {', '.join(known) or 'none'}"
            )


def read_weights(name: str, value: Any, queries: int) -> Array:
    """A user's weights on queries, scaled to sum to 1."""
    try:
        weights = np.array(value, np.float64)
    except TypeError, ValueError:
        weights = np.empty(0)
    if weights.shape != (queries,) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
        raise ValueError(
            f"{name} must be {queries} numbers, one a query, none negative and not all zero;"
            f" got {reprlib.repr(value)}"
        )
    weights /= weights.sum()
    return weights
