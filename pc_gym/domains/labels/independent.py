"""The reply model, averaged over targets whose rows are independent.

The glaring expert reads from the top and corrects the first wrong rows, and the subtle one the
last. `agrees[j]` is the chance that row j has the label that the reply gives it or, if it gives
none, the label shown.
"""

import numpy as np

from pc_gym.experts.reply_model import Fit, one_subset_of
from pc_gym.jit import Part, kernel
from pc_gym.protocol import UNSAID, Array


class IndependentRows(Part):
    mistakes: Array  # [m] the chance that m of the rows counted so far are wrong

    def __init__(self, components: int) -> None:
        self.mistakes = np.zeros(components + 2)

    @kernel
    def count(self, counted: int, right: float) -> None:
        """Take one more row into `mistakes`, which starts as [1]."""
        mistakes = self.mistakes
        mistakes[counted + 1] = 0
        for m in range(counted + 1, 0, -1):
            mistakes[m] = mistakes[m] * right + mistakes[m - 1] * (1 - right)
        mistakes[0] *= right

    @kernel
    def mean_fit(self, agrees: Array, shown: Array, revealed: Array) -> Fit:
        """The mean of `ReplyModel.fit`. It leaves `disagreements` at 0."""
        corrected = unsaid = 0
        stated = above = above_last = below_first = self.mistakes[0] = 1.0
        for j in range(len(shown)):
            if revealed[j] == UNSAID:
                above *= agrees[j]
                below_first *= agrees[j] if corrected else 1.0
                self.count(unsaid, agrees[j])
                unsaid += 1
            else:
                stated *= agrees[j]
                if revealed[j] != shown[j]:
                    corrected, above_last = corrected + 1, above
        at_random = 0.0
        for m in range(unsaid + 1):
            at_random += self.mistakes[m] * one_subset_of(corrected + m, corrected)
        return Fit(corrected, 0, stated * below_first, stated * at_random, stated * above_last)
