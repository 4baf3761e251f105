"""The test that tells a user with no ground truth when to stop."""

import math
from typing import Any

import numpy as np

from pc_gym.jit import Part, aligned, f32, index, kernel
from pc_gym.protocol import ACCEPT, BLIND, Array

TABULATED = 256  # trials whose lengths are looked up, since a logarithm stops vectorisation


@kernel
def trial_length(trial: int, epsilon: float, delta: float) -> int:
    """Accepted blind draws that trial m needs.

    A hypothesis with err > ε survives them with chance at most δ / m(m+1), which sums to δ.
    """
    evidence = math.log(trial * (trial + 1.0)) - math.log(delta)  # a quotient could overflow
    return math.ceil(evidence / -math.log1p(-epsilon))


class Certificate(Part):
    """Each episode's trials. Only blind draws count, so no choice of queries can cheat."""

    epsilon: float
    delta: float
    trial: Array  # how many have started
    needed: Array  # the length of the running trial; 0 when none is running
    passed: Array  # its accepted blind draws
    certified: Array
    counts: Array  # whether the latest round did
    lengths: Array

    def __init__(self, epsilon: float, delta: float, episodes: int) -> None:
        self.epsilon, self.delta = epsilon, delta
        self.trial, self.needed, self.passed = aligned((3, episodes), np.int32)
        self.certified, self.counts = aligned((2, episodes), bool)
        self.lengths = np.array(
            [trial_length(max(m, 1), epsilon or 0.5, delta) for m in range(TABULATED)], np.int32
        )

    @kernel
    def begin(self, e: int) -> None:
        self.trial[e] = self.needed[e] = self.passed[e] = 0
        self.certified[e] = False

    @kernel
    def advance(self, slot: Array, reply: Array, playing: Array) -> None:
        """Count this round's blind draws. A certificate lasts as long as its hypothesis."""
        if self.epsilon == 0:
            return
        counts, trial, needed, passed = self.counts, self.trial, self.needed, self.passed
        for e in range(len(slot)):
            counts[e] = (slot[e] == BLIND) & playing[e] & ~self.certified[e]
        latest = np.int32(0)
        for e in range(len(slot)):
            trial[e] += counts[e] & (needed[e] == 0)
            latest = max(latest, trial[e])
        for e in range(len(slot)):
            length = self.lengths[index(min(trial[e], TABULATED - 1))]
            needed[e] = length if counts[e] else needed[e]
        for e in range(len(slot) if latest >= TABULATED else 0):
            if counts[e]:
                needed[e] = trial_length(trial[e], self.epsilon, self.delta)
        for e in range(len(slot)):
            stands = ~counts[e] | (reply[e] == ACCEPT)
            needed[e], passed[e] = needed[e] * stands, (passed[e] + counts[e]) * stands
        for e in range(len(slot)):
            self.certified[e] = (passed[e] > 0) & (passed[e] >= needed[e])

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
