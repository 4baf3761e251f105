"""The learner of a finite class, which keeps the set of hypotheses that survive the feedback."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.checks import whole
from pc_gym.domains.committee import Belief
from pc_gym.domains.finite.table import Table, list_members
from pc_gym.domains.interface import Settings
from pc_gym.protocol import TOLERANCE, Array

SEARCHED = 256  # queries among which designed ones are chosen; more is slower and better


class Survivors(Belief):
    def __init__(self, table: Table, settings: Settings, key: int, pool: None) -> None:
        super().__init__(settings)
        self.table, self.current = table, 0
        self.size, self.query_count, _ = table.answers.shape
        self.bits = table.everyone()
        self.members = np.zeros(settings.committee_size, np.int64)
        self.repair_stream = streams.stream(key, streams.REPAIRS)
        self.stream = streams.stream(key, streams.COMMITTEE)

    def draw_queries(self, seed: int, count: int) -> list[int]:
        queries = np.empty(count, np.int64)
        self.table.draw_queries(seed, queries)
        return queries.tolist()

    def design_queries(self, seed: int, count: int) -> list[int]:
        if self.query_count <= SEARCHED:
            return self.most_informative(range(self.query_count), count)
        return self.most_informative(self.draw_queries(seed, SEARCHED), count)

    def answer(self, query: int) -> Array:
        return np.array(self.table.answers[self.current, query], np.int32)

    def record(self, query: int, shown: Array, revealed: Array) -> None:
        self.table.keep_agreeing(self.bits, query, revealed)

    def repair(self) -> bool:
        cells = self.table.cells[self.current]
        return self.adopt(self.table.nearest(cells, self.version_space(), self.repair_stream))

    def central(self) -> bool:
        plurality = np.empty_like(self.table.cells[0])
        tally = np.empty(self.settings.domain.answer_count, int)
        self.table.plurality(self.members, tally, plurality)
        return self.adopt(self.table.nearest(plurality, self.likely_rows(), self.stream))

    def likely_rows(self) -> Array:
        """Those among which the central hypothesis is chosen."""
        return self.version_space()

    def resample(self) -> None:
        """One member from each equal share of the survivors."""
        survivors, size = self.version_space(), len(self.members)
        offsets: Any = 0.5
        if len(survivors) > size:
            offsets = np.random.default_rng(streams.below(self.stream, 2**53)).random(size)
        self.members = survivors[((np.arange(size) + offsets) * len(survivors) // size).astype(int)]

    def vote(self, query: int) -> None:
        model = self.votes.model
        self.table.answer_all(self.members, query, model.answers, model.glare)

    def estimate_error(self) -> float:
        error, component_error = self.table.errors(self.current, self.members)
        return error if self.settings.error == "query" else component_error

    def survey(self, seed: int) -> float:
        """Here each member's error is known exactly."""
        super().survey(seed)
        rows, counts = np.unique(self.members, return_counts=True)
        which = 0 if self.settings.error == "query" else 1
        errors = np.array([self.table.errors(self.current, row)[which] for row in rows[:, None]])
        return float(counts[errors <= self.settings.epsilon * TOLERANCE].sum() / len(self.members))

    def compose(self, action: Array, seed: int) -> int:
        return int(action[0])

    def encode_hypothesis(self) -> Array:
        return np.array([self.current / max(self.size - 1, 1)])

    def encode_queries(self, queries: list[int]) -> Array:
        return np.divide(queries, max(self.query_count - 1, 1), out=np.empty(len(queries)))

    @property
    def hypothesis(self) -> int:
        return self.current

    def version_space(self) -> Array:
        survivors = np.empty(self.size, np.int64)
        return survivors[: list_members(self.bits, survivors)]

    def adopt(self, hypothesis: Any) -> bool:
        before, self.current = self.current, whole("hypothesis", hypothesis, 0, self.size - 1)
        self.contradicted = not self.is_survivor(self.current)
        return self.current != before

    def is_survivor(self, row: int) -> bool:
        word, bit = divmod(row, 64)
        return bool(self.bits.item(word) >> bit & 1)

    def read_queries(self, queries: Sequence[Any]) -> list[int]:
        return [whole("a proposal", query, 0, self.query_count - 1) for query in queries]
