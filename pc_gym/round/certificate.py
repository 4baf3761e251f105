"""The test that tells a user with no ground truth when to stop."""

import math
from typing import Any

import numpy as np

from pc_gym.jit import Part, aligned, f32, index, kernel, select
from pc_gym.protocol import Array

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
    streak: Array  # corrections running of the latest blind draw, which is then shown again
    counts: Array  # whether the latest round counted towards a trial
    lengths: Array  # of the first trials

    def __init__(self, epsilon: float, delta: float, episodes: int) -> None:
        self.trial, self.needed, self.passed, self.streak = aligned((4, episodes), np.int32)
        self.certified, self.counts = aligned((2, episodes), bool)
        self.set_goal(epsilon, delta)

    def set_goal(self, epsilon: float, delta: float) -> None:
        self.epsilon, self.delta = float(epsilon), float(delta)
        self.lengths = np.array(
            [trial_length(max(m, 1), epsilon or 0.5, delta) for m in range(TABULATED)], np.int32
        )

    @kernel
    def begin(self, e: int) -> None:
        self.trial[e] = self.needed[e] = self.passed[e] = self.streak[e] = 0
        self.certified[e] = False

    @kernel
    def advance(self, blind: Array, accepted: Array) -> None:
        """Count the round where `blind` is set. A certificate lasts as long as its hypothesis."""
        if self.epsilon == 0:
            return
        counts, needed, passed = self.counts, self.needed, self.passed
        for e in range(len(blind)):
            counts[e] = blind[e] & ~self.certified[e]
        self.start_trials()
        for e in range(len(blind)):
            goes_on = ~counts[e] | accepted[e]
            needed[e], passed[e] = needed[e] * goes_on, (passed[e] + counts[e]) * goes_on
        for e in range(len(blind)):
            self.certified[e] = (passed[e] > 0) & (passed[e] >= needed[e])

    @kernel
    def start_trials(self) -> None:
        """Start one wherever the round counts and none is running."""
        counts, trial, needed = self.counts, self.trial, self.needed
        latest = np.int32(0)
        for e in range(len(trial)):
            trial[e] += counts[e] & (needed[e] == 0)
            latest = max(latest, trial[e])
        for e in range(len(trial)):
            length = self.lengths[index(min(trial[e], TABULATED - 1))]
            needed[e] = select(counts[e], length, needed[e])
        if latest >= TABULATED:
            for e in range(len(trial)):
                if counts[e]:
                    needed[e] = trial_length(trial[e], self.epsilon, self.delta)

    @kernel
    def revoke(self, changed: Array) -> None:
        """Fail the running trial, or void the finished one, wherever `changed` is set."""
        for e in range(len(changed)):
            stands = not changed[e]
            self.needed[e] *= stands
            self.passed[e] *= stands
            self.certified[e] &= stands

    def draws_left(self) -> Array:
        """Of the running trial, or of the next if none is running."""
        following = self.lengths[np.minimum(self.trial + 1, TABULATED - 1)]
        left = np.maximum(self.needed - self.passed, 0)
        return np.asarray(np.where(self.needed > 0, left, following))

    @kernel
    def share(self, e: int) -> Any:
        """How much of the running trial is done."""
        return f32(self.passed[e]) / f32(max(self.needed[e], 1))
