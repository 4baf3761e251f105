"""The learner for designed threshold queries, which also learns the expert's habit.

The subtle expert corrects the wrong point nearest the target, and so also says that the next point
is right. Under that habit the target lies in a *narrow* interval within the version space. Under
the others it is taken to be anywhere in the version space. The belief is a mixture of the two.
"""

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.threshold.general import GLARING, RANDOM, SUBTLE, SegmentScored
from pc_gym.domains.threshold.intervals import JUST_BELOW
from pc_gym.domains.threshold.measures import NARROWEST, Listed, Uniform
from pc_gym.experts.estimate import Rates
from pc_gym.experts.exchange import Exchange
from pc_gym.jit import kernel
from pc_gym.protocol import Array

# An episode is a few rounds long. More on one habit saves rounds with it and costs the others some.
PRIOR = Rates(slip=0.0, miss=0.0, subtle=0.45, random=0.08, glaring=0.47)


@kernel
def _share_below(x: float, low: float, high: float) -> float:
    return min(max((x - low) / max(high - low, NARROWEST), 0.0), 1.0)


class HabitLearner(SegmentScored):
    narrow_low: Array
    narrow_high: Array
    revealed: Array  # working space

    def __init__(self, settings: Settings, mu: Uniform | Listed, episodes: int) -> None:
        super().__init__(settings, mu, episodes)
        self.narrow_low, self.narrow_high = np.zeros((2, episodes))
        self.revealed = np.zeros(len(self.points), np.int32)

    @kernel
    def begin(self, e: int, key: int, pool: None) -> None:
        self.forget(e)
        self.narrow_low[e], self.narrow_high[e] = 0, 1
        for i, rate in enumerate(PRIOR):
            self.rates[i, e] = rate

    @kernel
    def record(self, exchange: Exchange, playing: Array) -> None:
        for e in range(len(playing)):
            if playing[e] and self.has_point_inside(e):
                for j in range(len(self.revealed)):
                    self.segments.shown[j] = exchange.shown[j, e]
                    self.revealed[j] = exchange.revealed[j, e]
                self.weigh_habits(e)
        self.narrow_version_spaces(exchange, playing)

    @kernel
    def has_point_inside(self, e: int) -> bool:
        is_inside = False
        for j in range(len(self.points)):
            is_inside |= (self.points[j, e] > self.low[e]) & (self.points[j, e] <= self.high[e])
        return is_inside

    @kernel
    def weigh_habits(self, e: int) -> None:
        """Bayes' rule, over the segments into which the query cuts [0, 1]."""
        segments, chances = self.segments, self.rates[:, e]
        low, high, narrow_low, narrow_high = (
            self.low[e],
            self.high[e],
            self.narrow_low[e],
            self.narrow_high[e],
        )
        segments.vote(self.points, e)
        start = subtle = random = glaring = 0.0
        for m in range(len(self.revealed) + 1):
            end = segments.sorted[m] if m < len(self.revealed) else 2.0
            fit = segments.votes.model.fit(m, segments.shown, self.revealed)
            share = _share_below(end, low, high) - _share_below(start, low, high)
            random, glaring = random + share * fit.if_random, glaring + share * fit.if_glaring
            share = _share_below(end, narrow_low, narrow_high) - _share_below(
                start, narrow_low, narrow_high
            )
            if share * fit.if_subtle > 0:
                subtle = share * fit.if_subtle
                self.narrow_low[e] = max(narrow_low, start)
                self.narrow_high[e] = min(narrow_high, end * JUST_BELOW)
            start = end
        chances[SUBTLE] *= subtle
        chances[RANDOM] = chances[RANDOM] * random + NARROWEST  # some expert gives any reply
        chances[GLARING] *= glaring
        total = chances[SUBTLE] + chances[RANDOM] + chances[GLARING]
        for habit in (SUBTLE, RANDOM, GLARING):
            chances[habit] /= total

    @kernel
    def chance_below(self, e: int, x: float) -> float:
        subtle = self.rates[SUBTLE, e]
        narrow = _share_below(x, self.narrow_low[e], self.narrow_high[e])
        return float(subtle * narrow + (1 - subtle) * _share_below(x, self.low[e], self.high[e]))

    @kernel
    def quantile(self, e: int, chance: float) -> float:
        """The belief is even below the narrow interval, within it, and above it."""
        left, right = max(self.narrow_low[e], self.low[e]), min(self.narrow_high[e], self.high[e])
        if right < left:
            left = right = self.low[e]
        start, end, first, last = (
            left,
            right,
            self.chance_below(e, left),
            self.chance_below(e, right),
        )
        if chance < first:
            start, end, first, last = self.low[e], left, 0.0, first
        elif chance > last:
            start, end, first, last = right, self.high[e], last, 1.0
        return float(start + (end - start) * _share_below(chance, first, last))

    @kernel
    def central(self, due: Array, changed: Array) -> None:
        self.take_medians(due, changed)

    @kernel
    def estimate_errors(self) -> None:
        mu, by_query = self.mu, self.by_query
        for e in range(len(self.v)):
            wide = mu.mean_error(self.v[e], self.low[e], self.high[e], by_query)
            narrow = mu.mean_error(self.v[e], self.narrow_low[e], self.narrow_high[e], by_query)
            self.estimated_error[e] = wide + self.rates[SUBTLE, e] * (narrow - wide)
