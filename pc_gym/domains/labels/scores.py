"""The scores of a query of rows, in closed form from each row's chance of each class.

A sampled committee would not do: most rows are wrong with a chance far below one in 64.
"""

import numpy as np

from pc_gym import streams
from pc_gym.domains.interface import Settings
from pc_gym.domains.labels.independent import IndependentRows
from pc_gym.domains.weighted_scores import WeightedVotes, surprise
from pc_gym.experts.reply_model import GLARING, RANDOM, SUBTLE
from pc_gym.jit import kernel
from pc_gym.protocol import UNSAID, Array


class RowVotes(WeightedVotes):
    independent: IndependentRows
    key: int
    chances: Array  # [component, class]
    right: Array  # [component] the chance of the label shown
    revealed: Array  # working space

    def __init__(self, settings: Settings, classes: int, key: int) -> None:
        components = settings.domain.components
        members = settings.committee_size if settings.observe_committee else 0
        super().__init__(settings, members, classes)
        self.independent, self.key = IndependentRows(components), key
        self.chances, self.right = np.zeros((components, classes)), np.zeros(components)
        self.revealed = np.zeros(components, np.int32)

    @kernel
    def load(self, chances: Array, query: Array) -> None:
        """Take a query's rows. Each member, if any are observed, draws a label for each."""
        for j, row in enumerate(query):
            for label in range(len(chances)):
                self.chances[j, label] = chances[label, row]
            for m in range(len(self.weights)):
                left, label = streams.unit(streams.derive(self.key, row) + m), 0
                while label < len(chances) - 1 and left >= chances[label, row]:
                    left, label = left - chances[label, row], label + 1
                self.model.answers[j, m] = label

    @kernel
    def disagreement(self, j: int) -> float:
        agreement = 0.0
        for chance in self.chances[j]:
            agreement += chance * chance
        return max(1 - agreement, 0.0)

    @kernel
    def all_right(self) -> float:
        chance = 1.0
        for right in self.right:
            chance *= right
        return chance

    @kernel
    def forecast_reply(self, shown: Array) -> None:
        right, revealed, habit = self.right, self.revealed, self.habit.likeliest()
        for j in range(len(shown)):
            right[j], revealed[j] = min(self.chances[j, shown[j]], 1.0), UNSAID
        by_slip, if_certain = self.chance_of(1, 0.0), self.chance_of(1, 1.0)
        for j in range(len(shown)):
            # The chance that the expert picks this row, given that it is wrong.
            kept, right[j], revealed[j] = right[j], 1.0, shown[j] + 1
            fit = self.independent.mean_fit(right, shown, revealed)
            right[j], revealed[j] = kept, UNSAID
            picked = fit.if_glaring if habit == GLARING else fit.if_subtle
            picked = (if_certain - by_slip) * (fit.if_random if habit == RANDOM else picked)
            for label in range(self.forecast.shape[1]):
                chance = by_slip + picked * self.chances[j, label]
                self.forecast[j, label] = 0.0 if label == shown[j] else chance

    @kernel
    def mean_noise(self) -> float:
        """Only an expert who picks at random has ties."""
        independent, has_ties, noise = self.independent, self.habit.likeliest() == RANDOM, 0.0
        independent.mistakes[0] = 1
        for j in range(len(self.right)):
            independent.count(j, self.right[j])
        for wrong in range(len(self.right) + 1):
            ties = wrong if has_ties else min(wrong, 1)
            noise += independent.mistakes[wrong] * self.noise_for(ties)
        return noise

    @kernel
    def information_of_several(self) -> float:
        """An approximation: the entropy of each row that an expert who reads in order gets to."""
        independent, components, information = self.independent, len(self.right), 0.0
        independent.mistakes[0] = 1
        for read in range(components):
            j = components - 1 - read if self.habit.likeliest() == SUBTLE else read
            reached = entropy = 0.0
            for wrong in range(min(read + 1, self.most_corrections)):
                reached += independent.mistakes[wrong]
            for chance in self.chances[j]:
                entropy += surprise(chance)
            information += reached * entropy
            independent.count(read, self.right[j])
        return float((1 - self.rates[0]) * (1 - self.rates[1]) * information)
