"""The certificate for an expert who errs.

A corrected blind draw is shown again by the next blind action, and only r corrections running
fail the trial. If the chance of a miss is at most b, a hypothesis with err > ε then fails each
draw with chance at least ε(1 − b)^r. So each draw that passes is worth a little less than one
from a perfect expert. That holds for any r that is chosen before the draw, so r can follow the
rate of slips that has been seen.
"""

import math

import numpy as np

from pc_gym.jit import kernel
from pc_gym.protocol import Array
from pc_gym.round.certificate import Certificate, trial_length

MOST_REPEATS = 60
# Slips are counted as if this many had been seen in that many showings. More repeats each draw
# more often at first, which lengthens a trial and makes it less likely to fail by bad luck.
PRIOR_SLIPS, PRIOR_SHOWINGS = 1.0, 15.0
COST_OF_FAILING = 0.8  # in trials: half of this one, and the greater length of the next


class TolerantCertificate(Certificate):
    miss_bound: Array  # b, for each episode
    passed: Array  # in draws from a perfect expert, so a fraction
    repeats: Array  # r, for the present draw
    slips: Array  # corrections of blind draws that were accepted in the end
    showings: Array
    fixed_repeats: int  # r, or 0 to let it follow the slips

    def __init__(self, epsilon: float, delta: float, miss_bound: Array) -> None:
        episodes = len(miss_bound)
        super().__init__(epsilon, delta, episodes)
        self.miss_bound, self.repeats = miss_bound, np.zeros(episodes, np.int64)
        self.passed, self.slips, self.showings = np.zeros((3, episodes))
        self.fixed_repeats = 0

    @kernel
    def begin(self, e: int) -> None:
        self.trial[e] = self.needed[e] = self.passed[e] = self.streak[e] = 0
        self.slips[e], self.showings[e], self.certified[e] = PRIOR_SLIPS, PRIOR_SHOWINGS, False

    @kernel
    def advance(self, blind: Array, accepted: Array) -> None:
        for e in range(len(blind)):
            if blind[e] and not self.certified[e] and self.epsilon > 0:
                self.count_showing(e, accepted[e])

    @kernel
    def count_showing(self, e: int, accepted: bool) -> None:
        if self.needed[e] == 0:
            self.trial[e] += 1
            self.needed[e] = trial_length(self.trial[e], self.epsilon, self.delta)
        if self.streak[e] == 0:
            self.repeats[e] = self.fixed_repeats or self.choose_repeats(e)
        if accepted:
            self.slips[e] += self.streak[e]
            self.showings[e] += self.streak[e] + 1
            self.passed[e] += self.worth(e, self.repeats[e])
            self.streak[e], self.certified[e] = 0, self.passed[e] >= self.needed[e]
        elif self.streak[e] + 1 < self.repeats[e]:
            self.streak[e] += 1
        else:
            self.needed[e] = self.passed[e] = self.streak[e] = 0

    @kernel
    def worth(self, e: int, repeats: int) -> float:
        """Of a draw that passes, in draws from a perfect expert."""
        fails = self.epsilon * (1 - self.miss_bound[e]) ** repeats
        return math.log1p(-fails) / math.log1p(-self.epsilon)

    @kernel
    def choose_repeats(self, e: int) -> int:
        """The r under which a right hypothesis would be certified soonest."""
        slip, caught = self.slips[e] / self.showings[e], max(1 - self.miss_bound[e], 1e-3)
        draws, all_slips, least = float(self.needed[e]), 1.0, np.inf
        for repeats in range(1, MOST_REPEATS + 1):
            draws, all_slips = draws / caught, all_slips * slip
            rounds = draws * (1 + COST_OF_FAILING * draws * all_slips) + repeats
            if rounds >= least:
                return repeats - 1
            least = rounds
        return MOST_REPEATS

    @kernel
    def revoke(self, changed: Array) -> None:
        """A draw that has been seen is not shown again in a new trial."""
        for e in range(len(changed)):
            if changed[e]:
                self.needed[e] = self.passed[e] = self.streak[e] = 0
                self.certified[e] = False

    @kernel
    def share(self, e: int) -> float:
        """It is above 0 for as long as a trial is running."""
        passed = max(self.passed[e], 1e-3 * (self.streak[e] > 0))
        return float(min(passed / max(self.needed[e], 1), 1.0))
