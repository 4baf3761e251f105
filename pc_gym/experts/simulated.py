"""The expert of every domain: it draws each reply from the reply model."""

from collections.abc import Mapping

import numpy as np

from pc_gym import streams
from pc_gym.experts.exchange import NO_COMPONENT, Exchange
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import Part, aligned, kernel
from pc_gym.protocol import UNSAID, Array


class SimulatedExpert(Part):
    """One expert for each episode of a batch."""

    model: ReplyModel  # the domain writes each target's answers into it
    kind: Array  # the place of its name among the domain's habits, which may each define glare
    habit: Array
    position: Array  # in its stream of random numbers
    chance: Array  # working space
    chosen: Array

    def __init__(
        self, name: str, habits: Mapping[str, int], components: int, episodes: int
    ) -> None:
        self.model = ReplyModel(components, episodes)
        self.kind, self.habit, self.chosen = aligned((3, episodes), np.int32)
        self.kind[:], self.habit[:] = list(habits).index(name), habits[name]
        self.position, self.chance = aligned((episodes,), np.int64), aligned((episodes,), float)

    @kernel
    def begin(self, e: int, key: int) -> None:
        self.position[e] = streams.derive(key, streams.EXPERT)

    @kernel
    def reply(self, exchange: Exchange, playing: Array) -> None:
        """Accept the answers shown, or correct one."""
        model, chosen = self.model, self.chosen
        model.compare_each(exchange.shown, self.habit)
        self.choose(playing)
        for e in range(len(playing)):
            exchange.accepted[e] = chosen[e] == NO_COMPONENT
        for j in range(len(model.answers)):
            for e in range(len(playing)):
                is_revealed = (chosen[e] == np.int32(j)) | (chosen[e] == NO_COMPONENT)
                answer = model.answers[j, e]
                exchange.revealed[j, e] = answer if is_revealed else np.int32(UNSAID)

    @kernel
    def choose(self, playing: Array) -> None:
        """Pick one of the wrong components of highest priority, each as likely as the others."""
        model, chance, chosen = self.model, self.chance, self.chosen
        for e in range(len(playing)):
            self.position[e] += playing[e]
            chance[e] = streams.unit(self.position[e])
        for e in range(len(playing)):
            chosen[e] = NO_COMPONENT
        for j in range(len(model.answers)):
            for e in range(len(playing)):
                # Each such component uses up its share of the chance, and the last to get any wins.
                share, left, earlier = model.share[e], chance[e], chosen[e]
                wins = (model.priority[j, e] == model.highest[e]) & (share > 0) & (left >= 0)
                chosen[e] = np.int32(j) if wins else earlier
                chance[e] = left - share if wins else left
