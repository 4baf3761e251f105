"""Distributions μ over threshold queries, each with its exact errors."""

from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.checks import number
from pc_gym.jit import Part, aligned, f32, i64, inlined_kernel, kernel, select
from pc_gym.protocol import Array

MAX_COMPONENTS = 64
MAX_LISTED_POINTS = 100_000
BISECTIONS = 30
NARROWEST = 1e-12  # stands in for the width of a version space that has shrunk to a point

u32 = np.uint32


@inlined_kernel
def _at_least_once(chance: float, tries: int) -> float:
    """1 − (1 − chance)^tries, without the rounding of a difference of numbers near 1.

    It doubles the tries in a fixed number of steps, enough for 127, so that callers vectorise.
    """
    result = 0.0
    for bit in range(7):
        result += select(tries >> bit & 1 == 1, (1 - result) * chance, 0.0)
        chance *= 2 - chance
    return result


class Uniform(Part):
    """c independent uniform points."""

    components: int
    offset: Array
    salt: Array

    dtype = np.float32

    def __init__(self, components: int, episodes: int) -> None:
        self.components = components
        self.offset, self.salt = aligned((2, episodes), u32)

    @kernel
    def prepare(self, seed: Array) -> None:
        """Start a sequence of queries for each episode."""
        for e in range(len(seed)):
            bits = streams.scramble(seed[e])
            self.offset[e], self.salt[e] = bits, bits >> 31

    @kernel
    def draw(self, slot: Array, out: Array) -> None:
        """Write each sequence's query number `slot`. A 32-bit hash doubles the vector width."""
        for j in range(self.components):
            for e in range(len(slot)):
                z = u32(u32(self.offset[e] + u32(slot[e] * MAX_COMPONENTS)) + u32(j))
                z = u32(u32(z ^ (z >> u32(16))) * u32(0x7FEB352D))
                z = u32(u32(z ^ (z >> u32(15)) ^ self.salt[e]) * u32(0x846CA68B))
                z = u32(u32(z ^ (z >> u32(16))) * u32(0x7FEB352D))
                odd = np.int32(z >> u32(8) | u32(1))  # so that no point is 0 or 1
                out[j, e] = f32(odd) * f32(2.0**-24)

    @kernel
    def errors(self, v: Array, target: Array, error: Array, component_error: Array) -> None:
        for e in range(len(v)):
            distance = abs(v[e] - target[e])
            component_error[e] = distance
            error[e] = _at_least_once(distance, self.components)

    @inlined_kernel
    def mean_error(self, v: float, low: float, high: float, by_query: bool) -> float:
        """The error of v, averaged over targets in [low, high]."""
        degree = (self.components if by_query else 1) + 1
        # Integrate the chance of being right, (1 − |t − v|)^c, from v to each end.
        left, right = low - v, max(high, low + NARROWEST) - v
        to_left = np.copysign(_at_least_once(abs(left), degree), left)
        to_right = np.copysign(_at_least_once(abs(right), degree), right)
        return float(min(max(1 - (1 / degree) * (to_right - to_left) / (right - left), 0.0), 1.0))

    @kernel
    def near(self, v: float, error: float, by_query: bool) -> tuple[float, float]:
        """The ends of the targets against which v has at most that error."""
        reach = 1 - (1 - error) ** (1 / self.components) if by_query else error
        return v - reach, v + reach


class Listed(Part):
    """Finitely many queries, with weights."""

    queries: Array
    weights: Array
    cumulative: Array
    seed: Array

    dtype = np.float64  # a user's points must compare exactly with a user's target

    def __init__(self, queries: Array, weights: Array, episodes: int) -> None:
        self.queries, self.weights, self.cumulative = queries, weights, weights.cumsum()
        self.seed = np.zeros(episodes, np.int64)

    @kernel
    def prepare(self, seed: Array) -> None:
        for e in range(len(seed)):
            self.seed[e] = seed[e]

    @kernel
    def draw(self, slot: Array, out: Array) -> None:
        for e in range(len(slot)):
            chance = streams.unit(streams.derive(self.seed[e], i64(slot[e])))
            for j, x in enumerate(self.queries[streams.weighted(self.cumulative, chance)]):
                out[j, e] = x

    @kernel
    def errors(self, v: Array, target: Array, error: Array, component_error: Array) -> None:
        for e in range(len(v)):
            error[e], component_error[e] = self.errors_against(v[e], target[e])

    @kernel
    def errors_against(self, v: float, target: float) -> tuple[float, float]:
        (count, components), error, component_error = self.queries.shape, 0.0, 0.0
        for q in range(count):
            wrong = 0
            for x in self.queries[q]:
                wrong += (x > v) != (x > target)
            error += self.weights[q] * (wrong > 0)
            component_error += self.weights[q] * (wrong / components)
        return error, component_error

    @kernel
    def near(self, v: float, error: float, by_query: bool) -> tuple[float, float]:
        return self.furthest(v, 0.0, error, by_query), self.furthest(v, 1.0, error, by_query)

    @kernel
    def furthest(self, v: float, end: float, error: float, by_query: bool) -> float:
        """By bisection, since the error grows with the target's distance."""
        inside, outside = v, end
        for _ in range(BISECTIONS):
            middle = (inside + outside) / 2
            is_near = self.errors_against(v, middle)[0 if by_query else 1] <= error
            inside, outside = (middle, outside) if is_near else (inside, middle)
        return inside

    @kernel
    def mean_error(self, v: float, low: float, high: float, by_query: bool) -> float:
        total, (count, components) = 0.0, self.queries.shape
        for q in range(count):
            left = right = mean = 0.0
            for x in self.queries[q]:
                positive = min(max((x - low) / max(high - low, NARROWEST), 0.0), 1.0)
                if x > v:
                    right = max(right, 1 - positive)
                else:
                    left = max(left, positive)
                mean += (1 - positive if x > v else positive) / components
            total += self.weights[q] * (left + right if by_query else mean)
        return min(total, 1.0)


def read_points(name: str, value: Any) -> Array:
    """A user's queries as a table with one row a query."""
    try:
        points = np.array(value, np.float64, order="C")
    except TypeError, ValueError:
        points = np.empty(0)
    if points.ndim != 2 or not points.size or not ((points >= 0) & (points <= 1)).all():
        raise ValueError(f"{name} must be rows of equally many points in [0, 1], not {value!r}")
    return points


def read_threshold(name: str, value: Any) -> float:
    return number(name, value, lambda v: 0 <= v <= 1, "a threshold from 0 to 1")


@kernel
def round_down(thresholds: Array, out: Array) -> None:
    """Into the points' precision, so that each point is on the same side of both."""
    for e in range(len(out)):
        out[e] = thresholds[e]
    for e in range(len(out)):
        out[e] *= select(out[e] > thresholds[e], f32(1 - 2.0**-24), f32(1))
