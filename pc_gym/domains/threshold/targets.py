"""Target thresholds."""

from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.interface import Settings, TargetSource
from pc_gym.domains.threshold.intervals import Intervals
from pc_gym.domains.threshold.measures import read_threshold, round_down
from pc_gym.experts.reply_model import GLARING, HABITS, SUBTLE, ReplyModel
from pc_gym.jit import Part, aligned, kernel, select
from pc_gym.protocol import Array

# The usual experts go by a point's distance from the target, and these two by its position.
EXPERTS = HABITS | {"largest": GLARING, "smallest": SUBTLE}
FIRST_BY_POSITION = len(HABITS)
UNSET = -1.0


class ThresholdSource(TargetSource):
    """A fixed threshold, or a uniformly random one."""

    def __init__(self, target: Any) -> None:
        self.fixed = UNSET if target is None else read_threshold("target", target)

    def targets(self, settings: Settings, beliefs: Intervals, episodes: int) -> ThresholdTargets:
        return ThresholdTargets(beliefs, self.fixed, episodes)


class ThresholdTargets(Part):
    beliefs: Intervals
    fixed: float  # every episode's target; UNSET to draw one
    pinned: Array  # the next episode's; UNSET for none
    threshold: Array
    rounded: Array  # the same in the points' precision

    def __init__(self, beliefs: Intervals, fixed: float, episodes: int) -> None:
        self.beliefs, self.fixed = beliefs, fixed
        self.pinned = np.full(episodes, UNSET)
        self.threshold = aligned((episodes,), float)
        self.rounded = aligned((episodes,), beliefs.mu.dtype)

    @kernel
    def begin(self, e: int, key: int) -> None:
        given = self.fixed if self.pinned[e] == UNSET else self.pinned[e]
        drawn = streams.unit(streams.derive(key, streams.TARGET))
        self.threshold[e], self.pinned[e] = drawn if given == UNSET else given, UNSET

    @kernel
    def answer(self, kind: Array, playing: Array, model: ReplyModel) -> None:
        """All the wrong points lie on one side of the target, so ±x orders them by distance."""
        points, target = self.beliefs.points, self.rounded
        round_down(self.threshold, target)
        for j in range(len(points)):
            for e in range(len(playing)):
                x = points[j, e]
                model.answers[j, e] = x > target[e]
                model.glare[j, e] = select((x > target[e]) | (kind[e] >= FIRST_BY_POSITION), x, -x)

    @kernel
    def find_close_calls(self, playing: Array, closeness: Array, plausible: Array) -> None:
        points = self.beliefs.points
        for j in range(len(points)):
            for e in range(len(playing)):
                closeness[j, e] = 1 - np.sqrt(abs(points[j, e] - self.threshold[e]))
                plausible[j, e] = points[j, e] <= self.rounded[e]

    @kernel
    def measure(self, changed: Array, error: Array, component_error: Array) -> None:
        self.beliefs.mu.errors(self.beliefs.v, self.threshold, error, component_error)

    def pin(self, e: int, target: Any) -> None:
        self.pinned[e] = read_threshold("target", target)

    def target(self, e: int) -> float:
        return float(self.threshold[e])
