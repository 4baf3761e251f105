"""The label domain's options."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from pc_gym.checks import whole
from pc_gym.domains.interface import BaseDomain, Problem, Settings
from pc_gym.domains.labels import pictures
from pc_gym.domains.labels.belief import LabelBelief
from pc_gym.domains.labels.targets import PoolSource, check_rows
from pc_gym.domains.labels.user_model import check_model
from pc_gym.domains.looped import LoopedBeliefs, looped_bytes
from pc_gym.domains.looped_details import LoopedDetails
from pc_gym.protocol import Array, Round

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_COMPONENTS = 64
SHOWINGS = 30  # of each row, in the default cap on rounds
MISTAKES_TO_CERTIFY = 200  # with room for the certificate's trials besides
ROW_BYTES, CHANCE_BYTES = 64, 16  # what an episode holds for each row, and for each class of it
TYPICAL_ROUNDS = 0.17  # for each row, with one row a query
MODEL_BYTES = 300_000
DRAWN_ROW_BYTES = 2500  # for the features and geometry of a pool of its own


def build(
    data: Any = None, label: Any = None, components: Any = None, model: Any = None
) -> Problem:
    components = whole("components", 8 if components is None else components, 1, MAX_COMPONENTS)
    source = PoolSource("digits" if data is None else data, label)
    for pool, _ in source.examples:
        check_rows(len(pool), components)
        if model is not None:
            check_model(model, pool)
    for choice in source.choices:
        if not callable(choice):
            _ = choice.pool.geometry  # found once, before the pool is sent to other processes
    rows, classes = map(max, zip(*source.extents(), strict=True))
    draws_pools = any(map(callable, source.choices))
    return Problem(Labels(rows, classes, components, model, source.is_fixed, draws_pools), source)


class Labels(BaseDomain):
    name = "labels"
    has_exact_recovery = True
    smallest_epsilon = 1e-6
    components_are_rows = True
    episodes_a_batch = 4
    tuned_beta = 4.5

    def __init__(
        self,
        rows: int,
        classes: int,
        components: int,
        model: Any,
        is_fixed: bool,
        draws_pools: bool,
    ) -> None:
        """`rows` and `classes` are the most that a pool has."""
        self.rows, self.model, self.is_fixed, self.draws_pools = rows, model, is_fixed, draws_pools
        self.components = self.query_size = components
        self.answer_count = self.hypothesis_size = classes
        self.doubt_count, self.log_size = rows, rows * math.log(classes)

    def beliefs(self, settings: Settings, episodes: int) -> LoopedBeliefs:
        return LoopedBeliefs(settings, episodes, partial(LabelBelief, self.model))

    def default_max_rounds(self, settings: Settings) -> int:
        showing_all = SHOWINGS * math.ceil(self.rows / self.components)
        return showing_all + settings.queries_for_mistakes(MISTAKES_TO_CERTIFY)

    def details(self, settings: Settings, beliefs: LoopedBeliefs) -> LoopedDetails:
        return LoopedDetails(beliefs)

    def episode_bytes(self, settings: Settings) -> int:
        row = ROW_BYTES + CHANCE_BYTES * self.answer_count + DRAWN_ROW_BYTES * self.draws_pools
        return looped_bytes(settings) + MODEL_BYTES + self.rows * row

    def query_space(self) -> spaces.MultiDiscrete:
        return spaces.MultiDiscrete([self.rows] * self.components)

    def typical_rounds(self, settings: Settings) -> float:
        return TYPICAL_ROUNDS * self.rows / math.sqrt(self.components)

    def facts(self) -> dict[str, Any]:
        sizes = {"rows": self.rows, "classes": self.answer_count} if self.is_fixed else {}
        return {**super().facts(), **sizes, "rows_a_round": self.components}

    def label_on(self, query: Any, answers: Array) -> Array:
        return np.asarray(query.pool.classes[answers])

    def possible_answers(self, query: Any) -> list[Any]:
        return list(query.pool.classes.tolist())

    def describe(self, last: Round) -> str:
        return pictures.describe(last)

    def describe_whole(self, last: Round, hypothesis: Array, target: Array) -> str:
        return pictures.describe_whole(hypothesis, target)

    def draw_whole(self, last: Round, hypothesis: Array, target: Array, figure: Figure) -> None:
        pictures.draw_whole(last, hypothesis, target, figure)

    def draw(self, last: Round, hypothesis: Array, figure: Figure) -> None:
        pictures.draw(last, figure)
