"""The details of a threshold observation, in closed form."""

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.threshold.intervals import Intervals
from pc_gym.jit import Part, kernel
from pc_gym.protocol import DETAILS, TOLERANCE, Array

DETAIL_COUNT = len(DETAILS)


class ThresholdDetails(Part):
    beliefs: Intervals
    goal: float
    drawn: Array  # [point, episode] a candidate that is not stored

    def __init__(self, settings: Settings, beliefs: Intervals) -> None:
        self.beliefs, self.goal = beliefs, settings.epsilon * TOLERANCE
        self.drawn = np.zeros_like(beliefs.points)

    @kernel
    def estimate_errors(self, moved: Array) -> None:
        self.beliefs.estimate_errors()

    @kernel
    def write_doubts(self, out: Array) -> None:
        pass

    @kernel
    def write(
        self, moved: Array, seed: Array, last_query: Array, summary: Array, details: Array
    ) -> None:
        beliefs = self.beliefs
        for e in range(len(moved)):
            for j in range(len(last_query)):
                last_query[j, e] = beliefs.points[j, e]
            for i, rate in enumerate(beliefs.expert_rates(e)):
                summary[i, e] = min(rate, 1.0)
            summary[-1, e] = self.success_chance(e)
        for k in range(beliefs.candidates):
            if not len(beliefs.offered):
                beliefs.draw_candidate(k, self.drawn)
            query = beliefs.offered[k] if len(beliefs.offered) else self.drawn
            for e in range(len(moved)):
                self.describe(query, e, details[k * DETAIL_COUNT : (k + 1) * DETAIL_COUNT])

    @kernel
    def success_chance(self, e: int) -> float:
        beliefs = self.beliefs
        low, high = beliefs.mu.near(beliefs.v[e], self.goal, beliefs.by_query)
        chance = beliefs.chance_below(e, min(high, 1.0)) - beliefs.chance_below(e, max(low, 0.0))
        return min(max(chance, 0.0), 1.0)

    @kernel
    def describe(self, query: Array, e: int, out: Array) -> None:
        """The points around v cut the targets in three. The error shrinks with the part left."""
        beliefs, components = self.beliefs, len(query)
        below_left, below_right, wrong = 0.0, 1.0, 0.0
        for j in range(components):
            below = beliefs.chance_below(e, query[j, e])
            if query[j, e] > beliefs.v[e]:
                below_right, wrong = min(below_right, below), wrong + 1 - below
            else:
                below_left, wrong = max(below_left, below), wrong + below
        between = max(below_right - below_left, 0.0)
        for i in range(len(out)):
            out[i, e] = 0
        out[0, e] = max(1 - below_left**2 - between**2 - (1 - below_right) ** 2, 0.0)
        out[1, e] = min(max(wrong / components, 0.0), 1.0)
        out[2, e] = min(between + (1 - between) / components, 1.0)
