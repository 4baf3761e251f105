"""The threshold domain's options."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pc_gym.domains.base import BaseDomain, read_weights
from pc_gym.domains.threshold import measures, pictures
from pc_gym.domains.threshold.experts import HABITS, ThresholdExperts
from pc_gym.domains.threshold.intervals import Intervals, read_threshold
from pc_gym.protocol import Array, Round
from pc_gym.settings import Settings, one_of, whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Thresholds(BaseDomain):
    name = "threshold"
    answer_count = 2
    hypothesis_size = 1
    log_size = 1.0  # the VC dimension
    default_epsilon = 0.01
    smallest_epsilon = 1e-5  # uniform points lie on a grid of 2⁻²³
    habits = tuple(HABITS)

    def __init__(self, components: Any = None, target: Any = None, mu: Any = "uniform") -> None:
        self.fixed_target = None if target is None else read_threshold("target", target)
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

    def version_spaces(self, settings: Settings, episodes: int) -> Intervals:
        if self.mu == "uniform":
            return Intervals(settings, measures.Uniform(self.components, episodes), episodes)
        return Intervals(
            settings, measures.Listed(*self.support(settings.epsilon), episodes), episodes
        )

    def experts(self, settings: Settings, spaces: Intervals) -> ThresholdExperts:
        return ThresholdExperts(spaces, settings.expert, self.fixed_target)

    def episode_bytes(self, settings: Settings) -> int:
        drawn_anew = self.mu == "uniform" and settings.proposals == "random"
        stored_queries = 1 if drawn_anew else 1 + settings.candidates
        return 200 + 8 * self.components * stored_queries

    def describe(self, last: Round) -> str:
        return pictures.describe(last)

    def draw(self, last: Round, hypothesis: float, figure: "Figure") -> None:
        pictures.draw(last, hypothesis, figure)
