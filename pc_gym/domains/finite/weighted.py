"""The tolerant learner of a finite class, which keeps the posterior of every hypothesis."""

import numpy as np

from pc_gym import streams
from pc_gym.domains.finite.survivors import Survivors
from pc_gym.domains.finite.table import Table
from pc_gym.domains.interface import Settings
from pc_gym.domains.tolerant import Heard, TolerantBelief, draw_evenly, new_estimates
from pc_gym.experts.estimate import ExpertEstimates
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import Part, kernel
from pc_gym.protocol import Array

LEAST_WEIGHT = 1e-250  # so that any hypothesis can recover


class RowPosterior(Part):
    table: Table
    estimates: ExpertEstimates
    model: ReplyModel  # of one hypothesis at a time
    weights: Array
    rank: Array  # higher for agreeing with later replies, as in a dictionary's order
    row: Array

    def __init__(self, table: Table, settings: Settings) -> None:
        size = len(table.answers)
        self.table, self.estimates = table, new_estimates(settings, size)
        self.model, self.row = ReplyModel(settings.domain.components, 1), np.zeros(1, np.int64)
        self.weights, self.rank = np.full(size, 1 / size), np.zeros(size, np.int64)

    def record(self, query: int, shown: Array, revealed: Array) -> None:
        if self.rank.max() > 2**60:  # each reply doubles the ranks
            self.rank[:] = np.unique(self.rank, return_inverse=True)[1]
        self.weigh(query, shown, revealed, self.rank.max() + 1)
        self.weights /= self.weights.sum()

    @kernel
    def weigh(self, query: int, shown: Array, revealed: Array, promotion: int) -> None:
        for h in range(len(self.weights)):
            self.row[0] = h
            self.table.answer_all(self.row, query, self.model.answers, self.model.glare)
            fit = self.model.fit(0, shown, revealed)
            self.weights[h] = max(self.weights[h] * self.estimates.update(h, fit), LEAST_WEIGHT)
            self.rank[h] += promotion * (fit.disagreements == 0)


class WeightedRows(TolerantBelief, Survivors):
    """Its survivors agree with the latest reply and as many earlier ones as they can."""

    is_compilable = False

    def __init__(self, table: Table, settings: Settings, key: int, pool: None) -> None:
        super().__init__(table, settings, key, pool)
        self.posterior = RowPosterior(table, settings)
        self.begin_tolerating()

    def restart(self, key: int) -> bool:
        return False

    def record(self, query: int, shown: Array, revealed: Array) -> None:
        self.replies.append(Heard(query, shown, revealed))
        self.posterior.record(query, shown, revealed)

    def resample(self) -> None:
        weights = self.posterior.weights
        self.members = draw_evenly(weights, len(self.members), streams.uniform(self.stream))
        self.set_rates(self.posterior.estimates.mean_rates(0, weights))

    def likely_rows(self) -> Array:
        return np.unique(self.members)

    def version_space(self) -> Array:
        return np.flatnonzero(self.posterior.rank == self.posterior.rank.max())

    def is_survivor(self, row: int) -> bool:
        return bool(self.posterior.rank[row] == self.posterior.rank.max())
