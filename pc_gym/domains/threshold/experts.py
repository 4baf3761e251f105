"""The threshold experts."""

from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.compiled import Part, kernel
from pc_gym.domains.base import Reply
from pc_gym.domains.threshold.intervals import Intervals, read_threshold
from pc_gym.protocol import ACCEPT, Array

# Each habit corrects the wrong point that maximises a·|x − target| + b·x; (0, 0) picks at random.
HABITS = {
    "glaring": (1.0, 0.0),
    "subtle": (-1.0, 0.0),
    "random": (0.0, 0.0),
    "largest": (0.0, 1.0),
    "smallest": (0.0, -1.0),
}


class ThresholdExperts(Part):
    spaces: Intervals
    by_distance: float
    by_position: float
    fixed: float  # every episode's target; NaN to draw one
    pinned: Array  # the next episode's; NaN for none
    threshold: Array
    seed: Array
    best: Array

    def __init__(self, spaces: Intervals, habit: Any, target: float | None) -> None:
        episodes = len(spaces.v)
        self.spaces, self.fixed = spaces, np.nan if target is None else target
        self.by_distance, self.by_position = HABITS["random" if callable(habit) else habit]
        self.pinned = np.full(episodes, np.nan)
        self.threshold, self.best = np.zeros((2, episodes))
        self.seed = np.zeros(episodes, np.int64)

    @kernel
    def begin(self, e: int, key: int) -> None:
        target = self.fixed if np.isnan(self.pinned[e]) else self.pinned[e]
        drawn = streams.unit(streams.derive(key, streams.TARGET))
        self.threshold[e], self.pinned[e] = drawn if np.isnan(target) else target, np.nan
        self.seed[e] = streams.derive(key, streams.EXPERT)

    @kernel
    def answer(self, reply: Reply, playing: Array) -> None:
        query, shown = self.spaces.query, self.spaces.shown
        at_random = self.by_distance == 0 and self.by_position == 0
        for e in range(len(playing)):
            self.best[e] = -np.inf
            reply.component[e] = ACCEPT if playing[e] else reply.component[e]
        for j in range(len(query)):
            for e in range(len(playing)):
                x, target = query[j, e], self.threshold[e]
                if at_random:
                    self.seed[e] += playing[e]
                    priority = streams.unit(self.seed[e])
                else:
                    priority = self.by_distance * abs(x - target) + self.by_position * x
                if playing[e] & (shown[j, e] != (x > target)) & (priority > self.best[e]):
                    self.best[e], reply.component[e], reply.answer[e] = priority, j, x > target

    @kernel
    def measure(self, changed: Array, error: Array, component_error: Array) -> None:
        self.spaces.mu.errors(self.spaces.v, self.threshold, error, component_error)

    def pin(self, e: int, target: Any) -> None:
        self.pinned[e] = read_threshold("target", target)

    def target(self, e: int) -> float:
        return float(self.threshold[e])

    def truth(self, e: int) -> Array:
        return (self.spaces.question(e)[0] > self.target(e)).astype(np.int64)
