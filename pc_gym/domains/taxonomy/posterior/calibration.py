"""Learns from replies how often nodes are unresolved, and how far features can be trusted.

Each answer gets a *merit*: 1 if it is the kind that the parameter favours, and otherwise 0. A
correction raises or lowers the merit of the answer shown. The parameter moves by how much more
the real reply raised it than the committee forecast, so it rests where the forecasts are right.
"""

import numpy as np

from pc_gym.domains.scores import CommitteeVotes
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.posterior.prior import Prior
from pc_gym.domains.taxonomy.query_shape import QueryShape
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import AB, AC, BC, UNRESOLVED

ROUNDING = 1e-9  # distances this close count as equal


class Calibration(Part):
    prior: Prior
    shape: QueryShape
    votes: CommitteeVotes
    replies: Array  # how many it has learned from
    merit: Array  # [component, answer]

    def __init__(self, prior: Prior, shape: QueryShape, votes: CommitteeVotes) -> None:
        self.prior, self.shape, self.votes = prior, shape, votes
        self.replies, self.merit = np.zeros(1), np.zeros(votes.forecast.shape)

    @kernel
    def learn(self, query: Array, shown: Array, revealed: Array) -> None:
        """The committee has just voted on the query."""
        prior, (least, most) = self.prior, tuning.LOG_FAN_RANGE
        self.replies[0] += 1
        self.votes.forecast_reply(shown)
        self.favour_unresolved()
        prior.log_fan[0] = min(max(prior.log_fan[0] + self.surprise(shown, revealed), least), most)
        if prior.has_features:
            self.favour_features(query)
            settling = np.sqrt(1 + self.replies[0] / tuning.TRUST_SETTLING)
            step = max(1 / settling, tuning.LEAST_TRUST_GAIN) * self.surprise(shown, revealed)
            log_trust = max(prior.log_trust[0] + step, tuning.LEAST_LOG_TRUST)
            prior.log_trust[0] = min(log_trust, np.log(tuning.MOST_TRUST))

    @kernel
    def favour_unresolved(self) -> None:
        for j in range(len(self.merit)):
            for answer in range(self.merit.shape[1]):
                self.merit[j, answer] = answer == UNRESOLVED

    @kernel
    def favour_features(self, query: Array) -> None:
        """The features favour the answer that puts the nearest pair together."""
        features = self.prior.features
        for j in range(len(self.merit)):
            places, merit = self.shape.triplets[j], self.merit[j]
            a, b, c = i64(query[places[0]]), i64(query[places[1]]), i64(query[places[2]])
            ab, ac = features.distances(a, 1, b, 1), features.distances(a, 1, c, 1)
            bc = features.distances(b, 1, c, 1)
            nearest = min(ab, ac, bc) + ROUNDING
            merit[AB], merit[AC], merit[BC] = ab <= nearest, ac <= nearest, bc <= nearest
            merit[UNRESOLVED] = (merit[AB] + merit[AC] + merit[BC]) / 3

    @kernel
    def surprise(self, shown: Array, revealed: Array) -> float:
        """The rise in merit from the answer shown to its correction, less the rise forecast."""
        surprise = 0.0
        for j in range(len(shown)):
            for answer in range(self.merit.shape[1]):
                rise = self.merit[j, answer] - self.merit[j, shown[j]]
                surprise += ((answer == revealed[j]) - self.votes.forecast[j, answer]) * rise
        return surprise
