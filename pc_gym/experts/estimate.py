"""What a tolerant learner can tell of the expert's rates and habit, and how it weighs a reply.

Under any one hypothesis about the target, each past reply was a slip, a miss or attentive, so the
rates follow by counting. Each hypothesis therefore has its own counts. Weighing each reply by the
counts before it integrates over the unknown rates.
"""

from typing import NamedTuple

import numpy as np

from pc_gym.experts.habit import HEAD_START
from pc_gym.experts.reply_model import Fit, reply_chance
from pc_gym.jit import Part, kernel
from pc_gym.protocol import Array

# The prior is worth this many replies of each kind. More errors in it recover sooner from an
# early mistake, and waste more rounds on an expert who makes none.
PRIOR_SLIPS, PRIOR_NOT_SLIPS = 0.4, 10.0
PRIOR_MISSES, PRIOR_CATCHES = 0.5, 6.0
STRAY = 0.05  # the share of corrections allowed to ignore a habit; more is slower to trust one
UNEXPLAINED = 1e-9  # added to every chance, so that no reply can rule out every hypothesis

# The counts of one hypothesis. A *catch* is a true correction. The last three sum to 1.
SLIPS, NOT_SLIPS, MISSES, CATCHES, IS_SUBTLE, IS_RANDOM, IS_GLARING = range(7)
_HABIT_PRIOR = np.exp(HEAD_START) / np.exp(HEAD_START).sum()
PRIOR = np.array([PRIOR_SLIPS, PRIOR_NOT_SLIPS, PRIOR_MISSES, PRIOR_CATCHES, *_HABIT_PRIOR])


class Rates(NamedTuple):
    """The expert's two rates of error, and the chance that it has each habit."""

    slip: float
    miss: float
    subtle: float
    random: float
    glaring: float


@kernel
def _by_habit(rates: Rates, fit: Fit) -> tuple[float, float, float]:
    """The chance of having each habit and, if attentive, giving the reply."""
    strayed = STRAY * fit.if_random
    return (
        rates.subtle * ((1 - STRAY) * fit.if_subtle + strayed),
        rates.random * fit.if_random,
        rates.glaring * ((1 - STRAY) * fit.if_glaring + strayed),
    )


class ExpertEstimates(Part):
    """The counts of many hypotheses. `i` numbers them."""

    counts: Array  # [hypothesis, kind]
    possible_slips: int
    beta: float  # if above 0, a reply weighs exp(−β × disagreements) and the model is not used

    def __init__(
        self, hypotheses: int, components: int, answer_count: int, beta: float | None
    ) -> None:
        self.counts = np.tile(PRIOR, (hypotheses, 1))
        self.possible_slips, self.beta = components * (answer_count - 1), beta or 0.0

    @kernel
    def forget(self, i: int) -> None:
        for kind in range(len(PRIOR)):
            self.counts[i, kind] = PRIOR[kind]

    @kernel
    def rates(self, i: int) -> Rates:
        counts = self.counts
        return Rates(
            counts[i, SLIPS] / (counts[i, SLIPS] + counts[i, NOT_SLIPS]),
            counts[i, MISSES] / (counts[i, MISSES] + counts[i, CATCHES]),
            counts[i, IS_SUBTLE],
            counts[i, IS_RANDOM],
            counts[i, IS_GLARING],
        )

    @kernel
    def mean_rates(self, first: int, weights: Array) -> Rates:
        """Over the hypotheses from `first` on, whose weights sum to 1."""
        slip = miss = subtle = random = glaring = 0.0
        for i in range(len(weights)):
            rates, weight = self.rates(first + i), weights[i]
            slip, miss = slip + weight * rates.slip, miss + weight * rates.miss
            subtle, random = subtle + weight * rates.subtle, random + weight * rates.random
            glaring += weight * rates.glaring
        return Rates(slip, miss, subtle, random, glaring)

    @kernel
    def causes(self, rates: Rates, fit: Fit) -> tuple[float, float, float]:
        """The chances that the reply is given by a slip, by a miss, and attentively."""
        subtle, random, glaring = _by_habit(rates, fit)
        if_attentive = subtle + random + glaring if fit.corrected else fit.if_random
        return reply_chance(
            fit.corrected, if_attentive, rates.slip, rates.miss, self.possible_slips
        )

    @kernel
    def likelihood(self, rates: Rates, fit: Fit) -> float:
        if self.beta:
            return max(float(np.exp(-self.beta * fit.disagreements)), UNEXPLAINED)
        by_slip, by_miss, attentively = self.causes(rates, fit)
        return by_slip + by_miss + attentively + UNEXPLAINED

    @kernel
    def are_alike(self, fit: Fit, other: Fit) -> bool:
        """Whether a reply weighs and counts the same under both."""
        both_disagree = fit.disagreements > 0 and other.disagreements > 0
        return fit == other or (both_disagree and not self.beta)

    @kernel
    def update(self, i: int, fit: Fit) -> float:
        """Count a reply under one hypothesis. Returns its likelihood given the earlier ones."""
        counts, rates = self.counts, self.rates(i)
        by_slip, by_miss, attentively = self.causes(rates, fit)
        if fit.corrected == 0:
            counts[i, NOT_SLIPS] += 1
            counts[i, MISSES] += by_miss / (by_miss + attentively) if by_miss > 0 else 0.0
        else:
            caught = attentively / (attentively + by_slip + UNEXPLAINED)
            counts[i, SLIPS] += 1 - caught
            counts[i, NOT_SLIPS] += caught
            counts[i, CATCHES] += caught
            if attentively > 0:
                subtle, random, glaring = _by_habit(rates, fit)
                scale = caught / (subtle + random + glaring)
                counts[i, IS_SUBTLE] = (1 - caught) * rates.subtle + scale * subtle
                counts[i, IS_RANDOM] = (1 - caught) * rates.random + scale * random
                counts[i, IS_GLARING] = (1 - caught) * rates.glaring + scale * glaring
        return self.likelihood(rates, fit)
