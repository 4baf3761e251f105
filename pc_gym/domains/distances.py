"""How far a committee's members lie from the hypothesis and from each other, on sample queries."""

import numpy as np

from pc_gym.domains.scores import CommitteeVotes
from pc_gym.experts.reply_model import RIGHT
from pc_gym.jit import Part, f32, kernel
from pc_gym.protocol import Array


class Distances(Part):
    votes: CommitteeVotes
    queries: Array  # how many have been counted
    wrong: Array  # [member] on how many the hypothesis differs from it
    wrong_share: Array  # [member] the sum over them of the share of components that differ
    between: Array  # [member, member] components on which they differ
    giving: Array  # working space: each member's chance of giving one reply

    def __init__(self, votes: CommitteeVotes) -> None:
        members = len(votes.model.share)
        self.votes, self.queries = votes, np.zeros(1, np.int64)
        self.wrong, self.wrong_share, self.giving = np.zeros((3, members), np.float32)
        self.between = np.zeros((members, members), np.float32)

    def clear(self) -> None:
        self.queries[0] = self.wrong[:] = self.wrong_share[:] = self.between[:] = 0

    @kernel
    def count(self, shown: Array, between_members: bool) -> None:
        """The members have just voted on a query."""
        answers = self.votes.model.answers
        components, members = answers.shape
        self.queries[0] += 1
        for m in range(members):
            differences = 0
            for j in range(components):
                differences += answers[j, m] != shown[j]
            self.wrong[m] += differences > 0
            self.wrong_share[m] += differences / components
        if between_members:
            for j in range(components):
                for m in range(members):
                    its = answers[j, m]
                    for other in range(members):
                        self.between[m, other] += f32(answers[j, other] != its)

    @kernel
    def describe(self, shown: Array, out: Array) -> None:
        """Write the first three `DETAILS` of the query just voted on, for an attentive expert.

        The error is taken to fall as the mean distance does among members who give one reply.
        """
        model, giving = self.votes.model, self.giving
        components, members = model.answers.shape
        model.compare(shown, self.votes.habit.likeliest())
        giving[:] = 1
        before = self.spread()
        for m in range(members):
            giving[m] = model.share[m] == 0
        accepting, after = giving.sum() / members, self.spread()
        for j in range(components):
            for answer in range(self.votes.forecast.shape[1]):
                for m in range(members):
                    is_chosen = (model.priority[j, m] == model.highest[m]) & (
                        model.highest[m] > RIGHT
                    )
                    giving[m] = model.share[m] * f32(is_chosen & (model.answers[j, m] == answer))
                after += self.spread()
        out[0] = max(1 - after / before, 0.0) if before else 0.0
        out[1] = min(model.mistakes.sum() / (members * components), 1.0)
        out[2] = min(accepting + (1 - accepting) / components, 1.0)

    @kernel
    def spread(self) -> float:
        """The mean distance between members who give the reply, times how many do."""
        giving, total, count = self.giving, 0.0, 0.0
        for m in range(len(giving)):
            if giving[m] > 0:
                count += giving[m]
                for other in range(len(giving)):
                    total += giving[m] * giving[other] * self.between[m, other]
        return total / count if count else 0.0
