"""How a person's replies are weighed. Unlike a simulated expert, one may regroup a whole query."""

from pc_gym.experts.estimate import UNEXPLAINED, ExpertEstimates, Rates
from pc_gym.experts.reply_model import Fit
from pc_gym.jit import kernel

MISS_BOUND = 0.1  # the certificate assumes that a person overlooks at most this share of mistakes
FURTHER_SLIP = 0.7  # the odds of each further wrong answer; one misplaced item makes up to ten


class PersonEstimates(ExpertEstimates):
    @kernel
    def likelihood(self, rates: Rates, fit: Fit) -> float:
        by_slip, by_miss, attentively = self.causes(rates, fit)
        if fit.corrected > 1 and fit.disagreements:
            by_slip = rates.slip / self.possible_slips * FURTHER_SLIP ** (fit.disagreements - 1)
        return by_slip + by_miss + attentively + UNEXPLAINED
