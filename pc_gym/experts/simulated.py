"""The expert of every domain: it draws each reply from the reply model."""

from collections.abc import Mapping

import numpy as np

from pc_gym import streams
from pc_gym.experts.exchange import NO_COMPONENT, Exchange
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import Part, aligned, kernel, select
from pc_gym.protocol import UNSAID, Array


class SimulatedExpert(Part):
    """One expert for each episode of a batch."""

    exchange: Exchange
    model: ReplyModel  # the domain writes each target's answers into it
    kind: Array  # the place of its name among the domain's habits, which may each define glare
    habit: Array
    position: Array  # in its stream of random numbers
    rank: Array  # of the component to correct, among those of highest priority
    chosen: Array

    def __init__(self, name: str, habits: Mapping[str, int], exchange: Exchange) -> None:
        components, episodes = exchange.shown.shape
        self.exchange, self.model = exchange, ReplyModel(components, episodes)
        self.kind, self.habit, self.rank, self.chosen = aligned((4, episodes), np.int32)
        self.kind[:], self.habit[:] = list(habits).index(name), habits[name]
        self.position = aligned((episodes,), np.int64)

    @kernel
    def begin(self, e: int, key: int) -> None:
        self.position[e] = streams.derive(key, streams.EXPERT)

    @kernel
    def reply(self, playing: Array) -> None:
        """Accept the answers shown, or correct one."""
        exchange, model, chosen = self.exchange, self.model, self.chosen
        model.compare_each(exchange.shown, self.habit)
        self.choose(playing)
        for e in range(len(playing)):
            exchange.accepted[e] = chosen[e] == NO_COMPONENT
        for j in range(len(model.answers)):
            for e in range(len(playing)):
                is_revealed = (chosen[e] == np.int32(j)) | (chosen[e] == NO_COMPONENT)
                exchange.revealed[j, e] = select(is_revealed, model.answers[j, e], np.int32(UNSAID))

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
