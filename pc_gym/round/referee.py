"""Knows the true errors, and decides which episodes play, end and start."""

from typing import Any

import numpy as np

from pc_gym import streams
from pc_gym.domains.interface import Settings
from pc_gym.jit import Part, aligned, kernel, select, uncompiled
from pc_gym.protocol import INFO, TOLERANCE, Array
from pc_gym.round.actions import NEVER, declaring_action
from pc_gym.round.certificate import Certificate
from pc_gym.round.counters import Counters
from pc_gym.round.learner import Learner

Outcome = tuple[bool, bool, tuple[Any, ...]]  # terminated, truncated, and the values of `INFO`


class Referee(Part):
    counters: Counters
    certificate: Certificate
    goal: float
    max_rounds: int
    stop_when_good: bool
    declaring_action: int
    penalty: float
    restart: bool  # an episode that ends starts again in the next step
    expert_key: Array  # drawn apart, so that nothing the learner holds can rebuild a target
    learner_key: Array
    episode: Array  # its number since the keys were drawn
    error: Array
    component_error: Array
    bounded: Array  # whichever of the two errors ε bounds
    reward: Array
    playing: Array  # takes a round in the next step
    declaring: Array  # ends in this step, without a round
    starting: Array  # begins in the next step
    moved: Array  # did either in the last
    success: Array
    terminated: Array
    truncated: Array

    def __init__(self, settings: Settings, learner: Learner, episodes: int, restart: bool) -> None:
        self.counters, self.certificate = learner.counters, learner.certificate
        self.goal, self.max_rounds = settings.epsilon * TOLERANCE, settings.max_rounds
        self.stop_when_good, self.restart = settings.stop == "oracle", restart
        self.declaring_action, self.penalty = declaring_action(settings), settings.penalty
        self.expert_key, self.learner_key, self.episode = aligned((3, episodes), np.int64)
        self.error, self.component_error, self.reward = aligned((3, episodes), float)
        self.bounded = self.error if settings.error == "query" else self.component_error
        self.playing, self.declaring, self.starting, self.moved = aligned((4, episodes), bool)
        self.success, self.terminated, self.truncated = aligned((3, episodes), bool)

    def seed(self, e: int, rng: np.random.Generator) -> None:
        """Draw the keys from which all later episodes in place `e` derive."""
        self.expert_key[e], self.learner_key[e] = rng.integers(2**63, size=2)
        self.episode[e] = 0

    @kernel
    def next_keys(self, e: int) -> tuple[int, int]:
        """The expert's key and the learner's for a new episode."""
        self.episode[e] += 1
        episode = self.episode[e]
        return streams.derive(self.expert_key[e], episode), streams.derive(
            self.learner_key[e], episode
        )

    @kernel
    def take_declarations(self, actions: Array) -> None:
        if self.declaring_action != NEVER:
            for e in range(len(actions)):
                if self.playing[e]:
                    self.declaring[e] = self.counters.declared[e] = (
                        actions[e] == self.declaring_action
                    )
                    self.playing[e] = not self.declaring[e]

    @kernel
    def end_declared(self) -> None:
        """An episode that ends in any way with err > ε loses the penalty."""
        for e in range(len(self.declaring)):
            if self.declaring[e]:
                self.terminated[e] = self.moved[e] = True
                self.starting[e], self.declaring[e] = self.restart, False
            if (self.terminated[e] or self.truncated[e]) and not self.success[e]:
                self.reward[e] -= self.penalty

    @kernel
    def judge(self) -> Outcome:
        """Apply the stop rule. Returns the first episode's outcome, for a batch of one."""
        counters, certified = self.counters, self.certificate.certified
        episodes = len(self.playing)
        for e in range(episodes):
            self.success[e] = self.bounded[e] <= self.goal
            self.reward[e] = select(self.playing[e], -1.0, 0.0)
        for e in range(episodes):
            is_good = self.success[e] & self.stop_when_good
            met = is_good | (certified[e] & counters.stop_when_certified)
            self.terminated[e] = self.playing[e] & met
            self.truncated[e] = self.playing[e] & ~met & (counters.rounds[e] >= self.max_rounds)
        for e in range(episodes):
            ended = self.terminated[e] | self.truncated[e]
            self.moved[e] = self.playing[e] | self.starting[e]
            self.playing[e] = self.moved[e] & ~ended
            self.starting[e] = ended & self.restart
        if self.declaring_action != NEVER:
            self.end_declared()
        return self.terminated[0], self.truncated[0], self.info(0)

    @kernel
    def info(self, e: Any) -> tuple[Any, ...]:
        """The values of `INFO`, in that order."""
        return (
            self.error[e],
            self.component_error[e],
            self.counters.accepted[e],
            self.counters.rounds[e],
            self.counters.changes[e],
            self.certificate.certified[e],
            self.success[e],
        )

    def info_arrays(self) -> dict[str, Array]:
        """The same for every episode, as views that each step updates."""
        return dict(zip(INFO, uncompiled(Referee.info)(self, slice(None)), strict=True))
