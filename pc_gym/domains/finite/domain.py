"""The finite domain's options. A hypothesis is a row's number, and a query a column's."""

import math
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from pc_gym.checks import read_weights
from pc_gym.domains.finite import classes
from pc_gym.domains.finite.survivors import Survivors
from pc_gym.domains.finite.table import Table
from pc_gym.domains.finite.targets import RowTargets
from pc_gym.domains.finite.weighted import WeightedRows
from pc_gym.domains.interface import BaseDomain, Problem, Settings
from pc_gym.domains.looped import LoopedBeliefs, looped_bytes
from pc_gym.domains.looped_details import LoopedDetails
from pc_gym.experts.reply_model import GLARING, HABITS
from pc_gym.protocol import Array

TOLERANT_ROW_BYTES = 80  # a weight, a rank and the counts of one hypothesis


def build(answers: Any = None, mu: Any = None, target: Any = None) -> Problem:
    domain = FiniteClass(answers, mu)
    return Problem(domain, RowTargets(domain.table, target))


class FiniteClass(BaseDomain):
    name = "finite"
    query_size = hypothesis_size = 1
    smallest_epsilon = 1e-6
    has_exact_recovery = True
    runs_in_threads = True
    habits = HABITS | {"adversarial": GLARING}

    def __init__(self, answers: Any, mu: Any) -> None:
        codes, self.labels = classes.read_answers(classes.arcs() if answers is None else answers)
        self.size, self.queries, self.components = codes.shape
        if len(self.labels) == 1:  # a slip needs another answer to give
            self.labels = np.append(self.labels, self.labels + 1)
        self.answer_count, self.log_size = len(self.labels), math.log(self.size)
        weights = np.ones(self.queries) if mu is None else classes.load_array("mu", mu)
        self.table = Table(codes, self.answer_count, read_weights("mu", weights, self.queries))

    @property
    def answers(self) -> Array:
        """The class, as hypotheses × queries × components."""
        return self.label(self.table.answers)

    def label(self, answers: Array) -> Array:
        return np.asarray(self.labels[answers])

    def beliefs(self, settings: Settings, episodes: int) -> LoopedBeliefs:
        belief = WeightedRows if settings.tolerant else Survivors
        return LoopedBeliefs(settings, episodes, partial(belief, self.table))

    def default_max_rounds(self, settings: Settings) -> int | str:
        if settings.epsilon:
            return "theorem"
        # A wrong hypothesis errs on at least the rarest query, so this is the theorem's scale.
        rarest = self.table.mu[self.table.mu > 0].min()
        return int(min(8 * self.components * settings.ell / rarest + 1, 10**7))

    def details(self, settings: Settings, beliefs: LoopedBeliefs) -> LoopedDetails:
        return LoopedDetails(beliefs)

    def episode_bytes(self, settings: Settings) -> int:
        rows: int = self.size * TOLERANT_ROW_BYTES if settings.tolerant else self.size // 8
        return looped_bytes(settings) + rows + 16 * settings.committee_size

    def query_space(self) -> spaces.MultiDiscrete:
        return spaces.MultiDiscrete([self.queries])

    def typical_rounds(self, settings: Settings) -> float:
        return 1 + 0.8 * self.log_size

    def facts(self) -> dict[str, Any]:
        return {**super().facts(), "hypotheses": self.size, "queries": self.queries}
