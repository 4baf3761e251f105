"""The tolerant threshold learner."""

import numpy as np

from pc_gym.domains.interface import Settings, Told
from pc_gym.domains.threshold.general import SegmentScored
from pc_gym.domains.threshold.intervals import JUST_BELOW
from pc_gym.domains.threshold.measures import Listed, Uniform
from pc_gym.domains.threshold.pieces import Pieces, capacity
from pc_gym.domains.tolerant import mistake_chance
from pc_gym.experts.estimate import PRIOR
from pc_gym.experts.exchange import Exchange
from pc_gym.jit import kernel
from pc_gym.protocol import Array

REMEMBERED = 1024  # the latest replies, which can be ranked by doubt; the posterior holds them all


def tolerant_bytes(settings: Settings) -> int:
    """What an episode holds beyond a learner that obeys."""
    past = min(REMEMBERED, settings.max_rounds) * settings.domain.components * 10
    return past + capacity(settings) * 8 * (4 + len(PRIOR))


class TolerantThresholds(SegmentScored):
    """`low` and `high` bound the thresholds that a repair may move to."""

    pieces: Pieces
    rounds: Array
    past_points: Array  # [episode, round, point], in a ring
    past_shown: Array
    past_revealed: Array
    revealed: Array  # working space

    def __init__(self, settings: Settings, mu: Uniform | Listed, episodes: int) -> None:
        super().__init__(settings, mu, episodes)
        past = episodes, min(REMEMBERED, settings.max_rounds), len(self.points)
        self.pieces, self.rounds = Pieces(settings, episodes), np.zeros(episodes, np.int64)
        self.past_points = np.zeros(past, mu.dtype)
        self.past_shown, self.past_revealed = np.zeros((2, *past), np.int8)
        self.revealed = np.zeros(len(self.points), np.int32)

    @kernel
    def begin(self, e: int, key: int, pool: None) -> None:
        self.v[e], self.contradicted[e], self.rounds[e] = 1, False, 0
        self.pieces.begin(e)
        self.summarise(e)

    @kernel
    def record(self, exchange: Exchange, playing: Array) -> None:
        shown, revealed = self.segments.shown, self.revealed
        for e in range(len(playing)):
            if playing[e]:
                place = self.rounds[e] % self.past_points.shape[1]
                for j in range(len(shown)):
                    self.past_points[e, place, j] = self.points[j, e]
                    self.past_shown[e, place, j] = shown[j] = exchange.shown[j, e]
                    self.past_revealed[e, place, j] = revealed[j] = exchange.revealed[j, e]
                self.rounds[e] += 1
                self.contradicted[e] |= not exchange.accepted[e]
                self.weigh(e, shown, revealed)
                self.summarise(e)

    @kernel
    def weigh(self, e: int, shown: Array, revealed: Array) -> None:
        """Multiply each piece by the chance of the reply, were the target there."""
        pieces, segments = self.pieces, self.segments
        promotion = pieces.make_room(e)
        segments.vote(self.points, e)
        i, fit = 0, segments.votes.model.fit(0, shown, revealed)
        for m, end in enumerate(segments.sorted):
            following = segments.votes.model.fit(m + 1, shown, revealed)
            if not pieces.estimates.are_alike(fit, following):
                pieces.cut(e, end)
                i, fit = pieces.weigh(e, i, end, fit, promotion), following
        pieces.weigh(e, i, np.inf, fit, promotion)
        pieces.normalise(e)

    @kernel
    def summarise(self, e: int) -> None:
        low, high = self.pieces.best_ranked(e)
        self.low[e], self.high[e] = low, high * JUST_BELOW if high < 1 else 1.0
        for i, rate in enumerate(self.pieces.rates(e)):
            self.rates[i, e] = rate

    @kernel
    def central(self, due: Array, changed: Array) -> None:
        self.take_medians(due, changed)

    @kernel
    def chance_below(self, e: int, x: float) -> float:
        return self.pieces.chance_below(e, x)

    @kernel
    def quantile(self, e: int, chance: float) -> float:
        return self.pieces.quantile(e, chance)

    @kernel
    def estimate_errors(self) -> None:
        edges, mass = self.pieces.edges, self.pieces.mass
        for e in range(len(self.v)):
            error = 0.0
            for i in range(self.pieces.count[e]):
                if mass[e, i] > 1e-9:
                    low, high = edges[e, i], edges[e, i + 1]
                    error += mass[e, i] * self.mu.mean_error(self.v[e], low, high, self.by_query)
            self.estimated_error[e] = min(error, 1.0)

    def doubts(self, e: int) -> list[tuple[int, Told, float]]:
        doubts, votes, remembered = [], self.segments.votes, self.past_points.shape[1]
        query = self.points.copy()
        for t in range(max(self.rounds[e] - remembered, 0), self.rounds[e]):
            place = e, t % remembered
            query[:, e] = self.past_points[place]
            shown, revealed = (
                a[place].astype(np.int32) for a in (self.past_shown, self.past_revealed)
            )
            self.segments.vote(query, e)
            self.segments.weigh(np.array([self.chance_below(e, x) for x in query[:, e]]).clip(0, 1))
            chance = mistake_chance(votes.model, votes.weights, shown, revealed)
            doubts.append((t + 1, Told(query[:, e].astype(float), shown, revealed), chance))
        return doubts
