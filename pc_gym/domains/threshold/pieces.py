"""The posterior of a threshold under a tolerant learner. It is constant between points asked."""

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.tolerant import new_estimates
from pc_gym.experts.estimate import PRIOR, ExpertEstimates, Rates
from pc_gym.experts.reply_model import Fit
from pc_gym.jit import Part, kernel
from pc_gym.protocol import Array

KEPT_PIECES = 48  # beyond this, the most alike neighbours are merged; more is slower and more exact
LEAST_MASS = 1e-250  # so that any piece can recover
HIGHEST_RANK = 2**60


class Pieces(Part):
    """In episode e, piece i holds the thresholds from `edges[e, i]` up to the next edge."""

    count: Array  # [episode]
    edges: Array  # [episode, piece]
    mass: Array
    below: Array  # the mass of the earlier pieces
    rank: Array  # higher for agreeing with later replies, as in a dictionary's order
    estimates: ExpertEstimates  # a row for each piece of each episode
    ranks_before: Array  # working space

    def __init__(self, settings: Settings, episodes: int) -> None:
        shape = episodes, capacity(settings)
        self.count, self.rank = np.ones(episodes, np.int64), np.zeros(shape, np.int64)
        self.edges, self.mass, self.below = np.zeros((3, *shape))
        self.estimates = new_estimates(settings, self.mass.size)
        self.ranks_before = np.zeros(shape[1], np.int64)

    @kernel
    def begin(self, e: int) -> None:
        self.count[e], self.rank[e, 0], self.mass[e, 0] = 1, 0, 1
        self.edges[e, 0], self.edges[e, 1] = 0, 1
        self.estimates.forget(self.row(e, 0))
        self.normalise(e)

    @kernel
    def row(self, e: int, i: int) -> int:
        return int(e * self.mass.shape[1] + i)

    @kernel
    def find(self, starts: Array, e: int, value: float) -> int:
        """The last piece whose entry in `edges` or `below` is at most the value."""
        low, length = 0, self.count[e]
        while length > 1:
            half = length // 2
            low += half * (starts[e, low + half] <= value)
            length -= half
        return low

    @kernel
    def chance_below(self, e: int, x: float) -> float:
        i = self.find(self.edges, e, x)
        width = self.edges[e, i + 1] - self.edges[e, i]
        return float(self.below[e, i] + self.mass[e, i] * min((x - self.edges[e, i]) / width, 1.0))

    @kernel
    def quantile(self, e: int, chance: float) -> float:
        i = self.find(self.below, e, chance)
        share = min((chance - self.below[e, i]) / self.mass[e, i], 1.0)
        return float(self.edges[e, i] + share * (self.edges[e, i + 1] - self.edges[e, i]))

    @kernel
    def rates(self, e: int) -> Rates:
        return self.estimates.mean_rates(self.row(e, 0), self.mass[e, : self.count[e]])

    @kernel
    def best_ranked(self, e: int) -> tuple[float, float]:
        """The ends of the thresholds that agree with the latest reply and most before it."""
        first = last = 0
        for i in range(self.count[e]):
            if self.rank[e, i] > self.rank[e, first]:
                first = last = i
            elif self.rank[e, i] == self.rank[e, first] and last == i - 1:
                last = i
        return self.edges[e, first], self.edges[e, last + 1]

    @kernel
    def cut(self, e: int, x: float) -> None:
        """Make an edge at a point."""
        i = self.find(self.edges, e, x)
        low, high = self.edges[e, i], self.edges[e, i + 1]
        if low < x < high:
            self.edges[e, self.count[e] + 1] = 1
            for later in range(self.count[e], i, -1):
                self.copy(e, later - 1, later)
            self.count[e] += 1
            self.edges[e, i + 1] = x
            self.mass[e, i] *= (x - low) / (high - low)
            self.mass[e, i + 1] *= (high - x) / (high - low)

    @kernel
    def copy(self, e: int, source: int, to: int) -> None:
        self.edges[e, to], self.mass[e, to] = self.edges[e, source], self.mass[e, source]
        self.rank[e, to], counts = self.rank[e, source], self.estimates.counts
        for kind in range(len(PRIOR)):
            counts[self.row(e, to), kind] = counts[self.row(e, source), kind]

    @kernel
    def weigh(self, e: int, i: int, end: float, fit: Fit, promotion: int) -> int:
        """Count a reply in the pieces from i up to an edge. Returns the next piece."""
        while i < self.count[e] and self.edges[e, i] < end:
            self.mass[e, i] *= self.estimates.update(self.row(e, i), fit)
            self.rank[e, i] += promotion * (fit.disagreements == 0)
            i += 1
        return i

    @kernel
    def normalise(self, e: int) -> None:
        total = so_far = 0.0
        for i in range(self.count[e]):
            total += self.mass[e, i]
        for i in range(self.count[e]):
            self.mass[e, i] = max(self.mass[e, i] / total, LEAST_MASS)
            self.below[e, i], so_far = so_far, so_far + self.mass[e, i]

    @kernel
    def make_room(self, e: int) -> int:
        """Get ready for one more reply. Returns a number above every rank."""
        while self.count[e] > KEPT_PIECES:
            self.merge(e, self.most_alike(e))
        count, highest = self.count[e], 0
        for i in range(count):
            self.ranks_before[i], highest = self.rank[e, i], max(highest, self.rank[e, i])
        if highest < HIGHEST_RANK:  # each reply doubles the ranks
            return highest + 1
        for i in range(count):
            self.rank[e, i] = 0
            for other in range(count):
                self.rank[e, i] += self.ranks_before[other] < self.ranks_before[i]
        return int(count)

    @kernel
    def most_alike(self, e: int) -> int:
        """The piece whose merging with the next would move the least mass."""
        edges, mass, best, least = self.edges, self.mass, 0, np.inf
        for i in range(self.count[e] - 1):
            share = (edges[e, i + 1] - edges[e, i]) / (edges[e, i + 2] - edges[e, i])
            moved = abs(mass[e, i] - share * (mass[e, i] + mass[e, i + 1]))
            if moved < least:
                best, least = i, moved
        return best

    @kernel
    def merge(self, e: int, i: int) -> None:
        """Join a piece to the next. The heavier one's counts and rank are kept."""
        low, mass = self.edges[e, i], self.mass[e, i] + self.mass[e, i + 1]
        if self.mass[e, i + 1] > self.mass[e, i]:
            self.copy(e, i + 1, i)
        self.edges[e, i], self.mass[e, i] = low, mass
        self.count[e] -= 1
        for later in range(i + 1, self.count[e]):
            self.copy(e, later + 1, later)
        self.edges[e, self.count[e]] = 1


def capacity(settings: Settings) -> int:
    return KEPT_PIECES + settings.domain.components + 1
