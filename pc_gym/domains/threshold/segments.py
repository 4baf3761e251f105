"""A threshold query as a committee: its c points cut [0, 1] in c + 1 segments.

All the thresholds in one segment answer alike, so one member stands for each.
"""

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.weighted_scores import WeightedVotes
from pc_gym.experts.estimate import Rates
from pc_gym.jit import Part, kernel
from pc_gym.protocol import SCORES, Array


class Segments(Part):
    votes: WeightedVotes
    sorted: Array  # the points; segment m lies just below point m
    place: Array  # [point] in that order
    shown: Array
    scores: Array

    def __init__(self, settings: Settings) -> None:
        components = settings.domain.components
        self.votes = WeightedVotes(settings, components + 1, settings.domain.answer_count)
        self.sorted = np.zeros(components)
        self.place, self.shown = np.zeros((2, components), np.int32)
        self.scores = np.zeros(len(SCORES), np.float32)

    @kernel
    def vote(self, query: Array, e: int) -> None:
        """Fill in the members' answers on column e of `query[point, episode]`."""
        model, components = self.votes.model, len(query)
        for j in range(components):
            x, place = query[j, e], 0
            for other in range(components):
                place += (query[other, e] < x) | (query[other, e] == x) & (other < j)
            self.sorted[place], self.place[j] = x, place
            for m in range(components + 1):
                model.answers[j, m] = m <= place
                model.glare[j, m] = x if m <= place else -x

    @kernel
    def weigh(self, below: Array) -> None:
        """Give the members weights, from the chance that the target is below each point."""
        weights, earlier = self.votes.weights, 0.0
        for j in range(len(below)):
            weights[self.place[j]] = below[j]
        weights[len(below)] = 1
        for m in range(len(weights)):
            so_far = max(weights[m], earlier)
            weights[m], earlier = so_far - earlier, so_far

    @kernel
    def score(
        self, query: Array, below: Array, v: Array, rates: Array, answers: Array, scores: Array
    ) -> None:
        """As `ReplyScores.score` does, but for any number of corrections, and so more slowly."""
        for e in range(len(v)):
            slip, miss, subtle, random, glaring = rates[:, e]
            self.votes.expect(Rates(slip, miss, subtle, random, glaring))
            self.vote(query, e)
            self.weigh(below[:, e])
            for j in range(len(query)):
                answers[j, e] = self.shown[j] = query[j, e] > v[e]
            self.votes.score(self.shown, self.scores)
            for i in range(len(self.scores)):
                scores[i, e] = self.scores[i]
