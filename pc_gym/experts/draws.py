"""Draws each episode's expert and rates from those that the options allow."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.experts.options import ExpertOptions
from pc_gym.jit import Part, aligned, kernel
from pc_gym.protocol import Array

USUAL = -1  # in place of a pinned expert


class ExpertDraws(Part):
    """An expert's *number* is its place in `experts`: the domain's names, then users' functions."""

    choices: Array  # the numbers to draw from
    habits: Array  # [number]
    names: int  # how many of the experts are the domain's

    # For each episode to come. `reset` may change them for one episode.
    pinned: Array  # an expert's number, or USUAL
    ranges: Array  # [episode, slip or miss, low or high]
    miss_bounds: Array
    usual_ranges: Array
    usual_miss_bound: float

    # For each episode in play.
    number: Array
    kind: Array  # the same for one of the domain's names, each of which may define its own glare
    habit: Array
    miss_bound: Array

    def __init__(
        self, options: ExpertOptions, names: Mapping[str, int], tolerant: bool, episodes: int
    ) -> None:
        self.options, self.tolerant, self.names = options, tolerant, len(names)
        self.experts = [*names, *filter(callable, options.experts)]
        self.choices = np.array([self.experts.index(expert) for expert in options.experts])
        self.habits = np.array([*names.values(), *[0] * (len(self.experts) - len(names))], np.int32)
        self.usual_ranges = np.array([options.slip, options.miss])
        self.usual_miss_bound = options.largest_miss(tolerant)
        self.pinned = np.full(episodes, USUAL)
        self.ranges = np.tile(self.usual_ranges, (episodes, 1, 1))
        self.miss_bounds = np.full(episodes, self.usual_miss_bound)
        self.number, self.kind, self.habit = aligned((3, episodes), np.int32)
        self.miss_bound = self.miss_bounds.copy()

    def pin(self, e: int, options: ExpertOptions) -> None:
        """Use other options in the next episode only."""
        if options.can_err and not self.tolerant:
            raise ValueError("an expert who errs needs an environment made with tolerant=True")
        if unknown := [expert for expert in options.experts if expert not in self.experts]:
            raise ValueError(f"reset takes only functions that `expert` listed, not {unknown[0]!r}")
        if options.experts != self.options.experts:
            if len(options.experts) > 1:
                raise ValueError(f"reset takes one expert, not {list(options.experts)!r}")
            self.pinned[e] = self.experts.index(options.experts[0])
        self.ranges[e] = options.slip, options.miss
        self.miss_bounds[e] = max(self.usual_miss_bound, options.largest_miss(self.tolerant))

    def expert(self, e: int) -> Any:
        return self.experts[self.number[e]]

    @kernel
    def begin(self, e: int, key: int) -> tuple[float, float]:
        """Returns the episode's chances of a slip and of a miss."""
        position, ranges = streams.derive(key, streams.EXPERT_DRAW), self.ranges
        drawn = self.choices[int(streams.unit(position) * len(self.choices))]
        number = drawn if self.pinned[e] == USUAL else self.pinned[e]
        self.number[e], self.habit[e] = number, self.habits[number]
        self.kind[e] = number if number < self.names else 0
        slip = ranges[e, 0, 0] + streams.unit(position + 1) * (ranges[e, 0, 1] - ranges[e, 0, 0])
        miss = ranges[e, 1, 0] + streams.unit(position + 2) * (ranges[e, 1, 1] - ranges[e, 1, 0])
        self.miss_bound[e] = self.miss_bounds[e]

        self.pinned[e], self.miss_bounds[e] = USUAL, self.usual_miss_bound
        for rate in range(2):
            for end in range(2):
                ranges[e, rate, end] = self.usual_ranges[rate, end]
        return slip, miss
