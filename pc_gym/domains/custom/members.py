"""How well one hypothesis of a user's domain explains each reply."""

from typing import Any

import numpy as np

from pc_gym.domains.custom.values import agree
from pc_gym.domains.interface import Settings
from pc_gym.domains.tolerant import Heard, new_estimates
from pc_gym.experts.estimate import ExpertEstimates, Rates
from pc_gym.experts.reply_model import Fit, ReplyModel
from pc_gym.jit import Part, kernel
from pc_gym.protocol import Array

SHOWN, REVEALED = 0, 1


class Member:
    """A hypothesis and its answers to the queries so far, which are found once."""

    def __init__(self, hypothesis: Any, components: int) -> None:
        self.hypothesis = hypothesis
        self.answers = np.zeros((0, components), np.int32)
        self.glare = np.zeros((0, components), np.float32)
        self.agrees = np.zeros(0, bool)  # with each reply
        self.odds = np.zeros(0)  # each reply's chance, over its chance if it were a mistake
        self.rates = Rates(0, 0, 0, 0, 0)  # of the expert, if this is the target


class Assessor(Part):
    model: ReplyModel
    estimates: ExpertEstimates
    said: Array  # [reply, SHOWN or REVEALED, component]

    def __init__(self, settings: Settings) -> None:
        self.domain: Any = settings.domain
        self.model = ReplyModel(self.domain.components, 1)
        self.estimates, self.queries = new_estimates(settings, 1), list[Any]()
        self.said = np.zeros((0, 2, self.domain.components), np.int32)

    def record(self, reply: Heard) -> None:
        self.queries.append(reply.query)
        self.said = np.concatenate([self.said, [[reply.shown, reply.revealed]]], dtype=np.int32)

    def assess(self, member: Member, rates: Rates) -> Member:
        """Bring a member up to date, for an expert with those rates."""
        known = len(member.answers)
        if queries := self.queries[known:]:
            answers = self.domain.answers([member.hypothesis] * len(queries), queries)
            shown, revealed = self.said[known:, SHOWN], self.said[known:, REVEALED]
            agrees = agree(answers, revealed)
            glare = np.zeros(answers.shape, np.float32)
            had_a_choice = agrees & ((answers != shown).sum(axis=1) > 1)
            for r in np.flatnonzero(had_a_choice).tolist():
                glare[r] = self.domain.glares([member.hypothesis], queries[r])[0]
            member.answers = np.concatenate([member.answers, answers], dtype=np.int32)
            member.glare = np.concatenate([member.glare, glare])
            member.agrees = np.concatenate([member.agrees, agrees])
        member.odds = np.zeros(len(self.queries))
        member.rates = self.weigh(member.answers, member.glare, rates, member.odds)
        return member

    @kernel
    def weigh(self, answers: Array, glare: Array, rates: Rates, odds: Array) -> Rates:
        model, estimates = self.model, self.estimates
        estimates.forget(0)
        for r in range(len(odds)):
            for j in range(answers.shape[1]):
                model.answers[j, 0], model.glare[j, 0] = answers[r, j], glare[r, j]
            fit = model.fit(0, self.said[r, SHOWN], self.said[r, REVEALED])
            if_mistaken = estimates.likelihood(rates, Fit(fit.corrected, 1, 0.0, 0.0, 0.0))
            odds[r] = estimates.likelihood(rates, fit) / if_mistaken
            estimates.update(0, fit)
        return estimates.rates(0)
