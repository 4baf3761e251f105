"""Consistent trees, and the machinery that moves and consults them."""

import math
from typing import TYPE_CHECKING

from pc_gym import streams
from pc_gym.domains.panel import Panel
from pc_gym.domains.taxonomy.consensus import Consensus
from pc_gym.domains.taxonomy.design import Designer
from pc_gym.domains.taxonomy.forest import Forest
from pc_gym.domains.taxonomy.prior import Prior
from pc_gym.domains.taxonomy.sampler import ANY_CHOICE, Sampler
from pc_gym.protocol import Array

if TYPE_CHECKING:
    from pc_gym.domains.taxonomy.space import TreeSpace

QUICK = 32  # a committee no larger than this is kept for speed, and a larger one for accuracy


class Committee:
    def __init__(self, space: "TreeSpace") -> None:
        size, items = space.settings.committee_size, len(space.names)
        self.trees = Forest(items, size, space.query_size)
        self.stream = streams.stream(space.key, streams.COMMITTEE)
        rng = streams.generator(space.key, streams.COMMITTEE)
        for member in range(size):
            if space.start:
                self.trees.plant(member, *space.start)
            else:
                self.trees.plant_random(member, rng)
        self.prior = Prior(space.points, space.settings.domain.components, fan=0.05, trust=4)
        self.sampler = Sampler(self.prior, space.feedback, self.trees.shape, self.stream)
        self.consensus = Consensus(self.sampler.tree, self.trees, self.stream, space.query_size)
        self.designer = Designer(space.tree, self.trees, space.panel, space.settings.epsilon)
        self.checked = 0  # the members satisfy the triplets before this one
        self.is_quick = size <= QUICK
        self.moves = 14 if self.is_quick else min(2 * size // 3, 128)  # a member and a reply
        # Members that start as copies of one tree owe moves all over it, paid a little each round.
        self.owed, self.instalment = 8 * items if space.start else 0, 2 * self.moves

    @property
    def flatness(self) -> float:
        """How readily repairs leave nodes unresolved.

        Single moves cannot undo a wrong group once unresolved triplets tie it together.
        """
        return 1 / (1 + math.exp(-self.prior.log_fan[0]))

    def stir(self, focus: Array, replies: int, panel: Panel) -> None:
        habit = ANY_CHOICE if self.is_quick else panel.habit()
        if paid := min(self.owed, self.instalment):
            self.sampler.stir(self.trees, focus[:0], paid, habit, panel.slip())
            self.owed -= paid
        self.sampler.stir(self.trees, focus, self.moves * min(replies, 4), habit, panel.slip())
