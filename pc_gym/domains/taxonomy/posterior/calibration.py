"""Compares each reply with the committee's forecast of it, and corrects what that shows.

The committee is only roughly a sample from a posterior, and its prior is only roughly right. Each
number here moves by how the real reply differed from the forecast, so it rests where forecasts are
right on average.
"""

import numpy as np

from pc_gym.domains.scores import CommitteeVotes
from pc_gym.domains.taxonomy import tuning
from pc_gym.domains.taxonomy.features.costs import CLOCK, NEIGHBOURHOODS
from pc_gym.domains.taxonomy.posterior.prior import SHAPE_TERMS, WIDTH
from pc_gym.domains.taxonomy.posterior.weights import WeightFit
from pc_gym.experts.exchange import NO_COMPONENT, first_corrected
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import Array
from pc_gym.trees.tree import UNRESOLVED


class Calibration(Part):
    fit: WeightFit
    votes: CommitteeVotes
    is_guided: bool  # by features or a start, with which the members may all be wrong alike

    # One number each.
    replies: Array
    boost: Array  # times the fitted trust: one correction mends a misfit that the fit pays much for
    distrust: Array  # added to 1/trust by a tolerant learner, for the replies that it overrules
    hazard: Array  # the true mistakes for each one that the members expect
    doubt: Array  # the chance that what guides the members is worthless

    def __init__(self, fit: WeightFit, votes: CommitteeVotes, is_guided: bool) -> None:
        self.fit, self.votes, self.is_guided = fit, votes, is_guided
        self.replies, self.distrust, self.boost = np.array([[0.0], [0.0], [tuning.START_BOOST]])
        self.hazard = np.array([tuning.START_HAZARD if is_guided else 1.0])
        burnt_in = min(tuning.QUICK_TO_BURN_IN / fit.sampler.tree.items, 1)
        self.doubt = np.array([(1 - (1 - tuning.START_DOUBT) * burnt_in) * is_guided])
        self.set_weights()

    @kernel
    def set_weights(self) -> None:
        weights, total = self.fit.sampler.prior.weights, 0.0
        for term, fitted in enumerate(self.fit.fitted):
            weights[term] = fitted
        trust = weights[SHAPE_TERMS:]
        if len(trust):
            # Neighbourhoods can place one subtree, which is all that the fit asks. Building the
            # large groups takes the clock, which the fit therefore underrates.
            beyond = trust[NEIGHBOURHOODS] - tuning.PLAIN_NEIGHBOURHOODS
            trust[CLOCK] = max(trust[CLOCK], tuning.CLOCK_A_NEIGHBOURHOOD * beyond)
        for term in range(len(trust)):
            trust[term] *= self.boost[0]
            total += trust[term]
        for term in range(len(trust)):
            trust[term] /= 1 + total * self.distrust[0]
            trust[term] *= trust[term] > tuning.NEGLIGIBLE_TRUST

    @kernel
    def honest(self, error: float) -> float:
        """The likely error, given that against the members."""
        return float(1 - (1 - self.doubt[0]) * (1 - error) ** self.hazard[0])

    @kernel
    def learn(self, shown: Array, revealed: Array) -> None:
        """The committee has just voted on the query."""
        self.replies[0] += 1
        foresight = self.votes.foresight(shown, revealed)
        self.fit.shift(WIDTH, -self.surprise_at_unresolved(shown, revealed))
        if self.is_guided:
            gain = 1 / np.sqrt(1 + self.replies[0] / tuning.SETTLING)
            boost = self.boost[0] * np.exp(
                tuning.BOOST_GAIN * gain * (min(foresight, tuning.MOST_FORESIGHT) - 1)
            )
            least = min(self.replies[0] / tuning.REPLIES_TO_FIT, 1.0)
            self.boost[0] = min(max(boost, least), tuning.MOST_BOOST)
            self.doubt[0] *= tuning.DOUBT_KEPT[i64(foresight > tuning.FORESEEN)]
            self.learn_hazard(shown, revealed, tuning.HAZARD_GAIN * gain)
        self.set_weights()

    @kernel
    def surprise_at_unresolved(self, shown: Array, revealed: Array) -> float:
        """How many more triplets the reply left unresolved than was forecast.

        `WeightFit` alone would take many rounds to see that a tree is flat.
        """
        surprise, forecast = 0.0, self.votes.forecast
        for j in range(len(shown)):
            for answer in range(forecast.shape[1]):
                rise = i64(answer == UNRESOLVED) - i64(shown[j] == UNRESOLVED)
                surprise += ((answer == revealed[j]) - forecast[j, answer]) * rise
        return surprise

    @kernel
    def learn_hazard(self, shown: Array, revealed: Array, gain: float) -> None:
        """A step up the likelihood, where an acceptance has its forecast chance to that power."""
        slack = 1 / len(self.votes.model.share)  # a committee cannot tell smaller chances
        forecast = min(max(1 - self.votes.correction_chance(), slack), 1 - slack)
        mistakes = -self.hazard[0] * np.log(forecast)
        is_accepted = first_corrected(shown, revealed) == NO_COMPONENT
        slope = -mistakes if is_accepted else mistakes / np.expm1(mistakes)
        least, most = tuning.HAZARD_RANGE
        fading = tuning.HAZARD_FADING * min(tuning.REPLIES_OF_FULL_FADING / self.replies[0], 1.0)
        hazard = self.hazard[0] ** (1 - fading) * np.exp(gain * max(slope, -3.0))
        self.hazard[0] = min(max(hazard, least), most)
