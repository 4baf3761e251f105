"""A threshold query as a committee: its c points cut [0, 1] in c + 1 segments.

All the thresholds in one segment answer alike, so one member stands for each.
"""

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.weighted_scores import WeightedVotes
from pc_gym.jit import Part, kernel
from pc_gym.protocol import SCORES, Array


class Segments(Part):
    votes: WeightedVotes
    sorted: Array  # the points; segment m lies just below point m
    shown: Array
    scores: Array

    def __init__(self, settings: Settings) -> None:
        components = settings.domain.components
        self.votes = WeightedVotes(settings, components + 1, settings.domain.answer_count)
        self.sorted, self.shown = np.zeros(components), np.zeros(components, np.int32)
        self.scores = np.zeros(len(SCORES), np.float32)

    @kernel
    def vote(self, query: Array, e: int) -> None:
        """Fill in the members' answers on column e of `query[point, episode]`."""
        model, components = self.votes.model, len(query)
        for j in range(components):
            x, place = query[j, e], 0
            for other in range(components):
                place += (query[other, e] < x) | (query[other, e] == x) & (other < j)
            self.sorted[place] = x
            for m in range(components + 1):
                model.answers[j, m] = m <= place
                model.glare[j, m] = x if m <= place else -x

    @kernel
    def score(self, query: Array, e: int, v: float, answers: Array, scores: Array) -> None:
        """Write one episode's answers and scores, once the members have their weights."""
        for j in range(len(query)):
            answers[j, e] = self.shown[j] = query[j, e] > v
        self.votes.score(self.shown, self.scores)
        for i in range(len(self.scores)):
            scores[i, e] = self.scores[i]
