"""The scores of a query for an expert who errs or makes several corrections."""

import math

import numpy as np

from pc_gym import streams
from pc_gym.domains.interface import Settings
from pc_gym.domains.scores import CommitteeVotes
from pc_gym.experts.estimate import UNEXPLAINED, Rates
from pc_gym.experts.reply_model import GLARING, RANDOM, RIGHT, SUBTLE, reply_chance
from pc_gym.jit import f32, i64, kernel
from pc_gym.protocol import Array

UNITS = 2**29  # chances are summed as whole multiples of 1/UNITS, so that order cannot matter


def make_votes(settings: Settings, members: int) -> CommitteeVotes:
    domain = settings.domain
    if settings.tolerant or settings.corrections > 1:
        return WeightedVotes(settings, members, domain.answer_count)
    return CommitteeVotes(domain.components, domain.answer_count, members)


@kernel
def surprise(chance: float) -> float:
    return float(-chance * np.log(chance)) if chance > 0 else 0.0


class WeightedVotes(CommitteeVotes):
    """Members may have unequal weights. The expert never errs until `expect` says otherwise."""

    most_corrections: int
    weights: Array  # [member], summing to 1
    rates: Array  # of slips and of misses
    noise: Array  # [ties] the entropy of the reply given a target; 0 ties means that all is right
    units: Array  # working space, for each member
    signatures: Array

    def __init__(self, settings: Settings, members: int, answers: int) -> None:
        components = settings.domain.components
        super().__init__(components, answers, members)
        self.most_corrections = settings.corrections
        replies = sum(
            math.comb(components, k) * (answers - 1) ** k for k in range(settings.corrections + 1)
        )
        self.most_information = math.log(replies)
        self.weights, self.rates = np.ones(members) / max(members, 1), np.zeros(2)
        self.noise = np.full(components + 1, -1.0)
        self.units, self.signatures = np.zeros(members, np.int32), np.zeros(members, np.int64)

    @kernel
    def expect(self, rates: Rates) -> None:
        """Score from now on for such an expert."""
        self.rates[0], self.rates[1] = rates.slip, rates.miss
        evidence = self.habit.evidence
        evidence[SUBTLE - SUBTLE] = np.log(rates.subtle + UNEXPLAINED)
        evidence[RANDOM - SUBTLE] = np.log(rates.random + UNEXPLAINED)
        evidence[GLARING - SUBTLE] = np.log(rates.glaring + UNEXPLAINED)
        for ties in range(len(self.noise)):
            self.noise[ties] = -1  # each is computed when it is first needed

    @kernel
    def chance_of(self, corrected: int, if_attentive: float) -> float:
        components, answers = self.forecast.shape
        slip, miss, possible_slips = self.rates[0], self.rates[1], components * (answers - 1)
        by_slip, by_miss, attentively = reply_chance(
            corrected, if_attentive, slip, miss, possible_slips
        )
        return by_slip + by_miss + attentively

    @kernel
    def disagreement(self, j: int) -> float:
        answers, agreement = self.model.answers, 0.0
        for answer in range(self.forecast.shape[1]):
            share = 0.0
            for m in range(len(self.weights)):
                share += self.weights[m] * (answers[j, m] == answer)
            agreement += share * share
        return max(1 - agreement, 0.0)

    @kernel
    def all_right(self) -> float:
        """The weight of the members that agree with the answers shown."""
        weight = 0.0
        for m in range(len(self.weights)):
            weight += self.weights[m] * (self.model.share[m] == 0)
        return min(weight, 1.0)

    @kernel
    def correction_chance(self) -> float:
        return 1 - self.chance_of(0, self.all_right())

    @kernel
    def forecast_reply(self, shown: Array) -> None:
        """Fill in `forecast`, for the first correction of an expert of the likeliest habit."""
        model, units = self.model, self.units
        model.compare(shown, self.habit.likeliest())
        for m in range(len(units)):
            units[m] = self.weights[m] * model.share[m] * UNITS
        by_slip, if_certain = self.chance_of(1, 0.0), self.chance_of(1, 1.0)
        for j in range(len(shown)):
            for answer in range(self.forecast.shape[1]):
                self.forecast[j, answer] = 0
                if answer != shown[j]:
                    total = np.int32(0)
                    for m in range(len(units)):
                        is_highest = model.priority[j, m] == model.highest[m]
                        says_so = is_highest & (model.answers[j, m] == np.int32(answer))
                        total = np.int32(total + units[m] * says_so)
                    self.forecast[j, answer] = by_slip + (if_certain - by_slip) * (total / UNITS)

    @kernel
    def information(self, shown: Array) -> float:
        """The entropy of the reply less its entropy given the target, in nats."""
        self.forecast_reply(shown)
        if self.most_corrections > 1:
            return self.information_of_several()
        by_slip = self.chance_of(1, 0.0)
        entropy, of_a_slip = surprise(self.chance_of(0, self.all_right())), surprise(by_slip)
        for chance in self.forecast.flat:
            entropy += of_a_slip if chance == by_slip else surprise(chance)
        return max(entropy - self.mean_noise(), 0.0)

    @kernel
    def mean_noise(self) -> float:
        """The entropy of the reply given the target."""
        noise = 0.0
        for m in range(len(self.weights)):
            share = self.model.share[m]
            noise += self.weights[m] * self.noise_for(int(1 / share + f32(0.5)) if share else 0)
        return noise

    @kernel
    def noise_for(self, ties: int) -> float:
        if self.noise[ties] < 0:
            components, answers = self.forecast.shape
            others = (components * (answers - 1) - ties) * surprise(self.chance_of(1, 0.0))
            tied = ties * surprise(self.chance_of(1, 1 / ties)) if ties else 0.0
            self.noise[ties] = surprise(self.chance_of(0, 0.0 if ties else 1.0)) + tied + others
        return float(self.noise[ties])

    @kernel
    def information_of_several(self) -> float:
        """An approximation, since such replies are too many to list.

        Each member gives one reply, with ties broken by order, and a slip tells nothing.
        """
        weights, signatures, (slip, miss) = self.weights, self.signatures, self.rates
        for m in range(len(weights)):
            signatures[m] = self.signature(m)
        entropy = 0.0
        for m in range(len(weights)):
            if signatures[m] and weights[m] > 0:
                alike = 0.0
                for other in range(len(weights)):
                    alike += weights[other] * (signatures[other] == signatures[m])
                entropy += weights[m] / alike * surprise((1 - miss) * alike)
        wrong = 1 - self.all_right()
        entropy += surprise(1 - wrong + miss * wrong)
        return float(max((1 - slip) * (entropy - wrong * (surprise(miss) + surprise(1 - miss))), 0))

    @kernel
    def signature(self, m: int) -> int:
        """A hash of the corrections that a member would make; 0 if there are none."""
        model, signature = self.model, 0
        all_fit = model.mistakes[m] <= self.most_corrections
        for j in range(len(model.answers)):
            priority, ahead = model.priority[j, m], 0
            if priority > RIGHT:
                if not all_fit:
                    for other in range(len(model.answers)):
                        its = model.priority[other, m]
                        ahead += (its > priority) | (its == priority) & (other < j)
                if ahead < self.most_corrections:
                    reply = j * self.forecast.shape[1] + i64(model.answers[j, m])
                    signature ^= streams.scramble(reply + 1)
        return signature
