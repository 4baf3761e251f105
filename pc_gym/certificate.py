"""The test that tells a user with no ground truth when to stop."""

import math
from typing import Any

import numpy as np

from pc_gym.compiled import Part, f32, kernel
from pc_gym.protocol import ACCEPT, BLIND, Array


@kernel
def trial_length(trial: int, epsilon: float, delta: float) -> int:
    """Accepted blind draws that trial m needs.

    A hypothesis with err > ε survives them with chance at most δ / m(m+1), which sums to δ.
    """
    return math.ceil(math.log(trial * (trial + 1.0) / delta) / -math.log1p(-epsilon))


class Certificate(Part):
    """Each episode's trials. Only blind draws count, so no choice of queries can cheat."""

    epsilon: float
    delta: float
    trial: Array  # how many have started
    needed: Array  # the length of the running trial; 0 when none is running
    passed: Array  # its accepted blind draws
    certified: Array

    def __init__(self, epsilon: float, delta: float, episodes: int) -> None:
        self.epsilon, self.delta = epsilon, delta
        self.trial, self.needed, self.passed = np.zeros((3, episodes), np.int64)
        self.certified = np.zeros(episodes, bool)

    @kernel
    def begin(self, e: int) -> None:
        self.trial[e] = self.needed[e] = self.passed[e] = 0
        self.certified[e] = False

    @kernel
    def advance(self, slot: Array, reply: Array, playing: Array) -> None:
        """Count this round's blind draws. A certificate lasts as long as its hypothesis."""
        if self.epsilon == 0:
            return
        for e in range(len(slot)):
            if (slot[e] == BLIND) & playing[e] & ~self.certified[e]:
                self.trial[e] += self.needed[e] == 0
                if reply[e] != ACCEPT:
                    self.needed[e] = self.passed[e] = 0
                    continue
                if self.needed[e] == 0:
                    self.needed[e] = trial_length(self.trial[e], self.epsilon, self.delta)
                self.passed[e] += 1
                self.certified[e] = self.passed[e] >= self.needed[e]

    @kernel
    def revoke(self, changed: Array) -> None:
        """Fail the running trial, or void the finished one, wherever `changed` is set."""
        for e in range(len(changed)):
            stands = not changed[e]
            self.needed[e] *= stands
            self.passed[e] *= stands
            self.certified[e] &= stands

    @kernel
    def share(self, e: int) -> Any:
        """How much of the running trial is done."""
        return f32(self.passed[e]) / f32(max(self.needed[e], 1))
