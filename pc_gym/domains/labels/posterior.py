"""Each row's chance of each class: the model's opinion of it, times what replies say of it."""

import numpy as np

from pc_gym.domains.labels import tuning
from pc_gym.domains.labels.algebra import one_thread
from pc_gym.domains.labels.evidence import Evidence
from pc_gym.domains.labels.families import Model
from pc_gym.domains.labels.stacking import Stack
from pc_gym.jit import kernel
from pc_gym.protocol import Array

MOST_PASSES = 4  # of updating, after many replies at once


class Posterior:
    def __init__(self, model: Model, evidence: Evidence, start: Array) -> None:
        rows, classes = evidence.totals.shape
        self.model, self.evidence = model, evidence
        self.stack = Stack(model.prior_weights, classes)
        self.chances = np.full((classes, rows), 1 / classes, np.float32)
        self.likeliest = start.copy()
        self.doubt = 1 - self.chances[0]  # the chance that the likeliest class is wrong
        self.unaided = np.zeros((classes, 0), np.float32)  # [class, slot] the model's part of it
        self.focus = np.arange(rows)  # the rows that every round revises
        self.updated_at = self.revised_all_at = 0  # in replies

    def update(self) -> None:
        """Take in the replies that have come."""
        evidence, replies = self.evidence, self.evidence.replies
        if replies == self.updated_at:
            return
        revises_all = replies > (1 + tuning.GROWTH) * self.revised_all_at
        revisited = tuning.REVISITED_ROWS // evidence.slots.shape[1]
        first = 0 if revises_all else max(min(replies - revisited, self.updated_at), 0)
        with one_thread():
            self._forecast_new_rows()
            for _ in range(min((replies - self.updated_at).bit_length(), MOST_PASSES)):
                evidence.weigh(self.unaided, first)
                likelihood = evidence.by_class()
                self.stack.update(likelihood)
                opinions = self.model.update(evidence.asked, likelihood, self.stack.weights)
                self.unaided = self.stack.chances(opinions)
            self._revise(revises_all, self.unaided * likelihood)
        self.updated_at = replies
        self.revised_all_at = replies if revises_all else self.revised_all_at

    def _forecast_new_rows(self) -> None:
        if len(new := self.evidence.asked[self.unaided.shape[1] :]):
            forecasts = self.model.opinions(new)
            self.stack.add(forecasts)
            self.unaided = np.hstack([self.unaided, self.stack.chances(forecasts)])

    def _revise(self, revises_all: bool, of_asked: Array) -> None:
        rows = len(self.doubt)
        is_large = rows > tuning.LARGE_POOL
        if is_large and not revises_all:
            self._set(self.focus, self.stack.chances(self.model.opinions(self.focus)))
        else:
            for first in range(0, rows, tuning.FOCUS):  # in blocks that stay in the cache
                block = slice(first, min(first + tuning.FOCUS, rows))
                chances = self.stack.chances(self.model.opinions(block))
                self._set(np.arange(block.start, block.stop), chances)
        self._set(self.evidence.asked, of_asked / of_asked.sum(axis=0))
        if is_large and revises_all:
            self.focus = np.argpartition(-self.doubt, tuning.FOCUS)[: tuning.FOCUS]

    def _set(self, rows: Array, chances: Array) -> None:
        _write(rows, chances, self.chances, self.likeliest, self.doubt)


@kernel
def _write(rows: Array, new: Array, chances: Array, likeliest: Array, doubt: Array) -> None:
    for i, row in enumerate(rows):
        best, most, others = 0, np.float32(0), np.float32(0)
        for label in range(len(new)):
            chances[label, row] = chance = new[label, i]
            others += min(chance, most)  # summed apart, since 1 − most would round to 0
            best, most = label if chance > most else best, max(chance, most)
        likeliest[row], doubt[row] = best, others
