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


class HabitEstimate(Part):
    evidence: Array  # [habit − SUBTLE] the log-likelihood of the replies so far

    def __init__(self) -> None:
        self.evidence = np.array(HEAD_START)

    @kernel
    def forget(self) -> None:
        for i, log_odds in enumerate(HEAD_START):
            self.evidence[i] = log_odds

    @kernel
    def likeliest(self) -> int:
        best = GLARING
        for habit in (RANDOM, SUBTLE):
            if self.evidence[habit - SUBTLE] > self.evidence[best - SUBTLE]:
                best = habit
        return best

    @kernel
    def chances(self) -> tuple[float, float, float]:
        """That the expert is subtle, random and glaring."""
        evidence = self.evidence
        subtle, random, glaring = np.exp(evidence[0]), np.exp(evidence[1]), np.exp(evidence[2])
        total = subtle + random + glaring
        return subtle / total, random / total, glaring / total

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
        self.normalise()

    @kernel
    def normalise(self) -> None:
        best = self.evidence[self.likeliest() - SUBTLE]
        for i in range(len(self.evidence)):
            self.evidence[i] = max(self.evidence[i] - best, -LONGEST_MEMORY)
