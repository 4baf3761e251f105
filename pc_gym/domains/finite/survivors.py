"""The learner of a finite class, which keeps the set of hypotheses that survive the feedback."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.checks import whole
from pc_gym.domains.committee import Belief
from pc_gym.domains.finite.table import Table, list_members
from pc_gym.domains.interface import Settings
from pc_gym.jit import fused
from pc_gym.protocol import TOLERANCE, Array

SEARCHED = 256  # queries among which designed ones are chosen; more is slower and better


class Survivors(Belief):
    table: Table
    by_query: bool
    answer_count: int
    current: Array  # the hypothesis's row
    bits: Array  # the survivors
    members: Array
    repair_stream: Array
    stream: Array

    is_compilable = True

    def __init__(self, table: Table, settings: Settings, key: int, pool: None) -> None:
        super().__init__(settings)
        self.table, self.by_query = table, settings.error == "query"
        self.answer_count = settings.domain.answer_count
        self.size, self.query_count, _ = table.answers.shape
        self.bits = np.zeros(table.planes.shape[2], np.uint64)
        self.members = np.zeros(settings.committee_size, np.int64)
        self.current, self.repair_stream, self.stream = np.zeros((3, 1), np.int64)
        self.forget(key)

    def restart(self, key: int) -> bool:
        self.forget(key)
        return True

    @fused
    def forget(self, key: int) -> None:
        self.table.fill(self.bits)
        self.votes.habit.forget()
        self.current[0] = self.contradicted[0] = self.committee_is_current[0] = False
        self.repair_stream[0] = streams.derive(key, streams.REPAIRS)
        self.stream[0] = streams.derive(key, streams.COMMITTEE)

    @fused
    def draw_queries(self, seed: int, count: int) -> Array:
        queries = np.empty(count, np.int64)
        self.table.draw_queries(seed, queries)
        return queries

    def design_queries(self, seed: int, count: int) -> Array:
        is_small = self.query_count <= SEARCHED
        queries = (
            range(self.query_count) if is_small else self.draw_queries(seed, SEARCHED).tolist()
        )
        return np.array(self.most_informative(queries, count))

    @fused
    def answer(self, query: int) -> Array:
        shown: Array = self.table.answers[self.current[0], query].astype(np.int32)
        return shown

    @fused
    def record(self, query: int, shown: Array, revealed: Array) -> None:
        self.table.keep_agreeing(self.bits, query, revealed)

    @fused
    def repair(self) -> bool:
        cells = self.table.cells[self.current[0]]
        return self.move_to(self.table.nearest(cells, self.version_space(), self.repair_stream))

    @fused
    def central(self) -> bool:
        plurality = np.empty_like(self.table.cells[0])
        self.table.plurality(self.members, np.empty(self.answer_count, np.int64), plurality)
        return self.move_to(self.table.nearest(plurality, self.likely_rows(), self.stream))

    @fused
    def move_to(self, row: int) -> bool:
        before, self.current[0] = self.current[0], row
        return bool(row != before)

    @fused
    def likely_rows(self) -> Array:
        """Those among which the central hypothesis is chosen."""
        return self.version_space()

    @fused
    def resample(self) -> None:
        """One member from each equal share of the survivors."""
        survivors, size = self.version_space(), len(self.members)
        for m in range(size):
            offset = streams.uniform(self.stream) if len(survivors) > size else 0.5
            self.members[m] = survivors[int((m + offset) * len(survivors) / size)]

    @fused
    def vote(self, query: int) -> None:
        model = self.votes.model
        self.table.answer_all(self.members, query, model.answers, model.glare)

    @fused
    def estimate_error(self) -> float:
        error, component_error = self.table.errors(self.current[0], self.members)
        return error if self.by_query else component_error

    def survey(self, seed: int) -> float:
        """Here each member's error is known exactly."""
        super().survey(seed)
        rows, counts = np.unique(self.members, return_counts=True)
        which = 0 if self.settings.error == "query" else 1
        errors = np.array([self.table.errors(self.hypothesis, row)[which] for row in rows[:, None]])
        return float(counts[errors <= self.settings.epsilon * TOLERANCE].sum() / len(self.members))

    def compose(self, action: Array, seed: int) -> int:
        return int(action[0])

    @fused
    def encode_hypothesis(self) -> Array:
        return self.current / max(len(self.table.answers) - 1, 1)

    @fused
    def encode_queries(self, queries: Array) -> Array:
        return queries / max(len(self.table.mu) - 1, 1)

    @property
    def hypothesis(self) -> int:
        return int(self.current[0])

    def name_query(self, query: int) -> int:
        return int(query)

    @fused
    def version_space(self) -> Array:
        survivors = np.empty(len(self.table.answers), np.int64)
        return survivors[: list_members(self.bits, survivors)]

    def adopt(self, hypothesis: Any) -> bool:
        changed = self.move_to(whole("hypothesis", hypothesis, 0, self.size - 1))
        self.contradicted[0] = not self.is_survivor(self.hypothesis)
        return changed

    def is_survivor(self, row: int) -> bool:
        word, bit = divmod(row, 64)
        return bool(self.bits.item(word) >> bit & 1)

    def read_queries(self, queries: Sequence[Any]) -> Array:
        return np.array([whole("a proposal", query, 0, self.query_count - 1) for query in queries])
