"""What the committees of tolerant learners share."""

from typing import Any, NamedTuple

import numpy as np

from pc_gym.domains.committee import Belief
from pc_gym.domains.interface import Settings, Told
from pc_gym.domains.weighted_scores import WeightedVotes
from pc_gym.experts.estimate import ExpertEstimates, Rates
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import kernel
from pc_gym.protocol import Array


class Heard(NamedTuple):
    """A reply, with its query in the domain's own form."""

    query: Any
    shown: Array
    revealed: Array


def new_estimates(settings: Settings, hypotheses: int) -> ExpertEstimates:
    domain = settings.domain
    return ExpertEstimates(hypotheses, domain.components, domain.answer_count, settings.beta)


@kernel
def mistake_chance(model: ReplyModel, weights: Array, shown: Array, revealed: Array) -> float:
    """The weight of the columns that disagree with a reply."""
    chance = 0.0
    for m in range(len(weights)):
        chance += weights[m] * (model.fit(m, shown, revealed).disagreements > 0)
    return min(chance, 1.0)


def draw_evenly(weights: Array, count: int, offset: float) -> Array:
    """Systematic resampling: one draw from each equal share of the total weight."""
    cumulative = np.cumsum(weights)
    places = (np.arange(count) + offset) / count * cumulative[-1]
    return np.asarray(np.searchsorted(cumulative[:-1], places, "right"))


class TolerantBelief(Belief):
    """Its committee is a sample from the posterior, and need not agree with every reply."""

    votes: WeightedVotes
    replies: list[Heard]
    rates: Rates

    def begin_tolerating(self) -> None:
        self.replies = []
        self.set_rates(new_estimates(self.settings, 1).rates(0))

    def set_rates(self, rates: Rates) -> None:
        self.rates = rates
        self.votes.expect(rates)

    def expert_rates(self) -> Rates:
        return self.rates

    def doubts(self) -> list[tuple[int, Told, float]]:
        self.refresh_committee()
        doubts = []
        for number, (query, shown, revealed) in enumerate(self.replies, 1):
            self.vote(query)
            chance = mistake_chance(self.votes.model, self.votes.weights, shown, revealed)
            doubts.append((number, Told(self.name_query(query), shown, revealed), chance))
        return doubts
