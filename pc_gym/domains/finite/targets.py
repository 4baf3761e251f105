"""Targets in a finite class."""

from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.checks import whole
from pc_gym.domains.finite.survivors import Survivors
from pc_gym.domains.finite.table import Table
from pc_gym.domains.interface import Settings
from pc_gym.domains.looped_targets import LoopedSource, Target
from pc_gym.protocol import Array


class RowTargets(LoopedSource):
    """A fixed row, or a uniformly random one."""

    def __init__(self, table: Table, target: Any) -> None:
        self.table = table
        self.fixed = None if target is None else self.read(target)

    def read(self, target: Any) -> int:
        return whole("target", target, 0, len(self.table.answers) - 1)

    def draw(self, settings: Settings, key: int, pinned: int | None) -> RowTarget:
        drawn = streams.below(streams.stream(key, streams.TARGET), len(self.table.answers))
        row = next(row for row in (pinned, self.fixed, drawn) if row is not None)
        return RowTarget(self.table, row)


class RowTarget(Target):
    def __init__(self, table: Table, row: int) -> None:
        self.table, self.row = table, np.array([row])

    @property
    def value(self) -> int:
        return int(self.row[0])

    def answer(self, query: int, belief: Survivors, expert: str) -> tuple[Array, Array]:
        column = self.table.answers.shape[2], 1
        answers, glare = np.empty(column, np.int32), np.empty(column, np.float32)
        self.table.answer_all(self.row, query, answers, glare)
        if expert == "adversarial":  # it prefers the correction that spares the most survivors
            self.table.count_spared(belief.bits, query, answers, belief.bits.copy(), glare)
        return answers[:, 0], glare[:, 0]

    def close_calls(self, query: int) -> tuple[Array, Array]:
        """A call is close if much of H answers otherwise."""
        shares = self.table.popularity[query] / len(self.table.answers)
        true = np.arange(len(shares)), self.table.answers[self.value, query]
        closeness, shares[true] = 1 - shares[true], -1
        return closeness, shares.argmax(axis=1)

    def errors(self, belief: Survivors) -> tuple[float, float]:
        return self.table.errors(belief.hypothesis, self.row)
