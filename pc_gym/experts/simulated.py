"""The expert of every domain: it draws each reply from the reply model."""

import numpy as np

from pc_gym import streams
from pc_gym.experts.draws import ExpertDraws
from pc_gym.experts.errors import Errors, NoErrors
from pc_gym.experts.exchange import NO_COMPONENT, Exchange, confirm_the_rest
from pc_gym.experts.reply_model import RIGHT, ReplyModel
from pc_gym.jit import Part, aligned, kernel, select
from pc_gym.protocol import UNSAID, Array


class SimulatedExpert(Part):
    """One expert for each episode of a batch."""

    exchange: Exchange
    model: ReplyModel  # the domain writes each target's answers into it
    draws: ExpertDraws
    errors: Errors | NoErrors
    most_corrections: int
    position: Array  # in its stream of random numbers
    rank: Array  # of the component to correct, among those of highest priority
    chosen: Array

    def __init__(
        self,
        exchange: Exchange,
        model: ReplyModel,
        draws: ExpertDraws,
        errors: Errors | NoErrors,
        corrections: int,
    ) -> None:
        episodes = len(exchange.accepted)
        self.exchange, self.model, self.draws, self.errors = exchange, model, draws, errors
        self.most_corrections = corrections
        self.rank, self.chosen = aligned((2, episodes), np.int32)
        self.position = aligned((episodes,), np.int64)

    @kernel
    def begin(self, e: int, key: int) -> None:
        self.position[e] = streams.derive(key, streams.EXPERT)
        slip, miss = self.draws.begin(e, key)
        self.errors.begin(e, key, slip, miss)

    @kernel
    def reply(self, playing: Array) -> None:
        self.reply_attentively(playing)
        self.errors.apply(playing)

    @kernel
    def reply_attentively(self, playing: Array) -> None:
        """Accept the answers shown, or correct as many as are allowed."""
        exchange, model, chosen = self.exchange, self.model, self.chosen
        model.compare_each(exchange.shown, self.draws.habit)
        self.choose(playing)
        for e in range(len(playing)):
            exchange.accepted[e] = chosen[e] == NO_COMPONENT
        for j in range(len(model.answers)):
            for e in range(len(playing)):
                is_revealed = (chosen[e] == np.int32(j)) | (chosen[e] == NO_COMPONENT)
                exchange.revealed[j, e] = select(is_revealed, model.answers[j, e], np.int32(UNSAID))
        self.correct_more(playing)

    @kernel
    def correct_more(self, playing: Array) -> None:
        """Left to a subclass, so that the usual expert is quicker to compile."""

    @kernel
    def choose(self, playing: Array) -> None:
        """Pick one of the wrong components of highest priority, each as likely as the others."""
        model, rank, chosen = self.model, self.rank, self.chosen
        has_ties = False
        for e in range(len(playing)):
            self.position[e] += playing[e]
        for e in range(len(playing)):
            chosen[e], rank[e] = NO_COMPONENT, 0
            has_ties |= (model.share[e] > 0) & (model.share[e] < 1)
        if has_ties:  # random numbers are slow, and thresholds seldom need them
            for e in range(len(playing)):
                ties = round(1 / max(model.share[e], 1e-9))
                rank[e] = int(streams.unit(self.position[e]) * ties)
        for j in range(len(model.answers)):
            for e in range(len(playing)):
                is_highest = (model.priority[j, e] == model.highest[e]) & (model.share[e] > 0)
                chosen[e] += select(is_highest & (rank[e] == 0), j - NO_COMPONENT, np.int32(0))
                rank[e] -= is_highest


class ThoroughExpert(SimulatedExpert):
    """Makes several corrections in a reply."""

    @kernel
    def correct_more(self, playing: Array) -> None:
        exchange, model, chosen = self.exchange, self.model, self.chosen
        for _ in range(1, self.most_corrections):
            for e in range(len(playing)):
                if chosen[e] != NO_COMPONENT:
                    model.priority[chosen[e], e] = RIGHT
            model.find_highest(len(playing))
            self.choose(playing)
            for e in range(len(playing)):
                if chosen[e] != NO_COMPONENT:
                    exchange.revealed[chosen[e], e] = model.answers[chosen[e], e]
        for e in range(len(playing)):
            confirm_the_rest(exchange.shown[:, e], exchange.revealed[:, e], self.most_corrections)
