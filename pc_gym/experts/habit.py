"""What a learner can tell of the expert's habit from the replies."""

import numpy as np

from pc_gym.experts.exchange import NO_COMPONENT, first_corrected
from pc_gym.experts.reply_model import GLARING, RANDOM, SUBTLE, ReplyModel
from pc_gym.jit import Part, kernel
from pc_gym.protocol import Array

# Log prior odds of subtle, random and glaring. A head start saves rounds with the default expert,
# and costs a few with the others.
HEAD_START = (-2.5, -1.5, 0.0)
JUDGING_STRAY = 0.2  # the share of corrections allowed to ignore a habit; more is slower to decide
UNFORESEEN = 0.01  # added to each habit's support, so a reply that no member foresaw favours none
LONGEST_MEMORY = 8.0  # in nats; less follows a changing expert sooner, and wavers more
STRAY_IF_UNSURE = 0.7  # of the chance that the likeliest habit is wrong; more hedges more
LEAST_STRAY = 0.02  # less trusts the habit more, and makes the committee mix more slowly


class HabitEstimate(Part):
    evidence: Array  # [habit − SUBTLE] the log-likelihood of the replies so far

    def __init__(self) -> None:
        self.evidence = np.array(HEAD_START)

    @kernel
    def likeliest(self) -> int:
        best = GLARING
        for habit in (RANDOM, SUBTLE):
            if self.evidence[habit - SUBTLE] > self.evidence[best - SUBTLE]:
                best = habit
        return best

    @kernel
    def stray(self) -> float:
        """The chance that a correction does not follow the likeliest habit."""
        total_odds = 0.0
        for evidence in self.evidence:
            total_odds += np.exp(evidence - self.evidence[self.likeliest() - SUBTLE])
        return max(STRAY_IF_UNSURE * (1 - 1 / total_odds), LEAST_STRAY)

    @kernel
    def learn(self, committee: ReplyModel, shown: Array, revealed: Array) -> None:
        """Credit each habit with how well the members predicted this reply under it."""
        j = first_corrected(shown, revealed)
        if j == NO_COMPONENT:
            return
        for habit in (SUBTLE, RANDOM, GLARING):
            committee.compare(shown, habit)
            support = UNFORESEEN
            for m in range(len(committee.share)):
                if committee.answers[j, m] == revealed[j]:
                    support += committee.chance(j, m, JUDGING_STRAY)
            self.evidence[habit - SUBTLE] += np.log(support)
        best = self.evidence[self.likeliest() - SUBTLE]
        for i in range(len(self.evidence)):
            self.evidence[i] = max(self.evidence[i] - best, -LONGEST_MEMORY)
