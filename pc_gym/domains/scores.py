"""A committee's votes on one query, and what they say about asking it."""

import numpy as np

from pc_gym.experts.exchange import NO_COMPONENT, first_corrected
from pc_gym.experts.habit import HabitEstimate
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import Part, f32, kernel
from pc_gym.protocol import Array

UNITS = 720_720  # chances are summed as whole multiples of 1/UNITS, so that order cannot matter
TINY_PRODUCT = 1e-250  # a product of chances is turned into a logarithm before it can underflow


class CommitteeVotes(Part):
    """Each member is a hypothesis that might be the target, and all are equally likely."""

    model: ReplyModel  # a column for each member, which the domain fills in
    most_information: float  # that any reply could give
    habit: HabitEstimate
    forecast: Array  # [component, answer] the chance of each correction

    def __init__(self, components: int, answer_count: int, members: int) -> None:
        self.model, self.habit = ReplyModel(components, members), HabitEstimate()
        self.forecast = np.zeros((components, answer_count))
        self.most_information = float(np.log(1 + components * (answer_count - 1)))

    @kernel
    def score(self, shown: Array, out: Array) -> None:
        """Write the four `SCORES`."""
        components = len(self.forecast)
        total = largest = 0.0
        for j in range(components):
            disagreement = self.disagreement(j)
            total, largest = total + disagreement, max(largest, disagreement)
        information = min(self.information(shown) / self.most_information, 1.0)
        out[0], out[1], out[2] = total / components, largest, information
        out[3] = self.correction_chance()

    @kernel
    def correction_chance(self) -> float:
        """After `information`."""
        members = len(self.model.share)
        return (members - self.count_accepting()) / members

    @kernel
    def disagreement(self, j: int) -> float:
        """The chance that two members, drawn with replacement, differ on a component."""
        answers, agreeing_pairs = self.model.answers, 0
        members = answers.shape[1]
        for answer in range(self.forecast.shape[1]):
            votes = 0
            for m in range(members):
                votes += answers[j, m] == np.int32(answer)
            agreeing_pairs += votes * votes
        return float((members**2 - agreeing_pairs) / members**2)

    @kernel
    def information(self, shown: Array) -> float:
        """The entropy of the reply less its entropy given the target, in nats."""
        self.forecast_reply(shown)
        entropy, members = 0.0, len(self.model.share)
        for chance in self.forecast.flat:
            if chance > 0:
                entropy -= chance * np.log(chance)
        # Given the target, the reply is uniform over 1/share components.
        product = 1.0
        for m in range(members):
            share = self.model.share[m]
            product *= share if share > 0 else 1.0
            if product < TINY_PRODUCT or m == members - 1:
                entropy += np.log(product) / members
                product = 1.0
        acceptance = self.count_accepting() / members
        if acceptance > 0:
            entropy -= acceptance * np.log(acceptance)
        return max(entropy, 0.0)

    @kernel
    def forecast_reply(self, shown: Array) -> None:
        """Fill in `forecast`, for an expert of the likeliest habit."""
        model, members = self.model, len(self.model.share)
        model.compare(shown, self.habit.likeliest())
        for j in range(len(shown)):
            for answer in range(self.forecast.shape[1]):
                units = np.int32(0)
                if answer != shown[j]:
                    for m in range(members):
                        is_highest = model.priority[j, m] == model.highest[m]
                        says_so = is_highest & (model.answers[j, m] == np.int32(answer))
                        units = np.int32(units + np.int32(model.share[m] * f32(UNITS)) * says_so)
                self.forecast[j, answer] = units / (members * UNITS)

    @kernel
    def count_accepting(self) -> int:
        accepting = 0
        for m in range(len(self.model.share)):
            accepting += self.model.share[m] == 0
        return accepting

    @kernel
    def foresight(self, shown: Array, revealed: Array) -> float:
        """The forecast chance of a reply, over its mean for replies that the members would give.

        It averages 1 if the target is like a member, and less if the committee is too sure.
        """
        self.forecast_reply(shown)
        accepting, j = 1 - self.correction_chance(), first_corrected(shown, revealed)
        usual = accepting * accepting
        for chance in self.forecast.flat:
            usual += chance * chance
        return float((accepting if j == NO_COMPONENT else self.forecast[j, revealed[j]]) / usual)
