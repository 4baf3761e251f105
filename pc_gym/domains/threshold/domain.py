"""The threshold domain's options."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from pc_gym.checks import one_of, read_weights, whole
from pc_gym.domains.interface import BaseDomain, Problem, Settings
from pc_gym.domains.threshold import measures, pictures
from pc_gym.domains.threshold.details import ThresholdDetails
from pc_gym.domains.threshold.general import SegmentScored
from pc_gym.domains.threshold.habits import HabitLearner
from pc_gym.domains.threshold.intervals import Intervals
from pc_gym.domains.threshold.targets import EXPERTS, ThresholdSource
from pc_gym.domains.threshold.tolerant import TolerantThresholds, tolerant_bytes
from pc_gym.protocol import Array, Round

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def build(components: Any = None, target: Any = None, mu: Any = "uniform") -> Problem:
    return Problem(Thresholds(components, mu), ThresholdSource(target))


class Thresholds(BaseDomain):
    name = "threshold"
    tuned_beta = 14.0
    answer_count = 2
    hypothesis_size = 1
    log_size = 1.0  # the VC dimension
    default_epsilon = 0.01
    smallest_epsilon = 1e-5  # uniform points lie on a grid of 2⁻²³
    has_continuous_queries = True
    habits = EXPERTS

    def __init__(self, components: Any, mu: Any) -> None:
        if isinstance(mu, tuple | list) and len(mu) == 2:
            queries = measures.read_points("mu's queries", mu[0])
            whole("the number of points in mu", queries.size, 1, measures.MAX_LISTED_POINTS)
            mu = queries, read_weights("mu's weights", mu[1], len(queries))
            if components not in (None, queries.shape[1]):
                raise ValueError(
                    f"components={components!r}, but mu's queries have {queries.shape[1]} points"
                )
            components = queries.shape[1]
        else:
            one_of("mu", mu, ["uniform", "grid", "two-point"], "a pair (queries, weights)")
        self.mu = mu
        self.components = self.query_size = whole(
            "components", 4 if components is None else components, 1, measures.MAX_COMPONENTS
        )

    def support(self, epsilon: float) -> tuple[Array, Array]:
        """The queries and weights of a finite μ."""
        grid = np.arange(1, self.components + 1) / self.components
        if self.mu == "grid":
            return grid[None], np.ones(1)
        if self.mu == "two-point":
            if epsilon > 0.5:
                raise ValueError(f"epsilon={epsilon!r} must be at most 0.5 for mu='two-point'")
            return np.array([grid / 2, 0.5 + grid / 2]), np.array([2 * epsilon, 1 - 2 * epsilon])
        return self.mu[0], self.mu[1]

    def beliefs(self, settings: Settings, episodes: int) -> Any:
        mu: measures.Uniform | measures.Listed
        if self.mu == "uniform":
            mu = measures.Uniform(self.components, episodes)
        else:
            mu = measures.Listed(*self.support(settings.epsilon), episodes)
        if settings.tolerant:
            return TolerantThresholds(settings, mu, episodes)
        if settings.corrections > 1:
            return SegmentScored(settings, mu, episodes)
        # Random queries seldom have two points that the learner is unsure of, so the habit tells
        # little there, and their steps stay fast.
        return (HabitLearner if settings.proposals == "designed" else Intervals)(
            settings, mu, episodes
        )

    def details(self, settings: Settings, beliefs: Intervals) -> ThresholdDetails:
        return ThresholdDetails(settings, beliefs)

    def query_space(self) -> spaces.Box:
        return spaces.Box(0, 1, (self.components,), np.float32)

    def typical_rounds(self, settings: Settings) -> float:
        """Halving the interval, and then waiting for a candidate that falls inside it."""
        points = self.components * 8
        width = settings.epsilon / (self.components if settings.error == "query" else 1)
        return 0.6 * math.log2(1 / width) + 0.23 / (points * width)

    def episode_bytes(self, settings: Settings) -> int:
        drawn_anew = self.mu == "uniform" and settings.proposals == "random"
        stored_queries = 1 if drawn_anew else 1 + settings.candidates
        posterior = tolerant_bytes(settings) if settings.tolerant else 0
        is_scored_by_model = settings.tolerant or settings.proposals == "designed"
        scoring = (80 + 24 * self.components) * is_scored_by_model
        return 100 + 8 * self.components * stored_queries + posterior + scoring

    def describe(self, last: Round) -> str:
        return pictures.describe(last)

    def draw_whole(self, last: Round, hypothesis: float, target: float, figure: Figure) -> None:
        pictures.draw_whole(hypothesis, target, figure)

    def draw(self, last: Round, hypothesis: float, figure: Figure) -> None:
        pictures.draw(last, hypothesis, figure)
