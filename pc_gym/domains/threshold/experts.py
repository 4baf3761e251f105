"""The threshold experts."""

from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.jit import Part, aligned, f32, kernel
from pc_gym.domains.base import Reply
from pc_gym.domains.threshold.intervals import Intervals, read_threshold, round_down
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
    cut: Array  # the target in the points' precision
    priority: Array
    best: Array

    def __init__(self, spaces: Intervals, habit: Any, target: float | None) -> None:
        episodes = len(spaces.v)
        self.spaces, self.fixed = spaces, np.nan if target is None else target
        self.by_distance, self.by_position = HABITS["random" if callable(habit) else habit]
        self.pinned = np.full(episodes, np.nan)
        self.threshold = aligned((episodes,), float)
        self.cut, self.priority, self.best = aligned((3, episodes), spaces.mu.dtype)
        self.seed = np.zeros(episodes, np.int64)

    @kernel
    def begin(self, e: int, key: int) -> None:
        target = self.fixed if np.isnan(self.pinned[e]) else self.pinned[e]
        drawn = streams.unit(streams.derive(key, streams.TARGET))
        self.threshold[e], self.pinned[e] = drawn if np.isnan(target) else target, np.nan
        self.seed[e] = streams.derive(key, streams.EXPERT)

    @kernel
    def answer(self, reply: Reply, playing: Array) -> None:
        """The wrong points lie between the target and the hypothesis shown."""
        query, shown, cut = self.spaces.query, self.spaces.shown, self.cut
        best, priority, component = self.best, self.priority, reply.component
        by_distance, by_position = f32(self.by_distance), f32(self.by_position)
        round_down(self.threshold, cut)
        for e in range(len(playing)):
            best[e], component[e], reply.answer[e] = -2, ACCEPT, shown[e] > cut[e]
        for j in range(len(query)):
            if by_distance or by_position:
                for e in range(len(playing)):
                    farther = by_distance if shown[e] > cut[e] else -by_distance
                    priority[e] = (farther + by_position) * query[j, e]
            else:
                for e in range(len(playing)):
                    self.seed[e] += playing[e]
                    priority[e] = streams.unit(self.seed[e])
            for e in range(len(playing)):
                x, merit, most, pick = query[j, e], priority[e], best[e], component[e]
                better = ((x > shown[e]) != (x > cut[e])) & (merit > most)
                best[e], component[e] = merit if better else most, np.int32(j) if better else pick

    @kernel
    def measure(self, changed: Array, error: Array, component_error: Array) -> None:
        self.spaces.mu.errors(self.spaces.v, self.threshold, error, component_error)

    def pin(self, e: int, target: Any) -> None:
        self.pinned[e] = read_threshold("target", target)

    def target(self, e: int) -> float:
        return float(self.threshold[e])

    def truth(self, e: int) -> Array:
        return (self.spaces.question(e)[0] > self.target(e)).astype(np.int64)
